import numpy as np
import pytest
from numpy.testing import assert_allclose

from recdom_db.model.codes import Source
from recdom_db.stats.trial.anova import fit_trials
from recdom_db.stats.trial.layouts import Labels, Plots

DESIGNS = {
    "randomised": "completely randomised",
    "complete": "complete blocks",
    "incomplete": "incomplete blocks",
    "augmented": "augmented",
    "lattice": "lattice",
    "split": "split plot",
    "split_lost": "split plot",
    "confounded": "confounded blocks",
}
CONNECTED = [trial for trial in DESIGNS if trial != "confounded"]


def means_and_errors(fitted):
    (summary,) = fitted.summaries
    return summary.estimates[0], np.sqrt(summary.scale[0] * sum(stratum.variances() for stratum in summary.strata))


@pytest.mark.parametrize(("trial", "name"), DESIGNS.items())
def test_the_design_is_read_from_the_plots(reference, fit, trial, name):
    assert fit(reference("plots", trial)).design == name


@pytest.mark.parametrize("trial", DESIGNS)
def test_error_mean_square_df_and_f_match_r(reference, fit, trial):
    fitted = fit(reference("plots", trial))
    ems, df = fitted.mean_square(Source.ERROR)
    found = np.column_stack([ems, df, fitted.mean_square(Source.TREATMENTS)[0] / ems])
    assert_allclose(found, reference("anova", trial), rtol=1e-8)


@pytest.mark.parametrize("trial", CONNECTED)
def test_means_and_standard_errors_match_r(reference, fit, trial):
    found = np.column_stack(means_and_errors(fit(reference("plots", trial))))
    assert_allclose(found, reference("means", trial), rtol=1e-5)


def test_whole_plot_error_is_the_interaction_of_replicates_and_whole_plots(reference, fit):
    plots = reference("plots", "split")
    table = plots.pivot_table("value", "rep", "whole_plot").to_numpy()
    interaction = table - table.mean(axis=0) - table.mean(axis=1, keepdims=True) + table.mean()
    assert_allclose(fit(plots).mean_square(Source.WHOLE_PLOT_ERROR), [[4 * (interaction**2).sum() / 4], [4]])


@pytest.mark.parametrize("trial", [trial for trial in DESIGNS if trial != "split_lost"])
def test_sums_of_squares_and_df_add_up_to_the_total(reference, fit, trial):
    plots = reference("plots", trial)
    terms = fit(plots).terms
    assert sum(term.df for term in terms) == len(plots) - 1
    assert_allclose(sum(term.ss for term in terms), plots["value"].var() * (len(plots) - 1))


@pytest.mark.parametrize("trial", CONNECTED)
def test_row_order_and_labels_change_nothing(reference, fit, rng, trial):
    plots = reference("plots", trial)
    renamed = rng.permutation(plots["treatment"].max() + 1)
    other = plots.sample(frac=1, random_state=1)
    other = other.assign(treatment=renamed[other["treatment"]], block=50 - other["block"], rep=9 - other["rep"])
    for before, after in zip(means_and_errors(fit(plots)), means_and_errors(fit(other)), strict=True):
        assert_allclose(after[renamed], before, rtol=1e-6)


@pytest.mark.parametrize("unit", [1e-6, 1e6])
@pytest.mark.parametrize("trial", CONNECTED)
def test_a_change_of_unit_scales_means_and_errors(reference, fit, trial, unit):
    plots = reference("plots", trial)
    found = means_and_errors(fit(plots, plots["value"] * unit))
    assert_allclose(np.divide(found, unit), means_and_errors(fit(plots)), rtol=1e-6)


@pytest.mark.parametrize(
    ("trial", "label"), [("complete", "block"), ("augmented", "block"), ("lattice", "rep"), ("split_lost", "rep")]
)
def test_a_constant_added_to_a_block_changes_no_comparison(reference, fit, trial, label):
    plots = reference("plots", trial)
    means, errors = means_and_errors(fit(plots))
    moved, same = means_and_errors(fit(plots, plots["value"] + 100 * (plots[label] == 1)))
    assert_allclose(moved - means, 100 / plots[label].nunique(), rtol=1e-6)
    assert_allclose(same, errors, rtol=1e-6)


def test_trials_fitted_together_get_what_they_get_alone(reference, rng):
    plots = reference("plots").sample(frac=1, random_state=1)
    names, trial = np.unique(plots["trial"], return_inverse=True)
    labels = Labels(**{name: plots[name].to_numpy() for name in plots.columns[1:-1]})
    fits = fit_trials(Plots(trial, labels, plots["value"].to_numpy()))
    found = {names[each.trials[0]]: each.mean_square(Source.ERROR)[0][0] for each in fits}
    assert found == pytest.approx(reference("anova").set_index("trial")["ems"].to_dict())


def test_a_block_column_that_repeats_the_replicates_is_one_factor(reference, fit):
    plots = reference("plots", "complete")
    fitted = fit(plots.assign(rep=plots["block"]))
    assert fitted.design == "complete blocks"
    assert_allclose(fitted.mean_square(Source.ERROR)[0], reference("anova", "complete")["ems"])


def test_an_unreplicated_trial_has_means_and_no_error(fit, blocks):
    fitted = fit(blocks(3, 1), [4.0, 6.0, 5.0])
    means, errors = means_and_errors(fitted)
    assert fitted.design == "unreplicated"
    assert_allclose(means, [4, 6, 5])
    assert np.isnan(errors).all()


def test_means_copied_into_every_block_give_no_precision(fit, blocks):
    assert np.isnan(fit(blocks(3, 3), [4.1, 6.3, 5.7] * 3).summaries[0].scale).all()
