"""Groups by an attribute: its values, or ranges of a number."""

import json
import re
from html import unescape

import numpy as np
import pandas as pd
import pytest

from recdom_db import RecdomError
from recdom_db.analysis.domains.classes import AttributeClasses

RAIN = [412, 530, 655, 761, 843, 920, 1010, 1160, 1245, 1390, 1475, 1820]


@pytest.fixture
def described(archive, simulate):
    """Imports a site for each value of the attribute `x (mm)`."""

    def described(values):
        archive.import_files(simulate(sites=len(values)), experiment="e")
        sites = [f"S{number:03d}" for number in range(len(values))]
        archive.import_files(pd.DataFrame({"site": sites, "x (mm)": values}), kind="sites")
        return archive

    return described


def sizes(archive, **options):
    domains = archive.validate(groups_by="x", season=2020, **options)["domains"]
    return list(zip(domains["domain"], domains["sites"], strict=True))


@pytest.mark.parametrize(
    ("values", "groups"),
    [
        (RAIN, [("<800", 4), ("800–1200", 4), ("≥1200", 4)]),
        (RAIN[:8], [("<800", 4), ("≥800", 4)]),
        ([(each - 1300) / 1000 for each in RAIN], [("<-0.5", 4), ("-0.5 – -0.1", 4), ("≥-0.1", 4)]),
        ([0] * 12 + RAIN[:6], [("<200", 12), ("≥200", 6)]),
        ([1, 2, 3] * 4, [("1", 4), ("2", 4), ("3", 4)]),
        ([*range(1, 9)] * 2, [(str(code), 2) for code in range(1, 9)]),
        ([600, 1500] * 3, [("600", 3), ("1500", 3)]),
        (["Clay", "clay", "sand"] * 2, [("Clay", 4), ("sand", 2)]),
    ],
    ids=["three ranges", "few sites", "negative", "ties", "codes", "many codes", "levels", "categories"],
)
def test_a_measurement_is_cut_at_round_numbers_and_classes_stay(described, values, groups):
    assert sizes(described(values)) == groups


def test_the_users_cuts_are_taken_in_any_order_and_a_value_at_a_cut_goes_above(described):
    assert sizes(described(RAIN), cut=[1390, 655]) == [("<655", 2), ("655–1390", 7), ("≥1390", 3)]


def test_a_saved_analysis_and_a_reports_command_keep_the_cuts(described, tmp_path):
    by_true_domain = np.reshape(RAIN, (3, 4)).T.ravel()
    archive = described(by_true_domain)
    archive.track(groups_by="x", cut=[780, 1230], save="rain")
    archive.report("e", tmp_path / "review.html", groups_by="x", cut=[780, 1230], section="methods")
    saved = archive.saved()["saved"].iloc[0]

    assert saved["domains"] == "<780, 780–1230, ≥1230"
    assert json.loads(saved["settings"])["cut"] == [780, 1230]
    page = (tmp_path / "review.html").read_text(encoding="utf-8")
    assert "--groups-by x --cut 780 --cut 1230" in unescape(re.sub("<[^>]*>", "", page))


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (RAIN, {"cut": 800}, "Name one with --groups-by"),
        (RAIN, {"groups_by": "x", "cut": 30}, "runs from 412 to 1,?820"),
        (RAIN, {"groups_by": "x", "cut": np.nan}, "--cut is nan"),
        (RAIN, {"groups_by": "x (in)", "cut": 500}, "each --cut in its unit"),
        (["wet", "dry"] * 3, {"groups_by": "x", "cut": 800}, 'has the value "wet"'),
    ],
)
def test_a_cut_that_cannot_serve_is_refused(described, values, options, message):
    with pytest.raises(RecdomError, match=message):
        described(values).validate(**options)


@pytest.mark.parametrize(
    ("stored", "new", "classes"),
    [
        (RAIN, ["799.9", "800", "9000", "high", None], ["<800", "800–1200", "≥1200", None, None]),
        (["Clay", "sand"] * 3, ["CLAY", "loam", None], ["Clay", None, None]),
        ([1, 2, 3] * 2, ["2.0", "4", None], ["2", None, None]),
    ],
)
def test_other_sites_are_placed_by_the_same_rule(stored, new, classes):
    rule = AttributeClasses.of("x", pd.Series(stored).astype(str), len(stored))

    assert list(rule.classify(pd.Series(new, dtype=object))) == classes
