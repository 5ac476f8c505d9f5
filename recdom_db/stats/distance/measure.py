"""How the distance between two profiles is taken."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from recdom_db.model.choices import Metric, Standardise, Transform


@dataclass(frozen=True)
class Measure:
    metric: Metric | None = None
    """None is squared Euclidean for trial results, and Gower's for attributes."""
    weights: Mapping[str, float] = field(default_factory=dict, hash=False)
    """By term. One that is not named counts once."""
    transform: Transform | None = None
    standardise: Standardise | None = None
    joint_absences: bool = False
    """In Gower's distance, two absences count as a match."""
