"""Sets a Document as one web page, in a language. The page has all that it needs, and fetches nothing."""

import base64
import re
from datetime import date
from functools import partial
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from recdom_db.model.cores import each_of
from recdom_db.model.errors import RecdomError
from recdom_db.model.messages import joined, say
from recdom_db.model.options import AnalysisOptions
from recdom_db.model.release import VERSION, bundled
from recdom_db.report.figures.canvas import drawing, embedded
from recdom_db.report.figures.charts import drawn
from recdom_db.report.layout import laid_out
from recdom_db.report.palette import Look
from recdom_db.views.charts import Chart
from recdom_db.views.review import blocks
from recdom_db.views.review.blocks import Document, Heading, Picture, Section

_IMAGES = {".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".svg": "image/svg+xml"}
_UNBROKEN = re.compile(r"(--[a-z-]{2,20}|\(?\b\w{1,8}/\w{1,8}\b\)?)")
_WORDS = {"contents": blocks.CONTENTS, "figure": blocks.FIGURE, "table": blocks.TABLE, "of": blocks.PAGE_OF}


def web_page(document: Document, options: AnalysisOptions) -> str:
    look = Look.of(document.legend, options)
    language = look.language
    templates = Environment(
        loader=FileSystemLoader(bundled("reports")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else language.render(value),
    )
    templates.filters["kind"] = lambda block: type(block).__name__
    templates.filters["prose"] = lambda text: _prose(language.render(text))
    today = date.today()
    charts = [block.chart for each in document.sections for block in each.blocks if isinstance(block, Picture)]
    pictures = dict(zip(map(id, charts), each_of(partial(_picture, look), charts, "Drawing"), strict=True))
    return templates.get_template("document.html").render(
        document=document,
        subtitle=" · ".join(filter(None, map(language.render, [*document.subtitle, today]))),
        language=language.locale.replace("_", "-"),
        words=_WORDS,
        contents=_contents(document),
        styles=look.styles,
        joined=joined,
        laid_out=partial(laid_out, look=look),
        drawn=lambda chart: pictures[id(chart)],
        style=_style(options),
        logo=_logo(options.logo) if options.logo else "",
        institute=options.institute or "",
        today=today,
        version=VERSION,
    )


def _picture(look: Look, chart: Chart) -> str:
    with drawing():
        return embedded(drawn(chart, look))


def _contents(document: Document) -> list[list[tuple[int, Section]]]:
    """The sections after the first, numbered, in two columns. Left to CSS, balancing them takes a tenth of the time."""
    sections = list(enumerate(document.sections, 1))[1:]
    lines = [1 + sum(isinstance(block, Heading) for block in section.blocks) for _, section in sections]
    cut = min(range(len(lines), -1, -1), key=lambda at: max(sum(lines[:at]), sum(lines[at:])))
    return [sections[:cut], sections[cut:]]


def _prose(text: str) -> Markup:
    """A unit such as t/ha, or an option, is never broken at the end of a line."""
    parts = _UNBROKEN.split(text)
    return Markup().join(
        Markup('<span class="whole">{}</span>').format(part) if at % 2 else part for at, part in enumerate(parts)
    )


def _style(options: AnalysisOptions) -> Markup:
    css = [(bundled("reports") / "print.css").read_text(encoding="utf-8"), f"@page {{ size: {options.paper} }}"]
    if options.stylesheet:
        css.append(_read(options.stylesheet).decode("utf-8-sig", errors="replace"))
    return Markup("\n".join(css).replace("</", "<\\/"))


def _logo(path: Path) -> str:
    if (kind := _IMAGES.get(path.suffix.lower())) is None:
        raise RecdomError(say("The logo {path} is not a PNG, JPEG or SVG file.", path=path))
    return f"data:{kind};base64,{base64.b64encode(_read(path)).decode()}"


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise RecdomError(
            say("{path} cannot be read: {reason}. Check the path.", path=path, reason=error.strerror)
        ) from None
