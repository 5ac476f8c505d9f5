"""Long work reports its steps here. Nothing is shown unless an entry point installs a display."""

from collections.abc import Callable, Collection, Iterable
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")
Display = Callable[[Collection[Any], str], Iterable[Any]]
display: ContextVar[Display | None] = ContextVar("display", default=None)


def steps(items: Collection[T], description: str) -> Iterable[T]:
    show = display.get()
    return show(items, description) if show else items
