"""Marks treatments, and keeps formulas and sets of contrasts by name."""

from collections.abc import Sequence

import pandas as pd

from recdom_db.analysis.trials.traits import find_trait
from recdom_db.curation.changes import change
from recdom_db.model.codes import Action, DefinitionKind, Thing
from recdom_db.model.errors import RecdomError, unknown
from recdom_db.model.experiment import Experiment
from recdom_db.model.fillers import FILLER_MARK, MARK_VALUES
from recdom_db.model.messages import Phrase, listed, say
from recdom_db.stats.trial.expressions import read_contrast
from recdom_db.store.experiment import read_experiment
from recdom_db.store.journal import Change
from recdom_db.store.session import Session

_MARKS = {
    ("is_check", True): say("a check"),
    ("is_check", False): say("not a check"),
    ("is_local", True): say("different at every site"),
    ("is_local", False): say("not different at every site"),
    ("is_filler", True): say("a filler"),
    ("is_filler", False): say("not a filler"),
}


def mark(
    session: Session, name: str, treatments: Sequence[str], check: bool | None, local: bool | None, filler: bool | None
) -> Phrase:
    """Returns the marks that were made."""
    experiment = read_experiment(session, name)
    asked = {"is_check": check, "is_local": local, "is_filler": filler}
    flags = {flag: value for flag, value in asked.items() if value is not None}
    if not treatments:
        raise RecdomError(say("Name the treatments to mark."))
    if not flags:
        raise RecdomError(
            say("Say how to mark them: --check, --local, --filler, --no-check, --no-local or --no-filler.")
        )
    stored = session.rows("treatment", id=[experiment.treatment_id(each) for each in treatments])
    marks = listed(_MARKS[each] for each in flags.items())
    with change(session, Action.MARKING) as record:
        if columns := {flag: value for flag, value in flags.items() if flag in stored}:
            record.update("treatment", stored, **columns)
        if filler is not None:
            for number in stored["id"].tolist():
                mark_filler(record, number, filler)
        record.summary = str(say("{treatments}: {marks}.", treatments=listed(treatments), marks=marks))
    return marks


def mark_filler(record: Change, treatment_id: int, is_filler: bool) -> None:
    record.put("treatment_attribute", treatment_id=treatment_id, name=FILLER_MARK, value=MARK_VALUES[is_filler])


def definitions(session: Session, name: str) -> pd.DataFrame:
    return read_experiment(session, name).definitions[["name", "kind", "text"]]


def define(
    session: Session, name: str, called: str | None, formula: str | None, contrasts: Sequence[str], remove: bool
) -> Phrase | None:
    """Returns the change as the history has it; None where the definitions are only to be listed."""
    experiment = read_experiment(session, name)
    actions = sum([formula is not None, bool(contrasts), remove])
    if actions != (0 if called is None else 1):
        raise RecdomError(say("Give a name, and one of --formula, --contrast and --remove."))
    if called is None:
        return None
    with change(session, Action.DEFINITION) as record:
        if remove:
            stored = experiment.definitions[experiment.definitions["name"] == called]
            if stored.empty:
                raise unknown(Thing.DEFINITION, called, experiment.definitions["name"], experiment.name)
            record.delete("definition", stored)
            record.delete("trait_goal", session.rows("trait_goal", experiment_id=experiment.id, trait=called))
            summary = say('"{name}" removed from {experiment}.', name=called, experiment=experiment.name)
        else:
            _check_definition(experiment, called, formula, contrasts)
            kind = DefinitionKind.FORMULA if formula else DefinitionKind.CONTRASTS
            text = formula or "\n".join(contrasts)
            record.put("definition", experiment_id=experiment.id, name=called, kind=kind.value, text=text)
            summary = say('"{name}" defined for {experiment}.', name=called, experiment=experiment.name)
        record.summary = str(summary)
    return summary


def _check_definition(experiment: Experiment, called: str, formula: str | None, contrasts: Sequence[str]) -> None:
    if not called.strip() or "=" in called or experiment.trait(called) is not None:
        raise RecdomError(
            say('"{name}" cannot name a definition: it is empty, has an = in it, or is a measured trait.', name=called)
        )
    if formula is not None and find_trait(experiment, formula).formula is None:
        raise RecdomError(
            say("{trait} is a measured trait. A formula combines traits, as in 3*beans + maize.", trait=formula)
        )
    for text in contrasts:
        for treatment in read_contrast(text)[1]:
            experiment.treatment(treatment)
