"""Checks that every row has the labels that it needs, and that a slip in one has not made a false trial."""

import unicodedata

import numpy as np
import pandas as pd

from recdom_db.intake import labels
from recdom_db.intake.faults import Faults
from recdom_db.intake.records import Records
from recdom_db.model.arrays import Array
from recdom_db.model.messages import say


def check_labels_are_filled(records: Records, faults: Faults) -> None:
    problems = {
        "site": say("the site is empty. Fill it in on every row, or delete the row."),
        "season": say("the season is empty. Fill it in on every row, or delete the row."),
        "treatment": say("the treatment is empty. Fill it in on every row, or delete the row."),
    }
    for role, problem in problems.items():
        if role not in records.labels:
            continue
        empty = ~labels.where(records.labels[role], bool)
        has_no_seasons = role == "season" and empty.all()
        if not has_no_seasons:
            faults.add(records.rows, empty, records.headers.get(role, ""), problem)


def check_no_trial_is_torn(records: Records, trial: Array, faults: Faults) -> None:
    """Two spellings of a site, each with some of a trial's plots, would be two false trials past merging."""
    site = records.label("site")
    plain = labels.recoded(site, lambda name: unicodedata.normalize("NFKC", name).casefold().rstrip(". "))
    if len(plain.unique()) == len(site.unique()):
        return
    whole = labels.group_ids(plain, records.label("season"), records.label("trial"))
    cell = labels.group_ids(whole, *(records.label(role) for role in ("rep", "block", "treatment")))
    overlapping = np.bincount(whole, labels.varies_within(cell, trial)) > 0
    sizes = pd.Series(np.bincount(trial)[trial])
    usual = sizes.groupby(whole).idxmax().to_numpy()[whole]
    faults.add(
        records.rows,
        (trial != trial[usual]) & ~overlapping[whole],
        records.headers["site"],
        lambda at: say(
            '"{site}" seems to be part of the trial at "{usual}". '
            "Spell them alike or, if they are two places, further apart.",
            site=site[at],
            usual=site[usual[at]],
        ),
    )
