"""What the analysis of a layout's trials leaves."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.codes import DesignName, Source
from recdom_db.model.summary import Covariance, Summary
from recdom_db.stats.trial.fields import Field
from recdom_db.stats.trial.strata import Classical

_ROUNDING_CV = 1e-10
"""An error as small as this, beside the mean, is the computer's own rounding."""
_COPIED_CV = 0.003
_COPIED_SHARE = 1e-4
"""So is one from the rounding of typed figures, if it is also this small beside the treatments' mean square. Either
sign alone can come from a real trial."""
_LEAST_RATIO = 0.02
"""Of a higher error to the plots'. With lost plots, one near zero could give a comparison a negative variance."""


class MeanSquare(NamedTuple):
    """By trial; NaN where the source has no df."""

    value: Array
    df: Array


@dataclass(frozen=True)
class Term:
    """One line of the analysis of variance."""

    source: Source
    df: Array | int
    ss: Array
    error: MeanSquare | None = None
    """What tests it, where lost plots make that a blend of mean squares."""


class Residuals(NamedTuple):
    """Trials × plots."""

    values: Array
    leverage: Array
    ss: Array
    """By trial."""
    df: int


@dataclass(frozen=True)
class FieldFit:
    """What allowing for the field did, by trial."""

    parameters: list[Mapping[str, float]]
    """Empty for a model with no trend."""
    plain: list[Summary]
    """The summaries that the design alone gives."""


@dataclass(frozen=True)
class Fit:
    """Trials of one layout, with a row for each in every array."""

    trials: Array
    design: DesignName
    treatments: int
    mean: Array
    terms: list[Term]
    summaries: list[Summary]
    rows: Array | None = None
    """Where each plot came from in `Plots`."""
    residuals: Residuals | None = None
    classical: Classical | None = None
    """None for a trial that has no plots."""
    field: Field | None = None
    field_fit: FieldFit | None = None
    """None where the means make no use of the field."""

    def mean_square(self, source: Source | None) -> MeanSquare:
        """All NaN for a source that these trials lack, and for None."""
        for term in self.terms:
            if term.source == source:
                df = np.broadcast_to(np.where(np.greater(term.df, 0), term.df, np.nan), self.mean.shape)
                return MeanSquare(term.ss / df, df)
        return MeanSquare(np.full(self.mean.shape, np.nan), np.full(self.mean.shape, np.nan))

    @property
    def is_mixed(self) -> bool:
        """The summaries rest on estimated variances of random terms, and so are not the classical ones."""
        return self.classical is not None and self.summaries[0].strata is not self.classical.strata

    def classical_summaries(self, least_ratio: float | None = None) -> list[Summary]:
        """`least_ratio` is the smallest that a higher stratum's error is taken to be, beside the plots'."""
        if self.classical is None or not self.is_mixed:
            return self.summaries
        classical = self.classical
        ems = np.where(self.has_zero_error, np.nan, classical.mean_squares[:, 0])
        least = _LEAST_RATIO if np.ptp(self.summaries[0].replication) else 1e-6
        ratios = np.fmax(classical.mean_squares / ems[:, None], least_ratio or least)
        return [
            replace(
                mixed,
                estimates=classical.means[[row]],
                scale=ems[[row]],
                strata=tuple(map(Covariance.times, classical.strata, ratios[row])),
                df=classical.df[[row]],
            )
            for row, mixed in enumerate(self.summaries)
        ]

    @property
    def has_zero_error(self) -> Array:
        ems = self.mean_square(Source.ERROR).value
        return is_zero_error(ems, self.mean_square(Source.TREATMENTS).value, np.nan_to_num(self.mean))


def is_zero_error(ems: Array, treatment_ms: Array, mean: Array) -> Array:
    """An EMS that is zero but for rounding, as when means were copied into every block. It measures no precision."""
    is_copied = (ems <= _COPIED_SHARE * treatment_ms) & (ems <= (_COPIED_CV * mean) ** 2)
    is_zero: Array = is_copied | (ems <= (_ROUNDING_CV * mean) ** 2)
    return is_zero


def by_terms(summary: Summary, terms: Array) -> Iterator[Summary]:
    """Trials of one layout can still differ in which treatments they have."""
    if (terms == terms[0]).all():
        yield summary
        return
    alike: dict[bytes, list[int]] = {}
    for row, own in enumerate(terms):
        alike.setdefault(own.tobytes(), []).append(row)
    for rows in alike.values():
        yield replace(summary.take(np.array(rows)), terms=terms[rows[0]])
