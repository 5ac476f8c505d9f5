"""Every design against R, from the file to the table. reference/designs.R simulated the trials and analysed them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from recdom_db import RecdomError

STRIPS = {"strip": ["A", "B"]}
SPLITS = {"whole_plot": "A", "sub_plot": "B", "factor": "C"}
LINES = {"spatial": "rows-columns"}
STAND = {"covariate": "stand"}
DESIGNS = {
    "strip": ("strip plot", STRIPS, {}),
    "strip_lost": ("strip plot", STRIPS, {}),
    "split_split": ("split-split plot", SPLITS, {}),
    "split_split_lost": ("split-split plot", SPLITS, {}),
    "strip_split": ("strip plot", {**STRIPS, "factor": "C"}, {}),
    "latin": ("Latin square", {}, {"spatial": "off"}),
    "latin_lost": ("Latin square", {}, {"spatial": "off"}),
    "row_column": ("row-column", {}, {"spatial": "off"}),
    "p_rep": ("partially replicated", {}, LINES),
    "sets": ("lattice", {}, {}),
    "covariate": ("complete blocks", {"factor": ["A", "B"]}, STAND),
    "split_covariate": ("split plot", {"whole_plot": "A", "factor": "B"}, STAND),
    "factorial_lost": ("complete blocks", {"factor": ["A", "B"]}, {}),
    "field": ("complete blocks", {}, {}),
}


def reference(name, design=None):
    table = pd.read_csv(Path(__file__).parent / "reference" / f"{name}.csv")
    return table if design is None else table[table.pop("design") == design].dropna(axis=1, how="all")


def designs_in(name):
    return [design for design in reference(name)["design"].unique() if design != "field"]


@pytest.fixture
def load(archive):
    """Imports a design's trial, and returns the options with which R analysed it."""

    def load(design, plots=None, **more):
        _, imported, analysed = DESIGNS[design]
        plots = reference("plots", design) if plots is None else plots
        archive.import_files(plots, **({"experiment": "e", "site": "x"} | imported | more))
        return analysed

    return load


@pytest.mark.parametrize("design", DESIGNS)
def test_the_design_is_named(archive, load, design):
    assert list(archive.anova(**load(design))["trials"]["design"]) == [DESIGNS[design][0]]


@pytest.mark.parametrize("design", designs_in("means"))
def test_means_and_standard_errors_are_those_of_emmeans(archive, load, design):
    found = archive.means(**load(design))["means"].set_index("treatment")
    expected = reference("means", design).set_index("treatment")
    assert_allclose(found.loc[expected.index, ["mean", "se"]], expected, rtol=2e-5)


@pytest.mark.parametrize("design", designs_in("contrasts"))
def test_a_contrast_across_all_strata_has_satterthwaites_df(archive, load, design):
    first, *_, last = reference("means", design)["treatment"]
    found = archive.contrasts(contrast=f"c = {last} - {first}", **load(design))["contrasts"]
    expected = reference("contrasts", design)
    assert_allclose(found[["estimate", "se"]], expected[["estimate", "se"]], rtol=1e-4)
    # lmerTest uses the observed information, and recdom the expected. They agree exactly only with balance.
    assert_allclose(found["df"], expected["df"], rtol=1e-4 if design in ("strip", "split_split") else 0.1)


@pytest.mark.parametrize("design", designs_in("anova"))
def test_each_factor_is_tested_as_r_tests_it(archive, load, design):
    terms = archive.anova(**load(design))["terms"]
    found = terms.set_index(terms["source"].map(lambda name: ":".join(sorted(name.split(" × ")))))
    expected = reference("anova", design).set_index("source").rename({"treatment": "treatments", "stand": "covariate"})
    assert_allclose(found.loc[expected.index, list(expected)], expected, rtol=1e-6)


@pytest.mark.parametrize("design", DESIGNS)
def test_the_df_add_up_and_the_factors_divide_their_lines(archive, load, design):
    terms = archive.anova(**load(design))["terms"]
    lines = terms[terms["part_of"].isna()].set_index("source")["df"]
    assert lines.sum() == len(reference("plots", design)) - 1
    parts = terms.groupby("part_of")["df"].sum()
    assert parts.to_dict() == lines[parts.index].to_dict()


@pytest.mark.parametrize("design", DESIGNS)
def test_an_export_imports_back_to_the_same_analysis(archive, load, tmp_path, design):
    options = load(design)
    archive.export("e", tmp_path / "plots.csv")
    archive.import_files(tmp_path / "plots.csv", experiment="again")
    for command, table in ((archive.means, "means"), (archive.anova, "terms")):
        pd.testing.assert_frame_equal(command("again", **options)[table], command("e", **options)[table])


@pytest.mark.parametrize("design", DESIGNS)
def test_the_order_of_the_rows_and_the_unit_change_nothing(archive, load, design):
    plots = reference("plots", design).sample(frac=1, random_state=1)
    load(design)
    load(design, plots.assign(**{"yield": plots["yield"] * 1e6}), experiment="grams")
    first, second = (archive.means(name)["means"][["mean", "se"]] for name in ("e", "grams"))
    assert_allclose(second / 1e6, first, rtol=1e-6)


def test_a_lost_plot_lets_no_sub_plot_effect_into_the_whole_plot_test(archive, load):
    plots = reference("plots", "split_split_lost")
    load("split_split_lost")
    load("split_split_lost", plots.assign(**{"yield": plots["yield"] + 50 * (plots["C"] == "c1")}), experiment="more")
    before, after = (archive.anova(name)["terms"].set_index("source") for name in ("e", "more"))
    upper = ["A", "B", "whole-plot error", "sub-plot error"]
    assert_allclose(after.loc[upper, ["ms", "f"]], before.loc[upper, ["ms", "f"]], rtol=1e-8)
    assert list(after.loc[["A", "B", "C"], "against"]) == ["whole-plot error", "sub-plot error", "error"]


def test_with_lost_plots_the_upper_strata_hold_their_level(archive):
    rng = np.random.default_rng(1)
    site, block, a, b = np.indices((1200, 4, 3, 3)).reshape(4, -1)
    value = 50 + 2 * rng.normal(size=(1200, 4, 3))[site, block, a] + 3 * b + rng.normal(size=len(site))
    plots = pd.DataFrame({"site": site, "block": block, "A": a, "B": b, "yield": value})
    is_lost = (block == 0) & (a == b) | (block == 1) & (a == 0) & (b > 0)
    archive.import_files(plots[~is_lost], experiment="e", whole_plot="A", factor="B")
    rates = archive.anova(table="terms")["terms"].groupby("source")["p"].agg(lambda p: (p < 0.05).mean())
    assert list(rates[["A", "B × A"]]) == pytest.approx([0.05, 0.05], abs=0.017)


def test_a_split_plot_has_the_textbook_standard_errors_of_differences(archive, load):
    load("split_covariate")
    result = archive.anova()
    whole, sub = result["terms"].set_index("source").loc[["whole-plot error", "error"], "ms"]
    found = result["differences"].set_index(["factor", "others"]).sort_index()
    across = 2 * sub + whole
    assert_allclose(found["sed"] ** 2, [2 * across / 12, 2 * whole / 12, 2 * sub / 4, 2 * sub / 12], rtol=1e-6)
    assert_allclose(found["df"], [across**2 / ((2 * sub) ** 2 / 18 + whole**2 / 6), 6, 18, 18], rtol=1e-6)
    assert result["trials"]["lsd"].isna().all()


def test_a_treatment_is_the_same_whichever_factor_is_named_first(archive):
    plots = reference("plots", "covariate").drop(columns="treatment")
    archive.import_files(plots, experiment="e", site="x", factor=["A", "B"])
    archive.import_files(plots, experiment="e", site="y", whole_plot="A", factor="B")
    assert len(archive.show()["treatments"]) == 9


def test_satellites_have_lines_of_their_own(archive):
    levels = [("n1", "p1"), ("n1", "p2"), ("n2", "p1"), ("n2", "p2"), ("", ""), ("", "")]
    plots = pd.DataFrame([(block, f"t{at}", *own) for block in (1, 2) for at, own in enumerate(levels)])
    plots.columns = ["block", "treatment", "N", "P"]
    plots["yield"] = [5, 6, 8, 9, 1, 3, 5.5, 6, 7, 10, 2, 3]
    archive.import_files(plots, experiment="e", site="x", factor=["N", "P"])
    ss = archive.anova()["terms"].set_index("source")["ss"]
    assert ss["N"] == pytest.approx((34 - 22.5) ** 2 / 8)
    assert ss["among satellites"] == pytest.approx((6 - 3) ** 2 / 4)
    assert ss["factorial against satellites"] == pytest.approx((56.5 / 8 - 9 / 4) ** 2 / (1 / 8 + 1 / 4))


def test_reported_means_have_their_factors_tested(mead):
    terms = mead.anova("tillage", site="4")["terms"].set_index("source")
    effects = mead.contrasts("tillage", site="4")["contrasts"].set_index("contrast")
    assert_allclose(terms.loc[list("ABCD"), "f"], effects.loc[list("ABCD"), "t"] ** 2)


def test_heritability_is_the_squared_correlation_of_the_means_with_the_truth(archive):
    rng = np.random.default_rng(1)
    site, rep, plot = np.indices((40, 2, 49)).reshape(3, -1)
    entry = np.where(rep, plot % 7 * 7 + plot // 7, plot)
    truth = rng.normal(size=(40, 49))
    value = 20 + truth[site, entry] + 2 * rng.normal(size=(40, 2, 7))[site, rep, plot // 7] + rng.normal(size=len(site))
    archive.import_files(
        pd.DataFrame({"site": site, "rep": rep, "block": plot // 7, "entry": entry, "yield": value}), experiment="e"
    )
    means = archive.means()["means"]["mean"].to_numpy().reshape(40, 49)
    achieved = np.mean([np.corrcoef(pair)[0, 1] ** 2 for pair in zip(means, truth, strict=True)])
    assert archive.anova()["trials"]["heritability"].mean() == pytest.approx(achieved, abs=0.04)


def test_what_a_covariate_leaves_out_is_named(archive, load):
    plots = reference("plots", "covariate")
    load("covariate", plots.assign(stand=plots["stand"].mask(plots.index == plots.index[3])))
    load("covariate", plots.drop(columns="stand"), site="uncounted")
    load("covariate", plots.assign(stand=plots["stand"] + 40 * (plots["A"] == "a1")), site="thinned")
    result = archive.means(covariate="stand")
    assert list(result["means"].groupby("site")["plots"].sum()) == [36, 36, 35]
    adjusted, lacking, unadjusted, affected = result.left_out
    assert "average stand" in adjusted and adjusted in archive.recommend(covariate="stand").left_out
    assert "1 plot, at x" in lacking and unadjusted.endswith("uncounted.") and "itself at thinned." in affected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"covariate": "yield"}, "for itself"),
        ({"covariate": "stand - stand"}, "No trial can be adjusted"),
        ({"covariate": "height"}, "height"),
        ({"spatial": "trend"}, "no rows and columns"),
    ],
)
def test_an_option_of_the_analysis_that_cannot_take_effect_is_refused(archive, load, options, message):
    load("covariate")
    for command in (archive.means, archive.anova):
        with pytest.raises(RecdomError, match=message):
            command(**options)


def test_an_analysis_with_a_covariate_goes_out_of_date_with_it(archive, load):
    plots = reference("plots", "covariate")
    for site in "xyz":
        load("covariate", site=site)
    archive.cluster(covariate="stand", method="average", k=2, save="adjusted")
    assert list(archive.saved()["saved"]["state"]) == ["current"]
    load("covariate", plots.assign(stand=plots["stand"][::-1].to_numpy()), replace=True)
    assert list(archive.saved()["saved"]["state"]) != ["current"]
