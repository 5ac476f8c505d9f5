"""Importing into an archive that already holds data, and exporting again."""

import hashlib

import pandas as pd
import pytest

from recdom_db import Archive, RecdomError


@pytest.fixture
def loaded(either, samples):
    either.import_files(samples / "clean.csv", experiment="e")
    return either


def test_an_import_is_recorded_with_its_checksum(loaded, samples):
    history = loaded.history()
    assert history["files"].to_numpy().tolist() == [
        [1, "clean.csv", hashlib.sha256((samples / "clean.csv").read_bytes()).hexdigest()]
    ]
    assert history["changes"][["time", "user"]].notna().all(axis=None)


def test_the_same_data_again_changes_nothing_whatever_its_layout(loaded, location, samples, dump):
    before = dump(location)
    for name in ("clean.csv", "same-star-missing.csv"):
        assert "nothing changed" in loaded.import_files(samples / name, experiment="e").sentences[0]
    assert dump(location) == before
    assert len(loaded.history()["changes"]) == 1


def test_unlabelled_repeats_in_another_order_are_the_same_data(either, clean, write):
    plots = clean.drop(columns="block")
    either.import_files(write(plots))
    assert "nothing changed" in either.import_files(write(plots[::-1])).sentences[0]


def test_other_values_are_refused_with_the_difference_unless_replaced(loaded, clean, write, tmp_path):
    clean.loc[0, "yield"] = "2.67"
    with pytest.raises(
        RecdomError,
        match=r"row 2: yield of Local at Nariño in 2021 is 2.67 here, but 2.76 in the archive.\n.*--replace",
    ):
        loaded.import_files(write(clean), experiment="e")
    loaded.import_files(write(clean), experiment="e", replace=True)
    fresh = Archive(tmp_path / "fresh.db")
    fresh.import_files(write(clean))
    pd.testing.assert_frame_equal(loaded.anova(table="trials")["trials"], fresh.anova()["trials"])


def test_relabelled_plots_are_never_counted_twice(loaded, clean, write):
    path = write(clean.assign(block="B" + clean["block"]))
    with pytest.raises(RecdomError, match="stored plots are not all in the file"):
        loaded.import_files(path, experiment="e")
    loaded.import_files(path, experiment="e", replace=True)
    assert list(loaded.show(table="plots")["plots"]["block"].value_counts().sort_index().items()) == [
        ("B1", 20),
        ("B2", 20),
        ("B3", 20),
    ]


def test_a_later_file_adds_a_trait_or_a_season(loaded, clean, write):
    loaded.import_files(write(clean.drop(columns="yield").assign(height=clean.index)[::-1]), experiment="e")
    loaded.import_files(write(clean.assign(year="2022")), experiment="e")
    plots = loaded.show(site="Nariño", season="2021")["plots"].set_index(["block", "treatment"])
    assert list(plots.loc["1", "N 60/P 20"][["yield", "height"]]) == [3.93, 2]
    assert len(loaded.anova()["trials"]) == 10


def test_units_are_converted_where_that_is_exact_and_refused_otherwise(either, clean, write):
    either.import_files(write(clean.rename(columns={"yield": "yield (kg/ha)"})))
    either.import_files(write(clean.assign(year="2022").rename(columns={"yield": "Yield (t/ha)"})))
    assert either.show(site="Nariño", season="2022", treatment="Local")["plots"]["yield"][0] == 2760
    with pytest.raises(RecdomError, match="stored in kg/ha, and this file has it in kg/plot"):
        either.import_files(write(clean.assign(year="2023").rename(columns={"yield": "yield (kg/plot)"})))


def test_rainfall_that_differs_next_season_goes_with_the_trial(either, clean, write):
    for year, rain in (("2021", "700"), ("2022", "900")):
        either.import_files(write(clean.assign(year=year, rain=rain)))
    assert set(either.show(season="2022")["trials"]["rain"]) == {"900"}
    assert set(either.list()["sites"]["rain"]) == {"700"}


def test_a_dry_run_says_what_would_change_and_changes_nothing(loaded, location, clean, write, dump, tmp_path):
    before, path = dump(location), write(clean.assign(year="2022"))
    changes = loaded.import_files(path, experiment="e", dry_run=True)["changes"].set_index("what")["added"]
    assert (changes["trials"], changes["plots"], dump(location)) == (5, 60, before)
    Archive(tmp_path / "new.db").import_files(path, dry_run=True)
    assert not (tmp_path / "new.db").exists()


def test_one_bad_file_stops_the_good_one_beside_it(loaded, location, clean, write, dump):
    before = dump(location)
    with pytest.raises(RecdomError):
        loaded.import_files(
            write(clean.assign(year="2022"), "new.csv"),
            write(clean.assign(**{"yield": "1"}), "old.csv"),
            experiment="e",
        )
    assert dump(location) == before


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_plots_export_and_import_back_to_the_same_data(either, clean, write, tmp_path, suffix):
    plots = pd.concat([clean.assign(N="-N"), clean.assign(N="=1+1")], ignore_index=True).rename(
        columns={"yield": "yield (t/ha)"}
    )
    plots = plots.assign(soil=plots["site"].str[0], height=(plots.index / 7).where(plots["site"] != "NA"))
    either.import_files(write(plots), experiment="e", factor=["N", "treatment"], whole_plot="N")
    either.mark("e", "-N / Local", check=True)
    either.exclude(reason="@goats", site="007", plot="2", trait="yield")
    either.export("e", tmp_path / f"out.{suffix}")
    again = Archive(tmp_path / "again.db")
    again.import_files(tmp_path / f"out.{suffix}")
    for table in ("plots", "treatments", "sites", "traits", "exclusions"):
        pd.testing.assert_frame_equal(again.show("e", table)[table], either.show("e", table)[table])
    pd.testing.assert_frame_equal(again.contrasts()["contrasts"], either.contrasts()["contrasts"])


def test_an_export_coming_back_adds_no_exclusions(loaded, tmp_path):
    loaded.exclude(reason="seed", site="007", treatment="Local")
    loaded.export("e", tmp_path / "out.csv")
    assert "nothing changed" in loaded.import_files(tmp_path / "out.csv").sentences[0]
    loaded.exclude(reason="goats", site="007", block="1", treatment="Local")
    assert loaded.include(site="007", treatment="Local")["exclusions"].empty


@pytest.mark.parametrize("experiment", ["tillage", "factors"])
@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_means_and_effects_export_and_import_back(mead, archive, tmp_path, experiment, suffix):
    mead.export(experiment, tmp_path / f"out.{suffix}")
    archive.import_files(*tmp_path.glob("out*"))
    pd.testing.assert_frame_equal(archive.contrasts(experiment)["contrasts"], mead.contrasts(experiment)["contrasts"])


def test_a_template_once_filled_in_imports(archive, tmp_path):
    from openpyxl import load_workbook

    path = tmp_path / "book.xlsx"
    archive.template(path, site=["007", "b"], treatment=["x", "y"], blocks=2, season="2024")
    book = load_workbook(path)
    for row in range(2, 10):
        book["plots"].cell(row, 5, row**2 / 10)
    book.save(path)
    archive.import_files(path)
    assert archive.anova()["trials"][["site", "season", "plots"]].to_numpy().tolist() == [
        ["007", "2024", 4],
        ["b", "2024", 4],
    ]
    with pytest.raises(RecdomError, match="never overwritten"):
        archive.template(path, force=True)
