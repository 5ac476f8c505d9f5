"""The kinds of suspect data. A trial is its position in the experiment, and a plot its number in the trial."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from recdom_db.analysis.omissions import LeftOut, Names, Trials
from recdom_db.analysis.trials.traits import Trait
from recdom_db.model.codes import Suspicion, Thing
from recdom_db.model.experiment import Experiment


@dataclass(frozen=True)
class OtherUnit:
    kind: ClassVar = Suspicion.OTHER_UNIT
    trait: Trait
    trial: int
    mean: float
    ratio: float
    """To a typical trial's mean."""


@dataclass(frozen=True)
class TwoScales:
    kind: ClassVar = Suspicion.TWO_SCALES
    trial: ClassVar = None
    trait: Trait
    attribute: str | None
    """None where it is the seasons that differ."""
    high: Names
    low: Names
    ratio: float


@dataclass(frozen=True)
class WildPlot:
    kind: ClassVar = Suspicion.OUTLIER
    trait: Trait
    trial: int
    plot: int
    treatment: str
    rep: str | None
    block: str | None
    value: float
    expected: float
    t: float
    without_slip: float | None
    """What it would be, if a slipped decimal point explains it."""
    twin: int | None
    """A plot that could as well be the wrong one."""


@dataclass(frozen=True)
class CopiedMeans:
    kind: ClassVar = Suspicion.COPIED_MEANS
    trait: Trait
    trial: int


@dataclass(frozen=True)
class NoVariation:
    kind: ClassVar = Suspicion.NO_VARIATION
    trait: Trait
    trial: int
    value: float


@dataclass(frozen=True)
class NoData:
    kind: ClassVar = Suspicion.NO_DATA
    trait: Trait
    trial: int


@dataclass(frozen=True)
class NotRecorded:
    kind: ClassVar = Suspicion.NOT_RECORDED
    trial: ClassVar = None
    trait: Trait
    trials: Trials


@dataclass(frozen=True)
class NoError:
    kind: ClassVar = Suspicion.NO_ERROR
    trait: Trait
    trial: int


@dataclass(frozen=True)
class FewErrors:
    kind: ClassVar = Suspicion.NO_ERROR
    trial: ClassVar = None
    trait: Trait
    lacking: int
    trials: int


@dataclass(frozen=True)
class LowCv:
    kind: ClassVar = Suspicion.LOW_CV
    trait: Trait
    trial: int
    cv: float


@dataclass(frozen=True)
class SharedDamage:
    """Another trait whose residuals go with this one's."""

    trait: str
    correlation: float


@dataclass(frozen=True)
class HighCv:
    kind: ClassVar = Suspicion.HIGH_CV
    trait: Trait
    trial: int
    cv: float
    typical: float
    lowest_plots: tuple[int, ...] = ()
    lost_plots: tuple[int, ...] = ()
    shared_damage: SharedDamage | None = None


@dataclass(frozen=True)
class SimilarNames:
    kind: ClassVar = Suspicion.SIMILAR_NAMES
    trait: ClassVar = None
    trial: int
    of: Thing
    rare: str
    usual: str
    can_merge: bool
    """They are never side by side."""


@dataclass(frozen=True)
class DraggedLabel:
    """It counts up from row to row, as when one cell is dragged down a spreadsheet."""

    kind: ClassVar = Suspicion.DRAGGED
    trait: ClassVar = None
    trial: int
    of: Thing
    first: str
    last: str
    trials: Trials
    """All that it has spoilt."""


@dataclass(frozen=True)
class DatesForCodes:
    kind: ClassVar = Suspicion.DATE_FOR_CODE
    trait: ClassVar = None
    trial: int
    of: Thing
    names: Names


@dataclass(frozen=True)
class RareTreatments:
    kind: ClassVar = Suspicion.RARE_TREATMENT
    trait: ClassVar = None
    trial: int
    treatments: Names


@dataclass(frozen=True)
class Unrandomised:
    kind: ClassVar = Suspicion.UNRANDOMISED
    trait: ClassVar = None
    trial: ClassVar = None
    trials: Trials


@dataclass(frozen=True)
class SharedPlan:
    kind: ClassVar = Suspicion.SHARED_PLAN
    trait: ClassVar = None
    trial: ClassVar = None
    trials: Trials


@dataclass(frozen=True)
class ImpossiblePlace:
    kind: ClassVar = Suspicion.COORDINATES
    trait: ClassVar = None
    trial: int
    sites: Names
    first: tuple[str, ...]
    """The latitude and longitude of the first, as they were typed."""
    are_swapped: bool


@dataclass(frozen=True)
class MisplacedSite:
    kind: ClassVar = Suspicion.COORDINATES
    trait: ClassVar = None
    trial: int
    place: tuple[float, ...]
    mended: tuple[float, ...] | None
    """Where a slip would explain it. With none, it is at sea."""


@dataclass(frozen=True)
class AllAtSea:
    kind: ClassVar = Suspicion.COORDINATES
    trait: ClassVar = None
    trial: ClassVar = None
    are_swapped: bool


PlaceSuspect = ImpossiblePlace | MisplacedSite | AllAtSea
LabelSuspect = SimilarNames | RareTreatments | DraggedLabel | DatesForCodes
ValueSuspect = OtherUnit | TwoScales | WildPlot | CopiedMeans | NoVariation
GapSuspect = NoData | NotRecorded | NoError | FewErrors
Suspect = ValueSuspect | GapSuspect | LowCv | HighCv | LabelSuspect | PlaceSuspect | Unrandomised | SharedPlan


@dataclass(frozen=True)
class DataCheck:
    experiment: Experiment
    trials: int
    suspects: list[Suspect]
    """The gravest first."""
    plot_labels: Mapping[tuple[int, int], str]
    """By trial and number, for the trials whose plots are named."""
    left_out: LeftOut = ()

    def sites_by_kind(self) -> dict[Suspicion, list[str]]:
        """An entry for each finding that is about one trial."""
        sites = self.experiment.trials["site"].to_numpy()
        found: dict[Suspicion, list[str]] = {}
        for suspect in self.suspects:
            of_kind = found.setdefault(suspect.kind, [])
            if suspect.trial is not None:
                of_kind.append(sites[suspect.trial])
        return found
