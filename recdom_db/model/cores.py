"""Spreads long work over the machine's cores. Only an entry point can allow it, since on Windows and macOS each new
process runs the top of the program again."""

import os
import signal
import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from contextvars import ContextVar
from functools import partial
from typing import TYPE_CHECKING, TypeVar, cast

from recdom_db.model import progress

if TYPE_CHECKING:
    from concurrent.futures import Executor

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

allowed: ContextVar[int] = ContextVar("allowed", default=1)
_MOST = 8
"""More helpers would cost more in memory than they save in time."""
LEAST_SECONDS = 0.3
"""Less work than this is never shared."""
_LEAST_SECONDS_UNFORKED = 3.0
"""Where a helper is not a copy of this process, it takes a second or more to start."""
_work: list[Callable[[], object]] = []
"""In a helper: the tasks, of which it is told only the numbers."""


def available() -> int:
    own = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else range(os.cpu_count() or 1)
    return min(len(own), _MOST)


def each_of(function: Callable[[Item], Outcome], items: Sequence[Item], description: str) -> list[Outcome]:
    """As `map`, with progress shown. The function, the items and the outcomes must be fit to pickle."""
    with closing(_outcomes([partial(function, item) for item in items])) as outcomes:
        return [next(outcomes) for _ in progress.steps(items, description)]


def _outcomes(tasks: Sequence[Callable[[], Outcome]]) -> Generator[Outcome, None, None]:
    """Worked out here, until their pace shows that the rest are worth sharing."""
    for done, task in enumerate(tasks, 1):
        started = time.monotonic()
        yield task()
        rest = tasks[done:]
        # The first may have spent its time in loading a library, so its time is counted only once.
        if _is_worth_sharing(len(rest), (time.monotonic() - started) * (len(rest) if done > 1 else 1)):
            yield from _shared(rest)
            return


def beside(task: Callable[[], Outcome], own_work: Callable[[], None], seconds: float) -> Outcome:
    """Does both, and at the same time if the shorter is expected to take enough seconds. Only the task need pickle."""
    if not _is_worth_sharing(2, seconds):
        own_work()
        return task()
    with _helpers([task]) as helpers:
        outcome = helpers.submit(_do, 0)
        own_work()
        return cast(Outcome, outcome.result())


def _is_worth_sharing(tasks: int, seconds: float) -> bool:
    if min(allowed.get(), tasks) < 2 or seconds < LEAST_SECONDS:
        return False
    from multiprocessing import get_start_method

    return seconds >= _LEAST_SECONDS_UNFORKED or get_start_method() == "fork"


def _shared(tasks: Sequence[Callable[[], Outcome]]) -> Iterator[Outcome]:
    with _helpers(tasks) as helpers:
        yield from cast(Iterator[Outcome], helpers.map(_do, range(len(tasks))))


@contextmanager
def _helpers(tasks: Sequence[Callable[[], object]]) -> Iterator["Executor"]:
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    try:
        with ProcessPoolExecutor(min(allowed.get(), len(tasks)), initializer=_as_helper, initargs=(tasks,)) as helpers:
            yield helpers
    except BrokenProcessPool:  # The system ends a process when memory runs out.
        raise MemoryError from None


def _as_helper(tasks: Sequence[Callable[[], object]]) -> None:
    """It has no helpers of its own and draws no bar. Ctrl-C ends it at once, with no traceback."""
    _work[:] = tasks
    allowed.set(1)
    progress.display.set(None)
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _do(number: int) -> object:
    return _work[number]()


def _end_with_parent() -> None:
    """Otherwise the helpers of a command that was killed would wait for work for ever."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)
