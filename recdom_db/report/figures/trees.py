"""One season's tree, in its several pictures."""

from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from recdom_db.model.choices import FigureKind, Metric
from recdom_db.report.figures.canvas import Drawing, canvas, distinct, legend, points, two_panels
from recdom_db.report.palette import FAINT, INK, Look
from recdom_db.views.charts import DISTANCE_LABEL, TreeChart

MOST_LABELLED = 60
_MOST_GROUPS = 30


def tree_chart(chart: TreeChart, look: Look) -> Drawing:
    if chart.kind is FigureKind.SCHEDULE:
        return _schedule(chart, look)
    draw = {
        FigureKind.DENDROGRAM: _dendrogram,
        FigureKind.HEATMAP: _heatmap,
        FigureKind.ICICLE: _icicle,
        None: _dendrogram_and_heatmap,
    }[chart.kind]
    figure = draw(chart, look)
    legend(figure, chart.tree.domains, look)
    return figure


def _dendrogram(chart: TreeChart, look: Look) -> Drawing:
    figure, axes = canvas(_height(chart))
    _branches(axes, chart, look)
    _leaves(axes, chart, look)
    return figure


def _heatmap(chart: TreeChart, look: Look) -> Drawing:
    figure, axes = canvas(max(_height(chart), 4.5))
    _heat(figure, axes, chart, look)
    _leaves(axes, chart, look)
    return figure


def _dendrogram_and_heatmap(chart: TreeChart, look: Look) -> Drawing:
    figure, left, right = two_panels(_height(chart), (1, 1.1))
    _branches(left, chart, look)
    left.invert_xaxis()
    _leaves(left, chart, look, "right")
    _heat(figure, right, chart, look)
    right.set_yticks([])
    return figure


def _icicle(chart: TreeChart, look: Look) -> Drawing:
    """A bar between two neighbours runs for as long as they are in one group."""
    tree = chart.tree
    figure, axes = canvas(_height(chart))
    size = len(tree.names)
    last = np.zeros(size + len(tree.merges))
    last[tree.order] = np.arange(size)
    for step, (first, second) in enumerate(tree.merges[:, :2].astype(int)):
        axes.barh(min(last[first], last[second]) + 0.5, size - step - 1, 0.62, 0.5, color=FAINT)
        last[size + step] = max(last[first], last[second])
    axes.barh(np.arange(size), size, 0.42, 0.5, color=FAINT)
    axes.set(xlim=(0.5, min(size, _MOST_GROUPS) + 0.5), xlabel=look.text(chart.groups_label))
    axes.locator_params(axis="x", integer=True)
    _leaves(axes, chart, look)
    return figure


def _schedule(chart: TreeChart, look: Look) -> Drawing:
    tree = chart.tree
    figure, axes = canvas(2.8)
    heights = tree.merges[-_MOST_GROUPS:, 2]
    groups_left = len(tree.names) - len(tree.merges) + np.arange(len(heights))[::-1]
    axes.plot(groups_left, heights, "o-", color=INK, markersize=3)
    axes.set(xlabel=look.text(chart.merges_label), ylabel=look.text(chart.height_label), ylim=(0, None))
    axes.locator_params(axis="x", integer=True)
    axes.yaxis.set_major_formatter(lambda value, _: look.language.format_field(value, ",.8g"))
    axes.invert_xaxis()
    axes.grid(axis="y")
    return figure


def _height(chart: TreeChart) -> float:
    """Of a figure with a line for each leaf."""
    leaves = len(chart.tree.names)
    return 0.95 + 0.125 * leaves if leaves <= MOST_LABELLED else 3.6


def _leaves(axes: Axes, chart: TreeChart, look: Look, side: Literal["left", "right"] = "left") -> None:
    tree = chart.tree
    size = len(tree.names)
    names = distinct(tree.names[tree.order]) if size <= MOST_LABELLED else []
    axes.set_yticks(range(len(names)), names, fontsize=7)
    axes.yaxis.set_ticks_position(side)
    axes.tick_params(axis="y", length=0, pad=7)
    axes.set_ylim(size - 0.5, -0.5)
    axes.spines["left"].set_visible(False)
    edge = np.full(size, float(side == "right"))
    domains = tree.domains[tree.order]
    on_axis = axes.get_yaxis_transform()
    points(axes, edge, np.arange(size), domains, look.styles, 20 if names else 5, transform=on_axis, clip_on=False)


def _branches(axes: Axes, chart: TreeChart, look: Look) -> None:
    tree = chart.tree
    size = len(tree.names)
    height = np.append(np.zeros(size), tree.merges[:, 2])
    place = np.zeros(len(height))
    place[tree.order] = np.arange(size)
    lines = []
    for node, (first, second) in enumerate(tree.merges[:, :2].astype(int), size):
        place[node] = (place[first] + place[second]) / 2
        lines.append(np.column_stack([height[[first, node, node, second]], place[[first, first, second, second]]]))
    axes.add_collection(LineCollection(lines, colors=INK, linewidths=0.6 if size <= MOST_LABELLED else 0.35))
    axes.set_xlim(0, 1.03 * (height.max() or 1))
    axes.set_xlabel(look.text(chart.height_label))
    axes.locator_params(axis="x", nbins=4)
    is_large = height.max() >= 9e5
    axes.xaxis.set_major_formatter(
        lambda value, _: look.text(value / 1e6) + "M" if is_large and value else look.text(value)
    )


def _heat(figure: Drawing, axes: Axes, chart: TreeChart, look: Look) -> None:
    tree = chart.tree
    apart = tree.apart[np.ix_(tree.order, tree.order)]
    apart = np.sqrt(apart) if tree.metric is Metric.SQEUCLIDEAN else apart
    # Among many sites, the few most distant pairs would otherwise take up the whole scale.
    low, high = np.nanquantile(apart[np.triu_indices(len(apart), 1)], [0.01, 0.97]) if len(apart) > 10 else (0, None)
    image = axes.imshow(apart, cmap="Blues_r", vmin=low, vmax=high, aspect="auto", interpolation="nearest")
    axes.set_xticks([])
    axes.set_xlabel(look.text(chart.order_label))
    axes.spines[["left", "bottom"]].set_visible(False)
    label = look.text(DISTANCE_LABEL)
    bar = figure.colorbar(image, ax=axes, label=label, fraction=0.05, aspect=max(6 * _height(chart), 10), pad=0.03)
    bar.ax.spines["outline"].set_visible(False)
