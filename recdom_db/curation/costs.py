"""Keeps the price, and the costs that vary."""

import pandas as pd

from recdom_db.analysis.trials.traits import find_trait
from recdom_db.curation.changes import change
from recdom_db.curation.loading import read_costs
from recdom_db.model.codes import Action, Thing
from recdom_db.model.errors import RecdomError, unknown
from recdom_db.model.experiment import Costs, Experiment
from recdom_db.model.messages import say
from recdom_db.model.options import CostOptions, pairs, quantity
from recdom_db.store.experiment import read_experiment
from recdom_db.store.journal import Change
from recdom_db.store.session import Session

USUAL = {"adjustment": 10.0, "minimum_return": 100.0}
"""The percents that CIMMYT's manual suggests where nothing better is known."""


def costs(session: Session, name: str | None, options: CostOptions) -> tuple[Experiment, Costs]:
    """Stores whatever is given, and returns all that is stored."""
    experiment = read_experiment(session, name)
    if options.settings():
        _store(session, experiment, options)
    return experiment, read_costs(session, experiment)


def _store(session: Session, experiment: Experiment, options: CostOptions) -> None:
    with change(session, Action.COSTS) as record:
        if options.clear:
            _clear(record, experiment)
        _store_price(record, experiment, options)
        for name, text in pairs(options.cost, "--cost", "TREATMENT=AMOUNT").items():
            amount = quantity(text, f"--cost {name}")
            record.put("treatment_cost", treatment_id=experiment.treatment_id(name), amount=amount)
        for key, text in pairs(options.level_cost, "--level-cost", "FACTOR:LEVEL=AMOUNT").items():
            _store_level_cost(record, experiment, key, quantity(text, f"--level-cost {key}"))
        for factor, text in pairs(options.unit_cost, "--unit-cost", "FACTOR=AMOUNT").items():
            _store_unit_cost(record, experiment, factor, quantity(text, f"--unit-cost {factor}"))
        record.summary = str(say("prices and costs of {experiment}.", experiment=experiment.name))


def _clear(record: Change, experiment: Experiment) -> None:
    for table in ("price", "factor_cost"):
        record.delete(table, record.session.rows(table, experiment_id=experiment.id))
    record.delete("treatment_cost", record.session.rows("treatment_cost", treatment_id=experiment.treatments["id"]))


def _store_price(record: Change, experiment: Experiment, options: CostOptions) -> None:
    asked = {"price": options.price, "adjustment": options.adjustment, "minimum_return": options.minimum_return}
    given = {name: value for name, value in asked.items() if value is not None}
    if not given:
        return
    key = {"experiment_id": experiment.id, "trait": find_trait(experiment, options.trait).name}
    stored = record.session.rows("price", list(asked), **key)
    values = ({name: stored[name].iloc[0] for name in asked} if len(stored) else USUAL) | given
    if not values.get("price"):
        raise RecdomError(say("Give a --price above zero."))
    record.put("price", **key, **values)


def _levels(experiment: Experiment, factor: str) -> pd.Series:
    if factor not in experiment.levels:
        raise unknown(Thing.FACTOR, factor, experiment.levels.columns, experiment.name)
    return experiment.levels[factor].dropna()


def _store_level_cost(record: Change, experiment: Experiment, key: str, amount: float) -> None:
    factor, _, level = key.partition(":")
    levels = _levels(experiment, factor)
    if level not in set(levels):
        raise unknown(Thing.LEVEL, level, levels.unique(), factor)
    record.put("factor_cost", experiment_id=experiment.id, factor=factor, level=level, amount=amount)


def _store_unit_cost(record: Change, experiment: Experiment, factor: str, amount: float) -> None:
    if pd.to_numeric(_levels(experiment, factor), errors="coerce").isna().any():
        raise RecdomError(
            say(
                "The levels of {factor} are not numbers, so it has no unit. Use --level-cost {factor}:LEVEL=AMOUNT.",
                factor=factor,
            )
        )
    record.put("factor_cost", experiment_id=experiment.id, factor=factor, level="", amount=amount)
