"""How often `validate` rejects at 5% when every site truly responds alike, on simulated trials of each design.

python benchmarks/calibration.py [CASE ...] [--seasons 2000] [--seed 1]
"""

import argparse
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter
from trials import archive_of

Sowing = Callable[[np.random.Generator], dict[str, np.ndarray]]
_BATCH = 100
"""Seasons to an archive."""


def blocks(treatments: int, count: int) -> Sowing:
    block, treatment = np.indices((count, treatments)).reshape(2, -1)
    return lambda _: {"block": block, "treatment": treatment}


def factorial(count: int, **levels: int) -> Sowing:
    block, *factors = np.indices((count, *levels.values())).reshape(len(levels) + 1, -1)
    return lambda _: {"block": block, **dict(zip(levels, factors, strict=True))}


def lattice(rng: np.random.Generator) -> dict[str, np.ndarray]:
    rep, plot = np.indices((2, 25)).reshape(2, -1)
    return {"rep": rep, "block": np.where(rep, plot % 5, plot // 5), "treatment": rng.permutation(25)[plot]}


def sets(_: np.random.Generator) -> dict[str, np.ndarray]:
    own, rep, entry = np.indices((2, 2, 8)).reshape(3, -1)
    return {"set": own, "rep": rep, "treatment": np.where(entry < 2, entry, entry + 6 * own)}


def plants(_: np.random.Generator) -> dict[str, np.ndarray]:
    return dict(zip(("block", "treatment", "plant"), np.indices((3, 5, 3)).reshape(3, -1), strict=True))


def latin_square(rng: np.random.Generator) -> dict[str, np.ndarray]:
    row, column = np.indices((5, 5)).reshape(2, -1)
    return {"row": row, "column": column, "treatment": (rng.permutation(5)[row] + rng.permutation(5)[column]) % 5}


def row_column(rng: np.random.Generator) -> dict[str, np.ndarray]:
    row, column = np.indices((6, 6)).reshape(2, -1)
    treatment = (rng.permutation([0, 1, 3, 6, 7, 9])[row] + rng.permutation(6)[column]) % 12
    return {"row": row, "column": column, "treatment": rng.permutation(12)[treatment]}


def field(rng: np.random.Generator) -> dict[str, np.ndarray]:
    row, column = np.indices((6, 6)).reshape(2, -1)
    return {"row": row, "column": column, "block": row // 2, "treatment": rng.random((3, 12)).argsort().ravel()}


def partly_replicated(rng: np.random.Generator) -> dict[str, np.ndarray]:
    row, column = np.indices((7, 6)).reshape(2, -1)
    return {"row": row, "column": column, "treatment": rng.permutation(np.r_[:30, :12])}


class Case(NamedTuple):
    sowing: Sowing
    units: str = ""
    """Each word names the columns, joined by colons, of units that vary as much as the plots do."""
    lost: float = 0
    unlike: float = 0.45
    """The SD, among sites, of the log of the errors' SD."""
    imported: dict[str, object] | None = None
    tested: dict[str, object] | None = None


SPLIT = Case(factorial(3, A=3, B=4), "block:A", imported={"whole_plot": "A", "factor": "B"})
CASES = {
    "complete blocks": Case(blocks(12, 3)),
    "complete blocks, against a check": Case(blocks(8, 2), tested={"on": "contrasts", "check": "0"}),
    "complete blocks, with very unlike errors": Case(blocks(12, 3), unlike=0.8),
    "two blocks of five, 15% lost": Case(blocks(5, 2), lost=0.15),
    "two blocks of twenty, 15% lost": Case(blocks(20, 2), lost=0.15),
    "lattice of two replicates": Case(lattice, "rep:block"),
    "the same, 10% lost": Case(lattice, "rep:block", lost=0.1),
    "two sets": Case(sets, "set:rep"),
    "plants in plots": Case(plants, "block:treatment"),
    "split plot": SPLIT,
    "split plot, 10% lost": SPLIT._replace(lost=0.1),
    "split-split plot": Case(
        factorial(3, A=2, B=2, C=3), "block:A block:A:B", imported={"whole_plot": "A", "sub_plot": "B", "factor": "C"}
    ),
    "strip plot": Case(factorial(3, A=3, B=3), "block:A block:B", imported={"strip": ["A", "B"]}),
    "Latin square": Case(latin_square, "row column"),
    "row-column": Case(row_column, "row column"),
    "blocks on a patchy field": Case(field, "column"),
    "partially replicated": Case(partly_replicated, "column"),
}


def trial(case: Case, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Where plots have places, the field has patches too."""
    plots = case.sowing(rng)
    size = len(next(iter(plots.values())))
    errors = rng.normal(size=size)
    for names in case.units.split():
        unit = np.unique([plots[name] for name in names.split(":")], axis=1, return_inverse=True)[1]
        errors += rng.normal(size=size)[unit]
    if "row" in plots:
        errors += 4 * gaussian_filter(rng.normal(size=(20, 20)), 1.2)[plots["row"] + 5, plots["column"] + 5]
    return {
        **plots,
        "yield": np.where(rng.random(size) < case.lost, np.nan, 50 + errors * rng.lognormal(0, case.unlike)),
    }


def p_values(case: Case, rng: np.random.Generator) -> list[pd.Series]:
    """Of the sites and of the domains, in seasons of 8 to 20 sites."""
    places = [(season, site) for season in range(_BATCH) for site in range(rng.integers(8, 21))]
    trials = [trial(case, rng) for _ in places]
    season, site = np.repeat(places, len(trials[0]["yield"]), axis=0).T
    plots = pd.DataFrame({name: np.concatenate([each[name] for each in trials]) for name in trials[0]})
    with archive_of(plots.assign(season=1900 + season, site=site, domain=0), **(case.imported or {})) as archive:
        result = archive.validate(groups="all", **(case.tested or {}))
        return [result[table]["p"].dropna() for table in ("sites", "domains")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--seasons", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    print("| Case | A site's `p` | A domain's `p` |\n|---|---|---|")
    for name in arguments.cases:
        rng = np.random.default_rng([arguments.seed, list(CASES).index(name)])
        batches = [p_values(CASES[name], rng) for _ in range(arguments.seasons // _BATCH)]
        rates = [(pd.concat(own) < 0.05).mean() for own in zip(*batches, strict=True)]
        print(f"| {name} | {' | '.join(f'{rate:.1%}' for rate in rates)} |", flush=True)


if __name__ == "__main__":
    main()
