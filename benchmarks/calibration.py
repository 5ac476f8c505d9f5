"""How often `validate` rejects at 5% when every site truly responds alike, on simulated trials.

python benchmarks/calibration.py [--seasons 400] [--seed 1]
"""

import argparse
from dataclasses import replace

from trials import Scenario, archive_of, simulate

ALIKE = Scenario(sites=(8, 20), domains=(1, 1), spread=(0, 0))
CASES = {
    "responses": (ALIKE, {}),
    "each treatment against a check": (ALIKE, {"on": "contrasts", "check": "T0"}),
    "15% of plots lost": (replace(ALIKE, lost=0.15), {}),
    "lattices of two replicates": (replace(ALIKE, design="lattice", treatments=(25,), blocks=(2,)), {}),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seasons", type=int, default=400)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    print("| Case | A site's `p` | A domain's `p` |\n|---|---|---|")
    for name, (scenario, options) in CASES.items():
        with archive_of(simulate(replace(scenario, seasons=arguments.seasons), arguments.seed)) as archive:
            result = archive.validate(groups="all", **options)
            rates = [(result[table]["p"].dropna() < 0.05).mean() for table in ("sites", "domains")]
        print(f"| {name} | {' | '.join(f'{rate:.1%}' for rate in rates)} |", flush=True)


if __name__ == "__main__":
    main()
