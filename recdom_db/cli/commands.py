"""The command line, made from the commands that Archive declares."""

import inspect
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Annotated

import typer

from recdom_db.archive import Archive
from recdom_db.cli.printing import (
    check_format,
    discard_output,
    prepare_result,
    print_result,
    progress_bar,
    say_waiting,
    saying_if_stopped,
)
from recdom_db.commands import COMMANDS, Command, Panel
from recdom_db.model import cores, progress
from recdom_db.model.errors import RecdomError
from recdom_db.model.keywords import OutputKeywords
from recdom_db.model.messages import flag, listed, say
from recdom_db.model.options import OutputOptions
from recdom_db.model.parameters import Kind, Parameter, keywords_of
from recdom_db.model.release import VERSION

_TYPES: Mapping[Kind, object] = {
    Kind.LABEL: str,
    Kind.LABELS: list[str],
    Kind.PAIRS: list[str],
    Kind.FLAG: bool,
    Kind.WHOLE: int,
    Kind.NUMBER: float,
    Kind.NUMBERS: list[float],
    Kind.FILE: Path,
    Kind.ADDRESS: str,
    Kind.DATA: Path,
    Kind.GROUPS: str,
}
_METAVARS = {Kind.LABEL: "TEXT", Kind.WHOLE: "N", Kind.NUMBER: "NUMBER", Kind.FILE: "FILE", Kind.DATA: "FILE"}
_REPEATABLE = (Kind.LABELS, Kind.PAIRS, Kind.NUMBERS)
_DB = Annotated[
    str | None,
    typer.Option(
        metavar="PATH_OR_URL", help="The archive. The default is $RECDOM_DB, else ./recdom.db.", show_default=False
    ),
]
_OUTPUT = keywords_of(OutputKeywords, OutputOptions.defaults())


def application(word: str = "") -> typer.Typer:
    """With every command or, if the first word names one, with that alone: each takes time to set up."""
    app = typer.Typer(
        no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode="markdown"
    )
    app.callback()(recdom)
    app.command(rich_help_panel=Panel.DATA)(demo)
    by_panel = sorted(COMMANDS.values(), key=lambda command: list(Panel).index(command.panel))
    for command in [COMMANDS[word]] if word in COMMANDS else by_panel:
        app.command(command.name, help=command.summary, rich_help_panel=command.panel)(_handler(command))
    return app


def _version(asked: bool) -> None:
    if asked:
        print(f"recdom {VERSION}")
        raise typer.Exit


def recdom(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """An archive for agricultural trials that finds, tests and reports recommendation domains.

    Start with `recdom demo`, or with `recdom import` and your own file.
    """
    cores.allowed.set(cores.available())
    progress.on_waiting.set(say_waiting)
    if sys.stderr.isatty():
        progress.display.set(progress_bar)


def demo(
    folder: Annotated[Path, typer.Argument(help="Where to put it.")] = Path("recdom-demo"),
    db: Annotated[str | None, typer.Option(hidden=True)] = None,
) -> None:
    """Build an archive from Mead's data and simulated series, and write their reports."""
    from recdom_db.demo import build_demo

    print_result(build_demo(folder), OutputOptions())


def _handler(command: Command) -> Callable[..., None]:
    output = _OUTPUT if command.has_tables else []
    # Where a command has --table itself, the flag serves both purposes.
    by_name = {each.name: each for each in (*command.parameters, *output)}

    def run(db: str | None, **given: object) -> None:
        given |= {name: _only(name, given[name]) for name, each in by_name.items() if _takes_one_value(each)}
        writing = OutputOptions.of({each.name: each.checked(given[each.name]) for each in output})
        archive = Archive(db)
        arguments, keywords = _split(command.parameters, given)
        if writing.output:
            archive._check_output(writing.output, [*arguments, given.get("groups"), given.get("sites")], writing.force)
        check_format(writing)
        # Whatever can be refused comes before the commit, so that a command that fails has stored nothing.
        with archive._database.holding(), saying_if_stopped():
            returned = getattr(archive, command.method)(*arguments, **keywords)
            result = getattr(returned, "result", returned)
            prepare_result(result, writing)
        archive._note_written(writing.output)
        try:
            print_result(result, writing)
        except (OSError, SystemExit) as failure:  # Rich exits when its pipe is closed.
            if not archive._database.has_written:
                raise
            discard_output(failure)

    parameters = [_as_typer(each) for each in by_name.values()]
    parameters.append(inspect.Parameter("db", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=_DB))
    run.__dict__["__signature__"] = inspect.Signature(parameters)
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run


def _split(parameters: Sequence[Parameter], given: Mapping[str, object]) -> tuple[list[object], dict[str, object]]:
    """Arguments go by position as far as a variadic one, and all else by name."""
    positional = max((at + 1 for at, each in enumerate(parameters) if each.is_variadic), default=0)
    arguments: list[object] = []
    for each in parameters[:positional]:
        value = given[each.name]
        arguments += value if isinstance(value, list) else [value]
    return arguments, {each.name: given[each.name] for each in parameters[positional:]}


def _takes_one_value(parameter: Parameter) -> bool:
    return parameter.kind not in (Kind.FLAG, *_REPEATABLE) and not parameter.help.positional


def _only(name: str, values: object) -> object:
    """Such an option is read as a list, since the parser would otherwise keep the last value and say nothing."""
    distinct = list(dict.fromkeys(values)) if isinstance(values, list) else [None]
    if len(distinct) > 1:
        raise RecdomError(
            say("{flag} takes one value, but was given {values}. Keep one.", flag=flag(name), values=listed(distinct))
        )
    return distinct[0]


def _as_typer(parameter: Parameter) -> inspect.Parameter:
    rules = parameter.help
    is_repeatable = parameter.kind in _REPEATABLE
    default = None if is_repeatable else parameter.shown_default
    text = parameter.description + (" Repeatable." if is_repeatable else "")
    kind = _TYPES[parameter.kind]
    if _takes_one_value(parameter):
        kind = list[kind]  # type: ignore[valid-type]
        default = None if default is None else [default]
    if rules.positional:
        kind = list[kind] if parameter.is_variadic else kind  # type: ignore[valid-type]
        info = typer.Argument(help=text, metavar=rules.metavar, show_default=False)
    else:
        name = flag(parameter.name)
        flags = [f"{name}/--no-{parameter.name}" if rules.negatable else name, *filter(None, [rules.short])]
        is_shown = bool(parameter.shown_default) and not is_repeatable
        metavar = "NAME" if rules.choices else rules.metavar or _METAVARS.get(parameter.kind)
        info = typer.Option(*flags, help=text, metavar=metavar, rich_help_panel=rules.panel, show_default=is_shown)
    annotation = Annotated[kind, info]  # type: ignore[valid-type]
    return inspect.Parameter(parameter.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
