"""A division of one set of profiles into domains."""

from dataclasses import dataclass
from enum import Enum, auto
from itertools import islice

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.choices import Method
from recdom_db.model.codes import Criterion
from recdom_db.model.labels import domain_names

UNGROUPED = -1


class Caveat(Enum):
    """What a method had to assume, or could not finish."""

    FEW_ERRORS = auto()
    """Too few trials have an error mean square, so all count alike."""
    ASSUMED_ERRORS = auto()
    """Trials with no error mean square were weighed as typical ones."""
    GAPS_FILLED = auto()
    """A missing value was taken as its term's mean."""
    RELATED_ATTRIBUTES = auto()
    """They go together within classes, which the shortest message takes them not to."""
    SEARCH_CUT_SHORT = auto()
    """A slightly larger recurrent group may exist."""


@dataclass(frozen=True)
class Alternative:
    """The chosen grouping, or one that is nearly as good."""

    groups: int
    rows: Array
    """The rows that `labels` speaks for: all, or the sample that was searched."""
    labels: Array
    probability: float = np.nan
    ratio: float = np.nan
    """Of mean distance between groups to mean distance within."""


@dataclass(frozen=True)
class Vote:
    """The number of groups that one criterion prefers."""

    criterion: Criterion
    groups: int
    chosen: bool


@dataclass(frozen=True)
class KeyLine:
    """The yes/no answers that lead to one group."""

    row: int
    """The group's first row."""
    sites: int
    answers: tuple[tuple[str, bool], ...]
    """Each term that is asked about, in order, and whether the group has it."""


@dataclass(frozen=True)
class Grouping:
    labels: Array
    """Each row's position in `names`, or UNGROUPED."""
    names: tuple[str, ...]
    method: Method | None = None
    """None if the groups were given from outside."""
    reallocated: bool = False
    """After the tree was cut, sites moved to their nearest centroids."""
    tree: Array | None = None
    """Merges in scipy's layout, in the order in which they were made."""
    probabilities: Array | None = None
    """Rows × domains. What is left of 1 is the chance of belonging to none."""
    graded: bool = False
    """Within domains, the sites are strung out along a gradient."""
    alternatives: tuple[Alternative, ...] = ()
    votes: tuple[Vote, ...] = ()
    key: tuple[KeyLine, ...] = ()
    caveats: tuple[Caveat, ...] = ()
    separate_sets: int = 1
    """How many sets of rows share too few terms to be compared. Each was grouped by itself."""
    series: Array | None = None
    """If several such sets have two rows or more: each row's, from the largest down, or UNGROUPED if it is alone."""

    @classmethod
    def named(
        cls,
        labels: Array,
        method: Method | None = None,
        probabilities: Array | None = None,
        *,
        reallocated: bool = False,
        tree: Array | None = None,
        graded: bool = False,
        alternatives: tuple[Alternative, ...] = (),
        votes: tuple[Vote, ...] = (),
        key: tuple[KeyLine, ...] = (),
        caveats: tuple[Caveat, ...] = (),
        separate_sets: int = 1,
        series: Array | None = None,
    ) -> "Grouping":
        """Names the groups A, B, ... from the largest down. A group of one is no domain, so its row is ungrouped."""
        groups, first, sizes = np.unique(labels, return_index=True, return_counts=True)
        order = [index for index in np.lexsort((first, -sizes)) if sizes[index] > 1 and groups[index] != UNGROUPED]
        renumbered = np.full(len(groups), UNGROUPED)
        renumbered[order] = np.arange(len(order))
        return cls(
            labels=renumbered[np.searchsorted(groups, labels)],
            names=tuple(islice(domain_names(), len(order))),
            method=method,
            reallocated=reallocated,
            tree=tree,
            probabilities=None if probabilities is None else probabilities[:, groups[order]],
            graded=graded,
            alternatives=alternatives,
            votes=votes,
            key=key,
            caveats=caveats,
            separate_sets=separate_sets,
            series=series,
        )

    @property
    def domains(self) -> Array:
        """Each row's domain by name; None where it is ungrouped."""
        domains: Array = np.array([*self.names, None], dtype=object)[self.labels]
        return domains

    def members(self) -> dict[str, Array]:
        return {name: np.flatnonzero(self.labels == label) for label, name in enumerate(self.names)}

    def names_by_series(self) -> list[tuple[str, ...]]:
        """The domains of each series. Only those of one series were told apart by their results."""
        if self.series is None:
            return [self.names]
        labels = (np.unique(self.labels[self.series == number]) for number in range(self.series.max() + 1))
        return [tuple(self.names[label] for label in own if label != UNGROUPED) for own in labels]

    def most_in_a_series(self, rows: Array | slice = slice(None)) -> int:
        """The number of groups to ask another method for, among these rows. Ungrouped rows count as groups of one."""
        partition = self.partition()[rows]
        if self.series is None:
            return len(np.unique(partition))
        series = self.series[rows]
        return max(len(np.unique(partition[series == number])) for number in range(self.series.max() + 1))

    def partition(self) -> Array:
        """Labels in which each ungrouped row is a group of one."""
        alone = self.labels == UNGROUPED
        return np.where(alone, len(self.names) + np.cumsum(alone) - 1, self.labels)
