"""Tables that come with a command and are not stored: the user's groups, and farms that are to be placed."""

from collections.abc import Container
from dataclasses import replace
from pathlib import Path

import pandas as pd

from recdom_db.analysis.omissions import Origin, OriginKind
from recdom_db.analysis.study import GroupTable, NewFarms
from recdom_db.model.choices import RowKind
from recdom_db.model.errors import InputError, RecdomError
from recdom_db.model.experiment import EVERYWHERE, Sites
from recdom_db.model.messages import Phrase, say
from recdom_db.model.options import GIVEN_IN_PYTHON, AnalysisOptions


def group_table(options: AnalysisOptions, sites: Sites, saved: Container[str]) -> GroupTable | None:
    """None unless `groups` is a DataFrame or a file. A saved analysis comes before a file of the same name."""
    groups = options.groups
    if isinstance(groups, pd.DataFrame):
        return GroupTable(Origin(OriginKind.LISTED), _group_rows(groups, sites, options))
    if groups is None or groups == EVERYWHERE or groups in saved or not _is_file(groups):
        return None
    return GroupTable(Origin(OriginKind.FILE, Path(groups).name), _group_rows(Path(groups), sites, options))


def _is_file(text: str) -> bool:
    try:
        return Path(text).is_file()
    except (OSError, ValueError):  # A long list of sites is no file name.
        return False


def _group_rows(source: Path | pd.DataFrame, sites: Sites, options: AnalysisOptions) -> pd.DataFrame:
    from recdom_db.intake.reader import read_groups

    rows = read_groups(source, options.for_reading())
    rows["site_id"] = rows["site"].map(dict(sites.ids))
    labels = [name for name in ("season", "trial") if name in rows and (rows[name] != "").any()]
    keys = ["site_id", *labels]
    is_known = rows["site_id"].notna()
    rows = rows[~is_known | ~rows.duplicated([*keys, "domain"])]
    twice = rows[rows["site_id"].notna() & rows.duplicated(keys)]
    if len(twice):
        fault = say("{place}: the site {site} is already in another domain. Keep it in one.")
        raise InputError([fault.given(place=place, site=site) for place, site in twice[["place", "site"]].to_numpy()])
    return rows[["site", *keys, "domain"]]


def new_farms(source: Path | pd.DataFrame, options: AnalysisOptions) -> tuple[NewFarms, list[Phrase]]:
    """With the notes on what was passed over in reading them."""
    from recdom_db.intake.reader import Known, read_files

    if isinstance(source, Path) and source.suffix.lower() in (".geojson", ".gpkg", ".shp"):
        raise RecdomError(say("Export the points of {path} as CSV, with their X and Y in degrees.", path=source))
    intake = read_files([source], replace(options.for_reading(), kind=RowKind.SITES), Known())
    farms = intake.datasets[0]
    attributes = farms.site_attributes.pivot(index="site", columns="name", values="value").reindex(list(farms.sites))
    return NewFarms(source.name if isinstance(source, Path) else GIVEN_IN_PYTHON, attributes), intake.notes
