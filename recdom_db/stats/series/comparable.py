"""What links trials: the treatments that they share, and the sites that recur."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from recdom_db.model.arrays import Array

_LEAST_OWN_TERMS = 2
_LEAST_OWN_SITES = 2
"""With fewer, it is a site with an entry or two of its own, and no series."""
_LINK_SHARE = 0.9
"""A term sown at this share of the sites links the series, and belongs to none."""


def recurring_share(sites: Array, seasons: Array) -> float:
    """Of the trials, those whose site was sown in another season too."""
    span = seasons.max() + 1
    seasons_sown = np.bincount(np.unique(sites * span + seasons) // span)
    return float((seasons_sown[sites] > 1).mean())


def linked(rows: Array, terms: Array) -> Array:
    """For each cell, its set: two cells are in one set if a chain of shared rows and terms joins them."""
    size = rows.max() + terms.max() + 2
    graph = coo_array((np.ones(len(rows)), (rows, rows.max() + 1 + terms)), (size, size))
    return np.asarray(np.unique(connected_components(graph, directed=False)[1][rows], return_inverse=True)[1])


def separate_series(sites: Array, terms: Array, checks: Array) -> list[Array]:
    """The sites of each series, where they share nothing but checks and what is sown everywhere. Else none."""
    sites, terms = np.unique(np.column_stack([sites, terms]), axis=0).T
    is_own = (np.bincount(terms)[terms] < _LINK_SHARE * len(np.unique(sites))) & ~np.isin(terms, checks)
    if not is_own.any():
        return []
    sets = linked(sites[is_own], terms[is_own])
    found = []
    for number in range(sets.max() + 1):
        own_sites = np.unique(sites[is_own][sets == number])
        own_terms = np.unique(terms[is_own][sets == number])
        links = np.unique(terms[~is_own & np.isin(sites, own_sites)])
        if len(own_sites) >= _LEAST_OWN_SITES and len(own_terms) >= max(_LEAST_OWN_TERMS, len(links)):
            found.append(own_sites)
    return found if len(found) > 1 else []
