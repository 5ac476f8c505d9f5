"""An experiment as it was read from the archive, without its results."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from recdom_db.model.arrays import Array
from recdom_db.model.codes import DefinitionKind, Thing, Verdict
from recdom_db.model.errors import unknown
from recdom_db.model.goals import Goal
from recdom_db.model.messages import Phrase, listed, say

TRIAL_COLUMNS = ["season", "site", "trial"]
EVERYWHERE = "all"
"""The name of the one domain that has every site."""


@dataclass(frozen=True)
class Experiment:
    """Trials and treatments are in the order of their labels, so no result depends on the order of import.

    Elsewhere, a trial or a treatment is its position here.
    """

    id: int
    name: str
    trials: pd.DataFrame
    """id, site_id, site, season, trial"""
    treatments: pd.DataFrame
    """id, name, is_check, is_local, is_filler"""
    levels: pd.DataFrame
    """A row for each treatment and a column for each factor."""
    traits: pd.DataFrame
    definitions: pd.DataFrame
    exclusions: pd.DataFrame
    aliases: dict[str, int]
    """Other names of treatments, with their ids."""
    goals: dict[str, Goal]
    """By the name of the trait, for those that have one stored."""
    factor_units: dict[str, str]
    """By factor, for those whose header gave one."""

    @cached_property
    def trait_names(self) -> list[str]:
        """The measured ones, and then the formulas that have a name."""
        return [*self.traits["name"], *self.defined(DefinitionKind.FORMULA)]

    @cached_property
    def seasons(self) -> list[str]:
        return list(self.trials["season"].unique())

    @cached_property
    def trial_names(self) -> Array:
        """The site, with the trial's label where the site has several in that season."""
        trials = self.trials
        names = trials["site"].to_numpy(copy=True)
        several = (trials.duplicated(["site_id", "season"], keep=False) & (trials["trial"] != "")).to_numpy()
        names[several] += " (" + trials["trial"].to_numpy()[several] + ")"
        return names

    @cached_property
    def treatment_names(self) -> Array:
        return self.treatments["name"].to_numpy()

    @cached_property
    def is_local(self) -> Array:
        return self.treatments["is_local"].to_numpy(bool)

    @cached_property
    def is_filler(self) -> Array:
        """As marked or, with no mark, as plainly named."""
        return self.treatments["is_filler"].to_numpy(bool)

    @cached_property
    def site_of_trial(self) -> Array:
        """Each trial's site, as its position in `sites`."""
        return pd.factorize(self.trials["site_id"])[0]

    @cached_property
    def sites(self) -> pd.Series:
        """The names of the sites that have a trial, by id."""
        return self.trials.drop_duplicates("site_id").set_index("site_id")["site"]

    def trial_positions(self, ids: pd.Series) -> Array:
        return np.asarray(pd.Index(self.trials["id"]).get_indexer(pd.Index(ids)))

    def treatment_positions(self, ids: pd.Series) -> Array:
        return np.asarray(pd.Index(self.treatments["id"]).get_indexer(pd.Index(ids)))

    def treatment(self, name: str) -> int:
        aliased = self.treatments["id"] == self.aliases.get(name, 0)
        found = np.flatnonzero((self.treatment_names == name) | aliased)
        if not len(found):
            raise unknown(Thing.TREATMENT, name, self.treatment_names, self.name)
        return int(found[0])

    def treatment_id(self, name: str) -> int:
        return int(self.treatments["id"].to_numpy()[self.treatment(name)])

    def trait(self, name: str) -> pd.Series | None:
        found = self.traits[[stored.casefold() == name.casefold() for stored in self.traits["name"]]]
        return found.iloc[0] if len(found) else None

    def defined(self, kind: DefinitionKind) -> dict[str, str]:
        """The text of each definition of this kind, by name."""
        own = self.definitions[self.definitions["kind"] == kind]
        return dict(zip(own["name"], own["text"], strict=True))

    def trials_in(self, seasons: Iterable[str]) -> Array:
        """Those of these seasons or, with none named, all."""
        wanted = list(seasons)
        for season in wanted:
            if season not in self.seasons:
                raise unknown(Thing.SEASON, season, self.seasons, self.name)
        return np.flatnonzero(self.trials["season"].isin(wanted or self.seasons))

    def trial_labels(self, trials: Array) -> pd.DataFrame:
        return self.trials[TRIAL_COLUMNS].iloc[trials].reset_index(drop=True)

    def name_trials(self, trials: Iterable[int], most: int = 8) -> Phrase:
        """With their seasons, if the experiment has several."""
        seasons = self.trials["season"].to_numpy()
        several = len(self.seasons) > 1
        return listed((in_season(self.trial_names[at], seasons[at] if several else "") for at in trials), most)


def in_season(subject: Phrase | str, season: str) -> Phrase | str:
    """A site or an experiment with its season, which need not have a label."""
    return say("{subject} in {season}", subject=subject, season=season) if season else subject


@dataclass(frozen=True)
class Sites:
    """The experiment's sites or, if it has no trials, all."""

    names: pd.Series
    """By id."""
    ids: Mapping[str, int]
    """Of every site in the archive, by name and by alias."""
    attributes: pd.DataFrame
    """By site id."""
    trial_attributes: pd.DataFrame
    """By trial id."""

    def id_of(self, name: str) -> int:
        if name not in self.ids:
            raise unknown(Thing.SITE, name, self.names)
        return self.ids[name]

    def only(self, ids: Iterable[int]) -> "Sites":
        names = self.names[self.names.index.isin(list(ids))]
        return replace(self, names=names, attributes=self.attributes[self.attributes.index.isin(names.index)])


@dataclass(frozen=True)
class SavedGrouping:
    """What `--save` keeps of an analysis."""

    members: pd.DataFrame
    """site_id, domain and, for one season's groups, trial_id."""
    found: bool
    """It came from the results, and so is flattered by a test on them."""
    verdict: Verdict | None = None
    error_ratio: float | None = None


@dataclass(frozen=True)
class SavedAnalysis:
    grouping: SavedGrouping
    command: str
    settings: Mapping[str, Any]
    fingerprint: str
    inputs: str | None
    """A fingerprint of what else it used. Format 0001 has none."""

    @property
    def trait(self) -> str:
        return str(self.settings["trait"])

    @property
    def seasons_used(self) -> tuple[str, ...]:
        return tuple(self.settings["seasons"])

    @property
    def narrowing(self) -> dict[str, object]:
        """The options that chose its data."""
        trials = {name: tuple(self.settings.get(name, ())) for name in ("season", "site", "trial")}
        return {**trials, **{name: self.settings.get(name) for name in ("last", "covariate")}}
