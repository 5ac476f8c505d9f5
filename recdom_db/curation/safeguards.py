"""Keeps output from landing on a file that matters."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from recdom_db.model.errors import RecdomError
from recdom_db.model.messages import Message, say
from recdom_db.store.database import Database

_SQLITE = b"SQLite format 3\0"
_LONGEST_PATH = 250
"""Longer text is a list of sites, which the system would refuse as a file's name."""


def check_target(database: Database, path: Path, inputs: Iterable[object] = (), replace: bool = True) -> None:
    """Refuses an archive, an imported file or one that this command reads; without `replace`, any file at all."""
    if objection := _objection(database, path, inputs, replace):
        raise RecdomError(objection.given(path=path, folder=path.parent))


def _objection(database: Database, path: Path, inputs: Iterable[object], replace: bool) -> Message | None:
    own = database.backend.path
    if own and path.resolve() in (own.resolve(), own.resolve().with_name(f"{own.name}-journal")):
        return say("{path} is the archive itself. Choose another name.")
    if not path.parent.is_dir():
        return say("The folder {folder} does not exist. Create it, or choose another.")
    if not path.exists():
        return None
    if not path.is_file():
        return say("{path} is not an ordinary file. Give the name of a file to write.")
    with path.open("rb") as file:
        if file.read(len(_SQLITE)) == _SQLITE:
            return say("{path} is an archive, and is never overwritten. Choose another name.")
    named = [Path(each) for each in inputs if isinstance(each, str | Path) and len(str(each)) < _LONGEST_PATH]
    if any(each.resolve() == path.resolve() for each in named):
        return say("{path} is read by this command. Choose another name for the output.")
    if _was_imported(database, path):
        return say("{path} is a data file that was imported, and is never overwritten. Choose another name.")
    return None if replace else say("{path} already exists. Choose another name, or add --force to replace it.")


def _was_imported(database: Database, path: Path) -> bool:
    if not database.exists():
        return False
    with database.session() as session:
        imported = session.rows("change_file", ["name", "sha256"])
    with path.open("rb") as file:
        checksum = hashlib.file_digest(file, "sha256").hexdigest()
    return checksum in set(imported["sha256"]) or path.name in set(imported["name"])
