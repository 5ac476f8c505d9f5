"""Places farms in the lasting domains: new ones by their attributes, and those with a trial by its results."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from recdom_db.analysis.advice.key import KeyRule
from recdom_db.analysis.advice.recommendations import Advice
from recdom_db.analysis.attributes import as_stored
from recdom_db.analysis.omissions import LeftOut, Names
from recdom_db.analysis.profiles import natural_basis, season_profiles
from recdom_db.analysis.seasons.tracking import track
from recdom_db.analysis.study import NewFarms, Study
from recdom_db.analysis.trials.fitting import fit_trait
from recdom_db.model.arrays import Array
from recdom_db.model.refusals import Refusal, Why
from recdom_db.stats.series.prediction import placement, predict


@dataclass(frozen=True)
class ByAttributes:
    site: str
    domain: str | None
    rule: KeyRule | None
    outside: Names
    """The attributes in which it lies beyond the trials' range."""
    lacking: Names
    """Those for want of which the key cannot place it."""


@dataclass(frozen=True)
class ByResults:
    site: str
    domain: str | None
    confidence: float
    trials: int


@dataclass(frozen=True)
class Assignments:
    advice: Advice
    by_attributes: list[ByAttributes]
    by_results: list[ByResults]
    left_out: LeftOut

    def treatment_in(self, domain: str | None) -> str | None:
        """A site in no domain gets the blanket advice."""
        own = next((each for each in self.advice.by_domain if each.domain == domain), self.advice.blanket)
        return self.advice.choice(own)


def assign(study: Study, farms: NewFarms | None) -> Assignments:
    """A site that is to be placed by its results has no part in making the domains."""
    sites = {name: study.site_id(name) for name in study.options.site}
    if farms is None and not sites:
        raise Refusal(Why.NOTHING_TO_PLACE)
    others = study
    if sites:
        is_kept = ~study.experiment.trials["site_id"].isin(list(sites.values())).to_numpy()
        fitted = fit_trait(study.fitted.data.of_trials(is_kept))
        others = replace(study, fitted=fitted, trials=study.trials[is_kept[study.trials]])
    advice = Advice.of(track(others))
    by_attributes = list(_by_attributes(advice, farms)) if farms else []
    by_results = list(_by_results(advice, study, sites)) if sites else []
    own = [each for each in advice.left_out if each not in others.left_out]
    return Assignments(advice, by_attributes, by_results, (*study.left_out, *own))


def _by_results(advice: Advice, study: Study, sites: dict[str, int]) -> Iterator[ByResults]:
    domains = advice.tracking.test.domains
    panel = advice.panel
    own = domains.of_rows(panel)
    prediction = predict(panel, own)
    seasons = season_profiles(study, natural_basis(study), with_local=True).seasons
    site_ids = study.experiment.trials["site_id"].to_numpy()
    for site, site_id in sites.items():
        chances = np.bincount(own[own >= 0]) / (own >= 0).sum()
        trials = 0
        for season in seasons:
            columns = panel.columns_of(season)
            for values in season.values[site_ids[season.units] == site_id][:, columns >= 0]:
                if np.isfinite(values).sum() >= season.least_shared:
                    chances = placement(prediction, values, columns[columns >= 0], season.relative, chances)
                    trials += 1
        if trials:
            yield ByResults(site, domains.names[chances.argmax()], chances.max(), trials)
        else:
            yield ByResults(site, None, np.nan, 0)


def _by_attributes(advice: Advice, farms: NewFarms) -> Iterator[ByAttributes]:
    key = advice.key
    encoding = key.attributes.encoding
    values = _encoded(advice, farms)
    covered = key.attributes.values[np.unique(advice.panel.sites)]
    is_beyond = (values < np.fmin.reduce(covered)) | (values > np.fmax.reduce(covered))
    outside = {}
    lacking = {}
    for number, attribute in enumerate(encoding.attributes):
        if attribute.name in key.needs or not key.useful:
            own = encoding.variable == number
            is_unheard_of = (values[:, own].sum(axis=1) == 0) & bool(attribute.categories)
            outside[attribute.name] = is_beyond[:, own].any(axis=1) | is_unheard_of
            lacking[attribute.name] = np.isnan(values[:, own].sum(axis=1))
    only_domain = key.domains.names[0] if len(key.domains.names) == 1 else None
    rules = key.useful.place(values) if key.useful else np.full(len(values), -1)
    for at, site in enumerate(farms.attributes.index):
        rule = key.rules[rules[at]] if rules[at] >= 0 else None
        yield ByAttributes(
            site,
            rule.domain if rule else only_domain,
            rule,
            outside=tuple(name for name, flags in outside.items() if flags[at]),
            lacking=tuple(name for name, flags in lacking.items() if flags[at] and key.useful and not rule),
        )


def _encoded(advice: Advice, farms: NewFarms) -> Array:
    encoding = advice.key.attributes.encoding
    numeric = [each.name for each in encoding.attributes if not each.categories]
    table = as_stored(farms.attributes, [each.name for each in encoding.attributes], farms.source, numeric)
    if lacking := [name for name in advice.key.needs if name not in table]:
        raise Refusal(Why.KEY_ATTRIBUTES_LACKING, source=farms.source, attributes=lacking)
    return encoding.encode(table)
