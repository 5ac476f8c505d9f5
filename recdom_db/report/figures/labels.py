"""Names beside points. Those that find no room are named below the figure."""

import textwrap
from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D

from recdom_db.model.arrays import Array
from recdom_db.model.messages import listed
from recdom_db.report.figures.canvas import distinct, make_room
from recdom_db.report.palette import INK, MUTED, Look
from recdom_db.views.charts import UNLABELLED

MOST_LABELLED = 120
_SIZE = 6.3
_HEIGHT = 6.6
_NEAR = 3.0
_DISTANCES = (_NEAR, 10, 18, 27, 36, 46)
"""In points. Beyond the first, a line leads to the label."""
_NOTE_LETTERS = 120
_NOTE_LINES = 3


def label_points(
    axes: Axes,
    x: Array,
    y: Array,
    names: Sequence[object],
    look: Look,
    colours: Sequence[str] = (),
    first: Sequence[int] | Array = (),
    with_note: bool = True,
) -> None:
    """Call it last, once the figure has all else that takes up room. After `first`, the outermost choose first."""
    texts = distinct(names, 18)
    spread = ((x - x.mean()) / (np.ptp(x) or 1)) ** 2 + ((y - y.mean()) / (np.ptp(y) or 1)) ** 2
    order = list(dict.fromkeys([*first, *np.argsort(-spread, kind="stable")]))[:MOST_LABELLED]
    places = _places(axes, x, y, texts, order)
    if with_note and len(places) < len(texts):
        # The note takes room from the axes, so the labels are placed again once it is there.
        note = axes.annotate(_note([], look), (0, 0), (0, -3), (axes, axes.xaxis.label), "offset points")
        note.set(va="top", fontsize=_SIZE, color=MUTED, annotation_clip=False)
        places = _places(axes, x, y, texts, order)
        note.set_text(_note([text for at, text in enumerate(texts) if at not in places], look))
    for at, (dx, dy, is_far) in places.items():
        line = {"arrowstyle": "-", "color": MUTED, "linewidth": 0.3, "shrinkA": 0, "shrinkB": 1.5} if is_far else None
        label = axes.annotate(texts[at], (x[at], y[at]), (dx, dy), textcoords="offset points", arrowprops=line)
        label.set(ha="center", va="center", fontsize=_SIZE, color=colours[at] if colours else INK, in_layout=False)


def _note(left_out: list[str], look: Look) -> str:
    for most in (len(left_out), *range(min(len(left_out), 60), 1, -1)) if left_out else ():
        lines = textwrap.wrap(look.text(UNLABELLED.given(names=listed(left_out, most))), _NOTE_LETTERS)
        if len(lines) <= _NOTE_LINES:
            return "\n".join([*lines, *[" "] * (_NOTE_LINES - len(lines))])
    return "\n" * (_NOTE_LINES - 1) + " "


def _places(axes: Axes, x: Array, y: Array, texts: list[str], order: list[int]) -> dict[int, tuple[float, float, bool]]:
    """For each label that has room, its centre's offset from its point. The nearest places are tried first."""
    figure = axes.get_figure(root=True)
    assert figure is not None
    make_room(figure)
    axes.apply_aspect()
    to_points = Affine2D().scale(72 / figure.dpi)
    corner, far_corner = axes.get_window_extent().transformed(to_points).get_points()
    points = (axes.transData + to_points).transform(np.column_stack([x, y]))
    centres = points.copy()
    halves = np.full(points.shape, 1.8)
    sizes = {at: np.array([_width(texts[at]), _HEIGHT]) / 2 for at in order}
    places: dict[int, tuple[float, float, bool]] = {}
    for distance in _DISTANCES:
        for at in (each for each in order if each not in places):
            for offset in _offsets(sizes[at], distance):
                centre = points[at] + offset
                is_inside = (corner <= centre - sizes[at]).all() and (centre + sizes[at] <= far_corner + 4).all()
                if is_inside and not (np.abs(centres - centre) < halves + sizes[at]).all(axis=1).any():
                    centres = np.vstack([centres, centre])
                    halves = np.vstack([halves, sizes[at] + 0.5])
                    places[at] = (offset[0], offset[1], distance > _NEAR)
                    break
    return places


def _width(text: str) -> float:
    return float(TextPath((0, 0), text.replace("$", "S") + "|", _SIZE).vertices[:, 0].max())


def _offsets(half: Array, distance: float) -> Iterator[Array]:
    for direction in ((1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)):
        yield np.multiply(direction, half + distance / np.hypot(*direction))
