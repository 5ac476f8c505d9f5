"""Every message is whole and has its values, so that a report can be put into another language."""

import ast
import base64
import re
from functools import cache
from gettext import NullTranslations
from html import unescape
from pathlib import Path
from string import Formatter

import pytest
from babel.messages.extract import extract_from_dir
from babel.messages.frontend import parse_mapping_cfg
from babel.messages.pofile import read_po

import recdom_db
from recdom_db.demo import MEAD_GROUPS, NETWORK, RATES, SIMULATED, demo_archive
from recdom_db.model.choices import LanguageCode
from recdom_db.model.messages import Language, amount, either, listed, plural, say
from recdom_db.model.refusals import Why
from recdom_db.views.refusals import SENTENCES

SOURCE = Path(recdom_db.__file__).parent
LOCALES = Path(__file__).parent.parent.parent / "reports" / "locales"


def calls(*names):
    for path in SOURCE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in names:
                yield f"{path.name}:{node.lineno}", node


def names_in(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name}


def test_a_message_is_a_literal_and_uses_every_value_that_it_is_given():
    for place, call in calls("say", "plural"):
        texts = call.args[: 1 if call.func.id == "say" else 2]
        assert all(isinstance(text, ast.Constant) for text in texts), place
        given = {keyword.arg for keyword in call.keywords if keyword.arg}
        assert given <= set().union(*(names_in(text.value) for text in texts)), place


def test_every_refusal_has_a_sentence_and_the_facts_for_it():
    assert set(SENTENCES) == set(Why)
    raised = set()
    for place, call in calls("Refusal", "TooLittleData", "NothingLeft"):
        facts = {keyword.arg for keyword in call.keywords} | (
            {"experiment"} if call.func.id == "NothingLeft" else set()
        )
        for why in (Why[node.attr] for node in ast.walk(call.args[0]) if getattr(node, "attr", "") in Why.__members__):
            assert names_in(SENTENCES[why].text) <= facts, place
            raised.add(why)
    assert raised == set(Why)


def test_lists_numbers_and_plurals_follow_the_language():
    message = plural("{count} plot: {a} {b:.1%} {c}; {d}.", "{count} plots: {a} {b:.1%} {c}; {d}.", 12000)
    message = message.given(a=amount(2.5), b=0.25, c=listed("xyz"), d=either("xy"))
    assert str(message) == "12,000 plots: 2.50 25.0% x, y and z; x or y."
    assert Language("es", NullTranslations()).render(message) == "12.000 plots: 2,50 25,0\xa0% x, y y z; x o y."


def test_users_text_is_never_read_as_a_message():
    assert str(say("{site} failed.", site="{trait} 1.5")) == "{trait} 1.5 failed."


@cache
def to_translate():
    """Each message that can reach a document, as its one or two forms."""
    with (LOCALES / "babel.cfg").open(encoding="utf-8") as mapping:
        found = extract_from_dir(SOURCE, *parse_mapping_cfg(mapping), {"say": None, "plural": (1, 2), "word": None})
    return {forms(texts)[:2] for _, _, texts, _, _ in found}


def forms(texts):
    return (texts,) if isinstance(texts, str) else tuple(texts)


def fields_in(texts):
    return {(name, spec) for text in texts for _, name, spec, _ in Formatter().parse(text) if name}


@pytest.mark.parametrize("code", [code for code in LanguageCode if code is not LanguageCode.ENGLISH])
def test_every_message_has_a_translation_with_the_same_values(code):
    with (LOCALES / f"{code}.po").open("rb") as file:
        catalogue = read_po(file)
    translated = {forms(each.id): forms(each.string) for each in catalogue if each.id and not each.fuzzy}
    # A word that is also the singular of a plural message shares its entry.
    wanted = to_translate() - {texts[:1] for texts in to_translate() if len(texts) == 2}
    assert {texts for texts in wanted if not all(translated.get(texts, [""]))} == set(), "not translated"
    assert set(translated) - wanted == set(), "no longer used"
    assert {texts for texts in wanted if fields_in(texts) != fields_in(translated[texts])} == set(), "other values"


class Capitals(NullTranslations):
    """A language whose catalogue has just the messages that are translated, in capitals."""

    def __init__(self):
        super().__init__()
        self.known = {text for texts in to_translate() for text in texts}

    def gettext(self, message):
        if message not in self.known:
            return message
        return re.sub(r"\{[^}]*\}|[^{]+", lambda part: part[0] if part[0][0] == "{" else part[0].upper(), message)

    def ngettext(self, one, many, count):
        return self.gettext(one if count == 1 else many)


# Labels from the data, values of options, and what Babel itself gives for lists.
NOT_MESSAGES = """farm hybrid local yield t ha rainfall mm soil clay sand ph latitude longitude variety curvature to
simulated maize tillage ipiales beans factors factorial satellites all review track recdom mead groups csv
average ward response effects precision and or act at
bean beans olsen mg kg wheat line standard old faithful station altitude protein rust"""


@pytest.fixture(scope="module")
def demo_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    demo_archive(folder)
    return folder


@pytest.mark.parametrize(
    ("experiment", "options"),
    [
        *((name, {}) for name in (SIMULATED, RATES, NETWORK, "ipiales", None)),
        ("factors", {"groups": MEAD_GROUPS}),
        (RATES, {"brief": True}),
        (NETWORK, {"brief": True}),
        (NETWORK, {"site_sheets": True}),
    ],
)
def test_nothing_in_a_report_escapes_translation(demo_folder, experiment, options, tmp_path, monkeypatch):
    monkeypatch.chdir(demo_folder)
    monkeypatch.setattr("recdom_db.report.palette.language_of", lambda _: Language("en_GB", Capitals()))
    recdom_db.Archive("recdom.db").report(experiment, tmp_path / "review.html", **options)
    page = re.split("<body[^>]*>", (tmp_path / "review.html").read_text(encoding="utf-8"))[1]
    figures = [base64.b64decode(each).decode() for each in re.findall(r'base64,([^"]*)', page)]
    page = re.sub(r'<p class="(command|subtitle)">.*|<ul class="references">.*', "", page)
    text = [unescape(re.sub("<[^>]*>", " ", page)), *re.findall(r">([^<>]+)</text>", "".join(figures))]
    words = {word.lower() for word in re.findall(r"[A-Za-z]{2,}", " ".join(text)) if not word.isupper()}
    assert {word for word in words - set(NOT_MESSAGES.split()) if not re.fullmatch("[a-f]+", word)} == set()
