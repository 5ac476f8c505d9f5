"""Finds what is suspect in trial data: wild plots, trials on another scale, and names that are nearly the same."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.stats.inference import discoveries, two_sided_p
from recdom_db.stats.trial.fits import Fit

FALSE_DISCOVERY_RATE = 0.02
"""The share of reported plots that may be sound. Higher sends people to check good plots; lower misses typing slips."""
OTHER_SCALE = 7.0
"""A slipped decimal point is tenfold. This is enough below it to allow for the trial's own level."""
TWO_SCALES = 2.0
"""Pounds for kilograms would be 2.2."""
_USUAL_DEVIATIONS = 6
"""Trials within so many median deviations, on the log scale, are usual. It spares traits such as counts of pests."""
_LEAST_T = 3.3
"""Smaller residuals, whose p is at least about 0.001, are never reported. That spares working out most p-values."""
_LEAST_TRIALS = 3
"""For a median to say what is usual."""
_LONG_WORD = 6
"""Shorter words that differ by a letter are too often different names."""
# A sign at the start, or a mark between two digits, carries meaning: +N and -N, 1.10 and 11.0.
_NAME_PARTS = re.compile(r"^[+-]|[+]|[^\W\d_]+|\d+(?:[.,/-]\d+)*")


@dataclass(frozen=True)
class Outlier:
    row: int
    t: float
    expected: float
    """What the rest of the trial predicts for the plot."""
    twin: int
    """A plot that could as well be the wrong one, as with two blocks; or −1."""


def studentised(fit: Fit) -> tuple[Array, int]:
    """Each residual over its standard error with that plot left out, or 0; and their df, the error df less one.

    With residual e, leverage h and residual sum of squares S, t² = (e² / (1 − h)) / ((S − e² / (1 − h)) / df).
    """
    assert fit.residuals is not None
    residuals, leverage, ss, error_df = fit.residuals
    df = error_df - 1
    if df < 2:
        return np.zeros(residuals.shape), df
    own = residuals**2 / np.where(leverage < 1 - 1e-8, 1 - leverage, np.inf)
    total = ss[:, None]
    # The floor keeps one odd plot among identical ones, as in a score that is nearly always 0, from a t of infinity.
    rest = np.maximum(total - own, 1e-12 * total + 1e-20 * fit.mean[:, None] ** 2 + 1e-300) / df
    return np.sign(residuals) * np.sqrt(own / rest) * (total - own > 1e-10 * total), df


def outliers(fits: Sequence[Fit], values: Array) -> list[Outlier]:
    """Plots whose externally studentised residual is too large for the number of plots tested."""
    candidates = []
    p = [np.zeros(0)]
    tested = 0
    for fit in (fit for fit in fits if fit.rows is not None):
        t, df = studentised(fit)
        tested += int(np.count_nonzero(t))
        large = (np.abs(t) > _LEAST_T).nonzero()
        candidates += [(fit, t, trial, plot) for trial, plot in zip(*large, strict=True)]
        p.append(two_sided_p(t[large], df))
    kept = np.flatnonzero(discoveries(np.concatenate(p), tested, FALSE_DISCOVERY_RATE))
    return [found for index in kept if (found := _outlier(*candidates[index], values))]


def _outlier(fit: Fit, t: Array, trial: int, plot: int, values: Array) -> Outlier | None:
    """Of plots whose residuals mirror each other, the one furthest from the trial's median stands for all."""
    assert fit.rows is not None and fit.residuals is not None
    rows = fit.rows[trial]
    alike = np.flatnonzero(np.isclose(np.abs(t[trial]), abs(t[trial, plot]), rtol=1e-6))
    alike = alike[np.argsort(-np.abs(values[rows[alike]] - np.median(values[rows])), kind="stable")]
    if alike[0] != plot:
        return None
    expected = values[rows[plot]] - fit.residuals.values[trial, plot] / (1 - fit.residuals.leverage[trial, plot])
    return Outlier(rows[plot], t[trial, plot], expected, twin=rows[alike[1]] if len(alike) > 1 else -1)


def scale_ratios(means: Array) -> Array:
    """Each trial's mean over the median of all, where that is beyond both sevenfold and the usual spread; else NaN."""
    positive = means > 0
    if positive.sum() < _LEAST_TRIALS or (means < 0).any():
        return np.full(len(means), np.nan)
    logs = np.log(np.where(positive, means, np.nan))
    logs -= np.quantile(logs[positive], 0.5, method="lower")
    limit = max(np.log(OTHER_SCALE), _USUAL_DEVIATIONS * np.nanmedian(np.abs(logs)))
    return np.where(np.abs(logs) > limit, np.exp(logs), np.nan)


class TwoScales(NamedTuple):
    is_high: Array
    """For each class, whether its trials are on the higher scale."""
    ratio: float
    """Of the two sides' median trials."""


def two_scales(means: Array, classes: Array) -> TwoScales | None:
    """The classes whose trials all lie above all the others', if they do so by a large ratio. −1 is no class.

    Each side needs three trials, and so does the average class, or any attribute would do.
    """
    classed = np.flatnonzero(classes >= 0)
    if not len(classed) or len(classed) < _LEAST_TRIALS * (classes.max() + 1):
        return None
    order = classed[np.argsort(means[classed])]
    means = means[order]
    classes = classes[order]
    last = np.zeros(classes.max() + 1, int)
    last[classes] = np.arange(len(classes))
    # A cut is clean if every class that began below it has also ended.
    clean_cuts = np.flatnonzero(np.maximum.accumulate(last[classes]) == np.arange(len(classes))) + 1
    for cut in clean_cuts[(clean_cuts >= _LEAST_TRIALS) & (clean_cuts <= len(means) - _LEAST_TRIALS)]:
        if (ratio := float(np.median(means[cut:]) / np.median(means[:cut]))) > TWO_SCALES:
            return TwoScales(last >= cut, ratio)
    return None


class SimilarPair(NamedTuple):
    """Two names, by their positions."""

    first: int
    second: int
    exact: bool
    """They differ only in case, accents, spacing or leading zeros. Otherwise, by a letter of a long word."""


def similar_names(names: Sequence[str]) -> list[SimilarPair]:
    """Names are filed under keys, with and without each letter of a long word, so no pair is compared directly."""
    same: dict[str, list[int]] = {}
    near: dict[str, set[int]] = {}
    for index, name in enumerate(names):
        parts = _NAME_PARTS.findall(_without_accents(name).casefold())
        key = "".join(f"<{part.lstrip('0')}>" if part[0].isdigit() else part for part in parts) or name
        same.setdefault(key, []).append(index)
        for word in (part for part in parts if len(part) >= _LONG_WORD and part.isalpha()):
            for shorter in (word, *(word[:at] + word[at + 1 :] for at in range(1, len(word)))):
                near.setdefault(key.replace(word, shorter, 1), set()).add(index)
    exact = {pair for indices in same.values() for pair in combinations(indices, 2)}
    close = {pair for indices in near.values() for pair in combinations(sorted(indices), 2)}
    return [SimilarPair(*pair, exact=pair in exact) for pair in sorted(exact | close)]


def _without_accents(name: str) -> str:
    if name.isascii():
        return name
    return "".join(letter for letter in unicodedata.normalize("NFKD", name) if not unicodedata.combining(letter))
