"""Every write goes through a Change, which keeps what it overwrites. That is all that undo needs."""

import getpass
import json
from collections.abc import Sequence
from contextlib import nullcontext
from datetime import UTC, datetime
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
from sqlalchemy import ColumnElement, Table, and_, bindparam

from recdom_db.model.arrays import Array
from recdom_db.model.errors import ArchiveError, RecdomError
from recdom_db.model.messages import say
from recdom_db.store import schema
from recdom_db.store.session import Session
from recdom_db.store.values import cells

_Row = dict[str, object]
_FITTED_FROM = {"plot", "observation", "reported_mean", "reported_effect", "reported_error", "exclusion"}


class Change:
    """Writes stamped with one change id. It notes the trials whose data it touches, so that they can be refitted."""

    def __init__(self, session: Session, action: str) -> None:
        self.session = session
        self.summary = ""
        self.written = False
        self.touched: set[int] = set()
        self.id = session.next_id("change")
        self._journalled = 0
        record = {"id": self.id, "made_at": _now(), "made_by": _user(), "action": action, "summary": ""}
        session.connection.execute(schema.change.insert().values(record))

    def insert(self, table: str, rows: pd.DataFrame) -> None:
        if len(rows):
            self._note(table, rows)
            self.session.append(table, rows.assign(change_id=self.id))

    def create(self, table: str, rows: pd.DataFrame) -> Array:
        """Inserts rows into a table that has an id, and returns their ids."""
        ids = self.session.next_id(table) + np.arange(len(rows))
        self.insert(table, rows.assign(id=ids))
        return ids

    def update(self, table: str, before: pd.DataFrame, **values: Any) -> None:
        """Sets columns of the rows in `before`, which are whole rows as the session read them."""
        if len(before):
            target = schema.metadata.tables[table]
            before = before[target.c.keys()]
            after = before.assign(**values, change_id=self.id)
            self._journal(target, before, _records(target, after[_key(target)]))
            self._note(table, after)
            _overwrite(self.session, target, _records(target, before[_key(target)]), _records(target, after))

    def delete(self, table: str, before: pd.DataFrame) -> None:
        if len(before):
            target = schema.metadata.tables[table]
            self._journal(target, before[target.c.keys()], None)
            _remove(self.session, target, _records(target, before[_key(target)]))

    def put(self, table: str, **row: object) -> None:
        """Inserts one row, or updates the row that has its key."""
        stored = self.session.rows(table, **{name: row[name] for name in _key(schema.metadata.tables[table])})
        if stored.empty:
            self.insert(table, pd.DataFrame([row]))
        elif any(stored[name].iloc[0] != value for name, value in row.items()):
            self.update(table, stored, **row)

    def record_files(self, files: Sequence[tuple[str, str]]) -> None:
        listed = pd.DataFrame(files, columns=["name", "sha256"])
        self.session.append("change_file", listed.assign(change_id=self.id, seq=listed.index))

    def close(self) -> None:
        """A change that wrote nothing leaves no record."""
        connection = self.session.connection
        if self.written:
            connection.execute(schema.change.update().where(schema.change.c.id == self.id).values(summary=self.summary))
        else:
            connection.execute(schema.change_file.delete().where(schema.change_file.c.change_id == self.id))
            connection.execute(schema.change.delete().where(schema.change.c.id == self.id))

    def _journal(self, table: Table, before: pd.DataFrame, keys_after: list[_Row] | None) -> None:
        self._note(table.name, before)
        entries = {
            "change_id": self.id,
            "seq": self._journalled + np.arange(len(before)),
            "table_name": table.name,
            "key_after": [json.dumps(key) for key in keys_after] if keys_after else None,
            "row_before": [json.dumps(row) for row in _records(table, before)],
        }
        self.session.append("change_row", pd.DataFrame(entries))
        self._journalled += len(before)

    def _note(self, table: str, rows: pd.DataFrame) -> None:
        self.written = True
        if table in _FITTED_FROM:
            trials = rows["trial_id"]
            self.touched.update(trials.dropna().unique().astype(int).tolist())
            if trials.isna().any():  # A treatment that is excluded everywhere.
                every = self.session.rows("trial", ["id"], experiment_id=rows["experiment_id"].unique())
                self.touched.update(every["id"].tolist())


def undo_latest(session: Session) -> tuple[str, str]:
    """Puts back what the latest change overwrote, and removes what it added. Returns its action and summary."""
    changes = session.rows("change").sort_values("id")
    standing = changes[changes["undone_at"].isna()]
    if standing.empty:
        raise RecdomError(say("There is no change to undo."))
    latest = standing.iloc[-1]
    number = int(latest["id"])
    _restore_rows(session, number)
    _remove_added_rows(session, number)
    session.connection.execute(schema.change_row.delete().where(schema.change_row.c.change_id == number))
    undone = schema.change.update().where(schema.change.c.id == number)
    session.connection.execute(undone.values(undone_at=_now(), undone_by=_user()))
    return latest["action"], latest["summary"]


def _restore_rows(session: Session, number: int) -> None:
    """Plays the journal backwards, with one statement for each run of like entries."""
    journal = session.rows("change_row", change_id=number).sort_values("seq", ascending=False).to_dict("records")
    for (name, deleted), run in groupby(journal, lambda entry: (entry["table_name"], not entry["key_after"])):
        table = schema.metadata.tables[name]
        entries = list(run)
        before = [json.loads(entry["row_before"]) for entry in entries]
        if deleted:
            # The change may have put another row in a deleted one's place.
            _remove(session, table, [{column: row[column] for column in _key(table)} for row in before])
            session.connection.execute(table.insert(), before)
        else:
            _overwrite(session, table, [json.loads(entry["key_after"]) for entry in entries], before)


def _remove_added_rows(session: Session, number: int) -> None:
    connection = session.connection
    for table in reversed(schema.DATA_TABLES):
        is_costly = table is schema.treatment and len(session.rows("treatment", ["id"], change_id=number))
        with session.backend.deleting_treatments(connection) if is_costly else nullcontext():
            connection.execute(table.delete().where(table.c.change_id == number))


def copy_archive(source: Session, target: Session) -> None:
    """Every row, history included, into an archive that has none."""
    if target.next_id("change") > 1:
        raise ArchiveError(
            say("{archive} already holds data. Copy into a new file or an empty database.", archive=target.backend.name)
        )
    for table in schema.metadata.sorted_tables:
        with target.backend.loading(target.connection, table.name, source.count(table.name)):
            for chunk in source.chunks(table.name):
                target.append(table.name, chunk)
                target.flush()


def _key(table: Table) -> list[str]:
    return [column.name for column in table.primary_key]


def _records(table: Table, frame: pd.DataFrame) -> list[_Row]:
    names = list(frame.columns)
    return [dict(zip(names, row, strict=True)) for row in cells(table, frame).tolist()]


def _by_key(table: Table) -> ColumnElement[bool]:
    return and_(*(column == bindparam(f"key_{column.name}") for column in table.primary_key))


def _bound(key: _Row) -> _Row:
    return {f"key_{name}": value for name, value in key.items()}


def _overwrite(session: Session, table: Table, keys: list[_Row], rows: list[_Row]) -> None:
    parameters = [_bound(key) | row for key, row in zip(keys, rows, strict=True)]
    session.connection.execute(table.update().where(_by_key(table)), parameters)


def _remove(session: Session, table: Table, keys: list[_Row]) -> None:
    session.connection.execute(table.delete().where(_by_key(table)), [_bound(key) for key in keys])


def _now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%d %H:%M:%SZ")


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user can have no name.
        return "unknown"
