"""Opens what a user names, and hands it to the reader for its format."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from recdom_db.intake import limits
from recdom_db.intake.frames import checksum_of, frame_sheet
from recdom_db.intake.sheets import Sheet
from recdom_db.intake.text_files import decoded, text_sheet
from recdom_db.intake.workbooks import workbook_sheets
from recdom_db.model.errors import InputError
from recdom_db.model.messages import say

FRAME_NAME = "DataFrame"
"""What the history records in place of a file's name."""

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class SourceFile:
    name: str
    sha256: str
    sheets: list[Sheet]
    encoding: str = ""


def read_source(
    source: Path | pd.DataFrame, encoding: str | None = None, frame_number: int | None = None
) -> SourceFile:
    """`frame_number` tells a DataFrame from the others that are read with it."""
    if not isinstance(source, pd.DataFrame):
        return _read_file(source, encoding)
    place = say("DataFrame {number:d}", number=frame_number) if frame_number else say("the DataFrame")
    sheet = frame_sheet(source, place)
    return SourceFile(FRAME_NAME, checksum_of(sheet), [sheet])


def frame_numbers(sources: Sequence[Path | pd.DataFrame]) -> dict[int, int]:
    """The number of the DataFrame at each position, counted from 1. One alone needs none."""
    positions = [position for position, source in enumerate(sources) if isinstance(source, pd.DataFrame)]
    return {position: number for number, position in enumerate(positions, 1)} if len(positions) > 1 else {}


def _read_file(path: Path, encoding: str | None) -> SourceFile:
    """The content decides how a file is read, since text is often named .xls."""
    try:
        limits.check_bytes(path.name, path.stat().st_size)
        with path.open("rb") as file:
            data = file.read(limits.MOST_BYTES + 1)  # A pipe has no size to go by.
    except OSError as error:
        raise InputError(
            say("{path} cannot be read: {reason}. Check the path.", path=path, reason=error.strerror)
        ) from None
    limits.check_bytes(path.name, len(data))
    checksum = hashlib.sha256(data).hexdigest()
    if data.startswith(_WORKBOOK_SIGNATURES):
        return SourceFile(path.name, checksum, workbook_sheets(path, data))
    text, used = decoded(path, data, encoding)
    return SourceFile(path.name, checksum, [text_sheet(path, text)], used)
