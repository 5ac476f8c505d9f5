"""A season is judged by advice that it had no part in, and overrules a split only when it is clearly against."""

import numpy as np
import pandas as pd
import pytest

SEED = 1
TREATMENTS = [f"T{number}" for number in range(6)]
SEASONS = ["2020", "2021", "2022", "2023"]


@pytest.fixture
def rng():
    return np.random.default_rng(SEED)


def sown(rng, season, best, advantage=2.0, error=0.3, prefix="S"):
    """Two blocks at each site. At site i, the treatment numbered best[i] leads the rest by `advantage`."""
    site, treatment, block = np.indices((len(best), len(TREATMENTS), 2)).reshape(3, -1)
    level = rng.normal(10, 0.5, len(best))
    yields = level[site] + advantage * (treatment == best[site]) + rng.normal(0, error, len(site))
    return pd.DataFrame(
        {
            "site": [f"{prefix}{number:02d}" for number in site],
            "season": season,
            "block": block + 1,
            "treatment": np.array(TREATMENTS)[treatment],
            "yield": yields.round(4),
        }
    )


def responses(rows, index, values):
    """A column for each treatment, with each row's level taken out."""
    means = rows.pivot_table(index=index, columns="treatment", values=values)
    return means.sub(means.mean(axis=1), axis=0)


def scored_by_hand(archive, plots, season):
    """From `forecast` on the other seasons alone. With leads so clear, each site's domain has its best treatment."""
    others = [each for each in SEASONS if each != season]
    observed = responses(plots, "site", "yield")
    told = responses(archive.forecast(season=others)["forecasts"], "site", "gain")
    plain = archive.means(season=others)["means"].groupby("treatment")["mean"].mean()
    gains = [observed.loc[site, best] for site, best in told.idxmax(axis=1).items()] - observed[told.mean().idxmax()]
    return {
        "error_ratio": ((observed - told) ** 2).sum().sum() / ((observed - (plain - plain.mean())) ** 2).sum().sum(),
        "gain": gains.mean(),
    }


@pytest.mark.parametrize("odd_season", ["2020", "2023"])
def test_sites_that_recur_are_scored_by_the_forecast_from_the_other_seasons(archive, write, rng, odd_season):
    usual = np.arange(18) % 3
    # The odd season divides the sites another way, and so sharply that any forecast it helped to make would show it.
    odd = sown(rng, odd_season, 3 + np.arange(18) // 9, advantage=10)
    others = [sown(rng, season, usual) for season in SEASONS if season != odd_season]
    archive.import_files(write(pd.concat([odd, *others])))

    result = archive.track()

    assert result["verdict"]["placed_by"].item() == "their other seasons"
    scored = result["holdout"].set_index("season").loc[odd_season, ["error_ratio", "gain"]].to_dict()
    assert scored == pytest.approx(scored_by_hand(archive, odd, odd_season), rel=0.01)


@pytest.mark.parametrize(("drives", "verdict"), [(True, "split"), (False, "one domain")])
def test_new_farms_are_placed_by_their_attributes_and_never_by_their_yields(archive, write, rng, drives, verdict):
    seasons = []
    for season in SEASONS:
        zone = np.arange(21) % 3
        plots = sown(rng, season, zone if drives else rng.permutation(zone), prefix=f"{season}-")
        seasons.append(plots.assign(rainfall=np.repeat(400 + 300 * zone, len(plots) // len(zone))))
    archive.import_files(write(pd.concat(seasons)))

    found = archive.track()["verdict"].iloc[0]

    assert (found["verdict"], found["placed_by"]) == (verdict, "their attributes")
    # Two farms in three gain 2 on the blanket advice, if they can be told apart.
    assert found["gain"] == pytest.approx(4 / 3 * drives, abs=0.35)


def tracked_by_zone(archive, write, seasons):
    """The even sites are one of the user's groups, and the odd sites the other."""
    plots = pd.concat(seasons, ignore_index=True)
    plots["zone"] = np.where(plots["site"].str[1:].astype(int) % 2, "upland", "valley")
    archive.import_files(write(plots))
    return archive.track(groups_by="zone")


def test_a_benefit_that_is_alike_in_every_season_is_a_split(archive, write, rng):
    best = np.arange(40) % 2

    result = tracked_by_zone(archive, write, [sown(rng, season, best) for season in SEASONS])

    assert result["verdict"]["verdict"].item() == "split"


def test_two_seasons_are_enough_though_their_interval_is_wide(archive, write, rng):
    best = np.arange(40) % 2
    seasons = [sown(rng, "2020", best, advantage=2.5), sown(rng, "2021", best, advantage=1)]

    verdict = tracked_by_zone(archive, write, seasons)["verdict"].iloc[0]

    assert verdict["gain_low"] < 0 < verdict["gain"]
    assert (verdict["verdict"], verdict["support"]) == ("split", "likely")


def test_held_out_seasons_that_are_clearly_against_overrule_the_forecast(archive, write, rng):
    best = np.arange(60) % 2
    seasons = [sown(rng, "2020", best, advantage=4, error=0.1), sown(rng, "2021", 1 - best, advantage=0.5, error=0.1)]

    result = tracked_by_zone(archive, write, seasons)

    verdict = result["verdict"].iloc[0]
    assert verdict["percent"] > 0.5
    assert (verdict["verdict"], verdict["support"]) == ("one domain", "contradicted")
    assert list(archive.recommend(groups_by="zone")["advice"]["domain"]) == ["upland", "valley"]


def test_the_user_sets_the_least_benefit_that_is_worth_a_split(archive, write, rng):
    archive.import_files(write(pd.concat([sown(rng, season, np.arange(20) % 2, advantage=1) for season in SEASONS])))

    usual, demanding = (archive.track(min_benefit=least)["verdict"].iloc[0] for least in (None, 6))

    # Half the sites gain 1 on a yield of about 10.
    assert usual["percent"] == pytest.approx(5, abs=0.7)
    assert (usual["verdict"], demanding["verdict"], demanding["domains"]) == ("split", "one domain", 1)
