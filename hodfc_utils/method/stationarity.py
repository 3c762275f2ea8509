"""The stationarity criterion: keep the connections whose variance is alike within each group."""

import numpy as np

from hodfc_utils.arrays import Floats, Ints
from hodfc_utils.method.compiled import compiled
from hodfc_utils.method.losfc import round_half_up

FEWEST_CONNECTIONS = 3
# Connections at a time, so that a group's second reading comes from the processor's cache.
BLOCK = 512


def stationarity_index(losfc: Floats) -> Floats:
    """V, the variance across windows: (subject, window, connection) to (subject, connection)."""
    return np.ascontiguousarray(_variances(np.asarray(losfc, dtype=np.float64).T).T)


def within_class_distance(variance: Floats, labels: Ints, fitting: Ints | None = None) -> Floats:
    """d, (connection,): V's mean absolute deviation within a group, averaged over the groups.

    fitting: the subjects to use, by default everyone. labels: theirs alone.
    """
    variance = np.ascontiguousarray(variance, dtype=np.float64)
    subjects = np.arange(len(variance))
    rows = subjects if fitting is None else subjects[fitting]
    controls, patients = (mean_deviation(variance, rows[labels == label]) for label in (0, 1))
    return (controls + patients) / 2


def n_kept(n_connections: int, fraction: float) -> int:
    return round_half_up(fraction * n_connections)


def select_connections(
    variance: Floats, labels: Ints, fraction: float, fitting: Ints | None = None
) -> Ints:
    """The connections of smallest d, as ascending indices. Ties go to the lower index."""
    distance = within_class_distance(variance, labels, fitting)
    count = n_kept(len(distance), fraction)
    cutoff = np.sort(distance)[max(count - 1, 0)]
    kept = distance < cutoff
    kept[np.flatnonzero(distance == cutoff)[: count - kept.sum()]] = True
    return np.flatnonzero(kept)


@compiled(error_model="numpy")
def mean_deviation(values: Floats, rows: Ints) -> Floats:
    """Each column's mean absolute deviation over some rows, with no copy of them."""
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


@compiled(error_model="numpy")
def _variances(values: Floats) -> Floats:
    """(connection, window, subject) to (connection, subject), with no copy of the largest array."""
    n_connections, n_windows, n_subjects = values.shape
    variances, totals = np.zeros((n_connections, n_subjects)), np.empty(n_subjects)
    for k in range(n_connections):
        totals[:] = 0
        for window in range(n_windows):
            for subject in range(n_subjects):
                totals[subject] += values[k, window, subject]
        totals /= n_windows
        for window in range(n_windows):
            for subject in range(n_subjects):
                variances[k, subject] += (values[k, window, subject] - totals[subject]) ** 2
    return variances / n_windows
