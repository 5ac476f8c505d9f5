import numpy as np
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist, squareform

from recdom_db.stats.distance.ordination import principal_components, principal_coordinates


def test_principal_components_diagonalise_the_covariance(rng):
    values = rng.normal(size=(10, 4))
    centred, variances = values - values.mean(axis=0), np.linalg.eigvalsh(np.cov(values.T))[::-1]
    scores, loadings, shares = principal_components(centred)
    assert_allclose(scores @ loadings.T, centred)
    assert_allclose(np.cov(scores.T), np.diag(variances), atol=1e-12)
    assert_allclose(shares, variances / variances.sum())


def test_principal_coordinates_reproduce_euclidean_distances(rng):
    apart = pdist(rng.normal(size=(7, 3)))
    points, _ = principal_coordinates(squareform(apart**2))
    assert points.shape == (7, 3)
    assert_allclose(pdist(points), apart)
