"""Checks, local treatments and fillers, from the entry-type column and from their names."""

import sqlite3
from contextlib import closing

import pytest

from recdom_db import Archive


@pytest.fixture
def plots(simulate):
    """Three sites × six treatments × two blocks, in each of two seasons."""
    return simulate(seasons=2, sites=3).assign(entryType="test")


def typed(plots, treatment, entry_type):
    return plots.assign(entryType=plots["entryType"].mask(plots["treatment"] == treatment, entry_type))


def marked(archive, mark):
    treatments = archive.show("e")["treatments"]
    return set(treatments["treatment"][treatments[mark]])


def notes(result):
    return " ".join(map(str, result.notes))


@pytest.mark.parametrize("entry_type", ["filler", "FILL", "Border", "guard row", "buffer_plot", "Relleno"])
def test_an_entry_type_marks_a_filler_which_stays_in_the_anova(archive, plots, entry_type):
    imported = archive.import_files(typed(plots, "T5", entry_type), experiment="e")

    assert marked(archive, "filler") == {"T5"}
    assert "recdom mark e T5 --no-filler" in notes(imported)
    assert "T5 is a filler." in archive.show("e").sentences
    assert set(archive.anova()["trials"]["plots"]) == {12}


@pytest.mark.parametrize(("others", "fillers"), [("T", {"T5"}), ("M", set())])
def test_an_f_is_a_filler_only_among_the_codes_of_bms(archive, plots, others, fillers):
    archive.import_files(typed(plots.assign(entryType=others), "T5", "F"), experiment="e")

    assert marked(archive, "filler") == fillers


@pytest.mark.parametrize("mark", ["check", "local", "filler"])
def test_a_denial_is_no_mark(archive, plots, mark):
    archive.import_files(typed(plots.assign(entryType=f"non-{mark}"), "T0", mark), experiment="e")

    assert marked(archive, mark) == {"T0"}


def test_only_a_plain_name_makes_a_filler(archive, plots):
    names = {"T0": "FILLER", "T1": "Filler 2", "T2": "FILL", "T3": "Fillmore", "T4": "Border Gold", "T5": "Vanguard"}
    imported = archive.import_files(plots.drop(columns="entryType").replace(names), experiment="e")

    assert marked(archive, "filler") == {"FILLER", "Filler 2", "FILL"}
    assert "are taken as fillers" in notes(imported)


def test_a_correction_outlasts_the_next_import_and_can_be_undone(either, plots):
    first, second = (own for _, own in plots.replace({"T5": "Guard"}).groupby("season"))
    either.import_files(first, experiment="e")
    either.mark("e", "Guard", filler=False)
    either.mark("e", "T1", filler=True)

    assert "filler" not in notes(either.import_files(second, experiment="e"))
    assert marked(either, "filler") == {"T1"}
    for _ in range(3):
        either.undo()
    assert marked(either, "filler") == {"Guard"}


def test_an_export_keeps_fillers_and_corrections(archive, plots, tmp_path):
    archive.import_files(typed(plots, "T1", "filler").replace({"T5": "Guard"}), experiment="e")
    archive.mark("e", "Guard", filler=False, check=True)
    archive.export("e", tmp_path / "e.csv")
    again = Archive(tmp_path / "again.db")
    again.import_files(tmp_path / "e.csv")

    assert marked(again, "filler") == {"T1"}
    assert marked(again, "check") == {"Guard"}


@pytest.mark.parametrize("has_stored_mark", [True, False])
def test_a_filler_is_one_by_its_name_alone_and_stays_one_when_merged(archive, plots, tmp_path, has_stored_mark):
    plots.loc[(plots["treatment"] == "T5") & (plots["season"] == 2020), "treatment"] = "FILL"
    archive.import_files(plots, experiment="e")
    if not has_stored_mark:
        with closing(sqlite3.connect(tmp_path / "archive.db")) as connection, connection:
            connection.execute("DELETE FROM treatment_attribute")
    assert marked(archive, "filler") == {"FILL"}

    archive.merge("treatment", "FILL", "T5")

    assert marked(archive, "filler") == {"T5"}


@pytest.mark.parametrize("mark", ["check", "local", "filler"])
@pytest.mark.parametrize("others", ["test", ""])
def test_a_stray_flag_is_named_and_marks_nothing(archive, plots, mark, others):
    plots["entryType"] = others
    plots.loc[plots.index[plots["treatment"] == "T2"][:2], "entryType"] = mark
    imported = archive.import_files(plots, experiment="e")

    assert marked(archive, mark) == set()
    assert f"recdom mark e T2 --{mark}" in notes(imported)


@pytest.mark.parametrize("mark", ["check", "local", "filler"])
def test_half_of_one_seasons_rows_make_a_mark(archive, plots, mark):
    plots.loc[plots.index[plots["treatment"] == "T2"][-3:], "entryType"] = mark
    imported = archive.import_files(plots, experiment="e")

    assert marked(archive, mark) == {"T2"}
    assert "under half" not in notes(imported)
