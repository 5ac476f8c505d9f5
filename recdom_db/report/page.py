"""Sets a Document as one web page, in a language. The page has all that it needs, and fetches nothing."""

import base64
from datetime import date
from functools import partial
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from recdom_db.model.errors import RecdomError
from recdom_db.model.messages import Language, joined, say
from recdom_db.model.options import AnalysisOptions
from recdom_db.model.release import VERSION, bundled
from recdom_db.report.figures.canvas import drawing, embedded
from recdom_db.report.figures.charts import drawn
from recdom_db.report.layout import laid_out
from recdom_db.report.palette import Look
from recdom_db.views.review import blocks
from recdom_db.views.review.blocks import Document

_IMAGES = {".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".svg": "image/svg+xml"}
_WORDS = {"contents": blocks.CONTENTS, "figure": blocks.FIGURE, "table": blocks.TABLE, "of": blocks.PAGE_OF}


def web_page(document: Document, options: AnalysisOptions, language: Language) -> str:
    look = Look.of(document.legend, language)
    templates = Environment(
        loader=FileSystemLoader(bundled("reports")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else language.render(value),
    )
    templates.filters["kind"] = lambda block: type(block).__name__
    today = date.today()
    with drawing():
        return templates.get_template("document.html").render(
            document=document,
            subtitle=" · ".join(filter(None, map(language.render, [*document.subtitle, today]))),
            language=language.locale.replace("_", "-"),
            words=_WORDS,
            styles=look.styles,
            joined=joined,
            laid_out=partial(laid_out, look=look),
            drawn=lambda chart: embedded(drawn(chart, look)),
            style=_style(options),
            logo=_logo(options.logo) if options.logo else "",
            institute=options.institute or "",
            today=today,
            version=VERSION,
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
