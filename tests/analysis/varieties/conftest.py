from pathlib import Path

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def from_r():
    return lambda name: pd.read_csv(Path(__file__).parent / "reference" / f"{name}.csv")


@pytest.fixture(scope="session")
def series():
    """Simulated plots, and each entry's true long-run mean at each site. `noise` multiplies each station's SDs."""

    def series(entries=12, sites=6, seasons=3, seed=1, lasting=None, noise=1.0, new_entries=False):
        rng = np.random.default_rng(seed)
        season, site, entry, block = np.indices((seasons, sites, entries, 2)).reshape(4, -1)
        own = entry + entries // 2 * season * new_entries
        names = np.array([f"V{number:03d}" for number in range(own.max() + 1)])
        truth = (
            50
            + rng.normal(0, 2, (len(names), 1))
            + rng.normal(0, 1, (len(names), sites)) @ (np.eye(sites) if lasting is None else lasting)
        )
        passing = rng.normal(0, 1, (seasons, sites, entries))[season, site, entry] + rng.normal(0, 1.5, len(site))
        value = truth[own, site] + rng.normal(0, 0.5, (seasons, entries))[season, entry]
        value += rng.normal(0, 3, (seasons, sites))[season, site] + passing * np.broadcast_to(noise, sites)[site]
        columns = {"site": [f"S{number}" for number in site], "season": 2020 + season, "block": block + 1}
        return pd.DataFrame({**columns, "entry": names[own], "yield": value.round(2)}), pd.DataFrame(truth, names)

    return series
