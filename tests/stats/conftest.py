"""Builders for the types that the statistics take. All data in this folder is simulated."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from recdom_db.model.choices import Method
from recdom_db.model.profiles import Errors, Profiles
from recdom_db.model.refusals import Refusal
from recdom_db.model.summary import Covariance
from recdom_db.stats.cluster.methods import find_groups
from recdom_db.stats.cluster.recipe import Recipe
from recdom_db.stats.series.panel import Panel
from recdom_db.stats.trial.anova import fit_trials
from recdom_db.stats.trial.layouts import Labels, Plots
from recdom_db.stats.trial.profiles import TrialLabels, term_profiles


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.fixture
def reference():
    """One of the tables that reference/make.R wrote, or one trial's rows of it."""

    def read(name, trial=None):
        table = pd.read_csv(Path(__file__).parent / "reference" / f"{name}.csv")
        return table if trial is None else table[table["trial"] == trial].drop(columns="trial")

    return read


@pytest.fixture
def fit():
    """Fits trials of one layout, which has a column of codes for each label. `values` has a row for each trial."""

    def build(layout, values=None):
        layout = pd.DataFrame(layout)
        values = np.atleast_2d(layout["value"] if values is None else values)
        codes = {name: np.tile(own, len(values)) for name, own in layout.items() if name != "value"}
        trial = np.repeat(np.arange(len(values)), len(layout))
        (fitted,) = fit_trials(Plots(trial, Labels(**codes), values.ravel()))
        return fitted

    return build


@pytest.fixture
def blocks():
    """The layout of complete blocks."""
    return lambda treatments, count: pd.DataFrame(
        {"treatment": np.tile(np.arange(treatments), count), "block": np.repeat(np.arange(count), treatments)}
    )


@pytest.fixture
def frame():
    """A season in which every trial has a site to itself."""
    return TrialLabels("", np.arange(20_000), np.arange(20_000))


@pytest.fixture
def responses(frame):
    def build(fitted):
        terms = np.arange(fitted.treatments)
        return term_profiles(fitted.summaries, terms, [f"T{term}" for term in terms], frame, relative=True)

    return build


@pytest.fixture
def profiles():
    """Profiles of these values. `variance` is that of each row's independent errors, estimated on `df`."""

    def build(values, relative=False, variance=None, df=12.0, sites=None, terms=None, **rest):
        values = np.array(values, float)
        rows, errors = np.arange(len(values)), None
        if relative:
            values -= np.nanmean(values, axis=1, keepdims=True)
        if variance is not None:
            patterns, shape = np.unique(~np.isnan(values), axis=0, return_inverse=True)
            shapes = tuple((Covariance.independent(pattern * 1.0),) for pattern in patterns)
            errors = Errors(variance * np.ones(len(rows)), shape, shapes, np.full((len(rows), 1), df))
        names = tuple(f"T{term}" for term in (range(values.shape[1]) if terms is None else terms))
        sites = rows if sites is None else np.array(sites)
        return Profiles("", rows, rows.astype(str), sites, names, values, relative, errors=errors, **rest)

    return build


@pytest.fixture
def group():
    return lambda profiles, method, **rest: find_groups(profiles, Recipe(Method(method), **rest))


@pytest.fixture
def refusal():
    """The reason and the facts with which a call is refused."""

    def caught(function, *arguments, **keywords):
        with pytest.raises(Refusal) as raised:
            function(*arguments, **keywords)
        return raised.value.why, raised.value.facts

    return caught


@pytest.fixture
def as_sets():
    """A partition without its labels, so that two can be compared."""
    return lambda labels: {frozenset(np.flatnonzero(np.equal(labels, label)).tolist()) for label in set(labels)}


@pytest.fixture
def planted(rng):
    """Rows about centres that are `apart` from each other in every direction, with each row's true group."""

    def build(sizes, apart, terms=6, sd=1.0):
        truth = np.repeat(np.arange(len(sizes)), sizes)
        centres = np.eye(len(sizes), terms) * apart / np.sqrt(2)
        return centres[truth] + rng.normal(size=(len(truth), terms)) * np.reshape(sd, (-1, 1)), truth

    return build


@pytest.fixture
def panel(profiles):
    """A panel of responses from seasons × sites × treatments, with NaN for what was not sown."""
    return lambda values, **rest: Panel.of([profiles(season, True, **rest).trimmed() for season in values])
