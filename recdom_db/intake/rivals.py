"""Checks the columns that were taken for the site and the treatment against any others that could be."""

import numpy as np

from recdom_db.intake import labels
from recdom_db.intake.labels import Labels
from recdom_db.intake.roles import named_roles
from recdom_db.intake.tables import Column, Table
from recdom_db.intake.words import key_of
from recdom_db.model.arrays import Array
from recdom_db.model.errors import InputError
from recdom_db.model.messages import Message, say
from recdom_db.model.options import ImportOptions


def check_roles_agree(table: Table, options: ImportOptions) -> None:
    """What the user or another program's layout has named is not questioned."""
    asked = named_roles(options).values()
    if table.layout.signature or "treatment" not in table.roles:
        return
    if "site" in table.roles and "site" not in asked:
        _check_site(table)
    if "treatment" not in asked and not any(column.use == "factor" for column in table.others):
        _check_treatment(table)


def _ids(table: Table, *roles: str) -> Array:
    return labels.group_ids(
        np.zeros(len(table.rows), int), *(table.roles[role].cells for role in roles if role in table.roles)
    )


def _decides(first: Labels | Array, second: Labels | Array, within: Array | None = None) -> bool:
    groups = labels.group_ids(first) if within is None else labels.group_ids(within, first)
    return not labels.varies_within(groups, second).any()


def _is_numbering(cells: Labels) -> bool:
    return all(text.removesuffix(".0").isdigit() for text in cells.unique())


def _rivals(table: Table, role: str) -> list[Column]:
    """Numbers that are given afresh each year say nothing against a column of names."""
    chosen = table.roles[role].cells
    keys = table.layout.headers_for(role)
    found = [
        each for each in table.others if not each.use and key_of(each.header) in keys and "" not in each.cells.unique()
    ]
    return [each for each in found if _is_numbering(chosen) or not _is_numbering(each.cells)]


def _stop(table: Table, problem: Message, role: str, rival: Column) -> None:
    raise InputError(problem.given(place=table.sheet.place, chosen=table.roles[role].header, rival=rival.header))


def _check_site(table: Table) -> None:
    site = table.roles["site"].cells
    for rival in _rivals(table, "site"):
        if not (_decides(site, rival.cells) or _decides(rival.cells, site)):
            problem = say(
                '{place}: "{chosen}" and "{rival}" could each be the site, but they disagree on which rows are of one '
                'place. Say which it is, with --column "site={rival}" or --column "site={chosen}". If it takes both, '
                "name the other as the trial."
            )
            _stop(table, problem, "site", rival)
    parts = [each for each in table.others if not each.use and _is_in_each_label(each.cells, site)]
    if parts and (season := _ids(table, "season", "year")).any() and _decides(site, season):
        for rival in parts:
            if not _decides(rival.cells, season) and _decides(rival.cells, site, season):
                problem = say(
                    '{place}: "{chosen}" seems to name a site in one season, and "{rival}" the site itself. Say which '
                    'is the site, with --column "site={rival}" or --column "site={chosen}".'
                )
                _stop(table, problem, "site", rival)


def _is_in_each_label(part: Labels, whole: Labels) -> bool:
    first = labels.first_rows(labels.group_ids(whole))
    if not all(
        own and own.casefold() in label.casefold() for own, label in zip(part[first], whole[first], strict=True)
    ):
        return False
    return _decides(whole, part) and len(part.unique()) > 1 and not _is_numbering(part)


def _check_treatment(table: Table) -> None:
    treatment = table.roles["treatment"].cells
    for rival in _rivals(table, "treatment"):
        trial = _ids(table, "experiment", "site", "season", "year", "trial")
        if _decides(trial, rival.cells) or _decides(treatment, rival.cells):
            continue
        if _decides(treatment, rival.cells, trial):
            if not _is_numbering(treatment) or not _decides(rival.cells, treatment, trial):
                continue
            problem = say(
                '{place}: "{chosen}" and "{rival}" could each be the treatment, but a number does not mean the same '
                'one in every trial. Say which it is, with --column "treatment={rival}" or '
                '--column "treatment={chosen}".'
            )
        else:
            problem = say(
                '{place}: "{chosen}" and "{rival}" could each be the treatment, and they differ within a trial. '
                'If both were compared, add --factor "{rival}". Otherwise say which it is, with '
                '--column "treatment={rival}" or --column "treatment={chosen}".'
            )
        _stop(table, problem, "treatment", rival)
