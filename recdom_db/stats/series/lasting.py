"""One grouping of sites from all seasons."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.choices import Method
from recdom_db.model.grouping import Grouping
from recdom_db.model.profiles import Profiles, mostly_known
from recdom_db.stats.cluster.methods import find_groups
from recdom_db.stats.cluster.methods.precision import group_cells
from recdom_db.stats.cluster.mixture.cells import Cells
from recdom_db.stats.cluster.recipe import Recipe
from recdom_db.stats.series.panel import Panel

_MOST_CELLS = 75_000
_LEAST_TERMS = 60
"""The table of sites × terms is cut down to so many cells, to bound the time, but never to fewer terms than this."""
_LEAST_SITES = 4
"""Two domains need two sites each."""
_POOLED_DF = 20.0
"""Taken as the df of a site's variance, which is partly its own and partly common to all. It only sets how heavy the
mixture's tails are: with fewer df an odd site pulls less on its centroid."""


@dataclass(frozen=True)
class Lasting:
    sites: Array
    grouping: Grouping

    def of_sites(self, sites: Array) -> Array:
        """The domain of each of these sites; −1 for one that is ungrouped or was never seen."""
        labels = np.full(max(sites.max(), self.sites.max(initial=0)) + 1, -1)
        labels[self.sites] = self.grouping.labels
        return np.asarray(labels[sites])


class _SiteMeans(NamedTuple):
    """The mean interaction of these sites with these terms. Both arrays have zeros where a site never had a term."""

    sites: Array
    terms: Array
    present: Array
    means: Array
    variances: Array


def lasting_domains(panel: Panel, recipe: Recipe) -> Lasting:
    """Groups sites by their site × treatment interaction, averaged over the seasons in which each had the treatment.

    Each average has the variance of what does not repeat, over its number of trials, so that a site seen once is placed
    with the doubt that it deserves. In a very large archive only the most widely tested treatments are used.
    """
    if not panel.shows_interaction or not np.isfinite(panel.interaction).any():
        return _one_domain(np.unique(panel.sites), recipe)
    sites, terms, present, means, variances = _site_means(panel, _usable(panel))
    rows = np.flatnonzero(present.sum(axis=1) >= (2 if panel.relative else 1))
    if len(rows) < max(_LEAST_SITES, recipe.k or 0):
        return _one_domain(sites[rows], recipe)
    if recipe.method == Method.PRECISION:
        df = np.full(len(sites), _POOLED_DF)
        cells = Cells(means, present.astype(float), variances, df, np.zeros(len(sites)), panel.relative)
        return Lasting(sites[rows], group_cells(cells.take(rows), recipe.k, recipe.seed))
    names = tuple(panel.terms[index] for index in terms)
    pooled = Profiles("", sites, sites, sites, names, np.where(present, means, np.nan), panel.relative)
    return Lasting(sites[rows], find_groups(pooled.take(rows).trimmed(), recipe))


def _one_domain(sites: Array, recipe: Recipe) -> Lasting:
    return Lasting(sites, Grouping.named(np.zeros(len(sites), int), recipe.method))


def _usable(panel: Panel) -> Array:
    """The values that have an interaction, among the most widely tested terms."""
    known = np.isfinite(panel.interaction)
    trials = np.bincount(panel.term[known], minlength=len(panel.terms))
    most = max(_MOST_CELLS // len(np.unique(panel.sites)), _LEAST_TERMS)
    return np.asarray(known & np.isin(panel.term, np.argsort(trials, kind="stable")[-most:]))


def _site_means(panel: Panel, usable: Array) -> _SiteMeans:
    """Σ w x / Σ w over a site's trials, with variance 1 / Σ w, where 1 / w is the variance that does not repeat."""
    sites, site = np.unique(panel.sites[panel.row[usable]], return_inverse=True)
    terms, term = np.unique(panel.term[usable], return_inverse=True)
    value = panel.interaction[usable]

    def summed(weights: Array | None = None) -> Array:
        return np.bincount(site * len(terms) + term, weights, len(sites) * len(terms)).reshape(len(sites), len(terms))

    counts = summed()
    present = counts > 0
    within_ss = (summed(value**2) - summed(value) ** 2 / np.maximum(counts, 1)).sum()
    within_df = (counts - 1)[present].sum()
    variance = _passing_variances(panel.error[usable], within_ss / within_df / panel.centring if within_df else 0.0)
    weight = 1 / variance if variance.any() else np.ones(len(variance))
    precision = np.where(present, summed(weight), 1)
    variances = present / precision if variance.any() else np.zeros(present.shape)
    return _SiteMeans(sites, terms, present, summed(weight * value) / precision, variances)


def _passing_variances(error: Array, within_sites: float) -> Array:
    """Each value's error, and whatever more than error there is in the mean square between a site's own trials."""
    known = np.isfinite(error)
    error = np.where(known, error, np.median(error[known])) if mostly_known(known) else np.zeros(len(error))
    # An EMS on few df is unsure, so each counts for half, and the typical one for the other half.
    return np.asarray((error + error.mean()) / 2 + max(within_sites - error.mean(), 0))
