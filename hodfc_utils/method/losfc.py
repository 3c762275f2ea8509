"""LosFC: the low-order connectivity between regions, in each sliding window."""

import math
from collections.abc import Sequence

from hodfc_utils.arrays import Floats
from hodfc_utils.errors import InputError
from hodfc_utils.method.steps import Steps
from hodfc_utils.method.windows import WindowPlan


def low_order_connectivity(
    series: Sequence[Floats],
    trs: Floats,
    window_s: float,
    step_s: float,
    window_shape: str = "rectangular",
) -> Floats:
    """Correlate every two regions in each sliding window, as the paper does.

    Parameters
    ----------
    series : list of arrays of shape (volume, region)
    trs : array of shape (subject,)
        The repetition times, in seconds.
    window_s, step_s : float
        The length of a window, and the time from one to the next, in seconds.
    window_shape : {"rectangular", "hamming", "gaussian"}

    Returns
    -------
    array of shape (subject, window, connection)
        Everyone has as many windows as the shortest scan holds.
    """
    plan = WindowPlan(list(map(len, series)), trs, window_s, step_s, window_shape)
    if problem := plan.problem(fewest=1, most=math.inf):
        raise InputError(problem)
    return Steps().losfc(series, plan)
