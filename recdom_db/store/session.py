"""Bulk reads and writes inside one transaction, as DataFrames."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import closing
from typing import Any

import numpy as np
import pandas as pd
from sqlalchemy import Boolean, ColumnElement, Connection, Double, Integer, Select, Table, func, select

from recdom_db.model.arrays import Array
from recdom_db.model.progress import steps
from recdom_db.store import schema
from recdom_db.store.backends import Backend

# Rows held as Python objects at one time: few enough to spare memory, and to let progress be seen.
_CHUNK = 50_000
# Each id in a list is a parameter of the statement, and past this many a range is the cheaper query.
_MOST_LISTED = 2000


class Session:
    def __init__(self, connection: Connection, backend: Backend) -> None:
        self.connection = connection
        self.backend = backend
        self.new_observations: dict[int, pd.DataFrame] = {}
        """By trait, the rows of the trials that this transaction created, with their plots' labels. Fitting those
        trials then costs no reading back, which would be a quarter of a large import."""

    def rows(self, table: str, columns: Collection[str] = (), /, **equal: Any) -> pd.DataFrame:
        """A table's rows. Each keyword keeps those whose column equals the value, or is among a collection of ids."""
        source = schema.metadata.tables[table]
        wanted = list(columns or source.c.keys())
        listed = {name: value for name, value in equal.items() if np.ndim(value)}
        chosen = [source.c[name] for name in dict.fromkeys([*wanted, *listed])]
        conditions = [among(source.c[name], value) for name, value in listed.items()]
        conditions += [source.c[name] == plain(value) for name, value in equal.items() if name not in listed]
        frame = self.frame(select(*chosen).where(*conditions))
        for name, value in listed.items():
            frame = frame[frame[name].isin(value)]
        return frame[wanted].reset_index(drop=True)

    def frame(self, query: Select[Any]) -> pd.DataFrame:
        """Straight from the driver's cursor into typed columns, ten times faster than through result rows."""
        kinds = [(str(column.name), _dtype(column)) for column in query.selected_columns]
        with closing(self.connection.execute(query)) as result:
            cursor: Any = result.cursor
            records = np.fromiter(cursor, np.dtype(kinds))
        return pd.DataFrame({name: pd.Series(records[name], dtype=kind) for name, kind in kinds})

    def next_id(self, table: str, column: str = "id") -> int:
        return int(self.connection.scalar(select(func.max(schema.metadata.tables[table].c[column]))) or 0) + 1

    def count(self, table: str) -> int:
        return int(self.connection.scalar(select(func.count()).select_from(schema.metadata.tables[table])) or 0)

    def append(self, table: str, frame: pd.DataFrame) -> None:
        """Adds rows with no record of a change. Only the journal and whole-archive copies call this."""
        target = schema.metadata.tables[table]
        columns = [name for name in frame.columns if frame[name].notna().any()]
        with self.backend.loading(self.connection, table, len(frame)):
            for start in steps(range(0, len(frame), _CHUNK), f"Storing {table.replace('_', ' ')} rows"):
                part = frame.iloc[start : start + _CHUNK]
                self.backend.insert(self.connection, table, columns, cells(target, part[columns]))

    def chunks(self, table: str) -> Iterator[pd.DataFrame]:
        with closing(self.connection.execute(select(schema.metadata.tables[table]))) as result:
            while rows := result.cursor.fetchmany(_CHUNK):
                yield pd.DataFrame(rows, columns=list(result.keys()), dtype=object)

    def discard(self) -> None:
        """Takes back all that this transaction wrote."""
        self.connection.rollback()


def among(column: ColumnElement[Any], ids: Collection[Any] | Array) -> ColumnElement[bool]:
    """A condition that lets all these ids through. For very many it is their range, so the caller filters again."""
    values = np.unique(np.asarray(ids)).tolist()
    return column.in_(values) if len(values) <= _MOST_LISTED else column.between(values[0], values[-1])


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


_PYTHON_TYPES: Mapping[type, type] = {Integer: np.int64, Double: np.float64, Boolean: np.bool_}


def _dtype(column: ColumnElement[Any]) -> type:
    kind = _PYTHON_TYPES.get(type(column.type), object)
    return np.float64 if kind is np.int64 and getattr(column, "nullable", False) else kind
