"""Pictures of fertiliser advice: curves, net benefits and risk."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from recdom_db.report.figures.canvas import MANY_POINTS, WIDTH, Drawing, short
from recdom_db.report.figures.labels import label_points
from recdom_db.report.palette import FAINT, INK, MUTED, Look
from recdom_db.views.money_charts import BenefitChart, BenefitPanel, CurveChart, CurvePanel, GainChart, GainPanel

_DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))
_SEASON_SHADES = ("#9db4c4", "#e3c98f", "#a9c9b6", "#d3b3c8")
_LOSS = "#b3261e"
_MOST_POINTS = 3000
_MOST_LABELLED = 16


def _panels(count: int, same_scale: bool = True) -> tuple[Drawing, Sequence[Axes]]:
    across = 2 if count == 4 else min(count, 3)
    down = -(-count // across)
    figure = Drawing(figsize=(WIDTH, 0.4 + down * (2.7 if count == 1 else 2.1)), layout="constrained")
    grid = figure.subplots(down, across, sharey=same_scale, squeeze=False).ravel()
    for unused in grid[count:]:
        unused.remove()
    return figure, list(grid[:count])


def _finish(figure: Drawing, y_label: str) -> Drawing:
    """With one legend for all that is labelled in any panel."""
    entries = {
        label: handle for axes in figure.axes for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    if entries:
        figure.legend(
            entries.values(), entries, loc="outside lower center", ncols=min(len(entries), 5), columnspacing=1.2
        )
    figure.supylabel(short(y_label, 50), fontsize="medium")
    return figure


def curves(chart: CurveChart, look: Look) -> Drawing:
    figure, grid = _panels(len(chart.panels))
    levels = list(dict.fromkeys(look.text(label) for panel in chart.panels for label in panel.labels[1:]))
    for axes, panel in zip(grid, chart.panels, strict=True):
        _curve_with_data(axes, chart, panel, look)
        for line, label in zip(panel.lines[1:], map(look.text, panel.labels[1:]), strict=True):
            dashes = _DASHES[1 + levels.index(label) % (len(_DASHES) - 1)]
            axes.plot(line.rates, line.yields, color=MUTED, linestyle=dashes, label=short(label))
            if line.optimum:
                axes.plot(line.rate, np.interp(line.rate, line.rates, line.yields), "D", color=MUTED, markersize=3)
        axes.set(xlabel=short(panel.lines[0].factor, 40), title=short(look.text(panel.title), 38))
        axes.grid()
    grid[0].set_ylim(_yield_limits(chart))
    return _finish(figure, look.text(chart.y_label))


def _yield_limits(chart: CurveChart) -> tuple[float, float]:
    """A few wild plots must not flatten the curves."""
    shown = [line.yields for panel in chart.panels for line in panel.lines]
    for line in (panel.lines[0] for panel in chart.panels):
        shown += [*line.band, np.quantile([*line.trial_points[1], line.yields[0]], [0.02, 0.98])]
    values = np.concatenate(shown)
    margin = np.ptp(values) or 1.0
    return values.min() - 0.12 * margin, values.max() + 0.05 * margin


def _curve_with_data(axes: Axes, chart: CurveChart, panel: CurvePanel, look: Look) -> None:
    line = panel.lines[0]
    colour = look.styles[panel.domain].colour
    rates, yields = line.trial_points
    every = slice(None, None, 1 + len(rates) // _MOST_POINTS)
    is_dense = len(rates) > MANY_POINTS
    axes.scatter(rates[every], yields[every], 3 if is_dense else 7, MUTED, alpha=0.3, linewidths=0, rasterized=is_dense)
    distinct, which, trials = np.unique(rates, return_inverse=True, return_counts=True)
    means = np.bincount(which, yields) / trials
    if (trials > 1).any():
        sizes = 6 + 22 * trials[trials > 1] / trials.max()
        axes.scatter(
            distinct[trials > 1],
            means[trials > 1],
            sizes,
            "white",
            edgecolors=colour,
            zorder=4,
            label=look.text(chart.mean_label),
        )
    axes.fill_between(line.rates, *line.band, color=colour, alpha=0.13, linewidth=0)
    axes.plot(line.rates, line.yields, color=colour, linewidth=1.4, zorder=3)
    if best := line.optimum:
        axes.axvspan(*best.near, color=_LOSS, alpha=0.09, linewidth=0, label=look.text(chart.near_label))
        axes.axvline(best.rate.value, color=_LOSS, linewidth=0.6)
        reach = [[best.rate.value - best.rate.low], [best.rate.high - best.rate.value]]
        axes.errorbar(
            best.rate.value,
            0.05,
            xerr=reach,
            transform=axes.get_xaxis_transform(),
            color=_LOSS,
            marker="D",
            markersize=3.5,
            capsize=2,
            label=look.text(chart.optimum_label),
        )


def net_benefits(chart: BenefitChart, look: Look) -> Drawing:
    figure, grid = _panels(len(chart.panels), same_scale=False)
    for axes, panel in zip(grid, chart.panels, strict=True):
        _budget(axes, panel, chart.minimum_return, look.styles[panel.domain].colour)
        axes.set(xlabel=look.text(chart.x_label), title=look.text(panel.title))
    _finish(figure, look.text(chart.y_label))
    for axes, panel in zip(grid, chart.panels, strict=True):
        lines = panel.budget.lines
        named = [each for each in lines if len(lines) * len(grid) <= _MOST_LABELLED or not each.dominated]
        x, y = np.array([(each.costs, each.net_benefit) for each in named]).T
        label_points(axes, x, y, [each.treatment for each in named], look, with_note=len(grid) == 1)
    return figure


def _budget(axes: Axes, panel: BenefitPanel, minimum_return: float, colour: str) -> None:
    costs, benefits, dominated = (
        np.array(own)
        for own in zip(*((each.costs, each.net_benefit, each.dominated) for each in panel.budget.lines), strict=True)
    )
    choice = panel.budget.choice
    if panel.line:
        axes.plot(panel.line.costs, panel.line.net_benefits, color=FAINT, linewidth=2)
    axes.plot(costs[~dominated], benefits[~dominated], "o-", color=colour, markersize=3.5)
    axes.plot(costs[dominated], benefits[dominated], "o", color=colour, markerfacecolor="white", markersize=3.5)
    axes.plot(choice.costs, choice.net_benefit, "o", color=_LOSS, markerfacecolor="none", markersize=8)
    axes.axline(
        (choice.costs, choice.net_benefit), slope=minimum_return / 100, color=MUTED, linestyle="--", linewidth=0.6
    )
    axes.margins(0.12)
    axes.grid()


def gains(chart: GainChart, look: Look) -> Drawing:
    figure, grid = _panels(len(chart.panels), same_scale=False)
    seasons = list(dict.fromkeys(season for panel in chart.panels for season in panel.by_season))
    for axes, panel in zip(grid, chart.panels, strict=True):
        _histogram(axes, chart, panel, dict(zip(seasons, _SEASON_SHADES, strict=False)), look)
        axes.set(
            xlabel=short(look.text(panel.x_label), 120 // min(len(grid), 3)), title=short(look.text(panel.title), 38)
        )
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    return _finish(figure, look.text(chart.y_label))


def _histogram(axes: Axes, chart: GainChart, panel: GainPanel, shades: dict[str, str], look: Look) -> None:
    below = np.zeros(len(panel.edges) - 1)
    for season, own in panel.by_season.items():
        counts = np.histogram(own, panel.edges)[0]
        label = short(season) if len(shades) > 1 else ""
        axes.stairs(below + counts, panel.edges, baseline=below, fill=True, color=shades[season], label=label)
        below = below + counts
    axes.plot(*panel.expected, color=INK, label=look.text(chart.expected_label))
    axes.axvline(panel.break_even, color=_LOSS, linewidth=1.1, label=look.text(chart.break_even_label))
    if panel.minimum > panel.break_even:
        axes.axvline(panel.minimum, color=_LOSS, linewidth=0.8, linestyle="--", label=look.text(chart.minimum_label))
