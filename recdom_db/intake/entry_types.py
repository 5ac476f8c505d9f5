"""Reads which treatments are checks, local or fillers, from the entry-type column and from their names."""

import re
from dataclasses import replace

from recdom_db.intake import labels
from recdom_db.intake.identities import is_local_check
from recdom_db.intake.records import Records
from recdom_db.model.arrays import Array
from recdom_db.model.dataset import Dataset
from recdom_db.model.fillers import FILLER_WORDS, is_named_filler

_NOT = r"\b(?:not?|non)[ _-]?(?:a )?"
_FILLER = rf"(?<![a-z])(?:{FILLER_WORDS})(?![a-z])"
# BMS writes C for a check and T for a test entry.
_FLAGS = {"check": "check|^c$", "local": "local", "filler": _FILLER}


def with_marks(dataset: Dataset, records: Records) -> Dataset:
    names = list(records.label("treatment").unique())
    flagged = {mark: _treatments(records, _rows_flagged(records, mark)) for mark in _FLAGS}
    denied = _treatments(records, _rows_matching(records, _NOT + _FILLER))
    fillers = [*flagged["filler"], *filter(is_named_filler, names)]
    return replace(
        dataset,
        checks=flagged["check"],
        local=[*flagged["local"], *filter(is_local_check, names)],
        fillers=dict.fromkeys(fillers, True) | dict.fromkeys(denied, False),
    )


def _rows_matching(records: Records, pattern: str) -> Array:
    return labels.where(records.label("entry_type"), lambda text: re.search(pattern, text.casefold()))


def _rows_flagged(records: Records, mark: str) -> Array:
    flagged: Array = _rows_matching(records, _FLAGS[mark]) & ~_rows_matching(records, f"{_NOT}(?:{_FLAGS[mark]})")
    # An F is a filler among BMS's one-letter codes. Elsewhere it may be a female parent.
    if mark == "filler" and _rows_matching(records, "^t$").any():
        flagged |= _rows_matching(records, "^f$")
    return flagged


def _treatments(records: Records, is_flagged: Array) -> list[str]:
    return list(records.label("treatment")[is_flagged].unique())
