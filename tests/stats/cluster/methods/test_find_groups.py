"""What every method owes its callers."""

import numpy as np
import pytest

from recdom_db.model.choices import Method
from recdom_db.model.refusals import TooLittleData, Why
from recdom_db.stats.trial.anova import fit_trials
from recdom_db.stats.trial.layouts import Labels, Plots
from recdom_db.stats.trial.profiles import term_profiles

FOR_SURVEYS = ["information", "association", "information-divisive", "recurrent"]
FOR_TRIALS = [method for method in Method if method not in FOR_SURVEYS]


@pytest.mark.parametrize("method", FOR_TRIALS)
def test_clear_domains_are_recovered_in_any_order_of_sites(profiles, group, planted, rng, as_sets, method):
    values, truth = planted([5, 4, 3], 20)
    for order in (np.arange(12), rng.permutation(12)):
        assert as_sets(group(profiles(values[order], True, 1.0), method, k=3).partition()) == as_sets(truth[order])


@pytest.mark.parametrize("method", FOR_TRIALS)
def test_a_change_of_unit_changes_no_grouping(profiles, group, planted, method):
    values, _ = planted([4, 4, 3], 4)
    found = [group(profiles(values * unit, True, unit**2), method, k=3).labels.tolist() for unit in (1, 1e-6, 1e6)]
    assert found[0] == found[1] == found[2]


@pytest.mark.parametrize("method", FOR_TRIALS)
def test_ties_break_the_same_way_whatever_the_order_of_the_plots(group, frame, rng, method):
    corners = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [1, 1, 0], [0, 0, 1], [1, 0, 1], [0, 1, 1], [1, 1, 1]]) / 10
    trial, block, treatment = np.indices((8, 2, 3)).reshape(3, -1)
    value = 3 + corners[trial, treatment] + (treatment - 1) * (block - 0.5) / 10
    found = set()
    for order in (rng.permutation(48) for _ in range(4)):
        (fitted,) = fit_trials(Plots(trial[order], Labels(treatment[order], block=block[order]), value[order]))
        means = term_profiles(fitted.summaries, np.arange(3), "abc", frame, relative=False)
        found.add(tuple(group(means, method, k=3).labels))
    assert len(found) == 1


@pytest.mark.parametrize("method", ["precision", "average", "kmeans"])
def test_trials_that_share_no_treatments_are_never_grouped(profiles, group, rng, as_sets, method):
    values = np.full((8, 8), np.nan)
    values[::2, :4], values[1::2, 4:] = rng.normal(size=(2, 4, 4))
    assert as_sets(group(profiles(values, True, 1.0), method, k=1).partition()) == as_sets([0, 1] * 4)


def test_the_alternatives_of_separate_sets_name_their_own_rows(profiles, group, rng):
    values = np.full((8, 8), np.nan)
    values[::2, :4] = rng.normal(size=(4, 4))
    values[1::2, 4:] = rng.normal(size=(4, 4))
    found = group(profiles(values, True, 1.0), "precision")
    assert found.separate_sets == 2
    assert {tuple(each.rows) for each in found.alternatives} == {(0, 2, 4, 6), (1, 3, 5, 7)}


@pytest.mark.parametrize(
    ("values", "k", "why", "facts"),
    [
        (np.eye(2), None, Why.TOO_FEW_SITES, {"sites": 2, "least": 3}),
        (np.eye(4), 5, Why.FEWER_SITES_THAN_GROUPS, {"sites": 4, "groups": 5}),
        (np.where(np.eye(4), 1, np.nan), None, Why.NOTHING_SHARED, {"least": 2}),
    ],
)
def test_too_little_data_is_refused_with_its_facts(profiles, group, values, k, why, facts):
    with pytest.raises(TooLittleData) as raised:
        group(profiles(values), "average", k=k)
    assert (raised.value.why, raised.value.facts) == (why, facts)
