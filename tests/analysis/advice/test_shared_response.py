"""Practices that share one response."""

import numpy as np
import pandas as pd

from recdom_db import Archive


def test_a_farms_intervals_hold_where_all_practices_share_one_response(tmp_path):
    """Three practices are then one piece of evidence on a farm, and not three. Plot error is small."""
    covered = []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        sizes = np.array([0, 480, 800, 1040])
        truth = rng.normal(1, 0.35, (80, 1)) * sizes
        means = truth + rng.normal(0, 0.5, (2, 80, 1)) * sizes + rng.normal(4000, 500, (2, 80, 1))
        season, site, treatment, block = np.indices((*means.shape, 2)).reshape(4, -1)
        plots = {"site": site, "season": 2020 + season, "block": block + 1, "treatment": treatment}
        archive = Archive(tmp_path / f"{seed}.db")
        archive.import_files(
            pd.DataFrame(plots | {"yield": rng.normal(means[season, site, treatment], 150)}), experiment="e"
        )
        told = archive.forecast(check=0)["forecasts"].astype({"site": int, "treatment": int}).query("treatment == 3")
        gains = truth[told["site"], 3]
        covered.append(((told["low"] <= gains) & (gains <= told["high"])).mean())
    assert 0.89 <= np.mean(covered) <= 0.99
