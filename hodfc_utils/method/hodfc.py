"""Summaries of HodFC, the high-order connectivity between windows."""

import numpy as np

from hodfc_utils.arrays import Floats


def upper_triangle(matrices: Floats) -> Floats:
    """Take the entries above the diagonal, row by row.

    Parameters
    ----------
    matrices : array of shape (..., n, n)

    Returns
    -------
    array of shape (..., n (n - 1) / 2)
    """
    n = matrices.shape[-1]
    above = np.flatnonzero(~np.tri(n, dtype=bool))
    return matrices.reshape(*matrices.shape[:-2], n * n).take(above, axis=-1)


def similarity_by_lag(hodfc: Floats) -> Floats:
    """Average HodFC over the pairs of windows that are 1, 2, 3 ... steps apart.

    Parameters
    ----------
    hodfc : array of shape (..., window, window)

    Returns
    -------
    array of shape (..., lag)
    """
    lags = range(1, hodfc.shape[-1])
    return np.stack([hodfc.diagonal(lag, -2, -1).mean(axis=-1) for lag in lags], axis=-1)
