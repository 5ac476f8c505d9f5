"""Seeded samples of a record that is too large to be fitted whole."""

from collections.abc import Sequence

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.stats.series.forecast.record import Record

RECENT_SEASONS = 10
_LEAST_TERMS = 6
"""With fewer, a trial's level would take up too much of what is left."""
_LEAST_TRIALS = 40
_MOST_TRIALS = 800
_MOST_PAIRS = 2_000_000


def sample_of(record: Record, most_trials: int, most_pairs: int, seed: int) -> Record:
    """Whole sites and whole terms are drawn, so that what repeats can still be seen."""
    rng = np.random.default_rng(seed)
    sample = record.of_trials(_drawn(np.bincount(record.site), most_trials, 2, rng)[record.site])
    return sample.take(_drawn(sample.uses**2, most_pairs, _LEAST_TERMS, rng)[sample.term])


def _drawn(sizes: Array, most: int, least: int, rng: np.random.Generator) -> Array:
    """Which are drawn, until their sizes add up to `most`."""
    order = rng.permutation(np.flatnonzero(sizes))
    count = max(int(np.searchsorted(np.cumsum(sizes[order]), most, side="right")), least)
    return np.isin(np.arange(len(sizes)), order[:count])


def is_within_reach(record: Record) -> bool:
    """Of an exact fit of a few variances."""
    return record.trials <= _MOST_TRIALS and record.pairs <= _MOST_PAIRS


def within_reach(record: Record, seed: int) -> Record:
    """Sites give way before terms do, since the treatments' own variance needs them all."""
    if is_within_reach(record):
        return record
    trials = record.trials * np.sqrt(_MOST_PAIRS / record.pairs)
    return sample_of(record, int(np.clip(trials, _LEAST_TRIALS, _MOST_TRIALS)), _MOST_PAIRS, seed)


def current_seasons(trials_by_season: Sequence[int]) -> int:
    """The latest season and, while those have less than half the usual trials, the ones before it."""
    return 1 + int((np.cumsum(trials_by_season[::-1]) < np.median(trials_by_season) / 2).sum())


def current(record: Record) -> Record:
    return latest(record, current_seasons(np.unique(record.season, return_counts=True)[1].tolist()))


def latest(record: Record, seasons: int) -> Record:
    return record.of_trials(record.season >= np.unique(record.season)[-seasons:][0])
