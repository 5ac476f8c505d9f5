"""Simulated trials with known domains, for the benchmarks."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from recdom_db import Archive

PLOT_SD = 400.0
SPREADS: dict[str, Callable[[np.random.Generator, int], np.ndarray]] = {
    "normal": lambda rng, sites: rng.normal(size=sites),
    "even": lambda rng, sites: rng.uniform(size=sites),
    "skewed": lambda rng, sites: rng.lognormal(0, 0.6, sites),
    "broken": lambda rng, sites: np.arange(sites) % 2 + rng.normal(0, 0.12, sites),
}
"""Sites' positions along a gradient. On the broken one, odd and even sites are two domains."""


@dataclass(frozen=True)
class Scenario:
    """Distances are in standard errors of a typical treatment mean."""

    seasons: int = 1
    sites: tuple[int, int] = (15, 70)
    treatments: tuple[int, ...] = (5, 8, 12, 20)
    blocks: tuple[int, ...] = (2, 3)
    domains: tuple[int, int] = (1, 4)
    separation: tuple[float, float] = (5, 9)
    spread: tuple[float, float] = (0.2, 1.0)
    evenness: float = 5.0
    """Of the domains' sizes, as a Dirichlet parameter."""
    gradients: int = 0
    line: str = ""
    """How sites are spread along one more gradient: a key of SPREADS."""
    steepness: tuple[float, float] = (2, 12)
    """The standard deviation of the sites along it."""
    bend: float = 0.0
    """How far it curves: the size of the quadratic term, as a share of the linear one."""
    magnified: bool = False
    """Sites differ widely in yield level, and the treatments' differences are in proportion to it."""
    outliers: int = 0
    absent: float = 0.0
    """The share of site × treatment cells that were not sown."""
    lost: float = 0.0
    lasting: bool = False
    """One set of sites, domains and responses for all seasons."""
    design: str = "blocks"
    traits: int = 1


def simulate(scenario: Scenario, seed: int) -> pd.DataFrame:
    """A row for each plot, with its site's true `domain`."""
    rng, frames = np.random.default_rng(seed), []
    for season in range(scenario.seasons):
        if not (scenario.lasting and season):
            domain, centres, blocks = _truth(scenario, rng)
        frames.append(_season(scenario, rng, domain, centres, blocks).assign(season=1900 + season))
    return pd.concat(frames, ignore_index=True)


@contextmanager
def archive_of(plots: pd.DataFrame, **options: object) -> Iterator[Archive]:
    """A temporary archive of the plots, without their true domains."""
    with tempfile.TemporaryDirectory() as folder:
        plots.drop(columns="domain").to_csv(Path(folder, "plots.csv"), index=False)
        archive = Archive(Path(folder, "archive.db"))
        archive.import_files(Path(folder, "plots.csv"), **options)
        yield archive


def _truth(scenario: Scenario, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, int]:
    sites, groups = rng.integers(*scenario.sites, endpoint=True), rng.integers(*scenario.domains, endpoint=True)
    treatments, blocks = rng.choice(scenario.treatments), int(rng.choice(scenario.blocks))
    shares = rng.dirichlet(np.full(groups, scenario.evenness))
    domain = np.append(np.repeat(np.arange(groups), 3), rng.choice(groups, sites - 3 * groups, p=shares))
    centres = rng.normal(0, rng.uniform(*scenario.separation) / np.sqrt(2 * (treatments - 1)), (groups, treatments))
    domain[sites - scenario.outliers :] = groups + np.arange(scenario.outliers)
    return (
        domain,
        np.vstack([centres, rng.normal(0, 3, (scenario.outliers, treatments))]) + rng.normal(0, 1, treatments),
        blocks,
    )


def _along_a_line(scenario: Scenario, rng: np.random.Generator, sites: int, treatments: int) -> np.ndarray:
    position = SPREADS[scenario.line](rng, sites)
    position = (position - position.mean()) / position.std()
    axes = rng.normal(size=(2, treatments))
    axes -= axes.mean(axis=1, keepdims=True)
    axes *= rng.uniform(*scenario.steepness) / np.linalg.norm(axes, axis=1, keepdims=True)
    return np.column_stack([position, scenario.bend * position**2]) @ axes


def _season(
    scenario: Scenario, rng: np.random.Generator, domain: np.ndarray, centres: np.ndarray, blocks: int
) -> pd.DataFrame:
    sites, treatments = len(domain), centres.shape[1]
    means = centres[domain] + rng.normal(0, rng.uniform(*scenario.spread), (sites, treatments))
    means += rng.normal(size=(sites, scenario.gradients)) @ rng.normal(
        0, 1.5 / np.sqrt(treatments), (scenario.gradients, treatments)
    )
    if scenario.line:
        means += _along_a_line(scenario, rng, sites, treatments)
    if scenario.line == "broken":
        domain = np.arange(sites) % 2
    site, block, treatment = np.indices((sites, blocks, treatments)).reshape(3, -1)
    plots = pd.DataFrame(
        {
            "site": np.char.add("S", site.astype(str)),
            "block": block + 1,
            "treatment": np.char.add("T", treatment.astype(str)),
        }
    )
    unit = np.zeros(len(site), int)
    if scenario.design == "lattice":
        unit = rng.random((sites * blocks, treatments)).argsort(axis=1).ravel() // 5
        plots = plots.assign(rep=block + 1, block=unit + 1)
    elif scenario.design == "split plot":
        unit = treatment // 3
        plots = plots.assign(N=unit * 40, variety=np.char.add("V", (treatment % 3).astype(str))).drop(
            columns="treatment"
        )
    field = (
        rng.normal(6000, 800, sites)[site] + rng.normal(0, PLOT_SD / 2, (sites, blocks, treatments))[site, block, unit]
    )
    expected = field + PLOT_SD / np.sqrt(blocks) * means[site, treatment]
    if scenario.magnified:
        merit = rng.lognormal(0, 0.2, treatments)
        expected = (expected - field + 6000 * merit[treatment]) * rng.lognormal(0, 0.4, sites)[site]
    for name in ["yield", *(f"trait{number}" for number in range(1, scenario.traits))]:
        value = expected + rng.normal(0, PLOT_SD * rng.lognormal(0, 0.45, sites)[site])
        plots[name] = np.where(rng.random(len(site)) < scenario.lost, np.nan, value.round(1))
    return plots.assign(domain=domain[site])[rng.random((sites, treatments))[site, treatment] >= scenario.absent]
