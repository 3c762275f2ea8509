"""The candidates for the adaptive threshold, and the choice among them."""

from collections.abc import Sequence

import numpy as np

from hodfc_utils.arrays import Floats
from hodfc_utils.method.hodfc import upper_triangle

GRID = np.arange(1, 100) / 100
PERCENTILES = (10, 90)


def candidate_thresholds(hodfc: Floats, fixed_range: tuple[float, ...] | None = None) -> Floats:
    """List the thresholds to try, out of 0.01, 0.02 ... 0.99.

    Parameters
    ----------
    hodfc : array of shape (subject, window, window)
    fixed_range : (float, float), optional
        The lowest and highest threshold. By default, the 10th and 90th percentile of HodFC.

    Returns
    -------
    array of shape (threshold,)
        In rising order. If the range holds none, it is the one nearest to the median HodFC.
    """
    pooled = upper_triangle(hodfc)
    low, high = fixed_range or np.percentile(pooled, PERCENTILES)
    inside = GRID[(low <= GRID) & (high >= GRID)]
    return inside if len(inside) else GRID[[np.abs(GRID - np.median(pooled)).argmin()]]


def best_index(scores: Floats) -> int:
    """Find the first of the highest scores. Scores that differ only by rounding error are ties.

    Parameters
    ----------
    scores : array of shape (candidate,)

    Returns
    -------
    int
    """
    return int(np.argmax(scores >= np.max(scores) - 1e-12))


def range_problem(ends: Sequence[float]) -> str:
    """Say why these cannot be the ends of `threshold_range`, or return an empty string."""
    is_a_range = len(ends) == 2 and ends[0] > 0 and ends[1] <= 1
    if is_a_range and ((ends[0] <= GRID) & (ends[1] >= GRID)).any():
        return ""
    return "give [low, high] around at least one of 0.01, 0.02 ... 0.99"
