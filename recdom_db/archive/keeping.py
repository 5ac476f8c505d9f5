"""The commands that look after the archive itself."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from recdom_db.archive.base import Base
from recdom_db.commands import Panel, command
from recdom_db.model.errors import RecdomError
from recdom_db.model.messages import say
from recdom_db.model.parameters import (
    Address,
    File,
    Help,
    MaybeText,
)

if TYPE_CHECKING:
    from recdom_db.views.result import Result


class KeepingCommands(Base):
    @command(Panel.KEEPING)
    def saved(
        self, experiment: Annotated[MaybeText, Help("Leave it out for all.", positional=True)] = None
    ) -> "Result":
        """List the saved analyses, and which are out of date."""
        from recdom_db.curation.saved import saved
        from recdom_db.views.contents import saved_result

        with self._database.session() as session:
            return saved_result(saved(session, experiment))

    @command(Panel.KEEPING)
    def history(self) -> "Result":
        """List every change to the archive."""
        from recdom_db.curation.changes import history
        from recdom_db.views.contents import history_result

        with self._database.session() as session:
            return history_result(history(session))

    @command(Panel.KEEPING, has_tables=False)
    def undo(self) -> "Result":
        """Reverse the latest change. It can be repeated."""
        from recdom_db.store.journal import undo_latest
        from recdom_db.views.changes import undo_result

        with self._database.session(write=True) as session:
            return undo_result(*undo_latest(session))

    @command(Panel.KEEPING, has_tables=False)
    def backup(self, output: Annotated[File, Help("A new file.", metavar="FILE", positional=True)]) -> "Result":
        """Make a consistent copy of a SQLite archive, even while others use it."""
        from recdom_db.output.files import replacing
        from recdom_db.views.changes import backup_result

        path = Path(output)
        if path.exists():
            raise RecdomError(
                say("{path} already exists, and a backup never overwrites. Choose another name.", path=path)
            )
        self._check_output(path)
        with replacing(path) as scratch:
            self._database.back_up(scratch)
        return backup_result(self._database.backend.name, path)

    @command(Panel.KEEPING, has_tables=False)
    def copy(
        self, target: Annotated[Address, Help("A new file, or a postgresql:// address.", positional=True)]
    ) -> "Result":
        """Copy the whole archive into a new file or an empty PostgreSQL database."""
        from recdom_db.output.files import replacing
        from recdom_db.store.database import Database
        from recdom_db.store.journal import copy_archive
        from recdom_db.views.changes import copy_result

        other = Database(target)
        name = other.backend.name
        if name == self._database.backend.name or (other.backend.path and other.backend.path.exists()):
            raise RecdomError(say("{name} already exists. Copy into a new file or an empty database.", name=name))
        with ExitStack() as stack:
            source = stack.enter_context(self._database.session())
            if other.backend.path:
                self._check_output(other.backend.path)
                scratch = stack.enter_context(replacing(other.backend.path))
                self._database.backend.lend_permissions(scratch)
                other = Database(scratch)
                other.backend.name = name
            copy_archive(source, stack.enter_context(other.session(write=True, create=True)))
        return copy_result(self._database.backend.name, name)
