"""Opens an archive, brings it to this release's schema and hands out transactions."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path

from sqlalchemy import Connection, inspect, text

from recdom_db.model.errors import ArchiveError
from recdom_db.model.messages import say
from recdom_db.model.release import VERSION, bundled
from recdom_db.store import schema
from recdom_db.store.backends import backend_for, explained
from recdom_db.store.session import Session

VERSION_TABLE = "recdom_version"


class Database:
    def __init__(self, location: str | os.PathLike[str]) -> None:
        self.backend = backend_for(location)
        self.has_written = False
        self._held: ExitStack | None = None

    @contextmanager
    def session(self, *, write: bool = False, create: bool = False) -> Iterator[Session]:
        """One transaction, committed if the block ends well. Writers wait their turn; readers see one state."""
        with explained(self.backend), ExitStack() as own:
            source = self if write else self._upgraded_copy or self
            yield (self._held if write and self._held else own).enter_context(source._transaction(write, create))

    @cached_property
    def _upgraded_copy(self) -> "Database | None":
        """An older file that cannot be written to is read through a copy, which lasts as long as this object."""
        path = self.backend.path
        if path is None or not path.is_file() or (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)):
            return None
        if self._stored_revision() in (None, schema.REVISION):
            return None
        folder = tempfile.mkdtemp(prefix="recdom-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        self.backend.back_up(Path(folder, path.name))
        copy = Database(Path(folder, path.name))
        copy.backend.name = self.backend.name
        return copy

    @contextmanager
    def holding(self) -> Iterator[None]:
        """A change that is made within this block is committed only if the whole block ends well."""
        try:
            with ExitStack() as self._held:
                yield
        finally:
            self._held = None

    @contextmanager
    def _transaction(self, write: bool, create: bool) -> Iterator[Session]:
        with explained(self.backend), self.backend.engine(create).connect() as connection:
            self.backend.begin(connection, write)
            if (revision := self._revision(connection, create)) != schema.REVISION:
                connection.rollback()
                self._migrate(connection)
                # On a server, a new archive's tables stand or fall with its first rows.
                if revision or self.backend.path:
                    self.backend.commit(connection)
                    self.backend.begin(connection, write)
            session = Session(connection, self.backend)
            yield session
            session.flush()
            self.backend.commit(connection)
            self.has_written |= write

    def exists(self) -> bool:
        if self.backend.path and not self.backend.path.exists():
            return False
        return self._stored_revision() is not None

    def _stored_revision(self) -> str | None:
        with explained(self.backend), self.backend.engine(create=False).connect() as connection:
            self.backend.begin(connection, write=False)
            return self._revision(connection, may_be_empty=True)

    def back_up(self, target: Path) -> None:
        with self.session():
            pass
        with explained(self.backend):
            self.backend.back_up(target)

    def _revision(self, connection: Connection, may_be_empty: bool) -> str | None:
        tables = inspect(connection).get_table_names()
        if VERSION_TABLE in tables:
            return str(connection.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}")))
        if tables:
            raise ArchiveError(
                say(
                    "{archive} is another program's database, not a recdom archive. Check --db.",
                    archive=self.backend.name,
                )
            )
        if not may_be_empty:
            raise ArchiveError(
                say("{archive} is empty. Start the archive with `recdom import`.", archive=self.backend.name)
            )
        return None

    def _migrate(self, connection: Connection) -> None:
        from alembic import command
        from alembic.config import Config
        from alembic.script import ScriptDirectory

        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(bundled("migrations")).replace("%", "%%"))
        self.backend.begin(connection, write=True, migrating=True)
        # Read again under the lock: another writer may have done the work meanwhile.
        revision = self._revision(connection, may_be_empty=True)
        if revision not in (None, *(each.revision for each in ScriptDirectory.from_config(config).walk_revisions())):
            raise ArchiveError(
                say(
                    "{archive} was written by a newer release of recdom (format {revision}; "
                    "release {version} reads up to {latest}). Upgrade recdom to open it.",
                    archive=self.backend.name,
                    revision=revision,
                    version=VERSION,
                    latest=schema.REVISION,
                )
            )
        if revision is None:
            self.backend.before_creation(connection)
        elif revision != schema.REVISION:
            self.backend.before_upgrade(revision)
        command.upgrade(config, schema.REVISION)
        if self.backend.broken_links(connection):
            raise ArchiveError(
                say("{archive} has rows that point nowhere, so it was left as it was.", archive=self.backend.name)
            )
