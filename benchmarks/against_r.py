"""Whole commands, as a share of the time that R takes for like work on the same simulated file. It needs R.

python benchmarks/against_r.py [--seed 1]
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

from speed import INPUTS, series
from trials import simulate

JOBS = {
    "anova": (INPUTS["million"], [["anova"], ["cluster"], ["report", "e"]]),
    "resampling": (series(1, 200, 50), [["cluster", "--method", "average", "--k", "5", "--resamples", "1000"]]),
    "tree": (INPUTS["farms"], [["cluster"], ["cluster", "--method", "average", "--k", "3"]]),
}
"""By the job in peers.R: the input, and the commands that are set against it."""


def seconds(words: list[object], folder: str) -> float:
    start = time.perf_counter()
    subprocess.run(list(map(str, words)), cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    seed = parser.parse_args().seed
    for job, (scenario, commands) in JOBS.items():
        with tempfile.TemporaryDirectory() as folder:
            simulate(scenario, seed).drop(columns="domain").to_csv(Path(folder, "plots.csv"), index=False)
            peer = seconds(["Rscript", Path(__file__).resolve().with_name("peers.R"), job, "plots.csv"], folder)
            for words in [["import", "plots.csv", "--experiment", "e"], *commands]:
                own = seconds(["recdom", *words, "--db", "archive.db"], folder)
                print(f"{job}: recdom {' '.join(words)}: {own:.1f} s, {own / peer:.2f} of R's {peer:.1f} s", flush=True)


if __name__ == "__main__":
    main()
