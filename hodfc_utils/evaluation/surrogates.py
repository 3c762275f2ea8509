"""Phase-randomised surrogates: scans with the same static connectivity, and no dynamics."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import fft, signal

from hodfc_utils.arrays import Floats
from hodfc_utils.method.cleaning import ideal_filter
from hodfc_utils.method.randomness import stream
from hodfc_utils.parallel import parallel_map


class Scans(NamedTuple):
    """What surrogates are made from: scans before the filter, unless they came filtered."""

    series: Sequence[Floats]  # each (volume, region)
    trs: Floats  # (subject,), seconds
    band_hz: tuple[float, float] | None = None  # the filter that follows the randomising


def randomise_phases(series: Floats, rng: np.random.Generator) -> Floats:
    """Turn each frequency of a (volume, region) scan by a random angle that all regions share."""
    spectrum = fft.rfft(series, axis=0)
    angles = rng.uniform(0, 2 * np.pi, len(spectrum))
    angles[0] = 0
    if len(series) % 2 == 0:
        angles[-1] = 0
    return fft.irfft(spectrum * np.exp(1j * angles)[:, None], len(series), axis=0)


def surrogate(series: Floats, rng: np.random.Generator) -> Floats:
    """Randomise the phases of a scan, without the effect of its lag-one autocorrelation.

    The autocorrelation is taken out first, and put back afterwards.

    The Fourier transform joins a scan's end to its start. Where signals wander slowly that is a
    jump, which randomising spreads over the whole scan as connectivity that was never there.
    """
    centred = series - series.mean(axis=0)
    lagged, power = (
        np.einsum("vr,vr->r", centred[k:], centred[: len(centred) - k]) for k in (1, 0)
    )
    memory = np.mean(lagged / power)
    innovations = randomise_phases(centred[1:] - memory * centred[:-1], rng)
    return signal.lfilter([1], [1, -memory], np.vstack([centred[:1], innovations]), axis=0)


def surrogate_scans(scans: Scans, seed: int, number: int) -> list[Floats]:
    rng = stream(seed, "surrogates", number)
    made = []
    for series, tr in zip(scans.series, scans.trs, strict=True):
        turned = surrogate(series, rng)
        made.append(ideal_filter(turned, tr, scans.band_hz) if scans.band_hz else turned)
    return made


def on_surrogates(
    analysis: Callable[[list[Floats], int], tuple[Any, ...]], scans: Scans, n: int, seed: int
) -> tuple[Floats, ...]:
    """Repeat an analysis on phase-randomised copies of a cohort.

    Parameters
    ----------
    analysis : callable
        It is called with a list of (volume, region) surrogates and their number, counted from 0,
        and returns a tuple of numbers or arrays.
    scans : Scans
        What the surrogates are made from, as `plan_dynamics_test` gives it.
    n : int
        The number of surrogate cohorts.
    seed : int

    Returns
    -------
    tuple of arrays of shape (surrogate, ...)
        One for each result of the analysis.
    """
    # As one array, the scans are shared among the workers. A list would be copied for every chunk.
    joined, ends = np.concatenate(scans.series), np.cumsum(list(map(len, scans.series)))[:-1]

    def one(number: int, volumes: Floats, trs: Floats, band_hz: Any) -> Any:
        made = surrogate_scans(Scans(np.split(volumes, ends), trs, band_hz), seed, number)
        return analysis(made, number)

    results = parallel_map(one, range(n), joined, *scans[1:], label="Surrogates")
    return tuple(np.array(column) for column in zip(*results, strict=True))
