"""Made-up series of trials. The places are real enough to be on a map; nothing else is."""

import numpy as np
import pandas as pd

from recdom_db.model.arrays import Array

_RATES = (0, 50, 100, 150)
_VARIETIES = ("Local", "Hybrid")


def simulated_programme(seed: int = 1) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Plots and sites of a made-up variety × nitrogen series, with three true domains.

    Dry sites gain little from nitrogen and nothing from the hybrid. Among the wet ones, clay repays both, while sand
    loses the higher rates.
    """
    rng = np.random.default_rng(seed)
    size = 33
    domain = np.arange(size) % 3
    rainfall = np.where(domain == 0, rng.uniform(450, 760, size), rng.uniform(840, 1350, size)).round()
    sites = pd.DataFrame(
        {
            "site": [f"Farm {number + 1:02d}" for number in range(size)],
            "rainfall (mm)": rainfall,
            "soil": np.where(domain == 0, rng.choice(["clay", "sand"], size), np.where(domain == 1, "clay", "sand")),
            "pH": rng.normal(6, 0.5, size).round(1),
            "latitude": (9.6 - rainfall / 450 + rng.normal(0, 0.15, size)).round(2),
            "longitude": (rng.uniform(-2.2, 0.6, size) + 0.9 * (domain == 2)).round(2),
        }
    )
    nitrogen = np.tile(_RATES, 2) / 100
    hybrid = np.repeat([0, 1], len(_RATES))
    responses = np.array(
        [
            0.6 * nitrogen - 0.3 * nitrogen**2 - 0.35 * hybrid,
            (1.7 + hybrid) * nitrogen - 0.6 * nitrogen**2 + 0.5 * hybrid,
            2.0 * nitrogen - 1.2 * nitrogen**2 + 0.8 * hybrid,
        ]
    )
    rows = []
    for season in range(2019, 2024):
        weather = rng.normal(0, 0.1, len(hybrid))
        for site in np.sort(rng.choice(size, 24, replace=False)):
            means = (
                rng.normal((2.6, 3.4, 3.0)[domain[site]], 0.35)
                + responses[domain[site]]
                + weather
                + rng.normal(0, 0.15, len(hybrid))
            )
            error = 0.35 * rng.lognormal(0, 0.35)
            for block in (1, 2, 3):
                yields = (means + rng.normal(0, 0.15) + rng.normal(0, error, len(hybrid))).clip(0).round(2)
                yields[rng.random(len(hybrid)) < 0.003] = np.nan
                rows += [
                    (sites["site"][site], season, block, _VARIETIES[hybrid[at]], _RATES[at % len(_RATES)], value)
                    for at, value in enumerate(yields)
                ]
    return pd.DataFrame(rows, columns=["site", "season", "block", "variety", "N", "yield (t/ha)"]), sites


def _soils(latitude: Array, longitude: Array, rng: np.random.Generator, patchiness: float) -> pd.DataFrame:
    """Soil phosphorus rises toward the east."""
    size = len(latitude)
    olsen = np.exp(2.1 + 1.3 * (longitude - 35) + 0.3 * np.sin(4 * latitude) + rng.normal(0, patchiness, size))
    ph = 5.6 + 0.4 * latitude + rng.normal(0, patchiness, size)
    return pd.DataFrame(
        {"latitude": latitude, "longitude": longitude, "Olsen P (mg/kg)": olsen.round(1), "pH": ph.round(1)}
    )


def simulated_rates(seed: int = 1) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Plots and soil tests of a phosphorus series on new farms each year, and a grid of points to map it over.

    The response is large where the soil has little phosphorus, and nothing where it has plenty.
    """
    rng = np.random.default_rng(seed)
    size = 75
    farms = _soils(rng.uniform(0.2, 1, size).round(3), rng.uniform(34.4, 35.6, size).round(3), rng, 0.35)
    farms.insert(0, "site", [f"Bean farm {number + 1:02d}" for number in range(size)])
    farm, block, step = np.indices((size, 2, 5)).reshape(3, -1)
    season = farm % 3
    response = 0.9 / (1 + (farms["Olsen P (mg/kg)"].to_numpy() / 8) ** 3) * rng.lognormal(0, 0.25, size)
    gain = response[farm] * np.array([1.1, 0.85, 1.0])[season] * (1 - np.exp(-step / 1.1))
    yields = rng.lognormal(0.1, 0.2, size)[farm] + gain + rng.normal(0, 0.13, len(farm))
    labels = {
        "site": farms["site"].to_numpy()[farm],
        "season": 2021 + season,
        "block": block + 1,
        "P (kg/ha)": 10 * step,
    }
    latitude, longitude = np.meshgrid(np.arange(-0.1, 1.31, 0.05).round(2), np.arange(34.1, 35.91, 0.05).round(2))
    grid = _soils(latitude.ravel(), longitude.ravel(), rng, 0.05)
    grid.insert(0, "site", [f"Point {number + 1}" for number in range(len(grid))])
    return pd.DataFrame({**labels, "yield (t/ha)": yields.round(2)}), farms, grid


def simulated_network(seed: int = 1) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Plots and stations of a wheat series, on patchy fields of 6 rows by 9 columns.

    Each year four new lines, a little better than the last, join two checks. Some lines suit the highlands and some the
    lowlands, and the highest yields tend to come with rust.
    """
    rng = np.random.default_rng(seed)
    altitude = np.array([1550, 1650, 1750, 1850, 2300, 2450, 2600, 2750])
    stations = pd.DataFrame(
        {
            "site": [f"Station {number + 1}" for number in range(len(altitude))],
            "altitude (m)": altitude,
            "latitude": [8.4, 7.1, 11.9, 9.2, 8.9, 7.0, 10.3, 9.7],
            "longitude": [39.3, 38.3, 39.7, 42.0, 38.3, 39.9, 37.7, 39.5],
        }
    )
    names = np.array(["Standard", "Old Faithful", *(f"Line {number + 1:02d}" for number in range(36))])
    merit = np.append([0, -0.25], np.arange(36) // 4 * 0.06 + rng.normal(0, 0.22, 36))
    taste = rng.normal(0, 0.25, len(names))
    rust = np.clip(3 + 2 * (merit - merit.mean()) + rng.normal(0, 1.3, len(names)), 1, 9)
    protein = 12.5 - merit + rng.normal(0, 0.5, len(names))
    row, column = np.indices((6, 9)).reshape(2, -1)
    trials = []
    for year in range(6):
        weather = rng.normal(0, 0.1, len(names))
        for name, height in zip(stations["site"], (altitude - 2100) / 450, strict=True):
            entry = rng.permuted(np.tile([0, 1, *range(2 + 4 * year, 18 + 4 * year)], (3, 1)), axis=1).ravel()
            soil = 0.35 * np.sin(0.7 * row + rng.uniform(0, 6)) * np.sin(0.6 * column + rng.uniform(0, 6))
            means = merit + taste * height + weather + rng.normal(0, 0.18, len(names))
            plots = {"site": name, "season": 2018 + year, "block": row // 2 + 1, "row": row + 1, "column": column + 1}
            plots["variety"] = names[entry]
            plots["yield (t/ha)"] = (
                rng.normal(4 + 0.5 * height, 0.35) + means[entry] + soil + rng.normal(0, 0.22, 54)
            ).round(2)
            plots["rust"] = np.clip(rust[entry] + rng.normal(0, 0.8, 54), 1, 9).round()
            plots["protein (%)"] = (protein[entry] + rng.normal(0, 0.4, 54)).round(1)
            trials.append(pd.DataFrame(plots))
    return pd.concat(trials, ignore_index=True), stations
