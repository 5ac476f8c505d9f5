"""Places farms in the lasting domains: new ones by their attributes, and those with a trial by its results."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from recdom_db.model.arrays import Array
from recdom_db.model.errors import InputError, RecdomError
from recdom_db.model.options import AssignOptions, ImportOptions
from recdom_db.model.result import Result, Table
from recdom_db.model.wording import count, listing
from recdom_db.services.advising import BLANKET, Advice
from recdom_db.services.attributes import Encoding, find_attribute
from recdom_db.services.fitting import fit_trait
from recdom_db.services.lasting import Series
from recdom_db.services.study import Study
from recdom_db.services.verdict import Verdict
from recdom_db.stats.series.prediction import placement, predict

_COLUMNS = ["site", "domain", "confidence", "treatment", "outside", "basis", "note"]


def assign(study: Study[AssignOptions]) -> Result:
    options = study.options
    if options.sites is None and not options.site:
        raise RecdomError("Say what to place: --sites FILE for new farms, or --site NAME for a site that has a trial.")
    advice = Advice(Verdict(Series(_without_sites(study))))
    advised = advice.choices()
    rows = [*(_by_attributes(advice, options.sites) if options.sites else ()), *_by_results(advice, study)]
    table = pd.DataFrame(rows, columns=_COLUMNS).astype({"domain": object})
    table["treatment"] = table["domain"].map(advised).fillna(advised[BLANKET])
    outside = table["site"][table["outside"].eq(True)]
    sentences = [
        advice.verdict.sentences()[0],
        advice.description.sentence() * bool(options.sites),
        f"Placed {table['domain'].notna().sum():,} of "
        f"{count(len(table), 'site')}{'; the others get the blanket advice' * bool(table['domain'].isna().any())}.",
        f"Outside the range that the trials covered, so treat with care: {listing(outside)}." * bool(len(outside)),
    ]
    return study.result({"assignments": Table("Assignments", table), "key": advice.result.table("key")}, sentences)


def _without_sites(study: Study[AssignOptions]) -> Study[AssignOptions]:
    """A site that is to be placed by its results has no part in making the domains."""
    if not study.options.site:
        return study
    kept = ~study.experiment.trials["site_id"].isin([study.site_id(site) for site in study.options.site]).to_numpy()
    data = study.fitted.data
    others = {
        level: rows[kept[rows["trial"]]] for level in ("plots", "means", "effects") for rows in [getattr(data, level)]
    }
    return replace(study, fitted=fit_trait(replace(data, **others)))


def _by_results(advice: Advice, study: Study[AssignOptions]) -> list[dict[str, Any]]:
    if not study.options.site:
        return []
    domains, panel = advice.verdict.domains, advice.panel
    own = domains.of_rows(panel)
    prediction, shares = predict(panel, own), np.bincount(own[own >= 0]) / (own >= 0).sum()
    whole, rows = Series(study), []
    for site in study.options.site:
        chances, trials = shares, 0
        for season in whole.outcomes.seasons:
            columns = panel.columns_of(season)
            for values in season.values[
                study.experiment.trials["site_id"].to_numpy()[season.units] == study.stored.site_ids[site]
            ]:
                if np.isfinite(values[columns >= 0]).sum() >= season.least_shared:
                    chances, trials = (
                        placement(prediction, values[columns >= 0], columns[columns >= 0], season.relative, chances),
                        trials + 1,
                    )
        placed = {
            "domain": domains.names[chances.argmax()],
            "confidence": chances.max(),
            "basis": f"its results in {count(trials, 'trial')}",
        }
        rows.append(
            {"site": site, **(placed if trials else {"note": "its trials share too few treatments with the others"})}
        )
    return rows


def _by_attributes(advice: Advice, path: Path) -> list[dict[str, Any]]:
    description, key = advice.description, advice.description.useful_key
    encoding = description.surroundings.encoding
    needed = description.attributes_in(key) if key else []
    sites, values = _read_farms(path, encoding, needed)
    covered = description.surroundings.values[np.unique(advice.panel.sites)]
    beyond = (values < np.fmin.reduce(covered)) | (values > np.fmax.reduce(covered))
    strange, lacking = {}, {}
    for number, attribute in enumerate(encoding.attributes):
        if attribute.name in needed or not key:
            own = encoding.variable == number
            unheard_of = (values[:, own].sum(axis=1) == 0) & bool(attribute.categories)
            strange[attribute.name] = beyond[:, own].any(axis=1) | unheard_of
            lacking[attribute.name] = np.isnan(values[:, own].sum(axis=1))
    placings: list[dict[str, Any]] = [
        {"domain": description.names[rule.domain], "confidence": rule.confidence, "basis": description.wording(rule)}
        for rule in (key.rules if key else ())
    ]
    placings.append(
        {"domain": description.names[0], "basis": "there is one domain"} if len(description.names) == 1 else {}
    )
    rows = []
    for at, rule in enumerate(key.place(values) if key else np.full(len(sites), -1)):
        outside = [name for name, flags in strange.items() if flags[at]]
        note = f"{listing(outside)} beyond the trials' range" if outside else ""
        if key and rule < 0:
            note = f"no usable value of {listing(name for name, flags in lacking.items() if flags[at])}"
        rows.append({"site": sites[at], "outside": bool(outside), "note": note, **placings[rule]})
    return rows


def _read_farms(path: Path, encoding: Encoding, needed: list[str]) -> tuple[Sequence[str], Array]:
    from recdom_db.intake.reader import Known, read_files

    farms = read_files([path], ImportOptions(kind="sites"), Known()).datasets[0]
    table = farms.site_attributes.pivot(index="site", columns="name", values="value").reindex(farms.sites)
    given = {each.name: find_attribute(list(table.columns), each.name) for each in encoding.attributes}
    if lacking := [name for name in needed if given[name] is None]:
        raise InputError(
            f"{path.name} has no values of {listing(lacking)}, which the key needs. Add a column for each."
        )
    known = {name: table[column] for name, column in given.items() if column}
    return farms.sites, encoding.encode(pd.DataFrame(known, index=table.index, dtype=object))
