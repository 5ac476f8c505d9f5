"""Aliases, narrowing, saved analyses that go out of date, and what `check` makes of a spreadsheet's doings."""

import numpy as np
import pandas as pd
import pytest

from recdom_db import Archive, RecdomError


def test_two_names_can_be_swapped_and_leave_no_alias(either, simulate):
    either.import_files(simulate(seasons=1, sites=2), experiment="e")
    before = either.means()["means"].set_index(["site", "treatment"])["mean"]
    either.rename("treatment", "T0", "T1", swap=True)
    after = either.means()["means"].set_index(["site", "treatment"])["mean"]
    assert after.to_dict() == pytest.approx(before.rename({"T0": "T1", "T1": "T0"}).to_dict())
    assert either.aliases()["aliases"].empty
    either.undo()
    assert either.means()["means"].set_index(["site", "treatment"])["mean"].equals(before)


def test_an_alias_is_listed_until_it_is_dropped(archive, simulate):
    plots = simulate(seasons=1, sites=2)
    archive.import_files(plots, experiment="e")
    archive.rename("site", "S000", "Embu")
    assert archive.aliases()["aliases"][["kind", "alias", "name"]].to_numpy().tolist() == [["site", "S000", "Embu"]]
    archive.aliases(drop="S000")
    archive.import_files(plots.assign(season=2030), experiment="e")
    assert set(archive.show()["sites"]["site"]) == {"Embu", "S000", "S001"}
    with pytest.raises(RecdomError, match='no alias "S000"'):
        archive.aliases(drop="S000")


@pytest.mark.parametrize(
    ("command", "table"), [("means", "means"), ("anova", "trials"), ("cluster", "membership"), ("validate", "domains")]
)
def test_narrowing_by_site_gives_what_those_sites_alone_give(archive, simulate, tmp_path, command, table):
    plots = simulate(seasons=2, sites=9)
    sites = ["S000", "S001", "S003", "S004", "S006", "S007"]
    archive.import_files(plots, experiment="e")
    alone = Archive(tmp_path / "alone.db")
    alone.import_files(plots[plots["site"].isin(sites)], experiment="e")
    pd.testing.assert_frame_equal(getattr(archive, command)(site=sites)[table], getattr(alone, command)()[table])


def test_narrowing_by_trial(archive, simulate):
    plots = simulate(seasons=1, sites=2)
    archive.import_files(pd.concat([plots.assign(trial="early"), plots.assign(trial="late")]), experiment="e")
    assert set(archive.means(trial="late")["means"]["trial"]) == {"late"}


def test_a_saved_analysis_goes_out_of_date_with_what_it_used(archive, simulate):
    archive.import_files(simulate(seasons=2, sites=6), experiment="e")
    archive.define("e", "mine", contrast=["a = T1 - T0", "b = T2 - T0"])
    archive.cluster(save="plain", site=["S000", "S001", "S002", "S003"])
    archive.cluster(save="contrasts", contrast="mine")
    archive.track(save="advice")

    def stale_after(change):
        change()
        table = archive.saved()["saved"]
        archive.undo()
        return set(table["name"][table["state"] != "current"])

    rain = pd.DataFrame({"site": ["S000", "S001"], "rain": [500, 900]})
    assert stale_after(lambda: archive.import_files(rain, kind="sites")) == {"advice"}
    assert stale_after(lambda: archive.costs(price=200, cost={"T1": 30})) == {"advice"}
    assert stale_after(lambda: archive.define("e", "mine", contrast="a = T3 - T0")) == {"contrasts"}
    assert stale_after(lambda: archive.exclude(site="S005", reason="flood")) == {"contrasts", "advice"}


def kinds_found(archive, plots):
    archive.import_files(plots, experiment="e")
    return list(archive.check()["findings"]["kind"])


@pytest.mark.parametrize(("column", "label"), [("site", "Farm {}"), ("block", "{}"), ("season", "20{}A")])
def test_a_dragged_label_is_found(archive, simulate, column, label):
    plots = simulate(seasons=1, sites=4).astype({"block": str, "season": str})
    plots.loc[:11, column] = [label.format(number) for number in range(10, 22)]
    assert kinds_found(archive, plots) == ["dragged label"]


@pytest.mark.parametrize("name", ["12-Mar", "2023-03-12", "mar-12", "1.2E+05"])
def test_a_code_that_became_a_date_is_found(archive, simulate, name):
    assert kinds_found(archive, simulate(seasons=1, sites=4).replace({"T3": name})) == ["date for a code"]


def test_sowing_dates_are_not_called_codes(archive, simulate):
    dates = {f"T{number}": f"2023-03-1{number}" for number in range(6)}
    assert kinds_found(archive, simulate(seasons=1, sites=4).replace(dates)) == []


@pytest.mark.parametrize("seed", range(3))
def test_precise_strip_trials_are_not_called_copied(archive, seed):
    rng = np.random.default_rng(seed)
    site, treated, block = np.indices((80, 2, 3)).reshape(3, -1)
    level = rng.normal(200, 15, 80)[site] + rng.normal(0, 4, (80, 3))[site, block]
    value = (level + 12 * treated + rng.normal(0, 1.2, len(site))).round()
    plots = pd.DataFrame({"site": site, "block": block, "treatment": np.array(["CTR", "TRT"])[treated], "yield": value})
    assert not {"copied means", "low cv"} & set(kinds_found(archive, plots))


def test_one_smoothed_trial_among_ordinary_ones_is_still_found(archive, simulate):
    plots = simulate(seasons=1, sites=8, blocks=3)
    means = plots.groupby(["site", "treatment"])["yield"].transform("mean")
    plots["yield"] = plots["yield"].where(plots["site"] != "S002", means + (plots["yield"] - means) / 10)
    assert kinds_found(archive, plots) == ["low cv"]
