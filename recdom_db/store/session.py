"""Bulk reads and writes inside one transaction, as DataFrames."""

from collections.abc import Collection, Iterator
from contextlib import closing
from typing import Any

import numpy as np
import pandas as pd
from sqlalchemy import ColumnElement, Connection, Select, Table, and_, false, func, select
from sqlalchemy.sql.util import find_tables

from recdom_db.model.arrays import Array
from recdom_db.model.progress import steps
from recdom_db.store import schema
from recdom_db.store.backends import Backend
from recdom_db.store.values import dtype_of, plain

# Rows held as Python objects at one time: few enough to spare memory, and to let progress be seen.
_CHUNK = 50_000
# Each id in a list is a parameter of the statement, and past this many a range is the cheaper query.
_MOST_LISTED = 2000
# What a query's conditions come to, if one of them asks for no id at all. Such a query need not be sent.
_NO_ROWS = and_(false())


class Session:
    def __init__(self, connection: Connection, backend: Backend) -> None:
        self._connection = connection
        self._waiting: list[tuple[Table, pd.DataFrame]] = []
        self.backend = backend
        self.new_observations: dict[int, pd.DataFrame] = {}
        """By trait, the rows of the trials that this transaction created, with their plots' labels. Fitting those
        trials then costs no reading back, which would be a quarter of a large import."""

    @property
    def connection(self) -> Connection:
        """With every row stored, so that no statement can come out of turn."""
        self.flush()
        return self._connection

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
        kinds = [(str(column.name), dtype_of(column)) for column in query.selected_columns]
        records = np.zeros(0, np.dtype(kinds))
        if query.whereclause is None or not query.whereclause.compare(_NO_ROWS):
            read = find_tables(query, check_columns=True)
            while any(table in read for table, _ in self._waiting):
                self._store_next()
            with closing(self._connection.execute(query)) as result:
                cursor: Any = result.cursor
                records = np.fromiter(cursor, records.dtype)
        return pd.DataFrame({name: pd.Series(records[name], dtype=kind) for name, kind in kinds})

    def next_id(self, table: str, column: str = "id") -> int:
        return int(self.connection.scalar(select(func.max(schema.metadata.tables[table].c[column]))) or 0) + 1

    def count(self, table: str) -> int:
        return int(self.connection.scalar(select(func.count()).select_from(schema.metadata.tables[table])) or 0)

    def append(self, table: str, frame: pd.DataFrame) -> None:
        """Adds rows with no record of a change. Only the journal and whole-archive copies call this.

        They wait, in order, until a statement needs them or the transaction ends.
        """
        self._waiting.append((schema.metadata.tables[table], frame))

    def flush(self) -> None:
        while self._waiting:
            self._store_next()

    def _store_next(self) -> None:
        table, frame = self._waiting.pop(0)
        columns = [name for name in frame.columns if frame[name].notna().any()]
        with self.backend.loading(self._connection, table.name, len(frame)):
            for start in steps(range(0, len(frame), _CHUNK), f"Storing {table.name.replace('_', ' ')} rows"):
                self.backend.insert(self._connection, table, frame.iloc[start : start + _CHUNK][columns])

    def chunks(self, table: str) -> Iterator[pd.DataFrame]:
        with closing(self.connection.execute(select(schema.metadata.tables[table]))) as result:
            while rows := result.cursor.fetchmany(_CHUNK):
                yield pd.DataFrame(rows, columns=list(result.keys()), dtype=object)

    def discard(self) -> None:
        """Takes back all that this transaction wrote."""
        self._waiting.clear()
        self._connection.rollback()


def among(column: ColumnElement[Any], ids: Collection[Any] | Array) -> ColumnElement[bool]:
    """A condition that lets all these ids through. For very many it is their range, so the caller filters again."""
    values = np.unique(np.asarray(ids)).tolist()
    if not values:
        return false()
    return column.in_(values) if len(values) <= _MOST_LISTED else column.between(values[0], values[-1])
