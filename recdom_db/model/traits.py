"""What a trait's name tells of it."""

import re
from collections.abc import Sequence

from recdom_db.model.labels import folded
from recdom_db.model.units import split_unit

UNNAMED_TRAIT = "yield"
_YIELD = re.compile(r"yield|yld|rendimi?ento|rendement|produtividade|(?<![a-z])(rinde|rend|rdto|rdt)(?![a-z])")
_HARVEST = re.compile(r"(.+), harvest (.+)")
_AMOUNT = re.compile(r"biomas|forage|forraje|fourrage|hay\b|herbage|produc|harvested|^(total|fresh|green) ")
_AMOUNT_UNIT = re.compile(r"(kg|g|t|q|lb|mg|bu|tons?)/(ha|m2|m²|ac|acre|plot|plant|tree)|kg|t|lb", re.IGNORECASE)
_NO_AMOUNT = re.compile(r"%|percent|content|ratio|index|mean|average")

_HARM = re.compile(
    r"\b(disease|severity|incidence|blight|mildew|septoria|fusarium|lodg|shatter|damage|infest|infect|striga|audpc|"
    r"virus|mosaic|wilt|smut|borer|aphid|mortality|aflatoxin|defect|enfermedad|severidad|incidencia|acam|tizon|"
    r"pudricion|maleza|maladie|severite|rouille|mildiou|degat|adventice|doenca|ferrugem|"
    r"(rust|rot|blast|pest|weed|fhb|roya|plaga|dano|verse)s?\b)"
)
_NO_HARM = re.compile(r"resist|toleran|free|control|health|escape|\b(no|non|not|sin|sans|sem|days|date)\b")


def is_harm(name: str) -> bool:
    """Plainly a trait of which less is better, as "stem_rust" and "LodgingScore" are."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    words = " ".join(map(folded, re.split(r"[\W\d_]+", spaced)))
    return bool(_HARM.search(words)) and not (_NO_HARM.search(words) or is_yield(name))


def is_yield(name: str) -> bool:
    return bool(_YIELD.search(name.casefold()))


def is_only_yield(name: str) -> bool:
    return bool(_YIELD.fullmatch(name.casefold()))


def default_traits(names: Sequence[str]) -> list[str]:
    """What could be meant where no trait is named: the only one, else the yields. A total stands for its harvests."""
    names = [name for name in names if harvest_of(name) not in names]
    return list(names) if len(names) == 1 else [name for name in names if is_yield(name)]


def harvest_name(trait: str, harvest: str) -> str:
    """Each harvest of a trait is a trait of its own."""
    return f"{trait}, harvest {harvest}" if harvest else trait


def harvest_of(name: str) -> str:
    """The trait of which this is one harvest; else ""."""
    found = _HARVEST.fullmatch(name)
    return found[1] if found else ""


def adds_up(trait: str, unit: str) -> bool:
    """The harvests of a yield have a total. Those of a height, or of a protein content, have none."""
    if _NO_AMOUNT.search(f"{trait} {unit}".casefold()):
        return False
    return is_yield(trait) or bool(
        _AMOUNT.search(trait.casefold()) or _AMOUNT_UNIT.fullmatch(unit or split_unit(trait)[1])
    )
