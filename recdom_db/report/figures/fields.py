"""A trial's field: its yields, their trend and what is left."""

import numpy as np
import pandas as pd
from matplotlib.axis import Axis
from matplotlib.collections import PolyCollection
from matplotlib.colors import Normalize

from recdom_db.model.arrays import Array
from recdom_db.report.figures.canvas import WIDTH, Drawing, short
from recdom_db.report.palette import Look
from recdom_db.views.charts import FieldChart

_CORNERS = np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]])
_MOST_TICKS = 8
_WIDE = 2
"""A field with so many columns to each row has its three maps one above another."""


def field_maps(chart: FieldChart, look: Look) -> Drawing:
    """The trend and the residuals share one scale, so that their sizes can be compared."""
    plots = chart.plots
    across, down = _side_by_side(plots)
    shape = (np.ptp(down) + 1) / (np.ptp(across) + 1)
    is_wide = shape < 1 / _WIDE
    height = 3 * np.clip(WIDTH * 0.8 * shape, 0.7, 2) + 1.2 if is_wide else np.clip(WIDTH / 3.4 * shape, 1.6, 6) + 1.2
    figure = Drawing(figsize=(WIDTH, height), layout="constrained")
    panels = figure.subplots(*((3, 1) if is_wide else (1, 3)), sharex=True, sharey=True)
    reach = float(plots[["trend", "residual"]].abs().to_numpy().max()) or 1.0
    outlines = np.column_stack([across, down])[:, None] + _CORNERS
    for axes, (name, title) in zip(panels, chart.titles.items(), strict=True):
        colours, scale = ("YlGn", Normalize()) if name == "value" else ("BrBG", Normalize(-reach, reach))
        cells = PolyCollection(list(outlines), array=plots[name], cmap=colours, norm=scale, linewidths=0)
        axes.add_collection(cells)
        axes.set(xlim=(across.min() - 0.5, across.max() + 0.5), ylim=(down.min() - 0.5, down.max() + 0.5))
        axes.set(title=look.text(title), xlabel=look.text(chart.x_label), ylabel=look.text(chart.y_label))
        axes.set_facecolor("0.75")
        axes.spines[:].set_visible(False)
        _ticks(axes.xaxis, across, plots["field_column"])
        _ticks(axes.yaxis, down, plots["field_row"])
        axes.label_outer()
        figure.colorbar(cells, ax=axes, location="right" if is_wide else "bottom", aspect=12 if is_wide else 20)
    return figure


def _side_by_side(plots: pd.DataFrame) -> tuple[Array, Array]:
    """Each plot's place on the page, with a gap between one field and the next."""
    by_field = plots.groupby("field")
    places = {name: plots[name] - by_field[name].transform("min") for name in ("column", "row")}
    along = min(places, key=lambda name: places[name].max())
    sizes = places[along].groupby(plots["field"]).max() + 2
    places[along] += plots["field"].map(sizes.cumsum() - sizes)
    return places["column"].to_numpy(), places["row"].to_numpy()


def _ticks(axis: Axis, places: Array, labels: pd.Series) -> None:
    distinct, first = np.unique(places, return_index=True)
    step = -(-len(distinct) // _MOST_TICKS)
    axis.set_ticks(distinct[::step], [short(label, 10) for label in labels.iloc[first[::step]]])
