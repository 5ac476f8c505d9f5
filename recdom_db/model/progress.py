"""Long work reports its steps here. Nothing is shown unless an entry point installs a display."""

from collections.abc import Callable, Collection, Iterable
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")
Display = Callable[[Collection[Any], str], Iterable[Any]]
display: ContextVar[Display | None] = ContextVar("display", default=None)
on_waiting: ContextVar[Callable[[str], None] | None] = ContextVar("on_waiting", default=None)
"""Told the archive's name, when another program is using it."""


def steps(items: Collection[T], description: str) -> Iterable[T]:
    show = display.get()
    return show(items, description) if show else items
