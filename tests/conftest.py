"""Archives and small simulated trials for the tests."""

import os
import pickle
import secrets
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sqlalchemy import make_url

from recdom_db import Archive
from recdom_db.demo.simulations import simulated_programme
from recdom_db.model import cores
from recdom_db.store import schema
from recdom_db.store.database import Database

ROOT = Path(__file__).parent.parent
SERVER = os.environ.get("RECDOM_TEST_POSTGRESQL")


@contextmanager
def new_postgresql_database():
    if not SERVER:
        pytest.skip("set RECDOM_TEST_POSTGRESQL to test on PostgreSQL")
    import psycopg

    name = f"recdom_test_{secrets.token_hex(6)}"
    with psycopg.connect(SERVER, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
        try:
            yield make_url(SERVER).set(database=name).render_as_string(hide_password=False)
        finally:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """The checksums of what the tests write stay out of the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session", autouse=True)
def fit_to_share():
    """On Windows and macOS, work reaches other processes by pickle. So whatever might be shared must survive that."""
    outcomes = cores._outcomes

    def pickled_too(tasks):
        pickle.dumps(tasks)
        for outcome in outcomes(tasks):
            pickle.dumps(outcome)
            yield outcome

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cores, "_outcomes", pickled_too)
        yield


@pytest.fixture
def postgresql():
    with new_postgresql_database() as url:
        yield url


@pytest.fixture(params=["sqlite", "postgresql"])
def location(request, tmp_path):
    """Where an archive can be made, in each kind of database."""
    return str(tmp_path / "archive.db") if request.param == "sqlite" else request.getfixturevalue("postgresql")


@pytest.fixture
def either(location):
    return Archive(location)


@pytest.fixture
def archive(tmp_path):
    return Archive(tmp_path / "archive.db")


@pytest.fixture(scope="session")
def samples():
    return ROOT / "tests" / "intake" / "files"


@pytest.fixture
def clean(samples):
    """Five sites × four treatments × three blocks, as text, with one lost plot and one true zero."""
    return pd.read_csv(samples / "clean.csv", dtype=str, keep_default_na=False)


@pytest.fixture
def write(tmp_path):
    """Saves text or a frame as a file, and returns its path."""

    def write(content, name="trials.csv", **options):
        path = tmp_path / name
        if isinstance(content, pd.DataFrame):
            content.to_csv(path, index=False, **options)
        else:
            path.write_text(content, encoding=options.get("encoding", "utf-8"))
        return path

    return write


@pytest.fixture(scope="session")
def dump():
    """Every row of data in an archive, in order, without the history."""

    def dump(location):
        with Database(location).session() as session:
            frames = {table.name: session.rows(table.name) for table in schema.DATA_TABLES}
        return {
            name: sorted(frame.astype(object).where(frame.notna(), None).to_numpy().tolist(), key=repr)
            for name, frame in frames.items()
        }

    return dump


@pytest.fixture(scope="session")
def simulate():
    """Plots of a simulated series. Site i is in domain i % domains, unless `lasting` is false."""

    def simulate(seasons=4, sites=18, domains=3, blocks=2, lasting=True, new_farms=False, seed=1):
        rng, frames = np.random.default_rng(seed), []
        responses = 1.5 * np.eye(6)[:domains]
        for season in range(seasons):
            domain = np.arange(sites) % domains if lasting else rng.integers(domains, size=sites)
            site, treatment, block = np.indices((sites, 6, blocks)).reshape(3, -1)
            value = rng.normal(6, 0.5, sites)[site] + responses[domain[site], treatment] + rng.normal(0, 0.3, len(site))
            names = [f"S{number + new_farms * season * sites:03d}" for number in site]
            columns = {"block": block + 1, "treatment": [f"T{number}" for number in treatment], "yield": value.round(3)}
            frames.append(pd.DataFrame({"site": names, "season": 2020 + season, **columns}))
        return pd.concat(frames, ignore_index=True)

    return simulate


@pytest.fixture(scope="session")
def _programme_file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programme")
    plots, sites = simulated_programme()
    plots.to_csv(folder / "plots.csv", index=False)
    sites.to_csv(folder / "sites.csv", index=False)
    archive = Archive(folder / "archive.db")
    archive.import_files(folder / "plots.csv", experiment="maize", factor=["variety", "N"])
    archive.import_files(folder / "sites.csv", kind="sites")
    return folder / "archive.db"


@pytest.fixture
def programme(_programme_file, tmp_path):
    """The demo's simulated maize: rainfall sets one domain apart, and soil divides the other two."""
    with closing(sqlite3.connect(_programme_file)) as source, closing(sqlite3.connect(tmp_path / "maize.db")) as copy:
        source.backup(copy)
    return Archive(tmp_path / "maize.db")


@pytest.fixture(scope="session")
def mead(tmp_path_factory):
    """Mead's three data sets. Not to be written to."""
    archive, fixtures = Archive(tmp_path_factory.mktemp("mead") / "mead.db"), ROOT / "fixtures"
    archive.import_files(*(fixtures / "ipiales").glob("*.csv"), experiment="ipiales")
    archive.import_files(*(fixtures / "ghana_tillage").glob("*.csv"), experiment="tillage", factor=list("ABCD"))
    archive.import_files(fixtures / "ghana_factors" / "effects.csv", experiment="factors", kind="effects")
    return archive
