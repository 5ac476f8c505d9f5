"""Why an analysis cannot be made, as a code with its facts. `views/refusals.py` has the sentence for each."""

from collections.abc import Mapping
from enum import Enum, auto

from recdom_db.model.errors import RecdomError


class Why(Enum):
    # Formulas and contrasts
    FORMULA_TOO_LONG = auto()
    FORMULA_UNREADABLE = auto()
    CONTRAST_WITHOUT_TREATMENTS = auto()
    CONTRAST_NOT_LINEAR = auto()
    CONTRAST_UNBALANCED = auto()
    # Trials
    TOO_MANY_BLOCKS = auto()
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
    # Too little data in one season
    TOO_FEW_SITES = auto()
    FEWER_SITES_THAN_GROUPS = auto()
    NOTHING_SHARED = auto()


class Refusal(RecdomError):
    def __init__(self, why: Why, /, **facts: object) -> None:
        super().__init__(why.name)
        self.why = why
        self.facts: Mapping[str, object] = facts


class TooLittleData(Refusal):
    """One season cannot be analysed. Callers set it aside by name and go on."""
