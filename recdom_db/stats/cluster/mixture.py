"""The mixture model behind `--method precision`, fitted by variational EM.

Row i of domain g has values y_ij = level_i + μ_gj + Σ λ_j f_i + e_ij, with e_i multivariate t of scale v_ij + τ_i²:

- v_ij is the row's own error variance, and τ_i² = τ² · exp(γ z_i) is the spread of sites within a domain, which can
  grow with the log z_i of a site's yield level. The t's degrees of freedom follow from those of v_i.
- μ_gj ~ N(m_j, b). Shrinking the centroids is what keeps fifty entries from costing fifty parameters a domain.
- Each λ is a gradient along which the sites of every domain are strung out, with f_i ~ N(0, 1). There can be none.
  Without them, one drawn-out cloud of sites could only be explained by cutting it into domains.
- One more component, broad and fixed, takes the rows that fit no domain.

The evidence for a fit is the lower bound on its marginal likelihood, with the centroids, the gradients and the
domains' shares integrated out. Every step is a product of n × p and p × k matrices.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import digamma, gammaln, softmax

from recdom_db.model.arrays import Array

SHARE_PRIOR = 5.0
MISFIT_PRIOR = 0.1
MISFIT_BREADTH, MISFIT_DF = 4.0, 6.0
"""The scale of the misfits' t, as a multiple of a typical row's whole variance, and its df."""
SPREAD_DF = 16.0
"""How much sites differ in their distance from a centroid, as the df of a variance."""
MOST_DF = 40.0
LEAST_SEPARATION = 4.0
"""b is kept large enough for two domains to lie, on average, so many standard deviations apart."""
GRADIENT_VARIANCE = 1.5
"""What a gradient is expected to add to a row's variance, in its direction, as a multiple of that variance."""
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
        kept = {name: getattr(self, name)[rows] for name in ("values", "present", "variances", "df", "size")}
        return replace(self, **kept)

    @cached_property
    def dimensions(self) -> Array:
        return np.asarray(self.present.sum(axis=1) - self.free_level)

    @cached_property
    def absent(self) -> Array:
        return 1 - self.present

    @cached_property
    def error(self) -> Array:
        """Each row's typical error variance."""
        return np.asarray(self.variances.sum(axis=1) / self.present.sum(axis=1))

    @cached_property
    def typical_error(self) -> float:
        return float(np.median(self.error))

    @cached_property
    def total_variance(self) -> float:
        return float(np.median((self.values**2).sum(axis=1) / self.dimensions)) or float((self.values**2).mean()) or 1.0

    @cached_property
    def spread_prior(self) -> Array:
        """The centre of the priors on log τ² and γ."""
        error = self.typical_error
        return np.array([np.log(max(0.3 * error, (0.1 if error else 0.5) * self.total_variance)), 0.0])

    @cached_property
    def misfits(self) -> tuple[Array, Array]:
        """Each row's log density as a misfit, and its cells' weights as one.

        The row is measured from the mean of the others. With few rows its own pull on the mean would flatter it.
        """
        counts, tails = self.present.sum(axis=0), np.full(len(self.df), MISFIT_DF)
        residuals = self.values * counts / np.maximum(counts - 1, 1)
        metric = _Metric(
            self, self.present / (self.variances + MISFIT_BREADTH * self.total_variance), self.no_gradients
        )
        distances = metric.distances(residuals)
        return metric.density(distances, tails), metric.weights * ((tails + self.dimensions) / (tails + distances))[
            :, None
        ]

    @property
    def no_gradients(self) -> Array:
        return np.zeros((2, 0, self.values.shape[1]))


@dataclass(frozen=True)
class Mixture:
    membership: Array
    """Rows × domains; what is left of 1 belongs to no domain."""
    spread: Array
    """log τ² and γ."""
    between: float
    """b"""
    gradients: Array
    """The posterior means and variances of the λ's, as 2 × gradients × columns."""
    evidence: float = -np.inf
    centroids: Array | None = None
    weight: Array | float = 1.0
    """What the t's tails make of each row, in each domain."""
    shifts: Array | None = None
    """Each row's level and f's in each domain, as rows × domains × directions."""
    settled: bool = False

    @classmethod
    def start(cls, cells: Cells, labels: Array, groups: int, like: "Mixture | None" = None) -> "Mixture":
        membership = (labels[:, None] == np.arange(groups)) * 1.0
        spread, gradients = (like.spread, like.gradients) if like else (cells.spread_prior, cells.no_gradients)
        return cls(membership, spread, cells.total_variance, gradients)

    def with_gradient(self, cells: Cells, direction: Array) -> "Mixture":
        """A start with one more gradient, along this unit vector."""
        added = np.stack([direction * np.sqrt(GRADIENT_VARIANCE * self.typical_variance(cells)), 0 * direction])
        return Mixture(
            self.membership, self.spread, self.between, np.concatenate([self.gradients, added[:, None]], axis=1)
        )

    def within(self, cells: Cells) -> Array:
        """τ_i²"""
        return np.asarray(np.exp(self.spread[0] + self.spread[1] * cells.size))

    def typical_variance(self, cells: Cells) -> float:
        return float(cells.typical_error + np.exp(self.spread[0]))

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


class _Metric:
    """Each row's precision matrix: its cells' weights, less what its level and the gradients can absorb.

    With L the directions (ones for a free level, and the λ's), it is W − W L′ A⁻¹ L W, where A = L W L′ + the prior
    precision of the shifts: 0 for a level, and 1 for an f.
    """

    def __init__(self, cells: Cells, weights: Array, gradients: Array) -> None:
        self.cells, self.weights = cells, weights
        self.directions = _directions(cells, gradients)
        size, free = len(self.directions), int(cells.free_level)
        products = (self.directions[:, None] * self.directions).reshape(size**2, weights.shape[1])
        information = (weights @ products.T).reshape(len(weights), size, size)
        information[:, range(free, size), range(free, size)] += 1 + weights @ gradients[1].T
        self.inverse, determinants = _inverted(information)
        log_weights = np.log(weights + cells.absent).sum(axis=1)
        self._log_precision = log_weights - np.log(determinants) + free * np.log(cells.dimensions + 1)

    def density(self, distances: Array, tails: Array) -> Array:
        """The log of a multivariate t, in an orthonormal basis of each row's contrasts. Distances are rows × any."""
        half = self.cells.dimensions / 2
        constant = (
            gammaln(tails / 2 + half) - gammaln(tails / 2) - half * np.log(tails * np.pi) + self._log_precision / 2
        )
        return np.asarray((constant - (tails / 2 + half) * np.log1p(np.maximum(distances.T, 0) / tails)).T)

    def distances(self, residuals: Array) -> Array:
        weighted = self.weights * residuals
        along = weighted @ self.directions.T
        return np.asarray(np.vecdot(weighted, residuals) - np.einsum("na,nab,nb->n", along, self.inverse, along))


def _directions(cells: Cells, gradients: Array) -> Array:
    return np.vstack([np.ones((int(cells.free_level), gradients.shape[2])), gradients[0]])


def _inverted(matrices: Array) -> tuple[Array, Array]:
    if matrices.shape[1] == 1:  # The usual case, where a call to LAPACK for each row would cost more than all the rest.
        return 1 / matrices, matrices[:, 0, 0]
    return np.linalg.inv(matrices), np.linalg.det(matrices)


def improve(cells: Cells, mixture: Mixture, rounds: int, to_beat: float = -np.inf) -> Mixture:
    """Stops once the evidence has settled, or is rising too slowly to reach `to_beat`."""
    for _ in range(0 if mixture.settled else rounds):
        before, mixture = mixture.evidence, _round(cells, mixture)
        gain = abs(mixture.evidence - before)
        if gain < 0.01 + 2e-4 * len(cells.df) or mixture.evidence + 15 * gain < to_beat:
            return replace(mixture, settled=True)
    return mixture


def _round(cells: Cells, mixture: Mixture) -> Mixture:
    tails, weights = mixture.tails(cells), cells.present / (cells.variances + mixture.within(cells)[:, None])
    weighted, metric = weights * cells.values, _Metric(cells, weights, mixture.gradients)
    precision, totals = _sums(cells, mixture, weights, weighted)
    centroids, uncertainty, scatter, cost = _centroids(cells, mixture, precision, totals)

    distances = np.vecdot(weighted, cells.values)[:, None] - 2 * (weighted @ centroids.T)
    doubt = weights @ uncertainty.T
    distances += weights @ (centroids**2).T + doubt
    crossed = (centroids[:, None] * metric.directions).reshape(-1, weights.shape[1])
    along = (weighted @ metric.directions.T)[:, None] - (weights @ crossed.T).reshape(len(weights), len(centroids), -1)
    shifts = np.einsum("nga,nab->ngb", along, metric.inverse)
    distances -= np.einsum("nga,nga->ng", along, shifts)
    log_shares, shares_cost = _shares(mixture.membership)
    probabilities, likelihood = _normalised(
        np.column_stack([metric.density(distances, tails), cells.misfits[0]]) + log_shares
    )
    membership = probabilities[:, :-1]
    weight = (tails + cells.dimensions)[:, None] / (tails[:, None] + np.maximum(distances, 0))

    cost += shares_cost + ((mixture.spread - cells.spread_prior) ** 2 / _SPREAD_PRIOR_VARIANCE).sum() / 2
    # The bound treats memberships and centroids as independent, which wrongs domains that overlap. This is the
    # second-order term of what it loses (Teh, Newman and Welling 2007).
    cost -= (membership * (1 - membership) * weight**2 * distances * doubt / cells.dimensions[:, None]).sum() / 2
    least = LEAST_SEPARATION**2 * mixture.typical_variance(cells) / (2 * cells.dimensions.mean())
    spread = _spread_step(cells, mixture, (membership * (weight * distances - cells.dimensions[:, None])).sum(axis=1))
    evidence = float(likelihood - cost + gammaln(len(centroids) + 1))  # The domains can be numbered in k! ways.
    result = Mixture(membership, spread, max(scatter, least), mixture.gradients, evidence, centroids, weight, shifts)
    return _with_new_gradients(cells, result, metric, weighted) if mixture.gradients.size else result


def _sums(cells: Cells, mixture: Mixture, weights: Array, weighted: Array) -> tuple[Array, Array]:
    """For each domain and column, the precision of its plain mean, and that mean times its precision."""
    pull = mixture.membership * mixture.weight
    totals = pull.T @ weighted
    if mixture.shifts is not None:
        for shift, direction in zip(mixture.shifts.T, _directions(cells, mixture.gradients), strict=True):
            totals -= (pull.T * shift) @ weights * direction
    return pull.T @ weights, totals


def _with_new_gradients(cells: Cells, mixture: Mixture, metric: _Metric, weighted: Array) -> Mixture:
    """Charges the evidence for the gradients as they were, and regresses the residuals on the f's for new ones."""
    assert mixture.shifts is not None and mixture.centroids is not None
    means, variances = mixture.gradients.copy()
    prior = GRADIENT_VARIANCE * mixture.typical_variance(cells) / cells.dimensions.mean()
    counted = 1 - cells.free_level / means.shape[1]
    cost = ((means**2 + counted * variances) / prior - counted * (1 + np.log(variances / prior + 1e-12))).sum() / 2
    pulled = (mixture.membership * mixture.weight)[:, :, None] * mixture.shifts
    moments = (
        np.einsum("nga,ngb->nab", pulled, mixture.shifts)
        + mixture.membership.sum(axis=1)[:, None, None] * metric.inverse
    )
    directions = metric.directions.copy()
    for index in range(int(cells.free_level), len(directions)):
        crossed = moments[:, index].T @ metric.weights
        total = pulled[:, :, index].sum(axis=1) @ weighted - (
            pulled[:, :, index].T @ metric.weights * mixture.centroids
        ).sum(axis=0)
        total -= (crossed * directions).sum(axis=0) - crossed[index] * directions[index]
        variances[index - cells.free_level] = 1 / (crossed[index] + 1 / prior)
        directions[index] = total * variances[index - cells.free_level]
    gradients = np.stack([directions[int(cells.free_level) :], variances])
    either_sign = np.log(2) * len(means)
    return replace(mixture, gradients=gradients, evidence=float(mixture.evidence - cost + either_sign))


def _overall(cells: Cells, mixture: Mixture, precision: Array, totals: Array) -> tuple[Array, Array]:
    """The posterior mean and variance of m. The misfits count too, or emptying the domains would spare its cost."""
    shrink = 1 / (1 + mixture.between * precision)
    from_misfits = np.maximum(1 - mixture.membership.sum(axis=1), 0) @ cells.misfits[1]
    variance = 1 / np.maximum((precision * shrink).sum(axis=0) + from_misfits, 1e-6 / mixture.between)
    return (totals * shrink).sum(axis=0) * variance, variance


def _centroids(cells: Cells, mixture: Mixture, precision: Array, totals: Array) -> tuple[Array, Array, float, float]:
    """The posterior means and variances of μ, the mean of (μ − m)², and the Kullback–Leibler cost of that posterior."""
    (groups, columns), between = precision.shape, mixture.between
    counted = 1 - cells.free_level / columns
    shrink = 1 / (1 + between * precision)
    overall, overall_variance = _overall(cells, mixture, precision, totals)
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
    probabilities = softmax(joint, axis=1)
    return probabilities, float((joint.max(axis=1) - np.log(probabilities.max(axis=1))).sum())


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
    precision, totals = _sums(cells, mixture, weights, weights * cells.values)
    overall, _ = _overall(cells, mixture, precision, totals)
    pull = mixture.membership * mixture.weight
    assert mixture.shifts is not None
    densities = []
    for group in range(pull.shape[1]):
        own = pull[:, [group]] * weights
        variance = 1 / (np.maximum(precision[group] - own, 0) + 1 / mixture.between)
        centroid = (
            totals[group]
            - own * (cells.values - mixture.shifts[:, group] @ _directions(cells, mixture.gradients))
            + overall / mixture.between
        ) * variance
        predictive = _Metric(cells, cells.present / (total + variance), mixture.gradients)
        densities.append(predictive.density(predictive.distances(cells.values - centroid), tails))
    own_share = np.column_stack([mixture.membership, 1 - mixture.membership.sum(axis=1)])
    prior, counts = _counts(mixture.membership)
    return _normalised(np.column_stack([*densities, cells.misfits[0]]) + np.log(np.maximum(counts - own_share, prior)))[
        0
    ]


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
