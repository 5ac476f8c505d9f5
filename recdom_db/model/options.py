"""A command's keywords once they are checked, with the default of each. `keywords` says what they mean."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Self

from recdom_db.model.choices import (
    Affinity,
    Basis,
    DecimalMark,
    FigureKind,
    Format,
    LanguageCode,
    Method,
    Metric,
    Paper,
    Repeats,
    RowKind,
    SectionName,
    Spatial,
    Standardise,
    Transform,
)
from recdom_db.model.errors import RecdomError
from recdom_db.model.messages import say

if TYPE_CHECKING:
    from pandas import DataFrame

GIVEN_IN_PYTHON = "DataFrame"
"""Stands for a table among the settings."""


@dataclass(frozen=True)
class Options:
    @classmethod
    def of(cls, checked: Mapping[str, object]) -> Self:
        return replace(cls(), **checked)

    @classmethod
    def defaults(cls) -> dict[str, object]:
        return {each.name: each.default for each in fields(cls)}

    def settings(self) -> dict[str, object]:
        """The options that differ from their defaults, as plain values."""
        given = {name: _plain(getattr(self, name)) for name in self.defaults()}
        return {name: given[name] for name, default in self.defaults().items() if given[name] != default}


def _plain(value: object) -> object:
    if isinstance(value, tuple):
        return tuple(map(_plain, value))
    if isinstance(value, Path | StrEnum):
        return str(value)
    return value if isinstance(value, str | int | float | None) else GIVEN_IN_PYTHON


@dataclass(frozen=True)
class OutputOptions(Options):
    format: Format | None = None
    table: str | None = None
    output: Path | None = None
    force: bool = False


@dataclass(frozen=True)
class ReadingOptions(Options):
    column: Sequence[str] = ()
    ignore: Sequence[str] = ()
    sheet: Sequence[str] = ()
    decimal: DecimalMark | None = None
    missing: Sequence[str] = ()
    encoding: str | None = None

    def for_reading(self) -> "ImportOptions":
        return ImportOptions.of({name: getattr(self, name) for name in ReadingOptions.defaults()})


@dataclass(frozen=True)
class ImportOptions(ReadingOptions):
    experiment: str | None = None
    season: str | None = None
    site: str | None = None
    kind: RowKind | None = None
    dry_run: bool = False
    replace: bool = False
    factor: Sequence[str] = ()
    whole_plot: Sequence[str] = ()
    sub_plot: Sequence[str] = ()
    strip: Sequence[str] = ()
    repeats: Repeats | None = None
    trait: Sequence[str] = ()
    trait_name: str | None = None
    attribute: Sequence[str] = ()
    reps: float | None = None
    df: float | None = None

    @property
    def factors(self) -> list[str]:
        """All that are named, whatever they lie on."""
        return [*self.factor, *self.whole_plot, *self.strip, *self.sub_plot]


@dataclass(frozen=True)
class Selection(Options):
    """Plots, treatments or trials, by whichever labels are given."""

    site: Sequence[str] = ()
    season: Sequence[str] = ()
    trial: str | None = None
    treatment: Sequence[str] = ()
    block: Sequence[str] = ()
    plot: Sequence[str] = ()
    trait: str | None = None


@dataclass(frozen=True)
class MoneyOptions(Options):
    """To be stored, or to be tried for one analysis."""

    price: float | None = None
    adjustment: float | None = None
    minimum_return: float | None = None
    cost: Sequence[str] = ()
    level_cost: Sequence[str] = ()
    unit_cost: Sequence[str] = ()

    @property
    def terms(self) -> dict[str, float]:
        """Those of the price, the adjustment and the minimum return that were given."""
        given = {"price": self.price, "adjustment": self.adjustment, "minimum_return": self.minimum_return}
        return {name: value for name, value in given.items() if value is not None}

    @property
    def is_scenario(self) -> bool:
        return bool(self.terms or self.cost or self.level_cost or self.unit_cost)


@dataclass(frozen=True)
class CostOptions(MoneyOptions):
    trait: str | None = None
    site: Sequence[str] = ()
    where: Sequence[str] = ()
    clear: bool = False


@dataclass(frozen=True)
class GoalOptions(Options):
    """To be stored, or to be tried for one analysis."""

    at_least: Sequence[str] = ()
    at_most: Sequence[str] = ()
    index: Sequence[str] = ()


@dataclass(frozen=True)
class TraitOptions(GoalOptions):
    less_is_better: Sequence[str] = ()
    more_is_better: Sequence[str] = ()
    clear: Sequence[str] = ()


@dataclass(frozen=True)
class AnalysisOptions(MoneyOptions, GoalOptions, ReadingOptions):
    """For every analysis, figure and report. What a command does not offer stays at its default."""

    trait: str | None = None
    season: Sequence[str] = ()
    last: int | None = None
    site: Sequence[str] = ()
    trial: Sequence[str] = ()
    error: str | None = None
    error_df: float | None = None
    covariate: str | None = None
    spatial: Spatial | None = None
    table: str | None = None
    on: Basis | None = None
    contrast: Sequence[str] = ()
    check: Sequence[str] = ()
    attribute: Sequence[str] = ()
    metric: Metric | None = None
    weight: Sequence[str] = ()
    transform: Transform | None = None
    standardise: Standardise | None = None
    joint_absences: bool = False
    transpose: bool = False
    method: Method | None = None
    k: int | None = None
    seed: int = 1
    beta: float = -0.25
    reallocate: bool = False
    affinity: Affinity = Affinity.FAGER
    threshold: float | None = None
    resamples: int = 0
    against: Sequence[Method] = ()
    groups: "str | DataFrame | None" = None
    groups_by: str | None = None
    cut: Sequence[float] = ()
    centre_seasons: bool = False
    less_is_better: bool = False
    more_is_better: bool = False
    trait_alone: bool = False
    also: Sequence[str] = ()
    all_treatments: bool = False
    min_trials: int | None = None
    min_benefit: float = 0.5
    hold: Sequence[str] = ()
    max_cost: float | None = None
    max_risk: float | None = None
    save: str | None = None
    since: str | None = None
    sites: "Path | DataFrame | None" = None
    to_place: Sequence[str] = ()
    """The sites that `assign` is asked about."""
    test_seasons: int | None = None
    trial_cost: float | None = None
    plot_cost: float | None = None
    station_cost: Sequence[str] = ()
    budget: float | None = None
    kind: FigureKind = FigureKind.DENDROGRAM
    title: str | None = None
    institute: str | None = None
    logo: Path | None = None
    paper: Paper = Paper.A4
    section: Sequence[SectionName] = ()
    stylesheet: Path | None = None
    pdfa: bool = False
    workbook: bool = False
    language: LanguageCode = LanguageCode.ENGLISH
    outlines: Path | None = None
    brief: bool = False
    site_sheets: bool = False
    for_site: Sequence[str] = ()

    @property
    def asks_for_analysis(self) -> bool:
        """Some option would mean nothing to an overview of the archive."""
        return bool(
            self.settings().keys()
            - {"title", "institute", "logo", "paper", "stylesheet", "pdfa", "workbook", "language"}
        )

    @property
    def usual_report(self) -> str:
        """The name of its file."""
        if self.brief:
            return "brief.pdf"
        return "sheets.pdf" if self.site_sheets or self.for_site else "review.pdf"

    @property
    def direction(self) -> bool | None:
        """Whether less is better, if that was said."""
        if self.less_is_better and self.more_is_better:
            raise RecdomError(say("Give --less-is-better or --more-is-better, but not both."))
        return self.less_is_better if self.less_is_better or self.more_is_better else None

    @property
    def needs_prices(self) -> bool:
        return self.is_scenario or self.max_cost is not None


def pairs(given: Sequence[str], flag: str, form: str) -> dict[str, str]:
    """Options of the form NAME=VALUE."""
    found = {}
    for text in given:
        name, _, value = (part.strip() for part in text.rpartition("="))
        if not name or not value:
            raise RecdomError(say('{flag} "{text}" is not of the form {form}.', flag=flag, text=text, form=form))
        found[name] = value
    return found


def quantity(text: str, given_as: str) -> float:
    """A typed number that must be finite and not negative. `given_as` is the option that it came in."""
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not 0 <= number < math.inf:
        raise RecdomError(
            say(
                '{option} is "{text}", but must be a number of zero or more, with a point for decimals.',
                option=given_as,
                text=text,
            )
        )
    return number
