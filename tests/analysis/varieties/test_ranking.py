"""The list, and the limits and the index that decide what is advised."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from recdom_db import Archive, RecdomError
from recdom_db.model.traits import is_harm


def overall(archive, **options):
    return archive.rank(**options)["ranking"].query("domain == 'all'").set_index("treatment")


def test_the_intervals_hold_the_truth_and_the_chances_come_true(tmp_path, series):
    found = []
    for seed in range(12):
        plots, truth = series(20, 5, 2, seed, new_entries=True)
        archive = Archive(tmp_path / f"{seed}.db")
        archive.import_files(plots, experiment="e")
        rows = overall(archive, check=["V010", "V011"]).drop(["V010", "V011"])
        true = truth.mean(axis=1)
        found.append(rows.assign(true=true - true[["V010", "V011"]].mean()))
    rows = pd.concat(found)
    assert 0.9 <= ((rows["true"] - rows["gain"]).abs() < rows["high"] - rows["mean"]).mean() <= 0.995
    sure = rows[(rows["chance"] - 0.5).abs().between(0.1, 0.45)]
    expected = np.maximum(sure["chance"], 1 - sure["chance"]).mean()
    assert ((sure["true"] > 0) == (sure["chance"] > 0.5)).mean() == pytest.approx(expected, abs=0.1)


def test_the_list_agrees_with_the_advice_and_counts_what_was_sown(archive, series):
    plots, _ = series(seasons=3, new_entries=True)
    plots = plots[(plots["entry"] != "V023") | (plots["site"] < "S2")]
    archive.import_files(plots, experiment="e")
    rows = overall(archive, check="V012")
    sown = plots.drop_duplicates(["entry", "site", "season"]).groupby("entry")["season"].agg(["size", "nunique"])
    assert_allclose(rows[["trials", "seasons"]], sown.loc[rows.index])
    assert list(rows["rank"]) == list(range(1, 13)) and rows["mean"].is_monotonic_decreasing
    assert_allclose(rows["percent"], 100 * rows["mean"] / rows["mean"]["V012"])
    assert rows["note"]["V023"] == "few trials" and "check" in rows["note"]["V012"] and np.isnan(rows["chance"]["V012"])
    means = archive.recommend(check="V012")["means"].query("domain == 'all'").set_index("treatment")
    assert_allclose(rows[["mean", "gain"]], means.loc[rows.index, ["mean", "gain"]])
    assert len(overall(archive, all_treatments=True)) == 24 and overall(archive, last=1)["seasons"].max() == 1


def test_each_zone_has_its_own_list(archive, series):
    plots, _ = series()
    plots["yield"] += 12 * ((plots["entry"] == "V003") & (plots["site"] < "S3"))
    plots["yield"] -= 12 * ((plots["entry"] == "V003") & (plots["site"] >= "S3"))
    archive.import_files(plots.assign(zone=np.where(plots["site"] < "S3", "north", "south")), experiment="e")
    rows = archive.rank(groups_by="zone")["ranking"].query("treatment == 'V003'").set_index("domain")
    assert list(rows.index) == ["all", "north", "south"] and list(rows["trials"]) == [18, 9, 9]
    assert list(rows["rank"][1:]) == [1, 12] and rows["note"]["north"] == "advised"


def test_the_two_way_tables_are_plain_means_and_allow_for_what_was_missed(archive, series, tmp_path):
    plots, _ = series(noise=0.01)
    plots["yield"] *= np.where(plots["site"] == "S0", 3, 1)
    sown = plots[(plots["entry"] != "V005") | (plots["site"] != "S0")]
    archive.import_files(sown, experiment="e")
    result = archive.rank(check="V000")
    by_site = result["sites"].set_index(["treatment", "site"])["mean"].sort_index()
    assert_allclose(by_site, sown.groupby(["entry", "site"])["yield"].mean())
    whole = plots.groupby(["entry", "season"])["yield"].mean()
    by_season = result["seasons"].set_index(["treatment", "season"])["mean"].sort_index()
    assert_allclose(by_season.drop("V005"), whole.drop("V005"))
    assert_allclose(by_season["V005"], whole["V005"], rtol=0.02)
    percents = result["season_percents"].set_index(["treatment", "season"])["percent"].sort_index()
    assert_allclose(percents["V001"], 100 * whole["V001"] / whole["V000"])

    archive.report("e", tmp_path / "review.html", workbook=True, check="V000")
    header, *rows = openpyxl.load_workbook(tmp_path / "review.xlsx")["rank sites"].values
    assert header == ("treatment", *(f"S{at}" for at in range(6))) and len(rows) == 12
    assert "Each entry at each site" in (tmp_path / "review.html").read_text(encoding="utf-8")


@pytest.fixture
def graded(series):
    """Yields rise from V000 to V011. The best has most rust, and the third best has most protein by far."""
    plots, _ = series(noise=0.3, lasting=np.zeros((6, 6)))
    rng = np.random.default_rng(1)
    number = plots["entry"].str[1:].astype(int)
    plots["yield"] += number - plots.groupby("entry")["yield"].transform("mean") + 50
    plots["stem_rust"] = (2 + 5 * (number == 11) + number % 2 + rng.normal(0, 0.2, len(plots))).round(1)
    plots["protein"] = (12 + 3 * (number == 9) + rng.normal(0, 0.2, len(plots))).round(1)
    return plots


def advised(archive, **options):
    (choice,) = set(archive.recommend(**options)["advice"]["treatment"])
    assert set(archive.forecast(**options)["choices"]["treatment"]) == {choice}
    assert list(overall(archive, **options).dropna(subset="note").query("note.str.contains('advised')").index) == [
        choice
    ]
    return choice


def test_a_disease_is_ranked_the_right_way_up_until_the_archive_says_otherwise(either, graded):
    either.import_files(graded, experiment="e")
    result = either.rank(trait="stem_rust")
    assert result["ranking"]["treatment"].iloc[-1] == "V011" and "From the name" in result.left_out[0]
    assert advised(either, trait="stem_rust", more_is_better=True) == "V011"
    either.traits(more_is_better="Stem_Rust", less_is_better="yield")
    assert advised(either, trait="stem_rust") == "V011" and advised(either) == "V000"
    assert not either.rank(trait="stem_rust").left_out
    either.undo()
    assert list(either.traits()["traits"]["better"]) == ["more", "less", "more"]


@pytest.mark.parametrize("name", ["stem_rust", "LodgingScore", "Root rot (%)", "Acame de raíz", "sévérité", "FHB"])
def test_names_that_are_plainly_of_harm(name):
    assert is_harm(name)


@pytest.mark.parametrize(
    "name", ["rust resistance", "carrots", "crust", "protein", "weed control", "yield under blight"]
)
def test_names_that_are_not(name):
    assert not is_harm(name)


def test_a_limit_decides_what_is_advised_and_moves_no_figure(archive, graded):
    archive.import_files(graded, experiment="e")
    before = overall(archive)
    assert advised(archive) == "V011" and advised(archive, at_most={"stem_rust": 5}) == "V010"
    archive.traits(at_most={"stem_rust": 5})
    after = overall(archive)
    assert advised(archive) == "V010" and advised(archive, trait_alone=True) == "V011"
    assert archive.traits()["traits"].set_index("trait").loc["stem_rust", ["better", "why"]].tolist() == [
        "less",
        "by its name",
    ]
    assert after["note"]["V011"] == "fails stem_rust" and after["percent"].equals(before["percent"])
    assert "V011 would do better, but does not meet the limits" in " ".join(archive.recommend().sentences)
    assert advised(archive, at_least={"protein": 14}) == "V009"
    assert_allclose(after["protein"], graded.groupby("entry")["protein"].mean()[after.index], atol=0.1)


def test_an_entry_with_no_value_of_a_limited_trait_is_not_advised(archive, graded):
    is_scored = (graded["site"] == "S0") & (graded["season"] == 2021) & (graded["entry"] != "V010")
    archive.import_files(graded.assign(stem_rust=graded["stem_rust"].where(is_scored)), experiment="e")
    assert advised(archive, at_most={"stem_rust": 5}) == "V009"
    assert "against its limit: V010" in " ".join(archive.recommend(at_most={"stem_rust": 5}).left_out)


def test_where_nothing_meets_the_limits_there_is_a_list_and_no_advice(archive, graded):
    archive.import_files(graded, experiment="e")
    assert set(overall(archive, at_least={"protein": 20})["note"]) == {"fails protein"}
    with pytest.raises(RecdomError, match="meets the limits on protein"):
        archive.recommend(at_least={"protein": 20})


def test_the_index_weighs_standardised_traits_whatever_their_units(archive, graded):
    archive.import_files(graded.assign(milligrams=1000 * graded["protein"]), experiment="e")
    means = graded.groupby("entry")[["yield", "protein", "stem_rust"]].mean()
    expected = ((means - means.mean()) / means.std()) @ [2, 1, -0.5]
    weights = {"yield": 2, "stem_rust": 0.5}
    rows = overall(archive, index={**weights, "protein": 1})
    assert_allclose(rows["index"], 55.5 + expected[rows.index] * means["yield"].std() / 2, atol=0.4)
    assert rows["index"].is_monotonic_decreasing and advised(archive, index={**weights, "protein": 1}) == "V009"
    assert_allclose(overall(archive, index={**weights, "milligrams": 1})["index"], rows["index"], rtol=1e-4)
    archive.traits(index={"protein": 1})
    assert advised(archive) == "V009" and overall(archive, trait="stem_rust")["index"].isna().all()


def test_a_saved_analysis_goes_out_of_date_with_its_limits_and_their_data(archive, graded):
    archive.import_files(graded, experiment="e")
    states = []
    for change in (
        lambda: archive.traits(at_most={"stem_rust": 5}),
        lambda: archive.exclude(reason="mixed seed", treatment="V003", trait="stem_rust"),
        lambda: archive.exclude(reason="mixed seed", treatment="V003", trait="protein"),
    ):
        archive.track(save="x")
        change()
        states.append(archive.saved()["saved"]["state"][0] == "current")
    assert states == [False, False, True]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"at_most": "stem_rust=2,5"}, "not a number"),
        ({"at_most": "rust=2"}, "stem_rust"),
        ({"at_most": "protein=2", "at_least": "protein=3"}, "Change one of the limits"),
        ({"index": "protein=-1"}, "zero or more"),
    ],
)
def test_a_goal_that_makes_no_sense_is_refused_and_not_stored(archive, graded, options, message):
    archive.import_files(graded, experiment="e")
    for command in (archive.traits, archive.rank):
        with pytest.raises(RecdomError, match=message):
            command(**options)
    assert len(archive.history()["changes"]) == 1


def test_a_season_counts_the_treatments_of_all_its_trials(archive, series, tmp_path):
    plots, _ = series(seasons=2)
    archive.import_files(
        plots[np.where(plots["site"] < "S3", plots["entry"] < "V008", plots["entry"] > "V003")], experiment="e"
    )
    assert list(archive.show()["seasons"]["treatments"]) == [12, 12]
    archive.report("e", tmp_path / "review.html", section="evidence")
    table = (tmp_path / "review.html").read_text(encoding="utf-8").partition("The seasons")[2].partition("</table>")[0]
    assert table.count(">12<") == 2
