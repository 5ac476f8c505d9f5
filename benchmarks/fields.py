"""What the spatial analysis gains on real fields, whether its errors are honest, and how long it takes.

python benchmarks/fields.py UNIFORMITY.csv [--draws 20] [--seed 1]

The file has real uniformity trials of 12 rows by 10 columns, with the columns field, row, column and yield. Entries
with no true differences are randomised over them, so all the variance of their means is error. With R and lme4
installed, it times those too.
"""

import argparse
import resource
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter

from recdom_db import Archive

LAYOUTS = {
    "40 entries in 3 blocks": (12, 10, 3),
    "60 entries in 2 blocks": (12, 10, 2),
    "96 entries, 24 of them twice": (12, 10, 0),
    "8 entries in 4 blocks": (4, 8, 4),
}
"""Rows, columns and blocks."""
LME4 = """suppressMessages(library(lme4)); plots <- read.csv(commandArgs(TRUE))
formula <- yield ~ factor(entry) + factor(block) + (1 | row) + (1 | column)
cat(system.time(for (trial in split(plots, plots$site)) suppressMessages(lmer(formula, trial)))[["elapsed"]])"""


def overlaid(fields: pd.DataFrame, layout: tuple[int, int, int], draws: int, rng: np.random.Generator) -> pd.DataFrame:
    rows, columns, blocks = layout
    trials = []
    for name, field in fields.sort_values(["row", "column"]).groupby("field"):
        plots = field[(field["row"] <= rows) & (field["column"] <= columns)]
        for draw in range(draws):
            if blocks:
                entry = rng.random((blocks, len(plots) // blocks)).argsort().ravel()
            else:
                entry = rng.permutation(np.arange(len(plots)) % 96)
            block = np.arange(len(plots)) * blocks // len(plots)
            trials.append(plots.assign(site=f"{name} {draw}", block=block, entry=entry))
    return pd.concat(trials, ignore_index=True)


def errors(archive: Archive, field_of: pd.Series, model: str) -> pd.DataFrame:
    """By field, the variance of the means, and what their SED claims it to be."""
    actual = archive.means(spatial=model)["means"].groupby("site")["mean"].var()
    claimed = archive.anova(spatial=model)["trials"].set_index("site")["sed"] ** 2 / 2
    return pd.DataFrame({"actual": actual, "claimed": claimed}).groupby(field_of).mean()


def accuracy(fields: pd.DataFrame, draws: int, rng: np.random.Generator, folder: Path) -> None:
    print("| Layout | `rows-columns` | `trend` | Its worst field | Claimed over actual |\n|---|---|---|---|---|")
    for number, (name, layout) in enumerate(LAYOUTS.items()):
        plots = overlaid(fields, layout, draws, rng)
        field_of = plots.pop("field").groupby(plots["site"]).first()
        archive = Archive(folder / f"{number}.db")
        archive.import_files(plots, experiment="e")
        plain, lines, trend = (errors(archive, field_of, model) for model in ("off", "rows-columns", "trend"))
        shares = trend["actual"] / plain["actual"]
        figures = [(lines / plain)["actual"].mean(), shares.mean(), shares.max(), (trend.claimed / trend.actual).mean()]
        print(f"| {name} | {' | '.join(f'{each:.2f}' for each in figures)} |", flush=True)


def timed(name: str, plots: pd.DataFrame, folder: Path) -> None:
    archive = Archive(folder / f"{name}.db")
    start = time.perf_counter()
    archive.import_files(plots, experiment="e")
    imported = time.perf_counter()
    archive.means()
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(f"{name}: import {imported - start:.1f} s, means {time.perf_counter() - imported:.1f} s, {memory} MB")


def speed(fields: pd.DataFrame, rng: np.random.Generator, folder: Path) -> None:
    plots = overlaid(fields, (12, 10, 3), 10, rng).drop(columns="field")
    timed(f"{plots['site'].nunique()} trials", plots, folder)
    if shutil.which("Rscript"):
        plots.to_csv(folder / "plots.csv", index=False)
        script = folder / "lme4.R"
        script.write_text(LME4)
        done = subprocess.run(["Rscript", script, folder / "plots.csv"], capture_output=True, text=True, check=True)
        print(f"lme4, rows and columns alone: {float(done.stdout):.1f} s")
    row, column = np.indices((60, 50)).reshape(2, -1)
    soil = 8 * gaussian_filter(rng.normal(size=(60, 50)), 2).ravel() + rng.normal(20, 1, 3000)
    large = {"site": "x", "row": row, "column": column, "block": row // 20, "yield": soil}
    timed("3000 simulated plots", pd.DataFrame({**large, "entry": rng.random((3, 1000)).argsort().ravel()}), folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--draws", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    fields = pd.read_csv(arguments.file)
    rng = np.random.default_rng(arguments.seed)
    with tempfile.TemporaryDirectory() as folder:
        accuracy(fields, arguments.draws, rng, Path(folder))
        speed(fields, rng, Path(folder))


if __name__ == "__main__":
    main()
