"""Main effects and two-factor interactions, as weights on a trial's treatment means."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.labels import natural_order
from recdom_db.model.summary import Summary

SATELLITES = "factorial - satellites"


@dataclass(frozen=True)
class Rates:
    """A numeric factor: the range over which trials are compared, and whether they have rates enough for a curve."""

    low: float
    high: float
    curved: bool


@dataclass(frozen=True)
class _Code:
    """One column x of the regression, with a value for every treatment."""

    factor: str
    name: str
    values: Array
    interacts: bool = True


def numeric_levels(levels: Sequence[str]) -> Array | None:
    """The levels as numbers if they are rates: more than two, and not the mere codes 1, 2, 3, ..."""
    try:
        numbers = np.array([float(level) if level else np.nan for level in levels])
    except ValueError:
        return None
    distinct = np.unique(numbers[np.isfinite(numbers)])
    return numbers if len(distinct) > 2 and (distinct != np.arange(1, len(distinct) + 1)).any() else None


def common_rates(numbers: Array, summaries: Sequence[Summary]) -> Rates | None:
    """The range that every trial covers or, if there is none, that a typical trial covers."""
    spans: list[tuple[float, float, int]] = []
    for summary in summaries:
        sown = numbers[summary.terms]
        rates = np.unique(sown[np.isfinite(sown)])
        if len(rates) > 1:
            spans += [(rates[0], rates[-1], len(rates)) for _ in summary.trials]
    if not spans:
        return None
    lows, highs, sizes = np.array(spans).T
    curved = bool(np.median(sizes) > 2)
    if lows.max() < highs.min():
        return Rates(float(lows.max()), float(highs.min()), curved)
    return Rates(float(np.median(lows)), float(np.median(highs)), curved)


class Factorial:
    """Each effect is twice the coefficient of its code x in the regression of the means on all codes.

    Two levels: x = ∓1, so a main effect is the second level minus the first, and an interaction is half the
    difference between two simple effects. These are Mead's effects.
    More levels: orthogonal contrasts of each level with those before it, with x² averaging 1, so that distances do
    not depend on the order of the levels.
    Rates: x runs from −1 to 1 over the common range. The linear effect is the gain from its low end to its high end,
    and the curvature is how far the curve at its middle stands above the straight line.

    Treatments that lack a level are satellites, and enter only the contrast of the factorial with the satellites.
    """

    def __init__(self, levels: Mapping[str, Sequence[str]], rates: Mapping[str, Rates], sown: Array) -> None:
        """`levels` gives each factor's level for every treatment, "" for none. Only those `sown` make terms."""
        varied = {
            name: np.array(own, object) for name, own in levels.items() if len(set(np.array(own)[sown]) - {""}) > 1
        }
        has_levels = [own != "" for own in varied.values()]
        self._inside = np.all(has_levels, axis=0) if varied else np.zeros(sown.max() + 1, bool)
        mains = [code for name, own in varied.items() for code in _codes(name, own, rates.get(name), sown)]
        products = [
            _Code("", f"{a.name} × {b.name}", a.values * b.values)
            for a, b in combinations(mains, 2)
            if a.factor != b.factor and a.interacts and b.interacts
        ]
        self._codes = [*mains, *products]
        self._satellites = bool(varied) and not self._inside[sown].all()
        self.names = [code.name for code in self._codes]
        if self._satellites:
            self.names.insert(0, SATELLITES)
        self.two_level = {
            code.name: natural_order(set(varied[code.factor][sown]) - {""})
            for code in mains
            if code.name == code.factor
        }
        """The two levels of each factor that has two, the one counted as plus last."""

    def weights(self, summary: Summary) -> Array:
        """Effects × the summary's terms. An effect that the trial cannot estimate is a row of NaN."""
        inside = self._inside[summary.terms]
        weights = np.full((len(self._codes), len(inside)), np.nan)
        if inside.any():
            model = self._model(summary)
            inverse = np.linalg.pinv(model, rcond=1e-10)
            estimable = np.isclose(np.diag(inverse @ model), 1)[: len(weights)]
            weights[estimable] = 0
            weights[np.ix_(estimable, inside)] = 2 * inverse[: len(weights)][estimable]
        if not self._satellites:
            return weights
        both = inside.any() and not inside.all()
        against = inside / inside.sum() - ~inside / (~inside).sum() if both else np.full(len(inside), np.nan)
        return np.vstack([against, weights])

    def pooled_error(self, summary: Summary) -> tuple[Array, int]:
        """The mean square of all that these effects leave, with its df.

        That is the interactions of three or more factors and, for rates, whatever departs from one common curvature.
        """
        inside = self._inside[summary.terms]
        root = np.sqrt(summary.replication[inside])
        if not inside.any() or np.isnan(root).any():
            return np.full(len(summary.trials), np.nan), 0
        model = self._model(summary) * root[:, None]
        means = (summary.estimates[:, inside] * root).T
        coefficients, _, rank, _ = np.linalg.lstsq(model, means)
        df = int(inside.sum() - rank)
        return ((means - model @ coefficients) ** 2).sum(axis=0) / (df or np.nan), df

    def _model(self, summary: Summary) -> Array:
        """The codes, and a level for each set of treatments that shares blocks."""
        inside = self._inside[summary.terms]
        codes = [code.values[summary.terms[inside]] for code in self._codes]
        return np.column_stack([*codes, summary.sets[inside, None] == np.unique(summary.sets[inside])])


def _codes(factor: str, levels: Array, rates: Rates | None, sown: Array) -> list[_Code]:
    return _rate_codes(factor, levels, rates) if rates else _level_codes(factor, levels, sown)


def _rate_codes(factor: str, levels: Array, rates: Rates) -> list[_Code]:
    """x, and 2 (⅓ − x²), which averages zero over the range."""
    numbers = np.array([float(level) if level else np.nan for level in levels])
    x = (2 * numbers - rates.low - rates.high) / (rates.high - rates.low)
    codes = [_Code(factor, f"{factor} {rates.low:g} to {rates.high:g}", x)]
    if rates.curved:
        codes.append(_Code(factor, f"{factor} curvature", 2 * (1 / 3 - x**2), interacts=False))
    return codes


def _level_codes(factor: str, levels: Array, sown: Array) -> list[_Code]:
    """Helmert's contrasts, scaled so that x² averages 1 over the levels."""
    names = natural_order(set(levels[sown]) - {""})
    codes = []
    for before, name in enumerate(names[1:], 1):
        helmert = before * (levels == name) - np.isin(levels, names[:before])
        earlier = names[0] if before == 1 else f"{names[0]}..{names[before - 1]}"
        label = factor if len(names) == 2 else f"{factor} {name} vs {earlier}"
        codes.append(_Code(factor, label, helmert * np.sqrt(len(names) / (before * (before + 1)))))
    return codes


def main_effects(names: Sequence[str]) -> list[str]:
    """Not curves, satellites or interactions, however those are written: AB, AxB, A:B, A × B."""
    joined = {f"{a}{mark}{b}" for a in names for b in names for mark in ("", "x", ":", "*", ".", "_", " x ", " × ")}
    others = (SATELLITES, "FS", "F-S", "Fact-Sat")
    return [name for name in names if name not in joined and name not in others and not name.endswith(" curvature")]
