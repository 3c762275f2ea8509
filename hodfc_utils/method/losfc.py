"""LosFC: the low-order connectivity between regions, in each sliding window."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hodfc_utils.arrays import Bools, Floats
from hodfc_utils.errors import InputError
from hodfc_utils.method.compiled import compiled

FEWEST_WINDOWS = 4
FEWEST_VOLUMES_PER_WINDOW = 4
FLAT = 1e-12
# Rows of a correlation matrix computed at a time, so that most of its lower triangle is skipped.
STRIP = 32


class Windows(NamedTuple):
    """Window length and step, in volumes."""

    length: int
    step: int

    @classmethod
    def from_seconds(cls, window_s: float, step_s: float, tr: float) -> "Windows":
        return cls(round_half_up(window_s / tr), round_half_up(step_s / tr))

    def count_in(self, n_volumes: int) -> int:
        return max((n_volumes - self.length) // self.step + 1, 0)

    def cut(self, series: Floats) -> Floats:
        """(volume, region) to a (window, region, volume) view."""
        return sliding_window_view(series, self.length, axis=0)[:: self.step]


def round_half_up(value: float) -> int:
    # The inner rounding undoes binary error, by which 33 / 4.4 falls just short of 7.5.
    return math.floor(round(value, 9) + 0.5)


def window_counts(
    series: Sequence[Floats], trs: Floats, window_s: float, step_s: float
) -> list[int]:
    """How many windows fit in each scan. Everyone keeps the smallest of these numbers."""
    return [
        Windows.from_seconds(window_s, step_s, tr).count_in(len(scan))
        for scan, tr in zip(series, trs, strict=True)
    ]


def flat_windows(series: Floats, windows: Windows) -> Bools:
    """(window, region): where a region does not move, and so has no correlation."""
    return np.ptp(windows.cut(series), axis=-1) <= FLAT * np.ptp(series, axis=0)


def unit_rows(values: Floats) -> Floats:
    """Centre and scale the last axis, so that dot products are Pearson correlations."""
    centred = values - values.mean(axis=-1, keepdims=True)
    centred /= np.sqrt(np.einsum("...i,...i->...", centred, centred))[..., None]
    return centred


def window_correlations(series: Floats, windows: Windows, n_windows: int) -> Floats:
    """One scan's (volume, region) series to its first (window, region, region) correlations."""
    scaled = unit_rows(windows.cut(series)[:n_windows])
    return scaled @ scaled.swapaxes(1, 2)


def upper_triangle(matrices: Floats) -> Floats:
    """(..., n, n) to (..., n(n-1)/2), row by row."""
    n = matrices.shape[-1]
    above = np.flatnonzero(~np.tri(n, dtype=bool))
    return matrices.reshape(*matrices.shape[:-2], n * n).take(above, axis=-1)


def low_order_connectivity(
    series: Sequence[Floats],
    trs: Floats,
    window_s: float,
    step_s: float,
    order: Literal["C", "F"] = "C",
) -> Floats:
    """(subject, window, connection). series: each (volume, region). trs: (subject,) seconds."""
    for tr in np.unique(trs):
        is_finite = 0 < tr < math.inf and math.isfinite(window_s + step_s)
        length, step = Windows.from_seconds(window_s, step_s, tr) if is_finite else (0, 0)
        if length < FEWEST_VOLUMES_PER_WINDOW or step < 1:
            raise InputError(
                f"At TR {tr:g} s, windows of {window_s:g} s every {step_s:g} s are impossible: a "
                f"window needs {FEWEST_VOLUMES_PER_WINDOW} volumes, and a step one."
            )
    if not (n_windows := min(window_counts(series, trs, window_s, step_s))):
        raise InputError(f"A window of {window_s:g} s is longer than the shortest scan.")
    n_regions = series[0].shape[1]
    losfc = np.empty((len(series), n_windows, math.comb(n_regions, 2)), order=order)
    for subject, (scan, tr) in enumerate(zip(series, trs, strict=True)):
        if scan.shape[1] != n_regions:
            raise InputError(f"Scan {subject} has {scan.shape[1]} regions, not {n_regions}.")
        length, step = Windows.from_seconds(window_s, step_s, tr)
        _fill_connections(np.array(scan, dtype=np.float64, order="C"), length, step, losfc[subject])
        # The first region's connections reach all the others.
        if np.isnan(losfc[subject, :, : n_regions - 1]).any():
            raise InputError(f"Scan {subject} holds NaN, or a region that is flat for a window.")
    return losfc


def by_connection(series: Sequence[Floats], trs: Floats, window_s: float, step_s: float) -> Floats:
    """`low_order_connectivity` in Fortran order, which HodFC reads fastest."""
    return low_order_connectivity(series, trs, window_s, step_s, order="F")


@compiled()
def _fill_connections(series: Floats, length: int, step: int, losfc: Floats) -> None:
    """Write the upper triangles of `window_correlations` into (window, connection) `losfc`."""
    for window in range(len(losfc)):
        regions = _unit_columns(series[window * step : window * step + length]).T.copy()
        filled = 0
        for first in range(0, len(regions), STRIP):
            strip = regions[first : first + STRIP] @ regions[first:].T
            for row in range(len(strip)):
                source, target = strip[row, row + 1 :], losfc[window, filled:]
                for k in range(len(source)):
                    target[k] = source[k]
                filled += len(source)


@compiled(error_model="numpy")
def _unit_columns(window: Floats) -> Floats:
    """`unit_rows` for the columns of (volume, region), in loops that the compiler vectorises."""
    n_volumes, n_regions = window.shape
    mean, squares = np.zeros(n_regions), np.zeros(n_regions)
    scaled = np.empty_like(window)
    for volume in range(n_volumes):
        for region in range(n_regions):
            mean[region] += window[volume, region]
    mean /= n_volumes
    for volume in range(n_volumes):
        for region in range(n_regions):
            squares[region] += (window[volume, region] - mean[region]) ** 2
    scale = 1 / np.sqrt(squares)
    for volume in range(n_volumes):
        for region in range(n_regions):
            scaled[volume, region] = (window[volume, region] - mean[region]) * scale[region]
    return scaled
