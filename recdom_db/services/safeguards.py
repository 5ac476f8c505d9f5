"""Keeps output from landing on a file that matters."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from recdom_db.model.errors import RecdomError
from recdom_db.store.database import Database

_SQLITE = b"SQLite format 3\0"


def check_target(database: Database, path: Path, inputs: Iterable[object] = (), replace: bool = True) -> None:
    """Refuses an archive, an imported file or one that this command reads; without `replace`, any file at all."""
    own = database.backend.path
    if own and path.resolve() in (own.resolve(), own.resolve().with_name(f"{own.name}-journal")):
        raise RecdomError(f"{path} is the archive itself. Choose another name.")
    if not path.parent.is_dir():
        raise RecdomError(f"The folder {path.parent} does not exist. Create it, or choose another.")
    if not path.exists():
        return
    if not path.is_file():
        raise RecdomError(f"{path} is not an ordinary file. Give the name of a file to write.")
    with path.open("rb") as file:
        if file.read(len(_SQLITE)) == _SQLITE:
            raise RecdomError(f"{path} is an archive, and is never overwritten. Choose another name.")
        file.seek(0)
        checksum = hashlib.file_digest(file, "sha256").hexdigest()
    if any(
        isinstance(each, str | Path) and len(str(each)) < 250 and Path(each).resolve() == path.resolve()
        for each in inputs
    ):
        raise RecdomError(f"{path} is read by this command. Choose another name for the output.")
    if database.exists():
        with database.session() as session:
            imported = session.rows("change_file", ["name", "sha256"])
        if checksum in set(imported["sha256"]) or path.name in set(imported["name"]):
            raise RecdomError(
                f"{path} is a data file that was imported, and is never overwritten. Choose another name."
            )
    if not replace:
        raise RecdomError(f"{path} already exists. Choose another name, or add --force to replace it.")
