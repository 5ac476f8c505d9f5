"""Prices and costs: keeping them, and the partial budgets that they give."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from recdom_db.model.arrays import Array
from recdom_db.model.errors import RecdomError, TooLittleData, unknown
from recdom_db.model.options import CostOptions, pairs, quantity
from recdom_db.model.result import Result, Shown, Table, stacked
from recdom_db.model.wording import listing
from recdom_db.services.changes import change
from recdom_db.services.fitting import find_trait
from recdom_db.services.study import Stored, Study
from recdom_db.stats.series.economics import Prices, economic_optimum, partial_budget
from recdom_db.store.experiment import Experiment, read_experiment
from recdom_db.store.journal import Change
from recdom_db.store.session import Session

USUAL_ADJUSTMENT, USUAL_MINIMUM_RETURN = 10.0, 100.0


def costs(session: Session, name: str | None, options: CostOptions) -> Result:
    """Stores whatever is given, and shows all that is stored."""
    experiment = read_experiment(session, name)
    if options.settings():
        with change(session, "costs") as record:
            _store(record, experiment, options)
            record.summary = f"prices and costs of {experiment.name}."
    tables = Stored.read(session, experiment).tables
    totals = pd.DataFrame({"treatment": experiment.treatments["name"], "cost": treatment_costs(experiment, tables)})
    parts = tables["factor_cost"].assign(level=tables["factor_cost"]["level"].replace("", "(each unit)"))
    return Result(
        {
            "treatments": Table("Costs that vary, by treatment", totals),
            "prices": Table(
                "Field price, yield adjustment (%) and minimum return (%)",
                tables["price"][["trait", "price", "adjustment", "minimum_return"]],
            ),
            "factors": Table("Costs by factor", parts[["factor", "level", "amount"]]),
        },
        ["No price is stored yet. Add one with --price."] * tables["price"].empty,
    )


def _store(record: Change, experiment: Experiment, options: CostOptions) -> None:
    session, scope = record.session, {"experiment_id": experiment.id}
    if options.clear:
        for table in ("price", "factor_cost"):
            record.delete(table, session.rows(table, **scope))
        record.delete("treatment_cost", session.rows("treatment_cost", treatment_id=experiment.treatments["id"]))
    if given := {
        name: value
        for name in ("price", "adjustment", "minimum_return")
        if (value := getattr(options, name)) is not None
    }:
        trait = find_trait(experiment, options.trait).name
        stored = session.rows("price", ["price", "adjustment", "minimum_return"], trait=trait, **scope).to_dict(
            "records"
        )
        if not given.get("price", stored):
            raise RecdomError("Give a --price above zero.")
        usual = stored[0] if stored else {"adjustment": USUAL_ADJUSTMENT, "minimum_return": USUAL_MINIMUM_RETURN}
        record.put("price", **scope, trait=trait, **(usual | given))
    for name, text in pairs(options.cost, "--cost", "TREATMENT=AMOUNT").items():
        number = experiment.treatments["id"].iat[experiment.treatment(name)]
        record.put("treatment_cost", treatment_id=number, amount=quantity(text, f"The cost of {name}"))
    by_level = {
        tuple(key.partition(":")[::2]): text
        for key, text in pairs(options.level_cost, "--level-cost", "FACTOR:LEVEL=AMOUNT").items()
    }
    by_unit = {(key, None): text for key, text in pairs(options.unit_cost, "--unit-cost", "FACTOR=AMOUNT").items()}
    for (factor, level), text in (*by_level.items(), *by_unit.items()):
        if factor not in experiment.levels:
            raise unknown("factor", factor, experiment.levels.columns, experiment.name)
        levels = experiment.levels[factor].dropna()
        if level is None and pd.to_numeric(levels, errors="coerce").isna().any():
            raise RecdomError(
                f"The levels of {factor} are not numbers, so it has no unit. Use --level-cost {factor}:LEVEL=AMOUNT."
            )
        if level is not None and level not in set(levels):
            raise unknown("level", level, levels.unique(), factor)
        record.put(
            "factor_cost", **scope, factor=factor, level=level or "", amount=quantity(text, f"The cost of {factor}")
        )


def treatment_costs(experiment: Experiment, tables: dict[str, pd.DataFrame]) -> Array:
    """A treatment's own cost and those of its levels, added up. NaN if it has none, or lacks that of a level."""
    own = experiment.treatments["id"].map(tables["treatment_cost"].set_index("treatment_id")["amount"])
    total, costed = own.fillna(0), own.notna()
    for factor, rows in tables["factor_cost"].groupby("factor"):
        amounts, levels = rows.set_index("level")["amount"], experiment.levels[factor]
        by_unit = pd.to_numeric(levels, errors="coerce") * amounts.get("", np.nan)
        total += levels.map(amounts).astype(float).add(by_unit, fill_value=0).where(levels.notna(), 0)
        costed |= levels.notna()
    return np.asarray(total.where(costed), float)


@dataclass(frozen=True)
class Economics:
    study: Study[Any]
    prices: Prices
    treatments: Array
    """Positions in the experiment."""
    costs: Array

    @classmethod
    def of(cls, study: Study[Any], treatments: Array) -> "Economics | None":
        """None if no price is stored for the trait."""
        stored = study.stored.tables["price"]
        stored = stored[stored["trait"] == study.trait.name]
        if stored.empty:
            return None
        costs = treatment_costs(study.experiment, study.stored.tables)[treatments]
        if np.isnan(costs).any():
            lacking = listing(study.experiment.treatments["name"].to_numpy()[treatments[np.isnan(costs)]])
            raise TooLittleData(
                f"There is no budget, because no cost is stored for {lacking}. "
                "Add it with `recdom costs`; 0 is a cost too."
            )
        return cls(study, Prices(*stored[["price", "adjustment", "minimum_return"]].iloc[0]), treatments, costs)

    def tables(self, yields: dict[str, Array]) -> dict[str, Table]:
        """`yields` has each domain's expected yields, for `treatments`."""
        names, budgets, choices, optima = (
            self.study.experiment.treatments["name"].to_numpy()[self.treatments],
            [],
            [],
            [],
        )
        for domain, own in yields.items():
            budget = partial_budget(own, self.costs, self.prices)
            order, choice = budget.order, budget.choice
            columns = {
                "adjusted_yield": budget.adjusted,
                "gross_benefit": budget.gross,
                "costs": self.costs[order],
                "net_benefit": budget.net,
            }
            budgets.append(
                pd.DataFrame(
                    {
                        "domain": domain,
                        "treatment": names[order],
                        **columns,
                        "dominated": budget.dominated,
                        "mrr": budget.marginal_return,
                    }
                )
            )
            limits = (limit if 0 < limit < np.inf else np.nan for limit in budget.price_range)
            choices.append((domain, names[order[choice]], budget.net[choice], self.costs[order[choice]], *limits))
            optima += [(domain, *row) for row in self._optima(own)]
        chosen = pd.DataFrame(
            choices, columns=["domain", "treatment", "net_benefit", "costs", "price_low", "price_high"]
        )
        return {
            "economics": Table("The economic choice, and the prices between which it stands", chosen),
            "budget": Table(
                "Partial budget, with marginal rates of return in percent",
                stacked(budgets, list(budgets[0].columns)),
                Shown.IN_FILES,
            ),
            "optimum": Table(
                "Economic optimum within the rates tested",
                pd.DataFrame(optima, columns=["domain", "factor", "rate", "gain", "lowest", "highest"]),
            ),
        }

    def _optima(self, yields: Array) -> list[tuple[Any, ...]]:
        levels, costs, found = (
            self.study.experiment.levels.iloc[self.treatments],
            self.study.stored.tables["factor_cost"],
            [],
        )
        for factor, unit_cost in costs[costs["level"] == ""][["factor", "amount"]].to_numpy():
            rates = pd.to_numeric(levels[factor], errors="coerce").to_numpy(float)
            others = (
                pd.factorize(levels.drop(columns=factor).fillna("").agg("\0".join, axis=1))[0]
                if levels.shape[1] > 1
                else np.zeros(len(rates))
            )
            if len(np.unique(rates[rated := np.isfinite(rates)])) > 1:
                best = economic_optimum(rates[rated], yields[rated], others[rated], unit_cost, self.prices)
                found.append((factor, *best, rates[rated].min(), rates[rated].max()))
        return found
