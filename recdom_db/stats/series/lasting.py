"""One grouping of sites from all seasons."""

from dataclasses import dataclass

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
_POOLED_DF = 20.0


@dataclass(frozen=True)
class Lasting:
    sites: Array
    grouping: Grouping

    def of_sites(self, sites: Array) -> Array:
        """The domain of each of these sites; −1 for one that is ungrouped or was never seen."""
        labels = np.full(max(sites.max(), self.sites.max(initial=0)) + 1, -1)
        labels[self.sites] = self.grouping.labels
        return np.asarray(labels[sites])


def lasting_domains(panel: Panel, recipe: Recipe) -> Lasting:
    """Groups sites by their site × treatment interaction, averaged over the seasons in which each had the treatment.

    Each average has the variance of what does not repeat, over its number of trials, so that a site seen once is placed
    with the doubt that it deserves. In a very large archive only the most widely tested treatments are used.
    """
    usable = np.isfinite(panel.interaction)
    if not panel.shows_interaction or not usable.any():
        sites = np.unique(panel.sites)
        return Lasting(sites, Grouping.named(np.zeros(len(sites), int), recipe.method))
    trials = np.bincount(panel.term[usable], minlength=len(panel.terms))
    most = max(_MOST_CELLS // len(np.unique(panel.sites)), _LEAST_TERMS)
    usable &= np.isin(panel.term, np.argsort(trials, kind="stable")[-most:])
    sites, site = np.unique(panel.sites[panel.row[usable]], return_inverse=True)
    terms, term = np.unique(panel.term[usable], return_inverse=True)
    value, error, shape = panel.interaction[usable], panel.error[usable], (len(sites), len(terms))

    def summed(weights: Array | None = None) -> Array:
        return np.bincount(site * shape[1] + term, weights, shape[0] * shape[1]).reshape(shape)

    counts = summed()
    repeats = (counts - 1)[counts > 0].sum()
    passing = (summed(value**2) - summed(value) ** 2 / np.maximum(counts, 1)).sum() / repeats if repeats else 0.0
    known = np.isfinite(error)
    error = np.where(known, error, np.median(error[known])) if mostly_known(known) else np.zeros(len(error))
    # An EMS on few df is unsure, so each counts for half, and the typical one for the other half.
    variance = (error + error.mean()) / 2 + max(passing / panel.centring - error.mean(), 0)
    weight = 1 / variance if variance.any() else np.ones(len(variance))
    present = counts > 0
    precision = np.where(present, summed(weight), 1)
    means, variances = summed(weight * value) / precision, present / precision * variance.any()
    rows = np.flatnonzero(present.sum(axis=1) > panel.relative)
    if len(rows) < max(4, recipe.k or 0):
        return Lasting(sites[rows], Grouping.named(np.zeros(len(rows), int), recipe.method))
    if recipe.method == Method.PRECISION:
        cells = Cells(
            means, present * 1.0, variances, np.full(shape[0], _POOLED_DF), np.zeros(shape[0]), panel.relative
        )
        return Lasting(sites[rows], group_cells(cells.take(rows), recipe.k, recipe.seed))
    names = tuple(panel.terms[index] for index in terms)
    pooled = Profiles("", sites, sites, sites, names, np.where(present, means, np.nan), panel.relative)
    return Lasting(sites[rows], find_groups(pooled.take(rows).trimmed(), recipe))
