import numpy as np
from numpy.testing import assert_allclose

from recdom_db.stats.series.economics import Prices, partial_budget

PRICES = Prices(price=0.2, adjustment=10, minimum_return=100)


def test_a_partial_budget_matches_one_worked_step_by_step():
    budget = partial_budget(np.array([3000.0, 2000, 3500, 3100]), np.array([60.0, 0, 120, 100]), PRICES)
    assert budget.order.tolist() == [1, 0, 3, 2]
    assert_allclose(budget.adjusted, [1800, 2700, 2790, 3150])
    assert_allclose(budget.gross, [360, 540, 558, 630])
    assert_allclose(budget.net, [360, 480, 458, 510])
    assert budget.dominated.tolist() == [False, False, True, False]
    assert_allclose(budget.marginal_return, [np.nan, 100 * 120 / 60, np.nan, 100 * 30 / 60])
    assert budget.choice == 1
    assert_allclose(budget.price_range, [2 * 60 / 900, 2 * 60 / 450])


def test_a_poor_step_does_not_hide_a_good_one_after_it():
    assert partial_budget(np.array([2000.0, 2100, 4000]), np.array([0.0, 15, 60]), PRICES).choice == 2


def test_the_choice_changes_exactly_at_the_ends_of_its_price_range(rng):
    for yields, costs in zip(rng.uniform(2000, 4000, (20, 5)), rng.uniform(0, 200, (20, 5)), strict=True):
        budget = partial_budget(yields, costs, PRICES)
        for end in (end for end in budget.price_range if 0 < end < np.inf):
            either_side = [(0.9 * yields * end * step - 2 * costs).argmax() for step in (0.999, 1.001)]
            assert either_side.count(budget.order[budget.choice]) == 1
