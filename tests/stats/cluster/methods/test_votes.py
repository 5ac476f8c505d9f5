import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from recdom_db.stats.cluster.methods.votes import gap_choice


def tibshirani(points, most, rng):
    """The gap statistic step by step, with the sums of squares taken from the groups themselves."""

    def log_within(table):
        cuts = [fcluster(linkage(table, "ward"), groups, "maxclust") for groups in range(1, most + 2)]
        return np.log([sum(table[cut == g].var(axis=0).sum() * (cut == g).sum() for g in set(cut)) for cut in cuts])

    centred = points - points.mean(axis=0)
    axes = centred @ np.linalg.svd(centred)[2].T
    drawn = np.array([log_within(rng.uniform(axes.min(axis=0), axes.max(axis=0), axes.shape)) for _ in range(20)])
    gap, margin = drawn.mean(axis=0) - log_within(points), drawn.std(axis=0) * np.sqrt(1 + 1 / 20)
    return next((k for k in range(1, most + 1) if gap[k - 1] >= gap[k] - margin[k]), most)


def test_the_gap_statistic_follows_its_definition(planted):
    problems = [planted(sizes, apart, terms=3)[0] for sizes in ([12, 12], [14, 7, 3]) for apart in (0, 4, 6, 10)]
    expected = [tibshirani(points, 4, np.random.default_rng(2)) for points in problems]
    assert len(set(expected)) > 1
    assert [gap_choice(points, 4, np.random.default_rng(2)) for points in problems] == expected


def test_the_gap_statistic_says_one_for_one_cloud(rng):
    assert np.mean([gap_choice(points, 5, rng) == 1 for points in rng.normal(size=(30, 25, 4))]) >= 0.9


def test_every_criterion_votes_for_two_clear_groups(profiles, group, planted):
    votes = group(profiles(planted([10, 10], 25)[0]), "average").votes
    assert [(vote.groups, vote.chosen) for vote in votes] == [(2, True)] * 5


def test_the_gap_statistic_is_outvoted_where_it_stops_short(profiles, group, planted, as_sets):
    # Halving three equidistant groups gains too little, so the published rule stops at one.
    values, truth = planted([7, 7, 7], 25)
    found = group(profiles(values), "average")
    assert [vote.criterion for vote in found.votes if not vote.chosen] == ["gap"]
    assert as_sets(found.partition()) == as_sets(truth)


def test_the_number_with_most_votes_wins_and_the_smaller_on_a_tie(profiles, group, rng):
    for points in rng.normal(size=(6, 14, 3)):
        found = group(profiles(points), "ward")
        tally = np.bincount([vote.groups for vote in found.votes])
        assert len(set(found.partition())) == tally.argmax()
