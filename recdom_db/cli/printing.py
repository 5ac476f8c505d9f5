"""Results go to standard output or a file, and notes and progress to standard error."""

import io
import os
import sys
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, TypeVar

from recdom_db.model.choices import Format
from recdom_db.model.errors import RecdomError
from recdom_db.model.labels import without_controls
from recdom_db.model.messages import say
from recdom_db.model.options import OutputOptions

if TYPE_CHECKING:
    from recdom_db.views.result import Result

Item = TypeVar("Item")
QUIET_SECONDS = 1.0
_FORMATS = {
    ".csv": Format.CSV,
    ".json": Format.JSON,
    ".geojson": Format.GEOJSON,
    ".xlsx": Format.XLSX,
    ".txt": Format.TABLE,
    "": Format.TABLE,
}


def check_format(writing: OutputOptions) -> Format:
    path = writing.output
    form = writing.format or _FORMATS.get(path.suffix.lower() if path else "")
    if form is None:
        raise RecdomError(
            say(
                "End {path} in .csv, .json, .geojson, .xlsx or .txt. "
                "For a document or a picture, use `recdom report` or `recdom figure`.",
                path=path and path.name,
            )
        )
    if form is Format.XLSX and path is None:
        raise RecdomError(say("A workbook needs a file. Add -o FILE.xlsx."))
    return form


def prepare_result(result: "Result", writing: OutputOptions) -> None:
    """Does all that can be refused: writes the file or, if there is none, finds the table that was asked for."""
    from recdom_db.output import files

    path = writing.output
    form = check_format(writing)
    if writing.table:
        result.table(writing.table)
    if form is Format.GEOJSON:
        files.located_rows(result, writing.table)
    if path is None:
        return
    with files.replacing(path) as scratch:
        if form is Format.XLSX:
            files.write_workbook(files.sheets_of(result, writing.table), scratch)
        else:
            # Excel reads a CSV as UTF-8 only if it starts with the mark.
            with scratch.open("w", encoding="utf-8-sig" if form is Format.CSV else "utf-8", newline="") as stream:
                files.write_result(result, form, writing.table, stream)


def print_result(result: "Result", writing: OutputOptions) -> None:
    from recdom_db.output import files

    form = check_format(writing)
    if writing.output:
        _print_notes([*result.left_out, str(say("Wrote {files}.", files=writing.output))])
        return
    _prepare_stdout(form)
    if form is not Format.TABLE and sys.stdout.isatty():
        text = io.StringIO()
        files.write_result(result, form, writing.table, text)
        sys.stdout.write(without_controls(text.getvalue()))
    else:
        files.write_result(result, form, writing.table, sys.stdout)
    sys.stdout.flush()
    if result.left_out:
        _print_notes(["", *result.left_out] if form is Format.TABLE else result.left_out)


def discard_output(failure: BaseException) -> None:
    """Where it cannot be written. Python would otherwise try again as it exits, and exit with an error."""
    if not isinstance(failure, BrokenPipeError | SystemExit):
        with suppress(OSError):
            print(say("The command is done, but its summary could not be written."), file=sys.stderr, flush=True)
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for stream in (sys.stdout, sys.stderr):
        os.dup2(nowhere, stream.fileno())


def say_waiting(archive: str) -> None:
    _print_notes([str(say("Waiting for another program that is using {archive}. Ctrl-C stops.", archive=archive))])


@contextmanager
def saying_if_stopped() -> Iterator[None]:
    """For work that is not yet committed."""
    try:
        yield
    except KeyboardInterrupt:
        print(say("Stopped. Nothing was stored."), file=sys.stderr)
        raise


def _prepare_stdout(form: Format) -> None:
    """Programs expect UTF-8; a terminal shows what it can."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding=None if form is Format.TABLE else "utf-8", errors="replace")


def _print_notes(notes: list[str]) -> None:
    from rich.console import Console

    from recdom_db.output.terminal import print_lines

    sys.stdout.flush()
    print_lines(Console(stderr=True, highlight=False), notes, "yellow")


_bars: list[str] = []
_started = time.monotonic()


def progress_bar(items: Collection[Item], description: str) -> Iterable[Item]:
    """Only the outermost work has a bar, and only once the command has run for a moment."""
    from rich.console import Console
    from rich.progress import Progress

    def with_bar() -> Iterator[Item]:
        bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
        task = bar.add_task(description, total=len(items))
        _bars.append(description)
        try:
            for item in items:
                if time.monotonic() - _started > QUIET_SECONDS:
                    bar.start()
                yield item
                bar.advance(task)
        finally:
            _bars.pop()
            if bar.live.is_started:
                bar.stop()

    return items if _bars else with_bar()
