"""A whole scan's connectivity, in a space where straight lines make sense."""

import numpy as np

from hodfc_utils.arrays import Floats
from hodfc_utils.method.hodfc import upper_triangle
from hodfc_utils.method.scaling import standardise


def log_covariance(series: Floats) -> Floats:
    """Describe a (volume, region) scan by the matrix logarithm of its covariance.

    The covariance has Ledoit-Wolf shrinkage, and the result has the shape (connection,).
    """
    from sklearn.covariance import ledoit_wolf_shrinkage, shrunk_covariance

    scaled = standardise(series)
    shrinkage = np.clip(ledoit_wolf_shrinkage(scaled, assume_centered=True), 0, 1)
    values, vectors = np.linalg.eigh(shrunk_covariance(scaled.T @ scaled / len(scaled), shrinkage))
    return upper_triangle((vectors * np.log(values.clip(1e-12))) @ vectors.T)
