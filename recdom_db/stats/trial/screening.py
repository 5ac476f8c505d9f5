"""Finds what is suspect in trial data: wild plots, trials on another scale, and names that are nearly the same."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.special import stdtr

from recdom_db.model.arrays import Array
from recdom_db.stats.multiplicity import discoveries
from recdom_db.stats.trial.anova import Fit

FALSE_DISCOVERY_RATE = 0.02
OTHER_SCALE = 7.0
TWO_SCALES = 2.0
"""Pounds for kilograms would be 2.2."""


@dataclass(frozen=True)
class Outlier:
    row: int
    t: float
    expected: float
    """What the rest of the trial predicts for the plot."""
    twin: int
    """A plot that could as well be the wrong one, as with two blocks; or −1."""


def studentised(fit: Fit) -> tuple[Array, int]:
    """Each residual over its standard error with that plot left out, or 0; and their df, the error df less one."""
    assert fit.residuals is not None and fit.leverage is not None
    df = round(len(fit.leverage) - fit.leverage.sum()) - 1
    if df < 2:
        return np.zeros(fit.residuals.shape), df
    testable = fit.leverage < 1 - 1e-8
    own = fit.residuals**2 / np.where(testable, 1 - fit.leverage, np.inf)
    total = (fit.residuals**2).sum(axis=1, keepdims=True)
    # The floor keeps one odd plot among identical ones, as in a score that is nearly always 0, from a t of infinity.
    rest = np.maximum(total - own, 1e-12 * total + 1e-20 * fit.mean[:, None] ** 2 + 1e-300) / df
    return np.sign(fit.residuals) * np.sqrt(own / rest) * (total - own > 1e-10 * total), df


def outliers(fits: Sequence[Fit], values: Array) -> list[Outlier]:
    """Plots whose externally studentised residual is too large for the number of plots tested."""
    candidates, p, tested = [], [np.zeros(0)], 0
    for fit in (fit for fit in fits if fit.rows is not None):
        t, df = studentised(fit)
        tested += int(np.count_nonzero(t))
        large = (np.abs(t) > 3.3).nonzero()
        candidates += [(fit, t, trial, plot) for trial, plot in zip(*large, strict=True)]
        p.append(2 * stdtr(df, -np.abs(t[large])))
    kept = np.flatnonzero(discoveries(np.concatenate(p), tested, FALSE_DISCOVERY_RATE))
    return [found for index in kept if (found := _outlier(*candidates[index], values))]


def _outlier(fit: Fit, t: Array, trial: int, plot: int, values: Array) -> Outlier | None:
    """Of plots whose residuals mirror each other, the one furthest from the trial's median stands for all."""
    assert fit.rows is not None and fit.residuals is not None and fit.leverage is not None
    rows, own = fit.rows[trial], np.abs(t[trial])
    alike = np.flatnonzero(np.isclose(own, own[plot], rtol=1e-6))
    alike = alike[np.argsort(-np.abs(values[rows[alike]] - np.median(values[rows])), kind="stable")]
    expected = values[rows[plot]] - fit.residuals[trial, plot] / (1 - fit.leverage[plot])
    return (
        Outlier(rows[plot], t[trial, plot], expected, rows[alike[1]] if len(alike) > 1 else -1)
        if alike[0] == plot
        else None
    )


def scale_ratios(means: Array) -> Array:
    """Each trial's mean over the median of all, where that is beyond both sevenfold and the usual spread; else NaN."""
    positive = means > 0
    if positive.sum() < 3 or (means < 0).any():
        return np.full(len(means), np.nan)
    logs = np.log(np.where(positive, means, np.nan))
    logs -= np.quantile(logs[positive], 0.5, method="lower")
    return np.where(np.abs(logs) > max(np.log(OTHER_SCALE), 6 * np.nanmedian(np.abs(logs))), np.exp(logs), np.nan)


def two_scales(means: Array, classes: Array) -> tuple[Array, float] | None:
    """The classes whose trials all lie above all the others', and by what ratio, if it is large. −1 is no class.

    Each side needs three trials, and so does the average class, or any attribute would do.
    """
    means, classes = means[classes >= 0], classes[classes >= 0]
    if not len(means) or len(means) < 3 * (classes.max() + 1):
        return None
    order = np.argsort(means)
    means, classes = means[order], classes[order]
    last = np.zeros(classes.max() + 1, int)
    last[classes] = np.arange(len(classes))
    clean_cuts = np.flatnonzero(np.maximum.accumulate(last[classes]) == np.arange(len(classes))) + 1
    for cut in clean_cuts[(clean_cuts >= 3) & (clean_cuts <= len(means) - 3)]:
        if (ratio := float(np.median(means[cut:]) / np.median(means[:cut]))) > TWO_SCALES:
            return last >= cut, ratio
    return None


def similar_names(names: Sequence[str]) -> list[tuple[int, int, bool]]:
    """Pairs that differ only in case, accents, spacing or leading zeros (True), or by a letter of a long word."""
    same: dict[str, list[int]] = {}
    near: dict[str, set[int]] = {}
    for index, name in enumerate(names):
        plain = (
            name
            if name.isascii()
            else "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
        )
        # A sign at the start, or a mark between two digits, carries meaning: +N and -N, 1.10 and 11.0.
        parts = re.findall(r"^[+-]|[+]|[^\W\d_]+|\d+(?:[.,/-]\d+)*", plain.casefold())
        key = "".join(f"<{part.lstrip('0')}>" if part[0].isdigit() else part for part in parts) or name
        same.setdefault(key, []).append(index)
        for word in (part for part in parts if len(part) >= 6 and part.isalpha()):
            for shorter in (word, *(word[:at] + word[at + 1 :] for at in range(1, len(word)))):
                near.setdefault(key.replace(word, shorter, 1), set()).add(index)
    exact = {pair for indices in same.values() for pair in combinations(indices, 2)}
    close = {pair for indices in near.values() for pair in combinations(sorted(indices), 2)}
    return sorted((*pair, pair in exact) for pair in exact | close)
