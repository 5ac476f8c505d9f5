"""One season's tree, in its several pictures."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from scipy.spatial.distance import squareform

from recdom_db.model.arrays import Array
from recdom_db.model.options import MethodOptions
from recdom_db.report.figures.canvas import canvas, distinct, legend, points
from recdom_db.report.palette import FAINT, INK, Style
from recdom_db.services.groups import Season
from recdom_db.services.settling import measure_of, recipe_of
from recdom_db.stats.cluster.methods import find_groups
from recdom_db.stats.cluster.trees import leaf_order
from recdom_db.stats.distance.distances import distances
from recdom_db.stats.distance.scaling import metric_of, scaled, term_weights

MOST_LEAVES, MOST_LABELLED = 120, 60


@dataclass(frozen=True)
class Tree:
    """A season's own tree or, for a method that has none, a second opinion; on a sample if it is large."""

    names: Array
    domains: Array
    merges: Array
    apart: Array
    method: str
    metric: str
    sampled: bool

    @classmethod
    def of(cls, season: Season, options: MethodOptions) -> "Tree":
        rows = season.profiles.sample(MOST_LEAVES, options.seed)
        profiles, merges, method = season.profiles.take(rows), season.grouping.tree, options.method
        if merges is None:
            # Among many sites, average linkage mostly shows the noisy ones joining one by one.
            options = replace(options, method="average" if len(rows) <= MOST_LABELLED else "ward", reallocate=False)
        if merges is None or len(rows) < len(season.profiles):
            merges, method = find_groups(profiles, recipe_of(replace(options, k=1))).tree, options.method
        assert merges is not None
        profiles = scaled(profiles, measure_of(options))
        metric = metric_of(profiles, measure_of(options))
        apart = squareform(
            distances(profiles, metric, term_weights(profiles, measure_of(options)), options.joint_absences)
        )
        return cls(
            profiles.names,
            season.grouping.domains[rows],
            merges,
            apart,
            str(method),
            metric,
            len(rows) < len(season.profiles),
        )

    @property
    def order(self) -> Array:
        return leaf_order(self.merges, len(self.names))

    @property
    def height(self) -> float:
        """Of a figure with a line for each leaf."""
        return 0.95 + 0.125 * len(self.names) if len(self.names) <= MOST_LABELLED else 3.6

    @property
    def measure(self) -> str:
        special = {
            "information": "information gained",
            "information-divisive": "fall in information",
            "association": "sum of chi-square",
        }
        return special.get(
            self.method, "squared distance" if self.metric == "sqeuclidean" else f"{self.metric} distance"
        )


def _leaves(axes: Any, tree: Tree, styles: Mapping[str, Style], side: str = "left") -> None:
    order, size = tree.order, len(tree.names)
    labelled = size <= MOST_LABELLED
    axes.set_yticks(range(size) if labelled else [], distinct(tree.names[order]) if labelled else [], fontsize=7)
    axes.yaxis.set_ticks_position(side)
    axes.tick_params(axis="y", length=0, pad=7)
    axes.set_ylim(size - 0.5, -0.5)
    axes.spines["left"].set_visible(False)
    edge = np.full(size, float(side == "right"))
    points(
        axes,
        edge,
        np.arange(size),
        tree.domains[order],
        styles,
        20 if labelled else 5,
        transform=axes.get_yaxis_transform(),
        clip_on=False,
    )


def _branches(axes: Any, tree: Tree) -> None:
    size = len(tree.names)
    place, height = np.zeros(size + len(tree.merges)), np.append(np.zeros(size), tree.merges[:, 2])
    place[tree.order] = np.arange(size)
    lines = []
    for node, (first, second) in enumerate(tree.merges[:, :2].astype(int), size):
        place[node] = (place[first] + place[second]) / 2
        lines.append(
            [
                (height[first], place[first]),
                (height[node], place[first]),
                (height[node], place[second]),
                (height[second], place[second]),
            ]
        )
    axes.add_collection(LineCollection(lines, colors=INK, linewidths=0.6 if size <= MOST_LABELLED else 0.35))
    axes.set_xlim(0, 1.03 * (height.max() or 1))
    axes.set_xlabel(tree.measure)
    axes.locator_params(axis="x", nbins=4)
    axes.xaxis.set_major_formatter(
        lambda value, _: f"{value / 1e6:g}M" if height.max() >= 2e6 and value else f"{value:,g}"
    )


def _heat(figure: Figure, axes: Any, tree: Tree) -> None:
    apart = tree.apart[np.ix_(tree.order, tree.order)]
    apart = np.sqrt(apart) if tree.metric == "sqeuclidean" else apart
    low, high = np.nanquantile(apart[np.triu_indices(len(apart), 1)], [0.01, 0.97]) if len(apart) > 10 else (0, None)
    image = axes.imshow(apart, cmap="Blues_r", vmin=low, vmax=high, aspect="auto", interpolation="nearest")
    axes.set_xticks([])
    axes.set_xlabel("the same sites, in the same order")
    axes.spines[["left", "bottom"]].set_visible(False)
    bar = figure.colorbar(image, ax=axes, label="distance", fraction=0.05, aspect=max(6 * tree.height, 10), pad=0.03)
    bar.outline.set_visible(False)


def dendrogram(tree: Tree, styles: Mapping[str, Style]) -> Figure:
    figure, axes = canvas(tree.height)
    _branches(axes, tree)
    _leaves(axes, tree, styles)
    legend(figure, tree.domains.tolist(), styles)
    return figure


def heatmap(tree: Tree, styles: Mapping[str, Style]) -> Figure:
    figure, axes = canvas(max(tree.height, 4.5))
    _heat(figure, axes, tree)
    _leaves(axes, tree, styles)
    legend(figure, tree.domains.tolist(), styles)
    return figure


def dendrogram_and_heatmap(tree: Tree, styles: Mapping[str, Style]) -> Figure:
    figure, (left, right) = canvas(tree.height, (1, 1.1))
    _branches(left, tree)
    left.invert_xaxis()
    _leaves(left, tree, styles, "right")
    _heat(figure, right, tree)
    right.set_yticks([])
    legend(figure, tree.domains.tolist(), styles)
    return figure


def icicle(tree: Tree, styles: Mapping[str, Style]) -> Figure:
    """A bar between two neighbours runs for as long as they are in one group."""
    figure, axes = canvas(tree.height)
    size = len(tree.names)
    last = np.zeros(size + len(tree.merges))
    last[tree.order] = np.arange(size)
    for step, (first, second) in enumerate(tree.merges[:, :2].astype(int)):
        axes.barh(min(last[first], last[second]) + 0.5, size - step - 1, 0.62, 0.5, color=FAINT)
        last[size + step] = max(last[first], last[second])
    axes.barh(np.arange(size), size, 0.42, 0.5, color=FAINT)
    axes.set(xlim=(0.5, min(size, 30) + 0.5), xlabel="number of groups")
    axes.locator_params(axis="x", integer=True)
    _leaves(axes, tree, styles)
    legend(figure, tree.domains.tolist(), styles)
    return figure


def schedule(tree: Tree, _: Mapping[str, Style]) -> Figure:
    figure, axes = canvas(2.8)
    heights = tree.merges[-30:, 2]
    axes.plot(
        len(tree.names) - len(tree.merges) + np.arange(len(heights))[::-1], heights, "o-", color=INK, markersize=3
    )
    axes.set(xlabel="groups left after the merge", ylabel=tree.measure, ylim=(0, None))
    axes.locator_params(axis="x", integer=True)
    axes.yaxis.set_major_formatter("{x:,.8g}")
    axes.invert_xaxis()
    axes.grid(axis="y")
    return figure
