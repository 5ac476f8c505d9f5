"""Counts, lists and numbers as they read in a sentence."""

import math
import shlex
from collections.abc import Iterable


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listing(items: Iterable[object], most: int = 8, last: str = "and") -> str:
    """ "a, b and c", or the first few and how many more."""
    words = [str(item) for item in items]
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1:,} more"]
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def called(noun: str, *labels: object, most: int = 8) -> str:
    """The labels in a list. Bare numbers would be taken for amounts, so they follow their noun."""
    bare = all(str(label).replace(".", "").isdigit() for label in labels)
    return f"{noun}{'s' * (len(labels) > 1)} " * bare + listing(labels, most)


def decimals_for(size: float, digits: int = 3) -> int:
    """Decimal places that show a number of this size to so many significant digits."""
    return min(max(0, digits - 1 - math.floor(math.log10(abs(size)))), 8) if size and math.isfinite(size) else 0


def amount(value: float, unit: str = "") -> str:
    return f"{value:,.{decimals_for(value)}f} {unit}".strip()


def with_interval(value: float, low: float, high: float, unit: str = "", between: str = "") -> str:
    """ "1.54 t/ha above the check (95% interval 1.35 to 1.73)", all to the decimals that the interval deserves."""
    places = decimals_for(high - low, 2)
    stated = " ".join(filter(None, [f"{value:z,.{places}f}", unit, between]))
    return f"{stated} (95% interval {low:z,.{places}f} to {high:z,.{places}f})"


def in_season(season: str) -> str:
    return f" in {season}" if season else ""


def command(*words: object, **options: object) -> str:
    """A `recdom` command line that can be pasted into a shell. Empty options are left off."""
    parts = [str(word) for word in words]
    for name, given in options.items():
        flag = "--" + name.replace("_", "-")
        for value in given if isinstance(given, tuple | list) else [given]:
            if value is True:
                parts.append(flag)
            elif value is not None and value is not False and value != "":
                parts += [flag, str(value)]
    return "recdom " + shlex.join(parts)
