"""Formulas, contrasts and errors from outside."""

import numpy as np
import pandas as pd
import pytest

from recdom_db import RecdomError


def test_a_formula_is_worked_plot_by_plot_before_the_anova(either, simulate, write):
    plots = (
        simulate(seasons=1, sites=3)
        .rename(columns={"yield": "beans"})
        .assign(maize=np.random.default_rng(0).normal(9, 1, 36))
    )
    plots.loc[5, "maize"] = np.nan
    either.import_files(write(plots.assign(total=3 * plots["beans"] + plots["maize"])), experiment="e")
    either.define("e", "index", formula="3*beans + maize")
    for trait in ("3*beans + maize", "index"):
        pd.testing.assert_frame_equal(
            either.anova(trait=trait)["trials"], either.anova(trait="total", table="trials")["trials"]
        )
    with pytest.raises(RecdomError, match="Say which trait"):
        either.anova()


def test_a_defined_set_of_contrasts_survives_a_renaming(either, samples):
    either.import_files(samples / "clean.csv", experiment="e")
    either.define("e", "set", contrast=['hybrid = ("H-513" + "DK 8031")/2 - Local'])
    either.rename("treatment", "Local", "Farmer's")
    means = either.means()["means"].pivot(index="site", columns="treatment", values="mean")
    found = either.contrasts(contrast="set")["contrasts"].set_index("site")["estimate"]
    np.testing.assert_allclose(found[means.index], (means["H-513"] + means["DK 8031"]) / 2 - means["Farmer's"])


def test_a_contrast_that_a_trial_cannot_estimate_says_so(archive, clean, write):
    archive.import_files(write(clean[(clean["site"] != "007") | (clean["treatment"] != "H-513")]))
    rows = archive.contrasts(check="Local")["contrasts"].query("note != ''")
    assert rows[["site", "contrast", "note"]].to_numpy().tolist() == [["007", "H-513 - Local", "not estimable"]]


def test_unreplicated_farms_are_tested_only_with_an_error_from_outside(archive, simulate, write):
    archive.import_files(write(simulate(seasons=1, blocks=1)))
    assert archive.anova()["trials"]["ems"].isna().all()
    plain, given = archive.validate(), archive.validate(error=0.09, error_df=30)
    assert plain["sites"]["p"].isna().all() and plain["sites"]["p_spread"].notna().any()
    assert any("No test against plot error" in sentence for sentence in plain.sentences)
    assert given["sites"]["p"].notna().any() and any("the one that you gave" in note for note in given.left_out)
    assert set(archive.anova(error=0.09, error_df=30)["trials"]["error_source"]) == {"given"}


def test_copied_means_never_become_a_precision(archive, samples):
    archive.import_files(samples / "flag-means-copied.csv")
    assert archive.means()["means"].query("site == '007'")["se"].isna().all()


def test_a_local_check_is_in_the_anova_but_in_no_profile(archive, simulate, write):
    plots = simulate(seasons=2)
    archive.import_files(write(plots.replace({"T5": "LOCAL CHECK"})))
    assert set(archive.anova()["trials"]["treatments"]) == {6}
    assert set(archive.distances()["distances"]["shared"]) == {5}
    assert "above LOCAL CHECK" in " ".join(archive.recommend(check="LOCAL CHECK").sentences)


def test_no_error_is_pooled_where_no_factor_varies(archive, simulate, write):
    plots = simulate(seasons=1, blocks=1).query("treatment == 'T0'").drop(columns="treatment").assign(N=0, P=0)
    archive.import_files(write(plots), factor=["N", "P"])
    with pytest.raises(RecdomError, match="needs interactions"):
        archive.validate(error="pool")


@pytest.mark.parametrize(("name", "other"), [("yield", "altura"), ("rendimiento", "altura"), ("grain yld", "height")])
def test_a_yield_in_any_known_language_is_the_default_trait(archive, simulate, name, other):
    plots = simulate(seasons=1, sites=3).rename(columns={"yield": name})
    archive.import_files(plots.assign(**{other: plots[name] * 20 + 1}), experiment="e")
    assert archive.anova().settings["trait"] == name
