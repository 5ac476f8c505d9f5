"""Keeps the price and the costs that vary: for all sites, for a zone, or for one site."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from recdom_db.analysis.attributes import require_attribute
from recdom_db.analysis.price_lists import typed_prices
from recdom_db.analysis.trials.traits import find_trait
from recdom_db.curation.changes import change
from recdom_db.model.codes import Action, Thing
from recdom_db.model.costs import USUAL_TERMS, Costs, PriceList
from recdom_db.model.errors import RecdomError, unknown
from recdom_db.model.experiment import Experiment
from recdom_db.model.messages import say
from recdom_db.model.options import CostOptions, pairs
from recdom_db.model.refusals import Refusal, Why
from recdom_db.store.costs import ITEM_COLUMNS, PLACE_COLUMNS, read_costs
from recdom_db.store.experiment import read_attributes, read_experiment, site_ids
from recdom_db.store.journal import Change
from recdom_db.store.session import Session

_Row = dict[str, object]


@dataclass(frozen=True)
class StoredCosts:
    experiment: Experiment
    costs: Costs


def costs(session: Session, name: str | None, options: CostOptions) -> StoredCosts:
    """Stores whatever is given, and returns all that is stored."""
    experiment = read_experiment(session, name)
    if options.settings():
        with change(session, Action.COSTS) as record:
            store = _store_local if options.site or options.where else _store_general
            store(record, experiment, options)
            record.summary = str(say("prices and costs of {experiment}.", experiment=experiment.name))
    return StoredCosts(experiment, read_costs(session, experiment))


def _store_general(record: Change, experiment: Experiment, options: CostOptions) -> None:
    typed = typed_prices(experiment, options.trait, options)
    if options.clear:
        for table in ("price", "factor_cost", "local_cost"):
            record.delete(table, record.session.rows(table, experiment_id=experiment.id))
        record.delete("treatment_cost", record.session.rows("treatment_cost", treatment_id=experiment.treatments["id"]))
    if options.terms:
        trait = find_trait(experiment, options.trait).name
        values = read_costs(record.session, experiment).terms_of(trait) | options.terms
        if "price" not in values:
            raise Refusal(Why.NO_PRICE)
        record.put("price", experiment_id=experiment.id, trait=trait, **values)
    for treatment, amount in typed.of_treatments.items():
        record.put("treatment_cost", treatment_id=treatment, amount=amount)
    for (factor, level), amount in typed.of_levels.items():
        record.put("factor_cost", experiment_id=experiment.id, factor=factor, level=level, amount=amount)


def _store_local(record: Change, experiment: Experiment, options: CostOptions) -> None:
    session = record.session
    typed = typed_prices(experiment, options.trait, options)
    stored = read_costs(session, experiment)
    if options.terms.keys() & USUAL_TERMS:
        raise RecdomError(say("The adjustment and the minimum return hold for all sites. Store them by themselves."))
    if typed.prices.keys() - stored.general.prices.keys():
        raise RecdomError(say("First store a --price for all sites. It holds wherever there is no other."))
    if not (typed or options.clear):
        raise RecdomError(say("Give a price or a cost to store for those sites, or --clear to remove theirs."))
    rows = session.rows("local_cost", experiment_id=experiment.id)
    places = [*_sites(session, experiment, options), *_zones(session, experiment, options, stored)]
    items = list(_items(typed))
    is_replaced = _matches(rows, places, PLACE_COLUMNS) & (options.clear | _matches(rows, items, ITEM_COLUMNS))
    record.delete("local_cost", rows[is_replaced])
    new = pd.DataFrame(
        [place | item for place in places for item in items], columns=[*PLACE_COLUMNS, *ITEM_COLUMNS, "amount"]
    )
    record.create("local_cost", new.drop_duplicates().assign(experiment_id=experiment.id))


def _matches(rows: pd.DataFrame, wanted: list[_Row], columns: list[str]) -> pd.Series:
    keys = {tuple(each.get(name) for name in columns) for each in wanted}
    own = rows[columns].astype(object)
    return pd.Series([tuple(row) in keys for row in own.where(own.notna(), None).to_numpy()], rows.index, bool)


def _items(typed: PriceList) -> Iterator[_Row]:
    for trait, amount in typed.prices.items():
        yield {"trait": trait, "amount": amount}
    for treatment, amount in typed.of_treatments.items():
        yield {"treatment_id": treatment, "amount": amount}
    for (factor, level), amount in typed.of_levels.items():
        yield {"factor": factor, "level": level, "amount": amount}


def _sites(session: Session, experiment: Experiment, options: CostOptions) -> Iterator[_Row]:
    ids = site_ids(session)
    for name in options.site:
        if ids.get(name) not in experiment.sites.index:
            raise unknown(Thing.SITE, name, experiment.sites, experiment.name)
        yield {"site_id": ids[name]}


def _zones(session: Session, experiment: Experiment, options: CostOptions, stored: Costs) -> Iterator[_Row]:
    """All are by one attribute, or a site could be in two."""
    table = read_attributes(session, "site", experiment.sites.index)
    used = stored.zone_attribute
    for text in options.where:
        ((asked, zone),) = pairs([text], "--where", "ATTRIBUTE=VALUE").items()
        attribute = require_attribute(list(table.columns), asked)
        if used not in (None, attribute):
            raise RecdomError(
                say(
                    "Prices already differ by {used}, and a site can be in only one zone. Use {used}, or --site.",
                    used=used,
                )
            )
        if zone not in {*table[attribute], *stored.zones}:
            raise unknown(Thing.ZONE, zone, table[attribute].dropna().unique(), attribute)
        used = attribute
        yield {"attribute": attribute, "zone": zone}


def move_local_costs(record: Change, link: str, gone: int, kept: int) -> bool:
    """For a merge: moves those that the site or treatment kept lacks. Returns whether the two disagree."""
    ours = record.session.rows("local_cost", **{link: gone})
    theirs = record.session.rows("local_cost", **{link: kept})
    key = [name for name in ("experiment_id", *PLACE_COLUMNS, *ITEM_COLUMNS) if name != link]
    both = pd.concat([theirs, ours])
    is_there = both.duplicated(key).to_numpy()[len(theirs) :]
    agrees = both.duplicated([*key, "amount"]).to_numpy()[len(theirs) :]
    record.update("local_cost", ours[~is_there], **{link: kept})
    record.delete("local_cost", ours[is_there])
    return bool((is_there & ~agrees).any())
