"""Opening, locking, copying and the rules that the database itself keeps."""

import secrets
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import PureWindowsPath

import pandas as pd
import pytest
from sqlalchemy import make_url, text

from recdom_db import Archive, RecdomError
from recdom_db.store.backends import SQLite, file_address
from recdom_db.store.database import VERSION_TABLE, Database


def test_reading_never_creates_an_archive(archive, tmp_path):
    with pytest.raises(RecdomError, match="There is no archive at"):
        archive.list()
    assert not list(tmp_path.iterdir())


def test_each_wrong_kind_of_file_has_its_own_message(tmp_path, samples):
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE notes (text)")
    wrong = {
        samples / "clean.csv": "is not a recdom archive",
        tmp_path / "other.db": "another program's",
        tmp_path: "is a folder",
        tmp_path / "no/a.db": "does not exist",
        "mysql://a/b": "postgresql://",
    }
    for location, message in wrong.items():
        with pytest.raises(RecdomError, match=message):
            Archive(location).import_files(samples / "clean.csv")


def test_an_archive_from_a_newer_release_is_refused(either, location, samples):
    either.import_files(samples / "clean.csv")
    with Database(location).session(write=True) as session:
        session.connection.execute(text(f"UPDATE {VERSION_TABLE} SET version_num = '9999'"))
    with pytest.raises(RecdomError, match="newer release"):
        either.list()


def test_a_path_is_not_read_as_an_address(tmp_path, samples):
    Archive(tmp_path / "a?b%20#c.db").import_files(samples / "clean.csv")
    assert [path.name for path in tmp_path.iterdir()] == ["a?b%20#c.db"]


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE plot SET treatment_id = 999",
        "UPDATE observation SET no = no + 999",
        "UPDATE observation SET value = 'high'",
        "UPDATE site SET name = 'one'",
        "UPDATE anova SET ems = -1",
        "DELETE FROM site",
    ],
)
def test_the_database_refuses_bad_rows(either, location, samples, statement):
    either.import_files(samples / "clean.csv")
    with pytest.raises(RecdomError, match="refused"), Database(location).session(write=True) as session:
        session.connection.execute(text(statement))


def test_plain_sql_reads_numbers_and_each_trials_ems(archive, samples, tmp_path):
    archive.import_files(samples / "clean.csv")
    with closing(sqlite3.connect(tmp_path / "archive.db")) as db:
        assert set(db.execute("SELECT typeof(trial_id), typeof(no), typeof(value) FROM observation")) == {
            ("integer", "integer", "real"),
            ("integer", "integer", "null"),
        }
        stored = dict(
            db.execute(
                "SELECT site.name, ems FROM anova JOIN trial ON trial.id = trial_id JOIN site ON site.id = site_id"
            )
        )
    assert stored == pytest.approx(dict(archive.anova()["trials"][["site", "ems"]].to_numpy()))


def test_writers_wait_their_turn_while_the_archive_is_created(location, samples):
    script = (
        "import sys; from recdom_db import Archive; "
        "Archive(sys.argv[1]).import_files(sys.argv[2], experiment=sys.argv[3])"
    )
    writers = [
        subprocess.Popen([sys.executable, "-c", script, location, samples / "clean.csv", f"e{number}"])
        for number in range(3)
    ]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    assert list(Archive(location).list()["experiments"]["trials"]) == [5, 5, 5]


def test_a_writer_that_is_killed_leaves_nothing(either, location, samples, dump):
    either.import_files(samples / "clean.csv")
    before = dump(location)
    script = (
        "import os, sys; from recdom_db import Archive; from recdom_db.store.journal import Change\n"
        "Change.close = lambda self: os._exit(9)\n"
        "Archive(sys.argv[1]).import_files(sys.argv[2], experiment='second')"
    )
    assert subprocess.run([sys.executable, "-c", script, location, samples / "clean.csv"]).returncode == 9
    assert dump(location) == before


@pytest.fixture
def with_pragma(monkeypatch):
    def with_pragma(pragma):
        begin = SQLite.begin

        def limited(self, connection, *arguments, **options):
            connection.exec_driver_sql(f"PRAGMA {pragma}")
            begin(self, connection, *arguments, **options)

        monkeypatch.setattr(SQLite, "begin", limited)

    return with_pragma


def test_a_full_disk_loses_nothing(archive, samples, simulate, write, tmp_path, dump, with_pragma):
    archive.import_files(samples / "clean.csv")
    before = dump(tmp_path / "archive.db")
    with_pragma("max_page_count = 1")
    with pytest.raises(RecdomError, match="disk is full"):
        archive.import_files(write(simulate()))
    assert dump(tmp_path / "archive.db") == before


def test_a_read_only_archive_can_be_analysed(archive, samples, with_pragma):
    archive.import_files(samples / "clean.csv")
    with_pragma("query_only = ON")
    assert len(archive.cluster()["membership"]) == 5
    with pytest.raises(RecdomError, match="read-only"):
        archive.undo()


def test_a_backup_has_only_what_was_committed(archive, samples, tmp_path, dump):
    archive.import_files(samples / "clean.csv")
    with Database(tmp_path / "archive.db").session(write=True) as session:
        session.connection.execute(text("UPDATE observation SET value = 0"))
        archive.backup(tmp_path / "backup.db")
        session.discard()
    assert dump(tmp_path / "backup.db") == dump(tmp_path / "archive.db")
    with pytest.raises(RecdomError, match="never overwrites"):
        archive.backup(tmp_path / "backup.db")


def test_an_archive_is_copied_across_and_back_with_its_history(archive, samples, postgresql, tmp_path, dump):
    archive.import_files(samples / "same-nursery-RawData.xls")
    archive.exclude(reason="goats", site="007", plot="2")
    archive.copy(postgresql)
    Archive(postgresql).copy(tmp_path / "back.db")
    assert dump(tmp_path / "back.db") == dump(postgresql) == dump(tmp_path / "archive.db")
    pd.testing.assert_frame_equal(Archive(postgresql).history()["changes"], archive.history()["changes"])
    with pytest.raises(RecdomError, match="already holds data"):
        archive.copy(postgresql)


def test_a_password_is_never_shown(postgresql, samples, tmp_path):
    url = make_url(postgresql)
    secret = url.password or "s3cret"
    archive = Archive(url.set(password=secret).render_as_string(hide_password=False))
    archive.import_files(samples / "clean.csv", experiment="e")
    for experiment in ("e", None):
        archive.report(experiment, tmp_path / "review.html")
        assert secret not in (tmp_path / "review.html").read_text(encoding="utf-8")
    with pytest.raises(RecdomError) as refusal:
        Archive(url.set(password=secret, database="absent").render_as_string(hide_password=False)).list()
    assert secret not in f"{refusal.value} {archive!r} {archive.list()!r}"


@pytest.mark.parametrize(
    ("path", "address"),
    [(r"\\server\share\our trials.db", "file:////server/share/our%20trials.db"), (r"C:\a#b.db", "file:///C:/a%23b.db")],
)
def test_a_windows_path_keeps_its_host_where_sqlite_takes_it(path, address):
    assert file_address(PureWindowsPath(path), "rw") == f"{address}?mode=rw"


@pytest.fixture
def server(postgresql):
    import psycopg

    with psycopg.connect(postgresql, autocommit=True) as connection:
        yield connection


def test_a_colleague_with_grants_can_import_much_and_undo(postgresql, server, simulate, dump):
    Archive(postgresql).import_files(simulate(seasons=1), experiment="first")
    before = dump(postgresql)
    role = f"colleague_{secrets.token_hex(4)}"
    server.execute(f"CREATE ROLE {role} LOGIN PASSWORD '{role}'")
    try:
        server.execute(f"GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO {role}")
        theirs = Archive(make_url(postgresql).set(username=role, password=role).render_as_string(hide_password=False))
        theirs.import_files(simulate(seasons=1, sites=500), experiment="second")
        theirs.undo()
    finally:
        server.execute(f"DROP OWNED BY {role}; DROP ROLE {role}")
    assert dump(postgresql) == before


@pytest.mark.parametrize("with_a_reader", [False, True])
def test_a_large_import_leaves_every_link_in_force(postgresql, server, simulate, with_a_reader):
    links = "SELECT conname, pg_get_constraintdef(oid), convalidated FROM pg_constraint WHERE contype = 'f' ORDER BY 1"
    archive = Archive(postgresql)
    archive.import_files(simulate(seasons=1), experiment="first")
    before = server.execute(links).fetchall()
    with server.transaction():
        if with_a_reader:
            server.execute("SELECT count(*) FROM trial")
        archive.import_files(simulate(seasons=1, sites=500), experiment="second")
    assert server.execute(links).fetchall() == before
    assert server.execute("SELECT count(*) FROM observation").fetchone() == (518 * 12,)


@pytest.mark.parametrize("encoding", ["SQL_ASCII", "LATIN1"])
def test_a_database_in_another_encoding_gets_a_message(postgresql, server, samples, encoding):
    name = f"recdom_test_{secrets.token_hex(6)}"
    server.execute(f"CREATE DATABASE {name} ENCODING '{encoding}' LOCALE 'C' TEMPLATE template0")
    try:
        archive = Archive(make_url(postgresql).set(database=name).render_as_string(hide_password=False))
        with pytest.raises(RecdomError, match=f"encoding {encoding}.*ENCODING 'UTF8'"):
            archive.import_files(samples / "clean.csv")
    finally:
        server.execute(f"DROP DATABASE {name} WITH (FORCE)")


def test_rows_that_no_statement_needed_are_stored_when_the_transaction_ends(either, location, samples):
    either.import_files(samples / "clean.csv")
    with Database(location).session(write=True) as session:
        session.append("site_alias", pd.DataFrame({"alias": ["old"], "site_id": [1], "change_id": [1]}))
    with Database(location).session() as session:
        assert list(session.rows("site_alias")["alias"]) == ["old"]
