"""A season is judged by advice that it had no part in, and `split` needs more than a good average."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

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


def advice_without(archive, season):
    """The responses that `recommend` expects in each domain, and in `all`, from the other seasons alone."""
    others = [each for each in SEASONS if each != season]
    return responses(archive.recommend(season=others)["means"], "domain", "mean")


def scored_by_hand(plots, expected, best):
    """Each site, in order, is given the domain whose leading treatment is the one numbered in `best`."""
    observed = responses(plots, "site", "yield").to_numpy()
    blanket = expected.loc["all"].to_numpy()
    domains = expected.drop("all").to_numpy()
    assert sorted(domains.argmax(axis=1)) == [0, 1, 2]
    by_domain = domains[domains.argmax(axis=1).argsort()][best]
    gains = observed[np.arange(len(best)), best] - observed[:, blanket.argmax()]
    return {
        "forecast_ratio": ((observed - by_domain) ** 2).sum() / ((observed - blanket) ** 2).sum(),
        "gain": gains.mean(),
    }


def scored_by(result, season):
    return result["holdout"].set_index("season").loc[season, ["forecast_ratio", "gain"]].to_dict()


@pytest.mark.parametrize("odd_season", ["2020", "2023"])
def test_sites_that_recur_are_scored_by_the_advice_of_the_other_seasons(archive, write, rng, odd_season):
    usual = np.arange(18) % 3
    # The odd season divides the sites another way, and so sharply that any domains it helped to make would show it.
    odd = sown(rng, odd_season, 3 + np.arange(18) // 9, advantage=10)
    others = [sown(rng, season, usual) for season in SEASONS if season != odd_season]
    archive.import_files(write(pd.concat([odd, *others])))

    result = archive.track()

    assert result["verdict"]["placed_by"].item() == "their other seasons"
    by_hand = scored_by_hand(odd, advice_without(archive, odd_season), usual)
    assert scored_by(result, odd_season) == pytest.approx(by_hand)


@pytest.mark.parametrize("odd_season", ["2020", "2023"])
def test_new_farms_are_placed_by_a_key_from_the_other_seasons(archive, write, rng, odd_season):
    def farms(season, zone, best):
        plots = sown(rng, season, best, prefix=f"{season}-")
        return plots.assign(rainfall=np.repeat(400 + 300 * zone, len(plots) // len(zone)))

    usual = np.arange(12) % 3
    # In the odd season each zone responds as the next one usually does, on enough farms to outvote the others in a key.
    zone = np.arange(75) % 3
    odd = farms(odd_season, zone, (zone + 1) % 3)
    others = [farms(season, usual, usual) for season in SEASONS if season != odd_season]
    archive.import_files(write(pd.concat([odd, *others])))

    result = archive.track(k=3)

    assert result["verdict"]["placed_by"].item() == "their attributes"
    by_hand = scored_by_hand(odd, advice_without(archive, odd_season), zone)
    assert scored_by(result, odd_season) == pytest.approx(by_hand)


def test_new_farms_with_no_attributes_are_scored_on_the_plots_that_did_not_place_them(archive, write, rng):
    best = np.arange(18) % 3
    seasons = {season: sown(rng, season, best, advantage=3, prefix=f"{season}-") for season in SEASONS}
    archive.import_files(write(pd.concat(seasons.values())))

    result = archive.track()

    assert result["verdict"]["placed_by"].item() == "half of their plots"
    by_hand = scored_by_hand(seasons["2021"].query("block == 2"), advice_without(archive, "2021"), best)
    assert scored_by(result, "2021") == pytest.approx(by_hand)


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


def test_a_benefit_whose_interval_includes_none_is_one_domain(archive, write, rng):
    best = np.arange(40) % 2
    errors = {"2020": 0.1, "2021": 1.0, "2022": 1.0, "2023": 1.0}

    result = tracked_by_zone(archive, write, [sown(rng, season, best, error=errors[season]) for season in SEASONS])

    verdict = result["verdict"].iloc[0]
    interval = stats.ttest_1samp(np.log(result["holdout"]["error_ratio"]), 0).confidence_interval(0.95)
    assert [verdict["low"], verdict["high"]] == pytest.approx(np.exp(interval))
    assert verdict["error_ratio"] < 1 < verdict["high"]
    assert verdict["forecast_ratio"] < 1
    assert verdict["verdict"] == "one domain"


def test_groups_that_swap_their_best_treatments_between_seasons_are_one_domain(archive, write, rng):
    best = np.arange(60) % 2
    seasons = [sown(rng, "2020", best, error=0.1), sown(rng, "2021", 1 - best, error=0.1)]

    verdict = tracked_by_zone(archive, write, seasons)["verdict"].iloc[0]

    # Within a season a site's neighbours foretell it well, yet the other season's advice is just the wrong one.
    assert verdict["high"] < 1
    assert verdict["forecast_ratio"] > 1
    assert verdict["verdict"] == "one domain"
