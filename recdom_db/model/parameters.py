"""Reads a command's parameters from its signature, and checks what a caller gives for them.

The command line, `help()` and the checks all come from here, so a parameter is declared once: as
`name: Annotated[Kind, Help(...)]`, in a method of Archive or in one of the classes of `keywords`.
"""

import inspect
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from io import IOBase
from numbers import Integral, Real
from pathlib import Path
from types import NoneType
from typing import TYPE_CHECKING, Annotated, Any, Union, get_args

from recdom_db.model.errors import RecdomError, unknown
from recdom_db.model.messages import Phrase, flag, say

if TYPE_CHECKING:
    from pandas import DataFrame, Series


class Kind(Enum):
    LABEL = auto()
    LABELS = auto()
    PAIRS = auto()
    FLAG = auto()
    WHOLE = auto()
    NUMBER = auto()
    NUMBERS = auto()
    FILE = auto()
    ADDRESS = auto()
    DATA = auto()
    GROUPS = auto()


Name = str | int | float
"""A label is text, but 2023 serves for "2023"."""
PathName = str | os.PathLike[str]

Label = Annotated[Name | None, Kind.LABEL]
Labels = Annotated[Name | Iterable[Name] | None, Kind.LABELS]
Text = Annotated[str, Kind.LABEL]
MaybeText = Annotated[str | None, Kind.LABEL]
Texts = Annotated[Iterable[str] | None, Kind.LABELS]
Pairs = Annotated[Union[Iterable[str], Mapping[Any, Name], "Series", None], Kind.PAIRS]
"""As NAME=VALUE, or as a dict."""
Flag = Annotated[bool, Kind.FLAG]
MaybeFlag = Annotated[bool | None, Kind.FLAG]
Whole = Annotated[int, Kind.WHOLE]
MaybeWhole = Annotated[int | None, Kind.WHOLE]
Number = Annotated[float | None, Kind.NUMBER]
Numbers = Annotated[float | Iterable[float] | None, Kind.NUMBERS]
File = Annotated[PathName, Kind.FILE]
MaybeFile = Annotated[PathName | None, Kind.FILE]
Address = Annotated[PathName, Kind.ADDRESS]
Data = Annotated[Union[PathName, "DataFrame", Iterable[Union[PathName, "DataFrame"]]], Kind.DATA]
MaybeData = Annotated[Union[PathName, "DataFrame", None], Kind.DATA]
Groups = Annotated[Union[PathName, "DataFrame", "Series", Mapping[Any, Name | Iterable[Name]], None], Kind.GROUPS]


@dataclass(frozen=True)
class Help:
    text: str
    panel: str | None = None
    """The heading under which --help lists it."""
    metavar: str | None = None
    choices: type[StrEnum] | None = None
    least: float | None = None
    most: float | None = None
    short: str | None = None
    positional: bool = False
    """On the command line it is an argument, and has no flag."""
    negatable: bool = False
    """On the command line it has a --no- form too."""
    narrows: bool = False
    """Leaving it out means all, so an empty list, which means none, is refused."""


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: Kind
    help: Help
    annotation: object
    default: object
    """`inspect.Parameter.empty` if it must be given."""
    passing: inspect._ParameterKind

    @property
    def is_variadic(self) -> bool:
        return self.passing is inspect.Parameter.VAR_POSITIONAL

    @property
    def is_required(self) -> bool:
        return self.default is inspect.Parameter.empty

    @property
    def shown_default(self) -> object:
        return self.default.value if isinstance(self.default, StrEnum) else self.default

    @property
    def shown_name(self) -> str:
        return self.name if self.help.positional else flag(self.name)

    @property
    def type_name(self) -> str:
        return _TYPE_NAMES[self.kind]

    @property
    def description(self) -> str:
        choices = self.help.choices
        return f"{self.help.text} One of: {', '.join(choices)}." if choices else self.help.text

    def checked(self, value: object) -> object:
        """The value in the one form that the program uses: text, a tuple of texts, a Path, a choice's enum.

        None means the default, unless the parameter can be None.
        """
        if value is None and not self.is_required:
            return None if self.kind is Kind.FILE and NoneType in get_args(self.annotation) else self.default
        read = _read(self.name, self.kind, value)
        if self.help.narrows and read == ():
            raise RecdomError(say("{name} is empty, so it selects nothing. Leave it out to mean all.", name=self.name))
        return tuple(map(self._within_rules, read)) if isinstance(read, tuple) else self._within_rules(read)

    def each_checked(self, values: Iterable[object]) -> tuple[object, ...]:
        """For a variadic parameter, where a list of values serves as well as the values."""
        return tuple(self.checked(value) for given in values for value in _one_or_many(given))

    def _within_rules(self, value: object) -> object:
        rules = self.help
        if rules.choices:
            if value not in list(rules.choices):
                raise unknown(self.shown_name, value, rules.choices)
            return rules.choices(str(value))
        if isinstance(value, int | float):
            facts = {"name": self.shown_name, "value": str(value)}
            if rules.least is not None and not value >= rules.least:
                raise RecdomError(say("{name} is {value}, but must be at least {limit}.", **facts, limit=rules.least))
            if rules.most is not None and not value <= rules.most:
                raise RecdomError(say("{name} is {value}, but must be at most {limit}.", **facts, limit=rules.most))
        return value


def _declared(name: str, annotation: object, default: object, passing: inspect._ParameterKind) -> Parameter:
    python_type, kind, help_ = get_args(annotation)
    return Parameter(name, kind, help_, python_type, default, passing)


def keywords_of(keywords: type, defaults: Mapping[str, object]) -> list[Parameter]:
    declarations = inspect.get_annotations(keywords).items()
    return [_declared(name, each, defaults[name], inspect.Parameter.KEYWORD_ONLY) for name, each in declarations]


def parameters_of(method: Callable[..., object], defaults: Mapping[str, object]) -> list[Parameter]:
    """A method's own parameters, and then those of its `**options: Unpack[Keywords]`, which have these defaults."""
    found = []
    for own in list(inspect.signature(method).parameters.values())[1:]:
        if own.kind is own.VAR_KEYWORD:
            found += keywords_of(get_args(own.annotation)[0], defaults)
        else:
            found.append(_declared(own.name, own.annotation, own.default, own.kind))
    return found


def as_address(name: str, value: object) -> str:
    return str(_read(name, Kind.ADDRESS, value))


def _read(name: str, kind: Kind, value: object) -> object:
    try:
        return _READERS[kind](value)
    except TypeError:
        raise RecdomError(
            say("{name} is {value}, but must be {wanted}.", name=name, value=_in_brief(value), wanted=_WANTED[kind])
        ) from None


def _one_or_many(value: object) -> Iterable[object]:
    is_one = getattr(value, "ndim", 1) != 1 or isinstance(value, str | bytes | Mapping | IOBase)
    return value if isinstance(value, Iterable) and not is_one else [value]


def _in_brief(value: object) -> str:
    shown = repr(value)
    return shown if len(shown) <= 40 and "\n" not in shown else f"<{type(value).__name__}>"


def _is_flag(value: object) -> bool:
    return isinstance(value, bool) or (getattr(value, "dtype", None) == "bool" and getattr(value, "ndim", None) == 0)


def _label(value: object) -> str:
    if isinstance(value, str):
        return str(value)
    number = value if isinstance(value, Integral) and not _is_flag(value) else _number(value)
    return str(number).removesuffix(".0")


def as_labels(value: object) -> tuple[str, ...]:
    if value is None:
        return ()
    if isinstance(value, bytes | Mapping) or getattr(value, "ndim", 1) > 1:
        raise TypeError
    if isinstance(value, Iterable) and not isinstance(value, str):
        labels = map(_label, value)
        return tuple(sorted(labels) if isinstance(value, set | frozenset) else labels)
    return (_label(value),)


def _pairs(value: object) -> tuple[str, ...]:
    if items := getattr(value, "items", None):
        return tuple(f"{_label(name)}={_label(amount)}" for name, amount in items())
    return as_labels(value)


def _flag(value: object) -> bool:
    if not _is_flag(value):
        raise TypeError
    return bool(value)


def _number(value: object) -> float:
    if not isinstance(value, Real) or _is_flag(value):
        raise TypeError
    return int(value) if isinstance(value, Integral) else float(value)


def _numbers(value: object) -> tuple[float, ...]:
    return tuple(map(_number, _one_or_many(value)))


def _whole(value: object) -> int:
    number = _number(value)
    if number % 1 != 0:
        raise TypeError
    return int(number)


def _address(value: object) -> str:
    if not isinstance(value, str | os.PathLike) or not isinstance(text := os.fspath(value), str):
        raise TypeError
    return text


def _file(value: object) -> Path:
    return Path(_address(value))


def as_data(value: object) -> "Path | DataFrame":
    from pandas import DataFrame

    return value if isinstance(value, DataFrame) else _file(value)


def _groups(value: object) -> "str | DataFrame":
    """A mapping goes from each site to its domain or, if any of its values is a list, from each domain to its sites."""
    from pandas import DataFrame, Series, isna

    if isinstance(value, DataFrame):
        return value
    if not isinstance(value, Mapping | Series):
        return _address(value)
    if any(isinstance(entry, Iterable) and not isinstance(entry, str) for _, entry in value.items()):
        rows = [(site, _label(domain)) for domain, sites in value.items() for site in as_labels(sites)]
    else:
        rows = [(_label(site), _label(domain)) for site, domain in value.items() if not isna(domain)]
    if not rows:
        raise RecdomError(say("groups is empty. Give each site's domain, or each domain's sites."))
    named = DataFrame(rows, columns=["site", "domain"]).drop_duplicates()
    for site in named["site"][named["site"].duplicated()]:
        raise RecdomError(say('groups puts the site "{site}" in more than one domain.', site=site))
    return named


_READERS: Mapping[Kind, Callable[[object], object]] = {
    Kind.LABEL: _label,
    Kind.LABELS: as_labels,
    Kind.PAIRS: _pairs,
    Kind.FLAG: _flag,
    Kind.WHOLE: _whole,
    Kind.NUMBER: _number,
    Kind.NUMBERS: _numbers,
    Kind.FILE: _file,
    Kind.ADDRESS: _address,
    Kind.DATA: as_data,
    Kind.GROUPS: _groups,
}
_TYPE_NAMES = {
    Kind.LABEL: "str",
    Kind.LABELS: "str or iterable of str",
    Kind.PAIRS: "dict, Series, str or iterable of str",
    Kind.FLAG: "bool",
    Kind.WHOLE: "int",
    Kind.NUMBER: "float",
    Kind.NUMBERS: "float or iterable of float",
    Kind.FILE: "path",
    Kind.ADDRESS: "path or str",
    Kind.DATA: "path or DataFrame",
    Kind.GROUPS: "str, path, DataFrame, Series or dict",
}
_WANTED: Mapping[Kind, Phrase] = {
    Kind.LABEL: say("text or a number"),
    Kind.LABELS: say("text, a number or a list of them"),
    Kind.PAIRS: say("a dict, or text such as NAME=VALUE"),
    Kind.FLAG: say("True or False"),
    Kind.WHOLE: say("a whole number"),
    Kind.NUMBER: say("a number"),
    Kind.NUMBERS: say("a number or a list of them"),
    Kind.FILE: say("a file's path"),
    Kind.ADDRESS: say("a file's path or a postgresql:// address"),
    Kind.DATA: say("a file's path or a DataFrame"),
    Kind.GROUPS: say("text, a file's path, a DataFrame, or a dict or Series by site"),
}
