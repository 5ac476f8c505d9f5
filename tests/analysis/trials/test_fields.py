"""Spatial analysis, on simulated fields whose patches and stripes do not follow its model."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.ndimage import gaussian_filter

from recdom_db import RecdomError
from recdom_db.stats.trial import anova


def reference(name):
    table = pd.read_csv(Path(__file__).parent / "reference" / f"{name}.csv")
    return table[table.pop("design") == "field"].dropna(axis=1, how="all")


def fields(sites, patches=5.0, seed=1):
    """Three blocks of 24 entries on 9 rows of 8, with no true differences."""
    rng = np.random.default_rng(seed)
    site, row, column = np.indices((sites, 9, 8)).reshape(3, -1)
    soil = patches * gaussian_filter(rng.normal(size=(sites, 9, 8)), (0, 1.5, 1.5)).ravel() + patches / 10 * (
        column % 2
    )
    entries = rng.random((sites * 3, 24)).argsort(axis=1).ravel()
    places = {"site": site, "block": row // 3 + 1, "row": row + 1, "col": column + 1}
    return pd.DataFrame({**places, "entry": entries, "yield": 30 + soil + rng.normal(size=len(site))})


def means(archive, name="e", **options):
    return archive.means(name, **options)["means"][["mean", "se"]]


def test_the_fit_is_the_one_that_r_finds_by_brute_force(archive):
    archive.import_files(reference("plots"), experiment="e", site="x")
    found = means(archive)["mean"].to_numpy()
    expected = reference("means")["mean"].to_numpy()
    assert_allclose(found - found.mean(), expected - expected.mean(), atol=0.02)
    parameters = reference("fields")
    assert_allclose(archive.anova()["fields"][list(parameters)], parameters, rtol=0.12)


@pytest.mark.parametrize(("patches", "low", "high"), [(8, 0.4, 0.7), (0, 0.95, 1.12)], ids=["patchy", "even"])
def test_the_means_gain_on_a_patchy_field_lose_little_on_an_even_one_and_have_honest_errors(
    archive, patches, low, high
):
    archive.import_files(fields(80, patches), experiment="e")
    actual, plain = (
        archive.means(spatial=model)["means"].groupby("site")["mean"].var().mean() for model in ("trend", "off")
    )
    assert low < actual / plain < high
    assert (archive.anova()["trials"]["sed"] ** 2 / 2).mean() == pytest.approx(actual, rel=0.1)


def test_a_domain_is_tested_by_the_classical_analysis_and_its_sites_by_the_spatial_one(archive):
    archive.import_files(fields(5), experiment="e")
    spatial, classical = (archive.validate(groups="all", spatial=model) for model in ("trend", "off"))
    assert_allclose(spatial["domains"]["p"], classical["domains"]["p"])
    assert not np.allclose(spatial["sites"]["p"], classical["sites"]["p"], rtol=0.01)


def test_rows_and_columns_added_later_change_the_means_and_leave_the_ems(archive):
    plots = fields(2, patches=10)
    archive.import_files(plots.drop(columns=["row", "col"]), experiment="e")
    before = archive.anova()
    plain = means(archive)
    archive.import_files(plots.drop(columns="yield"), experiment="e")
    after = archive.anova()
    pd.testing.assert_frame_equal(after["terms"], before["terms"])
    assert_allclose(after["fields"]["plain_sed"], before["trials"]["sed"])
    assert (after["trials"]["sed"] < before["trials"]["sed"]).all()
    assert_allclose(means(archive, spatial="off"), plain)
    archive.undo()
    assert_allclose(means(archive), plain)


def test_rows_and_columns_that_were_stored_as_traits_become_places(archive):
    archive.import_files(fields(2), experiment="e", trait=["row", "col"])
    assert "fields" not in archive.anova()
    archive.import_files(fields(2), experiment="e")
    assert list(archive.show()["traits"]["trait"]) == ["yield"]
    assert len(archive.anova()["fields"]) == 2


def test_the_stored_analysis_is_the_one_made_afresh(archive):
    archive.import_files(fields(3), experiment="e")
    pd.testing.assert_frame_equal(archive.anova(table="trials")["trials"], archive.anova()["trials"])
    assert_allclose(means(archive, trait="yield * 1"), means(archive))


@pytest.mark.parametrize(
    "written",
    [
        lambda plots: plots.assign(row="R" + plots["row"].astype(str), col=[chr(64 + at) for at in plots["col"]]),
        lambda plots: plots.assign(row=plots["row"] * 7.5, col=plots["col"] * 0.75 + 100),
        lambda plots: plots.rename(columns={"row": "Y", "col": "X"}),
        lambda plots: plots.rename(columns={"row": "Range", "col": "Row"}),
        lambda plots: plots.assign(col=np.array(["I", "II", "III", "IV", "V", "VI", "VII", "VIII"])[plots["col"] - 1]),
        lambda plots: plots.assign(row=20 - plots["row"]),
    ],
    ids=["codes", "metres", "x and y", "turned", "roman", "mirrored"],
)
def test_places_can_be_written_in_any_usual_way(archive, written):
    archive.import_files(fields(1), experiment="e")
    archive.import_files(written(fields(1)), experiment="other")
    assert_allclose(means(archive, "other"), means(archive), rtol=1e-5)


@pytest.mark.parametrize("angle", [0, 0.5])
def test_surveyed_places_serve_nearly_as_well_as_counted_ones(archive, angle):
    plots = fields(6, patches=12)
    archive.import_files(plots, experiment="e")
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    metres = 3 * plots[["row", "col"]].to_numpy() @ turn + np.random.default_rng(1).normal(5e5, 0.1, (len(plots), 2))
    archive.import_files(plots.drop(columns=["row", "col"]).assign(X=metres[:, 0], Y=metres[:, 1]), experiment="gps")
    counted, surveyed = (archive.anova(name)["fields"]["efficiency"].mean() for name in ("e", "gps"))
    assert surveyed == pytest.approx(counted, rel=0.25 if angle else 0.02) and counted > 2


def test_a_gap_keeps_its_width(archive):
    plots = fields(1)
    archive.import_files(plots, experiment="e")
    archive.import_files(plots.assign(col=plots["col"] + 3 * (plots["col"] > 4)), experiment="road")
    assert np.abs(means(archive, "road") - means(archive))["mean"].max() > 0.02


def test_places_that_start_again_are_fields_that_lie_far_apart(archive):
    plots = fields(1)
    far = 10_000 * plots["block"]
    archive.import_files(plots.assign(row=(plots["row"] - 1) % 3), experiment="e")
    archive.import_files(plots.assign(row=plots["row"] + far, col=plots["col"] + far), experiment="apart")
    assert_allclose(means(archive), means(archive, "apart"), rtol=1e-5)


def test_whole_plots_keep_their_own_error_in_a_field(archive):
    rng = np.random.default_rng(1)
    plots = fields(150, patches=3).drop(columns="entry")
    plots["N"] = rng.random((450, 3)).argsort(axis=1).repeat(8)
    plots["variety"] = rng.random((1350, 8)).argsort(axis=1).ravel()
    plots["yield"] += rng.normal(0, 1.5, 1350).repeat(8)
    archive.import_files(plots, experiment="e", whole_plot="N", factor="variety")
    effects = archive.contrasts()["contrasts"]
    of_whole_plots = effects[effects["contrast"].str.fullmatch("N [^×]*")]
    assert of_whole_plots["df"].median() < 8 < 30 < effects["df"].median()
    assert (of_whole_plots["p"] < 0.05).mean() == pytest.approx(0.05, abs=0.03)


def test_check_finds_a_slip_that_the_field_hides_from_the_blocks(archive):
    plots = fields(1, patches=25)
    richest = (plots["yield"] - plots.groupby("block")["yield"].transform("mean")).idxmax()
    plots.loc[richest, "yield"] -= 20
    archive.import_files(plots.assign(plot=plots.index), experiment="e")
    assert archive.check(spatial="off")["findings"].empty
    (command,) = archive.check()["findings"]["command"]
    assert f"--plot {richest} " in command


def test_check_names_plans_that_were_not_randomised_or_not_afresh(archive):
    plots = fields(5).assign(block=lambda own: own["row"])
    rng = np.random.default_rng(1)
    plans = [
        np.tile(np.arange(8), 9),
        *[rng.random((9, 8)).argsort().ravel()] * 3,
        rng.random((9, 8)).argsort().ravel(),
    ]
    archive.import_files(plots.assign(entry=np.concatenate(plans)), experiment="e")
    found = archive.check()["findings"].set_index("kind")["message"]
    assert list(found.index) == ["not randomised", "shared plan"]
    assert "column at 0." in found.iloc[0] and "places at 1, 2 and 3." in found.iloc[1]


def test_a_trial_that_is_too_small_or_too_large_is_named(archive, monkeypatch):
    small = pd.DataFrame({"block": np.repeat([1, 2], 4), "col": [1, 2, 3, 4] * 2, "entry": list("abcdbadc")})
    archive.import_files(small.assign(row=small["block"], **{"yield": np.arange(8) ** 2}), experiment="e", site="plot")
    archive.import_files(fields(1), experiment="e")
    monkeypatch.setattr(anova, "MOST_TREND_PLOTS", 50)
    monkeypatch.setattr("recdom_db.analysis.study.MOST_TREND_PLOTS", 50)
    unused, without_trend = archive.means().left_out
    assert "no use of the rows and columns at plot," in unused and "for no trend, at 0." in without_trend
    assert_allclose(means(archive), means(archive, spatial="rows-columns"))


def test_the_figure_shows_each_plot_as_the_sum_of_its_parts(archive, tmp_path):
    plots = fields(2).drop(index=[3, 40])
    archive.import_files(plots, experiment="e")
    with pytest.raises(RecdomError, match="--site"):
        archive.figure(kind="field", output=None)
    figure = archive.figure(kind="field", site="0", output=tmp_path / "field.svg")
    value, trend, residual = (axes.collections[0] for axes in figure.axes[:3])
    column, row = np.array([path.vertices[:4].mean(axis=0) for path in value.get_paths()]).T + 1
    drawn = plots[plots["site"] == 0].set_index(["row", "col"]).loc[list(zip(row, column, strict=True))]
    assert_allclose(value.get_array(), drawn["yield"])
    of_entries = means(archive, site="0")["mean"].to_numpy()[drawn["entry"]]
    assert_allclose(of_entries + trend.get_array() + residual.get_array(), drawn["yield"])
    assert trend.get_array().std() > residual.get_array().std()
    assert "trend of the field" in re.findall(r">([^<>]+)</text>", (tmp_path / "field.svg").read_text(encoding="utf-8"))


def test_the_review_says_that_it_allowed_for_the_field(archive, tmp_path):
    archive.import_files(fields(4), experiment="e")
    archive.report("e", tmp_path / "review.html", section="methods")
    assert "autoregressive" in (tmp_path / "review.html").read_text(encoding="utf-8")
