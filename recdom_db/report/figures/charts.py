"""Which function draws which chart."""

from functools import singledispatch

from matplotlib.ticker import ScalarFormatter

from recdom_db.model.messages import Language
from recdom_db.report.figures import domains, fields, maps, money, seasons, trees, varieties
from recdom_db.report.figures.canvas import Drawing
from recdom_db.report.palette import Look
from recdom_db.views.charts import Chart


class _InLanguage(ScalarFormatter):
    def __init__(self, language: Language) -> None:
        super().__init__()
        self._language = language

    def __call__(self, x: float, pos: int | None = None) -> str:
        return self._language.digits(super().__call__(x, pos))


def drawn(chart: Chart, look: Look) -> Drawing:
    """With the numbers on its axes in the language too."""
    figure = _drawn(chart, look)
    for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
        if type(axis.get_major_formatter()) is ScalarFormatter:
            axis.set_major_formatter(_InLanguage(look.language))
    return figure


@singledispatch
def _drawn(chart: Chart, look: Look) -> Drawing:
    raise NotImplementedError(type(chart))


_drawn.register(domains.intervals)
_drawn.register(maps.site_map)
_drawn.register(domains.stability)
_drawn.register(domains.biplot)
_drawn.register(fields.field_maps)
_drawn.register(money.curves)
_drawn.register(money.net_benefits)
_drawn.register(money.gains)
_drawn.register(seasons.precision)
_drawn.register(seasons.timeline)
_drawn.register(seasons.membership_grid)
_drawn.register(seasons.distance_shades)
_drawn.register(seasons.compromise)
_drawn.register(seasons.held_out)
_drawn.register(trees.tree_chart)
_drawn.register(varieties.ranked)
_drawn.register(varieties.two_way)
_drawn.register(varieties.trend)
