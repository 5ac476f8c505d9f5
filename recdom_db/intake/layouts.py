"""The layouts of other programs' files, as data for the one reader. Headers are written as `key_of` leaves them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from recdom_db.model.labels import folded
from recdom_db.model.messages import Message, say
from recdom_db.model.units import split_unit

ROLES: Mapping[str, str] = {
    "experiment": "experiment experimentname expt",
    "site": "site sitename sitecode siteid siteno location locationname loc locid locality farm farmid farmno station"
    " farmer place village sitio localidad localite environment env",
    "season": "season cycle ciclo saison cropseason seasonvar",
    "year": "year yr cropyear harvestyear ano annee",
    "trial": "trial trialname trialid study studyname environment env",
    "treatment": "treatment treatmentname treatments trt treat tratamiento traitement gen genotype geno variety"
    " varietyname cultivar hybrid accession accessionname germplasm germplasmname designation desig line clone"
    " variedad variete genotipo entryname entry entryno treatmentno treatmentsite",
    "rep": "rep replicate replication repno repnumber repetition repeticion",
    "block": "block blockno blocknumber blk bloc bloque subblock iblock incompleteblock",
    "whole_plot": "wholeplot mainplot",
    "plot": "plot plotno plotnumber plotid plotname parcela parcelle",
    "mean": "mean means lsmean blue",
    "reps": "reps replicates replications nreps nrep",
    "ems": "ems mse errorms errormeansquare",
    "df": "df errordf dfe dferror",
    "trait": "trait traitname variable",
    "value": "value",
    "unit": "unit units",
    "entry_type": "entrytype",
}
"""Each role's usual headers, the preferred one first."""


@dataclass(frozen=True)
class Layout:
    note: Message | None = None
    """Tells the user that the sheet at {place} was taken for this layout."""
    signature: str = ""
    """Headers that together mark a file as this layout."""
    roles: Mapping[str, str] = field(default_factory=dict)
    """Replaces the usual headers of these roles."""
    ignored: str = ""
    traits: str | None = None
    """If set, the headers that match this pattern are the traits, named by its group, and no other column is kept."""
    level: str = ""
    """The header that says what each row describes. Only the rows of plots are read."""
    trial_parts: str = ""
    """Headers that together make the trial's label."""
    codes: Mapping[str, str] = field(default_factory=dict)
    """For sites or treatments, the headers whose ids decide identity."""
    factors: str = ""
    """Headers that are part of the treatment wherever they tell its plots apart."""
    factors_after: str = ""
    """So is every column after this one that is not a trait."""
    cell_suffix: str = ""
    """A pattern to take off the end of each value."""
    readings: bool = False
    """A plot can have several readings of a trait, which are averaged."""
    season_is_date: bool = False
    description: str = ""
    """A sheet that lists conditions, such as the site, one to a row with a VALUE column."""

    @property
    def identifying(self) -> str:
        """The headers that go into a trial's label or an id."""
        return " ".join([self.trial_parts, *self.codes.values()])

    def headers_for(self, role: str) -> list[str]:
        return self.roles.get(role, ROLES[role]).split()


LAYOUTS = (
    Layout(
        say("{place} was read as a Breedbase download."),
        signature="studyname germplasmname observationlevel",
        roles={"season": "studyyear", "trial": "studyname", "plot": "plotnumber observationunitname"},
        traits=r"(.+?)\|.+",
        level="observationlevel",
        factors_after="notes",
        cell_suffix=r",\d{4}-\d\d-\d\d.*|,$",
    ),
    Layout(
        say("{place} was read as a CIMMYT nursery."),
        signature="occ locno genname",
        roles={"site": "locdesc locno", "treatment": "genname", "trial": ""},
        trial_parts="trialname occ",
        codes={"site": "locno", "treatment": "cid sid"},
        ignored="genno traitno gid",
    ),
    Layout(
        say("{place} was read as a Field Book export."),
        signature="trait value timestamp person",
        roles={"site": ROLES["site"].replace(" location ", " "), "plot": "plotid plot plotnumber plotname"},
        ignored="timestamp person location number attachedphoto attachedvideo attachedaudio devicename",
        readings=True,
    ),
    *(
        Layout(
            say("{place} was read as a BMS workbook."),
            signature=f"{designation} plotno",
            roles={"site": "locationname site triallocation location", "trial": "trialinstance"},
            ignored="entryno entrycode gid obsunitid plotid locationid seedsource fieldmapcolumn fieldmaprange",
            description="description",
        )
        for designation in ("designation", "desig")
    ),
    *(
        Layout(
            say("{place} was read as a Carob table."),
            signature=f"plantingdate yield {mark}",
            roles={
                "experiment": "datasetid",
                "site": "location site adm3 adm2 trialid",
                "season": "plantingdate",
                "year": "",
                "trial": "trialid",
                "treatment": "treatment variety",
            },
            ignored="recordid",
            factors="variety",
            season_is_date=True,
        )
        for mark in ("trialid", "datasetid", "location treatment", "location variety")
    ),
)
PLAIN = Layout()
SITE_SHEETS = ("sites", "locations")
"""The folded titles of a workbook's sheet of site attributes."""
KNOWN_HEADERS = {key for keys in (*ROLES.values(), *(layout.signature for layout in LAYOUTS)) for key in keys.split()}


def key_of(header: str) -> str:
    return folded(split_unit(header)[0])


def layout_of(headers: Collection[str]) -> Layout:
    for layout in LAYOUTS:
        has_own_season = layout.season_is_date and set(f"{ROLES['season']} {ROLES['year']}".split()) & set(headers)
        if set(layout.signature.split()) <= set(headers) and not (has_own_season and "datasetid" not in headers):
            return layout
    return PLAIN
