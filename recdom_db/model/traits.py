"""What a trait's name tells of it."""

from collections.abc import Sequence

_YIELD_WORDS = ("yield", "yld", "rendimiento", "rendement")


def is_yield(name: str) -> bool:
    return any(word in name.casefold() for word in _YIELD_WORDS)


def default_traits(names: Sequence[str]) -> list[str]:
    """What could be meant where no trait is named: the only one, else the yields."""
    return list(names) if len(names) == 1 else [name for name in names if is_yield(name)]
