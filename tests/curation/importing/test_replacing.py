"""Importing again: --replace, columns that were classed wrongly, and exports."""

import numpy as np
import pandas as pd
import pytest

from recdom_db import Archive, RecdomError

KEYS = ["site", "block", "treatment"]
LAYOUT = pd.MultiIndex.from_product([["A", "B"], ["1", "2"], ["T1", "T2", "T3"]], names=KEYS).to_frame(index=False)


def values_of(archive, tmp_path):
    archive.export(output=tmp_path / "now.csv", force=True)
    table = pd.read_csv(tmp_path / "now.csv", dtype={"block": str}).set_index(KEYS).filter(like="trait: ")
    return table.rename(columns=lambda name: name.removeprefix("trait: ")).stack().dropna().to_dict()


@pytest.mark.parametrize("seed", range(4))
def test_replace_does_what_a_dict_would(either, tmp_path, seed):
    rng = np.random.default_rng(seed)
    states = [{}]
    for _ in range(5):
        rows = LAYOUT[LAYOUT["site"].isin(rng.choice(["A", "B"], 2)) & (rng.random(len(LAYOUT)) < 0.8)]
        traits = sorted(set(rng.choice(["yield", "height", "weight"], 2)))
        rows = rows.assign(**{trait: rng.normal(50, 5, len(rows)).round(3) for trait in traits})
        either.import_files(rows, experiment="e", trait=traits, replace=True)
        kept = {
            key: value for key, value in states[-1].items() if not (key[0] in set(rows["site"]) and key[3] in traits)
        }
        states.append(kept | rows.set_index(KEYS).stack().to_dict())
        assert values_of(either, tmp_path) == states[-1]
    for state in states[-2:0:-1]:
        either.undo()
        assert values_of(either, tmp_path) == state


def test_a_file_of_heights_cannot_move_a_yield_to_another_treatment(archive):
    plots = LAYOUT.assign(plot=LAYOUT.index)
    archive.import_files(plots.assign(**{"yield": np.sqrt(plots.index + 1)}), experiment="e")
    heights = plots.assign(height=plots.index**2).replace({"T1": "T2", "T2": "T1"})
    with pytest.raises(RecdomError, match="and yield too, which the file lacks"):
        archive.import_files(heights, experiment="e", replace=True)


def test_replace_removes_the_means_that_a_file_lacks(archive):
    means = pd.DataFrame({"site": "A", "treatment": ["T1", "T2", "typo"], "mean": [4, 5, 50]})
    archive.import_files(means, experiment="e")
    assert "1 mean removed" in archive.import_files(means[:2], experiment="e", replace=True).sentences[0]
    assert list(archive.means()["means"]["mean"]) == [4, 5]


def test_a_treatment_attribute_that_differs_is_refused_and_can_become_a_trait(archive):
    first = LAYOUT.assign(
        season=2021, heading=LAYOUT["treatment"].str[1].astype(int) + 60, **{"yield": LAYOUT.index / 7}
    )
    archive.import_files(first, experiment="e")
    second = first.assign(season=2022, heading=first["heading"] + 10)
    with pytest.raises(RecdomError, match='--trait "heading"'):
        archive.import_files(second, experiment="e")
    archive.import_files(first, second, experiment="e", trait="heading")
    assert set(archive.means(trait="heading")["means"]["mean"].round()) == {61, 62, 63, 71, 72, 73}
    assert "heading" not in archive.show()["treatments"]


def test_a_trait_can_become_a_factor(either):
    plots = pd.concat([LAYOUT.assign(N=rate) for rate in (0, 100)], ignore_index=True)
    plots = plots.assign(plot=plots.index, **{"yield": plots["N"] / 50 + np.sin(plots.index) / 10})
    either.import_files(plots, experiment="e", trait="N")
    with pytest.raises(RecdomError, match="add --replace"):
        either.import_files(plots, experiment="e", factor="N")
    either.import_files(plots, experiment="e", factor="N", replace=True)
    assert list(either.show()["traits"]["trait"]) == ["yield"]
    assert list(either.anova()["trials"]["treatments"]) == [6, 6]
    either.undo()
    assert set(either.show()["traits"]["trait"]) == {"yield", "N"}


SCOPES = [
    {"site": "A"},
    {"treatment": "T1"},
    {"site": "B", "treatment": "T2"},
    {"site": "B", "plot": "3"},
    {"site": "A", "plot": "2"},
]


@pytest.mark.parametrize("seed", range(6))
def test_an_export_keeps_the_scope_of_exclusions(archive, tmp_path, seed):
    rng = np.random.default_rng(seed)
    archive.import_files(LAYOUT.assign(height=rng.random(12), **{"yield": rng.random(12)}), experiment="e")
    for number in rng.permutation(len(SCOPES))[:4]:
        archive.exclude(reason=f"reason {number}", trait=[None, "yield", "height"][rng.integers(3)], **SCOPES[number])
    path = tmp_path / ("out.csv", "out.xlsx")[seed % 2]
    archive.export(output=path)
    other = Archive(tmp_path / "other.db")
    other.import_files(path)
    ours, theirs = (each.show()["exclusions"].sort_values("reason", ignore_index=True) for each in (archive, other))
    pd.testing.assert_frame_equal(ours, theirs)
    assert "nothing changed" in archive.import_files(path).sentences[0]


def test_means_with_standard_errors_are_tested_as_their_plots_would_be(archive, simulate, tmp_path):
    archive.import_files(simulate(seasons=1, sites=6, blocks=3), experiment="plots")
    means = archive.means("plots")["means"][["site", "season", "treatment", "mean", "se"]]
    archive.import_files(means, experiment="means", df=10)
    groups = "S000,S003; S001,S004; S002,S005"
    ours, theirs = (archive.validate(name, groups=groups)["domains"] for name in ("means", "plots"))
    assert list(ours["p"]) == pytest.approx(list(theirs["p"]))
    archive.export("means", tmp_path / "out.xlsx")
    other = Archive(tmp_path / "other.db")
    other.import_files(tmp_path / "out.xlsx")
    pd.testing.assert_frame_equal(other.means()["means"], archive.means("means")["means"])


def test_each_mean_keeps_its_own_standard_error(archive):
    means = pd.DataFrame({"site": "A", "treatment": ["T1", "T2", "T3"], "mean": [4, 5, 7], "se": [0.3, 0.4, 1.2]})
    archive.import_files(means, experiment="e")
    assert list(archive.means()["means"]["se"]) == pytest.approx([0.3, 0.4, 1.2])
    assert list(archive.contrasts(check="T1")["contrasts"]["se"]) == pytest.approx([0.5, np.hypot(0.3, 1.2)])


def test_a_df_that_was_not_given_is_that_of_complete_blocks_until_it_is(archive):
    means = pd.DataFrame({"site": "A", "treatment": ["T1", "T2", "T3"], "mean": [4, 5, 7], "ems": 0.36})
    archive.import_files(means, experiment="e", reps=4)
    assert archive.anova()["trials"]["df"].item() == 6
    assert list(archive.means()["means"]["se"]) == pytest.approx([0.3] * 3)
    assert "No error df was reported" in archive.means().left_out[0]
    archive.import_files(means, experiment="e", df=9)
    assert (archive.anova()["trials"]["df"].item(), archive.means().left_out) == (9, [])


def test_a_trait_that_the_file_has_only_at_another_site_is_not_moved_either(archive):
    plots = LAYOUT.assign(plot=LAYOUT.index, **{"yield": np.sqrt(LAYOUT.index + 1)})
    archive.import_files(plots, experiment="e")
    again = plots.assign(height=plots.index**2)
    at_b = again["site"] == "B"
    again.loc[at_b, "yield"] = np.nan
    again.loc[at_b, "treatment"] = again["treatment"].replace({"T1": "T2", "T2": "T1"})
    with pytest.raises(RecdomError, match="and yield too, which the file lacks"):
        archive.import_files(again, experiment="e", replace=True)
