"""Sliding windows: all the arithmetic between seconds and volumes is here."""

import math
from collections.abc import Sequence
from typing import Literal, get_args

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from hodfc_utils.arrays import Bools, Floats, Ints
from hodfc_utils.errors import InputError, listed

WindowShape = Literal["rectangular", "hamming", "gaussian"]

FEWEST_WINDOWS, MOST_WINDOWS = 4, 500
FEWEST_VOLUMES_PER_WINDOW = 4
# A region is flat in a window if its range there is under this share of its range in the scan.
FLAT = 1e-12
# The ends of a Gaussian window lie this many SDs from its centre, as in MATLAB's gausswin.
GAUSSIAN_REACH = 2.5


def round_half_up(value: float) -> int:
    # The inner rounding undoes binary error, by which 33 / 4.4 falls just short of 7.5.
    return math.floor(round(value, 9) + 0.5)


class WindowPlan:
    """The sliding windows of some scans, in whole volumes.

    Seconds are rounded half up, at each scan's own TR. Everyone keeps as many windows as the
    shortest training scan holds.

    Parameters
    ----------
    n_volumes : array of shape (subject,)
        The length of each scan.
    trs : array of shape (subject,)
        The repetition times, in seconds.
    window_s, step_s : float
        The length of a window, and the time from one to the next, in seconds.
    shape : {"rectangular", "hamming", "gaussian"}
        How the volumes of a window are weighted.
    n_training : int, optional
        How many of the first scans set the number of windows. By default, all of them.

    Attributes
    ----------
    lengths, steps : arrays of shape (subject,)
        In volumes. A step is at least one volume.
    counts : array of shape (subject,)
        How many windows each scan could hold.
    n_windows : int
        How many everyone keeps.
    fits : boolean array of shape (subject,)
        Whose scan can fill them.
    """

    def __init__(
        self,
        n_volumes: ArrayLike,
        trs: ArrayLike,
        window_s: float,
        step_s: float,
        shape: str = "rectangular",
        n_training: int | None = None,
    ) -> None:
        self.n_volumes, self.trs = np.asarray(n_volumes, dtype=int), np.asarray(trs, dtype=float)
        self.window_s, self.step_s, self.shape = window_s, step_s, shape
        self.n_training = len(self.trs) if n_training is None else n_training
        if shape not in get_args(WindowShape):
            raise InputError(f"window_shape is one of {listed(get_args(WindowShape))}.")
        if self.trs.shape != self.n_volumes.shape:
            raise InputError(f"Give one TR for each of the {len(self.n_volumes)} scans.")
        if not (np.isfinite([window_s, step_s, *self.trs]).all() and (self.trs > 0).all()):
            raise InputError("The TR, the window and the step must be positive numbers of seconds.")

        self.lengths = np.array([round_half_up(window_s / tr) for tr in self.trs])
        steps = np.array([round_half_up(step_s / tr) for tr in self.trs])
        self.steps = np.maximum(steps, 1)
        self.counts = np.maximum((self.n_volumes - self.lengths) // self.steps + 1, 0)
        self.n_windows = int(self.counts[: self.n_training].min())
        is_possible = (self.lengths >= FEWEST_VOLUMES_PER_WINDOW) & (steps >= 1)
        self.fits = is_possible & (self.counts >= max(self.n_windows, 1))

    def for_scans(self, series: Sequence[Floats], trs: ArrayLike) -> "WindowPlan":
        """Plan windows of the same length, step and shape for other (volume, region) scans."""
        return WindowPlan(list(map(len, series)), trs, self.window_s, self.step_s, self.shape)

    def problem(self, fewest: int = FEWEST_WINDOWS, most: float = MOST_WINDOWS) -> str:
        """Say why the training scans do not allow these windows, or return an empty string."""
        slowest = self.trs[: self.n_training].argmax()
        tr, window_s, step_s = self.trs[slowest], self.window_s, self.step_s
        if self.lengths[slowest] < FEWEST_VOLUMES_PER_WINDOW:
            return (
                f"At TR {tr:g} s a window of {window_s:g} s holds under "
                f"{FEWEST_VOLUMES_PER_WINDOW} volumes. Raise window_s, which is in seconds."
            )
        if round_half_up(step_s / tr) < 1:
            return f"At TR {tr:g} s a step of {step_s:g} s is no volume at all. Raise step_s."
        shortest = self.counts[: self.n_training].argmin()
        duration = self.n_volumes[shortest] * self.trs[shortest]
        if self.n_windows == 0:
            return (
                f"A window of {window_s:g} s is longer than the shortest scan, of {duration:g} s. "
                "Lower window_s, or leave out short scans with min_duration_s."
            )
        if self.n_windows < fewest:
            return (
                f"The shortest scan, of {duration:g} s, is too short for {fewest} windows of "
                f"{window_s:g} s every {step_s:g} s. Lower window_s or step_s, or leave out short "
                "scans with min_duration_s."
            )
        if self.n_windows > most:
            return f"{self.n_windows} windows are more than the limit of {most}. Raise step_s."
        return ""

    def volumes_for(self, n_windows: int) -> Ints:
        """Count the volumes that each subject needs for so many windows."""
        return self.lengths + (n_windows - 1) * self.steps

    def weights(self, subject: int) -> Floats:
        """Give the shape of a subject's windows, as a weight for each of their volumes."""
        length = self.lengths[subject]
        if self.shape == "hamming":
            return np.hamming(length)
        if self.shape == "gaussian":
            return np.exp(-(np.linspace(-GAUSSIAN_REACH, GAUSSIAN_REACH, length) ** 2) / 2)
        return np.ones(length)

    def cut(self, scan: Floats, subject: int) -> Floats:
        """View a subject's (volume, region) scan as (window, volume, region)."""
        windows = sliding_window_view(scan, self.lengths[subject], axis=0)[:: self.steps[subject]]
        return windows[: self.n_windows].swapaxes(1, 2)

    def flat(self, scan: Floats, subject: int) -> Bools:
        """Mark each (window, region) in which the signal is constant, and so has no correlation."""
        return np.ptp(self.cut(scan, subject), axis=1) <= FLAT * np.ptp(scan, axis=0)

    def flat_regions(self, series: Sequence[Floats]) -> list[tuple[int, int]]:
        """List each (subject, region) whose signal is constant for a whole window."""
        return [
            (subject, int(region))
            for subject, scan in enumerate(series)
            for region in np.flatnonzero(self.flat(scan, subject).any(axis=0))
        ]

    def correlations(self, scan: Floats, subject: int) -> Floats:
        """Compute the (window, region, region) weighted correlations of a subject's scan."""
        windows, weights = self.cut(scan, subject).swapaxes(1, 2), self.weights(subject)
        scaled = (windows - np.average(windows, -1, weights, keepdims=True)) * np.sqrt(weights)
        scaled /= np.sqrt(np.einsum("wrv,wrv->wr", scaled, scaled))[..., None]
        return scaled @ scaled.swapaxes(1, 2)

    def table(self) -> pd.DataFrame:
        """Describe the training scans' windows as they came out, with a row for each TR."""
        rows = []
        trs = self.trs[: self.n_training]
        for tr in np.unique(trs):
            subjects = np.flatnonzero(trs == tr)
            length, step = self.lengths[subjects[0]], self.steps[subjects[0]]
            used = self.volumes_for(self.n_windows)[subjects[0]]
            rows.append(
                {
                    "tr_s": tr,
                    "n_subjects": len(subjects),
                    "window_s": round(length * tr, 3),
                    "step_s": round(step * tr, 3),
                    "window_volumes": length,
                    "step_volumes": step,
                    "n_windows": self.n_windows,
                    "share_unused": 1 - used / self.n_volumes[subjects].mean(),
                }
            )
        return pd.DataFrame(rows)
