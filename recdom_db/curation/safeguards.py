"""Keeps output from landing on a file that matters."""

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path

from platformdirs import user_cache_path

from recdom_db.model.errors import RecdomError
from recdom_db.model.messages import Message, say
from recdom_db.store.database import Database

_SQLITE = b"SQLite format 3\0"
_LONGEST_PATH = 250
"""Longer text is a list of sites, which the system would refuse as a file's name."""


class Replacing(Enum):
    """Which existing files an output may take the place of."""

    NONE = auto()
    OWN = auto()
    """A result that recdom wrote there, and that has not been changed since."""
    ANY = auto()


def check_target(database: Database, path: Path, inputs: Iterable[object], replace: Replacing) -> None:
    """An archive, an imported file or one that this command reads is always refused."""
    if objection := _objection(database, path, inputs, replace):
        raise RecdomError(objection.given(path=path, folder=path.parent))


def note_written(path: Path) -> None:
    """A CSV file has no room for a mark, so its checksum is kept in the user's cache, if that can be written."""
    with suppress(OSError):
        receipt = _receipt(path)
        receipt.parent.mkdir(parents=True, exist_ok=True)
        receipt.write_text(_checksum(path))


def _is_own(path: Path) -> bool:
    receipt = _receipt(path)
    return not path.stat().st_size or (receipt.is_file() and receipt.read_text() == _checksum(path))


def _receipt(path: Path) -> Path:
    return user_cache_path("recdom") / "written" / hashlib.sha256(os.fsencode(path.resolve())).hexdigest()


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _objection(database: Database, path: Path, inputs: Iterable[object], replace: Replacing) -> Message | None:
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
    if replace is Replacing.NONE:
        return say("{path} already exists. Choose another name, or add --force to replace it.")
    if replace is Replacing.OWN and not _is_own(path):
        return say(
            "{path} already exists, and is not as recdom wrote it. Choose another name, or add --force to replace it."
        )
    return None


def _was_imported(database: Database, path: Path) -> bool:
    if not database.exists():
        return False
    with database.session() as session:
        imported = session.rows("change_file", ["name", "sha256"])
    return _checksum(path) in set(imported["sha256"]) or path.name in set(imported["name"])
