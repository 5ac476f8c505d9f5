"""The mixture's update equations. The symbols are listed in the package's docstring."""

from dataclasses import replace
from math import lgamma
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from recdom_db.model.arrays import Array
from recdom_db.stats.cluster.mixture.cells import Cells, Gradients, RowPrecision
from recdom_db.stats.cluster.mixture.model import GRADIENT_VARIANCE, Mixture

SHARE_PRIOR = 5.0
"""The Dirichlet prior on the shares, as so many rows in each domain. With fewer, a domain of two or three stray sites
comes cheap; with more, a real small domain costs too much."""
MISFIT_PRIOR = 0.1
"""The same for the misfits, of which there are usually none. With more, they take the sites of small domains."""
LEAST_SEPARATION = 4.0
"""b is kept large enough for two domains to lie, on average, so many standard deviations apart. If b could fall to
zero, domains with one centroid would cost nothing, and the evidence could not prefer a single domain."""
_SPREAD_PRIOR_VARIANCE = np.array([4.0, 1.0])
"""Of log τ² and γ. Wide, so that they matter only with few sites, where τ² could otherwise run to zero."""
_SPREAD_PRIOR_INFORMATION = np.diag(1 / _SPREAD_PRIOR_VARIANCE)
_DAMPING = 0.8
_LONGEST_STEP = 1.0
"""A step on log τ² and γ is shortened and capped, since a whole one can overshoot while the memberships are moving."""
_TOLERANCE = 0.01
_TOLERANCE_PER_ROW = 2e-4
"""A smaller gain in log evidence ends a fit. Tighter costs rounds; looser compares fits that are still rising."""
_ROUNDS_OF_HOPE = 15
"""A fit is given up if so many more gains like its last would leave it behind. Fewer gives up on slow starters."""


def improve(cells: Cells, mixture: Mixture, rounds: int, to_beat: float = -np.inf) -> Mixture:
    """Up to so many rounds of EM. Stops once the evidence has settled, or is rising too slowly to reach `to_beat`."""
    if mixture.converged:
        return mixture
    for _ in range(rounds):
        before = mixture.evidence
        mixture = _round(cells, mixture)
        gain = abs(mixture.evidence - before)
        if gain < _TOLERANCE + _TOLERANCE_PER_ROW * len(cells) or mixture.evidence + _ROUNDS_OF_HOPE * gain < to_beat:
            return replace(mixture, converged=True)
    return mixture


def _round(cells: Cells, mixture: Mixture) -> Mixture:
    """Updates the centroids, then each row's place among them, then the variances and the gradients.

    The evidence is the rows' log likelihood, less the cost of each thing that was estimated.
    """
    weights = mixture.weights(cells)
    weighted = weights * cells.values
    tails = mixture.tails(cells)
    precision = RowPrecision(cells, weights, mixture.gradients)

    centroids = _centroids(cells, mixture, _sums(cells, mixture, weights, weighted))
    distances = _distances(cells, precision, weighted, centroids)
    shares = _shares(mixture.membership)
    places = _places(cells, precision, distances.squared, tails, shares.logs)

    cost = shares.cost + _spread_cost(cells, mixture) + centroids.cost - _overlap_allowance(cells, places, distances)
    numberings = lgamma(mixture.groups + 1)  # The domains can be numbered in k! ways.
    updated = Mixture(
        membership=places.membership,
        spread=_new_spread(cells, mixture, places, distances.squared, tails),
        between=_new_between(cells, mixture, centroids),
        gradients=mixture.gradients,
        evidence=float(places.log_likelihood - cost + numberings),
        centroids=centroids.means,
        tail_weights=places.tail_weights,
        shifts=distances.shifts,
    )
    if not mixture.gradients.number:
        return updated
    return replace(
        updated,
        evidence=updated.evidence - _gradients_cost(cells, updated) + _gradients_allowance(precision, updated),
        gradients=_new_gradients(cells, updated, precision, weighted),
    )


# The centroids


class _Sums(NamedTuple):
    """Domains × columns. T / P is the domain's plain weighted mean, and P its precision."""

    precision: Array
    totals: Array


def _sums(cells: Cells, mixture: Mixture, weights: Array, weighted: Array) -> _Sums:
    """P_gj = Σ_i r_ig u_ig w_ij, and T_gj = Σ_i r_ig u_ig w_ij (y_ij − s_ig′L_j). `weighted` is w y."""
    pull = mixture.pull.T
    totals = pull @ weighted
    if mixture.shifts is not None:
        for shift, direction in zip(mixture.shifts.T, cells.directions(mixture.gradients), strict=True):
            totals -= (pull * shift) @ weights * direction
    return _Sums(pull @ weights, totals)


class _Overall(NamedTuple):
    mean: Array
    variance: Array


def _overall(cells: Cells, mixture: Mixture, sums: _Sums) -> _Overall:
    """The posterior of m, from a flat prior. With B_gj = 1 / (1 + b P_gj),

        var(m_j) = 1 / (Σ_g B_gj P_gj + the misfits' weight in column j),    m_j = var(m_j) Σ_g B_gj T_gj.

    The misfits count too, or emptying the domains would spare the cost of m.
    """
    shrink = 1 / (1 + mixture.between * sums.precision)
    from_misfits = np.maximum(1 - mixture.membership.sum(axis=1), 0) @ cells.misfits.weights
    variance = 1 / np.maximum((sums.precision * shrink).sum(axis=0) + from_misfits, 1e-6 / mixture.between)
    return _Overall((sums.totals * shrink).sum(axis=0) * variance, variance)


class _CentroidPosterior(NamedTuple):
    means: Array
    variances: Array
    scatter: float
    """E Σ (μ_gj − m_j)²"""
    cost: float
    """Its Kullback–Leibler divergence from the prior."""


def _centroids(cells: Cells, mixture: Mixture, sums: _Sums) -> _CentroidPosterior:
    """Each domain's plain mean T / P, shrunk toward m by the share B = 1 / (1 + b P):

    μ = b B T + B m,        var(μ) = c (b B + B² var(m)),
    scatter = Σ (μ − m)² + c Σ (b B + (1 − B)² var(m)),
    cost = ½ (scatter / b − c (Σ log B + Σ log var(m) + k p)).
    """
    overall = _overall(cells, mixture, sums)
    shrink = 1 / (1 + mixture.between * sums.precision)
    given_overall = mixture.between * shrink
    means = sums.totals * given_overall + overall.mean * shrink
    variances = cells.counted * (given_overall + shrink**2 * overall.variance)
    scatter = ((means - overall.mean) ** 2).sum()
    scatter += cells.counted * (given_overall + (1 - shrink) ** 2 * overall.variance).sum()
    entropy = cells.counted * (np.log(shrink).sum() + np.log(overall.variance).sum() + means.size)
    return _CentroidPosterior(means, variances, float(scatter), float(scatter / mixture.between - entropy) / 2)


# Each row's place


class _Distances(NamedTuple):
    """Rows × domains."""

    squared: Array
    """D"""
    doubt: Array
    """U: the part of D that comes from not knowing μ."""
    shifts: Array
    """s"""


def _distances(cells: Cells, precision: RowPrecision, weighted: Array, centroids: _CentroidPosterior) -> _Distances:
    """With a_ig = L W_i (y_i − μ_g) and U_ig = Σ_j w_ij var(μ_gj),

        s_ig = A_i⁻¹ a_ig,        D_ig = Σ_j w_ij (y_ij − μ_gj)² + U_ig − a_ig′ s_ig.

    The squares are multiplied out, so that no array of rows × domains × columns is made. The rows are on the last axis
    until the end, and stay next to each other in memory, because numpy is slow along a short axis.
    """
    weights = precision.weights
    means = centroids.means
    doubt = centroids.variances @ weights.T
    squared = np.vecdot(weighted, cells.values) - 2 * means @ weighted.T + means**2 @ weights.T + doubt
    products = (precision.directions[:, None] * means).reshape(-1, cells.columns)
    centroids_along = (products @ weights.T).reshape(-1, len(means), len(cells))
    along = (precision.directions @ weighted.T)[:, None] - centroids_along
    shifts = np.einsum("agn,nab->bgn", along, precision.shift_covariance)
    squared -= (along * shifts).sum(axis=0)
    return _Distances(squared.T, doubt.T, shifts.T)


class _Shares(NamedTuple):
    """Of the domains and, last, of the misfits."""

    prior: Array
    counts: Array
    logs: Array
    cost: float


def _shares(membership: Array) -> _Shares:
    """With prior counts α_g and sizes N_g = Σ_i r_ig, the expected share is π_g = (α_g + N_g) / Σ (α + N).

    The cost, Σ N_g log π_g − log(Beta(α + N) / Beta(α)), makes the bound that of the Dirichlet-multinomial.
    """
    sizes = membership.sum(axis=0)
    prior = np.array([SHARE_PRIOR] * len(sizes) + [MISFIT_PRIOR])
    counts = prior + np.array([*sizes, max(len(membership) - sizes.sum(), 0)])
    logs = np.log(counts / counts.sum())
    return _Shares(prior, counts, logs, float((counts - prior) @ logs - _log_beta(counts) + _log_beta(prior)))


def _log_beta(counts: Array) -> float:
    values = counts.tolist()
    return sum(map(lgamma, values)) - lgamma(sum(values))


class _Places(NamedTuple):
    membership: Array
    tail_weights: Array
    log_likelihood: float


def _places(cells: Cells, precision: RowPrecision, distances: Array, tails: Array, log_shares: Array) -> _Places:
    """With t_ig the row's density in component g, the misfits being one,

        r_ig = π_g t_ig / Σ_h π_h t_ih,        u_ig = (ν_i + q_i) / (ν_i + D_ig),

    and the log likelihood is Σ_i log Σ_h π_h t_ih.
    """
    joint = np.empty((len(log_shares), len(cells)))
    joint[:-1] = precision.log_density(distances, tails).T
    joint[-1] = cells.misfits.log_density
    joint += log_shares[:, None]
    largest = joint.max(axis=0)
    chances = np.exp(joint - largest)
    totals = chances.sum(axis=0)
    log_likelihood = (largest + np.log(totals)).sum()
    tail_weights = (tails + cells.dimensions)[:, None] / (tails[:, None] + np.maximum(distances, 0))
    return _Places((chances[:-1] / totals).T, tail_weights, float(log_likelihood))


def _overlap_allowance(cells: Cells, places: _Places, distances: _Distances) -> float:
    """½ Σ r (1 − r) u² D U / q.

    The bound treats memberships and centroids as independent, which wrongs domains that overlap. This is the
    second-order term of what it loses (Teh, Newman and Welling 2007).
    """
    unsure = places.membership * (1 - places.membership)
    lost = unsure * places.tail_weights**2 * distances.squared * distances.doubt / cells.dimensions[:, None]
    return float(lost.sum() / 2)


# The variances


def _new_between(cells: Cells, mixture: Mixture, centroids: _CentroidPosterior) -> float:
    """b = scatter / (c k p), but at least such that 2 b q / (v + τ²) = LEAST_SEPARATION²."""
    least = LEAST_SEPARATION**2 * mixture.typical_variance(cells) / (2 * cells.mean_dimensions)
    return max(centroids.scatter / (cells.counted * centroids.means.size), least)


def _spread_cost(cells: Cells, mixture: Mixture) -> float:
    """Minus the log of the normal prior on log τ² and γ, but for a constant."""
    return float(((mixture.spread - cells.spread_prior) ** 2 / _SPREAD_PRIOR_VARIANCE).sum() / 2)


def _new_spread(cells: Cells, mixture: Mixture, places: _Places, distances: Array, tails: Array) -> Array:
    """One step of Fisher scoring on θ = (log τ², γ), whose prior is N(θ₀, V). With x_i = (1, z_i) τ_i² / (τ_i² + v_i),

    score = ½ Σ_i x_i Σ_g r_ig (u_ig D_ig − q_i) − V⁻¹ (θ − θ₀),
    information = ½ Σ_i x_i x_i′ q_i ν_i / (ν_i + q_i + 2) Σ_g r_ig + V⁻¹.
    """
    within = mixture.within(cells)
    share = within / (within + cells.error)
    x = np.array([share, share * cells.log_level])
    excess = (places.membership * (places.tail_weights * distances - cells.dimensions[:, None])).sum(axis=1)
    score = x @ excess / 2 - (mixture.spread - cells.spread_prior) / _SPREAD_PRIOR_VARIANCE
    of_row = cells.dimensions * tails / (tails + cells.dimensions + 2) * mixture.membership.sum(axis=1)
    information = (x * of_row) @ x.T / 2 + _SPREAD_PRIOR_INFORMATION
    step = np.linalg.solve(information, score)
    return np.asarray(mixture.spread + (_DAMPING * step).clip(-_LONGEST_STEP, _LONGEST_STEP))


# The gradients


def _gradient_prior(cells: Cells, mixture: Mixture) -> Array:
    """κ, the prior variance of a gradient's λ_j, as a column: Σ_j (λ_j² + c var(λ_j)) / (c p).

    It is at least what a gradient is expected to add, shared among a row's dimensions. Like b it has no upper limit,
    or a steep gradient would cost more than the domains that it can be cut into.
    """
    means, variances = mixture.gradients
    own = (means**2 / cells.counted + variances).mean(axis=1, keepdims=True)
    return np.asarray(np.maximum(own, GRADIENT_VARIANCE * mixture.typical_variance(cells) / cells.mean_dimensions))


def _gradients_cost(cells: Cells, mixture: Mixture) -> float:
    """½ Σ ((λ² + c var(λ)) / κ − c (1 + log(var(λ) / κ))), less log 2 for each gradient, as either sign will do."""
    means, variances = mixture.gradients
    prior = _gradient_prior(cells, mixture)
    entropy = cells.counted * (1 + np.log(variances / prior + 1e-12))  # A new gradient starts with no variance.
    divergence = ((means**2 + cells.counted * variances) / prior - entropy).sum() / 2
    return float(divergence - np.log(2) * mixture.gradients.number)


def _gradients_allowance(precision: RowPrecision, mixture: Mixture) -> float:
    """Σ log (1 + λ′Wλ) over the gradients, for a typical row.

    The bound treats the f's as independent of m and λ. But moving m along a gradient, or stretching λ, is nearly undone
    by moving or shrinking every f, so each is less sure than the bound has it by the factor 1 + λ′Wλ, in variance.
    """
    return float(np.log1p(mixture.gradients.means**2 @ precision.weights.mean(axis=0)).sum())


def _new_gradients(cells: Cells, mixture: Mixture, precision: RowPrecision, weighted: Array) -> Gradients:
    """Regresses the residuals on each f in turn. With M_i = Σ_g r_ig (u_ig s_ig s_ig′ + A_i⁻¹), for direction a,

    var(λ_aj) = 1 / (Σ_i w_ij M_iaa + 1/κ),
    λ_aj = var(λ_aj) (Σ_ig r_ig u_ig s_iga w_ij (y_ij − μ_gj) − Σ_{h ≠ a} L_hj Σ_i w_ij M_iah).
    """
    assert mixture.shifts is not None and mixture.centroids is not None
    prior = _gradient_prior(cells, mixture)
    pulled = mixture.pull[:, :, None] * mixture.shifts
    moments = np.einsum("nga,ngb->nab", pulled, mixture.shifts)
    moments += mixture.membership.sum(axis=1)[:, None, None] * precision.shift_covariance
    directions = precision.directions.copy()
    variances = np.zeros(directions.shape)
    first = int(cells.free_level)
    for a in range(first, len(directions)):
        products = moments[:, a].T @ precision.weights
        of_values = pulled[:, :, a].sum(axis=1) @ weighted
        of_centroids = (pulled[:, :, a].T @ precision.weights * mixture.centroids).sum(axis=0)
        of_other_directions = (products * directions).sum(axis=0) - products[a] * directions[a]
        variances[a] = 1 / (products[a] + 1 / prior[a - first])
        directions[a] = (of_values - of_centroids - of_other_directions) * variances[a]
    return Gradients(directions[first:], variances[first:])


# After the fit


def left_out_probabilities(cells: Cells, mixture: Mixture) -> Array:
    """Each row's chance of each domain, and last of none, judged by centroids to which it did not contribute.

    With the row's own part taken out of P, T and the shares, var(μ) = 1 / (P + 1/b) and μ = var(μ) (T + m / b). The
    row's density about that centroid has the scale v + τ_i² + var(μ).
    """
    assert mixture.shifts is not None
    scale = cells.variances + mixture.within(cells)[:, None]
    weights = cells.present / scale
    tails = mixture.tails(cells)
    sums = _sums(cells, mixture, weights, weights * cells.values)
    overall = _overall(cells, mixture, sums)
    directions = cells.directions(mixture.gradients)
    densities = []
    for group, pull in enumerate(mixture.pull.T):
        own_precision = pull[:, None] * weights
        own_total = own_precision * (cells.values - mixture.shifts[:, group] @ directions)
        variance = 1 / (np.maximum(sums.precision[group] - own_precision, 0) + 1 / mixture.between)
        centroid = (sums.totals[group] - own_total + overall.mean / mixture.between) * variance
        predictive = RowPrecision(cells, cells.present / (scale + variance), mixture.gradients)
        densities.append(predictive.log_density(predictive.distances(cells.values - centroid), tails))
    shares = _shares(mixture.membership)
    own_share = np.column_stack([mixture.membership, 1 - mixture.membership.sum(axis=1)])
    log_shares = np.log(np.maximum(shares.counts - own_share, shares.prior))
    return np.asarray(softmax(np.column_stack([*densities, cells.misfits.log_density]) + log_shares, axis=1))
