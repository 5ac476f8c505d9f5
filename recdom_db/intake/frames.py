"""Writes a DataFrame out as a sheet, so that it is read as the same table in a file would be."""

import hashlib

import numpy as np
import pandas as pd

from recdom_db.intake import labels, limits
from recdom_db.intake.sheets import Sheet, cell_text, number_text, tidied
from recdom_db.model.arrays import Array
from recdom_db.model.errors import InputError
from recdom_db.model.messages import Phrase, say

# Its column names are the sheet's first row, so that its own first row is number 0.
_ROW_OF_NAMES = -1
# In these, equal values are also written alike. In any other mixture, True would be taken for 1.
_UNMIXED = ("string", "floating", "integer", "mixed-integer-float", "boolean", "empty")


def frame_sheet(frame: pd.DataFrame, place: Phrase) -> Sheet:
    if frame.columns.nlevels > 1:
        raise InputError(
            say(
                "{place} has {levels} levels of column names. Give each column one name, or move a level into the "
                "rows with stack().",
                place=place,
                levels=frame.columns.nlevels,
            )
        )
    named = _named_columns(frame)
    if not named or not len(frame):
        raise InputError(say("{place} is empty.", place=place))
    limits.check_cells(place, len(frame), len(named), limits.MOST_CELLS)
    columns = []
    number_columns = set()
    for position, (name, values) in enumerate(named):
        codes, distinct = _coded(values)
        # A missing value's code is -1, so it lands on the empty text.
        texts = [_text(name), "", *_texts(distinct)]
        columns.append(labels.from_codes(np.concatenate([[0], codes + 2]), texts))
        if _holds_floats(distinct):
            number_columns.add(position)
    return Sheet(place, columns, row_numbers=np.arange(_ROW_OF_NAMES, len(frame)), number_columns=number_columns)


def checksum_of(sheet: Sheet) -> str:
    """Of the text of every cell, so that it does not depend on how pandas holds them."""
    digest = hashlib.sha256()
    for column in sheet.columns:
        codes, used = pd.factorize(column.codes)
        # No cell holds these control characters, so they mark its end and the column's.
        digest.update(("\0".join(column.categories[used].tolist()) + "\1").encode(errors="surrogatepass"))
        digest.update(codes.astype("<i4").tobytes())
    return digest.hexdigest()


def _named_columns(frame: pd.DataFrame) -> list[tuple[object, pd.Series]]:
    """The levels of the index that have a name, and then the columns."""
    index = frame.index
    levels = [(name, index.get_level_values(at).to_series()) for at, name in enumerate(index.names) if name is not None]
    columns = [(name, frame.iloc[:, at]) for at, name in enumerate(frame.columns.get_level_values(0))]
    return [*levels, *columns]


def _coded(values: pd.Series) -> tuple[Array, pd.Index]:
    """Each row's code, and the distinct values. Only those are then written out, however many rows there are."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        return values.cat.codes.to_numpy(np.int64), values.cat.categories
    if values.dtype == object and pd.api.types.infer_dtype(values) not in _UNMIXED:
        cells = [cell if isinstance(cell, float) else _text(cell) for cell in values.tolist()]
        values = pd.Series(cells, dtype=object)
    elif values.dtype == np.float16:  # An index cannot hold these.
        values = values.astype(str).astype(float)
    return pd.factorize(values)


def _texts(distinct: pd.Index) -> list[str]:
    if distinct.dtype.kind in "mM":  # As in a CSV, times of day are left off only if no value has one.
        return distinct.astype(str).tolist()
    if distinct.dtype.kind == "f":
        numbers = distinct.to_numpy()
        if numbers.dtype == np.float32:  # Widened directly, 0.1 would become 0.10000000149.
            numbers = numbers.astype(str).astype(float)
        return [*map(number_text, numbers.tolist())]
    return [*map(_text, distinct.tolist())]


def _text(cell: object) -> str:
    if isinstance(cell, str):
        return tidied(cell)
    if isinstance(cell, np.floating):
        cell = float(str(cell))
    return "" if pd.isna(cell) is True else cell_text(cell)


def _holds_floats(distinct: pd.Index) -> bool:
    if distinct.dtype == object:
        return any(isinstance(cell, float | np.floating) for cell in distinct.tolist())
    return distinct.dtype.kind == "f"
