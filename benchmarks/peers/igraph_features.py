"""The nine features with python-igraph."""

import math
from collections import Counter

import igraph
import numpy as np

from hodfc_utils.arrays import Floats


def igraph_table(hodfc: Floats, thresholds: Floats) -> Floats:
    """(subject, window, window) to (subject, threshold, 9)."""
    n_nodes = hodfc.shape[1]
    rows, columns = np.triu_indices(n_nodes, 1)
    table = []
    for weights in hodfc[:, rows, columns]:
        # Sorted once, each threshold's edges are a slice: igraph's quickest way to a graph.
        order = np.argsort(-weights)
        edges = list(zip(rows[order].tolist(), columns[order].tolist(), strict=True))
        strengths = weights[order].tolist()
        counts = (weights > thresholds[:, None]).sum(axis=1).tolist()
        table.append([_features(igraph.Graph(n_nodes, edges[:m]), strengths[:m]) for m in counts])
    return np.array(table)


def _features(graph: igraph.Graph, weights: list[float]) -> list[float]:
    n_edges, degrees, density = graph.ecount(), graph.degree(), graph.density()
    path_length = graph.average_path_length() if n_edges else 0.0
    clustering = graph.transitivity_undirected(mode="zero")
    n, mean_degree, small_worldness = len(degrees), 2 * n_edges / len(degrees), 0.0
    if mean_degree > 1:
        small_worldness = clustering / density / path_length * math.log(n) / math.log(mean_degree)
    return [
        path_length,
        max(degrees),
        n_edges,
        density,
        clustering,
        graph.edge_connectivity(),
        small_worldness,
        _entropy(weights),
        _entropy(list(Counter(degrees).values())),
    ]


def _entropy(amounts: list[float]) -> float:
    """In bits. SciPy's would cost more than all the rest."""
    total = sum(amounts)
    return -sum(amount / total * math.log2(amount / total) for amount in amounts if amount)
