"""z-scores in two passes and without copies, for folds with thousands of features."""

import numpy as np

from hodfc_utils.arrays import Floats, Ints
from hodfc_utils.method.fast.compiled import compiled

CONSTANT = 1e-12


@compiled(error_model="numpy")
def moments(values: Floats, fitting: Ints) -> tuple[Floats, Floats]:
    """Find each column's mean, and one over its standard deviation, in a single pass.

    The pass subtracts the column's first value, which keeps the sums accurate.
    """
    first, n = values[fitting[0]], values.shape[1]
    means, inverses = np.zeros(n), np.zeros(n)
    for row in fitting:
        for k in range(n):
            gap = values[row, k] - first[k]
            means[k] += gap
            inverses[k] += gap * gap
    for k in range(n):
        shift = means[k] / len(fitting)
        deviation, means[k] = np.sqrt(inverses[k] / len(fitting) - shift**2), first[k] + shift
        inverses[k] = 1 / deviation if deviation > CONSTANT * max(1, abs(means[k])) else 0
    return means, inverses


@compiled()
def scale(values: Floats, means: Floats, inverses: Floats, scaled: Floats) -> None:
    for row in range(len(values)):
        for k in range(len(means)):
            scaled[row, k] = (values[row, k] - means[k]) * inverses[k]
