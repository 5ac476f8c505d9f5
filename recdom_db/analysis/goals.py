"""The limits and the index that hold for one analysis: those that are stored, and over them those that were typed."""

import math
from collections.abc import Mapping
from dataclasses import replace

from recdom_db.analysis.trials.traits import Trait, find_trait
from recdom_db.model.experiment import Experiment
from recdom_db.model.goals import Goal
from recdom_db.model.options import AnalysisOptions, GoalOptions, pairs, quantity
from recdom_db.model.refusals import Refusal, Why
from recdom_db.model.traits import default_traits

_LIMIT = "TRAIT=NUMBER"


def typed_goals(experiment: Experiment, options: GoalOptions) -> dict[str, Goal]:
    typed = [
        *((name, Goal(at_least=_number(text))) for name, text in pairs(options.at_least, "--at-least", _LIMIT).items()),
        *((name, Goal(at_most=_number(text))) for name, text in pairs(options.at_most, "--at-most", _LIMIT).items()),
        *(
            (name, Goal(weight=quantity(text, f"--index {name}")))
            for name, text in pairs(options.index, "--index", "TRAIT=WEIGHT").items()
        ),
    ]
    found: dict[str, Goal] = {}
    for name, goal in typed:
        found = merged(found, {find_trait(experiment, name).name: goal})
    return found


def _number(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not abs(number) < 1e300:
        raise Refusal(Why.LIMIT_UNREADABLE, text=text)
    return number


def merged(goals: Mapping[str, Goal], changes: Mapping[str, Goal]) -> dict[str, Goal]:
    found = {**goals, **{name: goals.get(name, Goal()).changed_by(change) for name, change in changes.items()}}
    for name, goal in found.items():
        if goal.at_least is not None and goal.at_most is not None and goal.at_least > goal.at_most:
            raise Refusal(Why.LIMITS_CROSS, trait=name, least=goal.at_least, most=goal.at_most)
    return found


def stored_goals(experiment: Experiment) -> dict[str, Goal]:
    """Of the traits that it still has."""
    return {name: goal for name, goal in experiment.goals.items() if name in experiment.trait_names}


def goals_for(experiment: Experiment, trait: Trait, options: AnalysisOptions) -> dict[str, Goal]:
    """The stored index is for choosing by its leading trait. Whoever asks for another wants that one by itself."""
    stored = {} if options.trait_alone else stored_goals(experiment)
    if trait.name != _leading_trait(experiment) and not options.index:
        stored = {name: replace(goal, weight=None) for name, goal in stored.items()}
    goals = merged(stored, typed_goals(experiment, options))
    if goals.get(trait.name, Goal()).weight == 0:
        raise Refusal(Why.INDEX_WITHOUT_TRAIT, trait=trait.name)
    return {name: goal for name, goal in goals.items() if goal.bears_on_advice}


def _leading_trait(experiment: Experiment) -> str | None:
    """The default trait, unless the index has none of it; else the heaviest."""
    weights = {name: goal.weight for name, goal in stored_goals(experiment).items() if goal.weight is not None}
    usual = default_traits(list(experiment.traits["name"]))
    if len(usual) == 1 and weights.get(usual[0]) != 0:
        return usual[0]
    return max(weights, key=weights.__getitem__, default=None)
