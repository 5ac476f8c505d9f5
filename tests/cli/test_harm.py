"""A command harms nothing besides its own work."""

import os
import shlex
import signal
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing
from xml.etree import ElementTree

import pytest

from recdom_db import Archive, RecdomError
from recdom_db.store import journal
from recdom_db.store.database import Database

on_posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and signals")


@pytest.fixture
def loaded(tmp_path, clean):
    archive = Archive(tmp_path / "recdom.db")
    archive.import_files(clean, experiment="e")
    return archive


def test_output_replaces_only_an_unchanged_result(recdom, loaded, tmp_path):
    path = tmp_path / "out.csv"
    recdom("means", "-o", path)
    recdom("anova", "-o", path)
    edited = path.read_text() + "my own note\n"
    path.write_text(edited)
    assert "--force" in recdom("means", "-o", path, refused=True).stderr
    assert path.read_text() == edited
    recdom("means", "-o", path, "--force")
    assert "my own note" not in path.read_text()


@pytest.mark.parametrize(("command", "name"), [("figure", "photo.png"), ("report", "page.html")])
def test_a_document_does_not_replace_the_users_file(loaded, tmp_path, command, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(RecdomError, match="--force"):
        getattr(loaded, command)("e", tmp_path / name)
    assert (tmp_path / name).read_text() == "mine"


@pytest.mark.parametrize("words", [("exclude", "--site", "007", "--reason", "flood"), ("cluster", "--save", "mine")])
def test_a_command_that_fails_has_stored_nothing(recdom, loaded, words):
    assert 'no table "nope"' in recdom(*words, "--table", "nope", refused=True).stderr
    assert len(loaded.history()["changes"]) == 1


@on_posix
@pytest.mark.parametrize("command", ["copy", "backup"])
def test_a_copy_is_as_private_as_the_archive(loaded, tmp_path, command):
    (tmp_path / "recdom.db").chmod(0o600)
    getattr(loaded, command)(tmp_path / "copy.db")
    assert stat.S_IMODE((tmp_path / "copy.db").stat().st_mode) == 0o600


def test_a_failed_copy_leaves_nothing(loaded, location, tmp_path, monkeypatch):
    whole = journal.copy_archive

    def interrupted(source, target):
        whole(source, target)
        raise KeyboardInterrupt

    monkeypatch.setattr(journal, "copy_archive", interrupted)
    with pytest.raises(KeyboardInterrupt):
        loaded.copy(location)
    assert not Database(location).exists()
    assert [path.name for path in tmp_path.iterdir()] == ["recdom.db"]


@pytest.mark.parametrize(
    "address",
    [
        "postgresql:/me:MadeUp@localhost/trials",
        "postgresql//me:MadeUp@localhost/trials",
        "postgresql:///me:MadeUp@localhost/trials",
        " postgresql://me:MadeUp@localhost/trials",
        "me:MadeUp@localhost",
        "host=localhost password=MadeUp",
    ],
)
def test_a_mistyped_address_is_neither_shown_nor_a_file(address):
    with pytest.raises(RecdomError, match="Write the address as") as refusal:
        Archive(address)
    assert "MadeUp" not in str(refusal.value)


def test_an_address_in_the_wrong_place_does_not_show_its_password(loaded):
    for command in (loaded.backup, loaded.import_files, loaded.show):
        with pytest.raises(RecdomError) as refusal:
            command("postgresql://me:MadeUp@localhost/trials")
        assert "MadeUp" not in str(refusal.value)


def test_control_characters_reach_neither_a_refusal_nor_an_svg(archive, clean, tmp_path):
    archive.import_files(clean.replace({"007": "red\x1b[31m\x07"}), experiment="e")
    archive.figure(output=tmp_path / "tree.svg")
    assert "red" in "".join(ElementTree.parse(tmp_path / "tree.svg").getroot().itertext())
    with pytest.raises(RecdomError, match="red") as refusal:
        archive.means(site="nowhere")
    assert "\x1b" not in str(refusal.value)


@on_posix
def test_a_writer_says_that_it_waits_and_can_be_stopped(loaded, tmp_path):
    # A test that runs in the background inherits an ignored interrupt.
    script = "import signal, recdom_db.cli as cli; signal.signal(signal.SIGINT, signal.default_int_handler); cli.main()"
    with closing(sqlite3.connect(tmp_path / "recdom.db", isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        words = [sys.executable, "-c", script, "undo"]
        with subprocess.Popen(words, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as waiting:
            assert "Waiting for another program" in waiting.stderr.readline()
            waiting.send_signal(signal.SIGINT)
            assert waiting.wait(60) != 0 and "Stopped. Nothing was stored." in waiting.stderr.read()
    assert len(loaded.list()["experiments"]) == 1


def test_a_suggested_command_runs_for_a_label_that_looks_like_a_flag(recdom, simulate, tmp_path):
    plots = simulate(seasons=1, sites=5)
    plots.loc[(plots["site"] == "S001") & (plots["treatment"] == "T2"), "treatment"] = "-n"
    archive = Archive(tmp_path / "recdom.db")
    archive.import_files(plots, experiment="e")
    recdom(*shlex.split(archive.check()["findings"]["command"].item())[1:])
    assert archive.check()["findings"].empty
