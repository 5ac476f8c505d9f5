"""Opens what a user names, and hands it to the reader for its format."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from recdom_db.intake import limits
from recdom_db.intake.sheets import Sheet
from recdom_db.intake.text_files import decoded, text_sheet
from recdom_db.intake.workbooks import workbook_sheets
from recdom_db.model.errors import InputError
from recdom_db.model.messages import say

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class SourceFile:
    path: Path
    sha256: str
    sheets: list[Sheet]
    encoding: str = ""


def read_file(path: Path, encoding: str | None = None) -> SourceFile:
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
        return SourceFile(path, checksum, workbook_sheets(path, data))
    text, used = decoded(path, data, encoding)
    return SourceFile(path, checksum, [text_sheet(path, text)], used)
