"""Pictures of domains: their profiles, their places and their treatments."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from recdom_db.model.arrays import Array
from recdom_db.report.figures.canvas import canvas, distinct, label_points, legend, points, short
from recdom_db.report.palette import FAINT, MUTED, Style, styles_for

MOST_LABELLED = 60


def intervals(rows: pd.DataFrame, term: str, value: str, label: str, styles: Mapping[str, Style]) -> Figure:
    """A line for each term, with each domain's estimate and interval on it. `rows` has domain, low and high."""
    terms, domains = pd.Index(rows[term].unique()), list(rows["domain"].unique())
    figure, axes = canvas(min(0.9 + len(terms) * (0.09 + 0.055 * len(domains)), 7.2))
    for number, (name, own) in enumerate(rows.groupby("domain", sort=False)):
        y, style = terms.get_indexer(own[term]) + 0.8 * ((number + 0.5) / len(domains) - 0.5), styles[name]
        axes.hlines(y, own["low"], own["high"], color=style.colour, linewidth=0.8)
        axes.plot(own[value], y, style.marker, color=style.colour, markersize=3.8)
    for index in range(0, len(terms), 2):
        axes.axhspan(index - 0.5, index + 0.5, color="#f3f5f6", linewidth=0, zorder=0)
    axes.axvline(0, color=MUTED, linewidth=0.5)
    axes.set_yticks(range(len(terms)), distinct(terms, 34))
    axes.tick_params(axis="y", length=0)
    axes.set(ylim=(len(terms) - 0.5, -0.5), xlabel=short(label, 90))
    if len(domains) > 1:
        legend(figure, domains, styles)
    return figure


def site_map(sites: pd.DataFrame, styles: Mapping[str, Style]) -> Figure:
    """`sites` has site, domain, latitude and longitude. A degree of longitude is drawn at its true length."""
    figure, axes = canvas(3.9)
    x, y = sites["longitude"].to_numpy(), sites["latitude"].to_numpy()
    points(axes, x, y, sites["domain"].to_numpy(), styles, 26)
    axes.set(xlabel="longitude (°E)", ylabel="latitude (°N)")
    axes.set_aspect(1 / max(np.cos(np.radians(y.mean())), 0.2), adjustable="datalim")
    axes.margins(0.08)
    axes.grid()
    legend(figure, sites["domain"].tolist(), styles)
    if len(sites) <= MOST_LABELLED:
        label_points(axes, x, y, sites["site"].tolist())
    return figure


def stability(observed: pd.DataFrame, lines: pd.DataFrame, label: str) -> Figure:
    """`observed` has treatment, index and value; `lines` has treatment, intercept and slope."""
    figure, axes = canvas(3.2)
    # Treatments are not domains, so they take the far end of the palette, and dashes to tell the lines apart.
    styles = dict(zip(lines["treatment"], list(styles_for(map(str, range(20))).values())[10:], strict=False))
    shown = observed[observed["treatment"].isin(styles)]
    points(
        axes,
        shown["index"].to_numpy(),
        shown["value"].to_numpy(),
        shown["treatment"].to_numpy(),
        styles,
        10,
        alpha=0.55,
    )
    for line, dashes in zip(
        lines.itertuples(), ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)), (0, (8, 2))), strict=False
    ):
        ends = shown["index"][shown["treatment"] == line.treatment].agg(["min", "max"]).to_numpy()
        style = styles[line.treatment]
        axes.plot(
            ends,
            line.intercept + line.slope * ends,
            color=style.colour,
            marker=style.marker,
            markersize=4,
            linestyle=dashes,
            linewidth=1.3,
            zorder=4,
        )
    axes.set(xlabel=short(f"trial mean {label}", 70), ylabel=short(label, 40))
    axes.grid()
    figure.legend(
        axes.get_lines(),
        distinct(lines["treatment"], 22),
        loc="outside lower center",
        ncols=3,
        handlelength=3.5,
    )
    return figure


def biplot(
    components: tuple[Array, Array, Array],
    names: Array,
    terms: Sequence[str],
    domains: Array,
    styles: Mapping[str, Style],
) -> Figure:
    """Rows as points, and the twelve terms that weigh most as arrows."""
    scores, loadings, shares = (np.pad(part, [(0, 0)] * (part.ndim - 1) + [(0, 1)]) for part in components)
    figure, axes = canvas(5.2)
    longest = np.argsort(-np.hypot(*loadings[:, :2].T), kind="stable")[:12]
    tips = loadings[longest, :2] * 0.8 * np.abs(scores[:, :2]).max() / np.abs(loadings[:, :2]).max()
    axes.quiver(*np.zeros((2, len(tips))), *tips.T, angles="xy", scale_units="xy", scale=1, color=MUTED, width=0.002)
    axes.update_datalim(tips)
    points(axes, scores[:, 0], scores[:, 1], domains, styles, 24)
    axes.axhline(0, color=FAINT, linewidth=0.5)
    axes.axvline(0, color=FAINT, linewidth=0.5)
    axes.set(xlabel=f"first component ({shares[0]:.0%})", ylabel=f"second component ({shares[1]:.0%})")
    axes.set_aspect("equal", adjustable="datalim")
    axes.margins(0.1)
    legend(figure, domains.tolist(), styles)
    named = len(names) * (len(names) <= MOST_LABELLED)
    x, y = np.vstack([tips, scores[:named, :2]]).T
    label_points(axes, x, y, [*(f"[{terms[term]}]" for term in longest), *names[:named]])
    return figure
