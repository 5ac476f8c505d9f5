"""What the user is told of a change to the archive, or of a file that was written."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from recdom_db.model.choices import Mergeable, Renamable
from recdom_db.model.codes import Action, DefinitionKind
from recdom_db.model.messages import Phrase, listed, plural, say
from recdom_db.views.result import Result, Table

_ALIAS_KEPT = say("Later imports will follow the old name.")


def exclusions_result(summary: Phrase | None, exclusions: pd.DataFrame) -> Result:
    sentence = summary or say("That is excluded already; nothing changed.")
    return Result({"exclusions": Table(say("Now excluded"), exclusions)}, [sentence])


def rename_result(kind: Renamable, old: str, new: str) -> Result:
    renamed = say('Renamed: the {kind} "{old}" is now "{new}".', kind=kind, old=old, new=new)
    return Result(summary=[renamed, _ALIAS_KEPT if kind in (Renamable.SITE, Renamable.TREATMENT) else None])


def swap_result(first: str, second: str) -> Result:
    swapped = say('Swapped the names "{first}" and "{second}".', first=first, second=second)
    return Result(summary=[swapped, say("Later imports are taken at their word.")])


def aliases_result(aliases: pd.DataFrame, dropped: Phrase | None) -> Result:
    sentence = say("Dropped: {entry}", entry=dropped) if dropped else None
    none = say("There are no aliases.") if aliases.empty else None
    return Result({"aliases": Table(say("Aliases that imports follow"), aliases)}, [sentence, none])


def merge_result(kind: Mergeable, name: str, into: str, differing: Sequence[str | Phrase]) -> Result:
    merged = say('Merged the {kind} "{name}" into "{into}".', kind=kind, name=name, into=into)
    note = say('The two differed in {what}; the values of "{into}" stand.', what=listed(differing), into=into)
    return Result(summary=[merged, _ALIAS_KEPT], notes=[note] if differing else [])


def mark_result(treatments: Sequence[str], marks: Phrase) -> Result:
    return Result(summary=[say("Marked {treatments}: {marks}.", treatments=listed(treatments), marks=marks)])


def define_result(definitions: pd.DataFrame, name: str | None, summary: Phrase | None) -> Result:
    kinds = list(definitions["kind"][definitions["name"] == name])
    sentences = [summary]
    if kinds == [DefinitionKind.FORMULA]:
        sentences.append(say("Use it with --trait {name}.", name=name))
    elif kinds:
        sentences.append(say("Use it with --contrast {name}.", name=name))
    elif summary is None and definitions.empty:
        sentences.append(say("Nothing is defined yet."))
    return Result({"definitions": Table(say("Definitions"), definitions)}, sentences)


def saved_sentence(name: str, experiment: str, replaced: bool) -> Phrase:
    if replaced:
        return say('Saved as "{name}" for {experiment}, in place of the earlier one.', name=name, experiment=experiment)
    return say('Saved as "{name}" for {experiment}.', name=name, experiment=experiment)


def undo_result(action: str, entry: str) -> Result:
    return Result(summary=[say("Undid the {action}: {entry}", action=Action(action), entry=entry)])


def backup_result(archive: str, target: Path) -> Result:
    return Result(summary=[say("Backed up {archive} to {target}.", archive=archive, target=target)])


def copy_result(archive: str, target: str) -> Result:
    return Result(summary=[say("Copied {archive} to {target}.", archive=archive, target=target)])


def sheets_result(files: Sequence[Path], sheets: Mapping[str, pd.DataFrame]) -> Result:
    rows = len(next(iter(sheets.values())))
    wrote = plural("Wrote {files}, with {count} row.", "Wrote {files}, with {count} rows.", rows, files=listed(files))
    return Result(summary=[wrote])
