"""How labels are ordered and compared. A label itself is opaque text."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import count, product
from string import ascii_uppercase

_DIGITS = re.compile(r"[0-9]+")
_YEAR = re.compile(r"(?<![0-9])([12][0-9]{3})(?![0-9])|((?:19|20)[0-9]{2})|(?<![0-9])([0-9]{2})(?![0-9])")
_CENTURY_TURNS_AT = 50


def natural_key(label: str) -> str:
    """Orders "site 2" before "site 10"."""
    return _DIGITS.sub(lambda digits: digits[0].zfill(12), label.casefold()) + "\0" + label


def natural_order(labels: Iterable[str]) -> list[str]:
    return sorted(labels, key=natural_key)


def season_year(label: str) -> int | None:
    """The year in `1985`, `87`, `2019A`, `79-80` or `1981/82`. Two digits mean 1950 to 2049."""
    found = _YEAR.findall(label)
    if in_full := [plain or embedded for plain, embedded, _ in found if plain or embedded]:
        return int(in_full[0])
    if not found:
        return None
    year = int(found[0][2])
    return year + (1900 if year >= _CENTURY_TURNS_AT else 2000)


def season_key(label: str) -> tuple[int, str]:
    return season_year(label) or 0, natural_key(label)


def folded(text: str) -> str:
    """The letters and digits of a name, without case or accents: what two spellings of it share."""
    return "".join(letter for letter in unicodedata.normalize("NFKD", text).casefold() if letter.isalnum())


def domain_order(names: Iterable[str]) -> list[str]:
    """Natural order, but with AA after Z."""
    return sorted(names, key=lambda name: (len(name) == 2 and name.isalpha() and name.isupper(), natural_key(name)))


def domain_names(taken: Iterable[str] = ()) -> Iterator[str]:
    """A, B, ... Z, AA, AB, ..., passing over those that are taken."""
    used = set(taken)
    names = ("".join(letters) for size in count(1) for letters in product(ascii_uppercase, repeat=size))
    return (name for name in names if name not in used)
