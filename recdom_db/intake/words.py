"""The words by which headers are known, in English, Spanish, Portuguese and French, as `folded` leaves them."""

import re
from collections.abc import Iterable, Mapping

from recdom_db.model.labels import folded
from recdom_db.model.units import split_unit

DESIGN_ROLES = ("set", "first_strip", "second_strip", "sub_plot", "row", "column", "sample", "harvest")
"""No header alone gives a column one of these roles. `design_roles` looks at its cells too."""

ROLES: Mapping[str, str] = {
    "experiment": "experiment experimentname expt experimento experimentation",
    "site": "site sitename sitecode siteid siteno location locationname loc locid fieldlocation locality farm farmid"
    " farmno station farmer place village sitio localidad localite local localidade lugar ubicacion lieu finca fazenda"
    " ferme estacion estacao agricultor productor produtor agriculteur sites locations farms stations sitios"
    " comunidad comunidade"
    " localidades locais localites lieux environment env ambiente environnement environments ambientes",
    "season": "season cycle ciclo saison cropseason seasonvar temporada campana safra campagne seasons",
    "year": "year yr cropyear harvestyear ano anio annee years anos annees anoagricola",
    "trial": "trial trialname trialid study studyname ensayo ensaio essai environment env ambiente environnement",
    "treatment": "treatment treatmentname treatments trt treat tratamiento tratamento traitement trat tratamientos"
    " tratamentos traitements gen genotype geno variety varietyname cultivar hybrid accession accessionname germplasm"
    " germplasmname designation desig line clone variedad variedade variete genotipo hibrido hybride linea linhagem"
    " lignee clon genotypes varieties cultivars hybrids variedades varietes genotipos cultivares hibridos "
    "entryname entry"
    " entrada entree entries entryno treatmentno treatmentsite",
    "rep": "rep replicate replication repno repnumber repetition repeticion repeticao replica",
    "block": "block blockno blocknumber blk bloc bloque bloco subblock iblock incompleteblock"
    " blocks blocs bloques blocos",
    "whole_plot": "wholeplot wholeplots wholeplotno mainplot mainplots mainplotno"
    " parcelaprincipal parcelagrande grandeparcelle",
    "plot": "plot plotno plotnumber plotid plotname parcela parcelle plots parcelas parcelles",
    "mean": "mean means lsmean blue media medias promedio moyenne moyennes",
    "se": "se sem stderr stderror standarderror errorestandar erropadrao erreurtype",
    "reps": "reps replicates replications nreps nrep repeticiones repeticoes repetitions",
    "ems": "ems mse errorms errormeansquare cme qme qmr qmres qmresiduo cmerror",
    "df": "df errordf dfe dferror gl gle glresiduo glerror ddl",
    "trait": "trait traitname variable variavel caracter caractere attribute atributo attribut",
    "value": "value valor valeur",
    "unit": "unit units unidad unidade unite",
    "entry_type": "entrytype",
    **dict.fromkeys(DESIGN_ROLES, ""),
}
"""Each role's usual headers, the preferred one first."""

DESIGN_WORDS: Mapping[str, str] = {
    "set": "set sets setno setnumber lattice latticeno subtrial square conjunto latice",
    "field": "field fieldno fieldid fieldname campo champ",
    "first_strip": "firststrip hstrip horizontalstrip",
    "second_strip": "secondstrip vstrip verticalstrip",
    "sub_plot": "subplot subplots subplotno splots subparcela sousparcelle",
    "row": "row rowno rownumber fieldrow plotrow fila hilera linha ligne rang",
    "column": "col column colno columnno colnumber columnnumber fieldcol fieldcolumn plotcol plotcolumn"
    " columna coluna colonne pass",
    "range": "range rangeno fieldrange tier bed",
    "x": "x",
    "y": "y",
    "sample": "sample samples sampleno samplenumber sampleid subsample plant plantno plantnumber plantid tree treeno"
    " quadrat muestra submuestra amostra echantillon planta plante arbol arvore arbre",
    "cut": "cut cutno cutnumber harvestno harvestnumber picking corte coupe",
    "harvest": "harvest harvestdate cutting cutdate pick cosecha colheita recolte",
}

DOMAINS = "domain group cluster zone domains groups dominio grupo zona domaine groupe"

_IDS = (
    "no nr num numero index obs sn sno slno serial serialno order orden ordem rownumber rownames unnamed0 entryno"
    " entrycode entrynumber genno srno lfdnr stake"
)
_ID_ENDING = re.compile(r"(?i:(^|[\W_])(id|uuid|gid|barcode))$|[a-z](Id|ID)$")
_TRAIT_WORDS = re.compile(
    r"height|weight|days|flower|matur|moist|protein|lodg|biomass|stand\b|score|count|length|anthesis|silking|heading"
    r"|altura|peso|dias|flora|madur|humed|umid|acame|hauteur|poids|jours|biomas|\b(ph|ht|eh|tkw|tgw|dtf|dth|dtm|pmg)\b"
)


def exported_header(role: str) -> str:
    """It gives the column that role, whatever its cells look like."""
    return f"plot: {role.replace('_', ' ')}" if role in DESIGN_ROLES else role


def key_of(header: str) -> str:
    return folded(split_unit(header)[0])


def without_ids(header: str) -> str:
    """An ontology's "plant height|month 3|COMP:0000001" is "plant height month 3"."""
    first, *others = header.split("|")
    return " ".join([first, *(part for part in others if not re.fullmatch(r"\w+:\w+", part))])


def is_an_id(header: str) -> bool:
    return header == "#" or key_of(header) in _IDS.split() or bool(_ID_ENDING.search(header))


def is_a_position(header: str) -> bool:
    return key_of(header) in " ".join(DESIGN_WORDS[kind] for kind in ("row", "column", "range")).split()


def is_one_of_x_and_y(header: str, headers: Iterable[str]) -> bool:
    """A Y alone may be the yield."""
    return key_of(header) in ("x", "y") and {"x", "y"} <= set(map(key_of, headers))


def names_a_trait(header: str) -> bool:
    return bool(split_unit(header)[1] or _TRAIT_WORDS.search(" ".join(map(folded, re.split(r"[\W_]+", header)))))
