"""Makes a method of Archive a command: checked, documented in `help()`, and known to the command line."""

import inspect
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import wraps
from typing import TypeVar, cast

from recdom_db.model.codes import Thing
from recdom_db.model.errors import RecdomError, unknown
from recdom_db.model.messages import say
from recdom_db.model.options import Options
from recdom_db.model.parameters import Parameter, parameters_of
from recdom_db.views.errors import worded_refusals

Method = TypeVar("Method", bound=Callable[..., object])


class Panel(StrEnum):
    """The headings under which `recdom --help` lists the commands."""

    DATA = "Data"
    ANALYSIS = "Analysis"
    DOCUMENTS = "Documents"
    CORRECTIONS = "Corrections and definitions"
    KEEPING = "Keeping"


@dataclass(frozen=True)
class Command:
    name: str
    method: str
    summary: str
    panel: Panel
    parameters: Sequence[Parameter]
    has_tables: bool
    """On the command line it then has --format, --table and -o."""

    @property
    def signature(self) -> inspect.Signature:
        own = [
            inspect.Parameter(each.name, each.passing, default=each.shown_default, annotation=each.annotation)
            for each in self.parameters
        ]
        return inspect.Signature(own)

    def checked(self, arguments: Sequence[object], keywords: Mapping[str, object]) -> inspect.BoundArguments:
        by_name = {each.name: each for each in self.parameters}
        known = [name for name, each in by_name.items() if not each.is_variadic]
        for name in keywords:
            if name not in known:
                raise unknown(Thing.OPTION, name, known)
        try:
            bound = self.signature.bind(*arguments, **keywords)
        except TypeError as error:
            raise RecdomError(
                say(
                    "{method}() cannot take that: {reason}. See help(Archive.{method}).",
                    method=self.method,
                    reason=error,
                )
            ) from None
        for name, value in bound.arguments.items():
            parameter = by_name[name]
            bound.arguments[name] = parameter.each_checked(value) if parameter.is_variadic else parameter.checked(value)
        return bound


COMMANDS: dict[str, Command] = {}
"""By name, in the order in which they are declared."""


def command(
    panel: Panel, options: type[Options] = Options, name: str | None = None, has_tables: bool = True
) -> Callable[[Method], Method]:
    """The docstring's first line is the command's help. `options` has the defaults of the method's keywords."""

    def decorate(method: Method) -> Method:
        text = inspect.getdoc(method) or ""
        parameters = parameters_of(method, options.defaults())
        declared = Command(
            name or method.__name__, method.__name__, text.partition("\n")[0], panel, parameters, has_tables
        )
        COMMANDS[declared.name] = declared

        @wraps(method)
        def checked(self: object, *arguments: object, **keywords: object) -> object:
            bound = declared.checked(arguments, keywords)
            with worded_refusals():
                return method(self, *bound.args, **bound.kwargs)

        own = inspect.signature(method)
        in_full = own.replace(parameters=[own.parameters["self"], *declared.signature.parameters.values()])
        checked.__dict__["__signature__"] = in_full
        checked.__doc__ = (
            "\n".join([text, "", "Parameters", "----------", *map(_entry, parameters)]) if parameters else text
        )
        return cast(Method, checked)

    return decorate


def _entry(parameter: Parameter) -> str:
    description = textwrap.indent(textwrap.fill(parameter.description, 72, break_on_hyphens=False), "    ")
    return f"{parameter.name} : {parameter.type_name}\n{description}"
