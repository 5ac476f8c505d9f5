"""What may be advised, and where. The files are made up, and their right answers are known by construction."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from recdom_db import RecdomError

FILES = Path(__file__).parent / "files"


@pytest.fixture
def load(archive):
    def load(name, **options):
        archive.import_files(FILES / f"{name}.csv", **options)
        return archive

    return load


def by_site(result):
    return result["membership"].merge(result["advice"]).set_index("site")["treatment"]


def test_one_noisy_trial_does_not_win_and_its_entry_is_named_apart(load):
    archive = load("noisy-trial")
    result = archive.recommend()
    assert list(result["advice"]["treatment"]) == ["D"]
    assert list(result["newcomers"]["treatment"]) == ["NEW"]
    assert "fewer than 3 trials: NEW" in " ".join(result.left_out)
    # Its own error, and not the rule alone, keeps it back.
    assert list(archive.recommend(min_trials=1)["advice"]["treatment"]) == ["D"]
    with pytest.raises(RecdomError, match="the most is 5"):
        archive.recommend(min_trials=6)


def test_a_filler_is_never_advised(load):
    archive = load("filler")
    result = archive.recommend()
    assert result["advice"][["treatment", "gain"]].to_numpy().tolist() == [["G2", pytest.approx(0.33, abs=0.05)]]
    assert set(archive.forecast()["choices"]["treatment"]) == {"G2"}
    assert "as fillers" in " ".join(result.left_out)


@pytest.mark.parametrize("shared_check", [False, True])
def test_separate_series_are_advised_from_their_own_entries(archive, shared_check):
    plots = pd.read_csv(FILES / "two-sets.csv")
    if shared_check:
        plots = plots.replace({"treatment": {"High3": "Check", "Low3": "Check"}})
    archive.import_files(plots, experiment="e")

    result = archive.recommend()

    for chosen in (by_site(result), archive.forecast()["choices"].set_index("site")["treatment"]):
        assert len(chosen) == 8
        assert all(name == "Check" or name[0] == site[0] for site, name in chosen.items())
    assert "2 separate series" in " ".join(result.sentences)


def test_separate_series_are_no_split(archive, simulate):
    plots = simulate(domains=1)
    is_high = plots["site"] < "S009"
    archive.import_files(
        plots.assign(treatment=plots["treatment"] + np.where(is_high, " high", " low")), experiment="e"
    )
    assert list(archive.recommend()["advice"]["treatment"]) == ["T0 high", "T0 low"]
    assert archive.track()["verdict"]["verdict"].item() == "one domain"


def test_treatments_that_share_no_block_with_the_rest_are_named(load):
    assert "T2 and T3 shared no block with T0 and T1" in " ".join(load("blocks-apart").recommend().left_out)


def test_one_poor_season_does_not_hide_two_domains(load):
    assert by_site(load("drought").recommend()).nunique() == 2


def test_rates_that_one_site_alone_had_leave_no_gap_in_the_advice(load):
    result = load("own-rates", factor="N").recommend()
    assert result["advice"][["gain", "low", "high"]].notna().all().all()
    assert by_site(result)["Ash"] == "N 180"
    assert "N 0" not in set(by_site(result))


def test_an_old_nursery_that_shares_no_entry_changes_nothing(archive, simulate):
    plots = simulate()
    old = simulate(seasons=1, seed=2).assign(season=1980, treatment=lambda rows: "old " + rows["treatment"])
    archive.import_files(plots, experiment="now")
    archive.import_files(pd.concat([old, plots]), experiment="with old")

    now, with_old = (archive.recommend(name) for name in ("now", "with old"))

    pd.testing.assert_frame_equal(now["advice"], with_old["advice"], atol=0.005)
    assert "No chain of shared treatments" in " ".join(with_old.left_out)


def test_gains_can_be_over_the_mean_of_several_checks(archive, simulate):
    archive.import_files(simulate(), experiment="e")
    first, second, both = (archive.forecast(check=each)["forecasts"]["gain"] for each in ("T0", "T4", ["T0", "T4"]))
    np.testing.assert_allclose(both, (first + second) / 2, atol=1e-9)


def test_farms_with_three_of_ten_varieties_are_one_domain_with_the_best(archive):
    rng = np.random.default_rng(1)
    entry = rng.random((200, 10)).argsort(axis=1)[:, :3].ravel()
    site = np.repeat(np.arange(200), 3)
    yields = rng.normal(5, 1, 200)[site] + np.linspace(0, 1, 10)[entry] + 0.5 * (entry == 9) + rng.normal(0, 0.5, 600)
    archive.import_files(pd.DataFrame({"site": site, "variety": entry, "yield": yields}), experiment="e")

    advice = archive.recommend(check="0")["advice"]

    assert advice[["domain", "treatment"]].to_numpy().tolist() == [["all", "9"]]
    assert advice["low"].item() < 1.5 < advice["high"].item()
