"""The precision method cuts sites into domains at a break, and not where they are strung out without one."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

SEED = 1
SITES = 60
TREATMENTS = 6
STEEPEST = 0.45
"""Gives the sites a standard deviation of about three standard errors. A much steeper gradient can be cut in two."""


@pytest.fixture
def rng():
    return np.random.default_rng(SEED)


def along_a_line(rng, positions):
    """Plots of sites whose responses differ in one direction only, each by its position."""
    site, treatment, block = np.indices((len(positions), TREATMENTS, 3)).reshape(3, -1)
    level = rng.normal(10, 0.5, len(positions))
    slope = np.linspace(-STEEPEST, STEEPEST, TREATMENTS)
    yields = level[site] + positions[site] * slope[treatment] + rng.normal(0, 0.4, len(site))
    return pd.DataFrame(
        {
            "site": [f"S{number:02d}" for number in site],
            "block": block + 1,
            "treatment": [f"T{number}" for number in treatment],
            "yield": yields.round(4),
        }
    )


def one_hump(sites):
    """Normal quantiles, since a random sample can have a real gap."""
    return stats.norm.ppf((np.arange(sites) + 0.5) / sites)


def domains_found(archive):
    return archive.cluster(method="precision")["membership"].set_index("site")["domain"].sort_index()


def test_sites_strung_out_with_no_break_are_one_domain(archive, write, rng):
    archive.import_files(write(along_a_line(rng, one_hump(SITES))))

    domains = domains_found(archive)

    assert domains.nunique() == 1
    assert domains.notna().mean() > 0.9


def test_sites_as_widely_spread_but_with_a_break_are_two_domains(archive, write, rng):
    side = np.repeat([-1, 1], SITES // 2)
    archive.import_files(write(along_a_line(rng, side + 0.1 * np.tile(one_hump(SITES // 2), 2))))

    domains = domains_found(archive)

    assert domains.nunique() == 2
    assert domains[side < 0].nunique() == 1
    assert domains[side > 0].nunique() == 1
