"""Groups that come from outside the trials' results: listed, in a table, saved earlier, or by an attribute."""

import csv
from dataclasses import dataclass

import numpy as np
import pandas as pd

from recdom_db.analysis.attributes import find_attribute, require_attribute
from recdom_db.analysis.domains.classes import AttributeClasses
from recdom_db.analysis.domains.recipes import recipe_for
from recdom_db.analysis.fingerprint import is_current
from recdom_db.analysis.omissions import (
    LackingAttribute,
    LeftOut,
    Origin,
    OriginKind,
    SitesWithoutTrials,
    StaleAnalysis,
)
from recdom_db.analysis.profiles import attribute_profiles
from recdom_db.analysis.study import GroupTable, Study, positions
from recdom_db.model.arrays import Array
from recdom_db.model.attribute_units import Header
from recdom_db.model.choices import Basis
from recdom_db.model.codes import Thing
from recdom_db.model.errors import unknown
from recdom_db.model.experiment import EVERYWHERE
from recdom_db.model.labels import domain_names
from recdom_db.model.refusals import Refusal, Why
from recdom_db.stats.cluster.methods import find_groups


@dataclass(frozen=True)
class GivenGroups:
    domains: Array
    """For each of the experiment's trials, its domain's name, or None."""
    origin: Origin
    found_in: tuple[str, ...] | None = None
    """For a saved grouping that came from the results, the seasons that it was found on."""
    by_season: bool = False
    """Its groups belong to one season each, and are not lasting."""
    left_out: LeftOut = ()
    classes: AttributeClasses | None = None
    """For groups by an attribute, the rule that places any other site."""


def given_groups(study: Study) -> GivenGroups | None:
    options = study.options
    if options.groups is not None and options.groups_by is not None:
        raise Refusal(Why.TWO_GROUPINGS)
    if options.cut and options.groups_by is None:
        raise Refusal(Why.CUT_UNUSED)
    if options.groups_by is not None:
        return _by_attribute(study, options.groups_by)
    if study.group_table is not None:
        return _from_table(study, study.group_table)
    if not isinstance(options.groups, str):
        return _from_survey(study) if options.on is Basis.ATTRIBUTES else None
    if options.groups == EVERYWHERE:
        return GivenGroups(np.full(len(study.experiment.trials), EVERYWHERE, object), Origin(OriginKind.ALL))
    return saved_groups(study, options.groups) if options.groups in study.saved else _listed(study, options.groups)


def _names_or_none(domains: pd.Series) -> Array:
    return np.array([name if isinstance(name, str) and name else None for name in domains], dtype=object)


def _from_survey(study: Study) -> GivenGroups:
    described = attribute_profiles(study)
    profiles = described.seasons[0]
    by_site = dict(zip(profiles.units, find_groups(profiles, recipe_for(study.options)).domains, strict=True))
    domains = _names_or_none(study.experiment.trials["site_id"].map(by_site))
    return GivenGroups(domains, Origin(OriginKind.SURVEY), left_out=described.left_out)


def _by_attribute(study: Study, asked: str) -> GivenGroups:
    sites = study.sites
    trials = study.experiment.trials
    stored = [*sites.attributes.columns, *sites.trial_attributes.columns]
    if asked.casefold() == Thing.SEASON and not study.options.cut and find_attribute(stored, asked) is None:
        return GivenGroups(_names_or_none(trials["season"]), Origin(OriginKind.ATTRIBUTE, asked))
    name = require_attribute(stored, asked)
    if study.options.cut and not Header.of(name).is_in(Header.of(asked).unit):
        raise Refusal(Why.CUT_IN_OTHER_UNIT, attribute=name, asked=asked)
    values = pd.Series(None, index=trials.index, dtype=object)
    for table, key in ((sites.trial_attributes, "id"), (sites.attributes, "site_id")):
        if column := find_attribute(list(table.columns), name):
            values = values.where(values.notna(), trials[key].map(table[column]))
    # A site counts once, however many seasons it has. Every season counts, so that --season does not move the cuts.
    of_sites = trials[["site_id"]].assign(value=values).dropna().drop_duplicates()["value"]
    classes = AttributeClasses.of(name, of_sites, len(study.experiment.sites), study.options.cut)
    lacking = np.intersect1d(study.trials, np.flatnonzero(values.isna()))
    left_out = (LackingAttribute(name, positions(lacking)),) if len(lacking) else ()
    return GivenGroups(classes.classify(values), Origin(OriginKind.ATTRIBUTE, name), left_out=left_out, classes=classes)


def saved_groups(study: Study, name: str) -> GivenGroups:
    if name not in study.saved:
        raise unknown(Thing.SAVED, name, study.saved, study.experiment.name)
    saved = study.saved[name]
    members = saved.grouping.members
    trials = study.experiment.trials
    by_trial = bool(members["trial_id"].notna().any())
    key = "trial_id" if by_trial else "site_id"
    domains = trials["id" if by_trial else "site_id"].map(members.drop_duplicates(key).set_index(key)["domain"])
    is_comparable = saved.trait == study.trait.name and all(
        getattr(study.options, name) == value for name, value in saved.narrowing.items()
    )
    is_stale = is_comparable and saved.grouping.found and not is_current(saved, study)
    return GivenGroups(
        _names_or_none(domains),
        Origin(OriginKind.SAVED, name),
        found_in=saved.seasons_used if saved.grouping.found else None,
        by_season=by_trial,
        left_out=(StaleAnalysis(name),) if is_stale else (),
    )


def _listed(study: Study, text: str) -> GivenGroups:
    if "," not in text and ";" not in text and text.strip() not in study.sites.ids:
        raise Refusal(Why.GROUPS_UNREADABLE, text=text)
    lists = csv.reader(text.replace("\n", " ").split(";"), skipinitialspace=True)
    groups = [[site.strip() for site in sites if site.strip()] for sites in lists]
    domains: dict[int, str] = {}
    for sites, name in zip(filter(None, groups), domain_names(), strict=False):
        for site in sites:
            if domains.setdefault(study.site_id(site), name) != name:
                raise Refusal(Why.SITE_IN_TWO_GROUPS, site=site)
    return GivenGroups(_names_or_none(study.experiment.trials["site_id"].map(domains)), Origin(OriginKind.LISTED))


def _from_table(study: Study, table: GroupTable) -> GivenGroups:
    trials = study.experiment.trials
    is_sown = table.rows["site_id"].isin(trials["site_id"])
    strangers = tuple(table.rows["site"][~is_sown].unique())
    rows = table.rows[is_sown].drop(columns="site").astype(object).astype({"site_id": int})
    keys = list(rows.columns.drop("domain"))
    domains = _names_or_none(trials[keys].merge(rows, how="left")["domain"])
    placed = trials.assign(domain=domains).dropna(subset="domain")
    names_recur = placed.groupby("domain")["season"].nunique().max() > 1 or placed["season"].nunique() == 1
    sites_stay = placed.groupby("site_id")["domain"].nunique().max() == 1
    return GivenGroups(
        domains,
        table.origin,
        by_season="season" in keys and not (names_recur and sites_stay),
        left_out=(SitesWithoutTrials(table.origin, strangers),) if strangers else (),
    )
