"""How the treatments fare on poor sites and on good ones."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from recdom_db.analysis.advice.recommendations import Advice
from recdom_db.model.arrays import Array
from recdom_db.stats.series.stability import regress

_MOST_LEADING = 5


@dataclass(frozen=True)
class Stability:
    advice: Advice

    @cached_property
    def _cells(self) -> tuple[Array, Array, Array]:
        """Each one's term, index and value. The index is what the treatments under test would average in its trial."""
        parts = []
        for series in self.advice.forecast.series:
            record = series.record
            levels, effects = record.additive
            is_own = np.isin(record.site, series.sites)[record.trial]
            index = levels[record.trial] + effects[series.terms].mean()
            parts.append((record.term[is_own], index[is_own], record.value[is_own]))
        term, index, value = map(np.concatenate, zip(*parts, strict=True))
        return term, index, value

    @property
    def points(self) -> pd.DataFrame:
        term, index, value = self._cells
        treatment = pd.Categorical.from_codes(term, pd.Index(self.advice.panel.terms))
        return pd.DataFrame({"treatment": treatment, "index": index, "value": value})

    @cached_property
    def lines(self) -> pd.DataFrame:
        """The regression of each treatment under test."""
        terms = self.advice.panel.terms
        lines = pd.DataFrame({"treatment": terms, **vars(regress(*self._cells, len(terms)))})
        return lines.iloc[np.unique(np.concatenate([each.terms for each in self.advice.forecast.series]))]

    @property
    def leading_lines(self) -> pd.DataFrame:
        """Of the treatments advised, the checks and the next best."""
        advice = self.advice
        last = next(reversed(advice.outlooks))
        best = [mean.treatment for mean in advice.means if mean.domain == last]
        wanted = dict.fromkeys([*(each.treatment for each in advice.by_domain), *advice.by_domain[0].checks, *best])
        lines = self.lines.dropna(subset="slope").set_index("treatment")
        return lines.loc[[name for name in wanted if name in lines.index][:_MOST_LEADING]].reset_index()
