"""A cohort in windows of a method's own, and whether its scans and this machine allow them."""

import math
from collections.abc import Sequence

import numpy as np

from hodfc_utils.arrays import Bools, Floats
from hodfc_utils.errors import InputError
from hodfc_utils.method.hodfc import upper_triangle
from hodfc_utils.method.windows import WindowPlan
from hodfc_utils.parallel import limit_cores


class FineWindows:
    """Pearson's correlations in windows with a step of their own. See `Run.fine_windows`.

    Someone outside the training cohort may have fewer windows than the rest.

    Attributes
    ----------
    count : int
        How many windows the training cohort's shortest scan holds.
    steps_s : array of shape (subject,)
        The step in seconds, as it comes out in whole volumes.
    shape : (int, int, int)
        The numbers of subjects, windows and connections.
    """

    def __init__(self, series: Sequence[Floats], plan: WindowPlan) -> None:
        self._series, self._plan = series, plan
        self.count, self.steps_s = plan.n_windows, plan.trs * plan.steps
        self.shape = len(series), self.count, math.comb(series[0].shape[1], 2)

    def problem(self, fewest: int) -> str:
        """Say why a method that needs so many windows cannot run, or return an empty string."""
        if self.count < fewest:
            return f"the shortest scan holds {self.count} of its windows, and it needs {fewest}"
        if any(self._flat(subject).any() for subject in range(self._plan.n_training)):
            return "a region is flat for one of its windows"
        return ""

    def make_room(self, method: str, n_bytes: float = 0, bytes_per_core: float = 0) -> None:
        """Use only as many cores as the free memory allows, or stop if it allows none."""
        if lack := limit_cores(n_bytes, bytes_per_core):
            raise InputError(
                f"The method {method} needs {lack}. Close other programs and run again, use fewer "
                "regions, or leave it out of methods."
            )

    def matrices(self, subject: int) -> Floats:
        """Compute (window, region, region) correlations, without any window with a flat region."""
        with np.errstate(invalid="ignore"):
            found = self._plan.correlations(self._series[subject], subject)
        return found[~self._flat(subject)]

    def connections(self) -> Floats:
        """Compute (subject, window, connection) values. A window that someone lacks is NaN."""
        values = np.full(self.shape, np.nan, dtype=np.float32)
        for subject, rows in enumerate(values):
            found = upper_triangle(self.matrices(subject))
            rows[: len(found)] = found
        return values

    def _flat(self, subject: int) -> Bools:
        return np.asarray(self._plan.flat(self._series[subject], subject).any(axis=1))
