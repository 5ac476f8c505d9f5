"""Coordinates that cannot be right: impossible, swapped, or with a sign lost."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from recdom_db.analysis.attributes import coordinate_texts, coordinates
from recdom_db.analysis.checks.suspects import AllAtSea, ImpossiblePlace, MisplacedSite
from recdom_db.model.arrays import Array
from recdom_db.model.experiment import Experiment
from recdom_db.model.outlines import on_the_globe, world

_LEAST_TO_COMPARE = 4
_FAR_KM = 150
_FAR = 8
"""A site stands apart if it is so many times further from its neighbours than most are."""
_LEAST_SLIP_KM = 500
"""Near the equator or the date line, a real site can mirror the others."""
_MOST_NAMED = 200
_COAST = 0.5
"""Degrees. The outlines are coarse, and lack the smallest islands."""
_MOST_ASHORE = 30
"""So many sites are enough to see whether all are at sea."""


def place_faults(
    experiment: Experiment, attributes: pd.DataFrame
) -> Iterator[ImpossiblePlace | MisplacedSite | AllAtSea]:
    """`attributes` are the sites', by id."""
    table = attributes.reindex(experiment.sites.index)
    texts = coordinate_texts(table)
    points = coordinates(table).to_numpy()
    first_trial = np.unique(experiment.site_of_trial, return_index=True)[1].tolist()
    is_located = np.isfinite(points).all(axis=1)
    if len(unusable := np.flatnonzero(texts.notna().all(axis=1) & ~is_located)):
        numbers = texts.iloc[unusable].apply(pd.to_numeric, errors="coerce").abs()
        are_swapped = bool((numbers["latitude"].between(90, 180, "right") & (numbers["longitude"] <= 90)).all())
        sites = tuple(experiment.sites.iloc[unusable])
        yield ImpossiblePlace(first_trial[unusable[0]], sites, tuple(texts.iloc[unusable[0]]), are_swapped)
    located = np.flatnonzero(is_located)
    points = points[located]
    if not len(points):
        return
    some = points[:: -(-len(points) // _MOST_ASHORE)]
    ashore = np.mean([_is_ashore(point) for point in some])
    if ashore < 0.5 and len(some) > 1 and all(map(_is_ashore, some[:, ::-1])):
        yield AllAtSea(are_swapped=True)
    elif not ashore:
        # The smallest islands are not in the outlines, so there must be a sign that would put the sites on land.
        if not some.any() or any(all(map(_is_ashore, slipped)) for slipped in _slips(some)[1:]):
            yield AllAtSea(are_swapped=False)
    elif len(points) >= _LEAST_TO_COMPARE:
        for at, mended in _misplaced(points):
            yield MisplacedSite(first_trial[located[at]], tuple(points[at]), mended)


def _is_ashore(point: Array) -> bool:
    return world().is_near_land(point[1], point[0], _COAST)


def _slips(points: Array) -> Array:
    """Swapped, and with each sign or both changed: 4 × points × 2."""
    return np.array([points[:, ::-1], points * [-1, 1], points * [1, -1], -points])


def _misplaced(points: Array) -> Iterator[tuple[int, tuple[float, ...] | None]]:
    """Each with the place among the others that a slip would explain. With none, it is named only if it is at sea.

    Distances are to a tenth of the other places, since one slip is often made at several neighbouring sites.
    """
    from scipy.spatial import KDTree

    distinct, which = np.unique(points, axis=0, return_inverse=True)
    tree = KDTree(on_the_globe(distinct))
    neighbours = min(1 + len(distinct) // 10, len(distinct) - 1, 50)
    apart = np.ravel(tree.query(tree.data, [neighbours + 1])[0])
    usual = _FAR * np.median(apart)
    stands_apart = apart > max(usual, _FAR_KM)
    slips = _slips(distinct)
    slipped = np.array([on_the_globe(each) for each in slips])
    among = np.array(
        [np.ravel(tree.query(each, [max(neighbours, 1)], distance_upper_bound=usual)[0]) for each in slipped]
    )
    among[np.linalg.norm(slipped - tree.data, axis=2) < _LEAST_SLIP_KM] = np.inf
    is_explained = np.isfinite(among.min(axis=0))
    for at in np.lexsort((~is_explained, ~stands_apart))[: min((stands_apart | is_explained).sum(), _MOST_NAMED)]:
        is_clear = stands_apart[at] and among[:, at].min() < apart[at] / _FAR
        if is_clear or not _is_ashore(distinct[at]):
            for site in np.flatnonzero(which.ravel() == at).tolist():
                yield site, tuple(slips[among[:, at].argmin(), at]) if is_explained[at] else None
