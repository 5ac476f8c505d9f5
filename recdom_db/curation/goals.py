"""Keeps each trait's direction, limits and weight."""

from dataclasses import dataclass

from recdom_db.analysis.goals import merged, typed_goals
from recdom_db.analysis.trials.traits import Trait, find_trait
from recdom_db.curation.changes import change
from recdom_db.model.codes import Action
from recdom_db.model.errors import RecdomError
from recdom_db.model.experiment import Experiment
from recdom_db.model.goals import Goal
from recdom_db.model.messages import say
from recdom_db.model.options import TraitOptions
from recdom_db.store.experiment import read_experiment
from recdom_db.store.session import Session


@dataclass(frozen=True)
class StoredGoal:
    trait: Trait
    goal: Goal


def trait_goals(session: Session, name: str | None, options: TraitOptions) -> list[StoredGoal]:
    """Stores whatever is given, and returns what then holds for each trait."""
    experiment = read_experiment(session, name)
    if options.settings():
        _store(session, experiment, options)
        experiment = read_experiment(session, name)
    return [
        StoredGoal(find_trait(experiment, each), experiment.goals.get(each, Goal())) for each in experiment.trait_names
    ]


def _store(session: Session, experiment: Experiment, options: TraitOptions) -> None:
    less, more, cleared = (
        {find_trait(experiment, each).name for each in names}
        for names in (options.less_is_better, options.more_is_better, options.clear)
    )
    if both := less & more:
        raise RecdomError(say("Say that less of {trait} is better, or that more is, but not both.", trait=min(both)))
    directions = {name: Goal("less" if name in less else "more") for name in sorted(less | more)}
    typed = merged(typed_goals(experiment, options), directions)
    if unnamed := typed.keys() - set(experiment.trait_names):
        raise RecdomError(say("First give the formula {text} a name, with `recdom define`.", text=min(unnamed)))
    goals = merged({name: goal for name, goal in experiment.goals.items() if name not in cleared}, typed)
    with change(session, Action.GOALS) as record:
        stored = session.rows("trait_goal", experiment_id=experiment.id)
        record.delete("trait_goal", stored[stored["trait"].isin(cleared - typed.keys())])
        for name in typed:
            if goals[name] != experiment.goals.get(name):
                record.put("trait_goal", experiment_id=experiment.id, trait=name, **vars(goals[name]))
        record.summary = str(say("what is wanted of the traits of {experiment}.", experiment=experiment.name))
