"""Pictures of domains: their profiles and their treatments."""

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.report.figures.canvas import Drawing, canvas, distinct, legend, points, short
from recdom_db.report.figures.labels import label_points
from recdom_db.report.palette import FAINT, MUTED, TREATMENT_STYLES, Look
from recdom_db.views.charts import Biplot, IntervalChart, StabilityChart

_MOST_ARROWS = 12
_DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)), (0, (8, 2)))


def intervals(chart: IntervalChart, look: Look) -> Drawing:
    terms = list(dict.fromkeys(each.term for each in chart.intervals))
    domains = list(dict.fromkeys(each.domain for each in chart.intervals))
    figure, axes = canvas(min(0.9 + len(terms) * (0.09 + 0.055 * len(domains)), 7.2))
    for number, name in enumerate(domains):
        own = [each for each in chart.intervals if each.domain == name]
        y = np.array([terms.index(each.term) for each in own]) + 0.8 * ((number + 0.5) / len(domains) - 0.5)
        style = look.styles[name]
        axes.hlines(y, [each.low for each in own], [each.high for each in own], color=style.colour, linewidth=0.8)
        axes.plot([each.value for each in own], y, style.marker, color=style.colour, markersize=3.8)
    for index in range(0, len(terms), 2):
        axes.axhspan(index - 0.5, index + 0.5, color="#f3f5f6", linewidth=0, zorder=0)
    axes.axvline(0, color=MUTED, linewidth=0.5)
    axes.set_yticks(range(len(terms)), distinct(terms, 34))
    axes.tick_params(axis="y", length=0)
    axes.set(ylim=(len(terms) - 0.5, -0.5), xlabel=short(look.text(chart.label), 90))
    if len(domains) > 1:
        legend(figure, domains, look)
    return figure


def stability(chart: StabilityChart, look: Look) -> Drawing:
    figure, axes = canvas(3.2)
    styles = dict(zip(chart.lines["treatment"], TREATMENT_STYLES, strict=False))
    shown = chart.points[chart.points["treatment"].isin(list(styles))]
    index = shown["index"].to_numpy()
    treatment = shown["treatment"].to_numpy()
    points(axes, index, shown["value"].to_numpy(), treatment, styles, 10, alpha=0.55)
    for line, dashes in zip(chart.lines.to_dict("records"), _DASHES, strict=False):
        own = index[treatment == line["treatment"]]
        ends = np.array([own.min(), own.max()])
        style = styles[line["treatment"]]
        (drawn,) = axes.plot(ends, line["intercept"] + line["slope"] * ends, color=style.colour, marker=style.marker)
        drawn.set(markersize=4, linestyle=dashes, linewidth=1.3, zorder=4)
    axes.set(xlabel=short(look.text(chart.x_label), 70), ylabel=short(look.text(chart.y_label), 40))
    axes.grid()
    names = distinct(chart.lines["treatment"], 22)
    figure.legend(axes.get_lines(), names, loc="outside lower center", ncols=3, handlelength=3.5)
    return figure


def biplot(chart: Biplot, look: Look) -> Drawing:
    """Rows as points, and the terms that weigh most as arrows."""
    scores = _two_axes(chart.components.scores)
    loadings = _two_axes(chart.components.loadings)
    first_share, second_share = _two_axes(chart.components.shares[None])[0]
    figure, axes = canvas(5.2)
    longest = np.argsort(-np.hypot(*loadings.T), kind="stable")[:_MOST_ARROWS]
    tips = loadings[longest] * 0.8 * np.abs(scores).max() / np.abs(loadings).max()
    axes.quiver(*np.zeros((2, len(tips))), *tips.T, angles="xy", scale_units="xy", scale=1, color=MUTED, width=0.002)
    axes.update_datalim(tips)
    points(axes, scores[:, 0], scores[:, 1], chart.domains, look.styles, 24)
    axes.axhline(0, color=FAINT, linewidth=0.5)
    axes.axvline(0, color=FAINT, linewidth=0.5)
    axes.set_xlabel(look.text(chart.x_label.given(share=first_share)))
    axes.set_ylabel(look.text(chart.y_label.given(share=second_share)))
    axes.set_aspect("equal", adjustable="datalim")
    axes.margins(0.1)
    legend(figure, chart.domains, look)
    x, y = np.vstack([tips, scores]).T
    names = [*(f"[{chart.terms[term]}]" for term in longest), *chart.names]
    label_points(axes, x, y, names, look, first=range(len(tips)))
    return figure


def _two_axes(values: Array) -> Array:
    """With zeros for the second, where there is only one."""
    return np.pad(values, [(0, 0), (0, 1)])[:, :2]
