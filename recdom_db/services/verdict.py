"""Would advice by domain have beaten blanket advice in seasons that had no part in making the domains?"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.errors import RecdomError
from recdom_db.model.profiles import Profiles
from recdom_db.model.progress import steps
from recdom_db.model.wording import count, with_interval
from recdom_db.services.consensus import Consensus
from recdom_db.services.fitting import fit_trait
from recdom_db.services.lasting import Domains, Series, one_domain
from recdom_db.services.profiling import natural_profile, season_profiles
from recdom_db.stats.cluster.key import make_key
from recdom_db.stats.series import holdout
from recdom_db.stats.series.holdout import Estimate, Score
from recdom_db.stats.series.prediction import Prediction, placement, predict
from recdom_db.stats.trial.factorial import main_effects

SPLIT, ONE_DOMAIN, UNTESTED = "split", "one domain", "untested"
BY_RECORD, BY_GROUPS, BY_ATTRIBUTES, BY_HALVES = (
    "their other seasons",
    "your groups",
    "their attributes",
    "half of their plots",
)
LEAST_SEASONS, LEAST_SITES = 2, 4
_CAVEATS = {
    BY_ATTRIBUTES: "No farm recurs, so the held-out farms were placed by their attributes, as a new farm would be. "
    "This tests the domains and the key together.",
    BY_HALVES: (
        "No farm recurs, so each held-out trial was placed by half of its plots and scored on the "
        "other half. That shows whether the "
        "kinds of response are more than plot error. It does not show that a farm can be placed before it has a trial."
    ),
}

Placed = tuple[Profiles, Array, Array]
"""The profiles to be scored, their terms' positions among all, and each one's domain."""


@dataclass(frozen=True)
class Verdict:
    series: Series

    @cached_property
    def consensus(self) -> Consensus:
        return Consensus(self.series)

    @cached_property
    def _prospective(self) -> list[str]:
        """The seasons that came after a saved grouping was found: the only ones that can test it as it stands."""
        given = self.series.grouped.given
        seen = given.found_in if given else None
        return [each.season for each in self.series.outcomes.seasons if seen is not None and each.season not in seen]

    @cached_property
    def _as_given(self) -> bool:
        given = self.series.grouped.given
        fixed = given is not None and self.series.fixed is not None
        return bool(
            given
            and fixed
            and (given.found_in is None or (self.series.recurs and len(self._prospective) >= LEAST_SEASONS))
        )

    @cached_property
    def basis(self) -> str | None:
        """How a held-out season's sites are placed; None if they cannot be."""
        series = self.series
        if len(series.outcomes.seasons) < LEAST_SEASONS:
            return None
        if self._as_given:
            return BY_GROUPS
        if series.recurs:
            return BY_RECORD
        # Whether there are attributes decides, and not how well they do, which would flatter the figure.
        described = np.isfinite(series.surroundings.values[series.outcomes.sites]).any(axis=1).mean() >= 0.8
        return BY_ATTRIBUTES if described else BY_HALVES if self._halves else None

    @cached_property
    def _halves(self) -> dict[str, tuple[Profiles, Profiles]]:
        """Each treatment's earlier plots, and its later ones, for the trials that have both."""
        study = self.series.study
        data = study.fitted.data
        plots = data.used_plots.sort_values(["trial", "no"])
        cells = plots.groupby(["trial", "treatment"])["no"]
        first, halves = 2 * cells.cumcount() < cells.transform("size"), []
        for side in (first, ~first):
            fitted = fit_trait(replace(data, plots=plots[side], means=data.means[:0], effects=data.effects[:0]))
            try:
                halves.append(
                    {
                        each.season: each
                        for each in season_profiles(
                            replace(study, fitted=fitted, notes=[]), natural_profile(study), True
                        )
                    }
                )
            except RecdomError:
                return {}
        found = {}
        for season in halves[0].keys() & halves[1].keys():
            _, *rows = np.intersect1d(halves[0][season].units, halves[1][season].units, return_indices=True)
            found[season] = halves[0][season].take(rows[0]), halves[1][season].take(rows[1])
        return found

    @cached_property
    def scores(self) -> dict[str, Score]:
        series, outcomes, found = self.series, self.series.outcomes, {}
        for fold in steps(holdout.folds(len(outcomes.seasons)) if self.basis else [], "Holding out seasons"):
            labels = [outcomes.seasons[index].season for index in fold]
            scored = [index for index in fold if len(outcomes.seasons[index]) >= 2]
            if self.basis == BY_GROUPS and self._prospective:
                scored = [index for index in scored if outcomes.seasons[index].season in self._prospective]
            training = outcomes.without(fold)
            if not scored or len(np.unique(training.sites)) < LEAST_SITES or not training.shows_interaction:
                continue
            domains = series.candidates if self.basis == BY_GROUPS else series.from_results(without=labels)
            blanket = predict(training, np.zeros(len(training.units), int))
            own = domains.of_rows(training)
            is_split = len(np.unique(own[own >= 0])) > 1
            by_domain = predict(training, own) if is_split else blanket
            place = self._placer(domains, by_domain, np.bincount(own[own >= 0]))
            for index in scored:
                if placed := place(index):
                    profiles, columns, where = placed
                    where = np.where(is_split & (where < len(by_domain.means)), where, -1)
                    found[index] = holdout.score(profiles, columns, where, by_domain, blanket, self._signs[columns])
        return {outcomes.seasons[index].season: found[index] for index in sorted(found)}

    def _placer(self, domains: Domains, prediction: Prediction, sizes: Array) -> Callable[[int], Placed | None]:
        series, outcomes = self.series, self.series.outcomes
        values = series.surroundings.values
        key = make_key(values, domains.labels, series.study.options.seed) if self.basis == BY_ATTRIBUTES else None

        def place(index: int) -> Placed | None:
            season, columns = outcomes.seasons[index], outcomes.columns[index]
            if self.basis == BY_ATTRIBUTES:
                by_rule = np.array([*(rule.domain for rule in key.rules), -1] if key and key.useful else [-1])
                return (
                    season,
                    columns,
                    by_rule[key.place(values[season.sites]) if key and key.useful else np.zeros(len(season), int)],
                )
            if self.basis != BY_HALVES:
                return season, columns, domains.of_rows(season)
            if season.season not in self._halves or len(self._halves[season.season][1]) < 2:
                return None
            first, second = self._halves[season.season]
            placing, scoring = outcomes.columns_of(first), outcomes.columns_of(second)
            shares = sizes / sizes.sum() if len(sizes) == len(prediction.means) else np.ones(1)
            where = [
                placement(prediction, row[placing >= 0], placing[placing >= 0], first.relative, shares).argmax()
                for row in first.values
            ]
            return second.keep_terms(np.flatnonzero(scoring >= 0)), scoring[scoring >= 0], np.array(where)

        return place

    @cached_property
    def _signs(self) -> Array:
        """Advice can choose among treatments that are the same everywhere, or among main effects."""
        study, outcomes = self.series.study, self.series.outcomes
        local = set(study.experiment.treatments["name"][study.experiment.treatments["is_local"]])
        open_terms = set(outcomes.terms) - local if outcomes.relative else set(main_effects(outcomes.terms))
        sign = -1 if study.options.less_is_better else 1
        return np.array([sign * (term in open_terms) for term in outcomes.terms])

    @cached_property
    def error_ratio(self) -> Estimate:
        return holdout.error_ratio([score.errors for score in self.scores.values()])

    @cached_property
    def forecast_ratio(self) -> Estimate:
        return holdout.error_ratio([score.forecast_errors for score in self.scores.values()])

    @cached_property
    def gain(self) -> Estimate:
        return holdout.mean_gain([score.gains for score in self.scores.values()])

    @cached_property
    def word(self) -> str:
        """`split` needs an interval that excludes no benefit, and advice from other seasons that did no harm."""
        if len(self.scores) < LEAST_SEASONS or np.isnan(self.error_ratio.value):
            return UNTESTED
        pays = self.error_ratio.high < 1 and not self.forecast_ratio.value >= 1
        return SPLIT if pays and len(self.series.candidates.names) > 1 else ONE_DOMAIN

    @cached_property
    def domains(self) -> Domains:
        """The domains that advice is given by."""
        candidates = self.series.candidates
        places_a_trial = (candidates.of_rows(self.series.outcomes) >= 0).any()
        return candidates if places_a_trial and self.word != ONE_DOMAIN else one_domain(self.series)

    def sentences(self) -> list[str]:
        if self.word == UNTESTED:
            return [f"Whether splitting pays is untested: {self._why_untested()}."]
        ratio, held = self.error_ratio, count(len(self.scores), "season")
        change = (
            f"{abs(1 - ratio.value):.0%} {'smaller' if ratio.value < 1 else 'larger'}"
            if abs(1 - ratio.value) >= 0.005
            else "no smaller"
        )
        evidence = (
            f"In {held} held out, the error in predicting a site was {change} by domain than without "
            f"(ratio {ratio.value:.2f}; 95% interval {ratio.low:.2f} to {ratio.high:.2f})."
        )
        if self.word == SPLIT:
            opening = f"Splitting pays: give advice in {len(self.domains.names)} domains."
        else:
            opening = "Splitting has not been shown to pay: treat the sites as one domain, with one recommendation."
            if ratio.low == ratio.high == 1:
                evidence = (
                    f"Whichever of {held} was held out, the others gave no lasting difference between sites to go by."
                )
            elif ratio.high < 1 and len(self.series.candidates.names) > 1:
                evidence += " Sites moved together within a season, but other seasons did not foretell which way."
        return [opening, evidence, self._gain_sentence(), _CAVEATS.get(self.basis or "", ""), self._saved_sentence()]

    def _gain_sentence(self) -> str:
        gain, unit = self.gain, self.series.study.trait.unit
        if np.isnan(gain.value) or gain.low == gain.high:
            return ""
        stated = with_interval(gain.value, gain.low, gain.high, unit)
        return f"The gain from advice by domain, over blanket advice, would have been {stated}."

    def _saved_sentence(self) -> str:
        given = self.series.grouped.given
        if given is None or given.found_in is None:
            return ""
        if self._as_given:
            return "The saved domains were scored only on the seasons that came after them."
        return "The saved domains were found on these seasons, so the verdict is on domains found again without each."

    def _why_untested(self) -> str:
        if len(self.series.outcomes.seasons) < LEAST_SEASONS:
            return "there is one season, and so none to hold out"
        if self.basis is None:
            return (
                "no farm recurs, and there are neither site attributes nor replicated plots "
                "by which to place a held-out farm"
            )
        return f"fewer than {LEAST_SEASONS} seasons have enough comparable sites to be scored"
