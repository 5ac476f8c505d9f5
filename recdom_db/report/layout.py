"""Fits tables to the page: cut, continued, marked and shaded."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

import numpy as np
from rich.cells import cell_len

from recdom_db.model.experiment import EVERYWHERE
from recdom_db.model.messages import Phrase, decimals_for, joined
from recdom_db.output.cells import GAP, Column, as_grid, cell, formatted
from recdom_db.report.palette import Look, Style
from recdom_db.views.headers import IN_THE_UNIT, header, header_in_full
from recdom_db.views.phrases import domain_name
from recdom_db.views.review.blocks import BETWEEN_COLUMNS, CONTINUED, FIRST_ROWS, PAGE_LETTERS, Listing, Matrix
from recdom_db.views.tracking import cluster_name

_MATRIX_LETTERS = 90
"""How many are left for the headers of Mead's table, beside its labels."""
_PROSE = 26
"""Text that is longer than this may wrap."""
_FEW = 3
"""A table is not cut to save so few rows."""
_MOST_UNSQUEEZED = 11
_SHADE_LIMITS = (0.1, 0.25, 0.4, 0.55, 0.7)
"""The quantiles of the distances at which the shading lightens."""


@dataclass(frozen=True)
class PageTable:
    caption: Phrase | str
    columns: Sequence[Column]
    note: Phrase | None = None
    flagged: Sequence[bool] = ()
    """Rows to be marked."""
    marks: Mapping[int, Sequence[Style | None]] = field(default_factory=dict)
    """By column, the domain's marker for each row."""
    shades: Sequence[Sequence[int]] = ()
    """By column and row, from 0 for none to 5."""
    spans: Sequence[tuple[str, int]] = ()
    """Labels over groups of columns, with how many each covers."""
    breaks: Sequence[bool] = ()
    """Rows that start a group."""
    dense: bool = False

    @property
    def narrow(self) -> bool:
        """It would look lost across the whole page."""
        return len(self.columns) <= 6 and all(len(text) <= _PROSE for column in self.columns for text in column.cells)


def laid_out(block: Listing | Matrix, look: Look) -> list[PageTable]:
    return [_matrix(block, look)] if isinstance(block, Matrix) else list(_listing(block, look))


def _listing(listing: Listing, look: Look) -> Iterator[PageTable]:
    table = listing.table
    if table.cells.empty:
        return
    heading = table.heading
    if listing.as_grid and table.grid:
        columns = as_grid(table.cells, table.grid, look.language)
        rows = len(columns[0].cells)
        most = listing.most + _FEW * (rows <= listing.most + _FEW)
        side = len(columns) - sum(column.name == table.grid.value for column in columns)
        columns[:side] = (_headed(column, listing, look) for column in columns[:side])
        if table.grid.columns == ("domain",):
            columns[side:] = (replace(each, header=look.text(domain_name(each.header))) for each in columns[side:])
    else:
        rows = len(table.cells)
        most = listing.most + _FEW * (rows <= listing.most + _FEW)
        columns = [_headed(column, listing, look) for column in formatted(table.cells.head(most), look.language)]
        columns = [each for each in columns if each.name != "domain" or set(each.cells) != {EVERYWHERE}]
        if any(column.name in IN_THE_UNIT for column in columns):
            heading = replace(table, unit="").heading
    notes = list(listing.notes)
    if rows > most:
        notes.append(FIRST_ROWS.given(shown=most, rows=rows))
    parts = list(_fitted([column.head(most) for column in columns]))
    for at, part in enumerate(parts):
        marks = {
            place: list(map(look.styles.get, each.cells)) for place, each in enumerate(part) if each.name == "domain"
        }
        part = [_with_domains_named(each, look) for each in part]
        caption = heading if at == 0 else CONTINUED.given(caption=heading)
        yield PageTable(
            caption, part, joined(notes) if notes and at == len(parts) - 1 else None, listing.flagged, marks
        )


def _headed(column: Column, listing: Listing, look: Look) -> Column:
    words = listing.headers.get(column.name) or header_in_full(column.name, listing.table.unit)
    return replace(column, header=look.text(words), numeric=column.numeric or column.name in listing.numeric)


def _with_domains_named(column: Column, look: Look) -> Column:
    return (
        replace(column, cells=[look.text(domain_name(each)) for each in column.cells])
        if column.name == "domain"
        else column
    )


def _width(column: Column) -> int:
    longest = max(map(cell_len, column.cells))
    words = [min(cell_len(word), _PROSE) for word in column.header.split()]
    return max([longest if column.numeric else min(longest, _PROSE), *words]) + BETWEEN_COLUMNS


def _fitted(columns: list[Column]) -> Iterator[list[Column]]:
    """As many parts as the page's width calls for, each with the leading labels again."""
    labels = columns[: next((at for at, each in enumerate(columns) if each.numeric and each.name != "rank"), 0)][:3]
    part = list(labels)
    for column in columns[len(labels) :]:
        if len(part) > len(labels) and sum(map(_width, [*part, column])) > PAGE_LETTERS:
            yield part
            part = list(labels)
        part.append(column)
    yield part


def _matrix(matrix: Matrix, look: Look) -> PageTable:
    clusters = matrix.between.clusters
    names = [cluster_name(cluster) for cluster in clusters]
    distances = np.where(np.eye(len(names), dtype=bool), np.nan, matrix.between.distances)
    known = distances[np.isfinite(distances)]
    decimals = decimals_for(float(np.median(known))) if len(known) else 0
    limits = np.quantile(known, _SHADE_LIMITS) if len(known) else np.zeros(0)
    shades = np.where(np.isnan(distances), 0, len(_SHADE_LIMITS) - np.searchsorted(limits, distances))
    starts = [at == 0 or cluster.season != clusters[at - 1].season for at, cluster in enumerate(clusters)]
    is_numbered = max(map(len, names)) > _MATRIX_LETTERS // len(names)
    seasons = [cluster.season if is_first else "" for cluster, is_first in zip(clusters, starts, strict=True)]
    labels = [f"{at + 1}. {name}" if is_numbered else name for at, name in enumerate(names)]
    columns = [
        Column("season", look.text(header("season")), seasons, numeric=False),
        Column("cluster", look.text(header("cluster")), labels, numeric=False),
    ]
    for at, name in enumerate(names):
        cells = [cell(value, look.language, decimals) or GAP for value in distances[at].tolist()]
        cells[at] = ""
        columns.append(Column("distance", str(at + 1) if is_numbered else name, cells, numeric=True))
    return PageTable(
        matrix.title,
        columns,
        joined(matrix.notes),
        marks={1: list(map(look.styles.get, names))},
        shades=[[0] * len(names)] * 2 + shades.tolist(),
        spans=[("", 2), *((season, len(list(own))) for season, own in groupby(each.season for each in clusters))],
        breaks=starts,
        dense=len(names) > _MOST_UNSQUEEZED,
    )
