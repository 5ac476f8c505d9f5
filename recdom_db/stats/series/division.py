"""From what each option is worth at each site to the fewest recommendations that keep nearly all of the benefit."""

import numpy as np

from recdom_db.model.arrays import Array

KEPT = 0.9
"""The share of the benefit of advising each site by itself that the domains must keep."""
_MOST_SWAPS = 10


def benefit(worth: Array, chosen: Array) -> float:
    """What these options, one for each site, are worth above the best single one. `worth` is sites × options."""
    return float(worth[np.arange(len(worth)), chosen].mean() - worth.mean(axis=0).max())


def fewest_recommendations(worth: Array) -> Array:
    """Each site's option. Options are added one at a time, and each is then swapped for any better one."""
    wanted = KEPT * benefit(worth, worth.argmax(axis=1))
    options = [int(worth.mean(axis=0).argmax())]
    while benefit(worth, _best_among(worth, options)) < wanted - 1e-12 * np.abs(worth).max():
        options = _swapped(worth, [*options, _best_beside(worth, options)])
    return _best_among(worth, options)


def _best_among(worth: Array, options: list[int]) -> Array:
    return np.asarray(np.array(options)[worth[:, options].argmax(axis=1)])


def _best_beside(worth: Array, options: list[int]) -> int:
    return int(np.maximum(worth, worth[:, options].max(axis=1, keepdims=True)).sum(axis=0).argmax())


def _swapped(worth: Array, options: list[int]) -> list[int]:
    for _ in range(_MOST_SWAPS):
        before = list(options)
        for at in range(len(options)):
            options[at] = _best_beside(worth, options[:at] + options[at + 1 :])
        if options == before:
            break
    return options


def group_means(values: Array, groups: Array) -> Array:
    """Each row's group's mean. A row in no group, −1, has the mean of all."""
    means = np.tile(values.mean(axis=0), (len(values), 1))
    for group in np.unique(groups[groups >= 0]):
        means[groups == group] = values[groups == group].mean(axis=0)
    return means
