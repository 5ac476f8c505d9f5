"""What to recommend in each domain, beside the blanket recommendation."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from recdom_db.analysis.advice.budgets import Economics, economics
from recdom_db.analysis.advice.key import DomainKey
from recdom_db.analysis.omissions import LeftOut, MissingCosts, Names, RetiredTreatments
from recdom_db.analysis.profiles import check_treatment
from recdom_db.analysis.seasons.tracking import Tracking
from recdom_db.analysis.study import Study
from recdom_db.model.arrays import Array
from recdom_db.model.experiment import EVERYWHERE
from recdom_db.model.refusals import Refusal, TooLittleData, Why
from recdom_db.stats.inference import t_critical
from recdom_db.stats.series.gains import Outlook, fair_levels, observed_gains, plain_levels
from recdom_db.stats.series.panel import Panel
from recdom_db.stats.series.prediction import predict
from recdom_db.stats.series.stability import regress
from recdom_db.stats.trial.factorial import main_effects


@dataclass(frozen=True)
class Recommendation:
    domain: str
    treatment: str | None
    """With only effects, each clear factor and its better level; None if no factor is clear."""
    gain: float
    low: float
    high: float
    sites: int
    trials: int
    share_worse: float = np.nan
    as_good: Names | None = None


@dataclass(frozen=True)
class TreatmentMean:
    domain: str
    treatment: str
    mean: float
    gain: float
    low: float
    high: float
    trials: int


@dataclass(frozen=True)
class FactorEffect:
    """What a factor's plus level gives above its minus level, and which of them is the better."""

    domain: str
    factor: str
    effect: float
    low: float
    high: float
    level: str
    clear: bool


@dataclass(frozen=True)
class Stability:
    points: pd.DataFrame
    """treatment, index (the trial's level) and value"""
    lines: pd.DataFrame
    """Each candidate's regression."""


@dataclass(frozen=True)
class Advice:
    tracking: Tracking

    @classmethod
    def of(cls, tracking: Tracking) -> "Advice":
        if not tracking.across.outcomes.shows_interaction:
            raise TooLittleData(Why.NO_ADVICE)
        return cls(tracking)

    @property
    def study(self) -> Study:
        return self.tracking.study

    @property
    def panel(self) -> Panel:
        return self.tracking.across.outcomes

    @property
    def sign(self) -> int:
        return -1 if self.study.options.less_is_better else 1

    @cached_property
    def left_out(self) -> LeftOut:
        left_out = self.tracking.across.left_out
        if self.panel.relative and (retired := len(self.panel.terms) - len(self._under_test)):
            left_out = (*left_out, RetiredTreatments(retired))
        return (*left_out, self._budget) if isinstance(self._budget, MissingCosts) else left_out

    @cached_property
    def key(self) -> DomainKey:
        options = self.study.options
        return DomainKey(self.tracking.across.attributes, self.tracking.test.domains, options.seed, options.groups_by)

    @cached_property
    def by_domain(self) -> list[Recommendation]:
        return [self._recommendation(name, outlook) for name, outlook in self._by_domain.items()]

    @cached_property
    def blanket(self) -> Recommendation:
        return self._recommendation(EVERYWHERE, self._outlooks[EVERYWHERE])

    @property
    def economics(self) -> Economics | None:
        return self._budget if isinstance(self._budget, Economics) else None

    def choice(self, recommendation: Recommendation) -> str | None:
        """What pays best if costs are stored, else what yields most."""
        return self.economics.choices[recommendation.domain].treatment if self.economics else recommendation.treatment

    @property
    def check(self) -> str | None:
        return None if self._check is None else self.panel.terms[self._check]

    @cached_property
    def means(self) -> list[TreatmentMean]:
        """Domain by domain and the blanket last, each with its best treatment first."""
        found = []
        for name, outlook in self._outlooks.items():
            gains, margins = self._gains(outlook)
            yields = self._yields(outlook)
            for at in self._candidates[np.argsort(-gains[self._candidates], kind="stable")]:
                interval = (gains[at] - margins[at], gains[at] + margins[at])
                found.append(
                    TreatmentMean(name, self.panel.terms[at], yields[at], gains[at], *interval, outlook.trials[at])
                )
        return found

    @cached_property
    def factors(self) -> list[FactorEffect]:
        return [effect for name, outlook in self._outlooks.items() for effect in self._effects(name, outlook)]

    @cached_property
    def stability(self) -> Stability:
        panel = self.panel
        offsets = plain_levels(panel) - np.bincount(panel.row, panel.value) / np.bincount(panel.row)
        value = panel.value + offsets[panel.row]
        index = (self._levels + self._outlooks[EVERYWHERE].means[self._candidates].mean())[panel.row]
        treatment = pd.Categorical.from_codes(panel.term, pd.Index(panel.terms))
        lines = pd.DataFrame({"treatment": panel.terms, **vars(regress(panel.term, index, value, len(panel.terms)))})
        points = pd.DataFrame({"treatment": treatment, "index": index, "value": value})
        return Stability(points, lines.iloc[self._candidates])

    def leading_lines(self, most: int = 5) -> pd.DataFrame:
        """The regressions of the advised treatments, the check and the next best."""
        best_overall = [mean.treatment for mean in self.means if mean.domain == EVERYWHERE]
        wanted = dict.fromkeys([*(each.treatment for each in self.by_domain), self.check, *best_overall])
        lines = self.stability.lines.dropna(subset="slope").set_index("treatment")
        return lines.loc[[name for name in wanted if name and name in lines.index][:most]].reset_index()

    def _predicted(self, names: Names, of_rows: Array) -> dict[str, Outlook]:
        prediction = predict(self.panel, of_rows)
        t = t_critical(prediction.df)
        return {
            name: Outlook(of_rows == at, prediction.means[at], prediction.variances[at], prediction.trials[at], t[at])
            for at, name in enumerate(names)
            if (of_rows == at).any()
        }

    @cached_property
    def _by_domain(self) -> dict[str, Outlook]:
        domains = self.tracking.test.domains
        return self._predicted(domains.names, domains.of_rows(self.panel))

    @cached_property
    def _outlooks(self) -> dict[str, Outlook]:
        if list(self._by_domain) == [EVERYWHERE]:
            return self._by_domain
        return self._by_domain | self._predicted((EVERYWHERE,), np.zeros(len(self.panel.units), int))

    @cached_property
    def _check(self) -> int | None:
        """Its position among the panel's terms."""
        position = check_treatment(self.study)
        if position is None or not self.panel.relative:
            return None
        name = self.study.experiment.treatment_names[position]
        if name not in self.panel.terms:
            raise Refusal(Why.CHECK_WITHOUT_RESULTS, check=name)
        return self.panel.terms.index(name)

    @cached_property
    def _under_test(self) -> Array:
        """The latest season's treatments or, while that has less than half the usual trials, earlier ones' too."""
        sizes = [len(season) for season in reversed(self.panel.seasons)]
        latest = 1 + int((np.cumsum(sizes) < np.median(sizes) / 2).sum())
        return np.unique(np.concatenate(self.panel.columns[0 if self.study.options.all_treatments else -latest :]))

    @cached_property
    def _candidates(self) -> Array:
        """The treatments under test, and the check. A site's own check is no advice to others."""
        experiment = self.study.experiment
        is_local = np.isin(self.panel.terms, experiment.treatment_names[experiment.is_local])
        shared = self._under_test[~is_local[self._under_test]]
        return shared if self._check is None else np.union1d(shared, [self._check])

    @cached_property
    def _levels(self) -> Array:
        return fair_levels(self.panel, self._outlooks[EVERYWHERE].means)

    def _yields(self, outlook: Outlook) -> Array:
        return np.asarray(outlook.means + self._levels[outlook.rows].mean())

    def _gains(self, outlook: Outlook) -> tuple[Array, Array]:
        gains, margins = outlook.gains(self._candidates, self._check)
        return self.sign * gains, margins

    @cached_property
    def _budget(self) -> Economics | MissingCosts | None:
        if not self.panel.relative:
            return None
        names = np.array(self.panel.terms)[self._candidates]
        treatments = pd.Index(self.study.experiment.treatment_names).get_indexer(pd.Index(names))
        yields = {name: self._yields(outlook)[self._candidates] for name, outlook in self._outlooks.items()}
        return economics(self.study, treatments, yields)

    def _recommendation(self, name: str, outlook: Outlook) -> Recommendation:
        sites = len(np.unique(self.panel.sites[outlook.rows]))
        if not self.panel.relative:
            return self._by_factor(name, outlook, sites)
        gains, margins = self._gains(outlook)
        # What was never sown there comes last.
        ranked = self._candidates[np.lexsort((-gains[self._candidates], outlook.trials[self._candidates] == 0))]
        best = ranked[0]
        rest = ranked[1:]
        tied = rest[gains[best] - gains[rest] < outlook.least_differences(best, rest)]
        observed = self.sign * observed_gains(self.panel, best, self._check)[outlook.rows]
        observed = observed[np.isfinite(observed)]
        return Recommendation(
            name,
            self.panel.terms[best],
            gains[best],
            gains[best] - margins[best],
            gains[best] + margins[best],
            sites,
            outlook.trials[best],
            share_worse=float((observed < 0).mean()) if len(observed) and best != self._check else np.nan,
            as_good=tuple(self.panel.terms[each] for each in tied),
        )

    def _effects(self, name: str, outlook: Outlook) -> list[FactorEffect]:
        with_means = self.study.fitted.with_means
        levels = self.study.factorial(with_means).two_level if with_means else {}
        found = []
        for factor in main_effects(self.panel.terms):
            at = self.panel.terms.index(factor)
            effect = outlook.means[at]
            margin = outlook.t * np.sqrt(outlook.variances[at])
            better = levels.get(factor, ("−", "+"))[int(self.sign * effect > 0)]
            found.append(
                FactorEffect(name, factor, effect, effect - margin, effect + margin, better, abs(effect) > margin)
            )
        return found

    def _by_factor(self, name: str, outlook: Outlook, sites: int) -> Recommendation:
        """The clearly better level of each factor. The gain is over the average of all combinations."""
        clear = [each for each in self._effects(name, outlook) if each.clear]
        gain = sum(abs(each.effect) for each in clear) / 2
        margin = np.sqrt(sum(((each.high - each.low) / 4) ** 2 for each in clear))
        chosen = ", ".join(f"{each.factor} {each.level}" for each in clear)
        return Recommendation(name, chosen or None, gain, gain - margin, gain + margin, sites, int(outlook.rows.sum()))
