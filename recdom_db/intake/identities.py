"""Decides which labels are the same site or treatment: by another system's ids, and by the archive's aliases."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from recdom_db.intake import labels
from recdom_db.intake.faults import Faults
from recdom_db.intake.labels import Labels
from recdom_db.intake.records import Records
from recdom_db.model.labels import folded
from recdom_db.model.messages import command, say


class Alias(NamedTuple):
    name: str
    """That it stands for."""
    is_merged: bool
    """It was another spelling, and not a former name."""


def is_local_check(treatment: str) -> bool:
    """It is a different variety at every site, so its id says nothing."""
    return folded(treatment) == "localcheck"


def identified(records: Records) -> Records:
    """Where ids decide identity, gives each id one label."""
    found = dict(records.labels)
    codes = {}
    for role in ("site", "treatment"):
        ids = found.pop(f"{role} code", None)
        if ids is not None:
            names = _name_for_each_id(ids, found[role])
            found[role] = _renamed(ids, found[role], names)
            codes[role] = {name: code for code, name in names.items()}
    return replace(records, labels=found, codes=codes)


def _name_for_each_id(ids: Labels, names: Labels) -> dict[str, str]:
    """The first of its names in the alphabet, with the id added if that is blank or shared."""
    first = labels.first_rows(labels.group_ids(ids, names))
    spellings: dict[str, list[str]] = {}
    for code, name in zip(ids[first], names[first], strict=True):
        if code and not is_local_check(name):
            spellings.setdefault(code, []).append(name)
    chosen = {code: min(filter(None, spelt), default="") for code, spelt in spellings.items()}
    uses = Counter(chosen.values())
    return {code: name if name and uses[name] == 1 else f"{name} ({code})".strip() for code, name in chosen.items()}


def _renamed(ids: Labels, names: Labels, by_id: Mapping[str, str]) -> Labels:
    return labels.combined([ids, names], lambda code, name: name if is_local_check(name) else by_id.get(code, name))


def following_aliases(records: Records, role: str, aliases: Mapping[str, Alias], faults: Faults) -> Records:
    if not aliases or role not in records.labels:
        return records

    def followed(name: str) -> str:
        return aliases[name].name if name in aliases else name

    renamed = labels.recoded(records.labels[role], followed)
    _check_none_are_pooled(records, role, aliases, renamed, faults)
    codes = {followed(name): code for name, code in records.codes.get(role, {}).items()}
    return replace(records, labels={**records.labels, role: renamed}, codes={**records.codes, role: codes})


def _check_none_are_pooled(
    records: Records, role: str, aliases: Mapping[str, Alias], renamed: Labels, faults: Faults
) -> None:
    """Two labels in one season are two things, unless they were merged as two spellings and are never side by side."""
    given = records.labels[role]
    was_renamed = labels.where(given, lambda name: name in aliases and not aliases[name].is_merged)
    beside = ("season", "trial") if role == "site" else ("site", "season", "trial", "rep", "block")
    is_pooled = labels.varies_within(labels.group_ids(renamed, *map(records.label, beside)), given)
    is_pooled |= labels.varies_within(labels.group_ids(renamed, records.label("season")), given) & was_renamed
    is_pooled &= labels.where(given, aliases.__contains__)
    for name in given[is_pooled].unique():
        experiment = records.label("experiment")[0] if role == "treatment" else None
        problem = say(
            'the archive knows "{name}" as an old name of "{stored}", but here that would make two labels one. If they '
            "are two things, use: {command}. If they are one, spell them alike.",
            name=name,
            stored=aliases[name].name,
            command=command("aliases", experiment, drop=name) if experiment else command("aliases", drop=name),
        )
        faults.add(records.rows, is_pooled & (given == name), records.headers.get(role, ""), problem)
