"""Turns numpy's values into those that a database driver takes, and says which type a column comes back as."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sqlalchemy import Boolean, ColumnElement, Double, Integer, Table

from recdom_db.model.arrays import Array

_PYTHON_TYPES: Mapping[type, type] = {Integer: np.int64, Double: np.float64, Boolean: np.bool_}


def plain(value: object) -> object:
    """SQLite would silently store a numpy scalar as a BLOB."""
    return value.item() if isinstance(value, np.generic) else value


def cells(table: Table, frame: pd.DataFrame) -> Array:
    """The frame as Python values of each column's type, with None for what is missing."""
    values = np.empty(frame.shape, dtype=object)
    for position, name in enumerate(frame.columns):
        column = frame[name]
        kind = _PYTHON_TYPES.get(type(table.c[name].type), object)
        missing = column.isna().to_numpy()
        kept = ~missing if missing.any() else slice(None)
        values[kept, position] = column.to_numpy()[kept].astype(kind, copy=False)
    return values


def dtype_of(column: ColumnElement[Any]) -> type:
    kind = _PYTHON_TYPES.get(type(column.type), object)
    return np.float64 if kind is np.int64 and getattr(column, "nullable", False) else kind
