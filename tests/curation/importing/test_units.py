"""Reported results in another unit are converted to the stored one: means by the factor, and an EMS by its square."""

import pandas as pd
import pytest

PER_TONNE = {"t/ha": 1, "kg/ha": 1000}
MEANS = {"T0": 2.4, "T1": 3.1, "T2": 2.75}
EMS = 0.09
REPS = 4


def reported(site, unit):
    """The same trial, whichever unit it is written in."""
    scale = PER_TONNE[unit]
    return pd.DataFrame(
        {
            "site": site,
            "treatment": list(MEANS),
            f"mean ({unit})": [mean * scale for mean in MEANS.values()],
            "reps": REPS,
            "ems": EMS * scale**2,
            "df": 6,
        }
    )


@pytest.fixture(params=[("t/ha", "kg/ha"), ("kg/ha", "t/ha")], ids=["kg to t", "t to kg"])
def stored_unit(request, archive, write):
    """Imports the trial at First, which sets the unit, and again at Second in the other unit."""
    stored, other = request.param
    archive.import_files(write(reported("First", stored), "first.csv"), experiment="maize")
    archive.import_files(write(reported("Second", other), "second.csv"), experiment="maize")
    return stored


def test_an_ems_is_converted_by_the_square_of_the_factor(archive, stored_unit):
    trials = archive.anova()["trials"].set_index("site")

    assert trials.loc["Second", "ems"] == pytest.approx(EMS * PER_TONNE[stored_unit] ** 2)


def test_a_trial_has_the_same_means_and_tests_whichever_unit_it_came_in(archive, stored_unit):
    contrasts = archive.contrasts(check="T0")["contrasts"].set_index("site")[["estimate", "se", "p"]]
    means = archive.means()["means"].set_index("site")[["mean", "se"]]

    assert contrasts.loc["Second"].to_numpy() == pytest.approx(contrasts.loc["First"].to_numpy())
    assert means.loc["Second"].to_numpy() == pytest.approx(means.loc["First"].to_numpy())
