"""A trial's least significant difference and the tests of its contrasts, against the textbook."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

SEED = 1


@pytest.fixture
def rng():
    return np.random.default_rng(SEED)


def complete_blocks(rng, blocks, effects):
    """Yields, as blocks × treatments."""
    yields = rng.normal(6, 0.5, (blocks, 1)) + np.array(effects) + rng.normal(0, 0.4, (blocks, len(effects)))
    table = pd.DataFrame(yields.round(3), columns=[f"T{number}" for number in range(len(effects))])
    return table.rename_axis(index="block", columns="treatment")


def plots_of(table):
    return table.stack().reset_index(name="yield").assign(site="Station")


def error_of(table):
    """The error mean square of complete blocks, and its degrees of freedom."""
    yields = table.to_numpy()
    residuals = yields - yields.mean(axis=0) - yields.mean(axis=1, keepdims=True) + yields.mean()
    df = (yields.shape[0] - 1) * (yields.shape[1] - 1)
    return (residuals**2).sum() / df, df


@pytest.mark.parametrize(("blocks", "treatments"), [(2, 3), (4, 8)])
def test_the_lsd_is_the_difference_that_is_just_significant_at_five_percent(archive, write, rng, blocks, treatments):
    table = complete_blocks(rng, blocks, np.linspace(0, 1, treatments))
    archive.import_files(write(plots_of(table)))

    trial = archive.anova()["trials"].iloc[0]

    ems, df = error_of(table)
    sed = np.sqrt(2 * ems / blocks)
    assert trial["sed"] == pytest.approx(sed)
    assert 2 * stats.t.sf(trial["lsd"] / sed, df) == pytest.approx(0.05)


@pytest.mark.parametrize("difference", [-0.5, 0.5])
def test_a_contrast_of_the_only_two_treatments_is_the_two_sided_paired_t_test(archive, write, rng, difference):
    table = complete_blocks(rng, 5, [0, difference])
    archive.import_files(write(plots_of(table)))

    contrast = archive.contrasts(check="T0")["contrasts"].iloc[0]

    paired = stats.ttest_rel(table["T1"], table["T0"], alternative="two-sided")
    assert contrast["t"] == pytest.approx(paired.statistic)
    assert contrast["p"] == pytest.approx(paired.pvalue)


def test_a_contrast_and_its_negative_both_have_the_p_of_their_f_test(archive, write, rng):
    blocks = 3
    table = complete_blocks(rng, blocks, [0, 0.3, 0.6, 0.2])
    archive.import_files(write(plots_of(table)))

    contrasts = archive.contrasts(contrast=["up = (T1 + T2)/2 - T0", "down = T0 - (T1 + T2)/2"])["contrasts"]

    weights = np.array([-1, 0.5, 0.5, 0])
    sum_of_squares = blocks * (weights @ table.mean()) ** 2 / (weights @ weights)
    ems, df = error_of(table)
    assert list(contrasts["p"]) == pytest.approx([stats.f.sf(sum_of_squares / ems, 1, df)] * 2)
