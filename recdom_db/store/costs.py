"""Reads an experiment's prices and costs."""

import pandas as pd

from recdom_db.model.costs import Costs, PriceList
from recdom_db.model.experiment import Experiment
from recdom_db.store.session import Session

PLACE_COLUMNS = ["site_id", "attribute", "zone"]
ITEM_COLUMNS = ["trait", "treatment_id", "factor", "level"]
"""Of a local cost: where it holds, and what it is of."""


def read_costs(session: Session, experiment: Experiment) -> Costs:
    terms = session.rows("price", ["trait", "price", "adjustment", "minimum_return"], experiment_id=experiment.id)
    general = _price_list(
        terms.rename(columns={"price": "amount"}),
        session.rows("treatment_cost", treatment_id=experiment.treatments["id"]),
        session.rows("factor_cost", experiment_id=experiment.id),
    )
    local = session.rows("local_cost", experiment_id=experiment.id).sort_values("id")
    return Costs(
        terms,
        general,
        next(iter(local["attribute"].dropna()), None),
        {str(zone): _local_list(rows) for zone, rows in local.groupby("zone")},
        {int(rows["site_id"].iloc[0]): _local_list(rows) for _, rows in local.groupby("site_id")},
    )


def _local_list(rows: pd.DataFrame) -> PriceList:
    return _price_list(*(rows.dropna(subset=name) for name in ("trait", "treatment_id", "factor")))


def _price_list(prices: pd.DataFrame, of_treatments: pd.DataFrame, of_levels: pd.DataFrame) -> PriceList:
    return PriceList(
        dict(zip(prices["trait"], prices["amount"], strict=True)),
        dict(zip(of_treatments["treatment_id"].astype(int), of_treatments["amount"], strict=True)),
        {(factor, level): amount for factor, level, amount in of_levels[["factor", "level", "amount"]].to_numpy()},
    )
