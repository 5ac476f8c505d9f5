"""How labels are ordered and compared. A label itself is opaque text."""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, pairwise, product
from string import ascii_uppercase

_DIGITS = re.compile(r"[0-9]+")
_YEAR = re.compile(r"(?<![0-9])([12][0-9]{3})(?![0-9])|((?:19|20)[0-9]{2})|(?<![0-9])([0-9]{2})(?![0-9])")
_CENTURY_TURNS_AT = 50
_CUT = r"-?[0-9]+(?:\.[0-9]+)?(?:e[+-][0-9]+)?"
_RANGE = re.compile(rf"<{_CUT}|(?P<between>{_CUT}) ?– ?{_CUT}|≥(?P<above>{_CUT})")
_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ufffe\uffff]")


def without_controls(text: str) -> str:
    """A terminal would obey them, and XML cannot hold them."""
    return _CONTROLS.sub(" ", text)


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


def range_names(cuts: Sequence[float]) -> tuple[str, ...]:
    """As <800, 800–1200 and ≥1200, for ascending cuts. They are stored, so they are the same in every language."""
    texts = [f"{cut:.15g}" for cut in cuts]
    between = "–" if cuts[0] >= 0 else " – "
    return (f"<{texts[0]}", *(f"{lower}{between}{upper}" for lower, upper in pairwise(texts)), f"≥{texts[-1]}")


def domain_order(names: Iterable[str]) -> list[str]:
    """Natural order, but with ranges first, from low to high, and AA after Z."""
    return sorted(names, key=_domain_key)


def _domain_key(name: str) -> tuple[float, bool, str]:
    lower_end = math.inf
    if found := _RANGE.fullmatch(name):
        lower_end = float(found["between"] or found["above"] or -math.inf)
    return lower_end, len(name) == 2 and name.isalpha() and name.isupper(), natural_key(name)


def domain_names(taken: Iterable[str] = ()) -> Iterator[str]:
    """A, B, ... Z, AA, AB, ..., passing over those that are taken."""
    used = set(taken)
    names = ("".join(letters) for size in count(1) for letters in product(ascii_uppercase, repeat=size))
    return (name for name in names if name not in used)
