"""`validate`."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from recdom_db.analysis.domains.validation import DomainTest, Join, Merger, Validation
from recdom_db.model import counts
from recdom_db.model.codes import Unit, Untested
from recdom_db.model.experiment import TRIAL_COLUMNS
from recdom_db.model.messages import Phrase, plural, say
from recdom_db.views import domains
from recdom_db.views.frames import frame, frame_of, stacked, worded
from recdom_db.views.phrases import called, origin_of
from recdom_db.views.result import Result, Shown, Table
from recdom_db.views.study import result_of

_T_COLUMNS = [*TRIAL_COLUMNS, "domain", "term", "value", "prediction", "difference", "se", "t"]


def validate_result(validation: Validation) -> Result:
    study = validation.study
    unit = study.trait.unit
    tested = validation.seasons
    seasons = validation.groups.seasons
    tables = {
        "sites": sites_table(validation.sites, unit),
        "domains": Table(say("Each domain as a whole"), lambda: frame_of(DomainTest, validation.domains)),
        "t_classes": Table(
            say("The t-values by size, against what is expected"), lambda: _t_classes(validation), Shown.IN_FILES
        ),
        "t_values": Table(
            say("Each site's t-values"),
            lambda: stacked((rows for season in tested for rows in season.t_values()), _T_COLUMNS),
            Shown.unless_large(sum(season.profiles.values.size for season in seasons)),
            unit,
        ),
        "mergers": Table(
            say("Could two domains be merged?"),
            lambda: frame_of(Merger, (each for season in tested for each in season.mergers())),
        ),
        "joins": Table(
            say("Could a lone site join a domain?"),
            lambda: frame_of(Join, (each for season in tested for each in season.joins())),
        ),
        "centroids": domains.centroid_table(study, seasons),
        "profiles": domains.profiles_table(seasons, unit),
        "differences": domains.differences_table(seasons, unit),
    }
    if validation.groups.given:
        title = say("Your groups beside those that the data suggest")
        tables["comparison"] = Table(title, lambda: _suggestions(validation))
    elif any(season.grouping.alternatives for season in seasons):
        tables["alternatives"] = domains.alternatives_table(seasons)
    return result_of(study, validation.left_out, tables, lambda: validation_sentences(validation))


def sites_table(sites: pd.DataFrame, unit: str) -> Table:
    return Table(say("Each site against the others of its domain"), worded(sites, "note"), unit=unit)


def _t_classes(validation: Validation) -> pd.DataFrame:
    rows = []
    for each in (each for season in validation.seasons for each in season.t_classes()):
        size = say("{low:.2f} to {high:.2f}") if np.isfinite(each.high) else say("over {low:.2f}")
        limits = size.given(low=each.low, high=each.high)
        rows.append([each.season, each.domain, limits, each.count, each.percent, each.expected])
    return frame(["season", "domain", "t", "count", "percent", "expected"], rows)


def _suggestions(validation: Validation) -> pd.DataFrame:
    rows = []
    for each in filter(None, (season.suggestion() for season in validation.seasons)):
        grouping = each.found.grouping
        spelled = domains.spelled(grouping.labels, each.found.profiles.names)
        rows.append([each.found.label, len(grouping.names), each.agreement, each.moved, spelled])
    return frame(["season", "domains_found", "agreement", "moved", "grouping_found"], rows)


def validation_sentences(validation: Validation) -> Iterator[Phrase]:
    groups = validation.groups
    sites = validation.sites
    if tested := [domain for domain in validation.domains if domain.agrees or domain.differs]:
        yield plural(
            "The sites agree to within plot error in {agreeing} of {count} domain tested.",
            "The sites agree to within plot error in {agreeing} of {count} domains tested.",
            len(tested),
            agreeing=sum(domain.agrees for domain in tested),
        )
    if lacking := int((sites["note"] == Untested.NO_ERROR).sum()):
        yield say(
            "No test against plot error can be made for {trials} with no usable error mean square. "
            "Import one, with --reps for means, or use --error.",
            trials=counts.trials(lacking),
        )
    if sites["p_spread"].notna().any():
        yield _misfits(sites[sites["misfit"].fillna(False)], with_seasons=len(groups.seasons) > 1)
    yield from fairness_sentences(validation)


def fairness_sentences(validation: Validation) -> Iterator[Phrase]:
    groups = validation.groups
    if any(groups.were_found_on(season) and season.grouping.names for season in groups.seasons):
        yield say(
            "These groups were found on the same data that test them, so they look better than they are. "
            "Only other seasons can confirm them."
        )
    elif groups.given:
        yield say(
            "Tested: {origin}. The p-values are fair if the groups were drawn without sight of these results.",
            origin=origin_of(groups.given.origin),
        )


def _misfits(misfits: pd.DataFrame, with_seasons: bool) -> Phrase:
    if misfits.empty:
        return say("Allowing for the usual spread within a domain, every site fits its domain.")
    names = list(misfits["site"] + " (" + misfits["season"] + ")" if with_seasons else misfits["site"])
    return plural(
        "Allowing for the usual spread within a domain, {sites} does not fit.",
        "Allowing for the usual spread within a domain, {sites} do not fit.",
        len(names),
        sites=called(Unit.SITE, names),
    )
