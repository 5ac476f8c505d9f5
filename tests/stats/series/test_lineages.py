import numpy as np

from recdom_db.stats.cluster.centroids import Centroids
from recdom_db.stats.series.lineages import trace

RISING, FALLING, PEAKED = np.array([[0.0, 2, 4, 6], [6, 4, 2, 0], [0, 6, 6, 0]])
NUDGE = np.array([0.2, 0, 0, -0.2])


def story(*seasons):
    """Each season is a list of centroids, or None."""

    def centroids(values):
        return values and Centroids(np.array(values), np.full(np.shape(values), 0.1), 0.5, 20.0, relative=True)

    events = trace([(centroids(values), np.arange(4)) for values in seasons], 4)
    return [(event.lineage, event.kind, *event.sources) for event in events]


def test_domains_keep_their_lineage_whatever_their_order_or_level():
    assert story([RISING, FALLING], [FALLING + 50, RISING + NUDGE])[2:] == [(1, "continues"), (0, "continues")]


def test_a_new_kind_of_response_appears():
    assert story([RISING], [PEAKED, RISING]) == [(0, "appears"), (1, "appears"), (0, "continues")]


def test_a_domain_returns_after_a_season_without_it():
    assert story([RISING], None, [RISING]) == [(0, "appears"), (0, "returns")]


def test_the_further_of_two_matching_groups_has_split_off():
    assert story([RISING], [RISING + 3 * NUDGE, RISING - NUDGE])[1:] == [(1, "splits", 0), (0, "continues")]


def test_two_lineages_that_match_one_group_merge():
    assert story([RISING + 3 * NUDGE, RISING - NUDGE, FALLING], [RISING])[3:] == [(1, "merges", 0)]


def test_seasons_that_share_too_few_treatments_are_not_matched():
    assert story([RISING], [[0, 2, np.nan, np.nan]]) == [(0, "appears"), (1, "appears")]
