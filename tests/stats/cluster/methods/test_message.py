"""Classification by the shortest message, on simulated surveys."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from recdom_db import Archive


def survey(classes, sites, seed):
    """Two measurements, a category and a yes or no that follow the classes; as many that do not; a tenth missing."""
    rng = np.random.default_rng(seed)
    truth = np.arange(sites) % classes
    table = pd.DataFrame(
        {
            "rain": (600 + 250 * truth + rng.normal(0, 70, sites)).round(),
            "ph": (5 + truth % 2 + rng.normal(0, 0.3, sites)).round(1),
            "soil": np.array(["clay", "sand", "loam", "silt"])[
                np.where(rng.random(sites) < 0.8, truth, rng.integers(4, size=sites))
            ],
            "irrigated": np.where(rng.random(sites) < np.where(truth > 1, 0.9, 0.2), "yes", "no"),
            "slope": rng.normal(10, 3, sites).round(),
            "age": rng.normal(45, 10, sites).round(),
            "tenure": rng.choice(["own", "rent", "share"], sites),
            "cattle": rng.choice(["yes", "no"], sites),
        }
    )
    return table.mask(rng.random(table.shape) < 0.1).assign(site=[f"f{at:04d}" for at in range(sites)]), truth


def classes_of(path, table, **options):
    archive = Archive(path)
    archive.import_files(table, kind="sites")
    return archive.cluster(on="attributes", method="message", **options)["membership"].sort_values("site")


@pytest.mark.parametrize(("classes", "sites"), [(1, 30), (1, 300), (2, 60), (3, 120), (4, 2400)])
def test_it_finds_the_classes_and_their_number(tmp_path, classes, sites):
    for seed in range(1 if sites > 1000 else 3):
        table, truth = survey(classes, sites, seed)
        found = classes_of(tmp_path / f"{seed}.db", table)
        assert found["domain"].nunique() == classes
        assert adjusted_rand_score(truth, found["domain"]) > 0.75


def test_units_make_no_difference_and_the_number_can_be_given(tmp_path):
    table, _ = survey(3, 90, 1)
    found = classes_of(tmp_path / "a.db", table)
    assert found["domain"].equals(classes_of(tmp_path / "b.db", table.assign(rain=table["rain"] / 1000 - 7))["domain"])
    assert found["probability"].between(1 / 3, 1).all()
    assert classes_of(tmp_path / "c.db", table, k=2)["domain"].nunique() == 2


def test_yes_and_no_alone_can_make_classes(tmp_path):
    rng = np.random.default_rng(1)
    truth = np.arange(80) % 2
    answers = np.where(rng.random((80, 8)) < np.where(truth[:, None] == np.arange(8) % 2, 0.85, 0.15), "yes", "no")
    table = pd.DataFrame(answers, columns=[f"weed {letter}" for letter in "abcdefgh"])
    found = classes_of(tmp_path / "a.db", table.assign(site=[f"f{at:02d}" for at in range(80)]))
    assert adjusted_rand_score(truth, found["domain"]) > 0.9


def test_long_tails_and_scores_make_no_classes_and_a_gradient_is_named(tmp_path):
    rng = np.random.default_rng(1)
    sites = [f"f{at:03d}" for at in range(200)]
    table = pd.DataFrame({"area": rng.lognormal(0, 1, 200), "income": rng.lognormal(5, 0.8, 200)}).round(2)
    table = table.assign(vigour=rng.integers(1, 6, 200), weeds=rng.integers(1, 6, 200), site=sites)
    assert classes_of(tmp_path / "a.db", table)["domain"].nunique() == 1
    archive = Archive(tmp_path / "b.db")
    altitude = rng.normal(0, 1, 200)
    archive.import_files(table.assign(altitude=altitude, heat=rng.normal(-altitude, 0.4)).round(2), kind="sites")
    assert "along a gradient" in " ".join(archive.cluster(on="attributes", method="message").left_out)
