"""The prices and costs that a user typed, checked against the experiment."""

import pandas as pd

from recdom_db.analysis.trials.traits import find_trait
from recdom_db.model.codes import Thing
from recdom_db.model.costs import EACH_UNIT, PriceList
from recdom_db.model.errors import unknown
from recdom_db.model.experiment import Experiment
from recdom_db.model.options import MoneyOptions, pairs, quantity
from recdom_db.model.refusals import Refusal, Why


def typed_prices(experiment: Experiment, trait: str | None, options: MoneyOptions) -> PriceList:
    if options.price == 0:
        raise Refusal(Why.NO_PRICE)
    prices = {} if options.price is None else {find_trait(experiment, trait).name: float(options.price)}
    of_treatments = {
        experiment.treatment_id(name): quantity(text, f"--cost {name}")
        for name, text in pairs(options.cost, "--cost", "TREATMENT=AMOUNT").items()
    }
    of_levels = {}
    for key, text in pairs(options.level_cost, "--level-cost", "FACTOR:LEVEL=AMOUNT").items():
        factor, _, level = key.partition(":")
        of_levels[factor, known_level(experiment, factor, level)] = quantity(text, f"--level-cost {key}")
    for factor, text in pairs(options.unit_cost, "--unit-cost", "FACTOR=AMOUNT").items():
        if pd.to_numeric(_levels(experiment, factor), errors="coerce").isna().any():
            raise Refusal(Why.LEVELS_WITHOUT_UNIT, factor=factor)
        of_levels[factor, EACH_UNIT] = quantity(text, f"--unit-cost {factor}")
    return PriceList(prices, of_treatments, of_levels)


def known_level(experiment: Experiment, factor: str, level: str) -> str:
    levels = _levels(experiment, factor)
    if level not in set(levels):
        raise unknown(Thing.LEVEL, level, levels.unique(), factor)
    return level


def _levels(experiment: Experiment, factor: str) -> pd.Series:
    if factor not in experiment.levels:
        raise unknown(Thing.FACTOR, factor, experiment.levels.columns, experiment.name)
    return experiment.levels[factor].dropna()
