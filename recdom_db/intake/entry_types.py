"""Reads which treatments are checks, local or fillers, from the entry-type column and from their names."""

import re
from dataclasses import replace

import numpy as np

from recdom_db.intake import labels
from recdom_db.intake.identities import is_local_check
from recdom_db.intake.records import Records
from recdom_db.model.arrays import Array
from recdom_db.model.dataset import Dataset
from recdom_db.model.fillers import FILLER_WORDS, is_named_filler
from recdom_db.model.labels import natural_order
from recdom_db.model.messages import Phrase, command, listed, plural

LEAST_SHARE_FLAGGED = 0.5
"""Of a treatment's rows in a season. Where most of them say otherwise, the flag is likelier a slip than they are."""

_NOT = r"\b(?:not?|non)[ _-]?(?:a )?"
_FILLER = rf"(?<![a-z])(?:{FILLER_WORDS})(?![a-z])"
# BMS writes C for a check and T for a test entry.
_FLAGS = {"check": "check|^c$", "local": "local", "filler": _FILLER}


def with_marks(dataset: Dataset, records: Records, notes: list[Phrase]) -> Dataset:
    if "treatment" not in records.labels:
        return dataset
    names = list(records.label("treatment").unique())
    marked = {"check": [], "local": [*filter(is_local_check, names)], "filler": [*filter(is_named_filler, names)]}
    for mark, treatments in marked.items():
        is_flagged = _rows_flagged(records, mark)
        treatments += _mostly_flagged(records, is_flagged)
        if strays := set(records.label("treatment")[is_flagged].unique()) - set(treatments):
            notes.append(_stray_note(dataset.experiment, mark, natural_order(strays)))
    denied = _mostly_flagged(records, _rows_matching(records, _NOT + _FILLER))
    fillers = dict.fromkeys(marked["filler"], True) | dict.fromkeys(denied, False)
    return replace(dataset, checks=marked["check"], local=marked["local"], fillers=fillers)


def _rows_matching(records: Records, pattern: str) -> Array:
    return labels.where(records.label("entry_type"), lambda text: re.search(pattern, text.casefold()))


def _rows_flagged(records: Records, mark: str) -> Array:
    flagged: Array = _rows_matching(records, _FLAGS[mark]) & ~_rows_matching(records, f"{_NOT}(?:{_FLAGS[mark]})")
    # An F is a filler among BMS's one-letter codes. Elsewhere it may be a female parent.
    if mark == "filler" and _rows_matching(records, "^t$").any():
        flagged |= _rows_matching(records, "^f$")
    return flagged


def _mostly_flagged(records: Records, is_flagged: Array) -> list[str]:
    """The treatments that are so in any one season, since an entry can become a check in a later year."""
    if not is_flagged.any():
        return []
    treatment = records.label("treatment")
    in_season = labels.group_ids(treatment, records.label("season"))
    share = np.bincount(in_season, is_flagged) / np.bincount(in_season)
    return list(treatment[share[in_season] >= LEAST_SHARE_FLAGGED].unique())


def _stray_note(experiment: str | None, mark: str, strays: list[str]) -> Phrase:
    return plural(
        'The entry type says "{mark}" for {names} in under half of its rows of any season, so this import does not '
        "mark it. To mark it, use: {command}",
        'The entry type says "{mark}" for {names} in under half of their rows of any season, so this import does not '
        "mark them. To mark one, use a command such as: {command}",
        len(strays),
        mark=mark,
        names=listed(strays),
        command=command("mark", experiment, strays[0], **{mark: True}),
    )
