"""Graphs of windows, and their features: the paper's nine compiled, and any others in NetworkX."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from hodfc_utils.arrays import Floats
from hodfc_utils.errors import InputError
from hodfc_utils.method.fast.graph_features import COLUMNS, graph_features

if TYPE_CHECKING:
    import networkx as nx

# By name, functions from a NetworkX graph to a number.
GraphFeatures = Mapping[str, Callable[[Any], float]]


@dataclass(frozen=True)
class CompiledFeature:
    """One of the paper's nine. Like any feature, it can be called on a graph."""

    column: int

    def __call__(self, graph: "nx.Graph") -> float:
        import networkx as nx

        return float(graph_features(nx.to_numpy_array(graph)[None], [0])[0, 0, self.column])


PAPER_FEATURES = {name: CompiledFeature(column) for column, name in enumerate(COLUMNS)}


def graph_of(weights: Floats, threshold: float) -> "nx.Graph":
    """Join every two nodes whose weight is above a threshold.

    Parameters
    ----------
    weights : array of shape (node, node)
        One subject's HodFC, for example. Only the entries above the diagonal are read.
    threshold : float

    Returns
    -------
    networkx.Graph
        Its nodes are numbered from 0, isolated ones are kept, and each edge has a ``weight``.
    """
    import networkx as nx

    graph = nx.empty_graph(len(weights))
    rows, columns = np.nonzero(weights > threshold)
    edges = zip(rows.tolist(), columns.tolist(), weights[rows, columns].tolist(), strict=True)
    graph.add_weighted_edges_from(edge for edge in edges if edge[0] < edge[1])
    return graph


def measure_graphs(
    weights: Floats, thresholds: ArrayLike, features: GraphFeatures = PAPER_FEATURES
) -> Floats:
    """Measure the graph that each matrix gives at each threshold.

    Parameters
    ----------
    weights : array of shape (graph, node, node)
    thresholds : array of shape (threshold,)
        None may be negative.
    features : dict of functions
        Each takes the result of `graph_of`, and returns a number. NaN means that the feature is
        undefined, and counts as 0. By default, these are the paper's nine.

    Returns
    -------
    array of shape (graph, threshold, feature)
    """
    levels = np.asarray(thresholds, dtype=float)
    nine = graph_features(weights, levels)
    if list(features.values()) == list(PAPER_FEATURES.values()):
        return nine
    values = np.empty((*nine.shape[:2], len(features)))
    in_networkx = []
    for place, (name, feature) in enumerate(features.items()):
        if isinstance(feature, CompiledFeature):
            values[..., place] = nine[..., feature.column]
        else:
            in_networkx.append((place, name))
    if in_networkx:
        import networkx as nx

        for subject, level in np.ndindex(values.shape[:2]):
            # Frozen, so that no feature can change the graph that the next one measures.
            graph = nx.freeze(graph_of(weights[subject], levels[level]))
            for place, name in in_networkx:
                values[subject, level, place] = _measure(graph, name, features[name])
    return values


def _measure(graph: "nx.Graph", name: str, feature: Callable[[Any], float]) -> float:
    try:
        value = float(feature(graph))
        if math.isinf(value):
            raise ValueError("it is infinite")
    except Exception as error:
        raise InputError(
            f"The graph feature {name} failed on a graph of {len(graph)} nodes and "
            f"{graph.number_of_edges()} edges ({type(error).__name__}: {error}). It must give one "
            "number for any graph, also an empty or a split one. Return 0 where it is undefined."
        ) from error
    return 0.0 if math.isnan(value) else value
