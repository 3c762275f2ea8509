"""The weighted correlations between regions, in each window of one scan."""

import numpy as np

from hodfc_utils.arrays import Floats
from hodfc_utils.method.fast.compiled import compiled

# Rows of a correlation matrix computed at a time, so that most of its lower triangle is skipped.
STRIP = 32


@compiled()
def fill_connections(scan: Floats, weights: Floats, step: int, losfc: Floats) -> None:
    """Write each window's upper triangle into the (window, connection) array `losfc`.

    scan: (volume, region). weights: (volume of a window,). step: in volumes.
    """
    for window in range(len(losfc)):
        start = window * step
        regions = _unit_columns(scan[start : start + len(weights)], weights).T.copy()
        filled = 0
        for first in range(0, len(regions), STRIP):
            strip = regions[first : first + STRIP] @ regions[first:].T
            for row in range(len(strip)):
                source, target = strip[row, row + 1 :], losfc[window, filled:]
                for k in range(len(source)):
                    target[k] = source[k]
                filled += len(source)


@compiled(error_model="numpy")
def _unit_columns(window: Floats, weights: Floats) -> Floats:
    """Centre and scale (volume, region) values, so that products of columns are correlations."""
    n_volumes, n_regions = window.shape
    mean, squares = np.zeros(n_regions), np.zeros(n_regions)
    scaled = np.empty_like(window)
    for volume in range(n_volumes):
        weight = weights[volume]
        for region in range(n_regions):
            mean[region] += weight * window[volume, region]
    mean /= weights.sum()
    for volume in range(n_volumes):
        root = np.sqrt(weights[volume])
        for region in range(n_regions):
            scaled[volume, region] = root * (window[volume, region] - mean[region])
            squares[region] += scaled[volume, region] ** 2
    scale = 1 / np.sqrt(squares)
    for volume in range(n_volumes):
        for region in range(n_regions):
            scaled[volume, region] *= scale[region]
    return scaled
