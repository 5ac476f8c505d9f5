"""Pictures across seasons."""

from itertools import pairwise

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.markers import MarkerStyle
from matplotlib.patches import Ellipse

from recdom_db.model.arrays import Array
from recdom_db.model.estimate import Estimate
from recdom_db.model.labels import domain_order
from recdom_db.report.figures.canvas import (
    MANY_POINTS,
    Drawing,
    canvas,
    legend,
    points,
    season_ticks,
    short,
    ticks,
    two_panels,
)
from recdom_db.report.figures.labels import label_points
from recdom_db.report.palette import FAINT, INK, MUTED, UNGROUPED, Look
from recdom_db.views import charts


def precision(chart: charts.PrecisionChart, look: Look) -> Drawing:
    """Each trial's CV, by season; or for one season, their histogram."""
    trials = chart.trials
    figure, axes = canvas(2.1)
    season, seasons = pd.factorize(trials["season"])
    if len(seasons) == 1:
        axes.hist(trials["cv"].dropna(), bins=30, color=MUTED)
        axes.set(xlabel=look.text(chart.cv_label), ylabel=look.text(chart.count_label))
        return figure
    spread = (trials.groupby("season").cumcount() / np.bincount(season)[season] - 0.5) * 0.45
    many = len(trials) > MANY_POINTS
    axes.scatter(season + spread, trials["cv"], s=2 if many else 9, color=INK, alpha=0.6, linewidths=0, rasterized=many)
    season_ticks(axes.xaxis, list(seasons))
    axes.set(ylabel=look.text(chart.cv_label), ylim=(0, None))
    axes.grid(axis="y")
    return figure


def timeline(chart: charts.Timeline, look: Look) -> Drawing:
    """A line for each lineage, solid between successive seasons, with markers as large as its share of sites."""
    names = domain_order({step.lineage for step in chart.steps})
    most_sites = max(step.sites for step in chart.steps)
    figure, axes = canvas(0.75 + 0.2 * len(names))
    for row, name in enumerate(names):
        own = [step for step in chart.steps if step.lineage == name]
        x = [chart.seasons.index(step.season) for step in own]
        style = look.styles.get(name, UNGROUPED)
        for start, stop in pairwise(x):
            axes.plot([start, stop], [row, row], color=style.colour, linestyle="-" if stop == start + 1 else ":")
        sizes = [min(75, 1500 / len(chart.seasons)) * (0.15 + 0.85 * step.sites / most_sites) for step in own]
        axes.scatter(x, [row] * len(x), sizes, style.colour, marker=MarkerStyle(style.marker), linewidths=0, zorder=3)
    for step in chart.steps:
        at = chart.seasons.index(step.season)
        for source in (name for name in step.sources if name in names):
            axes.plot([at - 1, at], [names.index(source), names.index(step.lineage)], color=MUTED, linewidth=0.6)
    season_ticks(axes.xaxis, chart.seasons)
    axes.set_yticks(range(len(names)), [short(name) for name in names])
    axes.set(xlim=(-0.6, len(chart.seasons) - 0.4), ylim=(len(names) - 0.4, -0.6))
    return figure


def membership_grid(chart: charts.MembershipGrid, look: Look) -> Drawing:
    sites = chart.sites
    shown = chart.history[chart.history["site"].isin(sites)]
    figure, axes = canvas(1.05 + 0.125 * len(sites))
    x = shown["season"].map(chart.seasons.index).to_numpy()
    y = shown["site"].map(sites.index).to_numpy()
    points(axes, x, y, shown["domain"].to_numpy(), look.styles, 26, s=26, rasterized=False)
    season_ticks(axes.xaxis, chart.seasons)
    ticks(axes.yaxis, sites, len(sites), fontsize=7)
    axes.set(xlim=(-0.6, len(chart.seasons) - 0.4), ylim=(len(sites) - 0.4, -0.6))
    axes.grid(axis="y")
    legend(figure, shown["domain"], look)
    return figure


def distance_shades(chart: charts.DistanceShades, look: Look) -> Drawing:
    """The whole table of distances between clusters."""
    figure, axes = canvas(4.6)
    shades = colormaps["Blues_r"].with_extremes(bad="#bbbbbb")
    image = axes.imshow(chart.between.distances, cmap=shades, interpolation="nearest")
    season, seasons = pd.factorize(np.array([cluster.season for cluster in chart.between.clusters], object))
    shown = np.arange(len(seasons))[:: -(-len(seasons) // 20)]
    middles = [np.flatnonzero(season == index).mean() for index in shown]
    axes.set_xticks(middles, [short(label, 12) for label in seasons[shown]], rotation=90)
    axes.set_yticks(middles, [short(label, 12) for label in seasons[shown]])
    bar = figure.colorbar(image, ax=axes, label=look.text(charts.DISTANCE_LABEL), fraction=0.04)
    bar.ax.spines["outline"].set_visible(False)
    return figure


def compromise(chart: charts.CompromiseMap, look: Look) -> Drawing:
    found = chart.compromise
    figure, axes, side = two_panels(3.9, (3, 1))
    x, y = found.fit.scores[:, :2].T
    for at in np.flatnonzero(np.isfinite(found.ellipses[:, 2])) if chart.is_detailed else ():
        major, minor, angle = found.ellipses[at]
        ellipse = Ellipse((x[at], y[at]), 2 * major, 2 * minor, angle=angle, fill=False, alpha=0.3, linewidth=0.5)
        ellipse.set_color(look.styles.get(chart.domains[at], UNGROUPED).colour)
        axes.add_patch(ellipse)
    points(axes, x, y, chart.domains, look.styles, 20)
    axes.axhline(0, color=FAINT, linewidth=0.5, zorder=0)
    axes.axvline(0, color=FAINT, linewidth=0.5, zorder=0)
    axes.set_xlabel(look.text(chart.x_label.given(share=found.percents[0] / 100)))
    axes.set_ylabel(look.text(chart.y_label.given(share=found.percents[1] / 100)))
    axes.set_aspect("equal", adjustable="datalim")
    seasons = len(found.seasons)
    side.barh(np.arange(seasons), found.fit.weights, 0.65, color=MUTED)
    side.axvline(1 / seasons, color=INK, linewidth=0.6, linestyle=":")
    ticks(side.yaxis, found.seasons, 25)
    side.set(xlabel=look.text(chart.weight_label), ylim=(max(seasons, 8) - 0.4, -0.6))
    side.locator_params(axis="x", nbins=3)
    legend(figure, chart.domains, look)
    if chart.is_detailed:
        label_points(axes, x, y, found.sites.tolist(), look)
    return figure


def held_out(chart: charts.HeldOutChart, look: Look) -> Drawing:
    """The error ratio and the gain, each season's and all together."""
    test = chart.test
    seasons = [season for season in test.seasons if not np.isnan(season.error_ratio.value)]
    figure, ratios, gains = two_panels(min(1.0 + 0.15 * len(seasons), 5.0), (1, 1), same_rows=True)
    y = np.append(np.arange(len(seasons)), len(seasons) + max(0.4, len(seasons) / 25))
    _forest(ratios, y, [*(season.error_ratio for season in seasons), test.error_ratio], even=1)
    _forest(gains, y, [*(season.gain for season in seasons), test.gain], even=0)
    ratios.set_xlabel(look.text(chart.ratio_label))
    gains.set_xlabel(look.text(chart.gain_label))
    shown = range(0, len(seasons), -(-len(seasons) // 28))
    ratios.set_yticks([*shown, y[-1]], [*(short(seasons[at].season) for at in shown), look.text(chart.overall_label)])
    ratios.set_ylim(y[-1] + 0.7, -0.7)
    return figure


def _forest(axes: Axes, y: Array, estimates: list[Estimate], even: float) -> None:
    """The last is of all seasons together."""
    axes.axvline(even, color=MUTED, linewidth=0.6)
    colours = [MUTED] * (len(y) - 1) + [INK]
    axes.hlines(y, [each.low for each in estimates], [each.high for each in estimates], color=colours)
    axes.plot([each.value for each in estimates[:-1]], y[:-1], "o", color=MUTED, markersize=3)
    axes.plot(estimates[-1].value, y[-1], "D", color=INK, markersize=4.5)
