"""The steps that learn from labels, joined: connections, HodFC, threshold, features.

The notebooks take these steps one at a time. Folds and shuffles call `learn`.
"""

from typing import NamedTuple

import numpy as np

from hodfc_utils.arrays import Bools, Floats, Ints
from hodfc_utils.method.graph_features import graph_features
from hodfc_utils.method.hodfc import similarity_from, window_similarity, window_sums
from hodfc_utils.method.split import Split
from hodfc_utils.method.stationarity import mean_deviation, select_connections, stationarity_index
from hodfc_utils.method.threshold import best_index, candidate_thresholds, relief_curve


class Prepared(NamedTuple):
    """All that needs no labels, computed once, and the two settings of the learned steps."""

    losfc: Floats  # (subject, window, connection)
    variance: Floats  # (subject, connection)
    feature_fraction: float
    threshold_range: tuple[float, ...] | None
    # Most selections are much alike, so each one's sums are had from these by its differences.
    # Which connections these are changes the time that it takes, and nothing but rounding error.
    usual: Bools  # (connection,)
    usual_sums: Floats


class Learned(NamedTuple):
    connections: Ints  # (kept,)
    threshold: float
    hodfc: Floats  # (subject, window, window), for everyone
    features: Floats  # (subject, 9), for everyone


def prepare(
    losfc: Floats,
    feature_fraction: float,
    threshold_range: tuple[float, ...] | None = None,
    variance: Floats | None = None,
) -> Prepared:
    """variance: the stationarity index of the first subjects, if it is known."""
    losfc = np.asfortranarray(losfc)
    variance = stationarity_index(losfc) if variance is None else variance
    spread = mean_deviation(variance, np.arange(len(variance)))
    usual = spread <= np.quantile(spread, feature_fraction)
    sums = window_sums(losfc, np.flatnonzero(usual))
    return Prepared(losfc, variance, feature_fraction, threshold_range, usual, sums)


def learn(prepared: Prepared, labels: Ints, fitting: Ints | None = None) -> Learned:
    """Choose the connections and the threshold on some subjects, and apply them to everyone.

    fitting: those subjects' indices, by default the first rows. labels: theirs alone.
    """
    rows = np.arange(len(labels)) if fitting is None else fitting
    connections = select_connections(prepared.variance, labels, prepared.feature_fraction, rows)
    hodfc = _similarity(prepared, connections)
    candidates = candidate_thresholds(hodfc[rows], prepared.threshold_range)
    scores = relief_curve(graph_features(hodfc[rows], candidates), labels)
    threshold = float(candidates[best_index(scores)])
    return Learned(connections, threshold, hodfc, features_at(hodfc, threshold))


def learn_in_fold(split: Split, prepared: Prepared) -> tuple[Floats, float, Bools]:
    """Everyone's features, the threshold, and the (connection,) mask that one fold learns."""
    learned = learn(prepared, split.labels, split.train)
    kept = np.zeros(prepared.losfc.shape[2], dtype=bool)
    kept[learned.connections] = True
    return learned.features, learned.threshold, kept


def _similarity(prepared: Prepared, connections: Ints) -> Floats:
    change = np.bincount(connections, minlength=len(prepared.usual)) - prepared.usual
    if np.count_nonzero(change) >= len(connections):
        return window_similarity(prepared.losfc, connections)
    more, less = (window_sums(prepared.losfc, np.flatnonzero(change == k)) for k in (1, -1))
    return similarity_from(prepared.usual_sums + more - less)


def features_at(weights: Floats, threshold: float) -> Floats:
    """(graph, node, node) to the (graph, 9) features at one threshold."""
    return graph_features(weights, np.array([threshold]))[:, 0]
