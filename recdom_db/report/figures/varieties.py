"""Pictures of a variety series: the list, the biplots and the trend."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.markers import MarkerStyle
from matplotlib.ticker import MaxNLocator

from recdom_db.model.arrays import Array
from recdom_db.model.choices import FigureKind
from recdom_db.report.figures.canvas import MANY_POINTS, Drawing, canvas, distinct, short
from recdom_db.report.figures.labels import label_points
from recdom_db.report.palette import ACCENT, FAINT, INK, MUTED, SECOND, Look, Style
from recdom_db.views.varieties.charts import RankChart, TrendChart, TwoWayChart


def ranked(chart: RankChart, look: Look) -> Drawing:
    """An entry that is advised has the marker of its domain."""
    rows = chart.rows
    figure, axes = canvas(0.85 + 0.125 * len(rows))
    y = np.arange(len(rows))
    kinds = [(rows["domain"] == name, look.styles[name], True, 5.5, label) for name, label in chart.advised.items()]
    for kind, words in chart.kinds.items():
        style = Style(MUTED, "s" if kind == "check" else "o", "")
        kinds.append((rows["domain"].isna() & (rows["kind"] == kind), style, kind != "barred", 3.6, words))
    for own, style, is_filled, size, label in (each for each in kinds if each[0].any()):
        axes.hlines(y[own], rows["low"][own], rows["high"][own], color=style.colour, linewidth=0.8)
        (drawn,) = axes.plot(rows["mean"][own], y[own], style.marker, color=style.colour, markersize=size)
        drawn.set(markerfacecolor=style.colour if is_filled else "white", label=short(look.text(label), 44))
    axes.axvline(chart.baseline, color=MUTED, linewidth=0.6)
    axes.set_yticks(y, distinct(rows["treatment"], 34))
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="y")
    axes.set(ylim=(len(rows) - 0.4, -0.6), xlabel=short(look.text(chart.label), 90))
    figure.legend(loc="outside lower center", ncols=3, handletextpad=0.1)
    return figure


def two_way(chart: TwoWayChart, look: Look) -> Drawing:
    figure, axes = canvas(5.6 if len(chart.sites) else 4.2)
    is_winner = np.isin(chart.treatments, chart.winners)
    kinds = (
        (chart.of_treatments[~is_winner], INK, "o", 9, chart.treatment_label),
        (chart.of_treatments[is_winner], SECOND, "o", 26, chart.winner_label),
        (chart.of_sites, ACCENT, "^", 20, chart.site_label),
    )
    for points, colour, marker, size, label in (each for each in kinds if len(each[0])):
        is_dense = len(points) > MANY_POINTS
        drawn = axes.scatter(points[:, 0], points[:, 1], 3 if is_dense else size, colour, marker=MarkerStyle(marker))
        drawn.set(label=look.text(label), linewidths=0, zorder=3, rasterized=is_dense)
    axes.set(xlabel=short(look.text(chart.x_label), 80), ylabel=look.text(chart.y_label))
    axes.margins(0.1)
    axes.axhline(0, color=FAINT if len(chart.sites) else MUTED, linewidth=0.6)
    if chart.kind is FigureKind.MEAN_STABILITY:
        x, y = chart.of_treatments.T
        axes.vlines(x, 0, y, color=FAINT, linewidth=0.5)
    else:
        axes.axvline(0, color=FAINT, linewidth=0.6)
        axes.set_aspect("equal", adjustable="datalim")
        figure.legend(loc="outside lower center", ncols=3, handletextpad=0.1)
    if chart.kind is FigureKind.GGE:
        _sectors(axes, chart.of_treatments)
    colours = [*np.where(is_winner, SECOND, INK), *[ACCENT] * len(chart.sites)]
    x, y = np.vstack([chart.of_treatments, chart.of_sites]).T
    label_points(axes, x, y, [*chart.treatments, *chart.sites], look, colours, first=np.flatnonzero(is_winner))
    return figure


def _sectors(axes: Axes, points: Array) -> None:
    """The hull of the treatments, and a ray from the centre at right angles to each of its sides."""
    from scipy.spatial import ConvexHull

    if np.linalg.matrix_rank(points) < 2:
        return
    hull = ConvexHull(points)
    axes.fill(*points[hull.vertices].T, fill=False, edgecolor=MUTED, linewidth=0.6)
    for x, y in hull.equations[:, :2] * 10 * np.abs(points).max():
        # As an artist, and not a plot, it does not stretch the axes.
        axes.add_artist(Line2D([0, x], [0, y], linestyle="--", color=MUTED, linewidth=0.5))


def trend(chart: TrendChart, look: Look) -> Drawing:
    seasons = chart.seasons
    figure, axes = canvas(3.2)
    year = seasons["year"]
    axes.plot(year, seasons["mean"], "o-", color=ACCENT, markersize=3.5, label=look.text(chart.lines["mean"]))
    if seasons["unchanging"].notna().any():
        label = look.text(chart.lines["unchanging"])
        axes.plot(year, seasons["unchanging"], "s--", color=MUTED, markersize=3, label=label)
        label = look.text(chart.gain_label)
        axes.fill_between(year, seasons["unchanging"], seasons["mean"], color=ACCENT, alpha=0.13, lw=0, label=label)
        figure.legend(loc="outside lower center", ncols=3)
    for name in (each for each in chart.lines if seasons[each].notna().any()):
        fitted = np.polyval(np.polyfit(year, seasons[name], 1), year)
        axes.plot(year, fitted, color=ACCENT if name == "mean" else MUTED, linewidth=0.4)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set_ylabel(short(look.text(chart.label), 50))
    axes.grid(axis="y")
    return figure
