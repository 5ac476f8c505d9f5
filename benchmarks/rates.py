"""How near the economic optimum comes to the truth, and whether its interval and the stated risk hold.

    python benchmarks/rates.py [--runs N] [--seed N]

The trials are simulated. `lost` is the net yield, in kg/ha, that the estimated optimum gives up against the true one,
and `quadratic` is the same for one quadratic through the plots. `stated` is the chance of a loss that the advice gives
for a farm in a season to come, `true` the real one, and `in range` the share of such farms inside the stated 95% range.
"""

import argparse
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from recdom_db import Archive

CHARGE = 8.0
"""The grain that pays for a kilogram of nitrogen."""
RATES = np.array([0, 40, 80, 120, 160, 200])
GRID = np.arange(201.0)
CURVES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "plateau": lambda z: np.minimum(z, 1),
    "quadratic-plateau": lambda z: 1 - (1 - np.minimum(z / 1.4, 1)) ** 2,
    "Mitscherlich": lambda z: 1 - np.exp(-2 * z),
    "hyperbola": lambda z: 1.3 * z / (z + 0.5),
    "rise and fall": lambda z: z / 1.5 * np.exp(1 - z / 1.5),
}
"""Of the rate over a farm's need. The last two are in no family that recdom fits."""


@dataclass(frozen=True)
class Network:
    curve: str
    farms: int
    seasons: int
    blocks: int = 2
    own_rates: bool = False


NETWORKS = {
    **{f"{curve}, 12 farms, 3 seasons": Network(curve, 12, 3) for curve in CURVES},
    "Mitscherlich, 5 farms, 1 season": Network("Mitscherlich", 5, 1, blocks=4),
    "plateau, 60 unreplicated, 2 seasons": Network("plateau", 60, 2, blocks=1),
    "plateau, each farm its own rates": Network("plateau", 20, 4, own_rates=True),
}


def responses(
    rng: np.random.Generator, curve: str, need: float, seasons: int, farms: int, rates: np.ndarray
) -> np.ndarray:
    """Seasons × farms × rates. Farms differ in their need and in the size of their response, and so do seasons."""
    size = rng.gamma(25, 1 / 25, (seasons, 1, 1)) * rng.gamma(5, 1 / 5, (seasons, farms, 1))
    own_need = need * rng.lognormal(0, 0.08, (seasons, 1, 1)) * rng.lognormal(0, 0.2, (seasons, farms, 1))
    return 2200 * size * CURVES[curve](rates / own_need)


def sown(rng: np.random.Generator, network: Network, need: float) -> pd.DataFrame:
    shape = (network.seasons, network.farms)
    rates = np.round(RATES * (rng.uniform(0.75, 1.25, (*shape, 1)) if network.own_rates else np.ones((*shape, 1))))
    means = rng.normal(4000, 600, (*shape, 1)) + responses(rng, network.curve, need, *shape, rates)
    season, farm, rate, block = np.indices((*means.shape, network.blocks)).reshape(4, -1)
    labels = {"site": season * network.farms + farm, "season": 2001 + season, "block": block + 1}
    yields = means[season, farm, rate] + rng.normal(0, 400, len(farm))
    return pd.DataFrame({**labels, "N": rates[season, farm, rate], "yield": yields.round()})


def scored(rng: np.random.Generator, network: Network, archive: Archive) -> dict[str, float]:
    need = rng.uniform(55, 130)
    plots = sown(rng, network, need)
    archive.import_files(plots, experiment="e", factor="N")
    advice = archive.recommend(price=1, adjustment=0, minimum_return=0, unit_cost={"N": CHARGE}, groups="all")
    to_come = responses(rng, network.curve, need, 4000, 1, GRID)[:, 0]
    net = to_come.mean(axis=0) - CHARGE * GRID
    best = advice["optimum"].iloc[0]
    quadratic = np.polyfit(plots["N"], plots["yield"] - plots.groupby("site")["yield"].transform("mean"), 2)
    found = {
        "lost": net.max() - np.interp(best["rate"], GRID, net),
        "quadratic": net.max() - net[(np.polyval(quadratic, GRID) - CHARGE * GRID).argmax()],
        "covered %": 100 * (best["low"] <= net.argmax() <= best["high"]),
        "width": best["high"] - best["low"],
    }
    for risk in advice["risk"].head(1).itertuples():
        gains = to_come[:, min(round(risk.extra_cost / CHARGE), len(GRID) - 1)]
        found["stated %"] = 100 * risk.loses
        found["true %"] = 100 * (gains < risk.extra_cost).mean()
        found["in range %"] = 100 * ((risk.low <= gains) & (gains <= risk.high)).mean()
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runs", type=int, default=60)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    rows = {}
    for number, (name, network) in enumerate(NETWORKS.items()):
        rng = np.random.default_rng([arguments.seed, number])
        with tempfile.TemporaryDirectory() as folder:
            runs = [scored(rng, network, Archive(Path(folder) / f"{run}.db")) for run in range(arguments.runs)]
        rows[name] = pd.DataFrame(runs).mean()
    print(pd.DataFrame(rows).T.round().astype(int).to_string())


if __name__ == "__main__":
    main()
