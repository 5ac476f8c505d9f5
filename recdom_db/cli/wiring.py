"""Makes a command from a function and the option classes that it shares with others."""

import inspect
import sys
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import Field, fields
from typing import TYPE_CHECKING, Annotated, Any

import typer

from recdom_db.model import progress
from recdom_db.model.errors import RecdomError
from recdom_db.model.options import Options, OutputOptions

if TYPE_CHECKING:
    from recdom_db.model.result import Result

QUIET_SECONDS = 1.0
_FORMATS = {".csv": "csv", ".json": "json", ".xlsx": "xlsx", ".txt": "table", "": "table"}
_DB = Annotated[
    str | None,
    typer.Option(
        metavar="PATH_OR_URL", help="The archive. The default is $RECDOM_DB, else ./recdom.db.", show_default=False
    ),
]
Handler = Callable[..., "Result"]


def register(
    app: typer.Typer, name: str, panel: str, shared: type[Options] | None, tables: bool
) -> Callable[[Handler], Handler]:
    """The function takes the archive, its own parameters, and the shared options as keywords.

    With `tables`, the command also has --format, --table and -o.
    """

    def decorate(handler: Handler) -> Handler:
        signature = inspect.signature(handler)
        own = [each for each in list(signature.parameters.values())[1:] if each.kind != each.VAR_KEYWORD]
        output = {each.name: each for each in fields(OutputOptions)} if tables else {}
        declared = {each.name: each for each in fields(shared)} if shared else {}
        wanted = {*declared, *(each.name for each in own)}

        def command(db: str | None, **given: Any) -> None:
            from recdom_db.archive import Archive

            writing = OutputOptions(**{key: given[key] for key in output})
            archive = Archive(db)
            if writing.output:
                archive.check_output(writing.output, [*given.get("files", ()), given.get("groups"), given.get("sites")])
            if writing.output and not writing.format and writing.output.suffix.lower() not in _FORMATS:
                raise RecdomError(
                    f"End {writing.output.name} in .csv, .json, .xlsx or .txt. "
                    "For a document or a picture, use `recdom report` or `recdom figure`."
                )
            if sys.stderr.isatty():
                progress.display.set(_progress_bar)
            _print(handler(archive, **{key: value for key, value in given.items() if key in wanted}), writing)

        added = [_parameter(each) for each in (declared | output).values()]
        parameters = [each for each in own if each.name not in output] + added
        parameters.append(inspect.Parameter("db", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=_DB))
        command.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {each.name: each.annotation for each in parameters}
        app.command(name, help=handler.__doc__, rich_help_panel=panel)(command)
        return handler

    return decorate


def _parameter(declared: Field[Any]) -> inspect.Parameter:
    rules, repeatable = declared.metadata, declared.default == ()
    choices = f" One of: {', '.join(rules['choices'])}." if "choices" in rules else ""
    option = typer.Option(
        "--" + declared.name.replace("_", "-"),
        *[rules["short"]] if "short" in rules else [],
        help=f"{rules['help']}{choices}{' Repeatable.' * repeatable}",
        metavar="NAME" if choices else rules.get("metavar"),
        rich_help_panel=rules["panel"],
        show_default=bool(declared.default),
    )
    kind = list[str] | None if declared.type == Sequence[str] else declared.type
    default = None if repeatable else declared.default
    return inspect.Parameter(
        declared.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, option]
    )


def _print(result: "Result", writing: OutputOptions) -> None:
    """Results go to standard output or the file, and notes to standard error."""
    from recdom_db.output import files

    path = writing.output
    form = writing.format or _FORMATS.get(path.suffix.lower() if path else "", "table")
    if path is None and form == "xlsx":
        raise RecdomError("A workbook needs a file. Add -o FILE.xlsx.")
    if path is None:
        # Programs expect UTF-8; a terminal shows what it can.
        sys.stdout.reconfigure(**({"errors": "replace"} if form == "table" else {"encoding": "utf-8"}))  # type: ignore[union-attr]
        files.write_result(result, form, writing.table, sys.stdout)
    else:
        with files.replacing(path) as scratch:
            if form == "xlsx":
                files.write_workbook(files.frames_of(result, writing.table), scratch)
            else:
                with scratch.open("w", encoding="utf-8", newline="") as stream:
                    files.write_result(result, form, writing.table, stream)
    if notes := [*result.left_out, *([f"Wrote {path}."] if path else [])]:
        from rich.console import Console

        from recdom_db.output.terminal import say

        sys.stdout.flush()
        say(Console(stderr=True, highlight=False), [""] * (form == "table" and path is None) + notes, "yellow")


_bars: list[str] = []
_started = time.monotonic()


def _progress_bar(items: Collection[Any], description: str) -> Iterable[Any]:
    """Only the outermost work has a bar, and only once the command has run for a moment."""
    from rich.console import Console
    from rich.progress import Progress

    def tracked() -> Iterator[Any]:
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

    return items if _bars else tracked()
