"""Pictures across seasons."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse

from recdom_db.model.labels import domain_order
from recdom_db.report.figures.canvas import canvas, label_points, legend, points, season_ticks, short, ticks
from recdom_db.report.palette import FAINT, INK, MUTED, UNGROUPED, Style

MOST_LABELLED = 40


def precision(trials: pd.DataFrame) -> Figure:
    """Each trial's CV, by season; or for one season, their histogram."""
    figure, axes = canvas(2.1)
    season, seasons = pd.factorize(trials["season"])
    if len(seasons) == 1:
        axes.hist(trials["cv"].dropna(), bins=30, color=MUTED)
        axes.set(xlabel="CV (%)", ylabel="trials")
        return figure
    spread = (trials.groupby("season").cumcount() / trials.groupby("season")["site"].transform("size") - 0.5) * 0.45
    many = len(trials) > 400
    axes.scatter(season + spread, trials["cv"], s=2 if many else 9, color=INK, alpha=0.6, linewidths=0, rasterized=many)
    season_ticks(axes.xaxis, list(seasons))
    axes.set(ylabel="CV (%)", ylim=(0, None))
    axes.grid(axis="y")
    return figure


def timeline(lineages: pd.DataFrame, seasons: Sequence[str], styles: Mapping[str, Style]) -> Figure:
    """A line for each lineage, solid between successive seasons, with markers as large as its share of sites."""
    present = lineages[lineages["sites"] > 0]
    names = domain_order(present["lineage"].unique())
    figure, axes = canvas(0.75 + 0.2 * len(names))
    x = pd.Index(seasons).get_indexer(present["season"])
    for row, name in enumerate(names):
        own, style = (present["lineage"] == name).to_numpy(), styles.get(name, UNGROUPED)
        for start, stop in zip(x[own], x[own][1:], strict=False):
            axes.plot([start, stop], [row, row], color=style.colour, linestyle="-" if stop == start + 1 else ":")
        size = min(75, 1500 / len(seasons)) * (0.15 + 0.85 * present["sites"][own] / present["sites"].max())
        axes.scatter(
            x[own], np.full(own.sum(), row), s=size, color=style.colour, marker=style.marker, linewidths=0, zorder=3
        )
    for at, event in zip(x, present.itertuples(), strict=True):
        for source in (name for name in names if name in event.sources.split("; ")):
            axes.plot([at - 1, at], [names.index(source), names.index(event.lineage)], color=MUTED, linewidth=0.6)
    season_ticks(axes.xaxis, seasons)
    axes.set_yticks(range(len(names)), [short(name) for name in names])
    axes.set(xlim=(-0.6, len(seasons) - 0.4), ylim=(len(names) - 0.4, -0.6))
    return figure


def membership_grid(
    history: pd.DataFrame, sites: Sequence[str], seasons: Sequence[str], styles: Mapping[str, Style]
) -> Figure:
    shown = history[history["site"].isin(sites)]
    figure, axes = canvas(1.05 + 0.125 * len(sites))
    x, y = pd.Index(seasons).get_indexer(shown["season"]), pd.Index(sites).get_indexer(shown["site"])
    points(axes, x, y, shown["domain"].to_numpy(), styles, 26, s=26, rasterized=False)
    season_ticks(axes.xaxis, seasons)
    ticks(axes.yaxis, sites, len(sites), fontsize=7)
    axes.set(xlim=(-0.6, len(seasons) - 0.4), ylim=(len(sites) - 0.4, -0.6))
    axes.grid(axis="y")
    legend(figure, shown["domain"].tolist(), styles)
    return figure


def between_overview(between: pd.DataFrame) -> Figure:
    """The whole table of distances between clusters, as shades."""
    sides = [between[[f"season_{side}", f"domain_{side}"]].set_axis(["season", "domain"], axis=1) for side in "ab"]
    groups = pd.MultiIndex.from_frame(pd.concat(sides).drop_duplicates())
    first, second = (groups.get_indexer(pd.MultiIndex.from_frame(side)) for side in sides)
    square = np.where(np.eye(len(groups)), 0, np.nan)
    square[first, second] = square[second, first] = between["distance"]
    figure, axes = canvas(4.6)
    image = axes.imshow(square, cmap=colormaps["Blues_r"].with_extremes(bad="#bbbbbb"), interpolation="nearest")
    season, seasons = pd.factorize(groups.get_level_values("season"))
    shown = np.arange(len(seasons))[:: -(-len(seasons) // 20)]
    middles = [np.flatnonzero(season == index).mean() for index in shown]
    axes.set_xticks(middles, [short(label, 12) for label in seasons[shown]], rotation=90)
    axes.set_yticks(middles, [short(label, 12) for label in seasons[shown]])
    figure.colorbar(image, ax=axes, label="distance", fraction=0.04).outline.set_visible(False)
    return figure


def compromise(
    scores: pd.DataFrame, eigenvalues: pd.DataFrame, weights: pd.DataFrame, styles: Mapping[str, Style]
) -> Figure:
    """`scores` has each site's domain too."""
    figure, (axes, side) = canvas(3.9, (3, 1))
    x, y, few = scores["score1"].to_numpy(), scores["score2"].to_numpy(), len(scores) <= MOST_LABELLED
    for site in scores.dropna(subset="angle").itertuples() if few else ():
        colour = styles.get(site.domain, UNGROUPED).colour
        axes.add_patch(
            Ellipse(
                (site.score1, site.score2),
                2 * site.semi_major,
                2 * site.semi_minor,
                angle=site.angle,
                fill=False,
                color=colour,
                alpha=0.3,
                linewidth=0.5,
            )
        )
    points(axes, x, y, scores["domain"].to_numpy(), styles, 20)
    axes.axhline(0, color=FAINT, linewidth=0.5, zorder=0)
    axes.axvline(0, color=FAINT, linewidth=0.5, zorder=0)
    axes.set(
        xlabel=f"first axis ({eigenvalues['percent'].iloc[0]:.0f}%)",
        ylabel=f"second axis ({eigenvalues['percent'].iloc[1]:.0f}%)",
    )
    axes.set_aspect("equal", adjustable="datalim")
    side.barh(np.arange(len(weights)), weights["weight"], 0.65, color=MUTED)
    side.axvline(1 / len(weights), color=INK, linewidth=0.6, linestyle=":")
    ticks(side.yaxis, weights["season"].tolist(), 25)
    side.set(xlabel="season's weight", ylim=(max(len(weights), 8) - 0.4, -0.6))
    side.locator_params(axis="x", nbins=3)
    legend(figure, scores["domain"].tolist(), styles)
    if few:
        label_points(axes, x, y, scores["site"].tolist())
    return figure


def held_out(seasons: pd.DataFrame, overall: pd.Series, unit: str) -> Figure:
    """The error ratio and the gain, each season's and all together."""
    figure, panels = canvas(min(1.0 + 0.15 * len(seasons), 5.0), (1, 1), sharey=True)
    y = np.arange(len(seasons))
    last = len(seasons) + max(0.4, len(seasons) / 25)
    measures = (
        ("error_ratio", "low", "high", 1, "error by domain / error without"),
        ("gain", "gain_low", "gain_high", 0, "gain on blanket advice" + f" ({unit})" * bool(unit)),
    )
    for axes, (value, low, high, even, label) in zip(panels, measures, strict=True):
        axes.axvline(even, color=MUTED, linewidth=0.6)
        axes.hlines(
            [*y, last], [*seasons[low], overall[low]], [*seasons[high], overall[high]], color=[MUTED] * len(y) + [INK]
        )
        axes.plot(seasons[value], y, "o", color=MUTED, markersize=3)
        axes.plot(overall[value], last, "D", color=INK, markersize=4.5)
        axes.set_xlabel(label)
    shown = y[:: -(-len(y) // 28)]
    panels[0].set_yticks([*shown, last], [*map(short, seasons["season"].iloc[shown]), "all seasons"])
    panels[0].set_ylim(last + 0.7, -0.7)
    return figure
