"""How often the default method puts a pair of sites wrongly together or apart, on simulated trials.

Each method chooses the number of domains, but for the column in which Ward's is told the true one. The last column is
the share of seasons in which the default finds more than one. The first two generators are unlike the method's own
model.

python benchmarks/accuracy.py [--seasons 100] [--seed 1]
"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from trials import Scenario, archive_of, simulate

from recdom_db import Archive

SCENARIOS = {
    "1 to 4 domains": Scenario(),
    "very unequal sizes": Scenario(evenness=0.7),
    "two outlying sites": Scenario(outliers=2),
    "correlated responses": Scenario(gradients=2),
    "50 entries": Scenario(treatments=(50,)),
    "30% of cells not sown": Scenario(treatments=(8, 12, 20), absent=0.3),
    "7 to 12 sites": Scenario(sites=(7, 12), domains=(1, 2)),
    "7 to 12 sites, no EMS": Scenario(sites=(7, 12), domains=(1, 2), blocks=(1,)),
    "no domains": Scenario(domains=(1, 1)),
    "no domains, correlated": Scenario(domains=(1, 1), gradients=2),
    "no domains, good sites magnify": Scenario(domains=(1, 1), magnified=True),
    "no domains, a steep gradient": Scenario(domains=(1, 1), line="normal"),
    "the same, sites spread evenly": Scenario(domains=(1, 1), line="even"),
    "the same, sites skewed": Scenario(domains=(1, 1), line="skewed"),
    "the same, even and curved": Scenario(domains=(1, 1), line="even", bend=0.25),
    "a gradient with a gap": Scenario(domains=(1, 1), line="broken", steepness=(3, 12)),
    "1 to 4 domains, good sites magnify": Scenario(magnified=True),
    "1 to 4 domains, a steep gradient": Scenario(line="even"),
}
METHODS = ("precision", "ward", "average")


def factor_analytic(rng: np.random.Generator, domain: np.ndarray) -> np.ndarray:
    """Sites × varieties, in t/ha. A domain is a cloud of loadings on three factors, and a site has its own scale."""
    centres = rng.normal(0, 0.6, (domain.max() + 1, 3)) + np.array([1, 0, 0])
    loadings = centres[domain] + rng.normal(0, 0.2, (len(domain), 3))
    varieties = rng.choice([8, 15, 30])
    effects = loadings @ rng.normal(size=(3, varieties)) + rng.normal(0, 0.3, (len(domain), varieties))
    return rng.uniform(3, 7, (len(domain), 1)) + 0.4 * rng.lognormal(0, 0.25, (len(domain), 1)) * effects


def nitrogen(rng: np.random.Generator, domain: np.ndarray) -> np.ndarray:
    """Sites × six rates, on Mitscherlich curves. Domains differ in the soil's supply, and sites in their ceiling."""
    supply = rng.permutation([20, 60, 120, 240])[domain] * rng.lognormal(0, 0.2, len(domain))
    ceiling = 7 * rng.lognormal(0, 0.15, len(domain))
    return ceiling[:, None] * (1 - np.exp(-(supply[:, None] + 40 * np.arange(6)) / 80))


def from_means(means_of: Callable[..., np.ndarray], seasons: int, seed: int) -> pd.DataFrame:
    """Seasons of 15 to 70 sites in one to four domains, in three blocks."""
    rng, frames = np.random.default_rng(seed), []
    for season in range(1900, 1900 + seasons):
        domain = np.arange(rng.integers(15, 71)) % rng.integers(1, 5)
        means = means_of(rng, domain)
        site, treatment, block = np.indices((*means.shape, 3)).reshape(3, -1)
        values = means[site, treatment] + rng.normal(0, 0.45 * rng.lognormal(0, 0.4, len(means))[site])
        labels = {"site": [f"S{each}" for each in site], "treatment": [f"T{each}" for each in treatment]}
        columns = {"season": season, "block": block + 1, "yield": values.round(2), "domain": domain[site]}
        frames.append(pd.DataFrame(labels | columns))
    return pd.concat(frames, ignore_index=True)


def from_scenario(scenario: Scenario, seasons: int, seed: int) -> pd.DataFrame:
    return simulate(replace(scenario, seasons=seasons), seed)


GENERATORS = {
    "factor-analytic varieties": partial(from_means, factor_analytic),
    "nitrogen curves": partial(from_means, nitrogen),
    **{name: partial(from_scenario, scenario) for name, scenario in SCENARIOS.items()},
}


def told_the_number(archive: Archive, truth: pd.DataFrame) -> pd.DataFrame:
    numbers = truth.groupby("season")["domain"].nunique()
    return pd.concat(
        archive.cluster(method="ward", k=int(k), season=own.index)["membership"] for k, own in numbers.groupby(numbers)
    )


def pair_error(truth: pd.DataFrame, found: pd.DataFrame) -> float:
    """An ungrouped site is apart from all."""
    errors = []
    for _, season in truth.astype(str).merge(found, how="left", on=["site", "season"]).groupby("season"):
        true, guess = (pd.factorize(season[column])[0] for column in ("domain_x", "domain_y"))
        first, second = np.triu_indices(len(season), 1)
        errors.append(np.mean((true[first] == true[second]) != ((guess[first] == guess[second]) & (guess[first] >= 0))))
    return float(np.mean(errors))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seasons", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    print(f"| Scenario | {' | '.join(METHODS)} | ward, told | Divided |\n|---|{'---|' * len(METHODS)}---|---|")
    for name, generator in GENERATORS.items():
        plots = generator(arguments.seasons, arguments.seed)
        with archive_of(plots) as archive:
            truth = plots[["site", "season", "domain"]].drop_duplicates()
            found = {method: archive.cluster(method=method)["membership"] for method in METHODS}
            found["told"] = told_the_number(archive, truth)
        errors = " | ".join(f"{pair_error(truth, membership):.3f}" for membership in found.values())
        divided = (found["precision"].groupby("season")["domain"].nunique() > 1).mean()
        print(f"| {name} | {errors} | {divided:.0%} |", flush=True)


if __name__ == "__main__":
    main()
