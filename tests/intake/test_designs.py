"""A design is used, or asked about. The made-up files in cases/ have their right values from R."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from recdom_db import RecdomError

CASES = Path(__file__).parent / "cases"


def case(name):
    return pd.read_csv(CASES / f"{name}.csv")


def trials(archive, *experiment, **options):
    return archive.anova(*experiment, **options)["trials"].set_index("site")


def plots_of(archive, experiment="e"):
    return archive.show(experiment, table="plots")["plots"]


def lattice(sites=2, seed=1):
    """Two replicates of 25 entries in blocks of five, in the order of the entries."""
    rng = np.random.default_rng(seed)
    site, rep, entry = np.indices((sites, 2, 25)).reshape(3, -1)
    part = np.where(rep, entry % 5, entry // 5) + 1
    columns = {"site": site, "rep": rep + 1, "entry": entry, "part": part}
    return pd.DataFrame({**columns, "yield": rng.normal(9, 1, len(site)).round(2)})


def split_plot(seed=1):
    """In field order, with N on the whole plots."""
    rng = np.random.default_rng(seed)
    site, block, whole, _ = np.indices((2, 4, 3, 3)).reshape(4, -1)
    levels = {"N": rng.random((8, 3)).argsort(axis=1).repeat(3), "variety": rng.random((24, 3)).argsort(axis=1).ravel()}
    places = {"site": site, "block": block + 1, "part": whole + 1, "plot": np.arange(72) % 36 + 1}
    return pd.DataFrame({**places, **levels, "yield": rng.normal(9, 1, 72).round(2)})


# The cases


def test_a_strip_plot_has_three_errors(archive):
    archive.import_files(CASES / "strip-plot.csv", strip=["variety", "herbicide"])
    terms = archive.anova(site="North")["terms"].set_index("source")
    errors = terms.loc[terms.loc[["variety", "herbicide", "variety × herbicide"], "against"]]
    assert list(errors["ms"]) == pytest.approx([3.318, 1.043, 0.0175], rel=0.003)
    assert list(errors["df"]) == [4, 4, 8]


def test_each_factor_of_a_split_split_plot_has_its_own_standard_error(archive):
    archive.import_files(CASES / "split-split-plot.csv", whole_plot="water", sub_plot="nitrogen", factor="variety")
    effects = archive.contrasts(site="North")["contrasts"].set_index("contrast").loc[["nitrogen", "variety V2 vs V1"]]
    assert list(effects["se"]) == pytest.approx([0.593, 0.032], abs=0.0005)
    assert list(effects["df"]) == pytest.approx([4, 16])


def test_numbered_whole_plots_make_a_split_plot(archive):
    archive.import_files(CASES / "wholeplots.csv")
    assert list(trials(archive).loc["North", ["design", "ems", "df"]]) == [
        "split plot",
        pytest.approx(0.0303, abs=5e-5),
        8,
    ]


def test_the_blocks_of_different_sets_stay_apart(archive):
    with pytest.raises(RecdomError, match="set=lat"):
        archive.import_files(CASES / "lattice-sets.csv")
    archive.import_files(CASES / "lattice-sets.csv", column="set=lat", experiment="named")
    archive.import_files(case("lattice-sets").rename(columns={"lat": "Set"}), experiment="usual")
    for name in ("named", "usual"):
        assert list(trials(archive, name).loc["North", ["ems", "df"]]) == pytest.approx([0.0177, 9], abs=5e-5)


# Samples


@pytest.mark.parametrize(
    ("written", "options"),
    [
        (lambda plants: plants, {}),
        (lambda plants: plants.rename(columns={"plant": "Nr"}), {"column": "sample=Nr"}),
        (lambda plants: plants.drop(columns="plant"), {"repeats": "samples"}),
        (lambda plants: plants.assign(plot=plants.index // 4).sample(frac=1, random_state=1), {}),
        (lambda plants: plants.melt(["site", "block", "variety", "plant"], var_name="trait"), {}),
    ],
    ids=["usual", "named", "unnumbered", "labelled", "long"],
)
def test_plants_are_kept_and_averaged(archive, tmp_path, written, options):
    plants = case("plants-in-plots")
    archive.import_files(written(plants), experiment="e", **options)
    assert list(trials(archive).loc["South", ["f", "df"]]) == pytest.approx([2.23, 6], abs=0.005)
    archive.export("e", tmp_path / "plants.csv")
    assert sorted(pd.read_csv(tmp_path / "plants.csv")["trait: height"]) == sorted(plants["height"])
    assert "nothing changed" in archive.import_files(tmp_path / "plants.csv").sentences[0]


@pytest.mark.parametrize(
    ("written", "asked"),
    [
        (lambda plants: plants.drop(columns="plant"), "--repeats samples"),
        (lambda plants: plants.rename(columns={"plant": "Pflanze"}), "sample=Pflanze"),
        (lambda plants: plants.assign(plant_uuid=plants.pop("plant").index), "--repeats samples"),
        (lambda plants: plants[plants.pop("block") == 1], "sample=plant"),
    ],
    ids=["no column", "unknown header", "ids", "no blocks"],
)
def test_rows_that_may_be_plants_are_asked_about(archive, written, asked):
    with pytest.raises(RecdomError, match=asked):
        archive.import_files(written(case("plants-in-plots")), experiment="e")


def test_repeats_can_be_plots_and_their_export_is_not_asked_about(archive, tmp_path):
    archive.import_files(case("plants-in-plots").drop(columns="plant"), experiment="e", repeats="plots")
    archive.export("e", tmp_path / "plots.csv")
    archive.import_files(tmp_path / "plots.csv", experiment="again")
    assert trials(archive, "again").loc["South", "df"] == 42


def test_a_plots_own_value_comes_before_its_samples_and_both_are_exported(either, tmp_path, write):
    text = "block,plot,variety,plant,height,yield\n1,1,a,,,5\n1,1,a,1,10,\n1,1,a,2,NA,\n1,1,a,3,14,\n"
    either.import_files(write(text + "1,2,b,,30,6\n1,2,b,1,20,\n1,2,b,2,22,\n"), experiment="e")
    either.export("e", tmp_path / "out.csv")
    either.import_files(tmp_path / "out.csv", experiment="again")
    for name in ("e", "again"):
        assert plots_of(either, name)[["height", "yield"]].to_numpy().tolist() == [[12, 5], [30, 6]]
    assert sorted(pd.read_csv(tmp_path / "out.csv")["trait: height"].dropna()) == [10, 14, 20, 22, 30]


def test_replacing_and_undoing_take_the_samples_along(either, location, dump):
    plants = case("plants-in-plots")
    either.import_files(plants, experiment="e")
    before = dump(location)
    with pytest.raises(RecdomError, match="--replace"):
        either.import_files(plants[plants["plant"] < 4], experiment="e")
    either.import_files(plants[(plants["plant"] < 4) & (plants["variety"] != "G1")], experiment="e", replace=True)
    assert len(dump(location)["sample"]) == 54
    either.import_files(plants[plants.pop("plant") == 1], experiment="e", replace=True)
    assert dump(location)["sample"] == []
    either.undo()
    either.undo()
    assert dump(location) == before


def test_the_plants_of_a_breedbase_download_are_samples(archive, write):
    header = "studyName,locationName,germplasmName,observationLevel,observationUnitName,plotNumber,height|CO:1\n"
    rows = "s,x,a,plot,p1,1,\ns,x,a,plant,p1_1,1,10\ns,x,a,plant,p1_2,1,20\ns,x,b,plot,p2,2,7\n"
    archive.import_files(write(header + rows), experiment="e")
    assert list(plots_of(archive)["height"]) == [15, 7]


# Harvests


def totals(cuts):
    return list(cuts.groupby(["site", "plot"])["yield"].sum())


def test_each_cut_and_their_total_are_analysed(archive):
    cuts = case("three-cuts")
    archive.import_files(cuts.assign(height=cuts["yield"] * 9), experiment="e")
    plots = plots_of(archive)
    assert list(plots["yield"]) == pytest.approx(totals(cuts))
    assert list(plots["yield, harvest second"]) == list(cuts["yield"][cuts["cut"] == "second"])
    assert "height, harvest first" in plots and "height" not in plots
    assert archive.anova().settings["trait"] == "yield"
    assert len(trials(archive, trait="yield, harvest third")) == 2


def test_the_total_follows_cuts_that_come_in_later_files_and_other_units(either):
    cuts = case("three-cuts").rename(columns={"yield": "yield (t/ha)"})
    first, second, third = (own for _, own in cuts.groupby("cut"))
    either.import_files(first, experiment="e")
    either.import_files(second.assign(**{"yield (kg/ha)": second.pop("yield (t/ha)") * 1000}), experiment="e")
    either.import_files(third[third["site"] == "Ash"], experiment="e")
    taken = case("three-cuts").query("cut != 'third' or site == 'Ash'")
    assert list(plots_of(either)["yield"]) == pytest.approx(totals(taken))
    either.undo()
    assert list(plots_of(either)["yield"]) == pytest.approx(totals(taken.query("cut != 'third'")))


def test_a_lost_or_excluded_cut_leaves_no_total(archive):
    archive.import_files(case("three-cuts").drop(index=1), experiment="e")
    archive.exclude("e", "grazed", site="Ash", plot="202", trait="yield, harvest third")
    assert trials(archive).loc["Ash", "plots"] == 10
    assert trials(archive, trait="yield, harvest first").loc["Ash", "plots"] == 12


def test_the_users_own_total_is_never_overwritten(archive):
    cuts = case("three-cuts")
    archive.import_files(
        cuts.groupby(["site", "plot", "block", "variety"], as_index=False)["yield"].sum(), experiment="e"
    )
    with pytest.raises(RecdomError, match="total of the harvests"):
        archive.import_files(cuts[cuts["cut"] == "first"], experiment="e")
    archive.import_files(cuts, experiment="e")
    assert list(plots_of(archive)["yield"]) == pytest.approx(totals(cuts))


def test_cuts_can_come_in_several_files_at_once(archive):
    cuts = case("three-cuts")
    numbered = cuts.assign(cut=cuts["cut"].map({"first": "1", "second": "02", "third": "3"}))
    archive.import_files(*(own for _, own in numbered.groupby("cut")), experiment="e")
    assert list(plots_of(archive)["yield"]) == pytest.approx(totals(cuts))
    assert "yield, harvest 2" in plots_of(archive)


@pytest.mark.parametrize("label", ["Total", "Annual", "1+2+3"])
def test_a_row_of_totals_is_not_added_in(archive, label):
    cuts = case("three-cuts")
    sums = cuts.groupby(["site", "plot", "block", "variety"], as_index=False)["yield"].sum().round(2)
    archive.import_files(pd.concat([cuts, sums.assign(cut=label)]), experiment="e")
    assert list(plots_of(archive)["yield"]) == pytest.approx(totals(cuts))


def test_a_cut_with_two_labels_is_refused(archive):
    cuts = case("three-cuts")
    cuts.loc[(cuts["cut"] == "first") & (cuts["block"] == 1), "cut"] = "first, late"
    with pytest.raises(RecdomError, match="one label"):
        archive.import_files(cuts, experiment="e")


def test_without_plots_a_harvest_may_be_a_treatment(archive):
    with pytest.raises(RecdomError, match="harvest=cut"):
        archive.import_files(case("three-cuts").drop(columns="plot"), experiment="e")


# Columns with no role


@pytest.mark.parametrize(
    "written",
    [
        lambda plots: plots,
        lambda plots: plots.assign(part=plots["part"].map(dict(enumerate("-vwxyz")))),
        lambda plots: plots.assign(part=plots["part"] + 5 * plots["rep"]),
        lambda plots: plots.assign(part="A" + plots["part"].astype(str)).sample(frac=0.6, random_state=1),
        lambda plots: plots.sample(frac=0.6, random_state=1).sort_values(["site", "rep", "part"]),
    ],
    ids=["numbers", "letters", "running on", "uneven codes", "uneven runs"],
)
def test_blocks_under_another_header_are_asked_about(archive, written):
    plots = written(lattice(4))
    with pytest.raises(RecdomError, match="block=part"):
        archive.import_files(plots, experiment="e")
    archive.import_files(plots, experiment="e", column="block=part")
    assert plots_of(archive)["block"].notna().all()


def test_whole_plots_under_another_header_are_asked_about(archive):
    plots = split_plot().drop(columns="plot")
    with pytest.raises(RecdomError, match="whole_plot=part"):
        archive.import_files(plots, experiment="e", factor=["N", "variety"])


@pytest.mark.parametrize(
    ("written", "factors"),
    [
        (lambda plots: plots.assign(plot=plots.index // 3, splots=plots.index % 3), ["N", "variety"]),
        (lambda plots: plots.drop(columns="plot").rename(columns={"N": "Main plot"}), ["Main plot"]),
        (
            lambda plots: plots.assign(plot=plots["block"].astype(str) + "-" + plots["plot"].astype(str)),
            ["N", "variety"],
        ),
    ],
    ids=["shared numbers", "header", "labels in field order"],
)
def test_whole_plots_are_seen_without_the_option(archive, written, factors):
    plots = split_plot().drop(columns="part")
    archive.import_files(plots, experiment="told", whole_plot="N", factor="variety")
    archive.import_files(written(plots), experiment="e", factor=factors)
    assert list(trials(archive, "e")["ems"]) == pytest.approx(list(trials(archive, "told")["ems"]))


def test_a_main_plot_column_that_holds_the_levels_is_asked_about(archive):
    plots = split_plot().drop(columns=["part", "plot"]).rename(columns={"N": "Main plot"})
    with pytest.raises(RecdomError, match='--factor "Main plot"'):
        archive.import_files(plots, experiment="e")


def test_each_trial_has_its_own_design_and_a_forgotten_option_is_noted(archive):
    plots = split_plot().drop(columns="part")
    shuffled = plots.sample(frac=1, random_state=1).sort_values(["site", "block"], kind="stable").assign(plot=range(72))
    archive.import_files(pd.concat([plots[:36], shuffled[36:]]), experiment="e", factor=["N", "variety"])
    assert list(trials(archive)["design"]) == ["split plot", "complete blocks"]
    later = archive.import_files(shuffled.assign(site=shuffled["site"] + 2), experiment="e", factor=["N", "variety"])
    assert "Other trials of this experiment are split" in later.left_out[0]


def test_pots_of_several_plants_are_asked_about(archive):
    plants = case("plants-in-plots").drop(columns=["block", "plant"]).assign(pot=np.arange(96) // 4)
    with pytest.raises(RecdomError, match='"plot=pot" --repeats samples'):
        archive.import_files(plants, experiment="e")
    archive.import_files(plants, experiment="e", column="plot=pot", repeats="samples")
    assert list(trials(archive)["df"]) == [8, 8]


@pytest.mark.parametrize(("rows", "columns", "df"), [(0, 0, 28), (5, 5, 28), (5, 0, 32)])
def test_two_latin_squares_keep_their_rows_and_columns(archive, rows, columns, df):
    square, row, column = np.indices((2, 5, 5)).reshape(3, -1)
    places = {"square": square, "row": row + rows * square, "column": column + columns * square}
    plots = pd.DataFrame({**places, "entry": (row + (1 + square) * column) % 5, "yield": np.sin(np.arange(50) ** 2)})
    archive.import_files(plots, experiment="e", site="x")
    assert list(trials(archive)[["design", "df"]].iloc[0]) == ["Latin square", df]


def test_the_columns_of_a_latin_square_are_asked_about(archive):
    block, period = np.indices((5, 5)).reshape(2, -1)
    plots = pd.DataFrame(
        {"block": block, "period": period + 3, "diet": (block + period) % 5, "milk": np.sin(range(25))}
    )
    options = {"experiment": "e", "site": "x", "factor": "diet"}
    with pytest.raises(RecdomError, match=r'"column=period"\s+--column\s+"row=block"'):
        archive.import_files(plots, **options)
    archive.import_files(plots, column=["column=period", "row=block"], **options)
    assert list(trials(archive)[["design", "df"]].iloc[0]) == ["Latin square", 12]


def test_sets_with_no_check_in_common_are_asked_about(archive):
    plots = lattice().assign(set=lambda own: own.pop("entry") // 13, entry=lattice()["entry"]).drop(columns="part")
    with pytest.raises(RecdomError, match="set=set"):
        archive.import_files(plots, experiment="e")
    archive.import_files(plots, experiment="e", attribute="set")
    assert set(trials(archive)["design"]) == {"complete blocks"}


@pytest.mark.parametrize("seed", range(25))
def test_scores_counts_and_notes_are_no_design(archive, seed):
    rng = np.random.default_rng(seed)
    site, block, entry = np.indices((rng.integers(1, 6), rng.integers(2, 5), rng.integers(3, 30))).reshape(3, -1)
    size = len(site)
    plots = pd.DataFrame({"site": site, "block": block, "entry": entry, "yield": rng.normal(9, 1, size)}).assign(
        rust=rng.integers(1, rng.integers(3, 10), size),
        blight=np.clip(entry % 3 + (rng.random(size) < 0.1), 0, 2),
        plant=rng.poisson(30, size),
        vigour=rng.choice(["poor", "fair", "good"], size),
        remark=np.where(rng.random(size) < 0.1, "birds", ""),
    )
    taken = archive.import_files(plots, experiment="e")["columns"].set_index("taken_as")["column"]
    assert {"rust", "plant"} <= set(taken["trait"].split(", "))


def test_a_factor_on_neighbouring_plots_is_on_whole_plots_unless_the_list_was_sorted(archive):
    plots = split_plot().drop(columns="part")
    in_order = plots.sort_values(["site", "block", "N", "variety"]).assign(plot=plots["plot"].to_numpy())
    result = archive.import_files(plots, experiment="field", factor=["N", "variety"])
    archive.import_files(plots, experiment="told", whole_plot="N", factor="variety")
    archive.import_files(in_order, experiment="sorted", factor=["N", "variety"])
    assert "Each level of N lies on neighbouring plots" in result.left_out[0]
    pd.testing.assert_frame_equal(trials(archive, "field"), trials(archive, "told"))
    assert set(trials(archive, "sorted")["design"]) == {"complete blocks"}


def test_whole_plots_with_no_blocks_are_known_by_their_numbers(archive):
    plots = split_plot().drop(columns=["block", "plot"]).assign(part=np.arange(72) // 3)
    archive.import_files(plots, experiment="e", whole_plot="N", factor="variety", column="whole_plot=part")
    assert list(archive.anova(site="0")["terms"].set_index("source").loc[["whole-plot error", "error"], "df"]) == [
        9,
        18,
    ]


@pytest.mark.parametrize(
    ("dropped", "options", "message"),
    [
        ([], {"strip": "N", "factor": "variety"}, "once for each"),
        ([], {"sub_plot": "N", "factor": "variety"}, "needs whole plots"),
        ([], {"whole_plot": "N", "sub_plot": "n"}, "one size of plot"),
        ([], {"whole_plot": ["N", "variety"]}, "nothing is left"),
        (["block"], {"whole_plot": "N", "factor": "variety"}, "which plots lay together"),
        ([], {"factor": ["N", "variety"], "repeats": "samples"}, "no repeated rows"),
        ([], {"factor": ["N", "variety"], "column": "row=plot"}, "column=HEADER"),
        (["block", "plot"], {"whole_plot": "N", "factor": "variety", "kind": "means"}, "file of plots"),
    ],
)
def test_an_option_that_cannot_take_effect_is_refused(archive, dropped, options, message):
    with pytest.raises(RecdomError, match=message):
        archive.import_files(split_plot().drop(columns=["part", *dropped]), experiment="e", **options)


def test_two_plots_in_one_place_are_refused_with_both_rows(archive, write):
    plots = lattice(1).drop(columns="part").assign(row=np.arange(50) // 10, col=np.arange(50) % 10)
    plots.loc[30, "row"] = 1
    with pytest.raises(RecdomError, match=r"row 32.*row 12 has this row and column too"):
        archive.import_files(write(plots))
