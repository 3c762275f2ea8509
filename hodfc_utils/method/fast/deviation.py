"""The mean absolute deviation, which every fold takes of every connection."""

import numpy as np

from hodfc_utils.arrays import Floats, Ints
from hodfc_utils.method.fast.compiled import compiled

# Connections at a time, so that a group's second reading comes from the processor's cache.
BLOCK = 512


@compiled(error_model="numpy")
def mean_deviation(values: Floats, rows: Ints) -> Floats:
    """Compute each column's mean absolute deviation over some rows, without a copy."""
    deviations = np.zeros(values.shape[1])
    for start in range(0, values.shape[1], BLOCK):
        deviation = deviations[start : start + BLOCK]
        mean = np.zeros(len(deviation))
        for row in rows:
            block = values[row, start : start + BLOCK]
            for column in range(len(block)):
                mean[column] += block[column]
        mean /= len(rows)
        for row in rows:
            block = values[row, start : start + BLOCK]
            for column in range(len(block)):
                deviation[column] += abs(block[column] - mean[column])
    return deviations / len(rows)
