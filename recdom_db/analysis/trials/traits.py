"""A trait, measured or a formula of measured ones, and its values."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce

import numpy as np
import pandas as pd

from recdom_db.model.arrays import Array
from recdom_db.model.choices import RowKind
from recdom_db.model.codes import DefinitionKind, Thing
from recdom_db.model.errors import unknown
from recdom_db.model.experiment import Experiment
from recdom_db.model.goals import Goal
from recdom_db.model.refusals import Refusal, Why
from recdom_db.model.traits import default_traits, is_harm
from recdom_db.stats.trial.anova import Starts
from recdom_db.stats.trial.expressions import Expression
from recdom_db.stats.trial.reported import ReportedErrors

_FORMULA_SIGNS = "+-*/(×"


@dataclass(frozen=True)
class Trait:
    name: str
    unit: str = ""
    id: int | None = None
    formula: Expression | None = None
    less_is_better: bool = False
    is_direction_guessed: bool = False
    """That less is better is taken from its name."""

    @property
    def sign(self) -> int:
        return -1 if self.less_is_better else 1

    def directed(self, less_is_better: bool | None) -> "Trait":
        """As it is, if no direction is given."""
        return (
            self if less_is_better is None else replace(self, less_is_better=less_is_better, is_direction_guessed=False)
        )

    @property
    def is_curved(self) -> bool:
        """A formula that is not linear, and so cannot be applied to means."""
        return self.formula is not None and self.formula.degree > 1


def find_trait(experiment: Experiment, asked: str | None) -> Trait:
    """With none asked for, the only one; else the only yield. Its direction is as stored, or else as it is named."""
    trait = _undirected(experiment, asked)
    if trait.name in experiment.trait_names and is_harm(trait.name):
        trait = replace(trait, less_is_better=True, is_direction_guessed=True)
    return trait.directed(experiment.goals.get(trait.name, Goal()).less_is_better)


def _undirected(experiment: Experiment, asked: str | None) -> Trait:
    names = list(experiment.traits["name"])
    if asked is None:
        if not names:
            raise Refusal(Why.NO_RESULTS, experiment=experiment.name)
        likely = default_traits(names)
        if len(likely) != 1:
            raise Refusal(Why.WHICH_TRAIT, choices=likely or names)
        asked = likely[0]
    if (stored := experiment.trait(asked)) is not None:
        return Trait(stored["name"], stored["unit"], int(stored["id"]))
    formulas = experiment.defined(DefinitionKind.FORMULA)
    if asked not in formulas and not any(sign in asked for sign in _FORMULA_SIGNS):
        raise unknown(Thing.TRAIT, asked, [*names, *formulas], experiment.name)
    return _formula_trait(experiment, asked, Expression(formulas.get(asked, asked)))


def _formula_trait(experiment: Experiment, name: str, formula: Expression) -> Trait:
    measured = list(experiment.traits["name"])
    if not formula.names:
        raise Refusal(Why.FORMULA_WITHOUT_TRAITS, text=name, choices=measured)
    for part in formula.names:
        if experiment.trait(part) is None:
            raise unknown(Thing.TRAIT, part, measured, experiment.name)
    units = {find_trait(experiment, part).unit for part in formula.names}
    # Only a plain sum or difference is sure to keep the unit.
    is_plain = formula.degree == 1 and set(map(abs, formula.coefficients()[0].values())) == {1}
    return Trait(name, units.pop() if len(units) == 1 and is_plain else "", formula=formula)


@dataclass(frozen=True)
class TraitData:
    """One trait's stored rows, lost and excluded ones included. The number in each is `value`."""

    plots: pd.DataFrame
    means: pd.DataFrame
    effects: pd.DataFrame
    errors: pd.DataFrame
    trials: int
    """In the whole experiment."""
    starts: Starts = field(default_factory=dict)

    @cached_property
    def used_plots(self) -> pd.DataFrame:
        return usable(self.plots)

    @cached_property
    def effect_names(self) -> list[str]:
        return list(self.effects.sort_values(["position", "term"])["term"].unique())

    @cached_property
    def reported(self) -> ReportedErrors:
        errors = self.errors[self.errors["excluded"].isna()].set_index("trial").reindex(range(self.trials))
        return ReportedErrors(*(errors[name].to_numpy(float) for name in ("ems", "df", "reps")))

    def of_trials(self, is_kept: Array) -> "TraitData":
        def kept(rows: pd.DataFrame) -> pd.DataFrame:
            return rows.iloc[np.flatnonzero(is_kept[rows["trial"]])]

        return replace(self, plots=kept(self.plots), means=kept(self.means), effects=kept(self.effects))


def usable(rows: pd.DataFrame) -> pd.DataFrame:
    kept = rows["value"].notna() & rows["excluded"].isna()
    return rows if kept.all() else rows[kept]


def computed(formula: Expression, parts: Mapping[str, TraitData]) -> TraitData:
    """Plot by plot. Means and effects can only be added up, and the error of their sum is not known."""

    def combine(level: RowKind, key: str) -> pd.DataFrame:
        frames: dict[str, pd.DataFrame] = {
            name: getattr(part, level).set_index(["trial", key]) for name, part in parts.items()
        }
        rows = reduce(pd.DataFrame.combine_first, frames.values())
        value = formula.evaluate(lambda name: frames[name]["value"].reindex(rows.index).to_numpy(float))
        if level is not RowKind.PLOTS and formula.degree > 1:
            value[:] = np.nan
        elif level is RowKind.EFFECTS:
            value -= formula.coefficients()[1]
        return rows.assign(value=value).drop(columns="se", errors="ignore").reset_index()

    first = next(iter(parts.values()))
    return TraitData(
        plots=combine(RowKind.PLOTS, "no"),
        means=combine(RowKind.MEANS, "treatment"),
        effects=combine(RowKind.EFFECTS, "term"),
        errors=first.errors.iloc[:0],
        trials=first.trials,
    )
