"""The rows of one table that another has, or lacks, by some of their columns. An empty cell equals an empty one."""

import numpy as np
import pandas as pd

from recdom_db.model.arrays import Array


def are_among(rows: pd.DataFrame, others: pd.DataFrame, keys: list[str]) -> Array:
    return np.asarray(pd.MultiIndex.from_frame(rows[keys]).isin(pd.MultiIndex.from_frame(others[keys])))


def within(rows: pd.DataFrame, others: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    return rows[are_among(rows, others, keys)]


def without(rows: pd.DataFrame, others: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    return rows[~are_among(rows, others, keys)]
