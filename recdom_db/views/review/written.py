"""What the user is told once a report is written."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from recdom_db.model.messages import Phrase, listed, plural, say
from recdom_db.views.result import Result
from recdom_db.views.review.blocks import Document


@dataclass(frozen=True)
class Written:
    path: Path
    pages: int | None
    """None for a web page."""
    lacks_pango: bool
    letters_without_font: Sequence[str]
    workbook: Path | None
    tables_too_long: Sequence[str]


def report_result(document: Document, written: Written) -> Result:
    files: list[Path | Phrase] = [written.path]
    if written.pages is not None:
        files = [plural("{path} ({count} page)", "{path} ({count} pages)", written.pages, path=written.path)]
    if written.workbook:
        files.append(written.workbook)
    notes = []
    if written.lacks_pango:
        notes.append(
            say(
                "PDF needs the Pango libraries, so the report is HTML, which a browser can print. On Windows, install "
                "MSYS2, and in its UCRT64 shell run: pacman -S mingw-w64-ucrt-x86_64-pango. "
                "If it is not in C:\\msys64, set WEASYPRINT_DLL_DIRECTORIES to its ucrt64\\bin folder. "
                "On macOS: brew install pango. On Debian: "
                "apt install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0."
            )
        )
    if written.letters_without_font:
        notes.append(
            say(
                "No font here has {letters}, which print as boxes. Install one for that script, such as Noto.",
                letters=listed(written.letters_without_font, 5),
            )
        )
    notes += [
        say("The table {table} has too many rows for a sheet, and is left out of the workbook.", table=name)
        for name in written.tables_too_long
    ]
    return Result(summary=[document.verdict, say("Wrote {files}.", files=listed(files))], notes=notes)
