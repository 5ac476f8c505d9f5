import numpy as np
import pytest
from numpy.testing import assert_allclose

from recdom_db.model.grouping import Caveat
from recdom_db.stats.cluster.mixture.cells import moderated


@pytest.fixture
def share_recovered(profiles, group, planted, rng, as_sets):
    """Of twenty simulated seasons, the share in which the grouping is exactly the true one."""

    def measure(sizes, apart, terms=6, sd=1.0, with_ems=True, missing=0.0):
        right = 0
        for _ in range(20):
            values, truth = planted(sizes, apart, terms, sd)
            values[rng.random(values.shape) < missing] = np.nan
            variance = np.square(sd) * rng.chisquare(12, len(truth)) / 12 if with_ems else None
            right += as_sets(group(profiles(values, True, variance), "precision").partition()) == as_sets(truth)
        return right / 20

    return measure


@pytest.mark.parametrize("sizes", [[4, 3], [8, 6, 4], [15, 3]])
def test_planted_domains_and_their_number_are_recovered(share_recovered, sizes):
    assert share_recovered(sizes, apart=10) >= 0.9


@pytest.mark.parametrize("sites", [7, 30])
def test_one_domain_is_found_where_there_is_one(share_recovered, sites):
    assert share_recovered([sites], apart=0) >= 0.85


def test_noisy_trials_do_not_make_a_domain(share_recovered):
    assert share_recovered([12], apart=0, sd=[1] * 9 + [6] * 3) >= 0.85


@pytest.mark.parametrize("sizes", [[10], [5, 5]])
def test_trials_with_no_ems_are_still_grouped_rightly(share_recovered, sizes):
    assert share_recovered(sizes, apart=12, with_ems=False) >= 0.8


def test_fifty_entries_do_not_hide_the_domains(share_recovered):
    assert share_recovered([8, 8], apart=12, terms=50) >= 0.9


def test_missing_treatments_do_not_invent_domains(share_recovered):
    assert share_recovered([15], apart=0, terms=15, missing=0.3) >= 0.85


def test_a_site_like_no_other_is_left_ungrouped(profiles, group, planted):
    values, _ = planted([7, 6], 10)
    found = group(profiles([*values, [0, 0, 0, 25, -25, 0]], True, 1.0), "precision")
    assert found.domains.tolist() == ["A"] * 7 + ["B"] * 6 + [None]


def test_a_site_midway_between_two_domains_is_placed_with_doubt(profiles, group, planted):
    half = planted([10], 8)[0]
    found = group(profiles([*half, *-half, np.zeros(6)], True, [1.0] * 20 + [9.0]), "precision")
    assert_allclose(found.probabilities[-1], 0.5, atol=0.05)
    assert found.probabilities[:-1].max(axis=1).min() > 0.95


def test_moderated_error_variances_are_nearer_the_truth(rng):
    truth = np.exp(rng.normal(0, 0.5, 300))
    estimated = truth * rng.chisquare(4, 300) / 4
    shrunk, _ = moderated(estimated, np.full(300, 4.0))
    assert np.mean(np.log(shrunk / truth) ** 2) < np.mean(np.log(estimated / truth) ** 2) / 2


@pytest.mark.parametrize(
    ("known", "caveats"), [(0, ()), (3, (Caveat.FEW_ERRORS,)), (4, (Caveat.ASSUMED_ERRORS,)), (8, ())]
)
def test_errors_are_used_if_half_of_the_trials_have_one(profiles, group, planted, known, caveats):
    variance = np.where(np.arange(8) < known, 1.0, np.nan)
    assert group(profiles(planted([8], 0)[0], True, variance), "precision").caveats == caveats


@pytest.mark.parametrize(("apart", "domains"), [(6, 3), (0, 1)])
def test_clouds_in_the_plane_of_two_gradients_are_parted_only_by_clear_breaks(profiles, group, rng, apart, domains):
    """Forty varieties respond to two stresses. Seen along either alone, two of the three clouds overlap."""
    corners = apart * np.array([[0, 0], [1, 0], [0.5, 0.87]])
    found = []
    for _ in range(10):
        stresses = corners[np.arange(45) % 3] + rng.normal(size=(45, 2))
        values = stresses @ rng.normal(size=(2, 40)) + rng.normal(size=(45, 40))
        found.append(len(group(profiles(values, True, 1.0), "precision").names))
    assert found.count(domains) >= 8, found
