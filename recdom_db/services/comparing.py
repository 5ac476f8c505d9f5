"""Several methods on the same data: their groupings, how far they agree, and how each validates."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from recdom_db.model.errors import RecdomError
from recdom_db.model.options import CompareOptions
from recdom_db.model.result import Grid, Result, Shown, Table
from recdom_db.services.domain_tables import spelled
from recdom_db.services.groups import Season, group_seasons
from recdom_db.services.profiling import compared_profiles, unit_labels
from recdom_db.services.settling import settled
from recdom_db.services.study import Study
from recdom_db.services.validating import LEVEL, Tested
from recdom_db.stats.cluster.agreement import adjusted_rand
from recdom_db.stats.inference import holm

USUAL = ("precision", "average", "complete", "within", "ward", "kmeans")


def compare(study: Study[CompareOptions]) -> Result:
    """A usual method that does not suit the data is passed over; one that was asked for is refused."""
    options, profiles = study.options, compared_profiles(study)
    asked = [*filter(None, [options.method]), *options.against]
    by_season: dict[str, dict[str, Season]] = {each.season: {} for each in profiles}
    for method in dict.fromkeys(asked if options.against else [*asked, *USUAL]):
        try:
            for season in group_seasons(study.using(settled(replace(options, method=method))), profiles):
                by_season[season.label][method] = season
        except RecdomError as why:
            if method in asked:
                raise
            study.notes.append(f"Passed over: {why}")
    methods, pairs, members = [], [], []
    for label, found in by_season.items():
        partitions = {method: season.grouping.partition() for method, season in found.items()}
        agreement = {pair: adjusted_rand(*(partitions[method] for method in pair)) for pair in combinations(found, 2)}
        pairs += [(label, *pair, value) for pair, value in agreement.items()]
        distinct = {partitions[method].tobytes(): season for method, season in found.items()}
        scores = {partition: _against_error(season) for partition, season in distinct.items()}
        for method, season in found.items():
            others = [value for pair, value in agreement.items() if method in pair]
            methods.append(
                (
                    label,
                    method,
                    len(season.grouping.names),
                    int((season.grouping.labels < 0).sum()),
                    *scores[partitions[method].tobytes()],
                    np.mean(others) if others else np.nan,
                    spelled(season.grouping.labels, season.profiles.names),
                )
            )
        if found:
            labels = unit_labels(study, next(iter(found.values())).profiles)
            members.append(labels.assign(**{method: season.grouping.domains for method, season in found.items()}))
    if not methods:
        raise RecdomError(study.notes[-1])
    columns = ["season", "method", "domains", "ungrouped", "rejected", "mean_t_squared", "agreement", "grouping"]
    table = pd.DataFrame(methods, columns=columns)
    agreements = pd.DataFrame(pairs, columns=["season", "method_a", "method_b", "agreement"])
    return study.result(
        {
            "methods": Table("Each method's grouping", table),
            "agreement": Table(
                "Adjusted Rand index",
                agreements,
                Shown.IN_FILES,
                grid=Grid(("season", "method_a"), ("method_b",), "agreement"),
            ),
            "membership": Table("Each site's domain, by method", pd.concat(members), Shown.IN_FILES),
        },
        [
            f"The methods' mean agreement is {agreements['agreement'].mean():.2f}, where 1 is "
            "the same grouping and 0 is chance." * bool(pairs),
            '"rejected" counts the sites that differ from their domain by more than plot '
            "error. More groups always reject fewer.",
        ],
    )


def _against_error(season: Season) -> tuple[float, float]:
    """How many sites plot error rejects, and the mean squared t."""
    tests = Tested(season).against_error.values()
    if not tests:
        return np.nan, np.nan
    p = np.concatenate([own.p for _, own in tests])
    squares = np.concatenate([(differences.values / own.se).ravel() ** 2 for differences, own in tests])
    return (float((holm(p) < LEVEL).sum()), float(np.nanmean(squares))) if np.isfinite(p).any() else (np.nan, np.nan)
