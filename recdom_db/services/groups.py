"""Each season's grouping: found by a method, or given from outside."""

import csv
import json
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from recdom_db.model.arrays import Array
from recdom_db.model.choices import Method
from recdom_db.model.errors import InputError, RecdomError, unknown
from recdom_db.model.grouping import UNGROUPED, Grouping
from recdom_db.model.labels import domain_names, domain_order
from recdom_db.model.options import GroupOptions, MethodOptions
from recdom_db.model.profiles import Profiles
from recdom_db.model.progress import steps
from recdom_db.model.refusals import TooLittleData
from recdom_db.model.wording import listing
from recdom_db.services.attributes import find_attribute, require_attribute
from recdom_db.services.profiling import attribute_profiles, chosen_profile, natural_profile, season_profiles
from recdom_db.services.saving import fingerprint
from recdom_db.services.settling import recipe_of, settled
from recdom_db.services.study import Study
from recdom_db.stats.cluster.centroids import Centroids
from recdom_db.stats.cluster.methods import find_groups

MOST_GIVEN = 200


@dataclass(frozen=True)
class Season:
    """One season's profiles, grouped."""

    profiles: Profiles
    grouping: Grouping

    @property
    def label(self) -> str:
        return self.profiles.season

    @cached_property
    def centroids(self) -> Centroids:
        return Centroids.of(self.profiles, list(self.grouping.members().values()))


def group_seasons(study: Study[MethodOptions], seasons: list[Profiles]) -> list[Season]:
    """A season that is too thin is set aside by name."""
    options, found = settled(study.options), []
    thin: dict[str, list[str]] = {}
    for profiles in steps(seasons, "Grouping"):
        try:
            found.append(Season(profiles, find_groups(profiles, recipe_of(options))))
            study.notes.extend(caveat.name for caveat in found[-1].grouping.caveats)
            study.notes.extend(["Separate sets."] * (found[-1].grouping.separate_sets > 1))
        except TooLittleData as why:
            thin.setdefault(str(why), []).append(profiles.season or "the season")
    study.notes.extend(f"No domains were sought in {listing(labels)}, as {why}." for why, labels in thin.items())
    return found


@dataclass(frozen=True)
class Given:
    domains: Array
    """For each of the experiment's trials, its domain's name, or None."""
    origin: str
    found_in: tuple[str, ...] | None = None
    """For a saved grouping that came from the results, the seasons that it was found on."""
    by_season: bool = False
    """Its groups belong to one season each, and are not lasting."""

    def season(self, profiles: Profiles) -> Season:
        own = self.domains[profiles.units]
        names = domain_order({name for name in own if name is not None})
        labels = pd.Index(names, dtype=object).get_indexer(own)
        return Season(
            profiles,
            Grouping(labels, tuple(names), Method.PRECISION if profiles.season in (self.found_in or ()) else None),
        )


@dataclass(frozen=True)
class Grouped:
    """What `validate`, `track` and the report start from."""

    on: str
    profiles: list[Profiles]
    seasons: list[Season]
    given: Given | None


def grouped(study: Study[GroupOptions]) -> Grouped:
    if study.options.transpose:
        raise RecdomError(
            "--transpose groups treatments, which only `cluster`, `distances`, `compare` and `figure` can do."
        )
    given, on = given_groups(study), chosen_profile(study)
    on = natural_profile(study) if on == "attributes" else on
    profiles = season_profiles(study, on)
    if given is None:
        return Grouped(on, profiles, group_seasons(study, profiles), None)
    seasons = [given.season(each) for each in profiles]
    if not any(season.grouping.names for season in seasons):
        raise RecdomError(f"None of the trials analysed is in {given.origin}. Check its sites and seasons.")
    if empty := [season.label for season in seasons if not season.grouping.names]:
        study.notes.append(f"No site is in {given.origin} in {listing(empty)}.")
    return Grouped(on, profiles, [season for season in seasons if season.grouping.names], given)


def given_groups(study: Study[GroupOptions]) -> Given | None:
    options, trials = study.options, study.experiment.trials
    if options.groups is not None and options.groups_by is not None:
        raise RecdomError("Give --groups or --groups-by, not both.")
    if options.groups_by is not None:
        return _by_attribute(study, options.groups_by)
    if options.groups is None and options.on == "attributes":
        profiles = attribute_profiles(study)
        domains = dict(zip(profiles.units, find_groups(profiles, recipe_of(settled(options))).domains, strict=True))
        return Given(_plain(trials["site_id"].map(domains)), "the groups found from the sites' attributes")
    if options.groups is None:
        return None
    if options.groups == "all":
        return Given(np.full(len(trials), "all", object), "one group of all sites")
    if options.groups in set(study.stored.tables["grouping"]["name"]):
        return saved_groups(study, options.groups)
    return _from_file(study, Path(options.groups)) if _is_file(options.groups) else _spelled(study, options.groups)


def _is_file(text: str) -> bool:
    try:
        return Path(text).is_file()
    except (OSError, ValueError):  # A long list of sites is no file name.
        return False


def _plain(domains: pd.Series) -> Array:
    return np.array([name if isinstance(name, str) and name else None for name in domains], dtype=object)


def _by_attribute(study: Study[GroupOptions], asked: str) -> Given:
    stored, trials = study.stored, study.experiment.trials
    name = require_attribute([*stored.site_attributes.columns, *stored.trial_attributes.columns], asked)
    domains = pd.Series(None, index=trials.index, dtype=object)
    for table, key in ((stored.trial_attributes, "id"), (stored.site_attributes, "site_id")):
        if column := find_attribute(list(table.columns), name):
            domains = domains.where(domains.notna(), trials[key].map(table[column]))
    if domains.nunique() > min(MOST_GIVEN, max(0.8 * trials["site_id"].nunique(), 2)):
        raise RecdomError(
            f"{name} has {domains.nunique():,} values, nearly one for each site. "
            "Group by a class, or use --on attributes --attribute NAME."
        )
    study.set_aside(np.intersect1d(study.trials, np.flatnonzero(domains.isna())), f"of every group, with no {name}")
    return Given(_plain(domains), f"the groups by {name}")


def saved_groups(study: Study[Any], name: str) -> Given:
    groupings, trials = study.stored.tables["grouping"].set_index("name"), study.experiment.trials
    if name not in groupings.index:
        raise unknown("saved analysis", name, groupings.index, study.experiment.name)
    saved, members = groupings.loc[name], study.stored.tables["grouping_member"]
    members, settings = members[members["grouping_id"] == saved["id"]], json.loads(saved["settings"])
    by_trial = bool(members["trial_id"].notna().any())
    key, column = ("trial_id", "id") if by_trial else ("site_id", "site_id")
    comparable = (settings.get("trait"), tuple(settings.get("season", ()))) == (
        study.trait.name,
        tuple(study.options.season),
    )
    if comparable and saved["found"] and saved["fingerprint"] != fingerprint(study):
        study.notes.append(f'The saved analysis "{name}" is out of date: its data have changed since.')
    domains = _plain(trials[column].map(members.drop_duplicates(key).set_index(key)["domain"]))
    return Given(
        domains, f'the saved analysis "{name}"', tuple(settings["seasons"]) if saved["found"] else None, by_trial
    )


def _spelled(study: Study[GroupOptions], text: str) -> Given:
    if "," not in text and ";" not in text and text.strip() not in study.stored.site_ids:
        raise RecdomError(
            f'--groups {text} is no file and no saved analysis. Groups of sites are written "4,12,16; 6,7,14".'
        )
    groups = [
        [site.strip() for site in sites if site.strip()]
        for sites in csv.reader(text.replace("\n", " ").split(";"), skipinitialspace=True)
    ]
    domains: dict[int, str] = {}
    for sites, name in zip(filter(None, groups), domain_names(), strict=False):
        for site in sites:
            if domains.setdefault(study.site_id(site), name) != name:
                raise RecdomError(f"--groups has the site {site} in two groups. Keep it in one.")
    return Given(_plain(study.experiment.trials["site_id"].map(domains)), "your groups")


def _from_file(study: Study[GroupOptions], path: Path) -> Given:
    from recdom_db.intake.reader import read_groups

    rows, trials = read_groups(path), study.experiment.trials
    rows["site_id"] = rows["site"].map(study.stored.site_ids)
    if len(strangers := rows["site"][~rows["site_id"].isin(trials["site_id"])].unique()):
        study.notes.append(f"In {path.name}, but with no trial in {study.experiment.name}: {listing(strangers)}.")
    keys = ["site_id", *(name for name in ("season", "trial") if name in rows and (rows[name] != "").any())]
    rows = rows.dropna(subset="site_id").drop_duplicates([*keys, "domain"])
    if len(twice := rows[rows.duplicated(keys)]):
        raise InputError(
            [
                f"{row.place}: the site {row.site} is already in another domain. Keep it in one."
                for row in twice.itertuples()
            ]
        )
    domains = _plain(
        trials[keys].merge(rows.astype({"site_id": int} | dict.fromkeys(keys[1:], object)), how="left")["domain"]
    )
    placed = trials.assign(domain=domains).dropna(subset="domain")
    names_recur = placed.groupby("domain")["season"].nunique().max() > 1 or placed["season"].nunique() == 1
    sites_stay = placed.groupby("site_id")["domain"].nunique().max() == 1
    return Given(domains, f"the groups in {path.name}", by_season="season" in keys and not (names_recur and sites_stay))


def renamed(season: Season, names: list[str]) -> Season:
    """With these names for its domains, put in their order."""
    ordered = domain_order(names)
    position = np.array([*map(ordered.index, names), UNGROUPED])
    grouping, order = season.grouping, np.argsort(position[:-1])
    probabilities = None if grouping.probabilities is None else grouping.probabilities[:, order]
    return Season(
        season.profiles,
        replace(grouping, labels=position[grouping.labels], names=tuple(ordered), probabilities=probabilities),
    )
