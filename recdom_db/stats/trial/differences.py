"""The standard errors of differences in a factorial. With several strata, each kind of difference has its own."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.summary import Summary
from recdom_db.stats.trial.groupings import crossed, indicators, numbered


class Pairs(NamedTuple):
    """A kind of difference between two levels of a factor."""

    factor: str
    is_averaged: bool
    """Over the levels of the other factors. Otherwise it is at any one of them."""
    weights: Array
    """Scaled so that the variances of these contrasts add up to that of a typical difference."""


def kinds_of_difference(levels: Mapping[str, Array]) -> Iterator[Pairs]:
    """For a complete factorial. Within a group of k, the pairs' mean variance is 2 Σ var(x − x̄) / (k − 1)."""
    varied = {name: numbered(codes) for name, codes in levels.items() if np.ptp(codes) and codes.min() >= 0}
    if len(varied) < 2 or np.prod([codes.max() + 1 for codes in varied.values()]) != len(next(iter(varied.values()))):
        return
    for name, codes in varied.items():
        members = indicators(codes)
        means = members.T / members.sum(axis=0)[:, None]
        yield Pairs(name, True, (means - means.mean(axis=0)) * np.sqrt(2 / (len(means) - 1)))
        others = np.zeros_like(codes)
        for other in (own for other_name, own in varied.items() if other_name != name):
            others = crossed(others, other)
        within = np.eye(len(codes)) - (others[:, None] == others) / len(means)
        yield Pairs(name, False, within * np.sqrt(2 / within.trace()))


def sed_and_df(summary: Summary, pairs: Pairs) -> tuple[Array, Array]:
    """By trial, with Satterthwaite's df."""
    parts = np.array([stratum.of(pairs.weights).core.trace() for stratum in summary.strata])
    with np.errstate(divide="ignore"):
        return np.sqrt(summary.scale * parts.sum()), parts.sum() ** 2 / (parts**2 / summary.df).sum(axis=1)
