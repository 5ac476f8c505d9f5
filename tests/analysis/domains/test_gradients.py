"""The precision method cuts sites into domains at a break, and not where they are strung out without one."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

SEED = 1
SITES = 60
PLOT_SD = 0.4
STANDARD_ERROR = PLOT_SD / np.sqrt(3)


@pytest.fixture
def rng():
    return np.random.default_rng(SEED)


@pytest.fixture
def clustered(archive, write, rng):
    """The result of `cluster` on three blocks about these sites × treatments means."""

    def cluster(means):
        site, treatment, block = np.indices((*means.shape, 3)).reshape(3, -1)
        plots = {
            "site": [f"S{number:03d}" for number in site],
            "block": block + 1,
            "treatment": [f"T{number}" for number in treatment],
            "yield": (means[site, treatment] + rng.normal(0, PLOT_SD, len(site))).round(4),
        }
        archive.import_files(write(pd.DataFrame(plots)))
        return archive.cluster()

    return cluster


def placed(rng, *coordinates, treatments=6):
    """Means of sites at these coordinates, in standard errors, along directions at right angles."""
    directions = np.linalg.qr(np.vander(np.linspace(-1, 1, treatments), 3, increasing=True)).Q.T[1:]
    responses = np.column_stack(coordinates) @ directions[: len(coordinates)]
    return rng.normal(30, 0.5, (len(responses), 1)) + STANDARD_ERROR * responses


def quantiles(distribution, sites=SITES):
    """With mean 0 and standard deviation 1. A random sample could have a real gap."""
    values = distribution.ppf((np.arange(sites) + 0.5) / sites)
    return (values - values.mean()) / values.std()


def domains_of(result):
    return result["membership"].set_index("site")["domain"].sort_index()


def assert_divided_as(result, side):
    domains = domains_of(result)
    assert domains.nunique() == 2
    assert domains[side < 0].nunique() == 1
    assert domains[side > 0].nunique() == 1


@pytest.mark.parametrize("steepness", [3, 10, 40])
@pytest.mark.parametrize("spread", [stats.norm, stats.uniform, stats.expon], ids=["normal", "even", "skewed"])
def test_sites_strung_out_with_no_break_are_one_domain(clustered, rng, spread, steepness):
    result = clustered(placed(rng, steepness * quantiles(spread, 150)))

    assert domains_of(result).nunique() == 1
    assert domains_of(result).notna().mean() > 0.9
    assert "They vary along a gradient, with no clear break." in " ".join(result.sentences)


def test_a_gradient_that_bends_is_one_domain(clustered, rng):
    along = quantiles(stats.uniform)
    assert domains_of(clustered(placed(rng, 8 * along, 4 * along**2))).nunique() == 1


@pytest.mark.parametrize(("treatments", "apart", "within"), [(6, 6, 0.3), (30, 24, 3)])
def test_sites_on_one_line_with_a_break_are_two_domains(clustered, rng, treatments, apart, within):
    side = np.repeat([-1, 1], SITES // 2)
    along = apart * side / 2 + within * np.tile(quantiles(stats.norm, SITES // 2), 2)
    assert_divided_as(clustered(placed(rng, along, treatments=treatments)), side)


def test_two_domains_side_by_side_along_a_steep_gradient_are_found(clustered, rng):
    side = np.tile([-1, 1], SITES // 2)
    assert_divided_as(clustered(placed(rng, 25 * quantiles(stats.uniform), 4 * side)), side)


def test_good_sites_that_only_magnify_the_differences_are_no_domain(clustered, rng):
    level = np.repeat([8, 24], SITES // 2) * rng.lognormal(0, 0.05, SITES)
    assert domains_of(clustered(np.outer(level, np.linspace(0.7, 1.3, 8)))).nunique() == 1


def test_a_change_of_ranking_is_found_at_good_and_poor_sites_alike(clustered, rng):
    side = np.tile([-1, 1], SITES // 2)
    merit = np.linspace(0.7, 1.3, 8) + 0.1 * np.outer(side, [1, -1] * 4)
    assert_divided_as(clustered(np.repeat([8, 24], SITES // 2)[:, None] * merit), side)
