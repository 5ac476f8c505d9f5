"""What to recommend in each domain, beside the blanket recommendation."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from recdom_db.model.arrays import Array
from recdom_db.model.errors import RecdomError, TooLittleData
from recdom_db.model.options import AdviceOptions
from recdom_db.model.result import Grid, Result, Shown, Table, stacked
from recdom_db.model.wording import called, count, listing, with_interval
from recdom_db.services.budgets import Economics
from recdom_db.services.describing import Description
from recdom_db.services.lasting import Series
from recdom_db.services.profiling import check_treatment
from recdom_db.services.study import Study
from recdom_db.services.verdict import Verdict
from recdom_db.stats.series.panel import Panel
from recdom_db.stats.series.prediction import Prediction, predict
from recdom_db.stats.series.stability import regress
from recdom_db.stats.trial.factorial import main_effects

BLANKET = "all"
NO_ADVICE = "There is too little data for advice: it needs two trials that share treatments, and values that vary."
_ADVICE = [
    "domain",
    "treatment",
    "gain",
    "low",
    "high",
    "sites",
    "trials",
    "share_worse",
    "as_good",
    "blanket",
    "same_as",
]


@dataclass(frozen=True)
class _Outlook:
    """What one domain can expect of every term."""

    name: str
    rows: Array
    """Which of the panel's trials are in it."""
    means: Array
    variances: Array
    trials: Array
    t: float

    @classmethod
    def each(cls, names: tuple[str, ...], domains: Array, prediction: Prediction) -> list["_Outlook"]:
        parts = zip(
            names,
            prediction.means,
            prediction.variances,
            prediction.trials,
            stdtrit(prediction.df, 0.975),
            strict=False,
        )
        return [
            cls(name, domains == label, *rest) for label, (name, *rest) in enumerate(parts) if (domains == label).any()
        ]


@dataclass(frozen=True)
class Advice:
    verdict: Verdict
    MOST_TOLD: ClassVar[int] = 12

    @property
    def study(self) -> Study[AdviceOptions]:
        return self.verdict.series.study

    @property
    def panel(self) -> Panel:
        return self.verdict.series.outcomes

    @property
    def sign(self) -> int:
        return -1 if self.study.options.less_is_better else 1

    @cached_property
    def description(self) -> Description:
        domains = self.verdict.domains
        return Description(
            self.verdict.series.surroundings,
            domains.labels,
            domains.names,
            self.study.options.seed,
            self.study.options.groups_by,
        )

    @cached_property
    def blanket(self) -> _Outlook:
        if not self.panel.shows_interaction:
            raise TooLittleData(NO_ADVICE)
        everywhere = np.zeros(len(self.panel.units), int)
        return _Outlook.each((BLANKET,), everywhere, predict(self.panel, everywhere))[0]

    @cached_property
    def outlooks(self) -> list[_Outlook]:
        domains = self.verdict.domains
        if domains.names == (BLANKET,):
            return [self.blanket]
        own = domains.of_rows(self.panel)
        return _Outlook.each(domains.names, own, predict(self.panel, own))

    @cached_property
    def check(self) -> int | None:
        """Its position among the panel's terms."""
        position = check_treatment(self.study)
        if position is None or not self.panel.relative:
            return None
        name = self.study.experiment.treatments["name"].iat[position]
        if name not in self.panel.terms:
            raise RecdomError(f"The check {name} has no results in the trials analysed. Choose another with --check.")
        return self.panel.terms.index(name)

    @property
    def baseline(self) -> str:
        return "the trial mean" if self.check is None else called("treatment", self.panel.terms[self.check])

    @cached_property
    def candidates(self) -> Array:
        """The treatments under test, and the check. A site's own check is no advice to others.

        Those under test are the latest season's or, while that has less than half the usual trials, earlier ones' too.
        """
        panel, treatments = self.panel, self.study.experiment.treatments
        sizes = [len(season) for season in reversed(panel.seasons)]
        latest = (
            len(sizes)
            if self.study.options.all_treatments
            else 1 + int((np.cumsum(sizes) < np.median(sizes) / 2).sum())
        )
        current = np.unique(np.concatenate(panel.columns[-latest:]))
        if dropped := len(panel.terms) - len(current):
            self.study.notes.append(
                f"Not considered, as no longer under test: {count(dropped, 'treatment')}. "
                "--all-treatments has them too."
            )
        local = np.isin(panel.terms, treatments["name"][treatments["is_local"]])
        return np.union1d(current[~local[current]], [] if self.check is None else [self.check]).astype(int)

    def _gains(self, outlook: _Outlook) -> tuple[Array, Array]:
        """Each term's gain over the check or the candidates' mean, and half the width of its interval."""
        means, variances, own = outlook.means, outlook.variances, self.candidates
        if self.check is None:
            base, share = means[own].mean(), np.isin(np.arange(len(means)), own) / len(own)
            variance = variances * (1 - 2 * share) + variances[own].sum() / len(own) ** 2
        else:
            base = means[self.check]
            variance = (variances + variances[self.check]) * (np.arange(len(means)) != self.check)
        return self.sign * (means - base), outlook.t * np.sqrt(np.maximum(variance, 0))

    def _lost(self, outlook: _Outlook, term: int) -> float:
        """The share of the domain's trials in which the treatment did worse than the check."""
        panel = self.panel

        def by_trial(kept: Array) -> Array:
            counts = np.bincount(panel.row[kept], minlength=len(panel.units))
            return np.asarray(
                np.bincount(panel.row[kept], panel.value[kept], len(counts)) / np.where(counts, counts, np.nan)
            )

        baseline = by_trial(panel.term >= 0 if self.check is None else panel.term == self.check)
        margins = self.sign * (by_trial(panel.term == term) - baseline)[outlook.rows]
        margins = margins[np.isfinite(margins)]
        return float((margins < 0).mean()) if len(margins) and term != self.check else np.nan

    def _by_treatment(self, outlook: _Outlook) -> dict[str, Any]:
        (gains, margins), own = self._gains(outlook), self.candidates
        ranked = own[np.lexsort((-gains[own], outlook.trials[own] == 0))]  # What was never sown there comes last.
        best, rest = ranked[0], ranked[1:]
        tied = rest[gains[best] - gains[rest] < outlook.t * np.sqrt(outlook.variances[best] + outlook.variances[rest])]
        row = {
            "treatment": self.panel.terms[best],
            "gain": gains[best],
            "low": gains[best] - margins[best],
            "high": gains[best] + margins[best],
        }
        return row | {
            "trials": outlook.trials[best],
            "share_worse": self._lost(outlook, best),
            "as_good": "; ".join(self.panel.terms[each] for each in tied),
        }

    def _factor_rows(self, outlook: _Outlook) -> pd.DataFrame:
        """An effect is what its plus level gives above its minus level."""
        study, terms = self.study, self.panel.terms
        summaries = [summary for summary in study.fitted.summaries if not summary.are_effects]
        named = study.factorial(summaries).two_level if summaries else {}
        at = [terms.index(name) for name in main_effects(terms)]
        effect, margin = outlook.means[at], outlook.t * np.sqrt(outlook.variances[at])
        levels = [
            named.get(terms[term], ("−", "+"))[int(self.sign * value > 0)]
            for term, value in zip(at, effect, strict=True)
        ]
        columns = {
            "effect": effect,
            "low": effect - margin,
            "high": effect + margin,
            "level": levels,
            "clear": np.abs(effect) > margin,
        }
        return pd.DataFrame({"domain": outlook.name, "factor": [terms[term] for term in at], **columns})

    def _by_factor(self, outlook: _Outlook) -> dict[str, Any]:
        """The clearly better level of each factor. The gain is over the average of all combinations."""
        clear = self._factor_rows(outlook).query("clear")
        gain, margin = clear["effect"].abs().sum() / 2, np.sqrt((((clear["high"] - clear["low"]) / 4) ** 2).sum())
        chosen = ", ".join(f"{factor} {level}" for factor, level in zip(clear["factor"], clear["level"], strict=True))
        return {
            "treatment": chosen or "no factor has a clear effect",
            "gain": gain,
            "low": gain - margin,
            "high": gain + margin,
            "trials": int(outlook.rows.sum()),
        }

    def _advice_rows(self, outlooks: list[_Outlook]) -> pd.DataFrame:
        advise = self._by_treatment if self.panel.relative else self._by_factor
        table = pd.DataFrame(
            [
                {"domain": each.name, "sites": len(np.unique(self.panel.sites[each.rows])), **advise(each)}
                for each in outlooks
            ]
        )
        alike = [
            listing(table["domain"][(table["treatment"] == row.treatment) & (table["domain"] != row.domain)])
            for row in table.itertuples()
        ]
        return table.assign(blanket=advise(self.blanket)["treatment"], same_as=alike).reindex(columns=_ADVICE)

    @cached_property
    def levels(self) -> Array:
        """Each trial's general level, fair to which treatments it had."""
        panel = self.panel
        own = np.concatenate(
            [season.level if season.level is not None else np.zeros(len(season)) for season in panel.seasons]
        )
        return np.asarray(own - np.bincount(panel.row, self.blanket.means[panel.term]) / np.bincount(panel.row))

    def _yields(self, outlook: _Outlook) -> Array:
        return np.asarray(outlook.means + self.levels[outlook.rows].mean())

    def _mean_rows(self, outlook: _Outlook) -> pd.DataFrame:
        (gains, margins), own = self._gains(outlook), self.candidates
        columns = {
            "treatment": np.array(self.panel.terms),
            "mean": self._yields(outlook),
            "gain": gains,
            "low": gains - margins,
            "high": gains + margins,
        }
        return pd.DataFrame({"domain": outlook.name, **columns, "trials": outlook.trials}).iloc[
            own[np.argsort(-gains[own], kind="stable")]
        ]

    def stability_points(self) -> pd.DataFrame:
        """Each trial's level, and each treatment's mean there."""
        panel = self.panel
        own = np.concatenate(
            [season.level if season.level is not None else np.zeros(len(season)) for season in panel.seasons]
        )
        value = panel.value + (own - np.bincount(panel.row, panel.value) / np.bincount(panel.row))[panel.row]
        index = self.levels + self.blanket.means[self.candidates].mean()
        return pd.DataFrame(
            {"treatment": pd.Categorical.from_codes(panel.term, panel.terms), "index": index[panel.row], "value": value}
        )

    def leading_lines(self, most: int = 5) -> pd.DataFrame:
        """The regressions of the advised treatments, the check and the next best."""
        wanted = [
            *self.result["advice"]["treatment"],
            *([] if self.check is None else [self.panel.terms[self.check]]),
            *self._mean_rows(self.blanket)["treatment"],
        ]
        lines = self.result["stability"].dropna(subset="slope").set_index("treatment")
        return lines.loc[[name for name in dict.fromkeys(wanted) if name in lines.index][:most]].reset_index()

    def _stability_rows(self) -> pd.DataFrame:
        points = self.stability_points()
        lines = regress(self.panel.term, points["index"].to_numpy(), points["value"].to_numpy(), len(self.panel.terms))
        return pd.DataFrame({"treatment": self.panel.terms, **vars(lines)}).iloc[self.candidates]

    def _economics(self) -> dict[str, Table]:
        names = pd.Index(self.study.experiment.treatments["name"])
        try:
            economics = (
                Economics.of(self.study, names.get_indexer(np.array(self.panel.terms)[self.candidates]))
                if self.sign > 0
                else None
            )
        except TooLittleData as why:
            self.study.notes.append(str(why))
            return {}
        return (
            economics.tables(
                {each.name: self._yields(each)[self.candidates] for each in (*self.outlooks, self.blanket)}
            )
            if economics
            else {}
        )

    @cached_property
    def result(self) -> Result:
        unit, everyone = (
            self.study.trait.unit,
            list({each.name: each for each in (*self.outlooks, self.blanket)}.values()),
        )
        over = f"over {self.baseline}" if self.panel.relative else "over the average of all combinations"
        tables = {
            "advice": Table(
                f"Advice, with the gain {over} and its 95% interval", self._advice_rows(self.outlooks), unit=unit
            ),
            "blanket": Table(
                "The blanket recommendation",
                self._advice_rows([self.blanket]).drop(columns=["blanket", "same_as"]),
                Shown.IN_FILES,
                unit,
            ),
        }
        if self.panel.relative:
            grid = Grid(("treatment",), ("domain",), "mean")
            tables["means"] = Table(
                "Expected treatment means, shrunk toward the overall means",
                lambda: pd.concat(map(self._mean_rows, everyone)),
                Shown.IN_FILES,
                unit,
                grid,
            )
            tables["stability"] = Table(
                "Each treatment's regression on the trial mean (Hildebrand)", self._stability_rows, Shown.IN_FILES
            )
            if economics := self._economics():
                paying = economics["economics"].frame.set_index("domain")["treatment"]
                advice = tables["advice"].frame.copy()
                advice.insert(5, "pays_best", advice["domain"].map(paying))
                caption = f"The highest yield, with its gain {over} and 95% interval; and what pays best"
                tables |= {"advice": Table(caption, advice, unit=unit), **economics}
        else:
            rows = [self._factor_rows(each) for each in everyone]
            tables["factors"] = Table(
                "Each factor's effect, and the better level", stacked(rows, list(rows[0].columns)), unit=unit
            )
        tables |= self.description.tables()
        return self.study.result(
            tables, lambda: [*self.verdict.sentences()[:1], *self.sentences(tables), self.description.sentence()]
        )

    def choices(self) -> pd.Series:
        """The advice by domain, the blanket one included: what pays best if costs are stored, else what yields most."""
        result = self.result
        rows = result["economics"] if "economics" in result.tables else pd.concat([result["advice"], result["blanket"]])
        return rows.drop_duplicates("domain").set_index("domain")["treatment"]

    def sentences(self, tables: Mapping[str, Table]) -> list[str]:
        """One for each domain, in order, and then the rest."""
        advice, sentences = tables["advice"].frame, []
        economic = tables["economics"].frame.set_index("domain")["treatment"] if "economics" in tables else pd.Series()
        for row in advice.head(self.MOST_TOLD).itertuples():
            where = "Everywhere" if row.domain == BLANKET else f"In domain {row.domain} ({count(row.sites, 'site')})"
            sentences.append(f"{where}, {self._recommendation(row, economic.get(row.domain))}")
        if len(advice) > 1:
            chosen = advice["domain"].map(economic) if len(economic) else advice["treatment"]
            alike = [listing(own) for _, own in advice["domain"].groupby(chosen, sort=False) if len(own) > 1]
            blanket = economic.get(BLANKET, advice["blanket"].iloc[0])
            sentences.append(
                f"The blanket recommendation{', with costs counted,' * bool(len(economic))} would "
                f"be {called('treatment', blanket)}."
            )
            sentences += [f"Domains {domains} get the same advice." for domains in alike]
        if not self.panel.season_df:
            why = "With one season" if len(self.panel.seasons) == 1 else "As the seasons share so few treatments"
            sentences.append(f"{why}, the intervals cannot count the variation between seasons, and are too narrow.")
        return sentences

    def _recommendation(self, row: Any, economic: str | None) -> str:
        if row.low == row.high and not self.panel.relative:
            return f"{row.treatment}."
        versus = f"{'above' if self.sign > 0 else 'below'} {self.baseline if self.panel.relative else 'the average'}"
        gain = with_interval(row.gain, row.low, row.high, self.study.trait.unit, versus)
        best = called("treatment", row.treatment)
        if economic not in (None, row.treatment):
            most = f"The highest yield is from {best}{f', {gain}' * bool(row.gain)}"
            return f"use {called('treatment', economic)}. {most}, but it does not repay its extra cost."
        if row.low == row.high:
            return f"keep {best}: nothing is expected to beat it."
        return (
            f"use {best}: {gain}."
            + " The gain is not certain." * bool(row.low <= 0)
            + " It also pays best." * bool(economic)
        )


def recommend(study: Study[AdviceOptions]) -> Result:
    return Advice(Verdict(Series(study))).result
