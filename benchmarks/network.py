"""Whether `network` picks the stations that matter, on real series.

python benchmarks/network.py FILE... [--seasons 6] [--seed 1]

Each of a file's latest seasons is held out in turn. From the ten before it, `network` orders the stations, and half of
them are dropped: those that it would close, those that it would keep, or some at random. The forecast from the rest is
scored at every site of the held-out season, by its correlation with the differences between entries there.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from recdom_db import Archive

_RANDOM_HALVES = 4
_LEAST_STATIONS = 4


def score(archive: Archive, past: list[str], stations: list[str], held: pd.DataFrame) -> float:
    """An entry that the stations never had is foretold to be average."""
    sites = held[["site"]].drop_duplicates()
    forecasts = archive.forecast(season=past, site=stations, sites=sites, all_treatments=True)["forecasts"]
    both = held.merge(forecasts, how="left", on=["site", "treatment"])[["site", "mean", "gain"]].set_index("site")
    departures = (both - both.groupby("site").transform("mean")).fillna(0)
    return departures["mean"].corr(departures["gain"])


def held_out(archive: Archive, seasons: int, rng: np.random.Generator) -> pd.DataFrame:
    means = archive.means()["means"].dropna(subset="mean")
    labels = list(means["season"].unique())
    rows = []
    for at in range(max(len(labels) - seasons, 2), len(labels)):
        past = labels[max(at - 10, 0) : at]
        known = means["treatment"].isin(means["treatment"][means["season"].isin(past)])
        held = means[known & (means["season"] == labels[at])]
        order = list(archive.network(season=past)["stations"].sort_values("goes")["site"])
        if len(order) >= _LEAST_STATIONS:
            half = len(order) // 2
            drawn = (rng.choice(order, half, replace=False).tolist() for _ in range(_RANDOM_HALVES))
            rows.append(
                {
                    "All stations": score(archive, past, order, held),
                    "The half it keeps": score(archive, past, order[-half:], held),
                    "A random half": np.mean([score(archive, past, each, held) for each in drawn]),
                    "The half it closes": score(archive, past, order[:half], held),
                }
            )
    return pd.DataFrame(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--seasons", type=int, default=6)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    print("| Series | Seasons | All stations | The half it keeps | A random half | The half it closes |")
    print("|---|---|---|---|---|---|")
    for path in arguments.files:
        with tempfile.TemporaryDirectory() as folder:
            archive = Archive(Path(folder, "archive.db"))
            archive.import_files(path)
            scores = held_out(archive, arguments.seasons, np.random.default_rng(arguments.seed))
        print(f"| {path.stem} | {len(scores)} | {' | '.join(f'{each:.2f}' for each in scores.mean())} |", flush=True)


if __name__ == "__main__":
    main()
