"""The numbers by which one season's trials are compared."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.summary import Covariance


def mostly_known(known: Array) -> bool:
    """At least half of the errors are known, so a typical one can stand in for the rest."""
    return bool(len(known) and np.mean(known) >= 0.5)


@dataclass(frozen=True)
class Errors:
    """Trial i has covariance `scale[i] * sum(shapes[shape[i]])`, with `df[i, s]` for stratum s. NaN: not known."""

    scale: Array
    shape: Array
    shapes: tuple[tuple[Covariance, ...], ...]
    df: Array

    def take(self, rows: Array) -> "Errors":
        return replace(self, scale=self.scale[rows], shape=self.shape[rows], df=self.df[rows])

    def matrices(self, rows: Array) -> Array:
        """The covariances of these trials, as trials × strata × terms × terms, with zeros where they are not known."""
        used, which = np.unique(self.shape[rows], return_inverse=True)
        terms = len(self.shapes[0][0].diagonal)
        stack = np.zeros((len(used), self.df.shape[1], terms, terms))
        for position, shape in enumerate(used):
            for stratum, covariance in enumerate(self.shapes[shape]):
                stack[position, stratum] = covariance.matrix()
        matrices: Array = stack[which] * np.nan_to_num(self.scale[rows])[:, None, None, None]
        return matrices


@dataclass(frozen=True)
class Profiles:
    """Units × terms, with NaN for what is missing. The unit is a trial, unless sites or treatments are clustered."""

    season: str
    units: Array
    """Each row's position among the experiment's trials, or among whatever else is clustered."""
    names: Array
    sites: Array
    """Rows with one code are at one site, and never validate or predict each other."""
    terms: tuple[str, ...]
    values: Array
    relative: bool = False
    """Each row's general level is free: only differences between its terms mean anything."""
    level: Array | None = None
    errors: Errors | None = None
    variable: Array | None = None
    """For attributes, the one that each column comes from. A category has a 0/1 column for each of its values."""

    def __len__(self) -> int:
        return len(self.units)

    @cached_property
    def present(self) -> Array:
        present: Array = ~np.isnan(self.values)
        return present

    @cached_property
    def has_error(self) -> Array:
        return np.isfinite(self.errors.scale) if self.errors else np.zeros(len(self), bool)

    @property
    def mostly_measured(self) -> bool:
        """Enough of the rows have an error for analyses to rest on the errors."""
        return mostly_known(self.has_error)

    @cached_property
    def variances(self) -> Array:
        """The error variance of each value; NaN where it is not known.

        For relative profiles it is that of independent values with the same precision of comparison, so whatever the
        treatments share, such as the block effects, is no part of it.
        """
        if self.errors is None:
            return np.full(self.values.shape, np.nan)
        used, first, which = np.unique(self.errors.shape, return_index=True, return_inverse=True)
        unit = np.zeros((len(used), len(self.terms)))
        for row, shape, present in zip(unit, used, self.present[first], strict=True):
            size = present.sum()
            for stratum in self.errors.shapes[shape]:
                row += stratum.centred_variances(present) * size / (size - 1) if self.relative else stratum.variances()
        return np.where(self.present, unit[which] * self.errors.scale[:, None], np.nan)

    @property
    def least_shared(self) -> int:
        """Fewer shared terms than this say too little for a comparison."""
        if self.relative:
            least = 3  # Two comparisons, once the level is out.
        elif self.variable is None:
            least = 2
        else:
            least = 1  # Attributes.
        return min(least, len(self.terms))

    def take(self, rows: Array) -> "Profiles":
        return replace(
            self,
            units=self.units[rows],
            names=self.names[rows],
            sites=self.sites[rows],
            values=self.values[rows],
            level=None if self.level is None else self.level[rows],
            errors=self.errors and self.errors.take(rows),
        )

    def keep_terms(self, columns: Array) -> "Profiles":
        errors = self.errors and replace(
            self.errors, shapes=tuple(tuple(part.gather(columns) for part in shape) for shape in self.errors.shapes)
        )
        return replace(
            self,
            terms=tuple(self.terms[column] for column in columns),
            values=self.values[:, columns],
            errors=errors,
            variable=None if self.variable is None else self.variable[columns],
        )

    def trimmed(self) -> "Profiles":
        """Without the terms that no row has."""
        used = self.present.any(axis=0)
        return self if used.all() else self.keep_terms(np.flatnonzero(used))

    def sample(self, most: int, seed: int) -> Array:
        """Every row or, past `most`, a seeded sample of them in order."""
        if len(self) <= most:
            return np.arange(len(self))
        return np.sort(np.random.default_rng(seed).choice(len(self), most, replace=False))
