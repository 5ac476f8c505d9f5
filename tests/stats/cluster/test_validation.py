import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from recdom_db.stats.cluster.homogeneity import homogeneity_p
from recdom_db.stats.cluster.validation import Differences, site_tests, spread_within
from recdom_db.stats.trial.profiles import contrast_profiles, term_profiles

SPLIT_PLOT = pd.DataFrame(
    [(treatment, rep, treatment // 3) for rep in range(3) for treatment in range(6)],
    columns=["treatment", "rep", "whole_plot"],
)
STRIP_PLOT = pd.DataFrame(
    [(3 * a + b, rep, a, b) for rep in range(4) for a in range(3) for b in range(3)],
    columns=["treatment", "rep", "first_strip", "second_strip"],
)
LATTICE = pd.DataFrame(
    [(entry, rep, (entry // 4, entry, entry // 4 + entry)[rep] % 4) for rep in range(3) for entry in range(16)],
    columns=["treatment", "rep", "block"],
)


def as_one_group(profiles):
    return Differences.of(profiles, np.arange(len(profiles)))


def alarm_rates(seasons):
    """The shares of sites and of domains with p under 0.05."""
    tests = [site_tests(as_one_group(season)) for season in seasons]
    domains = [homogeneity_p(season) for season in seasons]
    return np.mean([own.p < 0.05 for own in tests]), np.mean(np.less(domains, 0.05))


@pytest.fixture
def agreeing_trials(fit, rng):
    """Simulated trials with one true response and unequal errors. Blocks or whole plots vary as much as plots."""

    def build(layout, trials):
        errors = rng.normal(size=(trials, len(layout)))
        for name in layout.columns[2:]:
            unit = layout.groupby(["rep", name]).ngroup()
            errors += rng.normal(size=(trials, unit.max() + 1))[:, unit]
        return fit(layout, 50 + layout["treatment"].to_numpy() + errors * np.exp(rng.normal(0, 0.4, (trials, 1))))

    return build


def test_one_contrast_at_two_sites_is_welchs_t_test(profiles, rng):
    samples = rng.normal([[0], [1]], [[1], [3]], (2, 6))
    two = profiles(samples.mean(axis=1)[:, None], False, samples.var(axis=1, ddof=1) / 6, 5)
    tests = site_tests(as_one_group(two))
    welch = stats.ttest_ind(*samples, equal_var=False)
    assert_allclose(tests.p, welch.pvalue, rtol=1e-6)
    assert homogeneity_p(two) == pytest.approx(welch.pvalue, rel=1e-6)


def test_each_site_is_measured_from_the_mean_of_the_others(profiles, rng):
    values, variance = rng.normal(size=(4, 5)), np.array([1.0, 2.0, 0.5, 4.0])
    differences = as_one_group(profiles(values, variance=variance))
    expected, own = values[0] - values[1:].mean(axis=0), variance[0] + variance[1:].sum() / 9
    tests = site_tests(differences)
    assert_allclose(differences.values[0], expected)
    assert_allclose(tests.se[0], np.sqrt(own))
    assert tests.f[0] == pytest.approx(expected @ expected / own / 5)


def test_two_trials_at_one_site_do_not_predict_each_other(profiles):
    differences = as_one_group(profiles([[1], [3], [10], [20]], variance=[1.0, 2, 3, 4], sites=[0, 0, 1, 2]))
    assert_allclose(differences.values[:, 0], [1 - 15, 3 - 15, 10 - 8, 20 - 14 / 3])
    assert_allclose(site_tests(differences).se[:2, 0] ** 2, [1 + 7 / 4, 2 + 7 / 4])


@pytest.mark.parametrize("layout", [SPLIT_PLOT, LATTICE], ids=["split plot", "lattice"])
def test_any_full_set_of_contrasts_in_any_unit_gives_the_p_of_the_responses(
    agreeing_trials, responses, frame, rng, layout
):
    fitted = agreeing_trials(layout, 4)
    weights = rng.normal(size=(fitted.treatments + 1, fitted.treatments))
    weights = 1000 * (weights - weights.mean(axis=1, keepdims=True))
    contrasts = contrast_profiles(fitted.summaries, lambda _: weights, ["c"] * len(weights), frame)
    # Not exactly: the other sites' df are pooled by their mean variances, which depend on the contrasts.
    assert_allclose(site_tests(as_one_group(contrasts)).p, site_tests(as_one_group(responses(fitted))).p, rtol=0.01)


@pytest.mark.parametrize("sites", [2, 3, 30])
def test_false_alarms_in_complete_blocks_are_near_the_nominal_rate(agreeing_trials, blocks, responses, sites):
    trials = responses(agreeing_trials(blocks(6, 3), (1500 if sites < 30 else 500) * sites))
    rates = alarm_rates([trials.take(rows) for rows in np.arange(len(trials)).reshape(-1, sites)])
    assert rates == pytest.approx((0.05, 0.05), abs=0.02)


@pytest.mark.parametrize(
    "layout",
    [SPLIT_PLOT, SPLIT_PLOT.drop([1, 9]), STRIP_PLOT, LATTICE, LATTICE.query("rep < 2")],
    ids=["split plot", "split plot with lost plots", "strip plot", "lattice", "lattice of two replicates"],
)
def test_false_alarms_with_several_strata_are_near_the_nominal_rate(agreeing_trials, frame, layout):
    """In 600 seasons of ten sites. The share of p under a half shows a bias sooner than that under 5% does."""
    fitted = agreeing_trials(layout, 6000)
    terms = np.arange(fitted.treatments)

    def seasons(summaries):
        return [
            term_profiles(summaries[at : at + 10], terms, terms, frame, True) for at in range(0, len(summaries), 10)
        ]

    sites = [site_tests(as_one_group(season)).p for season in seasons(fitted.summaries[:3000])]
    assert np.mean(np.less(sites, 0.05)) == pytest.approx(0.05, abs=0.015)
    domains = np.array([homogeneity_p(season) for season in seasons(fitted.classical_summaries())])
    assert (domains < 0.05).mean() == pytest.approx(0.05, abs=3.2 * np.sqrt(0.05 * 0.95 / 600))
    assert (domains < 0.5).mean() == pytest.approx(0.5, abs=0.06)


def test_many_farms_with_few_df_and_gaps_raise_no_more_false_alarms(profiles, rng):
    def season():
        values = np.where(rng.random((40, 5)) < 0.05, np.nan, np.arange(5) + rng.normal(size=(40, 5)))
        return profiles(values, True, rng.chisquare(2, 40) / 2, df=2.0)

    assert np.mean([homogeneity_p(season()) < 0.05 for _ in range(600)]) == pytest.approx(0.05, abs=0.022)


def test_with_known_errors_a_domains_test_is_cochrans(profiles, rng):
    variance = np.full(6, 2.0)
    values = rng.normal(0, 2, (6, 4))
    residuals = values - values.mean(axis=0) - values.mean(axis=1, keepdims=True) + values.mean()
    expected = stats.chi2.sf((residuals**2).sum() / 2, 15)
    assert np.log(homogeneity_p(profiles(values, True, variance, df=1e6))) == pytest.approx(np.log(expected), rel=0.1)


def test_a_noisy_site_does_not_hide_what_precise_ones_show(profiles, rng):
    values = rng.normal(size=(6, 5)) * [[1], [1], [1], [1], [1], [30]]
    values[:2, 0] += 8
    assert homogeneity_p(profiles(values, True, np.array([1.0, 1, 1, 1, 1, 900]))) < 0.01


def test_missing_treatments_raise_no_more_false_alarms(profiles, rng):
    def season():
        values = np.where(rng.random((8, 10)) < 0.25, np.nan, 3 * np.arange(10) + rng.normal(size=(8, 10)))
        return profiles(values, True, rng.chisquare(12, 8) / 12)

    assert alarm_rates([season() for _ in range(250)])[0] == pytest.approx(0.05, abs=0.02)


@pytest.mark.parametrize(("sites", "error"), [(4, 0.33), (12, 0.33), (4, 0.0)])
def test_the_second_test_allows_for_the_spread_of_sites_with_or_without_an_ems(profiles, rng, sites, error):
    p = []
    for values in rng.normal(0, np.sqrt(1 + error), (2400 // sites, sites, 6)):
        differences = as_one_group(profiles(values, True, error * rng.chisquare(12, sites) / 12 if error else None))
        (without,), df, _ = spread_within([differences])
        p.append(site_tests(differences, without, df).p)
    assert np.mean(np.less(p, 0.05)) == pytest.approx(0.05, abs=0.015)


def test_the_spread_without_a_site_is_that_of_the_others_less_their_error(profiles, rng):
    values = rng.normal(0, 2, (7, 4))
    (without,), _, overall = spread_within([as_one_group(profiles(values, variance=0.5))])
    assert overall == pytest.approx(values.var(axis=0, ddof=1).mean() - 0.5)
    assert_allclose(without, [np.delete(values, site, 0).var(axis=0, ddof=1).mean() - 0.5 for site in range(7)])


def test_the_detectable_shift_is_found_four_times_in_five(profiles, rng):
    shift = site_tests(as_one_group(profiles(np.zeros((5, 4)), True, 1.0))).detectable()[0]
    found = []
    for values in rng.normal(size=(500, 5, 4)):
        values[0, 0] += shift
        found.append(site_tests(as_one_group(profiles(values, True, rng.chisquare(12, 5) / 12))).p[0] < 0.05)
    assert np.mean(found) == pytest.approx(0.8, abs=0.05)
