"""Reads numbers as people type them, and says so where a cell could mean two things."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from recdom_db.intake.labels import Labels, without_unused
from recdom_db.model.arrays import Array
from recdom_db.model.messages import Phrase, say

MISSING = frozenset(
    {"na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nd", "n.d.", "null", "none", "missing", "lost", "\\n"}
    | {
        ".",
        "*",
        "-",
        "--",
        "---",
        "–",
        "—",
        "?",
        "#div/0!",
        "#value!",
        "#null!",
        "#n/d",
        "#¡div/0!",
        "#¡valor!",
        "#valor!",
        "#valeur!",
    }
)
UNCALCULATED = "#UNCALCULATED!"
"""Stands for a formula that was saved without its value."""
BROKEN = frozenset(
    {"#REF!", "#NAME?", "#NUM!", "#SPILL!", "#ERROR!", "#¡REF!", "#¿NOMBRE?", "#NOME?", "#NOM?", UNCALCULATED}
)
"""A spreadsheet's errors that hide a value, where others only follow from a lost one."""
_LARGEST = 1e15
"""Far above any measurement."""

_PLAIN = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?", re.ASCII)
_ACCOUNTANTS_NEGATIVE = re.compile(r"\(\d+[.,]\d+\)|\d+[.,]\d+-")
"""Brackets can also mark an estimate, so these are queried and not read."""
_WITH_POINT = re.compile(r"[+-]?[1-9]\d{0,2}(?:(?:,\d\d)*,\d{3}|(?:[, '’]\d{3})+)(?:\.\d*)?", re.ASCII)
_WITH_COMMA = re.compile(r"[+-]?(?:(?:\d+,?\d*|,\d+)(?:[eE][+-]?\d+)?|[1-9]\d{0,2}(?:[. '’]\d{3})+(?:,\d*)?)", re.ASCII)


class State(IntEnum):
    NUMBER = 0
    BLANK = 1
    LOST = 2
    TEXT = 3
    AMBIGUOUS = 4
    ABSENT = 5
    """The row's sheet has no such column."""
    BROKEN = 6
    """It was meant to be a number."""


@dataclass(frozen=True)
class Readings:
    """A column's distinct cells, read with a decimal point and with a decimal comma. NaN where one will not do."""

    cells: Labels
    point: Array
    comma: Array
    state: Array

    @classmethod
    def of(cls, cells: Labels, missing: Iterable[str] = ()) -> "Readings":
        lost = MISSING | {text.casefold() for text in missing}
        cells = without_unused(cells)
        texts = cells.categories.tolist()
        both = np.array([_read(text) for text in texts], dtype=float).reshape(-1, 2)
        is_absurd = (np.abs(both) >= _LARGEST).any(axis=1) & np.array([not text.isdigit() for text in texts], bool)
        both[~(np.abs(both) < _LARGEST)] = np.nan
        state = np.where(np.isnan(both).all(axis=1), State.TEXT, State.NUMBER).astype(np.int8)
        words = np.flatnonzero(state == State.TEXT)
        state[[at for at in words if _ACCOUNTANTS_NEGATIVE.fullmatch(texts[at])]] = State.BROKEN
        state[is_absurd | np.isin(texts, list(BROKEN))] = State.BROKEN
        state[[text.casefold() in lost for text in texts]] = State.LOST
        state[[not text for text in texts]] = State.BLANK
        both[state != State.NUMBER] = np.nan
        return cls(cells, both[:, 0], both[:, 1], state)

    def marks(self) -> set[str]:
        """The decimal marks that some cell leaves no doubt of."""
        if (self.state == State.TEXT).sum() > (self.state == State.NUMBER).sum():
            return set()
        only = {
            "point": np.isnan(self.comma) > np.isnan(self.point),
            "comma": np.isnan(self.point) > np.isnan(self.comma),
        }
        return {mark for mark, cells in only.items() if cells.any()}

    def settled(self, mark: str | None, points_are_decimal: bool) -> tuple[Array, Array]:
        """Each row's value and state. `mark` settles cells such as 1,234, where it is known."""
        value = np.where(np.isnan(self.point), self.comma, self.point)
        state = self.state.copy()
        doubtful = np.flatnonzero(np.abs(self.point - self.comma) > 0)
        if points_are_decimal:
            doubtful = doubtful[np.abs(self.point[doubtful]) > np.abs(self.comma[doubtful])]
        if mark == "comma":
            value[doubtful] = self.comma[doubtful]
        elif mark is None:
            value[doubtful] = np.nan
            state[doubtful] = State.AMBIGUOUS
        return value[self.cells.codes], state[self.cells.codes]


def _read(text: str) -> tuple[float, float]:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("−", "-").replace("–", "-")
        text = "".join(str(unicodedata.decimal(letter, letter)) for letter in text)
    text = text.removesuffix("%").rstrip()
    point = comma = np.nan
    if _PLAIN.fullmatch(text):
        point = float(text)
    elif _WITH_POINT.fullmatch(text):
        point = float(re.sub("[, '’]", "", text))
    if _WITH_COMMA.fullmatch(text):
        comma = float(text.replace(".", "").replace(" ", "").replace("'", "").replace("’", "").replace(",", "."))
    return point, comma


def complaint(text: str, state: int) -> Phrase:
    if state == State.AMBIGUOUS:
        return say(
            '"{text}" could have a decimal mark or a thousands separator. '
            "Say which the decimal mark is, with --decimal comma or --decimal point.",
            text=text,
        )
    if text == UNCALCULATED:
        return say("the formula was saved without its value. Open the workbook in a spreadsheet, and save it.")
    if text in BROKEN:
        return say("the formula gives {text}. Mend it, or leave the cell empty for a lost value.", text=text)
    if not np.isnan(_read(text)).all():
        return say('"{text}" is too large to have been measured. Correct it, or leave it empty.', text=text)
    return say('"{text}" is not a number. Correct it, or leave it empty for a lost value.', text=text)
