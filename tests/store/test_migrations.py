import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import CheckConstraint, inspect

from recdom_db import Archive, RecdomError
from recdom_db.model.release import bundled
from recdom_db.store import database, schema
from recdom_db.store.backends import BY_TREATMENT
from recdom_db.store.database import VERSION_TABLE, Database

FROZEN = Path(__file__).parent / "frozen"
REVISIONS = [each.revision for each in ScriptDirectory(str(bundled("migrations"))).walk_revisions()]


def test_the_schema_names_the_latest_revision():
    assert REVISIONS[0] == schema.REVISION


def test_the_migrations_produce_the_models(location):
    with Database(location).session(write=True, create=True) as session:
        context = MigrationContext.configure(session.connection, opts={"version_table": VERSION_TABLE})
        differences = [(kind, each.name) for kind, each in compare_metadata(context, schema.metadata)]
        on_a_server = [("remove_index", f"ix_{table}_treatment_id") for table in BY_TREATMENT]
        assert sorted(differences) == (on_a_server if location.startswith("postgresql") else [])
        for name, table in schema.metadata.tables.items():
            declared = {check.name for check in table.constraints if isinstance(check, CheckConstraint)}
            assert {check["name"] for check in inspect(session.connection).get_check_constraints(name)} == declared


@pytest.mark.parametrize("revision", REVISIONS)
def test_a_frozen_archive_gives_back_every_value(revision, tmp_path):
    path = shutil.copy(FROZEN / f"{revision}.db", tmp_path / "old.db")
    with Database(path).session() as session:
        for name, table in json.loads((FROZEN / f"{revision}.json").read_text(encoding="utf-8")).items():
            found = session.rows(name, table["columns"]).astype(object)
            assert found.where(found.notna(), None).to_numpy().tolist() == table["rows"], name
    archive = Archive(path)
    assert archive.saved()["saved"]["state"].tolist() == ["current"]
    assert archive.anova("tillage")["trials"]["ems"][0] == 2804
    archive.undo()
    assert archive.show("nursery")["exclusions"].empty
    for _ in range(archive.history()["changes"]["undone"].isna().sum()):
        archive.undo()
    with Database(path).session() as session:
        assert not any(len(session.rows(table.name)) for table in schema.DATA_TABLES)


def test_an_older_archive_that_is_read_only_is_analysed_and_left_as_it_is(tmp_path, monkeypatch):
    path = shutil.copy(FROZEN / "0001.db", tmp_path / "old.db")
    monkeypatch.setattr(
        "os.access", lambda where, _: not str(where).startswith(str(tmp_path))
    )  # Root may write anywhere.
    assert Archive(path).anova("tillage")["trials"]["ems"][0] == 2804
    assert {each.name: each.read_bytes() for each in tmp_path.iterdir()} == {
        "old.db": (FROZEN / "0001.db").read_bytes()
    }


@pytest.fixture
def next_release(tmp_path, monkeypatch):
    """Makes this release look like one with a second revision, whose body is given."""

    def next_release(body):
        folder = shutil.copytree(bundled("migrations"), tmp_path / "migrations")
        header = (
            f'import sqlalchemy as sa\nfrom alembic import op\nrevision, down_revision = "next", "{schema.REVISION}"\n'
        )
        (folder / "versions" / "next.py").write_text(f"{header}def upgrade():\n    {body}\n")
        monkeypatch.setattr(database, "bundled", lambda _: folder)
        monkeypatch.setattr(schema, "REVISION", "next")

    return next_release


def test_an_upgrade_makes_a_backup_and_keeps_the_children_of_a_rebuilt_table(
    archive, samples, tmp_path, next_release, dump
):
    archive.import_files(samples / "clean.csv")
    before, old = dump(tmp_path / "archive.db"), schema.REVISION
    next_release('with op.batch_alter_table("trial", recreate="always") as t: t.add_column(sa.Column("note", sa.Text))')
    assert dump(tmp_path / "archive.db") == before
    with closing(sqlite3.connect(tmp_path / f"archive.db.before-upgrade-from-{old}.bak")) as backup:
        assert backup.execute(f"SELECT version_num, (SELECT count(*) FROM plot) FROM {VERSION_TABLE}").fetchone() == (
            old,
            60,
        )


def test_a_failed_upgrade_leaves_the_archive_as_it_was(either, location, samples, next_release, monkeypatch):
    either.import_files(samples / "clean.csv")
    next_release('op.create_table("half", sa.Column("id", sa.Integer)); op.execute("SELECT nonsense")')
    with pytest.raises(RecdomError):
        either.list()
    monkeypatch.undo()
    with Database(location).session() as session:
        assert "half" not in inspect(session.connection).get_table_names()
        assert len(session.rows("plot")) == 60
