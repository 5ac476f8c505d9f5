"""Every option, declared once. Command-line flags, Python keywords and saved settings all come from here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from recdom_db.model.errors import RecdomError, unknown

PROFILES = ("response", "means", "effects", "contrasts", "attributes")
METRICS = (
    "sqeuclidean",
    "euclidean",
    "manhattan",
    "canberra",
    "braycurtis",
    "correlation",
    "gower",
    "matching",
    "jaccard",
)
LINKAGES = (
    "average",
    "complete",
    "within",
    "single",
    "weighted",
    "centroid",
    "median",
    "ward",
    "flexible",
    "information",
)
DIVISIONS = ("divisive", "association", "information-divisive")
METHODS = ("precision", *LINKAGES, *DIVISIONS, "ratio", "kmeans", "recurrent")
SECTIONS = ("findings", "evidence", "domains", "seasons", "across", "methods")
FIGURES = ("dendrogram", "icicle", "schedule", "heatmap", "biplot", "stability")

DATA, PROFILE, METHOD, TUNING = "Which data", "What is compared", "How sites are grouped", "Finer control"
GROUPS, ADVICE, OUTPUT, DOCUMENT = "Your own groups", "Advice", "Output", "The document"


def option(default: Any, text: str, panel: str | None = None, **rules: Any) -> Any:
    """A field with its help. Rules: `choices`, `least`, `most`, `metavar` and `short`."""
    return field(default=default, metadata={"help": text, "panel": panel, **rules})


@dataclass(frozen=True)
class Options:
    """Checks its fields against their rules, and takes one value where a list is expected."""

    def __post_init__(self) -> None:
        for each in fields(self):
            value, flag = getattr(self, each.name), "--" + each.name.replace("_", "-")
            if each.default == ():
                given = value if isinstance(value, list | tuple) else [] if value is None else [value]
                value = tuple(str(item) for item in given)
            elif each.type == str | None and value is not None:
                value = str(value)
            object.__setattr__(self, each.name, value)
            for item in value if isinstance(value, tuple) else [] if value is None else [value]:
                _check(flag, item, each.metadata)

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> Self:
        names = [each.name for each in fields(cls)]
        for name in keywords:
            if name not in names:
                raise unknown("option", name, names)
        return cls(**keywords)

    def settings(self) -> dict[str, Any]:
        """The options that differ from their defaults, as plain values."""
        given = {
            each.name: getattr(self, each.name) for each in fields(self) if getattr(self, each.name) != each.default
        }
        return {name: str(value) if isinstance(value, Path) else value for name, value in given.items()}


def _check(flag: str, value: Any, rules: Mapping[str, Any]) -> None:
    if "choices" in rules and value not in rules["choices"]:
        raise unknown(flag, value, rules["choices"])
    if "least" in rules and not value >= rules["least"]:
        raise RecdomError(f"{flag} is {value}, but must be at least {rules['least']}.")
    if "most" in rules and not value <= rules["most"]:
        raise RecdomError(f"{flag} is {value}, but must be at most {rules['most']:,}.")


@dataclass(frozen=True)
class OutputOptions(Options):
    format: str | None = option(
        None, "The default is table, or what the output file ends in.", OUTPUT, choices=("table", "csv", "json", "xlsx")
    )
    table: str | None = option(None, "Show this table alone, with every row.", OUTPUT, metavar="NAME")
    output: Path | None = option(None, "Write to this file.", OUTPUT, short="-o")


@dataclass(frozen=True)
class ImportOptions(Options):
    experiment: str | None = option(None, "The default is the experiment column, else the file's name.", metavar="NAME")
    season: str | None = option(None, "The season, for a file with no season column.", metavar="LABEL")
    site: str | None = option(None, "The site, for a file with no site column.", metavar="NAME")
    kind: str | None = option(None, "What the rows are.", choices=("plots", "means", "ems", "effects", "sites"))
    dry_run: bool = option(False, "Show how each column would be taken and what would change.")
    replace: bool = option(False, "Let the file's values replace stored ones that differ.")
    column: Sequence[str] = option(
        (), "Say which column has a role, as in site=Village.", "Columns", metavar="ROLE=HEADER"
    )
    factor: Sequence[str] = option((), "A column of factor levels.", "Columns", metavar="HEADER")
    whole_plot: Sequence[str] = option(
        (), "The factor on the whole plots of a split plot.", "Columns", metavar="FACTOR"
    )
    trait: Sequence[str] = option((), "A column that was measured.", "Columns", metavar="HEADER")
    trait_name: str | None = option(None, "What bare means, EMS or effects measure.", "Columns", metavar="NAME")
    ignore: Sequence[str] = option((), "A column to pass over.", "Columns", metavar="HEADER")
    sheet: Sequence[str] = option((), "Read only this sheet of a workbook.", "Reading", metavar="NAME")
    decimal: str | None = option(
        None, "The decimal mark, where 1,234 could be either.", "Reading", choices=("point", "comma")
    )
    missing: Sequence[str] = option((), "Another way in which the file marks a lost value.", "Reading", metavar="TEXT")
    encoding: str | None = option(None, "The text encoding, such as cp1250.", "Reading", metavar="NAME")


@dataclass(frozen=True)
class Selection(Options):
    """Plots, treatments or trials, by whichever labels are given."""

    site: Sequence[str] = option((), "Only this site.", metavar="NAME")
    season: Sequence[str] = option((), "Only this season.", metavar="LABEL")
    trial: str | None = option(None, "Which trial, where a site has several in a season.", metavar="LABEL")
    treatment: Sequence[str] = option((), "Only this treatment.", metavar="NAME")
    block: Sequence[str] = option((), "Only this block or replicate.", metavar="LABEL")
    plot: Sequence[str] = option((), "Only this plot, as check and show name it.", metavar="LABEL")
    trait: str | None = option(None, "Only this trait.", metavar="NAME")


@dataclass(frozen=True)
class CostOptions(Options):
    trait: str | None = option(None, "The trait that is sold.", metavar="NAME")
    price: float | None = option(None, "The field price of one unit of the trait.", least=0, most=1e15)
    adjustment: float | None = option(
        None, "Percent by which farmers' yields fall short. The default is 10.", least=0, most=99
    )
    minimum_return: float | None = option(
        None, "The least acceptable marginal rate of return, percent. The default is 100.", least=0, most=10_000
    )
    cost: Sequence[str] = option((), "What a treatment costs.", metavar="TREATMENT=AMOUNT")
    level_cost: Sequence[str] = option((), "What a factor's level costs.", metavar="FACTOR:LEVEL=AMOUNT")
    unit_cost: Sequence[str] = option((), "What one unit of a numeric factor costs.", metavar="FACTOR=AMOUNT")
    clear: bool = option(False, "First remove the stored price and costs.")


@dataclass(frozen=True)
class DataOptions(Options):
    trait: str | None = option(None, 'A trait, or a formula such as "3*beans + maize".', DATA, metavar="NAME")
    season: Sequence[str] = option((), "Only this season.", DATA, metavar="LABEL")
    error: str | None = option(
        None,
        "For trials with no error of their own: a mean square, or pool for their high-order interactions.",
        DATA,
        metavar="EMS|pool",
    )
    error_df: float | None = option(None, "The degrees of freedom of that mean square.", DATA, least=1, most=1e9)


@dataclass(frozen=True)
class AnovaOptions(DataOptions):
    table: str | None = option(None, "The one table that is wanted, which spares the work for the others.")


@dataclass(frozen=True)
class ProfileOptions(DataOptions):
    on: str | None = option(None, "The default is response.", PROFILE, choices=PROFILES)
    contrast: Sequence[str] = option((), 'As "NAME = T3 - T2", or the name of a defined set.', PROFILE, metavar="TEXT")
    check: str | None = option(None, "The treatment that others are measured against.", PROFILE, metavar="TREATMENT")


@dataclass(frozen=True)
class DistanceOptions(ProfileOptions):
    attribute: Sequence[str] = option((), "With --on attributes, use only this one.", PROFILE, metavar="NAME")
    metric: str | None = option(None, "The default is sqeuclidean, or gower for attributes.", TUNING, choices=METRICS)
    weight: Sequence[str] = option((), "Count a term more or less than once.", TUNING, metavar="TERM=WEIGHT")
    transform: str | None = option(None, "Applied to the values first.", TUNING, choices=("log", "sqrt", "cuberoot"))
    standardise: str | None = option(None, "To mean 0 and variance 1.", TUNING, choices=("site", "variable", "both"))
    joint_absences: bool = option(False, "In Gower's distance, two absences count as a match.", TUNING)
    transpose: bool = option(False, "Compare the treatments or attributes, and not the sites.", TUNING)


@dataclass(frozen=True)
class MethodOptions(DistanceOptions):
    method: str | None = option(None, "The default is precision.", METHOD, choices=METHODS)
    k: int | None = option(None, "The number of groups. The default is to let the data choose.", METHOD, least=1)
    seed: int = option(1, "For whatever is random.", METHOD, least=0, most=2**32 - 1)
    beta: float = option(-0.25, "For the flexible method.", TUNING, least=-1, most=0.99)
    reallocate: bool = option(False, "After cutting a tree, move each site to its nearest centroid.", TUNING)
    affinity: str = option("fager", "For recurrent groups.", TUNING, choices=("fager", "goodall"))
    threshold: float | None = option(None, "The least affinity in a recurrent group.", TUNING, least=0, most=1)


@dataclass(frozen=True)
class ClusterOptions(MethodOptions):
    resamples: int = option(0, "Redraw the errors so many times, to see what holds.", METHOD, least=0, most=100_000)
    save: str | None = option(None, "Keep the grouping in the archive.", METHOD, metavar="NAME")


@dataclass(frozen=True)
class CompareOptions(MethodOptions):
    against: Sequence[str] = option((), "A method to set beside the others.", METHOD, choices=METHODS)


@dataclass(frozen=True)
class GroupOptions(MethodOptions):
    groups: str | None = option(None, 'As "4,12,16; 6,7,14", all, a file or a saved name.', GROUPS, metavar="GROUPS")
    groups_by: str | None = option(None, "Group by a site attribute, such as a zone.", GROUPS, metavar="ATTRIBUTE")


@dataclass(frozen=True)
class AdviceOptions(GroupOptions):
    centre_seasons: bool = option(False, "Take out each season's overall response before matching domains.", METHOD)
    less_is_better: bool = option(False, "For a trait such as disease or lodging.", ADVICE)
    all_treatments: bool = option(False, "Consider treatments that are no longer under test too.", ADVICE)


@dataclass(frozen=True)
class TrackOptions(AdviceOptions):
    save: str | None = option(None, "Keep the lasting domains in the archive.", METHOD, metavar="NAME")
    since: str | None = option(None, "Show what has changed since this saved analysis.", METHOD, metavar="NAME")


@dataclass(frozen=True)
class AssignOptions(AdviceOptions):
    sites: Path | None = option(None, "A file of new farms and their attributes.")
    site: Sequence[str] = option((), "A site in the archive, to be placed by its own results.", metavar="NAME")


@dataclass(frozen=True)
class FigureOptions(GroupOptions):
    kind: str = option("dendrogram", "Which figure.", choices=FIGURES)


@dataclass(frozen=True)
class ReportOptions(AdviceOptions):
    title: str | None = option(None, "The default is the experiment's name.", DOCUMENT)
    institute: str | None = option(None, "Shown above the title and on every page.", DOCUMENT)
    logo: Path | None = option(None, "A PNG, JPEG or SVG file.", DOCUMENT)
    paper: str = option("a4", "The size of the page.", DOCUMENT, choices=("a4", "letter"))
    section: Sequence[str] = option((), "Only this section.", DOCUMENT, choices=SECTIONS)
    stylesheet: Path | None = option(None, "Your own CSS, applied last.", DOCUMENT)
    pdfa: bool = option(False, "Write PDF/A-3b, for archiving.", DOCUMENT)
    workbook: bool = option(False, "Also write the full tables to a workbook beside the report.", DOCUMENT)


def pairs(given: Sequence[str], flag: str, form: str) -> dict[str, str]:
    """Options of the form NAME=VALUE."""
    for text in given:
        if not all(part.strip() for part in text.rpartition("=")):
            raise RecdomError(f'{flag} "{text}" is not of the form {form}.')
    return {text.rpartition("=")[0].strip(): text.rpartition("=")[2].strip() for text in given}


def quantity(text: str, what: str) -> float:
    """A typed number that must be finite and not negative."""
    try:
        if 0 <= float(text) < float("inf"):
            return float(text)
    except ValueError:
        pass
    raise RecdomError(f'{what} is "{text}", but must be a number of zero or more, with a point for decimals.')
