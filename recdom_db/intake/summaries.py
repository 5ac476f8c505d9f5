"""Recognises the totals and statistics that people write around a table."""

import re

import numpy as np

from recdom_db.intake import labels
from recdom_db.intake.context import ImportContext
from recdom_db.intake.tables import Table
from recdom_db.intake.words import key_of
from recdom_db.model.labels import folded
from recdom_db.model.messages import plural, say

_TOTALS = {"mean", "means", "average", "total", "totals", "grandtotal", "grandmean", "subtotal", "sum"}
_TOTALS |= {"media", "promedio", "moyenne", "totalgeneral", "mediageneral", "mediageral"}
_TOTALS |= {"trialmean", "sitemean", "overallmean", "generalmean", "mediaensayo", "moyenneessai", "moyennegenerale"}
_STATISTICS = {"lsd", "lsd5", "cv", "sed", "sem", "dms", "ppds", "standarderror", "errorestandar", "erropadrao"}
_RULE = re.compile(r"[-=_`~*]{3,}")
_SUMMARY = say("a row of totals or other summaries")


def is_summary_header(header: str) -> bool:
    # "SE" counts only as a header: in a row it could be a treatment's name.
    return key_of(header) in _TOTALS | _STATISTICS | {"se", "rank", "rango", "rang"}


def without_summary_rows(table: Table, context: ImportContext) -> Table:
    """A row of totals has such a word as its block; or as another label, and then lacks one."""
    keys = [
        table.roles[role].cells
        for role in ("site", "season", "year", "treatment", "rep", "block")
        if role in table.roles
    ]
    if not keys:
        return table
    is_summary = np.any([labels.where(cells, lambda text: folded(text) in _TOTALS) for cells in keys], axis=0)
    if "treatment" in table.roles:
        is_summary |= labels.where(table.roles["treatment"].cells, lambda text: key_of(text) in _STATISTICS)
    if table.has_any("rep", "block") and is_summary.any():
        blocks = [table.roles[role].cells for role in ("rep", "block") if role in table.roles]
        is_no_block = [labels.where(cells, lambda text: folded(text) in _TOTALS) for cells in blocks]
        is_summary &= np.any([*is_no_block, *(~labels.where(cells, bool) for cells in keys)], axis=0)
    if (
        "site" in table.roles
        and (is_rule := labels.where(table.roles["site"].cells, lambda text: bool(_RULE.fullmatch(text)))).any()
    ):
        is_summary |= is_rule & (np.sum([labels.where(each.cells, bool) for each in table.columns], axis=0) == 1)
    if not is_summary.any():
        return table
    context.notes.append(
        plural(
            "{place}: passed over {count} row of totals or other summaries.",
            "{place}: passed over {count} rows of totals or other summaries.",
            is_summary.sum(),
            place=table.sheet.place,
        )
    )
    return table.without(is_summary, context.ledger, _SUMMARY)
