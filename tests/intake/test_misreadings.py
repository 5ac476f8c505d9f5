"""Columns and rows that look like something else."""

import numpy as np
import pandas as pd
import pytest

from recdom_db import Archive, RecdomError


def plots(treatments, header="treatment", blocks=3, **columns):
    """One site, with these treatments and these values of other columns in every block."""
    block = pd.DataFrame({header: treatments, **columns})
    table = pd.concat([block.assign(site="Ana", rep=rep + 1) for rep in range(blocks)], ignore_index=True)
    return table.assign(**{"yield": np.random.default_rng(1).normal(5, 1, len(table)).round(2)})


def names(archive, table):
    return list(archive.show()[f"{table}s"][table])


@pytest.mark.parametrize("levels", [[0, 50, 100, 50, 100], ["none", "early", "late", "early", "late"]])
def test_a_factorial_with_one_control_is_not_pooled(archive, levels):
    table = plots(["control", "urea", "urea", "DAP", "DAP"], second=levels)
    with pytest.raises(RecdomError, match='--factor "second"'):
        archive.import_files(table, experiment="e")
    archive.import_files(table, experiment="e", factor="second")
    assert len(names(archive, "treatment")) == 5


@pytest.mark.parametrize("seed", range(10))
def test_a_score_of_a_repeated_check_raises_no_question(archive, seed):
    table = plots(["check", "check", "A", "B", "C"], blocks=4)
    archive.import_files(table.assign(score=np.random.default_rng(seed).integers(1, 6, 20)), experiment="e")
    assert "score" in names(archive, "trait")


def test_an_unknown_header_over_whole_blocks_is_offered_as_the_site(archive, write):
    table = plots(list("ABC"), blocks=4).drop(columns="site")
    with pytest.raises(RecdomError, match='"site=Ort"'):
        archive.import_files(write(table.assign(Ort=np.where(table["rep"] > 2, "Bonn", "Kiel"))))


@pytest.mark.parametrize("cycle", [[120, 125, 131], ["precoz", "tardío", "precoz"]])
def test_a_varietys_cycle_is_no_season(archive, cycle):
    archive.import_files(plots(list("ABC"), Ciclo=cycle), experiment="e")
    assert len(archive.show()["trials"]) == 1


def test_reps_in_the_plural_can_be_the_replicate(archive):
    archive.import_files(plots(list("ABC")).rename(columns={"rep": "Repetições"}), experiment="e")
    assert archive.anova()["trials"]["df"].item() == 4


def test_a_mean_below_the_replicates_is_no_replicate(archive):
    table = plots(list("ABC"), blocks=4).replace({"rep": {4: "Mean"}})
    archive.import_files(table, experiment="e")
    assert archive.anova()["trials"]["df"].item() == 4


def test_a_rank_is_no_site_and_a_hybrids_yield_is_no_treatment(archive, write):
    archive.import_files(write("Variety,Ana,Bel,Cor,Rank\nA,5.1,5.9,5.2,1\nB,4.9,4.5,5.1,2\n"), experiment="wide")
    assert list(archive.show("wide")["sites"]["site"]) == ["Ana", "Bel", "Cor"]
    archive.import_files(write("Farmer,Local,Hybrid\nF1,4.08,4.89\nF2,4.26,5.42\n"), experiment="farms", kind="plots")
    assert set(archive.show("farms")["treatments"]["treatment"]) == {"Local", "Hybrid"}


def test_thousands_of_tonnes_are_not_taken_from_another_columns_comma(archive, write):
    path = write("site;variety;yield (t/ha);moisture\nAna;A;4.473;13,1\nAna;B;5.063;14,2\n")
    with pytest.raises(RecdomError, match="--decimal"):
        archive.import_files(path)


def test_a_code_for_a_lost_attribute_is_queried(archive, write):
    with pytest.raises(RecdomError, match="--missing=-999"):
        archive.import_files(write("site,rain,longitude\nAna,800,-99\nBel,-999,-98\n"), kind="sites")


def test_a_standard_error_has_one_trait_and_its_unit(archive, write):
    with pytest.raises(RecdomError, match='one "SE" for the traits'):
        archive.import_files(write("site,variety,yield,SE,height\nAna,A,4.2,0.3,90\nAna,B,5.4,0.4,95\n"))
    archive.import_files(write("site,variety,mean (kg/ha),se (t/ha)\nAna,A,4200,0.3\nAna,B,5400,0.4\n"))
    assert list(archive.means()["means"]["se"]) == pytest.approx([300, 400])


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_the_df_of_standard_errors_survives_an_export(archive, write, tmp_path, name):
    archive.import_files(write("site,variety,mean,se\nAna,A,4.2,0.3\nAna,B,5.4,0.4\n"), df=30)
    archive.export(output=tmp_path / name)
    other = Archive(tmp_path / "other.db")
    other.import_files(tmp_path / name)
    assert other.anova()["trials"]["df"].item() == 30


def test_corrected_bare_means_keep_their_reps(archive, write):
    archive.import_files(write("site,variety,mean,reps,ems,df\nAna,A,4.2,4,0.36,9\nAna,B,5.4,4,0.36,9\n"))
    archive.import_files(write("site,variety,mean\nAna,A,4.3\nAna,B,5.4\n"), replace=True)
    assert archive.means()["means"][["mean", "se"]].to_numpy().ravel() == pytest.approx([4.3, 0.3, 5.4, 0.3])


@pytest.mark.parametrize("use", ["attribute", "trait"])
def test_a_factor_can_be_put_right(archive, use):
    table = plots(list("ABC"), k=[1, 2, 4])
    archive.import_files(table, experiment="e", factor="k")
    assert "k: no longer a factor." in archive.import_files(table, experiment="e", replace=True, **{use: "k"}).left_out


def test_a_factor_is_asked_about_where_the_blocks_are_mislabelled(archive):
    first = plots(["G1"] * 4, blocks=1, nitro=[0, 60, 0, 60])
    second = plots(["G1"] * 2 + ["G2"] * 6, blocks=1, nitro=[0, 60] * 4).assign(rep=2)
    table = pd.concat([part.assign(site=site) for site in "XY" for part in (first, second)])
    with pytest.raises(RecdomError, match='--factor "nitro"'):
        archive.import_files(table, experiment="e")


@pytest.mark.parametrize("year", ['"2,021"', "2 021", "2021.0"])
def test_a_year_is_one_season_however_it_is_formatted(archive, write, year):
    archive.import_files(write(f"site,year,variety,yield\nAna,{year},A,4.2\nAna,2021,B,5.4\n"))
    assert names(archive, "season") == ["2021"]


def test_a_sites_file_can_have_a_row_of_units_and_a_rule_below(archive, write):
    archive.import_files(write("site,altitude (m),rain\n,m,mm\nAna,800,610.0\nBel,90,700\n```\n"), kind="sites")
    assert archive.list()["sites"].set_index("site")[["altitude (m)", "rain (mm)"]].to_dict("index") == {
        "Ana": {"altitude (m)": "800", "rain (mm)": "610"},
        "Bel": {"altitude (m)": "90", "rain (mm)": "700"},
    }


def test_an_accountants_negative_is_queried(archive, write):
    with pytest.raises(RecdomError, match='row 2, column "latitude"'):
        archive.import_files(write("site,latitude\nAna,(1.25)\nBel,0.75\n"), kind="sites")


def test_each_trait_can_have_its_own_standard_errors(archive, write):
    text = "site,variety,yield (t/ha),yield_se,height,SE height,days,n\n"
    archive.import_files(write(text + "Ana,A,4.2,0.3,90,2,61,4\nAna,B,5.4,0.4,95,3,64,4\n"))
    means = {trait: archive.means(trait=trait)["means"] for trait in names(archive, "trait")}
    assert set(means) == {"yield", "height", "days"}
    assert [*means["yield"]["se"], *means["height"]["se"]] == pytest.approx([0.3, 0.4, 2, 3])
    assert means["days"]["se"].isna().all() and list(means["days"]["mean"]) == [61, 64]
    assert list(means["yield"]["plots"]) == [4, 4]


def test_series_with_nothing_in_common_can_become_experiments(archive):
    maize = plots(list("ABC")).assign(trial="maize")
    beans = plots(list("XYZ")).assign(trial="beans")
    table = pd.concat([part.assign(site=site) for site in ("Ana", "Bel", "Cor") for part in (maize, beans)])
    assert "experiment=trial" in " ".join(archive.import_files(table, experiment="e", dry_run=True).left_out)
    archive.import_files(table, column="experiment=trial")
    assert set(archive.list()["experiments"]["experiment"]) == {"maize", "beans"}


def test_x_with_y_is_a_place_in_the_field(archive):
    table = plots(list("ABC"))
    archive.import_files(table.assign(X=table["rep"], Y=[1, 2, 3, 2, 3, 1, 3, 1, 2]), experiment="e")
    assert names(archive, "trait") == ["yield"]
