"""What an analysis left out or had to assume. Every finding lists its own, as `left_out`.

Trials are their positions in the experiment.
"""

from dataclasses import dataclass
from enum import Enum, auto

from recdom_db.model.choices import Basis
from recdom_db.model.codes import ErrorSource
from recdom_db.model.experiment import Experiment
from recdom_db.model.grouping import Caveat
from recdom_db.model.refusals import Refusal, TooLittleData, Why

Trials = tuple[int, ...]
Names = tuple[str, ...]


# In the data


@dataclass(frozen=True)
class ExcludedPart:
    """With no site, it is a treatment in every trial. With no plot or treatment, it is the whole trial."""

    site: str | None
    season: str | None
    plot: str | None
    treatment: str | None


@dataclass(frozen=True)
class Excluded:
    reason: str
    parts: tuple[ExcludedPart, ...]


@dataclass(frozen=True)
class NoValue:
    trait: str
    trials: Trials
    formula_needs_plots: bool = False


@dataclass(frozen=True)
class LostPlots:
    plots: int
    trials: Trials


@dataclass(frozen=True)
class EmptiedCells:
    """Treatments that lost every plot in a trial."""

    treatments: Names
    trials: Trials


@dataclass(frozen=True)
class MeansUnused:
    trials: Trials


@dataclass(frozen=True)
class BorrowedError:
    source: ErrorSource
    trials: Trials


@dataclass(frozen=True)
class AssumedDf:
    trials: Trials


@dataclass(frozen=True)
class ConfoundedMeans:
    trials: Trials


@dataclass(frozen=True)
class FieldUnused:
    """Trials whose plots have places, but too few of them or too little error for a spatial analysis."""

    trials: Trials


@dataclass(frozen=True)
class WithoutTrend:
    trials: Trials
    most: int


@dataclass(frozen=True)
class WithoutCovariate:
    covariate: str
    plots: int
    trials: Trials


@dataclass(frozen=True)
class Adjusted:
    covariate: str
    trials: Trials


@dataclass(frozen=True)
class Unadjusted:
    covariate: str
    trials: Trials


@dataclass(frozen=True)
class AffectedCovariate:
    covariate: str
    trials: Trials


# In the profiles


@dataclass(frozen=True)
class NoProfile:
    basis: Basis
    trials: Trials


@dataclass(frozen=True)
class NeverEstimable:
    terms: Names


@dataclass(frozen=True)
class IdleAttributes:
    attributes: Names


@dataclass(frozen=True)
class UndescribedSites:
    sites: Names


# In the groups


class OriginKind(Enum):
    LISTED = auto()
    ALL = auto()
    FILE = auto()
    SAVED = auto()
    ATTRIBUTE = auto()
    SURVEY = auto()


@dataclass(frozen=True)
class Origin:
    """Where given groups came from."""

    kind: OriginKind
    name: str = ""
    """Of the file, the saved analysis or the attribute."""


@dataclass(frozen=True)
class ThinSeasons:
    seasons: Names
    shortage: TooLittleData


@dataclass(frozen=True)
class SeparateSets:
    sets: int
    season: str


@dataclass(frozen=True)
class SeasonsOutsideGroups:
    origin: Origin
    seasons: Names


@dataclass(frozen=True)
class LackingAttribute:
    attribute: str
    trials: Trials


@dataclass(frozen=True)
class StaleAnalysis:
    name: str


@dataclass(frozen=True)
class SitesWithoutTrials:
    origin: Origin
    sites: Names


@dataclass(frozen=True)
class MethodPassedOver:
    refusal: Refusal


# For their size


class Limit(Enum):
    VARIATION_PLOTS = auto()
    FACTOR_PLOTS = auto()
    FACTOR_TREATMENTS = auto()
    LISTED_PAIRS = auto()
    DIAGNOSTICS = auto()
    CONSENSUS_SITES = auto()
    LONE_SITES = auto()
    NETWORK_PLACES = auto()


@dataclass(frozen=True)
class PastLimit:
    limit: Limit
    most: int


# In the advice


@dataclass(frozen=True)
class RetiredTreatments:
    count: int


@dataclass(frozen=True)
class Fillers:
    treatments: Names


@dataclass(frozen=True)
class TooFewTrials:
    treatments: Names
    least: int


@dataclass(frozen=True)
class SeldomSownRates:
    treatments: Names
    least: int


@dataclass(frozen=True)
class OffTheCurves:
    """Treatments with the same rates as another, from which they differ in something that is no factor."""

    treatments: Names


@dataclass(frozen=True)
class WithoutCurve:
    """Numeric factors that no trial varied by themselves."""

    factors: Names


@dataclass(frozen=True)
class OwnDressings:
    """Numeric factors whose one rate differs from trial to trial."""

    factors: Names


@dataclass(frozen=True)
class CurveBetweenFarms:
    factors: Names


@dataclass(frozen=True)
class BlocksApart:
    """Treatments that shared no block with the most of their trial."""

    treatments: Names
    trials: Trials
    others: Names


@dataclass(frozen=True)
class Unlinked:
    """Trials that share no treatment with any that are advised on."""

    treatments: Names
    trials: Trials


@dataclass(frozen=True)
class UnusedColumns:
    """In a file of farms, attributes that the trials' sites do not have."""

    columns: Names


@dataclass(frozen=True)
class MissingCosts:
    treatments: Names


# With several traits


@dataclass(frozen=True)
class GuessedDirection:
    """That less of these is better is taken from their names."""

    traits: Names


@dataclass(frozen=True)
class WithoutTrait:
    trait: str
    treatments: Names
    is_limit: bool


@dataclass(frozen=True)
class GoalsUnused:
    """The index, where costs are counted; or else the limits too, where there are only effects."""

    has_prices: bool


@dataclass(frozen=True)
class PriceOfHarm:
    """A price is stored for a trait of which less is better."""

    trait: str


@dataclass(frozen=True)
class LocalNotListed:
    treatments: Names


@dataclass(frozen=True)
class TraitsNotListed:
    traits: Names


# In the combined analysis


@dataclass(frozen=True)
class FittedToSample:
    trials: int
    of: int


@dataclass(frozen=True)
class OtherSeries:
    sites: Names


@dataclass(frozen=True)
class RetiredFromTables:
    count: int


@dataclass(frozen=True)
class OutOfTheTable:
    """Of treatments × sites, as too seldom sown with the others."""

    treatments: Names
    sites: Names


DataOmission = Excluded | NoValue | LostPlots | EmptiedCells | MeansUnused | BorrowedError | AssumedDf | ConfoundedMeans
PlotOmission = FieldUnused | WithoutTrend | WithoutCovariate | Adjusted | Unadjusted | AffectedCovariate
ProfileOmission = NoProfile | NeverEstimable | IdleAttributes | UndescribedSites
GroupOmission = (
    ThinSeasons
    | SeparateSets
    | Caveat
    | SeasonsOutsideGroups
    | LackingAttribute
    | StaleAnalysis
    | SitesWithoutTrials
    | MethodPassedOver
)
AdviceOmission = (
    RetiredTreatments
    | Fillers
    | TooFewTrials
    | SeldomSownRates
    | OffTheCurves
    | WithoutCurve
    | CurveBetweenFarms
    | OwnDressings
    | BlocksApart
    | Unlinked
    | UnusedColumns
    | MissingCosts
)
ListOmission = GuessedDirection | WithoutTrait | GoalsUnused | PriceOfHarm | LocalNotListed | TraitsNotListed
SeriesOmission = FittedToSample | OtherSeries | RetiredFromTables | OutOfTheTable
Omission = (
    DataOmission
    | PlotOmission
    | ProfileOmission
    | GroupOmission
    | AdviceOmission
    | ListOmission
    | SeriesOmission
    | PastLimit
)
LeftOut = tuple[Omission, ...]


class NothingLeft(Refusal):
    """A refusal that is explained by what had to be left out."""

    def __init__(self, why: Why, experiment: Experiment, left_out: LeftOut, /, **facts: object) -> None:
        super().__init__(why, experiment=experiment.name, **facts)
        self.experiment = experiment
        self.left_out = left_out
