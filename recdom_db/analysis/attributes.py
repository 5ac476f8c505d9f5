"""Site attributes as numbers: a column for a measurement or a yes/no answer, and one for each value of a category."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from recdom_db.analysis.study import Study
from recdom_db.model.arrays import Array
from recdom_db.model.attribute_units import Header
from recdom_db.model.codes import Thing
from recdom_db.model.errors import unknown
from recdom_db.model.labels import folded, natural_order
from recdom_db.model.refusals import Refusal, Why

MOST_CATEGORIES = 20
"""An attribute with more values than this names its sites, and does not describe them."""
_COORDINATES = {
    "latitude": ("latitude", "latitud", "lat"),
    "longitude": ("longitude", "longitud", "long", "lon", "lng"),
}
_ANSWERS = {"yes": 1, "y": 1, "true": 1, "present": 1, "no": 0, "n": 0, "false": 0, "absent": 0}


@dataclass(frozen=True)
class Attribute:
    name: str
    categories: tuple[str, ...] = ()

    @property
    def columns(self) -> list[str]:
        return [f"{self.name} = {category}" for category in self.categories] or [self.name]

    def encode(self, texts: pd.Series) -> Array:
        """NaN where a value is missing or is no number. Categories match without regard to case."""
        if not self.categories:
            return as_numbers(texts)[:, None]
        given = np.array([text.casefold() if isinstance(text, str) else None for text in texts], dtype=object)
        matches = given[:, None] == np.array([category.casefold() for category in self.categories], dtype=object)
        return np.where(texts.notna().to_numpy()[:, None], matches, np.nan)


def as_numbers(texts: pd.Series) -> Array:
    """Yes is 1 and no is 0. NaN for any other word."""
    answers = texts.map(lambda text: _ANSWERS.get(text.casefold(), text) if isinstance(text, str) else text)
    numbers = pd.to_numeric(answers, errors="coerce").to_numpy(float)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _are_codes(texts: Collection[str]) -> bool:
    """Such as 007, which no measurement is typed as."""
    return any(re.match(r"0\d", text) for text in texts)


def find_attribute(names: Sequence[str], asked: str) -> str | None:
    """By its name as stored, else without regard to case or unit."""
    for form in (str, folded, lambda name: folded(Header.of(name).subject)):
        if found := [name for name in names if form(name) == form(asked)]:
            return found[0]
    return None


def require_attribute(names: Sequence[str], asked: str) -> str:
    if (found := find_attribute(names, asked)) is None:
        raise unknown(Thing.ATTRIBUTE, asked, names)
    return found


def as_stored(
    table: pd.DataFrame, names: Sequence[str], source: str, numeric: Collection[str] | None = None
) -> pd.DataFrame:
    """New farms' attributes, as text, under those of the stored names that they have and in the stored units.

    `numeric` are the names whose cells must be numbers, or yes or no. By default they are those with a known unit.
    """
    columns = {}
    for name in names:
        # The column "temperature (min)" is not "temperature (max)" in another unit.
        others = {folded(other) for other in names} - {folded(name)}
        candidates = [each for each in table.columns if folded(each) not in others]
        if column := find_attribute(candidates, name) or _same_coordinate(candidates, name):
            is_numeric = Header.of(name).has_known_unit if numeric is None else name in numeric
            columns[name] = _in_stored_unit(table[column], name, source, is_numeric)
    return pd.DataFrame(columns, index=table.index, dtype=object)


def _same_coordinate(columns: Sequence[str], name: str) -> str | None:
    """Under another of its names, or as a GIS exports it."""
    for names, in_a_gis in zip(_COORDINATES.values(), "yx", strict=True):
        if any(find_attribute([name], usual) for usual in names):
            return next(filter(None, (find_attribute(columns, other) for other in (*names, in_a_gis))), None)
    return None


def _in_stored_unit(texts: pd.Series, name: str, source: str, is_numeric: bool) -> pd.Series:
    column = str(texts.name)
    given = Header.of(column)
    stored = Header.of(name)
    unit = given.unit if stored.unit or given.has_known_unit else ""
    if unit and not stored.unit:
        raise Refusal(Why.STORED_WITHOUT_UNIT, source=source, column=column, unit=unit, attribute=name)
    if not stored.takes(unit):
        raise Refusal(Why.UNITS_DIFFER, source=source, column=column, unit=unit, attribute=name, stored=stored.unit)
    if stored.is_in(unit) and not is_numeric:
        return texts
    cells = texts.dropna()
    if stored.is_in(unit):
        cells = cells[np.isnan(as_numbers(cells))]
    numbers = {text: stored.cell(text, unit) for text in cells.unique()}
    for site, text in cells.items():
        if numbers[text] is None:
            raise Refusal(Why.NOT_A_NUMBER, source=source, column=column, site=site, text=text)
    return texts.map(lambda text: numbers.get(text, text))


@dataclass(frozen=True)
class Encoding:
    attributes: tuple[Attribute, ...]
    passed_over: tuple[str, ...]
    """Those that are the same everywhere, or that name sites rather than describe them."""

    @classmethod
    def of(cls, table: pd.DataFrame, asked: Sequence[str] = ()) -> "Encoding":
        names = [require_attribute(list(table.columns), name) for name in asked] or natural_order(table.columns)
        kept = []
        passed_over = []
        for name in names:
            given = table[name].dropna()
            categories = {text.casefold(): text for text in reversed(natural_order(given.unique()))}
            numeric = not (np.isnan(as_numbers(given)).any() or _are_codes(given.unique()))
            if len(categories) < 2 or not (numeric or len(categories) <= min(MOST_CATEGORIES, len(given) - 1)):
                passed_over.append(name)
            else:
                kept.append(Attribute(name, () if numeric else tuple(natural_order(categories.values()))))
        return cls(tuple(kept), tuple(passed_over))

    @property
    def columns(self) -> list[str]:
        return [column for attribute in self.attributes for column in attribute.columns]

    @property
    def variable(self) -> Array:
        return np.repeat(np.arange(len(self.attributes)), [len(attribute.columns) for attribute in self.attributes])

    def attribute_of(self, column: int) -> Attribute:
        return self.attributes[int(self.variable[column])]

    def category_of(self, column: int) -> str:
        first = int(np.searchsorted(self.variable, self.variable[column]))
        return self.attribute_of(column).categories[column - first]

    def encode(self, table: pd.DataFrame) -> Array:
        table = table.reindex(columns=[attribute.name for attribute in self.attributes])
        return np.hstack(
            [np.zeros((len(table), 0)), *(attribute.encode(table[attribute.name]) for attribute in self.attributes)]
        )


@dataclass(frozen=True)
class SiteAttributes:
    """Encoded, with a row for each of the experiment's sites."""

    encoding: Encoding
    values: Array
    table: pd.DataFrame
    """As text."""

    @classmethod
    def of(cls, study: Study) -> "SiteAttributes":
        table = study.sites.attributes.reindex(study.experiment.sites.index)
        encoding = Encoding.of(table)
        return cls(encoding, encoding.encode(table), table)

    def outside(self, sites: Array, values: Array) -> dict[str, Array]:
        """For each attribute, which rows of these encoded values lie beyond the range of these sites."""
        covered = self.values[sites]
        is_beyond = (values < np.fmin.reduce(covered)) | (values > np.fmax.reduce(covered))
        found = {}
        for number, attribute in enumerate(self.encoding.attributes):
            own = self.encoding.variable == number
            is_unheard_of = (values[:, own].sum(axis=1) == 0) & bool(attribute.categories)
            found[attribute.name] = is_beyond[:, own].any(axis=1) | is_unheard_of
        return found


def is_a_coordinate(name: str) -> bool:
    return any(find_attribute([name], usual) for names in _COORDINATES.values() for usual in names)


def coordinate_texts(table: pd.DataFrame) -> pd.DataFrame:
    found = pd.DataFrame(None, index=table.index, columns=list(_COORDINATES), dtype=object)
    for axis, names in _COORDINATES.items():
        if columns := [column for name in names if (column := find_attribute(list(table.columns), name))]:
            found[axis] = table[columns[0]]
    return found


def coordinates(table: pd.DataFrame) -> pd.DataFrame:
    """Latitude and longitude for each row of attributes. NaN where either is lacking or impossible."""
    found: pd.DataFrame = coordinate_texts(table).apply(pd.to_numeric, errors="coerce").astype(float)
    found[~((found["latitude"].abs() <= 90) & (found["longitude"].abs() <= 360))] = np.nan
    return found.reset_index(drop=True)
