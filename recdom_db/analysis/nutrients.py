"""Which nutrients each treatment has, and the pairs of treatments that differ only in leaving one out."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from recdom_db.model.arrays import Array
from recdom_db.model.experiment import Experiment
from recdom_db.model.labels import folded
from recdom_db.model.summary import Summary

LEAST_NUTRIENTS = 2
"""For an omission trial."""
_SYMBOL = re.compile(r"Ca|Mg|Zn|Fe|Mn|Cu|Mo|[NPKSB]")
_NAME = re.compile(rf"(?P<given>({_SYMBOL.pattern})*)([-−–](?P<omitted>({_SYMBOL.pattern})+))?")
_NOTHING = {"control", "check", "none", "nil", "zero", "unfertilised", "unfertilized", "testigo", "temoin"}
_PRESENCES = {"no": 0, "yes": 1, "without": 0, "with": 1, "-": 0, "+": 1}

Pairs = Mapping[str, list[tuple[int, int]]]
"""For each nutrient, treatments with it and without it."""


@dataclass(frozen=True)
class Doses:
    table: pd.DataFrame
    """Treatments × nutrients. Where only presence is known it is 0 or 1. NaN for a treatment that does not say."""
    others: Array
    """Treatments with the same levels of all other factors have the same number."""

    @classmethod
    def of(cls, experiment: Experiment) -> "Doses":
        """From the factors that have a level of none or, with no factors, from names such as NPK, PK and -N."""
        levels = experiment.levels
        if not len(levels.columns):
            return cls(_named_nutrients(list(experiment.treatment_names)), np.zeros(len(levels), int))
        amounts = levels.apply(
            lambda own: pd.to_numeric(
                own.map(lambda level: _PRESENCES.get(str(level).casefold(), level)), errors="coerce"
            )
        )
        is_dose = (amounts.notna() == levels.notna()).all() & (amounts.min() == 0) & (amounts.max() > 0)
        rest = levels.loc[:, ~is_dose].assign(**{"": 0})
        return cls(amounts.loc[:, is_dose].astype(float), rest.groupby(list(rest), dropna=False).ngroup().to_numpy())

    @property
    def controls(self) -> Array:
        """Which treatments have none of anything."""
        return np.asarray((self.table == 0).all(axis=1).to_numpy() & (len(self.table.columns) > 0))

    def is_an_amount(self, nutrient: str) -> bool:
        return not self.table[nutrient].dropna().isin([0, 1]).all()

    def pairs(self, sown: Array) -> Pairs:
        """The full treatment is the one from which most nutrients were left out in turn, and then the heaviest."""
        doses = self.table.to_numpy()
        known = sown[np.isfinite(doses[sown]).all(axis=1)].tolist()
        at = {(self.others[each], *doses[each]): each for each in reversed(known)}
        found = [
            (nutrient, full, at[key])
            for full in at.values()
            for nutrient in np.flatnonzero(doses[full]).tolist()
            if (key := (self.others[full], *np.where(np.arange(doses.shape[1]) == nutrient, 0, doses[full]))) in at
        ]
        partners = np.bincount([full for _, full, _ in found], minlength=len(doses))
        weight = (self.table / self.table.max()).sum(axis=1).to_numpy()
        pairs = {}
        for nutrient in sorted({nutrient for nutrient, _, _ in found}):
            own = {(full, without): (partners[full], weight[full]) for of, full, without in found if of == nutrient}
            pairs[self.table.columns[nutrient]] = sorted(pair for pair in own if own[pair] == max(own.values()))
        return pairs

    def omitted(self, summaries: Iterable[Summary]) -> list[str]:
        """The nutrients that some trial leaves out in turn. None unless it is an omission trial."""
        if len(self.table.columns) < LEAST_NUTRIENTS:
            return []
        found = {name for each in summaries if each.connected for name in self.pairs(each.terms)}
        return [name for name in self.table if name in found] if len(found) >= LEAST_NUTRIENTS else []

    def weights(self, nutrients: Sequence[str], summary: Summary) -> Array:
        """Nutrients × the summary's terms, for the response to each. A row of NaN for one that it did not omit."""
        pairs = self.pairs(summary.terms) if summary.connected else {}
        weights = np.full((len(nutrients), len(summary.terms)), np.nan)
        for row, name in enumerate(nutrients):
            if name in pairs:
                full, without = np.array(pairs[name]).T
                weights[row] = (np.isin(summary.terms, full) * 1.0 - np.isin(summary.terms, without)) / len(full)
        return weights


def _named_nutrients(names: list[str]) -> pd.DataFrame:
    matches = [_NAME.fullmatch(re.sub(r"[\s+]", "", re.sub(r"(?i)minus", "-", name))) for name in names]
    parts = [[_SYMBOL.findall(each[part] or "") for part in ("given", "omitted")] if each else None for each in matches]
    nutrients = list(
        dict.fromkeys(
            symbol
            for each in sorted(filter(None, parts), key=lambda each: -len(each[0]))
            for part in each
            for symbol in part
        )
    )
    complete = [each[0] for each in parts if each and each[0] and not each[1]]
    omitted = {symbol for each in parts if each for symbol in each[1]}
    full = min((each for each in complete if omitted <= set(each)), key=len, default=None)
    if len(nutrients) < LEAST_NUTRIENTS or not any(len(each) > 1 for each in complete):
        return pd.DataFrame(index=range(len(names)))
    table = pd.DataFrame(np.nan, index=range(len(names)), columns=nutrients)
    for row, (name, own) in enumerate(zip(names, parts, strict=True)):
        if folded(name) in _NOTHING:
            table.iloc[row] = 0
        elif own and (given := own[0] or full):
            table.iloc[row] = [float(each in given and each not in own[1]) for each in nutrients]
    return table
