"""What a trait's name tells of it."""

import re
from collections.abc import Sequence

_YIELD = re.compile(r"yield|yld|rendimi?ento|rendement|produtividade|(?<![a-z])(rinde|rend|rdto|rdt)(?![a-z])")


def is_yield(name: str) -> bool:
    return bool(_YIELD.search(name.casefold()))


def is_only_yield(name: str) -> bool:
    return bool(_YIELD.fullmatch(name.casefold()))


def default_traits(names: Sequence[str]) -> list[str]:
    """What could be meant where no trait is named: the only one, else the yields."""
    return list(names) if len(names) == 1 else [name for name in names if is_yield(name)]
