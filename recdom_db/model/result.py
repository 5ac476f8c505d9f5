"""What a command returns. The terminal, CSV, JSON, workbooks and the report all show these same tables."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import Any

import pandas as pd

from recdom_db.model.errors import unknown


class Shown(IntEnum):
    ALWAYS = 0
    IN_FILES = 1
    """In JSON and workbooks; on a terminal only by name."""
    BY_NAME = 2
    """Large: built only when it is asked for."""


@dataclass(frozen=True)
class Grid:
    """How a long table reads best: `value` laid out with `rows` down the side and `columns` across."""

    rows: tuple[str, ...]
    columns: tuple[str, ...]
    value: str


@dataclass(frozen=True)
class Table:
    caption: str
    source: pd.DataFrame | Callable[[], pd.DataFrame]
    shown: Shown = Shown.ALWAYS
    unit: str = ""
    grid: Grid | None = None
    as_list: bool = False
    """Its rows are sentences, which read better one below another than in columns."""

    @cached_property
    def frame(self) -> pd.DataFrame:
        frame = self.source if isinstance(self.source, pd.DataFrame) else self.source()
        frame = frame.reset_index(drop=True)
        # However a table was made, its labels are plain strings, with None for what is missing.
        labels = [name for name, kind in frame.dtypes.items() if kind.kind == "O"]
        frame[labels] = frame[labels].astype(object).where(frame[labels].notna(), None)
        return frame


@dataclass(frozen=True)
class Result:
    """Named tables, with what was found in plain sentences. `result["membership"]` is a DataFrame."""

    tables: Mapping[str, Table] = field(default_factory=dict)
    summary: Sequence[str] | Callable[[], Sequence[str]] = ()
    left_out: Sequence[str] = ()
    """What was excluded or could not be used, and why."""
    settings: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def sentences(self) -> list[str]:
        return [sentence for sentence in (self.summary() if callable(self.summary) else self.summary) if sentence]

    def table(self, name: str) -> Table:
        if name not in self.tables:
            raise unknown("table", name, self.tables, "this result")
        return self.tables[name]

    def __getitem__(self, name: str) -> pd.DataFrame:
        return self.table(name).frame

    def __repr__(self) -> str:
        return "\n".join([*self.sentences, f"Tables: {', '.join(self.tables) or 'none'}"])


def stacked(frames: Sequence[pd.DataFrame], columns: Sequence[str]) -> pd.DataFrame:
    """The frames one below another, with these columns even when there are no rows."""
    filled = [frame for frame in frames if len(frame)]
    return pd.concat(filled, ignore_index=True).reindex(columns=columns) if filled else pd.DataFrame(columns=columns)
