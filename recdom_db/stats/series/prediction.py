"""Each domain's treatment means, shrunk toward the overall means as far as the evidence warrants.

For treatment j at site i of domain g in season s, with the trial's level taken out,

    y = G_j + D_gj + S_sj + (DS)_gsj + site_ij + e,

all random. What a farmer in the domain can expect in a season to come is G_j + D_gj.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import softmax

from recdom_db.model.arrays import Array
from recdom_db.stats.series.panel import Panel


@dataclass(frozen=True)
class Components:
    """Variances of each interaction with treatments."""

    domain: float
    season: float
    domain_season: float
    site: float
    residual: float
    """Site × season × treatment, and plot error."""
    site_is_known: bool = True

    def trust(self, sites: Array) -> Array:
        """The weight that the mean of so many other sites of a domain deserves, in their own season."""
        signal = self.domain + self.domain_season
        return np.asarray(sites * signal / (sites * signal + self.site + self.residual + 1e-300))


def _codes(first: Array, second: Array) -> Array:
    span = int(second.max()) + 1
    combined = first * span + second
    return combined if (int(first.max()) + 1) * span <= 4 * len(first) else np.asarray(pd.factorize(combined)[0])


def variance_components(panel: Panel, domains: Array) -> Components:
    """By the method of moments, from half the squared differences between two values of one treatment.

    Their mean depends on what the two trials share, and each component is a difference between two such means. G
    cancels exactly, so treatments can come and go. `domains` has each trial's domain, with −1 for none.
    """
    kept = domains[panel.row] >= 0
    row, term, value = panel.row[kept], panel.term[kept], panel.value[kept]
    # A treatment counts by its number of trials, not by their square, or a few lasting checks would decide.
    weight = 1 / np.bincount(term)[term]

    def pairs(*shared: Array) -> Array:
        """Over pairs of values that share these: Σ ½(difference)², and their number."""
        key = np.zeros(len(domains), int)
        for codes in shared:
            key = _codes(key, np.maximum(codes, 0))
        cell = _codes(key[row], term)
        sizes, sums = np.bincount(cell)[cell], np.bincount(cell, value)[cell]
        return np.array([weight @ (value * (sizes * value - sums)), weight @ (sizes - 1)])

    def mean(total: Array, otherwise: float) -> float:
        return float(total[0] / total[1]) / panel.centring if total[1] > 0.5 else otherwise

    season, site = panel.season_of_row, panel.sites
    every, in_season, in_domain, in_both = pairs(), pairs(season), pairs(domains), pairs(domains, season)
    at_site, at_site_now = pairs(domains, site), pairs(domains, site, season)
    neighbours = mean(in_both - at_site_now, mean(every, np.nan))
    strangers = mean(in_season - in_both, neighbours)
    later_neighbours = mean(in_domain - in_both - at_site + at_site_now, neighbours)
    later_strangers = mean(every - in_season - in_domain + in_both, later_neighbours + strangers - neighbours)
    later_self = mean(at_site - at_site_now, np.nan)
    domain = max(later_strangers - later_neighbours, 0)
    domain_season = max(strangers - neighbours - domain, 0)
    own = float(np.clip(np.nan_to_num(later_neighbours - later_self), 0, neighbours))
    season_alone = max(later_neighbours - neighbours - domain_season, 0)
    if panel.relative and panel.season_df:
        # Aligning the seasons on the treatments that they share has hidden this part of the variation between them.
        hidden = max((panel.season_df + len(panel.seasons) - 1) * panel.centring / panel.season_df - 1, 0)
        season_alone += hidden * max(later_neighbours - neighbours + neighbours * len(panel.seasons) / len(domains), 0)
    return Components(domain, season_alone, domain_season, own, neighbours - own, bool(np.isfinite(later_self)))


@dataclass(frozen=True)
class Prediction:
    """Domains × terms, as departures from the average treatment. NaN for a term that no trial had."""

    means: Array
    variances: Array
    trials: Array
    df: Array
    components: Components


def predict(panel: Panel, domains: Array) -> Prediction:
    """The best linear unbiased predictor of G_j + D_gj, and its error variance.

    A domain's plain mean X has its own error E, from its sites, seasons and plots, and an error C from seasons that
    all domains share. With B = σ²_D / (σ²_D + E), H the shrunken weighted mean of the X's, and ρ = σ²_G / (σ²_G + C),

        prediction = ρH + B (X − H),    variance = (ρ − B)² var(H) + (1 − B) σ²_D + ρC.

    Where treatments come and go, the error of aligning the seasons is added to that variance.
    Effects and contrasts have no common scale, so their G is not shrunk.
    """
    parts = variance_components(panel, domains)
    kept = domains[panel.row] >= 0
    row, term, value = panel.row[kept], panel.term[kept], panel.value[kept]
    shape = int(domains.max()) + 1, len(panel.terms)
    cell = domains[row] * shape[1] + term

    def concentration(cells: Array, size: int, of: Array) -> Array:
        """Σ share² over the sites or seasons behind each mean: 1 / their number, if they count alike."""
        within = _codes(of[row], cells)
        return np.asarray(
            np.bincount(cells, np.bincount(within)[within], size) / np.maximum(np.bincount(cells, None, size), 1) ** 2
        )

    trials = np.bincount(cell, minlength=shape[0] * shape[1]).reshape(shape)
    plain = np.bincount(cell, value, trials.size).reshape(shape) / np.maximum(trials, 1)
    by_site, by_season = (
        concentration(cell, trials.size, of).reshape(shape) for of in (panel.sites, panel.season_of_row)
    )
    own = parts.site * by_site + parts.domain_season * by_season + parts.residual / np.maximum(trials, 1)
    common = parts.season * concentration(term, shape[1], panel.season_of_row)
    weights = (trials > 0) / (parts.domain + own + 1e-12 * (value.var() or 1))
    seen = trials.any(axis=0)
    information = np.where(seen, weights.sum(axis=0), np.nan)
    overall = (weights * plain).sum(axis=0) / information
    centre, general = 0.0, np.inf
    if panel.relative and seen.sum() > 3:
        centre, noise = np.nanmean(overall), np.nanmean(1 / information + common)
        # With few treatments the estimate is itself unsure, and so it is kept from zero.
        general = max(np.nanvar(overall, ddof=3) - noise, noise * np.sqrt(2 / seen.sum()))
    level_variance = 1 / (information + 1 / (general + common))
    level, lasting = (overall - centre) * information * level_variance, 1 / (1 + common / general)
    trust = parts.domain * weights
    means = lasting * level + trust * (plain - centre - level)
    variances = (lasting - trust) ** 2 * level_variance + (1 - trust) * parts.domain + lasting * common
    trials_a_season = len(domains) / len(panel.seasons)
    variances += panel.alignment * (parts.season + parts.domain_season / shape[0] + parts.residual / trials_a_season)
    return Prediction(means, variances, trials, _df(panel, domains, parts), parts)


def _df(panel: Panel, domains: Array, parts: Components) -> Array:
    """Satterthwaite's, between the seasons' and the sites' shares of the error of a typical mean."""
    terms = max(len(panel.row) / len(domains) - panel.relative, 1)
    seasons, trials = len(panel.seasons), np.maximum(np.bincount(domains[domains >= 0]), 1)
    by_season, by_trial = (parts.season + parts.domain_season) / seasons, (parts.site + parts.residual) / trials
    trial_df = max(trials.sum() - len(trials), 1) * terms
    return np.asarray(
        np.maximum(
            (by_season + by_trial) ** 2 / (by_season**2 / (panel.season_df or terms) + by_trial**2 / trial_df + 1e-300),
            1,
        )
    )


def placement(prediction: Prediction, values: Array, terms: Array, relative: bool, shares: Array) -> Array:
    """The chance of each domain for one trial with these values of these terms, from their likelihood."""
    parts = prediction.components
    known = np.isfinite(values) & np.isfinite(prediction.means[0, terms])
    residuals = values[known] - prediction.means[:, terms[known]]
    if relative and known.any():
        residuals -= residuals.mean(axis=1, keepdims=True)
    variance = parts.site + parts.residual + parts.season + parts.domain_season + np.nanmean(prediction.variances)
    log_odds = np.log(np.maximum(shares, 1e-300)) - (residuals**2).sum(axis=1) / (2 * variance)
    return np.asarray(softmax(log_odds))
