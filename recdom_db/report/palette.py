"""One colour and one marker for each domain, the same in every figure and table."""

from collections.abc import Iterable
from dataclasses import dataclass

# Okabe and Ito's colours, which colour-blind readers can tell apart. The markers do the same in greyscale.
_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#332288")
_MARKERS = (("o", "●"), ("s", "■"), ("^", "▲"), ("D", "◆"), ("v", "▼"), ("*", "★"), ("P", "✚"), ("<", "◀"), (">", "▶"))
INK, MUTED, FAINT = "#1d2a33", "#66737c", "#d5dade"


@dataclass(frozen=True)
class Style:
    colour: str
    marker: str
    glyph: str


UNGROUPED = Style(MUTED, "x", "×")
EVERYWHERE = Style(INK, "h", "⬢")


def styles_for(names: Iterable[str]) -> dict[str, Style]:
    """Seven colours and nine markers make 63 pairs before one comes round again."""
    own = [name for name in dict.fromkeys(names) if name != "all"]
    styles = {name: Style(_COLOURS[at % len(_COLOURS)], *_MARKERS[at % len(_MARKERS)]) for at, name in enumerate(own)}
    return styles | {"all": EVERYWHERE}
