"""What the analysis of a trial leaves: estimates, with their covariance in each error stratum."""

from dataclasses import dataclass, replace

import numpy as np

from recdom_db.model.arrays import Array


@dataclass(frozen=True)
class Covariance:
    """diag(diagonal) + loadings · core · loadings′.

    Means of t treatments in b blocks have this form with a b × b core, so a trial of a thousand entries never needs
    a thousand-square matrix until a test asks for one.
    """

    diagonal: Array
    loadings: Array
    core: Array

    @classmethod
    def independent(cls, variances: Array) -> "Covariance":
        return cls(variances, np.zeros((len(variances), 0)), np.zeros((0, 0)))

    def adding(self, loadings: Array, core: Array) -> "Covariance":
        """With loadings · core · loadings′ more."""
        own = len(self.core)
        both = np.zeros((own + len(core), own + len(core)))
        both[:own, :own] = self.core
        both[own:, own:] = core
        return Covariance(self.diagonal, np.hstack([self.loadings, loadings]), both)

    def times(self, factor: float) -> "Covariance":
        return Covariance(self.diagonal * factor, self.loadings, self.core * factor)

    def matrix(self) -> Array:
        matrix: Array = self.loadings @ self.core @ self.loadings.T + np.diag(self.diagonal)
        return matrix

    def variances(self) -> Array:
        variances: Array = self.diagonal + ((self.loadings @ self.core) * self.loadings).sum(axis=1)
        return variances

    def centred_variances(self, present: Array) -> Array:
        """The variance of each present term about the mean of the present terms: var(x) − 2 cov(x, x̄) + var(x̄)."""
        share = present / present.sum()
        with_mean = self.diagonal * share + self.loadings @ (self.core @ (self.loadings.T @ share))
        variances: Array = (self.variances() - 2 * with_mean + share @ with_mean) * present
        return variances

    def of(self, weights: Array) -> "Covariance":
        """The covariance of `weights @ estimates`."""
        loaded = weights @ self.loadings
        core = (weights * self.diagonal) @ weights.T + loaded @ self.core @ loaded.T
        return Covariance(np.zeros(len(weights)), np.eye(len(weights)), core)

    def gather(self, sources: Array) -> "Covariance":
        """The covariance of the estimates at `sources`, where −1 stands for a term that is missing."""
        present = sources >= 0
        return Covariance(self.diagonal[sources] * present, self.loadings[sources] * present[:, None], self.core)


@dataclass(frozen=True)
class Summary:
    """The trials that share one layout and one set of terms, so that they share the algebra too.

    Trial i has covariance `scale[i] * sum(strata)`, and stratum s has `df[i, s]` degrees of freedom. The scale is NaN
    where there is no usable error. The plot stratum comes first.
    """

    trials: Array
    terms: Array
    """Treatments by their position in the experiment; for bare effects, the effects' positions."""
    estimates: Array
    scale: Array
    strata: tuple[Covariance, ...]
    df: Array
    sets: Array
    """Which connected set each term is in. Treatments in different sets never share a block and cannot be compared."""
    replication: Array
    are_effects: bool = False

    @property
    def connected(self) -> bool:
        return not self.sets.any()

    @property
    def standard_errors(self) -> Array:
        """Of each estimate: trials by terms."""
        errors: Array = np.sqrt(self.scale[:, None] * sum(stratum.variances() for stratum in self.strata))
        return errors

    def take(self, rows: Array) -> "Summary":
        return replace(
            self, trials=self.trials[rows], estimates=self.estimates[rows], scale=self.scale[rows], df=self.df[rows]
        )
