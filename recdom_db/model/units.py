"""Units in headers, and the conversions between them that are exact."""

import re

_MASS = {"g": 1e-3, "kg": 1.0, "q": 100.0, "dt": 100.0, "t": 1e3, "mg": 1e3, "tonne": 1e3, "tonnes": 1e3}
_AREA = {"ha": 1.0, "m2": 1e-4}
_SIZES = {f"{mass}/{area}": ("yield", kg / ha) for mass, kg in _MASS.items() for area, ha in _AREA.items()}
_SIZES |= {f"{mass}/plot": ("plot weight", _MASS[mass]) for mass in ("g", "kg")}
_SIZES |= {mass: ("weight", _MASS[mass]) for mass in ("g", "kg", "t")}
_SIZES |= {"mm": ("length", 1e-3), "cm": ("length", 1e-2), "m": ("length", 1.0)}
del _SIZES["mg/m2"]  # "Mg" is megagrams only by the hectare.

UNIT = r"(?:[kM]?g|t|q|dt)(?:/(?:ha|plot|m2|m²))?|[mc]?m|masl|days|°C|%"
"""A pattern for the units that can stand alone, below a header or after a number."""
_BRACKETED = re.compile(r"(.+?)[\s_]*[(\[]([^()\[\]]+)[)\]]")
_SUFFIXED = re.compile(r"(.+?)[\s_,]+((?:kg|t|q|g|dt)[/_ ]?(?:ha|m2|plot)|kg|cm|mm|%)", re.IGNORECASE)


def split_unit(header: str) -> tuple[str, str]:
    """ "Yield (t/ha)" and "yield_t_ha" are a name and the unit t/ha."""
    if found := _BRACKETED.fullmatch(header):
        return found[1], found[2].strip()
    if found := _SUFFIXED.fullmatch(header):
        return found[1], _spelt(found[2])
    return header, ""


def conversion(unit: str, into: str) -> float | None:
    """What to multiply by, or None where there is no exact answer. No unit is taken to be the same unit."""
    if not unit or not into or _spelt(unit) == _spelt(into):
        return 1.0
    if _spelt(unit) not in _SIZES or _spelt(into) not in _SIZES:
        return None
    quantity, size = _SIZES[_spelt(unit)]
    wanted_quantity, wanted_size = _SIZES[_spelt(into)]
    return size / wanted_size if quantity == wanted_quantity else None


def _spelt(unit: str) -> str:
    # Milligrams must not pass for megagrams once the case is gone.
    text = re.sub(r"^mg\b", "milligrams", unit).lower().replace("²", "2").replace("⁻¹", "-1").replace("^", "")
    return re.sub(r"[/_ .]*(?:per )?(ha|m2|plot)(?:-1)?$", r"/\1", text)
