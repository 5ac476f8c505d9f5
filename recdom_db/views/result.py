"""What a command returns. The terminal, CSV, JSON, workbooks and the report all show these same tables."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from html import escape
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from recdom_db.model.codes import Thing
from recdom_db.model.errors import unknown
from recdom_db.model.messages import Phrase, joined, say, with_unit
from recdom_db.views.errors import worded_refusals

MOST_ROWS_UNASKED = 20_000
_NOTEBOOK_ROWS = 20


class Shown(IntEnum):
    ALWAYS = 0
    LAST = 1
    """On a terminal, after the others."""
    IN_FILES = 2
    """In JSON and workbooks; on a terminal only by name."""
    BY_NAME = 3
    """Large: built only when it is asked for."""

    @classmethod
    def unless_large(cls, rows: int) -> "Shown":
        return cls.IN_FILES if rows <= MOST_ROWS_UNASKED else cls.BY_NAME


@dataclass(frozen=True)
class Grid:
    """How a long table reads best: `value` laid out with `rows` down the side and `columns` across."""

    rows: tuple[str, ...]
    columns: tuple[str, ...]
    value: str
    is_its_form: bool = False
    """It is laid out so in a workbook too, and when it is asked for by name."""
    order: tuple[str, ...] = ()
    """Of the labels across, where it is not that in which they first appear."""


@dataclass(frozen=True)
class Outline:
    """For a reader, the `label` of a row is indented where it has a `parent`, and that column is left off."""

    label: str
    parent: str


@dataclass(frozen=True, eq=False)
class Table:
    title: Phrase
    source: pd.DataFrame | Callable[[], pd.DataFrame]
    """A function is called when the rows are first wanted."""
    shown: Shown = Shown.ALWAYS
    unit: str = ""
    grid: Grid | None = None
    as_list: bool = False
    """Its rows are sentences, which read better one below another than in columns."""
    terms: Phrase | None = None
    """On which its money is counted."""
    outline: Outline | None = None
    parts: "Callable[[], Sequence[Part]] | None" = None
    """What a terminal shows for it, unless it is asked for by name."""

    @property
    def caption(self) -> str:
        return str(self._with_terms(self.title))

    @property
    def heading(self) -> Phrase | str:
        return self._with_terms(with_unit(self.title, self.unit))

    def _with_terms(self, title: Phrase | str) -> Phrase | str:
        return joined([title, self.terms], "; ") if self.terms else title

    @cached_property
    def cells(self) -> pd.DataFrame:
        """With words still as phrases, for a writer that will put them into a language. None is a missing label."""
        with worded_refusals():
            cells = (self.source if isinstance(self.source, pd.DataFrame) else self.source()).reset_index(drop=True)
        labels = _label_columns(cells)
        cells[labels] = cells[labels].astype(object).where(cells[labels].notna(), None)
        return cells

    @cached_property
    def frame(self) -> pd.DataFrame:
        """With every label as a plain string."""
        frame = self.cells.copy()
        for name in _label_columns(frame):
            if infer_dtype(frame[name]) != "string":
                frame[name] = _in_english(frame[name])
        return frame

    def showing(self, columns: Iterable[str]) -> "Table":
        return replace(self, source=lambda: self.cells[list(columns)])

    def titled(self, title: Phrase) -> "Table":
        return replace(self, title=title)

    def __reduce__(self) -> tuple[type["Table"], tuple[object, ...]]:
        return Table, (self.title, self.cells, self.shown, self.unit, self.grid, self.as_list, self.terms, self.outline)


class Part(NamedTuple):
    table: Table
    most: int
    """Rows."""


def _label_columns(frame: pd.DataFrame) -> list[str]:
    return [str(name) for name, kind in frame.dtypes.items() if kind.kind == "O"]


def _in_english(column: pd.Series) -> pd.Series:
    codes, distinct = pd.factorize(column)
    texts = [str(each) if isinstance(each, Phrase | str) else each for each in distinct]
    return pd.Series(np.array([*texts, None], object)[codes], dtype=object)


Sentences = Iterable[Phrase | None]


@dataclass(frozen=True, eq=False)
class Result:
    """Named tables, with what was found in plain sentences.

    `result["membership"]` is a DataFrame, and `"membership" in result` says whether there is such a table.
    """

    tables: Mapping[str, Table] = field(default_factory=dict)
    summary: Sequence[Phrase | None] | Callable[[], Sentences] = ()
    notes: Sequence[Phrase] = ()
    settings: Mapping[str, object] = field(default_factory=dict)
    """The experiment, the trait, and the options that were not left at their defaults."""
    located: pd.DataFrame | Callable[[], pd.DataFrame] | None = None

    @cached_property
    def messages(self) -> list[Phrase]:
        with worded_refusals():
            return [each for each in (self.summary() if callable(self.summary) else self.summary) if each is not None]

    @cached_property
    def sentences(self) -> list[str]:
        """What was found."""
        return [str(message) for message in self.messages]

    @cached_property
    def left_out(self) -> list[str]:
        """What was excluded or could not be used, and why."""
        return list(dict.fromkeys(map(str, self.notes)))

    @property
    def main_tables(self) -> dict[str, Table]:
        """Those that are shown unasked, in the order in which they are."""
        main = ((name, table) for name, table in self.tables.items() if table.shown < Shown.IN_FILES)
        return dict(sorted(main, key=lambda each: each[1].shown))

    @cached_property
    def locations(self) -> pd.DataFrame | None:
        """For `forecast` and `assign`: each site's latitude and longitude, and whether it is beyond the trials."""
        return self.located() if callable(self.located) else self.located

    def table(self, name: str) -> Table:
        """The table with its `caption` and `unit`."""
        if name not in self:
            raise unknown(Thing.TABLE, name, self.tables, say("this result"))
        return self.tables[name]

    def adding(self, sentence: Phrase) -> "Result":
        return replace(self, summary=lambda: [*self.messages, sentence])

    def noting(self, notes: Sequence[Phrase]) -> "Result":
        return replace(self, notes=[*self.notes, *notes])

    def __getitem__(self, name: str) -> pd.DataFrame:
        return self.table(name).frame

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and name in self.tables

    def __iter__(self) -> Iterator[str]:
        return iter(self.tables)

    def keys(self) -> list[str]:
        """The names of the tables, so that `dict(result)` gives them all."""
        return list(self.tables)

    def __reduce__(self) -> tuple[type["Result"], tuple[object, ...]]:
        return Result, (dict(self.tables), self.messages, list(self.notes), dict(self.settings), self.locations)

    def __repr__(self) -> str:
        tables = [f"Tables: {', '.join(self.tables)}"] if self.tables else []
        return "\n".join([*self.sentences, *self.left_out, *tables])

    def _repr_html_(self) -> str:
        """For a notebook: what a terminal would show."""
        parts = [f"<p>{escape(sentence)}</p>" for sentence in self.sentences]
        main = {name: table for name, table in self.main_tables.items() if len(table.frame)}
        for name, table in main.items():
            parts.append(f"<p><b>{escape(str(table.heading))}</b> <code>[{escape(repr(name))}]</code></p>")
            parts.append(table.frame.fillna(np.nan).to_html(index=False, na_rep="", max_rows=_NOTEBOOK_ROWS))
        if others := [name for name in self.tables if name not in main]:
            parts.append(f"<p>{escape(str(say('Other tables: {names}.', names=', '.join(others))))}</p>")
        parts += [f"<p><i>{escape(note)}</i></p>" for note in self.left_out]
        # The classes keep a label such as "$5 or $6" from being set as mathematics.
        return '<div class="tex2jax_ignore mathjax_ignore">' + "\n".join(parts) + "</div>"
