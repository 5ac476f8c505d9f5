"""The units in which sites are described, and the conversions between them that are exact.

They are apart from those of traits, which convert by a factor alone and whose stored names must not change.
"""

import math
import re
import unicodedata
from dataclasses import dataclass

from recdom_db.model.units import conversion, split_unit

_FOOT = 0.3048
_ACRE = 43_560 * _FOOT**2
_POUND = 0.45359237


@dataclass(frozen=True)
class _Unit:
    quantity: str
    size: float
    zero: float = 0.0
    """What it reads at the quantity's zero, as 32 °F at 0 °C."""


_SPELLINGS = {
    "m masl mamsl msnm metre metres meter meters": _Unit("length", 1),
    "km": _Unit("length", 1000),
    "cm": _Unit("length", 0.01),
    "mm": _Unit("length", 0.001),
    "ft feet foot ftasl fasl": _Unit("length", _FOOT),
    "in inch inches": _Unit("length", _FOOT / 12),
    "mi mile miles": _Unit("length", 5280 * _FOOT),
    "mm/yr mm/year": _Unit("yearly depth", 1),
    "in/yr in/year inches/year": _Unit("yearly depth", 25.4),
    "c degc celsius": _Unit("temperature", 1),
    "f degf fahrenheit": _Unit("temperature", 5 / 9, zero=32),
    "% pct percent g/100g dag/kg": _Unit("share", 1e-2),
    "g/kg mg/g ‰": _Unit("share", 1e-3),
    "ppm mg/kg μg/g ug/g": _Unit("share", 1e-6),
    "mg/l mg/dm3": _Unit("mass in a volume", 1),
    "m2": _Unit("area", 1),
    "ha hectare hectares": _Unit("area", 1e4),
    "km2": _Unit("area", 1e6),
    "ac acre acres": _Unit("area", _ACRE),
    "kg/ha": _Unit("rate", 1),
    "t/ha": _Unit("rate", 1000),
    "lb/ac lb/acre lbs/ac lbs/acre": _Unit("rate", _POUND / _ACRE * 1e4),
    "cmol/kg cmolc/kg cmol+/kg meq/100g": _Unit("charge", 1),
    "mmolc/kg": _Unit("charge", 0.1),
    "ds/m mmho/cm mmhos/cm": _Unit("conductivity", 1),
    "μs/cm us/cm": _Unit("conductivity", 1e-3),
    "° deg degrees decimaldegrees": _Unit("angle", 1),
}
_UNITS = {spelling: unit for spellings, unit in _SPELLINGS.items() for spelling in spellings.split()}
_NARROW_BRACKETS = str.maketrans("（）［］", "()[]")
_ENDING = re.compile(r"(.+?)[\s_,]+(m|masl|km|ft|feet|in|inches|ha|acres?|ppm|[°º][CF])", re.IGNORECASE)
_CELL = re.compile(r"([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?) ?(.*)", re.ASCII)
# A difference or a sum of temperatures has no zero to move, so the formula for a temperature would be wrong for it.
_NOT_A_LEVEL = re.compile(r"range|amplitude|diff|anomal|sum(?!mer)|gdd|degree.?day|heat.?unit", re.IGNORECASE)


@dataclass(frozen=True)
class Header:
    """An attribute's name, as "altitude (m)" or "altitude_ft". What is in brackets may be no unit, as in pH (KCl)."""

    subject: str
    unit: str

    @classmethod
    def of(cls, name: str) -> "Header":
        subject, unit = split_unit(name.translate(_NARROW_BRACKETS))
        found = None if unit else _ENDING.fullmatch(name)
        return cls(found[1], found[2]) if found else cls(subject, unit)

    @property
    def has_known_unit(self) -> bool:
        return _spelt(self.unit) in _UNITS

    def is_in(self, unit: str) -> bool:
        """Whether numbers in that unit need no change. No unit is taken to be this one."""
        return not unit or self.converted(1, unit) == 1

    def takes(self, unit: str) -> bool:
        return self.converted(1, unit) is not None

    def converted(self, number: float, unit: str) -> float | None:
        """A number in that unit, in this one. None where there is no exact answer."""
        if not unit or unit.casefold() == self.unit.casefold():
            return number
        given = _UNITS.get(_spelt(unit))
        wanted = _UNITS.get(_spelt(self.unit))
        if given is None or wanted is None:
            factor = conversion(unit, self.unit) if self.unit else None
            return None if factor is None else number * factor
        if given.quantity != wanted.quantity or (given.zero != wanted.zero and _NOT_A_LEVEL.search(self.subject)):
            return None
        # Fewer digits than a float has, so that 68 °F is 20 °C and not a hair more, which a cut at 20 would notice.
        return float(f"{(number - given.zero) * given.size / wanted.size + wanted.zero:.12g}")

    def cell(self, text: str, unit: str) -> str | None:
        """A cell of a column in that unit, as a number in this one; None if it is no plain number.

        A unit in the cell, as in "2297 ft", comes before the column's. "2,297 ft" could be two numbers, and is none.
        """
        found = _CELL.fullmatch(text.strip())
        number = self.converted(float(found[1]), found[2] or unit) if found else None
        return f"{number:.15g}" if number is not None and math.isfinite(number) else None


def _spelt(unit: str) -> str:
    text = unicodedata.normalize("NFKC", unit.replace("º", "°")).casefold().replace("−", "-")
    text = re.sub(r"[ .·]+([a-z]+)\^?-1$| per ", lambda found: f"/{found[1] or ''}", text)
    return re.sub(r"[ .^]|°(?=.)", "", text)
