"""The trials as the forecast takes them: which can be compared, and what may be advised where."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from recdom_db.analysis.advice.dosage import Dosage, assumed_checks, having, held_levels, rate_factors
from recdom_db.analysis.omissions import (
    BlocksApart,
    Fillers,
    LeftOut,
    Names,
    Omission,
    RetiredTreatments,
    SeldomSownRates,
    TooFewTrials,
    Unlinked,
)
from recdom_db.analysis.profiles import check_treatments
from recdom_db.analysis.study import Study, positions
from recdom_db.model.arrays import Array
from recdom_db.model.profiles import mostly_known
from recdom_db.model.refusals import Refusal, Why
from recdom_db.stats.cluster.mixture.cells import moderated
from recdom_db.stats.series.comparable import linked, separate_series
from recdom_db.stats.series.curves.layout import Layout
from recdom_db.stats.series.forecast.record import Record
from recdom_db.stats.series.forecast.sampling import current_seasons
from recdom_db.stats.series.panel import Panel
from recdom_db.stats.trial.factorial import main_effects

LEAST_TRIALS = 3
"""For a treatment to be advised, unless the user says otherwise."""
_LEAST_FOR_A_SAMPLE = 5
"""Fewer treatments are a choice of practices, and no sample of varieties."""


@dataclass(frozen=True, eq=False)
class Series:
    """Sites that test the same treatments. Terms are positions among the panel's."""

    record: Record
    """Every trial that can be compared with theirs. Series that are linked by their checks share it."""
    sites: Array
    terms: Array
    """Those under test there, and the checks."""
    eligible: Array
    """Those of them that may be advised."""
    checks: Array

    @property
    def baseline(self) -> Array:
        """The mean that gains are measured from, as a weight on every term. Effects are gains already."""
        is_in = np.isin(np.arange(self.record.terms), self.measured_from)
        return np.asarray(is_in / is_in.sum() * self.record.relative)

    def plain_gains(self, trials: Record) -> Array:
        """Of every term in these trials, by least squares. NaN if a check was not sown in them."""
        means = trials.plain_means
        baseline = means[self.checks] if len(self.checks) else means[self.eligible[trials.uses[self.eligible] > 0]]
        return np.asarray(means - (baseline.mean() if len(baseline) else np.nan))

    def trial_gains(self, record: Record, term: int) -> Array:
        """In each of its trials, over the baseline. NaN where the term or a check was not sown."""
        return record.gains(term, self.checks) if len(self.checks) else record.gains_over_mean(term, self.eligible)

    @property
    def measured_from(self) -> Array:
        return self.checks if len(self.checks) else self.eligible


@dataclass(frozen=True)
class Evidence:
    study: Study
    panel: Panel
    zones: Array
    """For each of the panel's trials, the user's group, or −1."""

    def names(self, terms: Array) -> Names:
        return tuple(self.panel.terms[term] for term in terms.tolist())

    @cached_property
    def series(self) -> list[Series]:
        """The largest first. Every site that was sown is in one. None if there is too little data for advice."""
        found = [each for record in self._current_sets for each in self._series_in(record)]
        home = np.full(len(self.study.experiment.sites), -1)
        latest = np.full(len(home), -1)
        # A site that has been in several goes with that of its latest season, and then with the largest.
        found.sort(key=lambda each: -len(each.sites))
        for number, each in enumerate(found):
            own = np.full(len(home), -1)
            np.maximum.at(own, each.record.site, each.record.season)
            is_later = np.isin(np.arange(len(home)), each.sites) & (own > latest)
            home[is_later] = number
            latest[is_later] = own[is_later]
        sown = np.unique(self.study.experiment.site_of_trial[self.study.trials])
        home[sown] = np.maximum(home[sown], 0)
        found = [replace(each, sites=np.flatnonzero(home == number)) for number, each in enumerate(found)]
        return [each for each in found if len(each.sites)]

    @cached_property
    def left_out(self) -> LeftOut:
        if not self.panel.relative or not self.series:
            return ()
        return tuple(self._omissions())

    def _omissions(self) -> Iterator[Omission]:
        if len(fillers := np.flatnonzero(self._marked(self.study.experiment.is_filler) & ~self._is_check)):
            yield Fillers(self.names(fillers))
        yield from self._blocks_apart()
        yield from self._dosage.left_out
        is_used = np.isin(self.whole.unit, np.concatenate([each.record.unit for each in self.series]))
        if not is_used.all():
            apart = np.unique(self.whole.term[~is_used[self.whole.trial]])
            yield Unlinked(self.names(apart), positions(self.panel.units[self.whole.unit[~is_used]]))
        compared = np.unique(self.whole.term[is_used[self.whole.trial]])
        if retired := len(np.setdiff1d(compared, np.concatenate([each.terms for each in self.series]))):
            yield RetiredTreatments(retired)
        for each in self.series:
            untried = self.untried(each)
            least = self.least_trials(self.uses(each.record)[each.terms])
            for kind, terms in (
                (TooFewTrials, untried[~self.is_on_curve[untried]]),
                (SeldomSownRates, untried[self.is_on_curve[untried]]),
            ):
                if len(terms):
                    yield kind(self.names(terms), least)

    def _checks_in(self, record: Record) -> Array:
        """A separate series that lacks the usual check has the one of its own that was sown most."""
        checks = np.flatnonzero(self._is_check & (record.uses > 0))
        if len(checks) or self.study.options.check or not record.relative:
            return checks
        uses = record.uses * self._marked(self.study.experiment.treatments["is_check"].to_numpy(bool))
        return np.flatnonzero(uses == uses.max())[: int(uses.any())]

    def untried(self, series: Series) -> Array:
        """The terms that could be advised, had they more trials."""
        return np.setdiff1d(self.open_to_advice(series.terms), series.eligible)

    def _blocks_apart(self) -> Iterator[Omission]:
        divided = [each for each in self.study.fitted.with_means if not each.connected]
        if divided:
            terms = np.concatenate([each.terms for each in divided])
            is_kept = np.concatenate([each.sets == np.bincount(each.sets).argmax() for each in divided])
            trials = np.sort(np.concatenate([each.trials for each in divided]))
            names = self.study.experiment.treatment_names
            apart, others = (tuple(names[np.unique(terms[side])]) for side in (~is_kept, is_kept))
            yield BlocksApart(apart, positions(trials), others)

    def least_trials(self, uses: Array) -> int:
        """Unless the user sets it, it gives way so far that two treatments are left to choose between."""
        return self.study.options.min_trials or int(min(LEAST_TRIALS, np.sort(uses)[-2:][0]))

    def open_to_advice(self, terms: Array) -> Array:
        """Main effects; or treatments, but for a site's own check, which is no advice to others, and a filler."""
        if not self.panel.relative:
            return np.asarray(terms[np.isin(self.names(terms), main_effects(self.panel.terms))])
        is_open = self._is_held & ~self._is_local & ~self._marked(self.study.experiment.is_filler)
        if self.layout:
            is_open &= ~self.layout.has_own_dressing
        return np.asarray(terms[is_open[terms]])

    @cached_property
    def _is_held(self) -> Array:
        return self._marked(having(self.study, held_levels(self.study)))

    # Rates

    @cached_property
    def treatments(self) -> Array:
        """Each term's position in the experiment."""
        return np.asarray(pd.Index(self.study.experiment.treatment_names).get_indexer(pd.Index(self.panel.terms)))

    @cached_property
    def _dosage(self) -> Dosage:
        return Dosage(self.study, self.whole, self.treatments)

    @property
    def layout(self) -> Layout | None:
        return self._dosage.layout

    @property
    def inputs(self) -> list[str]:
        """The factors that have curves."""
        return self._dosage.inputs

    @cached_property
    def stand_in(self) -> Array:
        return self.layout.stand_in if self.layout else np.arange(len(self.panel.terms))

    @cached_property
    def is_on_curve(self) -> Array:
        return self.layout.surface >= 0 if self.layout else np.zeros(len(self.panel.terms), bool)

    def at_common_rates(self, record: Record) -> Record:
        return self.layout.at_common_rates(record) if self.layout else record

    def uses(self, record: Record) -> Array:
        """The trials behind each term. A common rate has those of the rates for which it stands in."""
        return np.asarray(np.maximum(record.uses, self.at_common_rates(record).uses))

    def rates_sown(self, series: Series, trials: Array) -> tuple[Array, Array]:
        """The lowest and highest of each input in these trials or, if they have none, in the series."""
        assert self.layout
        record = series.record
        is_on = self.is_on_curve[record.term]
        is_own = is_on & trials[record.trial]
        rates = self.layout.rates[np.unique(record.term[is_own if is_own.any() else is_on])]
        return rates.min(axis=0, initial=np.inf), rates.max(axis=0, initial=-np.inf)

    # Which trials and treatments count

    def _marked(self, of_treatments: Array) -> Array:
        """For each of the panel's terms."""
        marked = self.study.experiment.treatment_names[of_treatments & self.panel.relative]
        return np.asarray(pd.Index(self.panel.terms).isin(marked))

    @cached_property
    def _is_local(self) -> Array:
        return self._marked(self.study.experiment.is_local)

    @cached_property
    def _is_named_check(self) -> Array:
        experiment = self.study.experiment
        checks = check_treatments(self.study)
        for name in experiment.treatment_names[checks] if self.panel.relative else ():
            if name not in self.panel.terms and self.study.options.check:
                raise Refusal(Why.CHECK_WITHOUT_RESULTS, check=name)
        return self._marked(np.isin(np.arange(len(experiment.treatments)), checks))

    @cached_property
    def _is_check(self) -> Array:
        if self.study.options.check:
            return self._is_named_check
        assumed = self._marked(assumed_checks(self.study, check_treatments(self.study))) & (self.whole.uses > 0)
        return assumed if assumed.sum() == 1 else self._is_named_check

    @cached_property
    def whole(self) -> Record:
        """Fillers and sites' own checks are a different thing in every trial, and are in it only as the check."""
        panel = self.panel
        factors = self.study.levels
        are_varieties = not factors or (len(factors) == 1 and not self.study.rates and not rate_factors(self.study))
        record = Record(
            trial=panel.row,
            term=panel.term,
            value=panel.yields,
            error=self._errors(),
            unit=np.arange(len(panel.units)),
            site=panel.sites,
            zone=self.zones,
            season=panel.season_of_row,
            terms=len(panel.terms),
            relative=panel.relative,
            is_sample=panel.relative
            and are_varieties
            and len(panel.terms) >= _LEAST_FOR_A_SAMPLE
            and not self.study.omitted_nutrients,
        )
        is_mixed = (self._is_local | self._marked(self.study.experiment.is_filler)) & ~self._is_named_check
        return record.take(~is_mixed[panel.term])

    def _errors(self) -> Array:
        """Mean squares on few df are unsure, so they are drawn toward each other. One that is lacking is typical."""
        seasons = self.panel.seasons
        known = [each.errors for each in seasons if each.errors]
        if len(known) < len(seasons) or not mostly_known(np.concatenate([each.has_error for each in seasons])):
            return np.zeros(len(self.panel.value))
        df = np.concatenate([each.df[:, 0] for each in known])
        scales = moderated(np.concatenate([each.scale for each in known]), np.fmin(df, 1000)).variances
        steadied = [
            replace(season, errors=replace(errors, scale=scales[self.panel.season_of_row == at]))
            for at, (season, errors) in enumerate(zip(seasons, known, strict=True))
        ]
        variances = np.concatenate([each.variances[each.present] for each in steadied])
        return np.where(variances > 0, variances, np.median(variances[variances > 0]))

    @cached_property
    def _under_test(self) -> Array:
        """The current seasons' treatments. A curve is under test as a whole: no rate goes out of stock."""
        latest = current_seasons([len(season) for season in self.panel.seasons])
        is_every = self.study.options.all_treatments or not self.panel.relative
        terms = np.unique(np.concatenate(self.panel.columns[0 if is_every else -latest :]))
        if self.layout is None:
            return terms
        surface = self.layout.surface
        on_curves = np.flatnonzero(self.is_on_curve & np.isin(surface, surface[terms]))
        return np.union1d(on_curves, np.flatnonzero(np.isin(self.stand_in, self.stand_in[terms])))

    @cached_property
    def _current_sets(self) -> list[Record]:
        """The sets of trials that are linked by shared treatments, and that have any under test."""
        whole = self.whole
        if not len(whole.value):
            return []
        sets = linked(whole.trial, self.stand_in[whole.term]) if whole.relative else np.zeros(len(whole.value), int)
        sizes = np.bincount(sets[np.unique(whole.trial, return_index=True)[1]])
        current = np.unique(sets[np.isin(whole.term, self._under_test)])
        records = (whole.take(sets == number) for number in current if sizes[number] > 1)
        return [each for each in records if _varies(self.at_common_rates(each))]

    def _series_in(self, record: Record) -> Iterator[Series]:
        """Rates and combinations of factors lie on one surface, so only varieties fall into separate series."""
        site_of_cell = record.site[record.trial]
        is_current = np.isin(record.term, self._under_test)
        links = np.flatnonzero(
            self._is_check | self._marked(self.study.experiment.treatments["is_check"].to_numpy(bool))
        )
        can_divide = record.is_sample and (
            record.sites_recur or len(np.unique(record.season[record.trial[is_current]])) == 1
        )
        divided = separate_series(site_of_cell[is_current], record.term[is_current], links) if can_divide else []
        for sites in divided or [np.unique(record.site)]:
            checks = self._checks_in(record)
            terms = np.union1d(record.term[is_current & np.isin(site_of_cell, sites)], checks)
            eligible = self.open_to_advice(terms)
            if record.relative:
                uses = self.uses(record)
                least = self.least_trials(uses[terms])
                # A common rate is advised for its neighbours' trials only where none of them has enough of its own.
                has_own = record.uses[eligible] >= least
                is_needed = (uses[eligible] >= least) & ~np.isin(eligible, self.stand_in[eligible[has_own]])
                eligible = eligible[has_own | is_needed | self._is_check[eligible]]
                if self.study.options.min_trials and not len(eligible):
                    raise Refusal(Why.NONE_WITH_ENOUGH_TRIALS, least=least, most=uses[terms].max())
                if self.study.options.hold and not len(eligible):
                    raise Refusal(Why.NOTHING_HELD, levels=self.study.options.hold)
            if len(eligible):
                yield Series(record, sites, terms, eligible, checks)


def _varies(record: Record) -> bool:
    if record.trials < 2 or record.df < 1:
        return False
    return bool(
        max(np.abs(record.residuals).max(), np.ptp(record.additive.effects)) > 1e-9 * np.abs(record.value).max()
    )
