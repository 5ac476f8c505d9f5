"""A division of one set of profiles into domains."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.labels import domain_names

UNGROUPED = -1


@dataclass(frozen=True)
class Grouping:
    labels: Array
    """Each row's position in `names`, or UNGROUPED."""
    names: tuple[str, ...]
    origin: str
    """The method that found it, or where it was given."""
    found: bool = True
    """Found on these data, and so flattered by any test on them."""
    tree: Array | None = None
    """Merges in scipy's layout, in the order in which they were made."""
    probabilities: Array | None = None
    """Rows × domains. What is left of 1 is the chance of belonging to none."""
    evidence: Mapping[str, list[dict[str, Any]]] = field(default_factory=dict)
    """What the method has to show, by table: votes, alternatives, a key."""
    graded: bool = False
    """Within domains, the sites are strung out along a gradient."""
    notes: tuple[str, ...] = ()

    @classmethod
    def named(cls, labels: Array, origin: str, probabilities: Array | None = None, **rest: Any) -> "Grouping":
        """Names the groups A, B, ... from the largest down. A group of one is no domain, so its row is ungrouped."""
        groups, first, sizes = np.unique(labels, return_index=True, return_counts=True)
        order = [index for index in np.lexsort((first, -sizes)) if sizes[index] > 1 and groups[index] != UNGROUPED]
        renumbered = np.full(len(groups), UNGROUPED)
        renumbered[order] = np.arange(len(order))
        return cls(
            renumbered[np.searchsorted(groups, labels)],
            tuple(islice(domain_names(), len(order))),
            origin,
            probabilities=None if probabilities is None else probabilities[:, groups[order]],
            **rest,
        )

    @property
    def domains(self) -> Array:
        """Each row's domain by name; None where it is ungrouped."""
        domains: Array = np.array([*self.names, None], dtype=object)[self.labels]
        return domains

    def members(self) -> dict[str, Array]:
        return {name: np.flatnonzero(self.labels == label) for label, name in enumerate(self.names)}

    def partition(self) -> Array:
        """Labels in which each ungrouped row is a group of one."""
        alone = self.labels == UNGROUPED
        return np.where(alone, len(self.names) + np.cumsum(alone) - 1, self.labels)
