"""Strip trials, whose rows have the treated strip and the control side by side, as TRT_Yld and CTR_Yld."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from recdom_db.intake import labels
from recdom_db.intake.ledger import NOWHERE
from recdom_db.intake.tables import Column, Table
from recdom_db.model.errors import InputError
from recdom_db.model.labels import folded
from recdom_db.model.messages import listed, say
from recdom_db.model.options import ImportOptions
from recdom_db.model.units import split_unit

_CONTROL = r"ctrl?|control|check|utc|untreated"
_STRIP = rf"(?P<strip>(?:trt|treated|treatment)\d*|{_CONTROL})"
_HEADERS = [
    re.compile(each, re.IGNORECASE) for each in (rf"{_STRIP}([ _.-]+(?P<trait>.+))?", rf"(?P<trait>.+?)[ _.-]+{_STRIP}")
]

_Strips = dict[str, dict[str, Column]]
"""By trait, and then by strip."""


def with_a_row_for_each_strip(table: Table, options: ImportOptions) -> Table:
    """Each row of the file is a block, and the control is the check. Any other table stays as it is."""
    if table.has_treatments or options.kind not in (None, "plots") or not (traits := _strips(table, options)):
        return table
    table = _with_sites_and_blocks(table, options)
    size = len(table.rows)
    names = {folded(strip): strip for own in traits.values() for strip in own}
    gone = {column.header for own in traits.values() for column in own.values()}
    narrow = replace(table, others=[column for column in table.others if column.header not in gone])
    long = narrow.take(np.tile(np.arange(size), len(names)))
    treatments = labels.from_codes(np.arange(len(names)).repeat(size), list(names.values()))
    long.roles["treatment"] = Column("(the headers)", treatments, "treatment")
    marks = labels.recoded(treatments, lambda strip: "check" if _is_control(strip) else "")
    long.roles["entry_type"] = Column("(the control)", marks, "entry_type")
    for own in traits.values():
        by_key = {folded(strip): column for strip, column in own.items()}
        cells = [by_key[key].cells if key in by_key else labels.constant("", size) for key in names]
        origins = [by_key[key].origins if key in by_key else np.full(size, NOWHERE) for key in names]
        first = next(iter(own.values()))
        header = " / ".join(column.header for column in own.values())
        long.others.append(
            replace(first, header=header, cells=labels.stacked(cells), use="yield", sources=np.concatenate(origins))
        )
    return long


def _is_control(strip: str) -> bool:
    return bool(re.fullmatch(_CONTROL, strip, re.IGNORECASE))


def _strips(table: Table, options: ImportOptions) -> _Strips:
    """The traits that have both a control and a treated strip. Each column is named for its trait."""
    found: _Strips = {}
    for column in (each for each in table.others if each.use in ("", "trait")):
        subject, unit = split_unit(column.name)
        if parts := next(filter(None, (pattern.fullmatch(subject) for pattern in _HEADERS)), None):
            trait = parts["trait"] or options.trait_name or "yield"
            found.setdefault(folded(trait), {})[parts["strip"]] = replace(
                column, name=f"{trait} ({unit})" if unit else trait
            )
    paired = {trait: own for trait, own in found.items() if set(map(_is_control, own)) == {True, False}}
    for own in paired.values():
        if len({folded(column.name) for column in own.values()}) > 1:
            problem = say("{place}: the strips {headers} are in different units. Give them in one.")
            raise InputError(
                problem.given(place=table.sheet.place, headers=listed(each.header for each in own.values()))
            )
    return paired


def _with_sites_and_blocks(table: Table, options: ImportOptions) -> Table:
    """A network of strip trials calls each farm a trial."""
    roles = dict(table.roles)
    if "site" not in roles and not options.site:
        if "trial" not in roles:
            problem = say(
                "{place} has strips side by side, but no column of farms. Name it with --column site=HEADER or, if all "
                "rows are of one farm, give --site NAME."
            )
            raise InputError(problem.given(place=table.sheet.place))
        roles["site"] = replace(roles.pop("trial"), name="site")
    if not table.has_any("rep", "block"):
        keys = [roles[role].cells for role in ("experiment", "site", "season", "year", "trial") if role in roles]
        trial = pd.Series(labels.group_ids(*keys) if keys else np.zeros(len(table.rows), int))
        numbers = trial.groupby(trial).cumcount().to_numpy()
        counted = labels.from_codes(numbers, [str(each + 1) for each in range(numbers.max(initial=0) + 1)])
        roles["block"] = roles.pop("plot", Column("(the rows)", counted, "block"))
    ignored = [*table.ignored, roles.pop("plot")] if "plot" in roles else table.ignored
    return replace(table, roles=roles, ignored=ignored)
