"""OpenDocument, which writes a run of equal rows or cells once, with a count, and gives each cell as it is shown."""

import io
import re
import zipfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from xml.etree.ElementTree import Element, parse

from recdom_db.intake.numbers import UNCALCULATED
from recdom_db.intake.workbooks.cells import Cells

_OFFICE, _STYLE, _TABLE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("office", "style", "table", "text")
)


def sheets(path: Path, data: bytes) -> Iterator[Cells]:
    with zipfile.ZipFile(io.BytesIO(data)) as package, package.open("content.xml") as content:
        document = parse(content)
    hidden = {
        style.get(f"{_STYLE}name")
        for style in document.iter(f"{_STYLE}style")
        if any(each.get(f"{_TABLE}display") == "false" for each in style)
    }
    for table in document.iter(f"{_TABLE}table"):
        cells = Cells(path, table.get(f"{_TABLE}name", ""), table.get(f"{_TABLE}style-name") in hidden)
        for rows, row in _runs(table.iter(f"{_TABLE}table-row"), "rows"):
            for columns, cell in _runs(iter(row), "columns"):
                if cell.tag == f"{_TABLE}table-cell" and (found := _value(cell))[0] != "":
                    for at in product(rows, columns):
                        cells.put(*at, *found)
                    if (spanned := int(cell.get(f"{_TABLE}number-rows-spanned", 1))) > 1:
                        cells.merge(rows[0], rows[0] + spanned - 1, columns[0])
        yield cells


def _runs(elements: Iterator[Element], of: str) -> Iterator[tuple[range, Element]]:
    start = 1
    for element in elements:
        numbers = range(start, start + int(element.get(f"{_TABLE}number-{of}-repeated", 1)))
        yield numbers, element
        start = numbers.stop


def _value(cell: Element) -> tuple[object, str]:
    """With a number format that would show it so."""
    kind = cell.get(f"{_OFFICE}value-type")
    shown = " ".join(_text(each) for each in cell.findall(f"{_TEXT}p"))
    if shown.startswith(("#", "Err:")) and cell.get(f"{_TABLE}formula"):
        return "#ERROR!" if shown.startswith("Err:") else shown, ""
    if kind in ("float", "currency", "percentage"):
        return float(cell.get(f"{_OFFICE}value", "")), "%" if kind == "percentage" else _format_of(shown)
    if kind == "date":
        return cell.get(f"{_OFFICE}date-value", "").replace("T", " ").removesuffix(" 00:00:00"), ""
    if kind is None and not shown and cell.get(f"{_TABLE}formula"):
        return UNCALCULATED, ""
    return shown or cell.get(f"{_OFFICE}string-value", ""), ""


def _format_of(shown: str) -> str:
    if re.fullmatch(r"0\d+", shown):
        return "0" * len(shown)
    return f"0.{'0' * len(found[1])}" if (found := re.fullmatch(r"\d+\.(\d+)", shown)) else ""


def _text(element: Element) -> str:
    """A run of spaces, a tab and a line break are empty elements."""
    return (element.text or "") + "".join((_text(each) or " ") + (each.tail or "") for each in element)
