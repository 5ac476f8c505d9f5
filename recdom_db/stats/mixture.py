"""The mixture model behind `--method precision`, fitted by variational EM.

Row i of domain g has values y_ij = level_i + μ_gj + e_ij, where e_i is multivariate t with scale v_ij + τ_i²:

- v_ij is the row's own error variance, and τ_i² = τ² · exp(γ z_i) is the spread of sites within a domain, which can
  grow with the log z_i of a site's yield level. The t's degrees of freedom follow from those of v_i.
- μ_gj ~ N(m_j, b). Shrinking the centroids is what keeps fifty entries from costing fifty parameters a domain.
- One more component, broad and fixed, takes the rows that fit no domain.

The evidence for a fit is the lower bound on its marginal likelihood, with the centroids and the domains' shares
integrated out. Every step is a product of n × p and p × k matrices.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import digamma, gammaln

from recdom_db.model.arrays import Array

SHARE_PRIOR = 3.0
MISFIT_PRIOR = 0.1
SPREAD_DF = 12.0
"""How much sites differ in their distance from a centroid, as the df of a variance."""
MOST_DF = 60.0
LEAST_SEPARATION = 3.0
"""Domains are expected to lie at least so many standard deviations apart."""
_SPREAD_PRIOR_VARIANCE = np.array([4.0, 1.0])


@dataclass(frozen=True)
class Cells:
    """Rows × columns, centred on each column's mean, with zeros for gaps."""

    values: Array
    present: Array
    variances: Array
    df: Array
    size: Array
    """z, centred."""
    free_level: bool

    def take(self, rows: Array) -> "Cells":
        return Cells(*(part[rows] for part in (self.values, self.present, self.variances, self.df, self.size)), self.free_level)

    @cached_property
    def dimensions(self) -> Array:
        return np.asarray(self.present.sum(axis=1) - self.free_level)

    @cached_property
    def error(self) -> Array:
        """Each row's typical error variance."""
        return np.asarray(self.variances.sum(axis=1) / self.present.sum(axis=1))

    @cached_property
    def total_variance(self) -> float:
        return float(np.median((self.values**2).sum(axis=1) / self.dimensions)) or float((self.values**2).mean()) or 1.0

    @cached_property
    def spread_prior(self) -> Array:
        """The centre of the priors on log τ² and γ."""
        error = float(np.median(self.error))
        return np.array([np.log(max(0.3 * error, (0.1 if error else 0.5) * self.total_variance)), 0.0])

    @cached_property
    def misfit_density(self) -> Array:
        weights = self.present / (self.variances + 3 * self.total_variance)
        return log_density(self, weights, distance_from(self, weights, self.values), np.full(len(self.df), 6.0))


@dataclass(frozen=True)
class Mixture:
    membership: Array
    """Rows × domains; what is left of 1 belongs to no domain."""
    spread: Array
    """log τ² and γ."""
    between: float = 0.0
    """b"""
    evidence: float = -np.inf
    centroids: Array | None = None
    weight: Array | float = 1.0
    """What the t's tails make of each row, in each domain."""
    offsets: Array | float = 0.0
    """Each row's level, in each domain."""
    settled: bool = False

    @classmethod
    def start(cls, cells: Cells, labels: Array, groups: int, spread: Array | None = None) -> "Mixture":
        membership = (labels[:, None] == np.arange(groups)) * 1.0
        return cls(membership, cells.spread_prior if spread is None else spread, cells.total_variance)

    def within(self, cells: Cells) -> Array:
        """τ_i²"""
        return np.asarray(np.exp(self.spread[0] + self.spread[1] * cells.size))

    def tails(self, cells: Cells) -> Array:
        """Satterthwaite's df for v_i + τ_i²."""
        share = cells.error / (cells.error + self.within(cells))
        return np.asarray(1 / (share**2 / cells.df + (1 - share) ** 2 / SPREAD_DF + 1 / MOST_DF))

    def separation(self, cells: Cells) -> float:
        """The distance between the closest two centroids, in standard deviations of a typical row."""
        if self.centroids is None or len(self.centroids) < 2:
            return np.inf
        precision = (cells.present / (cells.variances + self.within(cells)[:, None])).mean(axis=0)
        first, second = np.triu_indices(len(self.centroids), 1)
        return float(np.sqrt(((self.centroids[first] - self.centroids[second]) ** 2 @ precision).min()))


def distance_from(cells: Cells, weights: Array, residuals: Array) -> Array:
    """Σ w (r − r̄)², the weighted mean r̄ being taken out where the level is free."""
    weighted = weights * residuals
    distance = (weighted * residuals).sum(axis=1)
    return np.asarray(distance - weighted.sum(axis=1) ** 2 / weights.sum(axis=1) if cells.free_level else distance)


def log_density(cells: Cells, weights: Array, distances: Array, tails: Array) -> Array:
    """Of a multivariate t, in an orthonormal basis of each row's contrasts. `distances` can have a column a domain."""
    half = cells.dimensions / 2
    log_precision = np.log(weights + (1 - cells.present)).sum(axis=1)
    if cells.free_level:
        log_precision -= np.log(weights.sum(axis=1) / (cells.dimensions + 1))
    constant = gammaln(tails / 2 + half) - gammaln(tails / 2) - half * np.log(tails * np.pi) + log_precision / 2
    return np.asarray((constant - (tails / 2 + half) * np.log1p(np.maximum(distances.T, 0) / tails)).T)


def improve(cells: Cells, mixture: Mixture, rounds: int) -> Mixture:
    for _ in range(0 if mixture.settled else rounds):
        before, mixture = mixture.evidence, _round(cells, mixture)
        if abs(mixture.evidence - before) < 0.01 + 2e-4 * len(cells.df):
            return replace(mixture, settled=True)
    return mixture


def _round(cells: Cells, mixture: Mixture) -> Mixture:
    within, tails = mixture.within(cells), mixture.tails(cells)
    weights = cells.present / (cells.variances + within[:, None])
    weighted = weights * cells.values
    precision, totals = _sums(mixture, weights, weighted)
    centroids, uncertainty, scatter, cost = _centroids(precision, totals, mixture.between, cells.free_level)

    distances = (weighted * cells.values).sum(axis=1)[:, None] - 2 * weighted @ centroids.T
    distances += weights @ (centroids**2 + uncertainty).T
    offsets: Array | float = 0.0
    if cells.free_level:
        sums = weighted.sum(axis=1)[:, None] - weights @ centroids.T
        offsets = sums / weights.sum(axis=1)[:, None]
        distances -= sums * offsets
    log_shares, shares_cost = _shares(mixture.membership)
    joint = np.column_stack([log_density(cells, weights, distances, tails), cells.misfit_density]) + log_shares
    probabilities, likelihood = _normalised(joint)
    membership = probabilities[:, :-1]
    weight = (tails + cells.dimensions)[:, None] / (tails[:, None] + np.maximum(distances, 0))

    spread_cost = ((mixture.spread - cells.spread_prior) ** 2 / _SPREAD_PRIOR_VARIANCE).sum() / 2
    orderings = gammaln(len(centroids) + 1)
    least = LEAST_SEPARATION**2 * np.median(cells.error + within) / (2 * cells.dimensions.mean())
    return Mixture(
        membership,
        _spread_step(cells, mixture, (membership * (weight * distances - cells.dimensions[:, None])).sum(axis=1)),
        max(scatter, least),
        float(likelihood - cost - shares_cost - spread_cost + orderings),
        centroids,
        weight,
        offsets,
    )


def _sums(mixture: Mixture, weights: Array, weighted: Array) -> tuple[Array, Array]:
    pull = mixture.membership * mixture.weight
    return pull.T @ weights, pull.T @ weighted - (pull * mixture.offsets).T @ weights


def _centroids(precision: Array, totals: Array, between: float, free_level: bool) -> tuple[Array, Array, float, float]:
    """The posterior means and variances of μ, the mean of (μ − m)², and the Kullback–Leibler cost of that posterior."""
    groups, columns = precision.shape
    counted = 1 - free_level / columns
    shrink = 1 / (1 + between * precision)
    overall_variance = 1 / np.maximum((precision * shrink).sum(axis=0), 1e-6 / between)
    overall = (totals * shrink).sum(axis=0) * overall_variance
    own_variance = between * shrink
    centroids = totals * own_variance + overall * shrink
    scatter = ((centroids - overall) ** 2).sum() + counted * (own_variance + (1 - shrink) ** 2 * overall_variance).sum()
    cost = scatter / between - counted * (np.log(shrink).sum() + np.log(overall_variance).sum() + groups * columns)
    uncertainty = counted * (own_variance + shrink**2 * overall_variance)
    return centroids, uncertainty, float(scatter / (counted * groups * columns)), float(cost / 2)


def _counts(membership: Array) -> tuple[Array, Array]:
    """The Dirichlet prior and posterior on the shares, with the misfits last."""
    sizes = membership.sum(axis=0)
    prior = np.append(np.full(len(sizes), SHARE_PRIOR), MISFIT_PRIOR)
    return prior, prior + np.append(sizes, max(len(membership) - sizes.sum(), 0))


def _shares(membership: Array) -> tuple[Array, float]:
    """The log of each expected share, and the cost that makes the bound that of the Dirichlet-multinomial."""
    prior, counts = _counts(membership)
    log_shares = np.log(counts / counts.sum())
    marginal = gammaln(counts).sum() - gammaln(counts.sum()) - gammaln(prior).sum() + gammaln(prior.sum())
    return log_shares, float((counts - prior) @ log_shares - marginal)


def _normalised(joint: Array) -> tuple[Array, float]:
    top = joint.max(axis=1, keepdims=True)
    odds = np.exp(joint - top)
    totals = odds.sum(axis=1, keepdims=True)
    return odds / totals, float((top + np.log(totals)).sum())


def _spread_step(cells: Cells, mixture: Mixture, excess: Array) -> Array:
    """One step of Fisher scoring on log τ² and γ."""
    within, tails = mixture.within(cells), mixture.tails(cells)
    design = np.stack([np.ones(len(within)), cells.size]) * within / (within + cells.error)
    information = cells.dimensions * tails / (tails + cells.dimensions + 2) * mixture.membership.sum(axis=1)
    score = design @ excess / 2 - (mixture.spread - cells.spread_prior) / _SPREAD_PRIOR_VARIANCE
    step = np.linalg.solve((design * information) @ design.T / 2 + np.diag(1 / _SPREAD_PRIOR_VARIANCE), score)
    return np.asarray(mixture.spread + np.clip(0.8 * step, -1, 1))


def left_out_probabilities(cells: Cells, mixture: Mixture) -> Array:
    """Each row's chance of each domain, and last of none, judged by centroids to which it did not contribute."""
    total, tails = cells.variances + mixture.within(cells)[:, None], mixture.tails(cells)
    weights = cells.present / total
    precision, totals = _sums(mixture, weights, weights * cells.values)
    shrink = 1 / (1 + mixture.between * precision)
    overall = (totals * shrink).sum(axis=0) / np.maximum((precision * shrink).sum(axis=0), 1e-6 / mixture.between)
    pull = mixture.membership * mixture.weight
    offsets = np.broadcast_to(mixture.offsets, pull.shape)
    densities = []
    for group in range(pull.shape[1]):
        own = pull[:, [group]] * weights
        variance = 1 / (np.maximum(precision[group] - own, 0) + 1 / mixture.between)
        centroid = (totals[group] - own * (cells.values - offsets[:, [group]]) + overall / mixture.between) * variance
        predictive = cells.present / (total + variance)
        densities.append(log_density(cells, predictive, distance_from(cells, predictive, cells.values - centroid), tails))
    own_share = np.column_stack([mixture.membership, 1 - mixture.membership.sum(axis=1)])
    prior, counts = _counts(mixture.membership)
    return _normalised(np.column_stack([*densities, cells.misfit_density]) + np.log(np.maximum(counts - own_share, prior)))[0]


def moderated(variances: Array, df: Array) -> tuple[Array, Array]:
    """Shrinks error variances toward each other, by empirical Bayes on their logs. NaN ones get the common value.

    Smyth (2004), Statistical Applications in Genetics and Molecular Biology 3, article 3.
    """
    from scipy.special import polygamma

    known = np.isfinite(variances)
    logs = np.log(variances[known]) - digamma(df[known] / 2) + np.log(df[known] / 2)
    excess = logs.var(ddof=1) - polygamma(1, df[known] / 2).mean() if known.sum() > 1 else 0.0
    # A few trials say little of how much variances differ, so the estimate leans toward what is usual.
    excess = (max(excess, 0) * known.sum() + 0.5 * 4) / (known.sum() + 4)
    prior_df = 1 + 2 / excess
    common = np.exp(logs.mean() + digamma(prior_df / 2) - np.log(prior_df / 2))
    own_df = np.where(known, df, 0)
    return (np.nan_to_num(variances) * own_df + common * prior_df) / (own_df + prior_df), own_df + prior_df
