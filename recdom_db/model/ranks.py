"""Labels as numbers that keep their order."""

import numpy as np
import pandas as pd

from recdom_db.model.arrays import Array
from recdom_db.model.labels import natural_key, season_key


def ranks(labels: pd.Series, by_time: bool = False) -> Array:
    """Each label's place in natural order, with −1 for none."""
    codes, distinct = pd.factorize(labels)
    keys = [season_key(label) if by_time else natural_key(label) for label in distinct]
    order = np.argsort(sorted(range(len(keys)), key=keys.__getitem__))
    return np.asarray(np.append(order, -1)[codes])
