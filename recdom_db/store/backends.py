"""Everything that differs between SQLite and PostgreSQL."""

import os
import re
import sqlite3
import stat
import time
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

import pandas as pd
from sqlalchemy import (
    URL,
    ColumnElement,
    Connection,
    Engine,
    NullPool,
    Table,
    Text,
    cast,
    create_engine,
    func,
    make_url,
    text,
)
from sqlalchemy.exc import ArgumentError, OperationalError

from recdom_db.model import progress
from recdom_db.model.errors import ArchiveError
from recdom_db.model.messages import Phrase, say
from recdom_db.store.values import cells

WAIT_SECONDS = 600
"""How long a writer waits for another: longer than the largest import takes."""
_QUIET_SECONDS = 0.5
_POLL_SECONDS = 0.02
_VALUES_PER_INSERT = 10_000
"""A third of SQLite's limit on the parameters of one statement."""
BY_TREATMENT = ("plot", "reported_mean")
"""The large tables that point to treatments."""
_LARGE_LOAD = 5000
_OWN_LINKS = text("""
    SELECT quote_ident(conname) AS name, pg_get_constraintdef(link.oid) AS definition,
        confrelid::regclass::text AS parent
    FROM pg_constraint link JOIN pg_class own ON own.oid = conrelid
    WHERE conrelid = CAST(:table AS regclass) AND contype = 'f' AND pg_has_role(relowner, 'USAGE')
        AND reltuples < 20.0 * :rows
""")
"""A table's foreign keys, if the user owns it and it is less than twenty times the load."""
_WRITERS_LOCK = int.from_bytes(b"recdom")

_LIKE_AN_ADDRESS = re.compile(
    r"^\W*postgres(ql)?(\+\w+)?(\s*[:;]|//)|\b(password|host|dbname)\s*=|\w\w:/|\w\w:.*@|[/\\]\w:.*@", re.IGNORECASE
)
_MISTYPED = say("Write the address as postgresql://user:password@host/database, with %40 for any other @.")
_REFUSED = say("{archive} refused the request: {reason}. Nothing was changed.")
_SQLITE_PROBLEMS = {
    "NOTADB": say("{archive} is not a recdom archive. Check --db; to load a data file, use `recdom import FILE`."),
    "CORRUPT": say("{archive} is damaged. Restore it from a backup."),
    "READONLY": say("{archive} is read-only. It can be analysed; to change it, work on a copy."),
    "CANTOPEN": say("{archive} cannot be opened. Check the permissions of the file and its folder."),
    "FULL": say("{archive} cannot grow, because the disk is full. Nothing was changed. Free some space and try again."),
    "IOERR": say("{archive} could not be read or written. Nothing was changed. Check the disk and its free space."),
    "BUSY": say("{archive} has been in use by another program for {minutes} minutes. Try again when it is done."),
}


def file_address(path: PurePath, mode: str) -> str:
    """SQLite takes no host, so that of a network path such as \\\\server\\share goes in the path."""
    absolute = path.as_posix()
    return f"file://{'' if absolute.startswith('/') else '/'}{quote(os.fsencode(absolute), '/:')}?mode={mode}"


class SQLite:
    driver_error: type[Exception] = sqlite3.Error

    def __init__(self, path: Path) -> None:
        self.path: Path | None = path
        self.name = str(path)
        self._file = path.absolute()

    def engine(self, create: bool) -> Engine:
        if self._file.is_dir():
            raise ArchiveError(
                say("{archive} is a folder. Give --db the path of the archive's file.", archive=self.name)
            )
        if not self._file.exists() and not create:
            raise ArchiveError(
                say(
                    "There is no archive at {archive}. Check --db, or start one with `recdom import`.",
                    archive=self.name,
                )
            )
        if not self._file.parent.is_dir():
            raise ArchiveError(
                say("The folder {folder} does not exist. Create it, or correct --db.", folder=self._file.parent)
            )
        # Readers open read-write too: only then can they roll back what a killed writer left.
        uri = file_address(self._file, "rwc" if create else "rw")
        return create_engine(
            "sqlite://",
            creator=lambda: sqlite3.connect(uri, uri=True, timeout=0, isolation_level=None),
            poolclass=NullPool,
        )

    def begin(self, connection: Connection, write: bool, migrating: bool = False) -> None:
        # A batch migration rebuilds a table, which with keys on would delete or refuse its children.
        connection.exec_driver_sql(f"PRAGMA foreign_keys = {'OFF' if migrating else 'ON'}")
        self._in_turn(connection, "PRAGMA cache_size = -100000")  # 100 MB, so that a large import seldom spills.
        self._in_turn(connection, "BEGIN IMMEDIATE" if write else "BEGIN")
        self._in_turn(connection, "SELECT count(*) FROM sqlite_master")  # A reader's lock comes with its first read.

    def commit(self, connection: Connection) -> None:
        if connection.in_transaction():
            self._in_turn(connection, "COMMIT")
        connection.commit()

    def _in_turn(self, connection: Connection, statement: str) -> None:
        """Waits here and not inside SQLite, where Ctrl-C would not be heard."""
        started = time.monotonic()
        is_said = False
        while True:
            try:
                connection.exec_driver_sql(statement).close()
                return
            except OperationalError as error:
                waited = time.monotonic() - started
                if "BUSY" not in getattr(error.orig, "sqlite_errorname", "") or waited > WAIT_SECONDS:
                    raise
            if waited > _QUIET_SECONDS and not is_said:
                _say_waiting(self.name)
                is_said = True
            time.sleep(_POLL_SECONDS)

    def broken_links(self, connection: Connection) -> bool:
        return connection.exec_driver_sql("PRAGMA foreign_key_check").first() is not None

    def as_json_list(self, column: ColumnElement[Any]) -> ColumnElement[str]:
        return func.json_group_array(column, type_=Text)

    def insert(self, connection: Connection, table: Table, frame: pd.DataFrame) -> None:
        """Many rows to a statement, which takes half the time of one. An id that all share is written into it."""
        shared = {name: str(ids.iloc[0]) for name, ids in frame.iloc[:, 1:].items() if _is_one_integer(ids)}
        rows = cells(table, frame.drop(columns=list(shared)))
        names = ", ".join(f'"{name}"' for name in frame.columns)
        marks = f"({','.join(shared.get(name, '?') for name in frame.columns)})"
        most = _VALUES_PER_INSERT // len(frame.columns)
        whole = len(rows) - len(rows) % most
        for part, size in ((rows[:whole], most), (rows[whole:], len(rows) - whole)):
            if len(part):
                statement = f'INSERT INTO "{table.name}" ({names}) VALUES {",".join([marks] * size)}'
                with closing(connection.connection.cursor()) as cursor:
                    cursor.executemany(statement, part.reshape(-1, size * rows.shape[1]).tolist())

    def loading(self, connection: Connection, table: str, rows: int) -> AbstractContextManager[None]:
        return nullcontext()

    @contextmanager
    def deleting_treatments(self, connection: Connection) -> Iterator[None]:
        """Without an index, each that goes costs a scan of every plot. Imports are faster without one."""
        for table in BY_TREATMENT:
            connection.exec_driver_sql(f"CREATE INDEX {table}_while_undoing ON {table} (treatment_id)")
        yield
        for table in BY_TREATMENT:
            connection.exec_driver_sql(f"DROP INDEX {table}_while_undoing")

    def back_up(self, target: Path) -> None:
        with (
            closing(sqlite3.connect(file_address(self._file, "rw"), uri=True, timeout=WAIT_SECONDS)) as source,
            closing(sqlite3.connect(target)) as copy,
        ):
            self.lend_permissions(target)
            source.backup(copy)

    def lend_permissions(self, copy: Path) -> None:
        """Others may read a copy only if they may read the archive. Its owner can always write to it."""
        copy.chmod(stat.S_IMODE(self._file.stat().st_mode) | stat.S_IWUSR)

    def before_creation(self, connection: Connection) -> None:
        """A new file is in UTF-8."""

    def before_upgrade(self, revision: str) -> None:
        stem = f"{self._file.name}.before-upgrade-from-{revision}"
        taken = {path.name for path in self._file.parent.iterdir()}
        names = [f"{stem}.bak", *(f"{stem}-{number}.bak" for number in range(1, len(taken) + 1))]
        self.back_up(self._file.with_name(next(name for name in names if name not in taken)))

    def explain(self, error: Exception) -> Phrase:
        code = getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_").partition("_")[0]
        problem = _SQLITE_PROBLEMS.get(code, _REFUSED)
        return problem.given(archive=self.name, minutes=WAIT_SECONDS // 60, reason=str(error))


class PostgreSQL:
    path: Path | None = None

    def __init__(self, url: URL) -> None:
        try:
            import psycopg
        except ImportError:
            raise ArchiveError(
                say('PostgreSQL needs its driver. Install it with: pip install "psycopg[binary]"')
            ) from None
        self.driver_error: type[Exception] = psycopg.Error
        self._url = url.set(drivername="postgresql+psycopg")
        # The query can hold a password too, so none of it is shown.
        self.name = URL.create("postgresql", url.username, None, url.host, url.port, url.database).render_as_string()

    def engine(self, create: bool) -> Engine:
        return create_engine(self._url, poolclass=NullPool, connect_args={"client_encoding": "utf8"})

    def begin(self, connection: Connection, write: bool, migrating: bool = False) -> None:
        if not write:
            connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
        elif not connection.exec_driver_sql(f"SELECT pg_try_advisory_xact_lock({_WRITERS_LOCK})").scalar():
            _say_waiting(self.name)
            connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_WRITERS_LOCK})")

    def commit(self, connection: Connection) -> None:
        connection.commit()

    def lend_permissions(self, copy: Path) -> None:
        """The server asks for a password, and a file does not, so a copy is its owner's alone."""
        copy.chmod(stat.S_IRUSR | stat.S_IWUSR)

    def broken_links(self, connection: Connection) -> bool:
        return False  # The server never stops checking them.

    def as_json_list(self, column: ColumnElement[Any]) -> ColumnElement[str]:
        return cast(func.json_agg(column), Text)

    def insert(self, connection: Connection, table: Table, frame: pd.DataFrame) -> None:
        names = ", ".join(f'"{name}"' for name in frame.columns)
        cursor: Any = connection.connection.cursor()  # psycopg's, which has more than the standard declares.
        with cursor, cursor.copy(f'COPY "{table.name}" ({names}) FROM STDIN') as copy:
            for row in cells(table, frame).tolist():
                copy.write_row(row)

    @contextmanager
    def loading(self, connection: Connection, table: str, rows: int) -> Iterator[None]:
        """The server checks links row by row. For a large load, one check of the whole table is ten times faster.

        That needs the tables' owner, and nobody reading them. Readers who come meanwhile wait for the commit.
        """
        links = connection.execute(_OWN_LINKS, {"table": table, "rows": rows}).all() if rows >= _LARGE_LOAD else []
        if links and not _has_locked(connection, {table, *(link.parent for link in links)}):
            links = []
        for link in links:
            connection.exec_driver_sql(f'ALTER TABLE "{table}" DROP CONSTRAINT {link.name}')
        yield
        for link in links:
            connection.exec_driver_sql(f'ALTER TABLE "{table}" ADD CONSTRAINT {link.name} {link.definition}')

    def deleting_treatments(self, connection: Connection) -> AbstractContextManager[None]:
        """The server keeps its indexes, since only a table's owner may make one."""
        return nullcontext()

    def back_up(self, target: Path) -> None:
        raise ArchiveError(
            say("`recdom backup` copies a SQLite file. For PostgreSQL, use `recdom copy FILE` or pg_dump.")
        )

    def before_creation(self, connection: Connection) -> None:
        if (encoding := connection.exec_driver_sql("SHOW server_encoding").scalar()) != "UTF8":
            raise ArchiveError(
                say(
                    "{archive} has the encoding {encoding}, which cannot keep every name. Use a database made with: "
                    "CREATE DATABASE trials ENCODING 'UTF8' TEMPLATE template0",
                    archive=self.name,
                    encoding=encoding,
                )
            )

    def before_upgrade(self, revision: str) -> None:
        """The server's own backups serve; a migration that fails is rolled back whole."""

    def explain(self, error: Exception) -> Phrase:
        reason = " ".join(str(error).partition("\n")[0].split())
        for secret in (self._url.password, self._url.query.get("password")):
            reason = reason.replace(str(secret), "***") if secret else reason
        return _REFUSED.given(archive=self.name, reason=reason)


Backend = SQLite | PostgreSQL


def _is_one_integer(column: pd.Series) -> bool:
    return column.dtype == "int64" and bool(column.min() == column.max())


def _has_locked(connection: Connection, tables: Collection[str]) -> bool:
    """All at once or not at all, so that no reader is caught in a deadlock."""
    try:
        with connection.begin_nested():
            connection.exec_driver_sql(f"LOCK TABLE {', '.join(sorted(tables))} NOWAIT")
    except OperationalError:
        return False
    return True


def _say_waiting(archive: str) -> None:
    if tell := progress.on_waiting.get():
        tell(archive)


def backend_for(location: str | os.PathLike[str]) -> Backend:
    given = os.fspath(location)
    scheme = re.match(r"([\w+]{2,})://", given)
    if not scheme:
        if _LIKE_AN_ADDRESS.search(given) and not Path(given).is_file():
            raise ArchiveError(_MISTYPED)
        return SQLite(Path(given).expanduser())
    if not scheme[1].startswith("postgres"):
        raise ArchiveError(say("--db takes a file's path or a postgresql:// address, not {scheme}.", scheme=scheme[0]))
    try:
        url = make_url(given)
    except (ArgumentError, ValueError):
        url = None
    # With a bare @ in it, part of the password would be read, and shown, as the host.
    if (
        url is None
        or given.count("@") > 1
        or re.search("[@:=]", url.database or "")
        or re.search("[;=\\s]", f"{url.username}{url.host}")
    ):
        raise ArchiveError(_MISTYPED)
    return PostgreSQL(url)


@contextmanager
def explained(backend: Backend) -> Iterator[None]:
    """Turns the driver's errors into a sentence. The cause is dropped, since it can quote the address."""
    try:
        yield
    except Exception as error:
        cause = getattr(error, "orig", error)
        if isinstance(cause, backend.driver_error):
            raise ArchiveError(backend.explain(cause)) from None
        raise
