"""The method done plainly, with the functions of the notebooks' step cells."""

from functools import cache
from types import SimpleNamespace

import networkx as nx
import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from hodfc_utils.run.project import packaged


def steps_in(notebooks):
    """The plain functions that these notebooks' `step` cells define."""
    namespace = {}
    for notebook in notebooks.values():
        for cell in notebook.step_cells:
            exec(cell, namespace)
    return SimpleNamespace(**namespace)


@cache
def plain_steps():
    return steps_in(packaged())


def plain_features(weights, threshold, steps=None):
    """Each of GRAPH_FEATURES, measured in NetworkX on one (node, node) matrix."""
    graph = nx.from_numpy_array(np.triu(weights * (weights > threshold), 1))
    return [feature(graph) for feature in (steps or plain_steps()).GRAPH_FEATURES.values()]


def plain_losfc(steps, series, weights, step, n_windows):
    starts = range(0, n_windows * step, step)
    return np.array(
        [[steps.connections(x[s : s + len(weights)], weights) for s in starts] for x in series]
    )


def plain_method(steps, losfc, train, labels, fraction=0.4):
    """The threshold and everyone's features, by loops that use nothing of the package."""
    variance = np.array([steps.stationarity_index(losfc[subject]) for subject in train])
    distance = steps.within_class_distance(variance, labels)
    kept = np.sort(np.argsort(distance, kind="stable")[: int(fraction * len(distance) + 0.5)])
    hodfc = np.array([steps.window_similarity(windows, kept) for windows in losfc])
    low, high = np.percentile(hodfc[train][:, *np.triu_indices(losfc.shape[1], 1)], [10, 90])

    def features(subjects, threshold):
        return np.array([plain_features(each, threshold, steps) for each in subjects])

    candidates = [n / 100 for n in range(1, 100) if low <= n / 100 <= high]
    scores = [steps.relief(features(hodfc[train], each), labels) for each in candidates]
    threshold = candidates[np.argmax(np.round(scores, 11))]
    return threshold, features(hodfc, threshold)


def plain_decisions(features, train, labels, test):
    model = make_pipeline(StandardScaler(), SVC(gamma="auto", class_weight="balanced"))
    return model.fit(features[train], labels).decision_function(features[test])
