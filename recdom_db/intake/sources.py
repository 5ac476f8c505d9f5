"""Opens what a user names, and hands it to the reader for its format."""

import gzip
import hashlib
import io
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path, PurePosixPath

import pandas as pd

from recdom_db.intake import limits
from recdom_db.intake.frames import checksum_of, frame_sheet
from recdom_db.intake.sheets import Sheet, tidied
from recdom_db.intake.text_files import decoded, text_sheet
from recdom_db.model.errors import InputError
from recdom_db.model.messages import say

FRAME_NAME = "DataFrame"
"""What the history records in place of a file's name."""

_ZIP = b"PK\x03\x04"
_GZIP = b"\x1f\x8b"
_XLS = b"\xd0\xcf\x11\xe0"
_WORKBOOK_PARTS = {"[Content_Types].xml": "xlsx", "content.xml": "ods"}
_DATA_ENDINGS = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods")


@dataclass(frozen=True)
class SourceFile:
    name: str
    sheets: list[Sheet]
    encoding: str = ""


@dataclass(frozen=True)
class Source:
    """One file or DataFrame, or the files of one zip."""

    name: str
    sha256: str
    files: list[SourceFile]
    unread: Sequence[str] = ()
    """What else the zip holds."""


def read_source(source: Path | pd.DataFrame, encoding: str | None = None, frame_number: int | None = None) -> Source:
    """`frame_number` tells a DataFrame from the others that are read with it."""
    if isinstance(source, pd.DataFrame):
        place = say("DataFrame {number:d}", number=frame_number) if frame_number else say("the DataFrame")
        sheet = frame_sheet(source, place)
        return Source(FRAME_NAME, checksum_of(sheet), [SourceFile(FRAME_NAME, [sheet])])
    data = _bytes_of(source)
    try:
        files, unread = _files_in(source, data, encoding)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # The libraries have no one error for a damaged file.
        problem = say(
            "{name} cannot be read as a workbook or a zip ({reason}). Save it again as xlsx, with no password."
        )
        raise InputError(problem.given(name=source.name, reason=tidied(str(error))[:100])) from None
    return Source(source.name, hashlib.sha256(data).hexdigest(), files, unread)


def frame_numbers(sources: Sequence[Path | pd.DataFrame]) -> dict[int, int]:
    """The number of the DataFrame at each position, counted from 1. One alone needs none."""
    positions = [position for position, source in enumerate(sources) if isinstance(source, pd.DataFrame)]
    return {position: number for number, position in enumerate(positions, 1)} if len(positions) > 1 else {}


def _bytes_of(path: Path) -> bytes:
    try:
        limits.check_bytes(path.name, path.stat().st_size)
        with path.open("rb") as file:
            data = file.read(-1 if path.is_file() else limits.MOST_BYTES + 1)  # A pipe has no size to go by.
    except OSError as error:
        raise InputError(
            say("{path} cannot be read: {reason}. Check the path.", path=path, reason=error.strerror)
        ) from None
    limits.check_bytes(path.name, len(data))
    return data


def _files_in(path: Path, data: bytes, encoding: str | None) -> tuple[list[SourceFile], list[str]]:
    """The content decides how a file is read, since text is often named .xls."""
    if data.startswith(_GZIP):
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limits.MOST_BYTES + 1)
        limits.check_unpacked(path.name, len(data))
        path = Path(path.name.removesuffix(".gz"))
    if not data.startswith(_ZIP) or _workbook_format(path, data):
        return [_file(path, data, encoding)], []
    with zipfile.ZipFile(io.BytesIO(data)) as package:
        names = [name for name in package.namelist() if not _is_litter(name)]
        wanted = [name for name in names if name.lower().endswith(_DATA_ENDINGS)]
        if not wanted:
            raise InputError(say("{name} holds no CSV file and no workbook.", name=path.name))
        are_namesakes = len({PurePosixPath(name).name for name in wanted}) < len(wanted)
        files = [
            _file(Path(name.replace("/", " ") if are_namesakes else name), package.read(name), encoding)
            for name in wanted
        ]
    return files, [name for name in names if name not in wanted]


def _is_litter(name: str) -> bool:
    return name.endswith("/") or PurePosixPath(name).name.startswith(".")


def _workbook_format(path: Path, data: bytes) -> str | None:
    if not data.startswith(_ZIP):
        return "xls" if data.startswith(_XLS) else None
    with zipfile.ZipFile(io.BytesIO(data)) as package:
        limits.check_unpacked(path.name, sum(part.file_size for part in package.infolist()))
        return next((name for part, name in _WORKBOOK_PARTS.items() if part in package.namelist()), None)


def _file(path: Path, data: bytes, encoding: str | None) -> SourceFile:
    if name := _workbook_format(path, data):
        return SourceFile(path.name, list(_workbook_sheets(name, path, data)))
    text, used = decoded(path, data, encoding)
    return SourceFile(path.name, [text_sheet(path, text)], used)


def _workbook_sheets(name: str, path: Path, data: bytes) -> Iterator[Sheet]:
    """Only the library of this format is loaded."""
    return (cells.sheet() for cells in import_module(f"recdom_db.intake.workbooks.{name}").sheets(path, data))
