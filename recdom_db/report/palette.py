"""One colour and one marker for each domain, the same in every figure and table."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from recdom_db.model.experiment import EVERYWHERE
from recdom_db.model.messages import Language
from recdom_db.model.options import AnalysisOptions
from recdom_db.model.outlines import Outlines, read_outlines
from recdom_db.report.languages import language_of
from recdom_db.views.charts import Legend

# Okabe and Ito's colours, which colour-blind readers can tell apart. The markers do the same in greyscale.
_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#332288")
_MARKERS = (("o", "●"), ("s", "■"), ("^", "▲"), ("D", "◆"), ("v", "▼"), ("*", "★"), ("P", "✚"), ("<", "◀"), (">", "▶"))
ACCENT = "#0072B2"
SECOND = "#D55E00"
INK = "#1d2a33"
MUTED = "#66737c"
FAINT = "#d5dade"


@dataclass(frozen=True)
class Style:
    colour: str
    marker: str
    glyph: str


UNGROUPED = Style(MUTED, "x", "×")
TREATMENT_STYLES = [
    Style(colour, marker, "")
    for colour, marker in ((INK, "X"), ("#8c564b", "p"), ("#8a9a2b", "d"), ("#8a959c", "8"), ("#7a2a6e", "H"))
]
"""Treatments are not domains, so they have colours and markers that no domain has."""
_BLANKET = Style(INK, "h", "⬢")


def styles_for(names: Iterable[str]) -> dict[str, Style]:
    """Seven colours and nine markers make 63 pairs before one comes round again."""
    own = [name for name in dict.fromkeys(names) if name != EVERYWHERE]
    styles = {name: Style(_COLOURS[at % len(_COLOURS)], *_MARKERS[at % len(_MARKERS)]) for at, name in enumerate(own)}
    return styles | {EVERYWHERE: _BLANKET}


@dataclass(frozen=True)
class Look:
    """How one document or figure is set: its domains' styles, its language and its maps' outlines."""

    styles: Mapping[str, Style]
    language: Language
    outlines: Outlines | None
    """The user's own."""

    @classmethod
    def of(cls, legend: Legend, options: AnalysisOptions) -> "Look":
        styles = styles_for(legend.domains)
        for name, model in legend.looks_like.items():
            styles.setdefault(name, styles[model])
        return cls(styles, language_of(options.language), read_outlines(options.outlines) if options.outlines else None)

    def text(self, words: object) -> str:
        return self.language.render(words)
