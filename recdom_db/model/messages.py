"""Messages: whole sentences with named values, which stay as they are until something puts them into a language.

    say("{site} has no value of {trait}.", site=name, trait=trait)
    plural("{count} plot was lost.", "{count} plots were lost.", lost)

The text is the message's id in a gettext catalogue, so it is always a literal. A value is a label, a number, a code
or another phrase. `str()` of any phrase gives it in English.
"""

import math
import re
import shlex
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import cache, cached_property
from gettext import NullTranslations
from numbers import Integral, Real
from string import Formatter
from typing import SupportsInt

from recdom_db.model.codes import Code

MOST_LISTED = 8


class Language(Formatter):
    """A catalogue of translations, with Babel's rules for the locale's lists, numbers and dates."""

    def __init__(self, locale: str, translations: NullTranslations) -> None:
        self.locale = locale
        self.translations = translations

    def render(self, value: object) -> str:
        return self.format_field(value, "")

    def format_field(self, value: object, format_spec: str) -> str:
        if isinstance(value, Phrase):
            return value.render(self)
        if isinstance(value, Code):
            return self.translations.gettext(value.value)
        if isinstance(value, Real):
            return self._number(value, format_spec or ("," if isinstance(value, Integral) else ",g"))
        if isinstance(value, date):
            from babel.dates import format_date

            return format_date(value, "long", self.locale)
        return str(value)

    def _number(self, value: Real, format_spec: str) -> str:
        digits = format(value, format_spec)
        if digits.endswith("%"):
            from babel.numbers import format_percent

            # Babel knows where the sign goes, and the message how many decimals there are.
            return format_percent(0, locale=self.locale).replace("0", digits[:-1].translate(self._separators))
        return self.digits(digits)

    def digits(self, in_english: str) -> str:
        return in_english.translate(self._separators)

    @cached_property
    def _separators(self) -> Mapping[int, str]:
        from babel.numbers import get_decimal_symbol, get_group_symbol

        return {ord("."): get_decimal_symbol(self.locale), ord(","): get_group_symbol(self.locale)}


@cache
def english() -> Language:
    return Language("en_GB", NullTranslations())


class Phrase(ABC):
    @abstractmethod
    def render(self, language: Language) -> str: ...

    def __str__(self) -> str:
        return self.render(english())


@dataclass(frozen=True, eq=False)
class Message(Phrase):
    text: str
    values: Mapping[str, object] = field(default_factory=dict)
    plural: str | None = None
    count: int = 0

    def render(self, language: Language) -> str:
        if self.plural is None:
            text = language.translations.gettext(self.text)
        else:
            text = language.translations.ngettext(self.text, self.plural, self.count)
        return language.vformat(text, (), {"count": self.count, **self.values})

    def given(self, **values: object) -> "Message":
        """With these values too, for a sentence that was chosen from several."""
        return Message(self.text, {**self.values, **values}, self.plural, self.count)


def say(text: str, /, **values: object) -> Message:
    return Message(text, values)


def plural(one: str, many: str, count: SupportsInt, /, **values: object) -> Message:
    """The sentence for one or for many. Either can use {count}."""
    return Message(one, values, many, int(count))


@dataclass(frozen=True, eq=False)
class _List(Phrase):
    items: tuple[object, ...]
    are_alternatives: bool

    def render(self, language: Language) -> str:
        from babel.lists import format_list

        style = "or" if self.are_alternatives else "standard"
        return format_list([language.render(item) for item in self.items], style, language.locale)  # type: ignore[arg-type]


def _cut(items: Iterable[object], most: int) -> tuple[object, ...]:
    every = tuple(items)
    if len(every) <= most:
        return every
    return (*every[: most - 1], plural("{count} more", "{count} more", len(every) - most + 1))


def listed(items: Iterable[object], most: int = MOST_LISTED) -> Phrase:
    """As "a, b and c", or the first few and how many more."""
    return _List(_cut(items, most), are_alternatives=False)


def either(items: Iterable[object], most: int = MOST_LISTED) -> Phrase:
    """As "a, b or c"."""
    return _List(_cut(items, most), are_alternatives=True)


@dataclass(frozen=True, eq=False)
class _Joined(Phrase):
    parts: tuple[object, ...]
    separator: str

    def render(self, language: Language) -> str:
        return self.separator.join(map(language.render, self.parts))


def joined(parts: Iterable[object], separator: str = " ") -> Phrase:
    """Whole sentences in a run, or the entries of a plain list. Never the parts of one sentence."""
    return _Joined(tuple(part for part in parts if part is not None), separator)


@dataclass(frozen=True, eq=False)
class Number(Phrase):
    value: float
    decimals: int

    def render(self, language: Language) -> str:
        return language.format_field(self.value, f"z,.{self.decimals}f")


def decimals_for(size: float, digits: int = 3) -> int:
    """Decimal places that show a number of this size to so many significant digits."""
    if not size or not math.isfinite(size):
        return 0
    return min(max(0, digits - 1 - math.floor(math.log10(abs(size)))), 8)


def amount(value: float, digits: int = 3) -> Number:
    """To so many significant digits, or to the unit."""
    return Number(value, decimals_for(value, digits))


def with_unit(label: Phrase | str, unit: str) -> Phrase | str:
    """As "yield (t/ha)"."""
    return say("{label} ({unit})", label=label, unit=unit) if unit else label


def command(*words: object, **options: object) -> str:
    """A `recdom` command line that can be pasted into a shell. Empty options are left off."""
    name, *arguments = map(str, words)
    flags = []
    for keyword, given in options.items():
        for value in given if isinstance(given, tuple | list) else [given]:
            if value is True:
                flags.append(flag(keyword))
            elif value is not None and value is not False and value != "":
                flags += [flag(keyword), str(value)]
    looks_like_a_flag = any(argument.startswith("-") for argument in arguments)
    ordered = [name, *flags, "--", *arguments] if looks_like_a_flag else [name, *arguments, *flags]
    return " ".join(["recdom", *map(quoted, ordered)])


def quoted(text: str) -> str:
    """As one argument. Double quotes serve in sh, cmd and PowerShell alike, unless one of them would look inside."""
    if re.fullmatch(r"[\w./:=+-]+", text):
        return text
    if sys.platform == "win32":
        # Backslashes before a quote would escape it.
        return '"' + re.sub(r'(\\+)(?="|$)', r"\1\1", text).replace('"', '""') + '"'
    return shlex.quote(text) if re.search(r'["$`!\\]', text) else f'"{text}"'


def flag(keyword: str) -> str:
    """The command line's name for a keyword."""
    return "--" + keyword.replace("_", "-")
