"""What following the advice loses, how often it splits, and whether its intervals hold, on simulated programmes.

    python benchmarks/advice.py [WORD ...] [--runs N] [--seed N]

Regret is the mean loss at a site against its true best treatment, net of costs, in kg/ha. The blanket takes the
treatment with the best plain mean.
"""

import argparse
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from recdom_db import Archive


@dataclass(frozen=True)
class Programme:
    plots: pd.DataFrame
    truth: pd.DataFrame
    """Each site's long-run yields, for the sites that are to be advised."""
    charges: np.ndarray
    """The yield that pays for each treatment."""
    farms: pd.DataFrame | None = None
    """Their attributes, if they never had a trial."""


def sown(rng: np.random.Generator, means: np.ndarray, sites: np.ndarray, sd: float, blocks: int) -> pd.DataFrame:
    """`means` is seasons × sites × treatments, and `sites` seasons × sites. Errors have heavy tails."""
    season, site, treatment, block = np.indices((*means.shape, blocks)).reshape(4, -1)
    errors = sd * rng.lognormal(0, 0.35, means.shape[:2])[season, site] * rng.standard_t(6, len(site)) / np.sqrt(1.5)
    labels = {"site": sites[season, site], "season": 2001 + season, "block": block + 1, "treatment": treatment}
    return pd.DataFrame({**labels, "yield": np.maximum(means[season, site, treatment] + errors, 0).round()})


def varieties(
    rng: np.random.Generator, seasons: int, zones: float = 0, gradient: float = 0, odd: float = 0, magnify: float = 0
) -> Programme:
    """Fifteen entries at 16 stations. `zones`, `gradient` and `odd` are the SDs of what lasts."""
    sites, entries = 16, 15
    level = 5000 * rng.lognormal(0, 0.25, (sites, 1))
    merit = rng.normal(0, 220, entries) * (level / 5000) ** magnify
    loadings = rng.normal(size=entries)
    truth = level + merit + rng.normal(0, zones, (3, entries))[np.arange(sites) % 3]
    truth += gradient * rng.uniform(-1.7, 1.7, (sites, 1)) * loadings
    truth[0] += rng.normal(0, odd, entries)
    weather = rng.normal(0, 110, (seasons, 1, entries)) + rng.normal(0, 150, (seasons, sites, entries))
    weather += rng.normal(0, 120, (seasons, sites, 1)) * loadings + rng.normal(0, 500, (seasons, sites, 1))
    plots = sown(rng, truth + weather, np.tile(np.arange(sites), (seasons, 1)), 400, 3)
    return Programme(plots, pd.DataFrame(truth), np.zeros(entries))


def near_ties(rng: np.random.Generator, seasons: int, gradient: float = 0) -> Programme:
    """Six entries of nearly one merit at 15 stations. The weather moves them much, and together."""
    sites, entries = 15, 6
    loadings = rng.normal(size=entries)
    truth = rng.normal(5000, 700, (sites, 1)) + rng.normal(0, 80, entries)
    truth += rng.normal(0, gradient, (sites, 1)) * loadings
    weather = (rng.normal(0, 175, (seasons, 1, 1)) + rng.normal(0, 350, (seasons, sites, 1))) * loadings
    weather += rng.normal(0, 100, (seasons, sites, entries)) + rng.normal(0, 500, (seasons, sites, 1))
    plots = sown(rng, truth + weather, np.tile(np.arange(sites), (seasons, 1)), 450, 3)
    return Programme(plots, pd.DataFrame(truth), np.zeros(entries))


def practices(rng: np.random.Generator, seasons: int) -> Programme:
    """A control and three practices on 250 farms. A farm that responds to one responds to all, and so does a season."""
    farms = 250
    sizes = np.array([0, 480, 800, 1040])
    truth = rng.normal(4000, 700, (farms, 1)) + rng.normal(1, 0.35, (farms, 1)) * sizes
    passing = rng.normal(0, 0.2, (seasons, 1, 1)) + rng.normal(0, 0.5, (seasons, farms, 1))
    means = truth + passing * sizes + rng.normal(0, 400, (seasons, farms, 1))
    plots = sown(rng, means, np.tile(np.arange(farms), (seasons, 1)), 300, 2)
    return Programme(plots, pd.DataFrame(truth), 0.8 * sizes)


def lime(rng: np.random.Generator, seasons: int, matters: bool, recur: bool) -> Programme:
    """Four rates on 30 farms a season. The response grows with the season's rain and, if it matters, with acidity."""
    farms = 30
    count = farms if recur else farms * (seasons + 1)
    ph = rng.uniform(4.2, 6.5, count)
    need = np.clip((6.2 - ph) / 2, 0, 1) if matters else np.full(count, 0.45)
    rates = np.array([0, 1, 2, 4])
    truth = 3000 * rng.lognormal(0, 0.1, (count, 1)) + 1500 * need[:, None] * (1 - np.exp(-rates / 1.5))
    sites = np.arange(farms) + farms * np.arange(seasons)[:, None] * (not recur)
    rain = rng.gamma(40, 1 / 40, (seasons, 1, 1)) * rng.gamma(14, 1 / 14, (seasons, farms, 1))
    survey = pd.DataFrame({"pH": (ph + rng.normal(0, 0.2, count)).round(1), "slope": rng.integers(0, 30, count)})
    plots = sown(rng, truth[sites] * rain, sites, 300, 1 + recur).join(survey.add_prefix("site: "), on="site")
    advised = np.arange(count - farms, count)
    return Programme(
        plots, pd.DataFrame(truth[advised], advised), 140.0 * rates, None if recur else survey.loc[advised]
    )


SCENARIOS: dict[str, Callable[[np.random.Generator], Programme]] = {
    "three zones, 1 season": partial(varieties, seasons=1, zones=280),
    "three zones, 2 seasons": partial(varieties, seasons=2, zones=280),
    "three zones, 5 seasons": partial(varieties, seasons=5, zones=280),
    "a gradient, 3 seasons": partial(varieties, seasons=3, gradient=250),
    "one odd station, 5 seasons": partial(varieties, seasons=5, odd=600),
    "lime, the same farms, 2 seasons": partial(lime, seasons=2, matters=True, recur=True),
    "lime, new farms, 3 seasons": partial(lime, seasons=3, matters=True, recur=False),
    "like stations, 3 seasons": partial(varieties, seasons=3),
    "good stations magnify, 3 seasons": partial(varieties, seasons=3, magnify=1),
    "lime, like farms, 3 seasons": partial(lime, seasons=3, matters=False, recur=False),
    "near ties, nothing lasts, 4 seasons": partial(near_ties, seasons=4),
    "near ties, a weak gradient, 4 seasons": partial(near_ties, seasons=4, gradient=150),
    "practices on 250 farms, 2 seasons": partial(practices, seasons=2),
}


def followed(programme: Programme, archive: Archive) -> dict[str, float]:
    archive.import_files(programme.plots, experiment="e")
    if programme.charges.any():
        archive.costs(price=1, adjustment=0, minimum_return=0, cost=dict(enumerate(programme.charges)))
    truth = programme.truth
    farms = None if programme.farms is None else programme.farms.rename_axis("site").reset_index()
    forecast = archive.forecast(sites=farms, check=0)
    advice = archive.recommend(check=0)
    if farms is None:
        by_domain = advice["membership"].merge(advice["advice"], on="domain")
    else:
        by_domain = archive.assign(sites=farms)["assignments"]
    worth = truth - programme.charges

    def regret(choices: pd.DataFrame) -> float:
        sites = worth.index.get_indexer(choices["site"].astype(int))
        return (worth.max(axis=1).to_numpy()[sites] - worth.to_numpy()[sites, choices["treatment"].astype(int)]).mean()

    blanket = (programme.plots.groupby("treatment")["yield"].mean() - programme.charges).idxmax()
    told = forecast["forecasts"].astype({"site": int, "treatment": int}).query("treatment > 0")
    gains = truth.sub(truth[0], axis=0).to_numpy()[truth.index.get_indexer(told["site"]), told["treatment"]]
    return {
        "blanket": regret(pd.DataFrame({"site": truth.index, "treatment": blanket})),
        "by site": regret(forecast["choices"]),
        "by domain": regret(by_domain),
        "divided %": 100 * (len(advice["advice"]) > 1),
        "covered %": 100 * ((told["low"] <= gains) & (gains <= told["high"])).mean(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("words", nargs="*", metavar="WORD", help="Only the scenarios that have one of these.")
    parser.add_argument("--runs", type=int, default=40)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    rows = {}
    for number, (name, make) in enumerate(SCENARIOS.items()):
        if arguments.words and not any(word in name for word in arguments.words):
            continue
        rng = np.random.default_rng([arguments.seed, number])
        with tempfile.TemporaryDirectory() as folder:
            runs = [followed(make(rng), Archive(Path(folder) / f"{run}.db")) for run in range(arguments.runs)]
        rows[name] = pd.DataFrame(runs).mean()
    print(pd.DataFrame(rows).T.round().astype(int).to_string())


if __name__ == "__main__":
    main()
