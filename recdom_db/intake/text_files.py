"""Reads a text file: its encoding, its separator and its cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice, zip_longest
from pathlib import Path

import pandas as pd

from recdom_db.intake import labels, limits
from recdom_db.intake.faults import located, row_place
from recdom_db.intake.labels import Labels
from recdom_db.intake.layouts import KNOWN_HEADERS
from recdom_db.intake.sheets import TOP_ROWS, Sheet, tidied
from recdom_db.intake.words import key_of
from recdom_db.model.errors import InputError
from recdom_db.model.messages import Phrase, either, say

SEPARATORS = "\t;,| "
"""In order of preference, where several serve equally well."""

# The separator and the width are judged on a sample, long enough that rows of data outnumber those of a preamble.
_SAMPLE_LINES = 4 * TOP_ROWS
_SAMPLE_LETTERS = 5_000_000


def decoded(path: Path, data: bytes, encoding: str | None) -> tuple[str, str]:
    """The text, and the encoding that it was in."""
    from charset_normalizer import from_bytes

    # Left to itself, the detector mistakes Western European text for other code pages, and some UTF-8 for that.
    candidates = [encoding] if encoding else ["utf_8", "utf_16", "cp1252"]
    # No text is to be refused for looking untidy, so the threshold of that is out of reach.
    matches = from_bytes(data, cp_isolation=candidates, threshold=99)
    best = min(matches, key=lambda match: match.encoding == "cp1252", default=None)
    if best is None or "\0" in str(best):
        raise InputError(
            say(
                "{name} is not a workbook, nor text in {encodings}. "
                "Save it as CSV UTF-8, or name its encoding with --encoding.",
                name=path.name,
                encodings=encoding or either(["UTF-8", "UTF-16", "Windows-1252"]),
            )
        )
    return str(best), best.encoding


def text_sheet(path: Path, text: str) -> Sheet:
    if "\r\r" in text:
        text = re.sub(r"\r+\n?", "\n", text)
    separator, sample = _separator_and_sample(path.name, text)
    width = max(map(len, sample), default=0)
    limits.check_cells(path.name, text.count("\n") + 1, width, limits.MOST_CELLS)
    if not text.strip():
        raise InputError(say("{name} is empty.", name=path.name))
    # A spare column catches the rows with too many fields, which would otherwise shift silently.
    columns = _columns(path.name, text, separator, [*zip_longest(*sample), ()])
    _check_quotes(path, columns, separator)
    return Sheet(path.name, [labels.recoded(column, tidied) for column in columns], path.stem, separator=separator)


def _separator_and_sample(name: str, text: str) -> tuple[str, list[list[str]]]:
    lines = io.StringIO(text[:_SAMPLE_LETTERS], newline="")
    sample = [line.rstrip("\r\n") for line in islice(lines, _SAMPLE_LINES)]
    try:
        # In a plain list, below its one header, a space or a comma is part of a name.
        is_list = bool(sample) and key_of(sample[0]) in KNOWN_HEADERS and not set(sample[0]) & set("\t;,|")
        separator = max(SEPARATORS, key=lambda candidate: _merit(candidate, sample))
        separator = "\t" if is_list and _merit(separator, sample)[0] < 2 else separator
        return separator, list(csv.reader(sample, delimiter=separator, skipinitialspace=separator != "\t"))
    except csv.Error:
        problem = say("{name} has a cell of enormous length. Look for a quote that is never closed.", name=name)
        raise InputError(problem) from None


def _merit(separator: str, sample: list[str]) -> tuple[int, int]:
    """The best separator brings out the most usual headers; failing that, it splits the most lines evenly."""
    rows = [next(csv.reader([line], delimiter=separator, skipinitialspace=True), []) for line in sample]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    width, even_lines = widths.most_common(1)[0] if widths else (0, 0)
    top = [row for row in rows[:TOP_ROWS] if len(row) > 1]
    if separator != " ":
        return _most_usual_headers(top), even_lines
    # A title has spaces too, so for them the header must be as wide as the data, and most lines must be even.
    headers = _most_usual_headers([row for row in top if len(row) == width])
    if headers < 2 or 2 * even_lines < sum(map(bool, sample)):
        return 0, -1
    return headers, even_lines


def _most_usual_headers(rows: list[list[str]]) -> int:
    return max((len({key_of(cell) for cell in row} & KNOWN_HEADERS) for row in rows), default=0)


def _columns(name: str, text: str, separator: str, samples: Sequence[Sequence[str]]) -> list[Labels]:
    """`samples` has the top of each column. pandas is quicker at categories, unless there are very many to sort."""
    kinds = {
        str(position): "category" if 2 * len(set(cells)) <= len(cells) else "object"
        for position, cells in enumerate(samples)
    }
    try:
        grid = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=separator,
            header=None,
            names=list(kinds),
            dtype=kinds,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        raise InputError(_parser_fault(name, str(error), separator)) from None
    return [labels.from_texts(cells) for _, cells in grid.items()]


def _parser_fault(name: str, error: str, separator: str) -> Phrase:
    """pandas gives the cause and the row only in its error's text."""
    if found := re.search(r"in line (\d+), saw \d+", error):
        return located(row_place(name, int(found[1])), too_many_fields(separator))
    start = re.search(r"starting at row (\d+)", error)
    place = row_place(name, int(start[1]) + 1) if start else name
    return say('{place}: a quote (") is opened and never closed. Close or remove it.', place=place)


def too_many_fields(separator: str) -> Phrase:
    if separator == ",":
        return say(
            "there are more fields than the header has. Look for a decimal comma or a comma in a name; "
            "correct it, or put the value in quotes."
        )
    return say(
        "there are more fields than the header has. Look for a stray separator; correct it, or put the value in quotes."
    )


def _check_quotes(path: Path, columns: list[Labels], separator: str) -> None:
    """Two stray quotes swallow the rows between them, which then sit in one cell."""
    fields = max(len(columns) - 2, 1)
    for column in columns:
        swallowed = labels.where(column, lambda cell: "\n" in cell and cell.count(separator) >= fields)
        if separator != " " and swallowed.any():
            place = row_place(path.name, int(swallowed.argmax()) + 1)
            raise InputError(say('{place}: a quote (") runs on over the next rows. Close or remove it.', place=place))
