"""Writes a Document as PDF or a web page, with its workbook. Printing reads only the files that were named."""

import contextlib
import io
import logging
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

from recdom_db.model.options import AnalysisOptions
from recdom_db.output.files import MOST_SHEET_ROWS, replacing, sheets_of, write_workbook
from recdom_db.report.fonts import family_for, unusual_letters
from recdom_db.report.page import web_page
from recdom_db.views.review.blocks import Document
from recdom_db.views.review.written import Written


def write_report(document: Document, path: Path, options: AnalysisOptions, check: Callable[[Path], None]) -> Written:
    """`check` can refuse the web page that stands in for a PDF."""
    html = web_page(document, options)
    wants_pdf = path.suffix.lower() == ".pdf"
    printer = _printer() if wants_pdf else None
    lacks_pango = wants_pdf and printer is None
    if lacks_pango:
        path = path.with_suffix(".html")
        check(path)
    workbook = path.with_suffix(".xlsx") if options.workbook else None
    pages = None
    with replacing(path) as scratch:
        if printer:
            pages = _print(printer, document, html, scratch, options)
        else:
            scratch.write_text(html, encoding="utf-8")
    without_font = sorted(letter for letter in unusual_letters(html) if not family_for(letter)) if printer else []
    too_long = _write_tables(document, workbook) if workbook else []
    return Written(path, pages, lacks_pango, without_font, workbook, too_long)


def _printer() -> ModuleType | None:
    """WeasyPrint, or None where Pango is missing. It then prints a banner, which is not for our users."""
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            import weasyprint
    except OSError:
        return None
    logging.getLogger("fontTools").setLevel(logging.ERROR)
    printer: ModuleType = weasyprint
    return printer


def _print(printer: ModuleType, document: Document, html: str, path: Path, options: AnalysisOptions) -> int:
    """Returns the number of pages. A document that runs over its limit gives way to its shorter form."""
    settings = {"pdf_variant": "pdf/a-3b"} if options.pdfa else {}
    fetcher = printer.URLFetcher(allowed_protocols={"data"})
    rendered = printer.HTML(string=html, url_fetcher=fetcher).render(**settings)
    if document.shorter and len(rendered.pages) > document.most_pages:
        shorter = document.shorter()
        return _print(printer, shorter, web_page(shorter, options), path, options)
    rendered.write_pdf(path, **settings)
    return len(rendered.pages)


def _write_tables(document: Document, path: Path) -> list[str]:
    """Returns the names of those that are too long for a sheet."""
    frames = {
        f"{name} {table}": frame
        for name, result in document.results.items()
        for table, frame in sheets_of(result, None).items()
        if len(frame)
    }
    fitting = {name: frame for name, frame in frames.items() if len(frame) <= MOST_SHEET_ROWS}
    with replacing(path) as scratch:
        write_workbook(fitting, scratch)
    return [name for name in frames if name not in fitting]
