"""Puts right a column that an earlier import took for the wrong thing: a trait, an attribute or a factor."""

from collections.abc import Collection, Mapping

import pandas as pd

from recdom_db.curation.importing.reconciling import Reconciler
from recdom_db.curation.rows import within
from recdom_db.model.arrays import Array
from recdom_db.model.errors import InputError
from recdom_db.model.messages import listed, say
from recdom_db.model.units import split_unit
from recdom_db.store.schema import FITTED_TABLES

_RESULTS = ("observation", "reported_mean", "reported_effect", "reported_error")


def drop_former_attributes(
    work: Reconciler, values: pd.DataFrame, owners: Mapping[str, Array], described: Collection[str]
) -> None:
    """An attribute goes if the file has that very value for its owner, as a trait of the same name.

    `values` has trait and value, and `owners` has their site, trial and treatment ids. `described` are the attributes
    that the file itself has.
    """
    traits = {name.casefold(): name for name in values["trait"].unique()}
    for owner, ids in owners.items():
        table = f"{owner}_attribute"
        link = f"{owner}_id"
        stored = work.change.session.rows(table, **{link: pd.unique(ids)})
        names = {name: traits.get(split_unit(name)[0].casefold()) for name in set(stored["name"]) - set(described)}
        stored = stored.assign(trait=stored["name"].map(names)).dropna(subset="trait")
        if stored.empty:
            continue
        stored["number"] = pd.to_numeric(stored["value"], errors="coerce")
        measured = pd.DataFrame({link: ids, "trait": values["trait"].to_numpy(), "number": values["value"].to_numpy()})
        if len(former := within(stored.dropna(subset="number"), measured, [link, "trait", "number"])):
            work.remove(table, former)
            note = say("{traits}: stored as an attribute before, and now as a trait.")
            work.notes.append(note.given(traits=listed(former["trait"].unique())))


def drop_former_factors(work: Reconciler, names: Collection[str], experiment: int) -> None:
    """Those named, and any whose levels have all become a trait's values."""
    session = work.change.session
    factors = session.rows("factor", experiment_id=experiment)
    if factors.empty:
        return
    treatments = session.rows("treatment", ["id"], experiment_id=experiment)["id"]
    with_levels = session.rows("treatment_attribute", ["name"], treatment_id=treatments)["name"]
    former = factors[factors["name"].isin(list(names)) | ~factors["name"].isin(with_levels)]
    work.change.delete("factor", former)
    if len(former):
        work.notes.append(say("{factors}: no longer a factor.", factors=listed(former["name"])))


def drop_former_traits(work: Reconciler, names: Collection[str], table: str, trials: Array, experiment: int) -> None:
    """In these trials. A trait with no value left anywhere goes too."""
    session = work.change.session
    traits = session.rows("trait", experiment_id=experiment)
    traits = traits[
        traits["name"].isin([each for each in traits["name"] if each.casefold() in map(str.casefold, names)])
    ]
    former = session.rows(table, trait_id=traits["id"], trial_id=trials)
    if former.empty:
        return
    if not work.replace:
        problem = say(
            "The archive has {traits} as a trait of these trials. To store it as this file has it, add --replace."
        )
        raise InputError(problem.given(traits=listed(traits["name"])))
    work.remove(table, former)
    _tidy(work, former, traits)
    work.notes.append(say("{traits}: no longer a trait of these trials.", traits=listed(traits["name"])))


def drop_former_labels(work: Reconciler, plots: pd.DataFrame, headers: Mapping[str, str], experiment: int) -> None:
    """A trait goes from a trial if it only repeats what the file now says of its plots, such as their rows."""
    session = work.change.session
    traits = session.rows("trait", experiment_id=experiment)
    for column, header in headers.items():
        own = traits[traits["name"].str.casefold() == split_unit(header)[0].casefold()]
        stored = session.rows("observation", trait_id=own["id"], trial_id=plots["trial_id"].unique())
        labels = stored[["trial_id", "no"]].merge(plots[["trial_id", "no", column]], how="left")[column]
        differs = stored["value"].notna() & (stored["value"] != pd.to_numeric(labels.astype(object), errors="coerce"))
        if len(former := stored[~stored["trial_id"].isin(stored["trial_id"][differs])]):
            work.change.delete("observation", former)  # It has moved, and so is not counted as removed.
            _tidy(work, former, own)
            work.notes.append(say("{header}: stored as a trait before, and now with the plots.", header=header))


def _tidy(work: Reconciler, former: pd.DataFrame, traits: pd.DataFrame) -> None:
    """Removes what hung on these former values."""
    session = work.change.session
    work.remove("sample", session.rows("sample", trait_id=traits["id"], trial_id=former["trial_id"].unique()))
    used = {
        number for each in _RESULTS for number in session.rows(each, ["trait_id"], trait_id=traits["id"])["trait_id"]
    }
    unused = traits[~traits["id"].isin(used)]
    for dependent in (*FITTED_TABLES, "exclusion"):
        work.change.delete(dependent, session.rows(dependent, trait_id=unused["id"]))
    work.change.delete("trait", unused)
