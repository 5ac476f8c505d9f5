"""Which function draws which chart."""

from functools import singledispatch

from recdom_db.report.figures import domains, fields, money, seasons, trees, varieties
from recdom_db.report.figures.canvas import Drawing
from recdom_db.report.palette import Look
from recdom_db.views.charts import Chart


@singledispatch
def drawn(chart: Chart, look: Look) -> Drawing:
    raise NotImplementedError(type(chart))


drawn.register(domains.intervals)
drawn.register(domains.site_map)
drawn.register(domains.stability)
drawn.register(domains.biplot)
drawn.register(fields.field_maps)
drawn.register(money.curves)
drawn.register(money.net_benefits)
drawn.register(money.gains)
drawn.register(seasons.precision)
drawn.register(seasons.timeline)
drawn.register(seasons.membership_grid)
drawn.register(seasons.distance_shades)
drawn.register(seasons.compromise)
drawn.register(seasons.held_out)
drawn.register(trees.tree_chart)
drawn.register(varieties.ranked)
drawn.register(varieties.two_way)
drawn.register(varieties.trend)
