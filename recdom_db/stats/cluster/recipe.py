"""How sites are to be grouped."""

from dataclasses import dataclass, field

from recdom_db.model.choices import Affinity, Method
from recdom_db.stats.distance.measure import Measure


@dataclass(frozen=True)
class Recipe:
    """A method with all that it needs. Whoever makes one has checked that the method suits the measure."""

    method: Method = Method.PRECISION
    k: int | None = None
    """The number of groups. None lets the data choose."""
    seed: int = 1
    measure: Measure = field(default_factory=Measure)
    beta: float = -0.25
    """For the flexible method."""
    reallocate: bool = False
    """After cutting a tree, move each site to its nearest centroid."""
    affinity: Affinity = Affinity.FAGER
    """For recurrent groups."""
    threshold: float | None = None
    """The least affinity in a recurrent group. None is the usual one for that affinity."""
