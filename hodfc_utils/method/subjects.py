"""Lists of scans: checking them, and working on each scan by itself."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from hodfc_utils.arrays import Floats
from hodfc_utils.errors import InputError
from hodfc_utils.parallel import parallel_map

FEWEST_REGIONS = 4


def as_scans(given: Any) -> list[Floats]:
    """Give a list of (volume, region) arrays, or an error that names the first bad one."""
    scans = []
    for number, scan in enumerate(given):
        try:
            scans.append(np.asarray(scan, dtype=float))
        except (TypeError, ValueError):
            raise InputError(f"Scan {number} is not an array of numbers.") from None
        shape, first = scans[-1].shape, scans[0].shape
        if len(shape) != 2 or shape[1] != first[1] or shape[1] < FEWEST_REGIONS:
            raise InputError(
                f"Scan {number} has the shape {shape}. Give a list of (volume, region) arrays, "
                f"all with the same {FEWEST_REGIONS} or more regions."
            )
    if not scans:
        raise InputError("There are no scans. Give a list of (volume, region) arrays.")
    return scans


def for_each_scan(
    function: Callable[..., Floats], series: Sequence[Floats], *shared: Any
) -> Floats:
    """Call a function on each scan, using all cores.

    Parameters
    ----------
    function : callable
        It is called as ``function(scan, *shared)``, and returns an array.
    series : list of arrays
        One for each subject, usually of shape (volume, region).
    *shared
        Further arguments, which are the same for every scan.

    Returns
    -------
    array of shape (subject, ...)
    """
    return np.stack(parallel_map(function, series, *shared, label="Subjects"))
