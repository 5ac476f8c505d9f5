"""The archive's overview: its experiments, sites, seasons and data quality, and its saved analyses."""

from collections.abc import Iterator

import pandas as pd

from recdom_db.curation.contents import Overview, TraitQuality
from recdom_db.model.labels import season_key
from recdom_db.model.messages import listed, plural, say
from recdom_db.model.release import VERSION
from recdom_db.views.contents import experiments_table, list_result, saved_result, saved_table
from recdom_db.views.frames import frame, frame_of
from recdom_db.views.result import Result, Table
from recdom_db.views.review.blocks import Block, Document, Listing, Paragraph, Section, omitted

_SITE_COLUMNS = 9


def overview_document(overview: Overview, title: str | None) -> Document:
    contents = overview.contents
    seasons = sorted({season for each in contents.experiments for season in each.seasons}, key=season_key, reverse=True)
    quality = {
        "traits": Table(say("Each trait's trials"), frame_of(TraitQuality, overview.traits)),
        "findings": Table(say("Suspect data"), _finding_rows(overview)),
        "seasons": Table(say("Seasons, the latest first"), _season_rows(overview, seasons)),
    }
    if contents.experiments:
        experiments: Block = Listing(experiments_table(contents), most=100)
    else:
        experiments = omitted(say("There is none yet; recdom import adds one."))
    sites = contents.sites.iloc[:, :_SITE_COLUMNS].sort_values("trials", ascending=False, kind="stable")
    sections = [
        Section(say("Experiments"), [experiments], opening=True),
        Section(say("Saved analyses"), [_saved(overview)]),
        Section(say("Data quality"), list(_quality(overview, quality["traits"], quality["findings"]))),
    ]
    if seasons:
        sections.append(Section(say("Seasons"), [Listing(quality["seasons"], most=30)]))
    if len(sites):
        sections.append(Section(say("Sites"), [Listing(Table(say("Sites, the most used first"), sites), most=30)]))
    facts = [
        plural("experiment", "experiments", len(contents.experiments)),
        plural("site", "sites", len(sites)),
        plural("season", "seasons", len(seasons)),
        plural("trial", "trials", sum(len(each.trials) for each in contents.experiments)),
    ]
    results = {"list": list_result(contents), "quality": Result(quality), "saved": saved_result(overview.saved)}
    return Document(
        title or say("The archive"), [say("Overview"), f"recdom {VERSION}"], facts, sections, results=results
    )


def _finding_rows(overview: Overview) -> pd.DataFrame:
    rows = []
    for check in overview.checks:
        for kind, sites in check.sites_by_kind().items():
            findings = sum(suspect.kind is kind for suspect in check.suspects)
            rows.append([check.experiment.name, kind, findings, listed(dict.fromkeys(sites), 6)])
    return frame(["experiment", "kind", "findings", "sites"], rows)


def _season_rows(overview: Overview, seasons: list[str]) -> pd.DataFrame:
    rows = []
    for season in seasons:
        sown = {
            each.name: list(each.trials["site"][each.trials["season"] == season])
            for each in overview.contents.experiments
            if season in each.seasons
        }
        sites = [site for own in sown.values() for site in own]
        rows.append([season, len(sites), len(set(sites)), listed(sown)])
    return frame(["season", "trials", "sites", "experiments"], rows)


def _saved(overview: Overview) -> Block:
    if not overview.saved:
        return omitted(
            say("No analysis is saved. recdom track --save NAME would keep one, and its finding would be shown here.")
        )
    columns = ["experiment", "name", "domains", "verdict", "error_ratio", "state", "saved"]
    return Listing(saved_table(overview.saved).showing(columns), most=60)


def _quality(overview: Overview, traits: Table, findings: Table) -> Iterator[Block]:
    yield Listing(traits, [say("The CV is the median over trials.")], most=100)
    if any(check.suspects for check in overview.checks):
        yield Listing(findings, [say("recdom check EXPERIMENT gives each finding, with its cure.")], most=60)
    else:
        yield Paragraph(say("The data check found nothing suspect."))
