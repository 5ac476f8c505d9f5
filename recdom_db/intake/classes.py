"""Classes the columns that have no role: traits, effects, descriptions of a site, trial or treatment, or no use."""

import re
from collections.abc import Collection, Mapping
from enum import Enum, auto

import numpy as np
import pandas as pd

from recdom_db.intake import labels
from recdom_db.intake.fields import Field
from recdom_db.intake.labels import Labels
from recdom_db.intake.numbers import State
from recdom_db.intake.words import is_a_position, is_an_id, names_a_trait
from recdom_db.model.arrays import Array
from recdom_db.model.traits import is_yield

_LEAST_NUMBERED_ROWS = 6
_PLAIN_NUMBER = re.compile(r"-?\d+(\.\d+)?", re.ASCII)
_RUST_SCORE = re.compile(r"(\d+|t|tr)? ?[rms]{1,2}([-/ ]?[rms]{1,2})*|tr?", re.IGNORECASE)
_LEAST_CODES = 3
_LONGEST_CODE = 6
_SHARE_OF_CODES = 0.1
"""So many different short words, in such a share of a column of numbers, are scores and no slips."""


class Unused(Enum):
    """Why a column is not stored."""

    WORDS = auto()
    SCORES = auto()
    ID = auto()
    POSITION = auto()
    NO_PLACE = auto()
    """Numbers that vary, in a kind of file that has no traits."""


def class_of(field: Field, kind: str, owners: Mapping[str, Array], stored_traits: Collection[str]) -> str | Unused:
    """trait, effect, factor, excluded, site, trial or treatment. `owners` has each row's site, and so on."""
    if declared := _declared_class(field, kind):
        return declared
    is_measured = field.is_numeric() and field.use != "attribute"
    if kind == "effects" and is_measured:
        return "effect"
    if not field.use and (unused := _by_header(field)):
        return unused
    has_traits = kind in ("plots", "means")
    is_stored_trait = has_traits and field.use != "attribute" and field.name.casefold() in stored_traits
    # A score of zero on every plot is a season without the disease.
    is_all_zero = has_traits and is_measured and not np.nan_to_num(field.number).any()
    if not (is_stored_trait or is_all_zero) and (owner := _owner(field, owners, is_measured and has_traits)):
        return owner
    if are_scores(field, np.ones(len(field.state), bool)):
        return Unused.SCORES
    if not (is_measured or is_stored_trait):
        return Unused.WORDS
    if not (is_stored_trait or names_a_trait(field.header)) and _numbers_the_rows(field, owners["trial"]):
        return Unused.ID
    return "trait" if has_traits else Unused.NO_PLACE


def _declared_class(field: Field, kind: str) -> str | Unused | None:
    """What the user or the layout says that it is."""
    if field.use == "measured":
        if are_scores(field, np.ones(len(field.state), bool)):
            return Unused.SCORES
        return "trait" if field.is_numeric() else Unused.WORDS
    if kind == "sites":
        return "site"
    if field.use in ("trait", "yield"):
        return Unused.NO_PLACE if kind == "ems" else "effect" if kind == "effects" else "trait"
    return None if field.use == "attribute" else field.use


def _by_header(field: Field) -> Unused | None:
    if is_a_position(field.header):
        return Unused.POSITION
    return Unused.ID if is_an_id(field.header) else None


def _owner(field: Field, owners: Mapping[str, Array], could_be_measured: bool) -> str | None:
    """The first within which it never varies."""
    values = pd.factorize(field.number)[0] if _is_all_numbers(field) else stated(field)
    given = values >= 0 if isinstance(values, np.ndarray) else labels.where(values, bool)
    for owner, groups in owners.items() if given.any() else ():
        # Any measurement is constant where it was taken once. But a site's rainfall is often typed in one row only.
        if could_be_measured and not _most_have_several_rows(groups[given] if owner == "treatment" else groups):
            continue
        if not labels.varies_within(groups[given], values[given]).any():
            return owner
    return None


def are_scores(field: Field, rows: Array) -> bool:
    """Numbers mixed with codes, such as 5, 20MS and TR. In a yield, a word is always a slip."""
    words = field.text[rows & (field.state == State.TEXT)]
    numbers = np.count_nonzero(rows & (field.state == State.NUMBER))
    if not (len(words) and numbers) or is_yield(field.name):
        return False
    distinct = words.unique()
    if all(_RUST_SCORE.fullmatch(word) for word in distinct):
        return True
    are_codes = all(
        len(word) <= _LONGEST_CODE and re.fullmatch(r"\d* ?[A-Z]+\d*[+-]?|[+-]+", word) for word in distinct
    )
    return are_codes and len(distinct) >= _LEAST_CODES and len(words) >= _SHARE_OF_CODES * int(numbers)


def _numbers_the_rows(field: Field, trial: Array) -> bool:
    """1, 2, 3, ... down the sheet, or down each trial."""
    numbers = field.number
    if len(numbers) < _LEAST_NUMBERED_ROWS or numbers[0] not in (0, 1):
        return False
    starts_again = (np.diff(trial) != 0) & (numbers[1:] == numbers[0])
    return bool(((np.diff(numbers) == 1) | starts_again).all() and numbers.max() >= _LEAST_NUMBERED_ROWS - 1)


def _most_have_several_rows(groups: Array) -> bool:
    sizes = np.bincount(groups)
    return bool((sizes[sizes > 0] > 1).mean() >= 0.5)


def _is_all_numbers(field: Field) -> bool:
    return field.is_numeric() and not (field.state == State.TEXT).any()


def stated(field: Field) -> Labels:
    """An attribute's values as they are stored, with "" where nothing is stated.

    A plain number stays as it was typed, since 007 and 1.10 may be codes, but for a final .0.
    Any other is written as a plain one.
    """
    if field.use == "factor":
        return field.text
    if not _is_all_numbers(field):
        return labels.blanked(field.text)
    ids = labels.group_ids(field.text, pd.factorize(field.number)[0] + 1)
    first = labels.first_rows(ids)
    return labels.from_codes(ids, list(map(_plain, field.text[first], field.number[first].tolist())))


def _plain(text: str, number: float) -> str:
    if np.isnan(number):
        return ""
    # Fifteen digits are what a float is sure to keep, so 0.1 + 0.2 is spelt as 0.3.
    if re.fullmatch(r"\d+E\d+", text):  # No program writes a number so.
        return text
    is_as_typed = _PLAIN_NUMBER.fullmatch(text) and float(text) == number and (text.isdigit() or len(text) <= 15)
    return text.removesuffix(".0") if is_as_typed else f"{number:.15g}"
