"""The combined analysis and the trend, against R and against simulated truth."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from numpy.testing import assert_allclose

from recdom_db import Archive, RecdomError
from recdom_db.stats.series.forecast import sampling


def test_the_variances_their_tests_and_the_heritability_are_lme4s(archive, from_r):
    archive.import_files(from_r("gapped"), experiment="e")
    result = archive.interaction()
    found, expected = result["variances"], from_r("components")
    assert list(found["source"])[:3] == ["treatment", "site × treatment", "season × treatment"]
    assert_allclose(found["variance"], expected["variance"], rtol=2e-3)
    assert_allclose(found["chi_square"], expected["chi_square"], rtol=1e-3)
    # R's are from the expected information, and these from the average.
    assert_allclose(found["se"], expected["se"], rtol=0.15)
    assert_allclose(result["heritability"]["heritability"], expected["heritability"][0], rtol=1e-3)


def test_known_errors_are_kept_out_of_the_interaction(archive, series):
    archive.import_files(series(entries=60, sites=8, seasons=4)[0], experiment="e")
    found = archive.interaction()["variances"].set_index("source")
    truth = [4, 1, 0.25, 1]
    assert (np.abs(found["variance"][:4] - truth) < 2.5 * found["se"][:4]).all() and (found["p"][:4] < 0.001).all()
    assert_allclose(found["variance"][4:], [1.5**2 / 2, 1.5**2], rtol=0.07)


def test_a_variance_that_is_not_there_is_seldom_found(tmp_path, series):
    p = []
    for seed in range(30):
        archive = Archive(tmp_path / f"{seed}.db")
        archive.import_files(series(8, 4, 3, seed, lasting=np.zeros((4, 4)))[0], experiment="e")
        p.append(archive.interaction()["variances"]["p"][1])
    assert np.sum(np.less(p, 0.05)) <= 4 and 8 <= p.count(1) <= 22


def test_ammi_gge_and_the_measures_of_stability_are_those_of_svd(archive, from_r):
    archive.import_files(from_r("plots"), experiment="e")
    result = archive.interaction()
    axes = from_r("axes")
    assert_allclose(result["axes"]["ss"], axes["ss"], rtol=1e-8)
    assert_allclose(result["axes"]["p"], axes["p"], atol=0.1)  # R's draws have equal errors, which are known.
    assert_allclose(result["axes"]["p_rest"], axes["p_rest"], rtol=1e-6)
    winners = result["winners"].sort_values("site")
    assert list(winners["treatment"]) == list(from_r("winners")["treatment"])
    assert_allclose(winners["gain"], from_r("winners")["gain"])
    expected = from_r("stability").set_index("treatment")
    found = result["stability"].set_index("treatment").loc[expected.index, expected.columns]
    assert_allclose(found, expected, rtol=1e-7)


def test_where_less_is_better_the_lowest_wins(archive, from_r):
    plots = from_r("plots")
    archive.import_files(plots.assign(rust=100 - plots.pop("yield")), experiment="e")
    assert list(archive.interaction()["winners"].sort_values("site")["treatment"]) == list(
        from_r("winners")["treatment"]
    )


def test_unequal_errors_and_missing_cells_make_no_axis(tmp_path, series):
    p = []
    for seed in range(40):
        plots, _ = series(12, 6, 1, seed, lasting=np.zeros((6, 6)))
        rng = np.random.default_rng(1000 + seed)  # Not the stream that made the plots.
        plots["yield"] += rng.normal(0, 6, len(plots)) * (plots["site"] == "S0")
        archive = Archive(tmp_path / f"{seed}.db")
        archive.import_files(plots[np.repeat(rng.random(72) > 0.1, 2)], experiment="e")
        p.append(archive.interaction()["axes"]["p"][0])
    assert np.sum(np.less(p, 0.05)) <= 5


def test_the_forecasts_in_empty_cells_make_no_axis(tmp_path, series):
    p = []
    for seed in range(16):
        plots, _ = series(20, 10, 3, seed)
        is_sown = np.random.default_rng(1000 + seed).random((10, 20)) > 0.3
        archive = Archive(tmp_path / f"{seed}.db")
        archive.import_files(plots[np.tile(np.repeat(is_sown, 2), 3)], experiment="e")
        p.append(archive.interaction()["axes"]["p"][0])
    assert np.sum(np.less(p, 0.05)) <= 2 and np.median(p) > 0.25


def test_the_table_is_freed_of_the_seasons_that_an_entry_missed_and_says_what_it_lacks(archive, series):
    plots, truth = series(seasons=4, noise=0.05)
    plots["yield"] += 30 * (plots["season"] == 2020)
    is_lost = (plots["entry"] < "V004") & (plots["season"] == 2020) & (plots["site"] < "S3")
    is_lost |= (plots["entry"] == "V005") & (plots["site"] == "S1") | (plots["entry"] == "V011") & (
        plots["site"] > "S1"
    )
    archive.import_files(plots[~is_lost], experiment="e")
    result = archive.interaction()
    table = result["means"].query("trials > 0").pivot(index="treatment", columns="site", values="mean")
    errors = table - truth.iloc[:11].to_numpy()
    errors -= errors.mean()
    assert errors.sub(errors.mean(axis=1), axis=0).abs().max(axis=None) < 0.2
    assert "1 cell (2%) filled in" in " ".join(result.sentences) and "their sites: V011." in " ".join(result.left_out)


def test_a_large_series_is_sampled_and_says_so(archive, series, monkeypatch):
    monkeypatch.setattr(sampling, "_MOST_PAIRS", 50_000)
    archive.import_files(series(20, 20, 4)[0], experiment="e")
    result = archive.interaction()
    assert "of the 80 trials" in result.left_out[0] and len(result["winners"]) == 20


@pytest.mark.parametrize(("kind", "entries"), [("gge", 18), ("ammi", 150), ("mean-stability", 18)])
def test_a_biplot_labels_every_entry_or_says_which_it_leaves_out(archive, series, kind, entries):
    archive.import_files(series(entries, seasons=1)[0], experiment="e")
    texts = [each.get_text() for each in archive.figure(kind=kind, output=None).findobj(Text)]
    labelled = [text for text in texts if text.startswith("V")]
    note = " ".join(next((text for text in texts if text.startswith("No room")), "").split())
    unnamed = int(note.split()[-2]) if note.endswith("more.") else 0
    assert len(labelled) + note.count("V") + unnamed >= entries and bool(note) == (entries > 100)


def test_the_trend_is_lme4s(archive, from_r):
    archive.import_files(from_r("gapped"), experiment="e")
    result = archive.trend()
    found, expected = result["trend"].iloc[:2], from_r("trend")
    # lme4 compares between trials too. That moves its slopes by up to half a standard error, and narrows the second.
    assert_allclose(found["change"], expected["change"], atol=0.1)
    assert_allclose((found["high"] - found["low"]) / 2 / [2.05, 2.31], from_r("trend_within")["se"], rtol=0.1)
    assert result["trend"]["change"][2] == pytest.approx(found["change"].sum())
    assert list(result["seasons"]["new"]) == [3] * 10


def test_the_trends_intervals_hold_the_truth(tmp_path, series):
    """The first season's varieties are ten years old."""
    held = []
    for seed in range(20):
        plots, _ = series(8, 4, 8, seed, new_entries=True)
        first = plots.groupby("entry")["season"].transform("min")
        plots["yield"] += 0.7 * (first - 2020).where(first > 2020, -10) - 0.3 * (plots["season"] - 2020)
        archive = Archive(tmp_path / f"{seed}.db")
        archive.import_files(plots, experiment="e")
        found = archive.trend()["trend"]
        held.append((found["low"] < [0.7, -0.3, 0.4]) & (found["high"] > [0.7, -0.3, 0.4]))
    assert (pd.DataFrame(held).sum() >= 17).all()


def test_a_trend_with_no_new_varieties_is_not_divided_and_one_needs_years(archive, series):
    plots, _ = series(seasons=5)
    archive.import_files(plots, experiment="e")
    assert list(archive.trend("e")["trend"]["source"]) == ["all causes"]
    with pytest.raises(RecdomError, match="in 4 years, and these are of 3"):
        archive.trend("e", last=3)
    archive.import_files(plots.assign(season=plots["season"].map(dict(enumerate("abcde", 2020)))), experiment="f")
    with pytest.raises(RecdomError, match='"a" has none'):
        archive.trend("f")
