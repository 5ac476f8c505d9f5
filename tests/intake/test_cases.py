"""Made-up files, each of a kind that is easily misread. The error mean squares are R's."""

import tracemalloc
from pathlib import Path

import pandas as pd
import pytest

from recdom_db import Archive, RecdomError

CASES = Path(__file__).parent / "cases"


@pytest.fixture
def load(archive):
    return lambda name, **options: archive.import_files(CASES / name, experiment="e", **options)


def plots_of(archive, trait=None):
    return archive.show(table="plots", trait=trait)["plots"]


def means_of(archive, trait=None, **options):
    return archive.means(trait=trait, **options)["means"]


def sizes(archive, *tables):
    shown = archive.show()
    return [len(shown[table]) for table in tables]


# Values


def test_composed_traits_stay_apart(archive, load):
    load("breedbase-composed.csv")
    given = pd.read_csv(CASES / "breedbase-composed.csv")
    for month in (3, 9):
        expected = given.filter(like=f"month {month}").iloc[:, 0].groupby(given["germplasmName"]).mean()
        assert list(means_of(archive, f"plant height month {month}")["mean"]) == pytest.approx(list(expected))


@pytest.mark.parametrize(("name", "ems"), [("breedbase-treatment.csv", 0.036), ("bms-factor.xls", 0.044)])
def test_a_treatment_factor_is_no_trait(archive, load, name, ems):
    load(name)
    assert sizes(archive, "treatments", "traits") == [6, 1]
    assert archive.anova()["trials"]["ems"].item() == pytest.approx(ems, abs=0.001)


def test_each_round_of_readings_is_kept(archive, load):
    load("breedbase-all-values.csv")
    first, second = (means_of(archive, f"fresh root yield 2023-0{month}-01")["mean"] for month in (5, 6))
    assert first.between(20, 21).all() and second.between(40, 41).all()


def test_two_years_of_one_crop_season_are_two_seasons(archive, load):
    load("bms-2022.xls")
    load("bms-2023.xls")
    assert [label[:4] for label in archive.show()["seasons"]["season"]] == ["2022", "2023"]


def test_a_trait_scored_in_one_replicate_is_a_trait(archive, load):
    load("one-rep-trait-1.csv")
    load("one-rep-trait-2.csv")
    assert sorted(means_of(archive, "days to heading")["mean"].round()) == [60, 61, 62, 63, 70, 71, 72, 73]


def test_replace_removes_the_row_that_a_corrected_file_lacks(archive, load):
    load("stray-row.csv")
    assert "1 stored value that the file lacks" in load("stray-row-corrected.csv").left_out[0]
    assert "1 plot removed" in load("stray-row-corrected.csv", replace=True).sentences[0]
    assert means_of(archive)["mean"].iloc[0] == pytest.approx((6.59 + 5.82) / 2)


def test_a_file_of_heights_never_removes_yields(archive, load):
    load("stray-row-corrected.csv")
    before = means_of(archive)
    load("height-misspelt.csv", replace=True)
    pd.testing.assert_frame_equal(means_of(archive, "yield"), before)


def test_an_alias_never_pools_two_labels_of_one_file(archive, load):
    load("alias-2020.csv")
    archive.rename("treatment", "T2", "T3")
    with pytest.raises(RecdomError, match="recdom aliases e --drop T2"):
        load("alias-2021.csv")
    archive.aliases("e", drop="T2")
    load("alias-2021.csv")
    assert means_of(archive, season=2021)["treatment"].nunique() == 4


def test_text_in_a_workbook_follows_the_sheets_decimal_mark(archive, load):
    load("text-numbers.xlsx", trait="biomass")
    assert means_of(archive, "biomass")["mean"].max() >= 1964 and means_of(archive, "yield")["mean"].max() < 10


def test_a_hidden_sheet_is_passed_over_and_named(archive, load):
    assert list(load("hidden-sheet.xlsx")["passed_over"]["in"]) == ["Example"]
    assert set(means_of(archive)["site"]) == {"Embu"}


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("merged-value.xlsx", 'row 3, column "yield": the value is merged'),
        ("error-cells.xlsx", 'row 3, column "yield": the formula gives #REF!'),
        ("formula-without-value.xlsx", "Open the workbook in a spreadsheet, and save it"),
    ],
)
def test_a_doubtful_cell_is_refused(load, name, cause):
    with pytest.raises(RecdomError, match=cause) as refusal:
        load(name)
    assert "#N/A" not in str(refusal.value) and "#DIV/0!" not in str(refusal.value)


def test_a_percent_is_stored_as_it_is_shown(archive, load):
    load("percent.xlsx")
    assert means_of(archive, "moisture")["mean"].between(10, 20).all()


def test_a_real_minus_nine_comes_back_from_an_export(archive, load, tmp_path):
    load("minus-nine.csv", missing="NA", trait="tmin")
    archive.export(output=tmp_path / "out.csv")
    other = Archive(tmp_path / "other.db")
    other.import_files(tmp_path / "out.csv")
    pd.testing.assert_frame_equal(plots_of(other), plots_of(archive))
    assert (plots_of(other).select_dtypes("number") == -9).any(axis=None)


# Roles


def test_a_column_that_tells_a_trials_plots_apart_is_offered_as_the_treatment(archive, load):
    with pytest.raises(RecdomError, match="treatment=fungicide"):
        load("cultivar-and-fungicide.csv")
    load("cultivar-and-fungicide.csv", column="treatment=fungicide")
    means = means_of(archive).groupby("treatment")["mean"].mean()
    assert sizes(archive, "treatments") == [4]
    assert archive.recommend()["advice"]["treatment"].item() == "FungC"
    assert means["FungC"] - means.mean() == pytest.approx(0.52, abs=0.01)


@pytest.mark.parametrize(("name", "expected"), [("portuguese.csv", [3, 3]), ("one-site.csv", [1, 4])])
def test_traits_are_not_taken_for_sites(archive, load, name, expected):
    load(name)
    assert sizes(archive, "sites", "traits") == expected


def test_site_ids_that_start_again_are_asked_about(archive, load):
    with pytest.raises(RecdomError, match="site=Location"):
        load("site-ids-restart.csv")
    load("site-ids-restart.csv", column="site=Location")
    assert sizes(archive, "sites") == [4]


def test_a_site_in_one_year_is_not_the_site(archive, load):
    load("env-and-location.csv")
    assert sizes(archive, "sites", "seasons") == [3, 2]


def test_a_dragged_year_is_one_finding(archive, load):
    load("dragged-year.csv")
    findings = archive.check()["findings"]
    assert list(findings["kind"]) == ["dragged label"]
    assert 'season counts up from "2021" to "2032"' in findings["message"].item()


# Ordinary files


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("breedbase-timestamps.csv", [1, 3, 2]),
        ("nursery-rust-RawData.xls", [1, 4, 1]),
        ("carob-wheat.csv", [2, 3, 1]),
        ("kobo.csv", [2, 3, 1]),
        ("merged-header.xlsx", [1, 3, 1]),
        ("yield-class.csv", [3, 4, 1]),
        ("means-with-mse.csv", [4, 3, 1]),
        ("fieldhub-split-plot.csv", [1, 6, 1]),
    ],
)
def test_an_ordinary_file_needs_no_options(archive, load, name, expected):
    load(name)
    assert sizes(archive, "trials", "treatments", "traits") == expected


def test_a_stray_cell_costs_little_memory(load):
    tracemalloc.start()
    result = load("stray-cell.xlsx")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6
    assert list(result["passed_over"]["cells"]) == [1]
