"""The distances between sites, season by season."""

import numpy as np
import pandas as pd

from recdom_db.model.options import DistanceOptions
from recdom_db.model.profiles import Profiles
from recdom_db.model.result import Grid, Result, Table, stacked
from recdom_db.services.profiling import DESCRIPTIONS, chosen_profile, compared_profiles, unit_labels, unit_noun
from recdom_db.services.settling import measure_of
from recdom_db.services.study import Study
from recdom_db.stats.distance import distances as measures
from recdom_db.stats.distance.scaling import metric_of, scaled, term_weights

MOST_IN_PAIRS = 2000
_SEED = 1


def distances(study: Study[DistanceOptions]) -> Result:
    seasons, noun = compared_profiles(study), unit_noun(study.options)
    labels = [f"{name}_{side}" for side in "ab" for name in ([noun, "trial"] if noun == "site" else [noun])]
    table = stacked([_pairs(study, profiles) for profiles in seasons], ["season", *labels, "distance", "shared"])
    metric = metric_of(seasons[0], measure_of(study.options))
    sentences = [f"The {metric} distances between {noun}s, on {DESCRIPTIONS[chosen_profile(study)]}."]
    if any(not profiles.present.all() for profiles in seasons):
        sentences.append("Each pair is compared on the terms that it shares, scaled up to the full length.")
    if gaps := int(table["distance"].isna().sum()):
        sentences.append(f"{gaps:,} of {len(table):,} pairs share too little to have a distance.")
    grid = Grid(("season", *labels[: len(labels) // 2]), tuple(labels[len(labels) // 2 :]), "distance")
    return study.result({"distances": Table("Distances", table, grid=grid)}, sentences)


def _pairs(study: Study[DistanceOptions], profiles: Profiles) -> pd.DataFrame:
    options = study.options
    labels, rows = unit_labels(study, profiles).drop(columns="season"), profiles.sample(MOST_IN_PAIRS, _SEED)
    if len(rows) < len(profiles):
        study.notes.append(
            f"A season of more than {MOST_IN_PAIRS:,} sites has too many pairs to list; "
            "these are of a seeded sample of that many."
        )
    own = scaled(profiles, measure_of(options)).take(rows)
    first, second = (labels.iloc[rows[side]].reset_index(drop=True) for side in np.triu_indices(len(rows), 1))
    return (
        first.add_suffix("_a")
        .join(second.add_suffix("_b"))
        .assign(
            season=profiles.season,
            distance=measures.distances(
                own, metric_of(own, measure_of(options)), term_weights(own, measure_of(options)), options.joint_absences
            ),
            shared=measures.shared_counts(own),
        )
    )
