from itertools import product

import numpy as np
import pytest
from scipy.stats import chi2_contingency, entropy

from recdom_db.model.choices import Method
from recdom_db.model.refusals import Why


def within_ss(points, labels):
    return sum(points[labels == label].var(axis=0).sum() * (labels == label).sum() for label in set(labels))


def test_the_first_division_is_the_best_of_all(profiles, group, rng, as_sets):
    for points in rng.normal(size=(3, 9, 3)):
        best = min((np.array([0, *sides]) for sides in product([0, 1], repeat=8)), key=lambda s: within_ss(points, s))
        found = group(profiles(points), "divisive", k=2)
        assert as_sets(found.partition()) == as_sets(best)
        assert found.tree[-1, 2] == pytest.approx(within_ss(points, best * 0) - within_ss(points, best))


def test_in_a_large_division_no_site_gains_by_changing_sides(profiles, group, rng):
    points = rng.normal(size=(40, 3))
    labels = group(profiles(points), "divisive", k=2).partition()
    assert within_ss(points, labels) <= min(within_ss(points, labels ^ mover) for mover in np.eye(40, dtype=int))


def association(survey, column):
    tables = (np.bincount(2 * survey[:, column] + other, minlength=4).reshape(2, 2) for other in survey.T)
    return sum(chi2_contingency(table, correction=False).statistic for table in tables)


def fall_in_information(survey, column):
    def content(rows):
        return len(rows) * entropy([rows.mean(axis=0), 1 - rows.mean(axis=0)]).sum()

    return content(survey) - sum(content(survey[survey[:, column] == answer]) for answer in (0, 1))


@pytest.mark.parametrize(
    ("method", "merit"), [("association", association), ("information-divisive", fall_in_information)]
)
def test_a_survey_is_divided_on_its_most_telling_attribute(profiles, group, rng, as_sets, method, merit):
    for survey in rng.integers(2, size=(3, 25, 5)):
        merits = [merit(survey, column) for column in range(5)]
        found = group(profiles(survey), method, k=2)
        assert as_sets(found.partition()) == as_sets(survey[:, np.argmax(merits)])
        assert found.tree[-1, 2] == pytest.approx(max(merits))


@pytest.mark.parametrize("method", ["association", "information-divisive"])
def test_following_the_key_leads_to_the_groups(profiles, group, rng, method):
    survey = rng.integers(2, size=(30, 6))
    found = group(profiles(survey), method, k=4)
    assert len(found.key) == 4
    for entry in found.key:
        reached = np.all([survey[:, int(term.removeprefix("T"))] == answer for term, answer in entry.answers], axis=0)
        assert (reached == (found.partition() == found.partition()[entry.row])).all()


def test_association_analysis_refuses_measurements(profiles, group, rng, refusal):
    found = refusal(group, profiles(rng.normal(size=(5, 3))), "association")
    assert found == (Why.METHOD_NEEDS_PRESENCES, {"method": Method.ASSOCIATION, "term": "T0"})


def test_association_analysis_names_an_answer_that_is_missing(profiles, group, refusal):
    found = refusal(group, profiles([[0, 1, 1], [1, 0, np.nan], [1, 1, 0]]), "association")
    assert found == (Why.METHOD_NEEDS_EVERY_ANSWER, {"method": Method.ASSOCIATION, "site": "1", "term": "T2"})
