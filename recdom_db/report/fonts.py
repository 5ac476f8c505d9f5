"""Finds fonts for the scripts in users' names."""

import unicodedata
from functools import cache

from matplotlib import font_manager

_USUAL_BELOW = 0x0590
"""Latin, Greek and Cyrillic, which matplotlib's own font has."""


def unusual_letters(text: str) -> set[str]:
    return {letter for letter in set(text) if ord(letter) >= _USUAL_BELOW and unicodedata.category(letter)[0] in "LM"}


def needs_shaping(letters: set[str]) -> bool:
    """They run from right to left, or join and combine, so they cannot be set one at a time."""
    return any(
        unicodedata.bidirectional(letter) in ("R", "AL") or unicodedata.category(letter)[0] == "M" for letter in letters
    )


@cache
def family_for(letter: str) -> str | None:
    """An installed font that has the letter, a plain sans-serif one if there is a choice."""
    for font in _installed():
        try:
            if font_manager.get_font(font.fname).get_char_index(ord(letter)):
                return font.name
        except (OSError, RuntimeError):  # It has been removed since matplotlib listed it.
            continue
    return None


@cache
def _installed() -> list[font_manager.FontEntry]:
    upright = [
        font for font in font_manager.fontManager.ttflist if font.style == "normal" and "Last Resort" not in font.name
    ]
    return sorted(upright, key=lambda font: (font.weight != 400, "Noto Sans" not in font.name, font.name))
