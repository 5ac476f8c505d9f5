"""The look that all figures share, and their way out as files or into a document."""

import base64
import io
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.markers import MarkerStyle
from matplotlib.text import Text

from recdom_db.model.arrays import Array
from recdom_db.model.labels import without_controls
from recdom_db.model.messages import Phrase
from recdom_db.report.fonts import family_for, needs_shaping, unusual_letters
from recdom_db.report.palette import FAINT, INK, MUTED, UNGROUPED, Look, Style
from recdom_db.views.charts import UNGROUPED_LABEL
from recdom_db.views.phrases import domain_name
from recdom_db.views.result import Result

WIDTH = 6.8
MOST_IN_LEGEND = 16
MANY_POINTS = 400
"""More are drawn small, and as one picture, or the file would be slow to open."""
_LOOK: dict[Any, Any] = {
    "text.parse_math": False,  # Otherwise a site named "$5 or $6" is read as mathematics.
    "axes.formatter.use_mathtext": False,
    "axes.unicode_minus": False,
    "axes.formatter.useoffset": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "recdom",
    "pdf.fonttype": 42,
    "font.sans-serif": ["Noto Sans", "DejaVu Sans"],
    "font.size": 7.5,
    "text.color": INK,
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 8,
    "axes.axisbelow": True,
    "grid.color": FAINT,
    "grid.linewidth": 0.4,
    "legend.frameon": False,
    "lines.linewidth": 0.9,
    **{
        f"{axis}tick.{key}": value
        for axis in "xy"
        for key, value in (("color", MUTED), ("labelcolor", INK), ("major.width", 0.5))
    },
}


@contextmanager
def drawing() -> Iterator[None]:
    with matplotlib.rc_context(_LOOK), warnings.catch_warnings():
        # In SVG the reader's fonts set the text, whatever matplotlib's own lack.
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        yield


class Drawing(Figure):
    """A matplotlib Figure that keeps recdom's look wherever it is drawn. `result` says what it shows and leaves out."""

    result = Result()

    def draw(self, renderer: RendererBase) -> None:
        with drawing():
            super().draw(renderer)

    def _repr_png_(self) -> bytes:
        """For a notebook, which shows a figure by itself only once pyplot has been used."""
        buffer = io.BytesIO()
        self.savefig(buffer, format="png", dpi=130)
        return buffer.getvalue()


def canvas(height: float) -> tuple[Drawing, Axes]:
    figure = Drawing(figsize=(WIDTH, height), layout="constrained")
    return figure, figure.add_subplot()


def two_panels(height: float, widths: tuple[float, float], same_rows: bool = False) -> tuple[Drawing, Axes, Axes]:
    figure = Drawing(figsize=(WIDTH, height), layout="constrained")
    left, right = figure.subplots(1, 2, width_ratios=widths, sharey=same_rows)
    return figure, left, right


def make_room(figure: Figure) -> None:
    """Gives the axes their room, without drawing them."""
    if engine := figure.get_layout_engine():
        engine.execute(figure)


def embedded(figure: Figure) -> str:
    buffer = io.BytesIO()
    # Text stays searchable, unless it is in a script that the PDF's drawing of SVG would set letter by letter.
    with matplotlib.rc_context({"svg.fonttype": "path" if needs_shaping(with_fonts(figure)) else "none"}):
        make_room(figure)
        # With a layout still to be made, saving would draw the whole figure twice.
        figure.set_layout_engine(None)
        figure.savefig(buffer, format="svg", dpi=200, metadata={"Date": None})
    svg = _without_plain_groups(buffer.getvalue().decode())
    return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()


def _without_plain_groups(svg: str) -> str:
    """Half of matplotlib's elements are groups that do nothing, and the printer's time goes by the element."""
    are_plain: list[bool] = []

    def kept(tag: re.Match[str]) -> str:
        if tag[0] == "</g>":
            return "" if are_plain.pop() else tag[0]
        are_plain.append(bool(re.fullmatch(r'<g( id="[^"]*")?>', tag[0])))
        return "" if are_plain[-1] else tag[0]

    return re.sub(r"<g\b[^>]*(?<!/)>|</g>", kept, svg)


def save(figure: Figure, path: Path) -> None:
    figure.savefig(path, format=path.suffix[1:].lower(), dpi=200)


def with_fonts(figure: Figure) -> set[str]:
    """Gives each text the fonts that its letters need. Returns the unusual letters."""
    found: set[str] = set()
    for text in figure.findobj(Text):
        text.set_text(without_controls(text.get_text()))
        if not text.get_text().isascii():
            letters = unusual_letters(text.get_text())
            text.set_fontfamily(["sans-serif", "DejaVu Sans", *sorted(set(filter(None, map(family_for, letters))))])
            found |= letters
    return found


def short(label: object, most: int = 26) -> str:
    """Cut in the middle, since long names often differ only at their ends."""
    text = without_controls(str(label))
    return text if len(text) <= most else f"{text[: most - 9]}…{text[-8:]}"


def distinct(labels: Iterable[object], most: int = 26) -> list[str]:
    """Short labels. Where two would come out alike, each shows the part in which they differ."""
    texts = [str(label) for label in labels]
    shown = [short(text, most) for text in texts]
    for cut in {cut for cut in shown if shown.count(cut) > 1}:
        alike = [at for at, each in enumerate(shown) if each == cut]
        letters = zip(*(texts[at] for at in alike), strict=False)
        start = max(sum(1 for _ in takewhile(lambda same: len(set(same)) == 1, letters)) - 4, 0)
        for at in alike:
            shown[at] = f"…{texts[at][start : start + most - 2]}…" if start else cut
    return shown


def ticks(axis: Axis, labels: Sequence[object], most: int, **options: Any) -> None:
    """Every label, or every so many if there are more than fit."""
    step = -(-len(labels) // most)
    at = range((len(labels) - 1) % step, len(labels), step)
    axis.set_ticks(list(at), distinct(labels[index] for index in at), **options)


def season_ticks(axis: Axis, seasons: Sequence[str], room: int = 90) -> None:
    """Turned on end if their letters would not fit in the room."""
    upright = sum(len(season) + 2 for season in seasons) <= room
    ticks(axis, seasons, len(seasons) if upright else room // 2, rotation=0 if upright else 90)


def points(
    axes: Axes, x: Array, y: Array, domains: Array, styles: Mapping[str, Style], size: float = 18, **options: Any
) -> None:
    many = len(x) > MANY_POINTS
    for name in dict.fromkeys(domains.tolist()):
        style = styles.get(name, UNGROUPED)
        own = np.array([each == name or each is name for each in domains])
        look: dict[str, Any] = {
            "s": min(size, 4) if many else size,
            "linewidths": 0.7 if style is UNGROUPED else 0,
            "rasterized": many,
            "zorder": 3,
        }
        axes.scatter(x[own], y[own], color=style.colour, marker=MarkerStyle(style.marker), **(look | options))


def legend(figure: Figure, names: Iterable[str | None], look: Look, labels: Mapping[str, Phrase] | None = None) -> None:
    present = set(names)
    styles = look.styles
    called = {name: look.text(labels[name] if labels and name in labels else domain_name(name)) for name in styles}
    shown = [(short(called[name], 34), style) for name, style in styles.items() if name in present][:MOST_IN_LEGEND]
    if any(name not in styles for name in present):
        shown.append((look.text(UNGROUPED_LABEL), UNGROUPED))
    handles = [
        Line2D([], [], color=style.colour, marker=style.marker, linestyle="", markersize=4.5) for _, style in shown
    ]
    across = max(1, min(len(shown), 95 // (4 + max((len(name) for name, _ in shown), default=0))))
    figure.legend(
        handles,
        [name for name, _ in shown],
        loc="outside lower center",
        ncols=across,
        handletextpad=0.1,
        columnspacing=1.0,
    )
