"""How often the default method puts a pair of sites wrongly together or apart, on simulated trials.

The last column is the share of seasons in which it finds more than one domain.

python benchmarks/accuracy.py [--seasons 100] [--seed 1]
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd
from trials import Scenario, archive_of, simulate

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
    print(f"| Scenario | {' | '.join(METHODS)} | Divided |\n|---|{'---|' * len(METHODS)}---|")
    for name, scenario in SCENARIOS.items():
        plots = simulate(replace(scenario, seasons=arguments.seasons), arguments.seed)
        with archive_of(plots) as archive:
            truth = plots[["site", "season", "domain"]].drop_duplicates()
            found = {method: archive.cluster(method=method)["membership"] for method in METHODS}
        errors = " | ".join(f"{pair_error(truth, membership):.3f}" for membership in found.values())
        divided = (found["precision"].groupby("season")["domain"].nunique() > 1).mean()
        print(f"| {name} | {errors} | {divided:.0%} |", flush=True)


if __name__ == "__main__":
    main()
