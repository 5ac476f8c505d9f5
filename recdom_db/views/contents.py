"""`list`, `show`, `saved`, `history` and `costs`: what an archive holds."""

from collections.abc import Sequence

import pandas as pd

from recdom_db.curation.changes import History
from recdom_db.curation.contents import Contents, ExperimentContents
from recdom_db.curation.saved import SavedEntry
from recdom_db.model import counts
from recdom_db.model.codes import DesignName
from recdom_db.model.messages import Phrase, joined, listed, plural, say
from recdom_db.views.frames import frame, frame_of, worded
from recdom_db.views.phrases import span
from recdom_db.views.result import Result, Shown, Table

_PLOTS = say("plots")
_DATA = {
    DesignName.REPORTED_MEANS: say("means"),
    DesignName.REPORTED_EFFECTS: say("effects"),
    DesignName.NO_DATA: None,
    DesignName.EXCLUDED: None,
}


def list_result(contents: Contents) -> Result:
    sentence = say(
        "{archive} holds {experiments} and {sites}.",
        archive=contents.name,
        experiments=counts.experiments(len(contents.experiments)),
        sites=counts.sites(len(contents.sites)),
    )
    sites = Table(say("Sites"), contents.sites, Shown.IN_FILES)
    return Result({"experiments": experiments_table(contents), "sites": sites}, [sentence])


def experiments_table(contents: Contents) -> Table:
    rows = [
        [
            each.name,
            span(each.seasons),
            len(each.sites),
            len(each.trials),
            len(each.treatments),
            _kinds_of_data(contents.designs[each.name]),
            listed(each.traits["name"], 4),
        ]
        for each in contents.experiments
    ]
    columns = ["experiment", "seasons", "sites", "trials", "treatments", "data", "traits"]
    return Table(say("Experiments"), frame(columns, rows))


def _kinds_of_data(designs: Sequence[DesignName]) -> Phrase:
    return joined(dict.fromkeys(_DATA.get(design, _PLOTS) for design in designs), ", ")


def show_result(shown: ExperimentContents) -> Result:
    experiment = shown.experiment
    tables = {
        "seasons": Table(say("Seasons"), shown.seasons),
        "traits": Table(say("Traits"), shown.traits),
        "trials": Table(say("Trials"), worded(shown.trials, "design"), Shown.IN_FILES),
        "sites": Table(say("Sites"), shown.sites, Shown.IN_FILES),
        "treatments": Table(say("Treatments"), shown.treatments, Shown.IN_FILES),
        "definitions": Table(say("Definitions"), experiment.definitions[["name", "kind", "text"]]),
        "exclusions": Table(say("Exclusions"), shown.exclusions),
    }
    if experiment.levels.columns.empty:
        sentence = say("{experiment}: {trials} at {sites}, with {treatments}.")
    else:
        sentence = say("{experiment}: {trials} at {sites}, with {treatments}, made of {factors}.")
    sentences = [
        sentence.given(
            experiment=experiment.name,
            trials=counts.trials(len(shown.trials)),
            sites=counts.sites(len(shown.sites)),
            treatments=counts.treatments(len(shown.treatments)),
            factors=listed(experiment.levels.columns),
        )
    ]
    if len(fillers := experiment.treatment_names[experiment.is_filler]):
        sentences.append(plural("{names} is a filler.", "{names} are fillers.", len(fillers), names=listed(fillers)))
    if shown.plots is not None:
        tables["plots"] = Table(say("Plots"), shown.plots)
    elif shown.trials["plots"].any():
        sentences.append(say("For the plots, add --table plots."))
    return Result(tables, sentences)


def saved_result(entries: Sequence[SavedEntry]) -> Result:
    return Result({"saved": saved_table(entries)}, [] if entries else [say("Nothing is saved yet.")])


def saved_table(entries: Sequence[SavedEntry]) -> Table:
    rows = frame_of(SavedEntry, entries).rename(columns={"is_current": "state"})
    rows["state"] = pd.Series([say("current") if each.is_current else say("out of date") for each in entries])
    return Table(say("Saved analyses"), rows)


def history_result(history: History) -> Result:
    changes = Table(say("Changes, the latest first"), history.changes)
    return Result({"changes": changes, "files": Table(say("Imported files"), history.files, Shown.IN_FILES)})
