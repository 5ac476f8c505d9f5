from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose

from recdom_db.model.choices import Metric
from recdom_db.model.refusals import Why
from recdom_db.stats.distance.distances import between_within, comparable_sets, completed, distances, shared_counts

GAP = np.nan


@pytest.mark.parametrize(
    "metric", ["sqeuclidean", "euclidean", "manhattan", "canberra", "braycurtis", "correlation", "gower"]
)
def test_distances_between_measurements_match_r(reference, profiles, metric):
    assert_allclose(distances(profiles(reference("points")), metric), reference("distances")[metric])


@pytest.mark.parametrize("metric", ["jaccard", "matching"])
def test_distances_between_yes_no_answers_match_r(reference, profiles, metric):
    assert_allclose(distances(profiles(reference("survey")), metric), reference("distances")[metric])


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "canberra"])
def test_distances_with_gaps_are_scaled_up_as_in_r(reference, profiles, metric):
    assert_allclose(distances(profiles(reference("gapped")), metric), reference("distances")[f"gapped_{metric}"])


@pytest.mark.parametrize(("joint_absences", "column"), [(False, "mixed_asymmetric"), (True, "mixed_symmetric")])
def test_gower_on_mixed_attributes_matches_daisy(reference, profiles, joint_absences, column):
    mixed = reference("mixed")
    encoded = profiles(
        np.column_stack([mixed["rain"], np.eye(3)[mixed["soil"]], mixed["weed"]]), variable=np.array([0, 1, 1, 1, 2])
    )
    assert_allclose(distances(encoded, "gower", joint_absences=joint_absences), reference("distances")[column])


def test_responses_are_centred_on_the_treatments_that_each_pair_shares(profiles, rng):
    values = np.where(rng.random((12, 7)) < 0.3, GAP, rng.normal(size=(12, 7)))
    differences = [(a - b)[~np.isnan(a - b)] for a, b in combinations(values, 2)]
    expected = [6 * each.var(ddof=1) if len(each) >= 3 else np.nan for each in differences]
    assert np.isnan(expected).any()
    assert_allclose(distances(profiles(values, relative=True)), expected)
    assert shared_counts(profiles(values)).tolist() == [len(each) for each in differences]


@pytest.mark.parametrize("metric", ["sqeuclidean", "manhattan", "correlation"])
def test_sites_with_one_response_are_no_distance_apart_whatever_they_lack(profiles, metric):
    found = distances(profiles([[1, 2, 4, 9, GAP], [GAP, 12, 14, 19, 30]], relative=True), metric)
    assert_allclose(found, 0, atol=1e-10)


def test_a_weight_of_two_counts_a_term_twice(reference, profiles):
    points = reference("points").to_numpy()
    found = distances(profiles(points), weights=np.array([2.0, 1, 1, 1, 1]))
    assert_allclose(found, [((a - b) ** 2).sum() + (a[0] - b[0]) ** 2 for a, b in combinations(points, 2)])


@pytest.mark.parametrize(
    ("metric", "why", "facts"),
    [(Metric.BRAYCURTIS, Why.METRIC_NEEDS_POSITIVE, {}), (Metric.JACCARD, Why.METRIC_NEEDS_PRESENCES, {"term": "T0"})],
)
def test_a_metric_that_does_not_suit_the_values_is_refused(profiles, refusal, metric, why, facts):
    assert refusal(distances, profiles([[1, -2], [3, 4]]), metric) == (why, {"metric": metric, **facts})


def test_comparable_sets_are_the_chains_of_sufficient_overlap(profiles, rng, as_sets):
    for _ in range(20):
        present = rng.random((10, 12)) < 0.3
        present[:, 0] = True
        linked = (present * 1 @ present.T >= 3) | np.eye(10, dtype=bool)
        found = comparable_sets(profiles(np.where(present, 1.0, GAP), relative=True))
        assert as_sets(found) == as_sets(np.linalg.matrix_power(linked, 10).argmax(axis=1))


def test_a_missing_distance_is_completed_from_the_two_rows_others():
    assert_allclose(completed(np.array([2.0, GAP, 6.0])), [2, 4, 6])


def test_mean_distances_between_and_within_groups_skip_what_is_missing():
    assert between_within(np.array([1.0, 4.0, 8.0, 6.0, GAP, 3.0]), np.array([0, 0, 1, 1])) == (6, 2)
