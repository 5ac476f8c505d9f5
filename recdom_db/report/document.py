"""Lays a Document out as HTML, and prints that to PDF. Rendering fetches nothing, and reads only the files named."""

import base64
import contextlib
import io
import logging
import zipfile
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from recdom_db.model.errors import RecdomError
from recdom_db.model.options import ReportOptions
from recdom_db.model.release import VERSION, bundled
from recdom_db.model.result import Result
from recdom_db.model.wording import count, listing
from recdom_db.output.files import MOST_SHEET_ROWS, frames_of, replacing, write_workbook
from recdom_db.report.blocks import Document
from recdom_db.report.fonts import family_for, unusual_letters

_IMAGES = {".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".svg": "image/svg+xml"}
NO_PANGO = (
    "PDF needs the Pango libraries (Debian: apt install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0; "
    "macOS: brew install pango; conda: conda install pango), so the report is HTML."
)


def write_report(document: Document, path: Path, options: ReportOptions, check_new: Callable[[Path], None]) -> Result:
    """`check_new` refuses a file that the user did not name, if it exists and is not one of recdom's own."""
    html, notes, pages = _html(document, options), [], ""
    printer = _printer() if path.suffix.lower() == ".pdf" else None
    if printer is None and path.suffix.lower() == ".pdf":
        path, notes = path.with_suffix(".html"), [NO_PANGO]
        if not (path.is_file() and b'name="generator" content="recdom' in path.read_bytes()[:1000]):
            check_new(path)
    workbook = path.with_suffix(".xlsx")
    if options.workbook and not _is_own_workbook(workbook):
        check_new(workbook)
    if printer and (lacking := sorted(letter for letter in unusual_letters(html) if not family_for(letter))):
        notes.append(
            f"No font here has {listing(lacking, 5)}, which print as boxes. Install one for that script, such as Noto."
        )
    with replacing(path) as scratch:
        if printer is None:
            scratch.write_text(html, encoding="utf-8")
        else:
            settings = {"pdf_variant": "pdf/a-3b"} if options.pdfa else {}
            fetcher = printer.URLFetcher(allowed_protocols={"data"})
            rendered = printer.HTML(string=html, url_fetcher=fetcher).render(**settings)
            rendered.write_pdf(scratch, **settings)
            pages = f" ({count(len(rendered.pages), 'page')})"
    if options.workbook:
        frames = {
            f"{name} {table}": frame
            for name, result in document.results.items()
            for table, frame in frames_of(result, None).items()
            if len(frame)
        }
        notes += [
            f"The table {name} has too many rows for a sheet, and is left out of the workbook."
            for name, frame in frames.items()
            if len(frame) > MOST_SHEET_ROWS
        ]
        with replacing(workbook) as scratch:
            write_workbook(
                {name: frame for name, frame in frames.items() if len(frame) <= MOST_SHEET_ROWS}, scratch, _OWN_MARK
            )
    return Result(
        summary=[*document.findings, f"Wrote {path}{pages}{f' and {workbook}' * options.workbook}."], left_out=notes
    )


_OWN_MARK = "The tables of a recdom report"


def _is_own_workbook(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as package:
            return _OWN_MARK.encode() in package.read("docProps/core.xml")
    except (OSError, KeyError, zipfile.BadZipFile):
        return False


def _printer() -> Any:
    """WeasyPrint, or None where Pango is missing. It then prints a banner, which is not for our users."""
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            import weasyprint
    except OSError:
        return None
    logging.getLogger("fontTools").setLevel(logging.ERROR)
    return weasyprint


def _html(document: Document, options: ReportOptions) -> str:
    templates = Environment(
        loader=FileSystemLoader(bundled("reports")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["kind"] = lambda block: type(block).__name__
    css = [(bundled("reports") / "print.css").read_text(encoding="utf-8"), f"@page {{ size: {options.paper} }}"]
    if options.stylesheet:
        css.append(_read(options.stylesheet).decode("utf-8-sig", errors="replace"))
    logo = ""
    if options.logo:
        if (kind := _IMAGES.get(Path(options.logo).suffix.lower())) is None:
            raise RecdomError(f"The logo {options.logo} is not a PNG, JPEG or SVG file.")
        logo = f"data:{kind};base64,{base64.b64encode(_read(options.logo)).decode()}"
    style = Markup("\n".join(css).replace("</", "<\\/"))
    return templates.get_template("document.html").render(
        document=document,
        style=style,
        logo=logo,
        institute=options.institute or "",
        today=date.today(),
        version=VERSION,
    )


def _read(path: Path) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise RecdomError(f"{path} cannot be read: {error.strerror}. Check the path.") from None
