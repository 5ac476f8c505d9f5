"""Average linkage without a table of distances gives scipy's tree."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.cluster.hierarchy import is_valid_linkage, linkage
from scipy.spatial.distance import pdist

from recdom_db.stats.cluster.methods import neighbours


@pytest.mark.parametrize("seed", range(6))
def test_it_gives_scipys_tree(seed):
    rng = np.random.default_rng(seed)
    points = rng.standard_t(3, (rng.integers(2, 600), rng.integers(1, 8)))
    assert_allclose(neighbours.average_linkage(points), linkage(pdist(points, "sqeuclidean"), "average"))


def test_ties_give_a_valid_tree():
    merges = neighbours.average_linkage(np.random.default_rng(1).integers(0, 4, (300, 3)))
    assert is_valid_linkage(merges) and (np.diff(merges[:, 2]) >= 0).all() and merges[-1, 3] == 300


@pytest.mark.parametrize("options", [{}, {"on": "means"}, {"weight": "T1=4"}, {"standardise": "variable"}])
def test_the_command_gives_the_same_either_way(archive, simulate, monkeypatch, options):
    archive.import_files(simulate(seasons=1, sites=60), experiment="e")
    usual = archive.cluster(method="average", k=3, **options)["merges"]
    monkeypatch.setattr(neighbours, "_LEAST_POINTS", 10)
    monkeypatch.setattr("recdom_db.stats.cluster.methods.linkage.condensed", None)
    pd.testing.assert_frame_equal(archive.cluster(method="average", k=3, **options)["merges"], usual)
