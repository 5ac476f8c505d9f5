"""Works out each row's treatment from the treatment column and the factors."""

from dataclasses import replace

import numpy as np
import pandas as pd

from recdom_db.intake import labels
from recdom_db.intake.headers import matching
from recdom_db.intake.numbers import State
from recdom_db.intake.records import Field, Records
from recdom_db.model.arrays import Array
from recdom_db.model.options import ImportOptions


def with_treatments(records: Records, trial: Array, options: ImportOptions) -> Records:
    """Factors that tell one treatment's plots apart become part of it, so that they are never pooled."""
    fields, found = dict(records.fields), dict(records.labels)
    named = found.get("treatment")
    for key, each in records.fields.items():
        if each.use == "possible factor":
            splits = named is not None and labels.varies_within(labels.group_ids(trial, named), each.text).any()
            fields[key] = replace(each, use="factor" if splits or named is None else "")
    for key, each in fields.items():
        if each.use == "factor":
            fields[key] = replace(each, text=_levels(each), state=np.zeros_like(each.state))
    factors = [each for each in fields.values() if each.use == "factor"]
    if factors and named is not None and _crossed(named, factors):
        own = records.headers["treatment"]
        nothing = np.full(len(named), np.nan)
        factors.insert(0, Field(own, own, "", "factor", named, nothing, np.zeros(len(named), np.int8)))
        fields = {"treatment": factors[0], **fields}
        named = None
    if factors and named is None:
        found["treatment"] = labels.combined([each.text for each in factors], lambda *levels: _name(factors, levels))
    headers = [each.header for each in factors]
    if whole := [
        factors[headers.index(header)].text for name in options.whole_plot if (header := matching(name, headers))
    ]:
        found["whole_plot"] = labels.combined(whole, lambda *levels: " ".join(levels).strip())
    return replace(records, labels=found, fields=fields)


def _levels(factor: Field) -> pd.Categorical:
    """A rate is the same level whether it is typed 7.5 or 7,5. Words such as none or - are levels too."""
    numbers = dict(
        zip(
            *(part[labels.first_rows(labels.group_ids(factor.text))] for part in (factor.text, factor.number)),
            strict=True,
        )
    )
    is_rate = not (factor.state == State.TEXT).any()

    def level(text: str) -> str:
        number = numbers.get(text, np.nan)
        return (
            "" if text == "NA" else f"{number:.12g}" if is_rate and np.isfinite(number) and not text.isdigit() else text
        )

    return labels.recoded(factor.text, level)


def _crossed(named: pd.Categorical, factors: list[Field]) -> bool:
    """A factor that varies within most treatments is crossed with them. Within a few, it is a slip, caught later."""
    groups = labels.group_ids(named)
    return any(labels.varies_within(groups, each.text).mean() > 0.5 for each in factors)


def _name(factors: list[Field], levels: tuple[str, ...]) -> str:
    """A bare number says nothing, so it follows its factor's name."""
    parts = zip(factors, levels, strict=True)
    return " / ".join(f"{each.name} {level}" if level[:1].isdigit() else level for each, level in parts if level)
