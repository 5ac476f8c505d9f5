"""What a document is made of. Its words are still phrases, so that it can be set in any language."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

from recdom_db.analysis.seasons.lineages import ClusterDistances
from recdom_db.model.messages import Message, Phrase, joined, say
from recdom_db.views.charts import Chart, Legend
from recdom_db.views.result import Result, Table

CONTENTS = say("Contents")
CONTINUED = say("{caption}, continued")
FIRST_ROWS = say("The first {shown} of {rows} rows; --workbook writes them all.")
FIGURE = say("Figure")
TABLE = say("Table")
PAGE_OF = say("of")
"""As in "3 of 12", at the foot of a page."""
PAGE_LETTERS = 118
"""How many letters of a table fit across the page."""
BETWEEN_COLUMNS = 2
_NARROWEST = 6


@dataclass(frozen=True)
class Paragraph:
    text: Phrase | str
    role: str = ""
    """headline, note, omitted, lead-in or command, for the stylesheet."""


@dataclass(frozen=True)
class Heading:
    text: Phrase | str
    domain: str | None = None
    """Whose marker goes before it."""


@dataclass(frozen=True)
class Bullets:
    items: Sequence[Phrase | str]
    role: str = ""


@dataclass(frozen=True)
class Answer:
    question: Phrase
    lead: Phrase | None
    rest: Sequence[Phrase | None] = ()


@dataclass(frozen=True)
class Picture:
    caption: Phrase
    chart: Chart


@dataclass(frozen=True)
class Listing:
    """A table, cut at `most` rows. One with no rows is left out."""

    table: Table
    notes: Sequence[Phrase] = ()
    most: int = 40
    flagged: Sequence[bool] = ()
    """The rows to be shaded."""
    as_grid: bool = False
    headers: Mapping[str, Phrase | str] = field(default_factory=dict)
    """In place of the usual ones."""
    numeric: Sequence[str] = ()
    """Columns of phrases that are set as numbers are."""


@dataclass(frozen=True)
class Matrix:
    """Mead's table of distances between clusters, grouped by season, with the closest pairs darkest."""

    title: Phrase | str
    between: ClusterDistances
    notes: Sequence[Phrase]


class Figure(NamedTuple):
    value: Phrase
    label: Phrase


@dataclass(frozen=True)
class Figures:
    """A few numbers, set large."""

    items: Sequence[Figure]


class Bar(NamedTuple):
    label: str
    value: float
    text: Phrase
    is_marked: bool
    remark: Phrase | str


@dataclass(frozen=True)
class Bars:
    """From zero."""

    caption: Phrase
    items: Sequence[Bar]

    @property
    def longest(self) -> float:
        return max(abs(each.value) for each in self.items) or 1.0


Block = Paragraph | Heading | Bullets | Answer | Picture | Listing | Matrix | Figures | Bars


@dataclass(frozen=True)
class Section:
    title: Phrase | str
    blocks: Sequence[Block]
    opening: bool = False
    """It comes before the contents."""


@dataclass(frozen=True)
class Document:
    title: Phrase | str
    subtitle: Sequence[Phrase | str]
    facts: Sequence[Message]
    """For the top of page one: each is a noun, to stand after its `count`."""
    sections: Sequence[Section]
    legend: Legend = field(default_factory=Legend)
    results: Mapping[str, Result] = field(default_factory=dict)
    """The full tables, for the workbook."""
    verdict: Phrase | None = None
    kind: str = "review"
    """review, brief or sheets, for the stylesheet."""
    most_pages: int = 0
    shorter: "Callable[[], Document] | None" = None
    """What is printed if it takes more pages than that."""
    notes: Sequence[Phrase] = ()
    """For whoever makes it, and not for its readers."""


def paragraph(sentences: Iterable[Phrase | None], role: str = "") -> Iterator[Paragraph]:
    """None, if there is nothing to say."""
    if said := [sentence for sentence in sentences if sentence is not None]:
        yield Paragraph(joined(said), role)


def side_by_side(headers: Sequence[str], beside: int) -> list[str]:
    """The first of these that fit across a page, beside labels of so many letters."""
    widths = accumulate(max([_NARROWEST, *map(len, each.split())]) + BETWEEN_COLUMNS for each in headers)
    room = PAGE_LETTERS - beside - BETWEEN_COLUMNS
    return [each for each, width in zip(headers, widths, strict=True) if width <= room] or list(headers[:1])


def omitted(text: Phrase) -> Paragraph:
    return Paragraph(text, "omitted")
