"""Renames and merges, with aliases that later imports follow."""

import pandas as pd

from recdom_db.curation.changes import change
from recdom_db.curation.costs import move_local_costs
from recdom_db.curation.definitions import mark_filler
from recdom_db.intake.sheets import tidied
from recdom_db.model.choices import Mergeable, Renamable
from recdom_db.model.codes import Action, Thing
from recdom_db.model.errors import RecdomError, unknown
from recdom_db.model.experiment import Experiment, in_season
from recdom_db.model.fillers import is_named_filler
from recdom_db.model.messages import Phrase, command, listed, say
from recdom_db.store.experiment import find_experiment, read_experiment, read_filler_marks
from recdom_db.store.journal import Change
from recdom_db.store.session import Session

_THINGS = {"site": Thing.SITE, "treatment": Thing.TREATMENT, "experiment": Thing.EXPERIMENT, "grouping": Thing.SAVED}
_USED_IN = {
    Mergeable.SITE: ("trial", "grouping_member", "site_alias"),
    Mergeable.TREATMENT: ("plot", "reported_mean", "exclusion", "treatment_alias"),
}
Scope = dict[str, int]


def _scope(session: Session, kind: str, experiment: str | None) -> Scope:
    is_global = kind in (Renamable.SITE, Renamable.EXPERIMENT)
    return {} if is_global else {"experiment_id": find_experiment(session, experiment)[0]}


def _stored(session: Session, table: str, name: str, scope: Scope) -> pd.DataFrame:
    found = session.rows(table, name=name, **scope)
    if found.empty:
        raise unknown(_THINGS[table], name, session.rows(table, ["name"], **scope)["name"])
    return found


def rename(session: Session, kind: Renamable, old: str, new: str, experiment: str | None, saved: str | None) -> str:
    """Returns the new name as it is stored."""
    if not (new := tidied(new)):
        raise RecdomError(say("The new name is empty."))
    scope = _scope(session, kind, experiment)
    with change(session, Action.RENAMING) as record:
        record.summary = str(say('the {kind} "{old}" is now "{new}".', kind=kind, old=old, new=new))
        if kind is Renamable.DOMAIN:
            _rename_domain(record, scope, saved, old, new)
        elif kind is Renamable.EXPERIMENT:
            _rename_experiment(record, old, new)
        else:
            _rename_with_alias(record, kind.value, scope, old, new, experiment)
    return new


def swap_names(
    session: Session, kind: Renamable, first: str, second: str, experiment: str | None, saved: str | None
) -> None:
    """Neither name becomes an alias, since both stay in use."""
    if first == second:
        raise RecdomError(say("Those are one name. Give the two that are to be swapped."))
    scope = _scope(session, kind, experiment)
    spare = f" {first}"  # No stored name starts with a space.
    with change(session, Action.RENAMING) as record:
        record.summary = str(say('"{first}" and "{second}" have each other\'s names.', first=first, second=second))
        for old, new in ((first, spare), (second, first), (spare, second)):
            if kind is Renamable.DOMAIN:
                _rename_domain(record, scope, saved, old, new)
            else:
                record.update(kind.value, _stored(session, kind.value, old, scope), name=new)


def _rename_experiment(record: Change, old: str, new: str) -> None:
    stored = _stored(record.session, "experiment", old, {})
    if len(record.session.rows("experiment", name=new)):
        raise RecdomError(say('There is already an experiment "{name}". Choose another name.', name=new))
    record.update("experiment", stored, name=new)


def _rename_with_alias(record: Change, table: str, scope: Scope, old: str, new: str, experiment: str | None) -> None:
    stored = _stored(record.session, table, old, scope)
    number = stored["id"].iloc[0]
    aliases = record.session.rows(f"{table}_alias", alias=new, **scope)
    if len(record.session.rows(table, name=new, **scope)):
        raise RecdomError(
            say(
                'There is already a {kind} "{name}". If they have each other\'s names, add --swap. '
                "If they are one, use: {command}",
                kind=_THINGS[table],
                name=new,
                command=command("merge", table, old, new, experiment=experiment),
            )
        )
    if (aliases[f"{table}_id"] != number).any():
        within = record.session.rows("experiment", id=list(scope.values()))["name"]
        raise RecdomError(
            say(
                '"{name}" is an old name of another {kind}, which imports follow. To free it, use: {command}',
                kind=_THINGS[table],
                name=new,
                command=command("aliases", *within, drop=new),
            )
        )
    record.update(table, stored, name=new)
    record.delete(f"{table}_alias", aliases)
    record.put(f"{table}_alias", alias=old, **scope, **{f"{table}_id": number})


def _rename_domain(record: Change, scope: Scope, saved: str | None, old: str, new: str) -> None:
    if saved is None:
        raise RecdomError(say("Domains are named in a saved analysis. Say which, with --saved NAME."))
    grouping = _stored(record.session, "grouping", saved, scope)
    members = record.session.rows("grouping_member", grouping_id=grouping["id"])
    if old not in set(members["domain"]):
        raise unknown(Thing.DOMAIN, old, members["domain"].dropna().unique(), f'"{saved}"')
    if new in set(members["domain"]):
        raise RecdomError(say('"{saved}" already has a domain "{name}". Choose another name.', saved=saved, name=new))
    record.update("grouping_member", members[members["domain"] == old], domain=new)


def merge(session: Session, kind: Mergeable, name: str, into: str, experiment: str | None) -> list[str | Phrase]:
    """Returns what the two differed in. There, the values of `into` stand."""
    table = kind.value
    link = f"{table}_id"
    scope = _scope(session, kind, experiment)
    source = _stored(session, table, name, scope)
    target = _stored(session, table, into, scope)
    gone = int(source["id"].iloc[0])
    kept = int(target["id"].iloc[0])
    if gone == kept:
        raise RecdomError(say("That is one {kind}. Name the one to go, and then the one to keep.", kind=_THINGS[table]))
    if kind is Mergeable.SITE:
        _refuse_colliding_trials(session, [gone, kept], name, into)
    else:
        _refuse_colliding_plots(session, read_experiment(session, experiment), [gone, kept], name, into)
    with change(session, Action.MERGE) as record:
        for user in _USED_IN[kind]:
            record.update(user, session.rows(user, **{link: gone}), **{link: kept})
        differing: list[str | Phrase] = list(_move_attributes(record, table, gone, kept))
        if move_local_costs(record, link, gone, kept):
            differing.append(say("local costs"))
        if kind is Mergeable.TREATMENT:
            if _move_cost(record, gone, kept):
                differing.append(say("cost"))
            marks = {flag: bool(source[flag].iloc[0] | target[flag].iloc[0]) for flag in ("is_check", "is_local")}
            record.update(table, target, **marks)
            # A stored mark has moved with the attributes, but a filler known only by its name has none.
            if is_named_filler(name) and not read_filler_marks(session, [kept]):
                mark_filler(record, kept, True)
        record.delete(table, source)
        record.put(f"{table}_alias", alias=name, **scope, **{link: kept})
        record.summary = str(say('the {kind} "{name}" into "{into}".', kind=kind, name=name, into=into))
    return differing


def _move_attributes(record: Change, owner: str, gone: int, kept: int) -> list[str]:
    """Moves those that the one kept lacks. Returns the names of those in which the two disagree."""
    table = f"{owner}_attribute"
    link = f"{owner}_id"
    ours = record.session.rows(table, **{link: gone})
    theirs = ours["name"].map(record.session.rows(table, **{link: kept}).set_index("name")["value"])
    record.update(table, ours[theirs.isna()], **{link: kept})
    record.delete(table, ours[theirs.notna()])
    return list(ours["name"][theirs.notna() & (theirs != ours["value"])])


def _move_cost(record: Change, gone: int, kept: int) -> bool:
    """Moves it if the one kept has none. Returns whether the two disagree."""
    ours = record.session.rows("treatment_cost", treatment_id=gone)
    theirs = record.session.rows("treatment_cost", treatment_id=kept)
    if theirs.empty:
        record.update("treatment_cost", ours, treatment_id=kept)
        return False
    record.delete("treatment_cost", ours)
    return bool((ours["amount"] != theirs["amount"].iloc[0]).any())


def _refuse_colliding_trials(session: Session, ids: list[int], name: str, into: str) -> None:
    trials = session.rows("trial", site_id=ids)
    both = trials[trials.duplicated(["experiment_id", "season_id", "label"])]
    if both.empty:
        return
    experiments = both["experiment_id"].map(session.rows("experiment").set_index("id")["name"])
    seasons = both["season_id"].map(session.rows("season").set_index("id")["label"])
    raise RecdomError(
        say(
            '"{name}" and "{into}" each have a trial of {experiments}, and merging would pool them. If they are one '
            "trial, undo the import and correct the file; if two sowings, import them with a trial column. "
            "Nothing was changed.",
            name=name,
            into=into,
            experiments=listed(map(in_season, experiments, seasons)),
        )
    )


def _refuse_colliding_plots(session: Session, experiment: Experiment, ids: list[int], name: str, into: str) -> None:
    for table, cell in (("plot", ["trial_id", "rep", "block"]), ("reported_mean", ["trial_id", "trait_id"])):
        rows = session.rows(table, [*cell, "treatment_id"], treatment_id=ids).drop_duplicates()
        if len(both := rows[rows.duplicated(cell)]):
            raise RecdomError(
                say(
                    '"{name}" and "{into}" were sown side by side at {trials}, so they cannot be merged. '
                    "If that is a slip, correct the file and import it with --replace.",
                    name=name,
                    into=into,
                    trials=experiment.name_trials(experiment.trial_positions(both["trial_id"].drop_duplicates())),
                )
            )
    levels = experiment.levels.iloc[[experiment.treatment(name), experiment.treatment(into)]]
    if differing := list(levels.columns[levels.nunique() > 1]):
        raise RecdomError(
            say(
                '"{name}" and "{into}" have different levels of {factors}, so they cannot be merged.',
                name=name,
                into=into,
                factors=listed(differing),
            )
        )
    if experiment.exclusions["treatment_id"].isin(ids).any():
        raise RecdomError(
            say(
                '"{name}" or "{into}" is excluded somewhere, and merging would exclude the other too. '
                "Use `recdom include` first.",
                name=name,
                into=into,
            )
        )
