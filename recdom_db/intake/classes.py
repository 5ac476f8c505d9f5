"""Classes the columns that have no role: traits, effects, or descriptions of a site, a trial or a treatment."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from recdom_db.intake import labels
from recdom_db.intake.fields import Field
from recdom_db.intake.labels import Labels
from recdom_db.intake.numbers import State
from recdom_db.model.arrays import Array

UNUSED = "unused"


def class_of(field: Field, kind: str, owners: Mapping[str, Array], stored_traits: Collection[str]) -> str:
    """trait, effect, factor, excluded, site, trial, treatment or UNUSED. `owners` has each row's site, and so on."""
    if declared := _declared_class(field, kind, stored_traits):
        return declared
    values = pd.factorize(field.number)[0] if _is_all_numbers(field) else stated(field)
    given = values >= 0 if isinstance(values, np.ndarray) else labels.where(values, bool)
    could_be_measured = field.is_numeric() and kind != "ems"
    if given.any():
        if kind == "effects" and could_be_measured:
            return "effect"
        for owner, groups in owners.items():
            # Any measurement is constant within a group of one row, so that shows nothing.
            if could_be_measured and not _most_have_several_rows(groups):
                continue
            if not labels.varies_within(groups[given], values[given]).any():
                return owner
    return "trait" if could_be_measured else UNUSED


def _declared_class(field: Field, kind: str, stored_traits: Collection[str]) -> str | None:
    """What the user, the layout or the archive says that it is."""
    if field.use == "measured":
        return "trait" if field.is_numeric() else UNUSED
    if kind == "sites":
        return "site"
    if kind == "effects" and field.use == "trait":
        return "effect"
    if field.use:
        return field.use
    if kind in ("plots", "means") and field.name.casefold() in stored_traits:
        return "trait"
    return None


def _most_have_several_rows(groups: Array) -> bool:
    return bool((np.bincount(groups) > 1).mean() >= 0.5)


def _is_all_numbers(field: Field) -> bool:
    return field.is_numeric() and not (field.state == State.TEXT).any()


def stated(field: Field) -> Labels:
    """An attribute's values as they are stored: numbers in one spelling, and "" where nothing is stated."""
    if field.use == "factor":
        return field.text
    if not _is_all_numbers(field):
        return labels.blanked(field.text)
    codes, numbers = pd.factorize(field.number, use_na_sentinel=False)
    # Fifteen digits are what a float is sure to keep, so 0.1 + 0.2 is spelt as 0.3.
    return labels.from_codes(codes, ["" if np.isnan(number) else f"{number:.15g}" for number in numbers.tolist()])
