"""The distances between sites, season by season."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from recdom_db.analysis.domains.recipes import measure_for
from recdom_db.analysis.omissions import LeftOut, Limit, PastLimit
from recdom_db.analysis.profiles import SeasonProfiles, compared_profiles, unit_labels
from recdom_db.analysis.study import Study
from recdom_db.model.choices import Metric
from recdom_db.model.codes import Unit
from recdom_db.model.profiles import Profiles
from recdom_db.stats.cluster.resampling import MOST_IN_PAIRS
from recdom_db.stats.distance.distances import measured, shared_counts
from recdom_db.stats.distance.measure import Measure
from recdom_db.stats.distance.scaling import metric_of, scaled


@dataclass(frozen=True)
class Distances:
    compared: SeasonProfiles
    metric: Metric
    pairs: pd.DataFrame
    """season, the labels of each side with _a and _b, distance, and the number of terms shared."""
    left_out: LeftOut


def distances(study: Study) -> Distances:
    compared = compared_profiles(study)
    measure = measure_for(study.options)
    pairs = pd.concat([_pairs(study, each, compared.unit, measure) for each in compared.seasons], ignore_index=True)
    left_out = compared.left_out
    if any(len(profiles) > MOST_IN_PAIRS for profiles in compared.seasons):
        left_out = (*left_out, PastLimit(Limit.LISTED_PAIRS, MOST_IN_PAIRS))
    return Distances(compared, metric_of(compared.seasons[0], measure), pairs, left_out)


def _pairs(study: Study, profiles: Profiles, unit: Unit, measure: Measure) -> pd.DataFrame:
    labels = unit_labels(study, profiles, unit).drop(columns="season")
    rows = profiles.sample(MOST_IN_PAIRS, study.options.seed)
    own = scaled(profiles, measure).take(rows)
    first, second = np.triu_indices(len(rows), 1)
    pairs = labels.iloc[rows[first]].add_suffix("_a").reset_index(drop=True)
    pairs = pairs.join(labels.iloc[rows[second]].add_suffix("_b").reset_index(drop=True))
    pairs.insert(0, "season", profiles.season)
    return pairs.assign(distance=measured(own, measure), shared=shared_counts(own))
