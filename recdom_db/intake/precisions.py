"""Finds the standard errors and replication of means, where their headers say so only beside a mean."""

from dataclasses import replace

import numpy as np

from recdom_db.intake import labels
from recdom_db.intake.tables import Column, Table
from recdom_db.intake.words import ROLES, key_of
from recdom_db.model.units import split_unit

# Elsewhere, EP is ears per plant, and N is nitrogen even here.
_BESIDE_A_MEAN = {"se": ("EE", "ee", "EP", "ep", "E.E.", "E.P."), "reps": ("n",)}


def with_precisions(table: Table) -> Table:
    if not table.has_treatments or table.has_any("rep", "block", "plot", "value"):
        return table
    if not table.has_any("mean", "se", "trait") and (pairs := _pairs(table)):
        table = _with_a_row_for_each_trait(table, pairs)
    for role, headers in _BESIDE_A_MEAN.items() if table.has_any("mean", "se") else ():
        found = [column for column in table.others if column.header in headers and not column.use]
        if found and role not in table.roles:
            others = [column for column in table.others if column is not found[0]]
            table = replace(table, roles=table.roles | {role: found[0]}, others=others)
    return table


def _pairs(table: Table) -> list[tuple[Column, Column]]:
    """Each column of means that has one of standard errors, as yield has yield_se."""
    free = {key_of(column.header): column for column in table.others if not column.use}
    return [
        (means, free[key])
        for name, means in free.items()
        for word in ROLES["se"].split()
        for key in (name + word, word + name)
        if key in free and split_unit(free[key].header)[1] in ("", split_unit(means.header)[1])
    ]


def _with_a_row_for_each_trait(table: Table, pairs: list[tuple[Column, Column]]) -> Table:
    size = len(table.rows)
    paired = {column.header for pair in pairs for column in pair}
    narrow = replace(table, others=[column for column in table.others if column.header not in paired])
    long = narrow.take(np.tile(np.arange(size), len(pairs)))
    traits = labels.from_codes(np.arange(len(pairs)).repeat(size), [means.header for means, _ in pairs])
    long.roles["trait"] = Column("(the headers)", traits, "trait")
    long.roles["mean"] = Column.stacked([means for means, _ in pairs], "mean")
    long.roles["se"] = Column.stacked([errors for _, errors in pairs], "se")
    return long
