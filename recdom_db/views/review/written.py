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
                "PDF needs the Pango libraries (Debian: apt install libpango-1.0-0 libpangoft2-1.0-0 "
                "libharfbuzz-subset0; macOS: brew install pango; conda: conda install pango), so the report is HTML."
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
