"""Maps. A degree of longitude is drawn at its true length in the middle of the frame."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import CenteredNorm, Normalize, to_rgba_array
from matplotlib.ticker import FuncFormatter, MaxNLocator

from recdom_db.model.arrays import Array
from recdom_db.model.outlines import KM_IN_A_DEGREE, Outlines, world
from recdom_db.report.figures.canvas import MANY_POINTS, WIDTH, Drawing, canvas, legend, points, short
from recdom_db.report.figures.labels import label_points
from recdom_db.report.palette import INK, MUTED, UNGROUPED, Look
from recdom_db.views.maps import SiteMap

_MOST_NAMED = 30
_SEA = "#e6eff5"
_LAND = "#fbfaf6"
_LEAST_SPAN = 0.05
"""Degrees."""
_FINEST_FOR_THE_WORLD = 0.5
"""Degrees across. The bundled outlines can be 5 km out, which would mislead in a smaller frame."""
_MOST_CORNERS = 20_000
"""With more, the outlines are drawn as one picture."""
_FADED = 0.25


def site_map(chart: SiteMap, look: Look) -> Drawing:
    figure, axes = canvas(chart.height)
    everything = pd.concat([chart.sites, chart.grid])
    seam = _seam(everything["longitude"].to_numpy())

    def placed(rows: pd.DataFrame) -> Array:
        return np.column_stack([(rows["longitude"] - seam) % 360 + seam, rows["latitude"]])

    stretch = _frame(axes, placed(everything), (WIDTH - 1.2) / (chart.height - 0.5))
    _outlines(axes, look.outlines)
    shades = _shades(everything["gain"].to_numpy()) if chart.gain_label else None
    if chart.grid is not None:
        _grid(axes, placed(chart.grid), chart.grid, shades, look)
    x, y = _spread_out(placed(chart.sites), stretch, np.ptp(axes.get_ylim())).T
    size = 26 if len(x) <= 60 else 14
    if shades:
        is_dense = len(x) > MANY_POINTS
        colours = shades.to_rgba(chart.sites["gain"].to_numpy())
        axes.scatter(
            x, y, 4 if is_dense else size, colours, edgecolors=INK, linewidths=0.3, zorder=3, rasterized=is_dense
        )
        figure.colorbar(shades, ax=axes, label=short(look.text(chart.gain_label), 50), fraction=0.03, pad=0.02)
    else:
        edges: dict[str, Any] = {} if chart.grid is None else {"edgecolors": INK, "linewidths": 0.4}
        points(axes, x, y, chart.sites["domain"].to_numpy(), look.styles, size, **edges)
        legend(figure, everything["domain"], look, chart.names)
    _graticule(axes, chart, look)
    _scale_bar(axes, stretch, chart, look)
    if len(x) <= _MOST_NAMED:
        label_points(axes, x, y, chart.sites["site"].tolist(), look, with_note=False)
    return figure


def _seam(longitudes: Array) -> float:
    """The middle of the widest empty stretch, so that sites on both sides of the date line stay together."""
    ordered = np.unique((longitudes + 180) % 360 - 180)
    gaps = np.diff(ordered, append=ordered[0] + 360)
    return float(ordered[gaps.argmax()] + gaps.max() / 2 - 360)


def _frame(axes: Axes, places: Array, shape: float) -> float:
    """Sets limits of this width over height. Returns the length of a degree of longitude, in degrees of latitude."""
    middle = (places.min(axis=0) + places.max(axis=0)) / 2
    stretch = max(np.cos(np.radians(middle[1])), 0.2)
    width, height = np.ptp(places, axis=0) * [stretch, 1] * 1.2 + _LEAST_SPAN
    height = max(height, width / shape)
    width = min(height * shape / stretch, 360)
    axes.set_xlim(middle[0] - width / 2, middle[0] + width / 2)
    axes.set_ylim(max(middle[1] - height / 2, -90), min(middle[1] + height / 2, 90))
    axes.set_aspect(1 / stretch)
    return float(stretch)


def _outlines(axes: Axes, own: Outlines | None) -> None:
    (west, east), (south, north) = axes.get_xlim(), axes.get_ylim()
    is_coarse = own is None and east - west < _FINEST_FOR_THE_WORLD
    shown = Outlines([]) if is_coarse else (own or world()).within(west, south, east, north)
    # Beyond the user's own outlines there may be more land.
    axes.set_facecolor(_LAND if is_coarse else "white" if own else _SEA)
    # What lies far outside the frame is folded onto a margin round it, and then takes no room in the file.
    low, high = np.array([west, south]) - (east - west), np.array([east, north]) + (east - west)
    areas, lines = ([_without_repeats(each.clip(low, high)) for each in kind] for kind in (shown.areas, shown.lines))
    look: dict[str, Any] = {
        "linewidths": 0.4,
        "zorder": 0,
        "rasterized": sum(map(len, [*areas, *lines])) > _MOST_CORNERS,
    }
    axes.add_collection(PolyCollection(areas, facecolors=_LAND, edgecolors="none", **look), autolim=False)
    axes.add_collection(LineCollection([*areas, *lines], colors=MUTED, **look | {"zorder": 2}), autolim=False)


def _without_repeats(corners: Array) -> Array:
    return np.asarray(corners[np.append(True, np.diff(corners, axis=0).any(axis=1))])


def _shades(gains: Array) -> ScalarMappable:
    """From zero, so that small differences look small. Where any site loses, losses are brown and gains green."""
    known = np.append(gains[np.isfinite(gains)], 0)
    if known.min() < 0:
        return ScalarMappable(CenteredNorm(0, np.abs(known).max()), "BrBG")
    return ScalarMappable(Normalize(0, known.max() or 1), "YlGn")


def _grid(axes: Axes, places: Array, rows: pd.DataFrame, shades: ScalarMappable | None, look: Look) -> None:
    """Each point is a square that reaches halfway to the usual nearest one."""
    from scipy.spatial import KDTree

    distinct = np.unique(places, axis=0)
    usual = np.median(KDTree(distinct).query(distinct, [2])[0])
    half = min(usual, np.ptp(axes.get_ylim()) / 8) / 2
    if shades:
        colours = shades.to_rgba(rows["gain"].to_numpy())
    else:
        colours = to_rgba_array([look.styles.get(name, UNGROUPED).colour for name in rows["domain"]], 0.7)
    colours[rows["beyond"].to_numpy(), 3] *= _FADED
    squares = places[:, None] + half * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    drawn = PolyCollection(squares, facecolors=colours, linewidths=0, antialiaseds=False, rasterized=True, zorder=1)
    axes.add_collection(drawn, autolim=False)


def _spread_out(places: Array, stretch: float, height: float) -> Array:
    """Sites with the same coordinates are set in a small spiral, so that none hides another."""
    turn = pd.DataFrame(places).groupby([0, 1]).cumcount().to_numpy()
    radius = 0.013 * height * np.sqrt(turn / max(turn.max() / 12, 1))
    angle = 2.4 * turn
    return np.asarray(places + radius[:, None] * np.column_stack([np.cos(angle) / stretch, np.sin(angle)]))


def _graticule(axes: Axes, chart: SiteMap, look: Look) -> None:
    for axis, (ahead, behind) in zip((axes.xaxis, axes.yaxis), chart.compass, strict=True):

        def named(value: float, _: object, ahead: Any = ahead, behind: Any = behind) -> str:
            degrees = round((value + 180) % 360 - 180, 6)
            return look.text((behind if degrees < 0 else ahead).given(degrees=abs(degrees)))

        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(FuncFormatter(named))
    axes.tick_params(labelsize=6, length=2, labelcolor=MUTED)
    axes.spines[["top", "right"]].set_visible(True)


def _scale_bar(axes: Axes, stretch: float, chart: SiteMap, look: Look) -> None:
    across = np.ptp(axes.get_xlim()) * stretch * KM_IN_A_DEGREE
    power = 10.0 ** np.floor(np.log10(across / 5))
    distance = power * max(digit for digit in (1, 2, 5) if digit * power <= across / 5)
    axes.plot(
        [0.03, 0.03 + distance / across],
        [0.04] * 2,
        color=INK,
        linewidth=1.6,
        transform=axes.transAxes,
        solid_capstyle="butt",
    )
    label = look.text(chart.scale_label.given(distance=distance))
    axes.text(0.03, 0.055, label, fontsize=6.5, transform=axes.transAxes, zorder=5)
