"""One figure by itself."""

from pathlib import Path

from recdom_db.model.options import AnalysisOptions
from recdom_db.output.files import replacing
from recdom_db.report.figures.canvas import Drawing, drawing, save, with_fonts
from recdom_db.report.figures.charts import drawn
from recdom_db.report.palette import MUTED, Look
from recdom_db.views.figure import SingleChart


def draw_figure(shown: SingleChart, path: Path | None, options: AnalysisOptions) -> Drawing:
    look = Look.of(shown.legend, options)
    with drawing():
        figure = drawn(shown.chart, look)
        if shown.terms:
            figure.suptitle(look.text(shown.terms), x=1, ha="right", fontsize="small", color=MUTED)
        with_fonts(figure)
        if path:
            with replacing(path) as scratch:
                save(figure, scratch)
    return figure
