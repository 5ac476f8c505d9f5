"""Works out each row's treatment from the treatment column and the factors."""

from dataclasses import replace

import numpy as np

from recdom_db.intake import labels
from recdom_db.intake.fields import Field
from recdom_db.intake.labels import Labels
from recdom_db.intake.ledger import NOWHERE
from recdom_db.intake.numbers import State
from recdom_db.intake.records import Records


def with_treatments(records: Records) -> Records:
    """Factors that tell one treatment's plots apart become part of it, so that they are never pooled."""
    found = dict(records.labels)
    named = found.get("treatment")
    fields = {key: _settled(each, records) for key, each in records.fields.items()}
    factors = [each for each in fields.values() if each.use == "factor"]
    if named is not None and _crossed(named, factors):
        fields = {"treatment": _as_factor(named, records.headers["treatment"]), **fields}
        factors.insert(0, fields["treatment"])
        named = None
    if factors and named is None:
        found["treatment"] = labels.combined([each.text for each in factors], lambda *levels: _name(factors, levels))
    return replace(records, labels=found, fields=fields)


def _settled(field: Field, records: Records) -> Field:
    """A possible factor becomes one or not, and a factor's cells become its levels."""
    if field.use == "possible factor":
        field = replace(field, use="factor" if _tells_plots_apart(field, records) else "")
    if field.use == "factor":
        return replace(field, text=_levels(field), state=np.zeros_like(field.state))
    return field


def _tells_plots_apart(field: Field, records: Records) -> bool:
    if "treatment" not in records.labels:
        return True
    treatment_in_trial = labels.group_ids(records.trial_ids(), records.labels["treatment"])
    return bool(labels.varies_within(treatment_in_trial, field.text).any())


def _as_factor(treatment: Labels, header: str) -> Field:
    size = len(treatment)
    return Field(
        header, header, "", "factor", treatment, np.full(size, np.nan), np.zeros(size, np.int8), np.full(size, NOWHERE)
    )


def _levels(factor: Field) -> Labels:
    """A rate is the same level whether it is typed 7.5 or 7,5. Words such as none or - are levels too."""
    first = labels.first_rows(labels.group_ids(factor.text))
    numbers = dict(zip(factor.text[first], factor.number[first], strict=True))
    is_rate = not (factor.state == State.TEXT).any()

    def level(text: str) -> str:
        number = numbers.get(text, np.nan)
        if text == "NA":
            return ""
        if is_rate and np.isfinite(number) and not text.isdigit():
            return f"{number:.12g}"  # Fewer digits than a float has, so that a formula's rounding makes no new level.
        return text

    return labels.recoded(factor.text, level)


def _crossed(named: Labels, factors: list[Field]) -> bool:
    """A factor that varies within most treatments is crossed with them. Within a few, it is a slip, caught later."""
    if not factors:
        return False
    groups = labels.group_ids(named)
    return any(labels.varies_within(groups, each.text).mean() > 0.5 for each in factors)


def _name(factors: list[Field], levels: tuple[str, ...]) -> str:
    """A bare number says nothing, so it follows its factor's name."""
    parts = zip(factors, levels, strict=True)
    return " / ".join(f"{each.name} {level}" if level[:1].isdigit() else level for each, level in parts if level)
