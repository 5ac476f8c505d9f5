"""Why an analysis cannot be made, as a code with its facts. `views/refusals.py` has the sentence for each."""

from collections.abc import Callable, Mapping
from enum import Enum, auto
from functools import partial

from recdom_db.model.errors import RecdomError


class Why(Enum):
    # Formulas and contrasts
    FORMULA_TOO_LONG = auto()
    FORMULA_UNREADABLE = auto()
    CONTRAST_WITHOUT_TREATMENTS = auto()
    CONTRAST_NOT_LINEAR = auto()
    CONTRAST_UNBALANCED = auto()
    FORMULA_WITHOUT_TRAITS = auto()
    CONTRAST_NAMED_TWICE = auto()
    # Trials
    TOO_MANY_BLOCKS = auto()
    NO_FIELDS = auto()
    WHICH_FIELD = auto()
    COVARIATE_UNUSED = auto()
    COVARIATE_IS_TRAIT = auto()
    NO_RESULTS = auto()
    WHICH_TRAIT = auto()
    NOTHING_TO_POOL = auto()
    ERROR_INCOMPLETE = auto()
    NO_MEANS = auto()
    # Profiles
    CONTRASTS_ON_WHAT = auto()
    CONTRAST_UNUSED = auto()
    ATTRIBUTE_UNUSED = auto()
    WHICH_CONTRASTS = auto()
    NO_VALUES = auto()
    NO_EFFECTS = auto()
    ONLY_EFFECTS = auto()
    NOTHING_ESTIMABLE = auto()
    NO_ATTRIBUTES = auto()
    # Distances
    TOO_MANY_DISTANCES = auto()
    METRIC_NEEDS_POSITIVE = auto()
    TRANSFORM_NEEDS_POSITIVE = auto()
    METRIC_NEEDS_PRESENCES = auto()
    # Methods
    TOO_MANY_SITES = auto()
    METHOD_NEEDS_PRESENCES = auto()
    METHOD_NEEDS_EVERY_ANSWER = auto()
    RECURRENT_WITH_K = auto()
    FAGER_NEEDS_PRESENCES = auto()
    PRECISION_WITH_DISTANCES = auto()
    METHOD_NEEDS_EUCLIDEAN = auto()
    METHOD_HAS_OWN_MEASURE = auto()
    NOTHING_TO_REALLOCATE = auto()
    TRANSPOSED_SAVE = auto()
    TRANSPOSED_GROUPS = auto()
    NOTHING_GROUPED = auto()
    # The user's groups
    TWO_GROUPINGS = auto()
    GROUPS_UNREADABLE = auto()
    SITE_IN_TWO_GROUPS = auto()
    GROUPS_ELSEWHERE = auto()
    TOO_MANY_CLASSES = auto()
    CUT_UNUSED = auto()
    CUT_ON_WORDS = auto()
    CUTS_DIVIDE_NOTHING = auto()
    CUT_IN_OTHER_UNIT = auto()
    # New farms' attributes
    UNITS_DIFFER = auto()
    STORED_WITHOUT_UNIT = auto()
    NOT_A_NUMBER = auto()
    # Advice
    NO_ADVICE = auto()
    CHECK_WITHOUT_RESULTS = auto()
    NONE_WITH_ENOUGH_TRIALS = auto()
    NOTHING_TO_PLACE = auto()
    KEY_ATTRIBUTES_LACKING = auto()
    NO_STABILITY = auto()
    NO_CURVES = auto()
    NO_BUDGET = auto()
    NO_RISK = auto()
    LIMIT_ON_EFFECTS = auto()
    NOTHING_HELD = auto()
    NEEDS_MEANS = auto()
    # Several traits
    LIMIT_UNREADABLE = auto()
    LIMITS_CROSS = auto()
    INDEX_WITHOUT_TRAIT = auto()
    INDEX_WITH_PRICES = auto()
    GOAL_WITHOUT_VALUES = auto()
    NOTHING_WITHIN_LIMITS = auto()
    # The series as a whole
    NO_SERIES = auto()
    NO_TABLE = auto()
    TOO_FEW_YEARS = auto()
    SEASON_WITHOUT_YEAR = auto()
    NO_NETWORK = auto()
    NO_TRIAL_COST = auto()
    REPLICATES_UNKNOWN = auto()
    # Documents
    OPTION_WITHOUT_EFFECT = auto()
    NO_MAP = auto()
    GRID_WITHOUT_COORDINATES = auto()
    COORDINATES_SWAPPED = auto()
    HOST_WITHOUT_RESULTS = auto()
    TOO_MANY_HOSTS = auto()
    # Money
    NO_PRICE = auto()
    PRICE_OF_LESS = auto()
    LEVELS_WITHOUT_UNIT = auto()
    COSTS_LACKING = auto()
    NOTHING_AFFORDABLE = auto()
    # Too little data in one season
    TOO_FEW_SITES = auto()
    FEWER_SITES_THAN_GROUPS = auto()
    NOTHING_SHARED = auto()
    SPARSE_DESIGN = auto()


class Refusal(RecdomError):
    def __init__(self, why: Why, /, **facts: object) -> None:
        Exception.__init__(self, why.name)
        self.why = why
        self.facts: Mapping[str, object] = facts

    def __reduce__(self) -> tuple[Callable[..., RecdomError], tuple[object, ...]]:
        return partial(type(self), **self.facts), (self.why,)


class TooLittleData(Refusal):
    """One season cannot be analysed. Callers set it aside by name and go on."""
