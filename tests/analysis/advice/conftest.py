import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def sow():
    """Simulated plots. `treatments(farm)` is a frame of factors, and `response(rows)` gives their true gains."""

    def sow(treatments, response, farms=12, seasons=1, blocks=2, sd=30, recur=False, seed=1):
        rng = np.random.default_rng(seed)
        trials = []
        for season, farm in np.ndindex(seasons, farms):
            farm += 0 if recur else season * farms
            own = pd.DataFrame(treatments(farm) if callable(treatments) else treatments)
            trials += [own.assign(farm=farm, season=2020 + season, block=block + 1) for block in range(blocks)]
        rows = pd.concat(trials, ignore_index=True)
        level = rng.normal(4000, 200, farms * seasons)[rows["farm"]]
        yields = level + response(rows) + rng.normal(0, sd, len(rows))
        return rows.assign(site="F" + rows.pop("farm").astype(str), **{"yield": yields.round(1)})

    return sow


@pytest.fixture(scope="session")
def at_cost():
    """Options by which a unit of each input is paid for by so much grain."""

    def at_cost(**grain):
        return {"price": 1, "adjustment": 0, "minimum_return": 0, "unit_cost": grain}

    return at_cost
