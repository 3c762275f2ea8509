import math

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hodfc_utils.method.fast import graph_features as module
from hodfc_utils.method.fast.graph_features import COLUMNS as FEATURES
from hodfc_utils.method.fast.graph_features import graph_features
from hodfc_utils.method.graphs import graph_of
from tests.lessons import plain_features

SIZES = [2, 3, 4, 11, 63, 64, 65, 128, 129, 130]
seeds = st.integers(0, 2**32 - 1)


def symmetric(matrix):
    upper = np.triu(matrix, 1)
    return upper + upper.T


def weigh(graph, rng):
    """The graph's adjacency matrix, with its nodes shuffled and random weights on its edges."""
    joined = nx.to_numpy_array(graph, rng.permutation(list(graph)).tolist())
    return joined * symmetric(rng.uniform(0.1, 1, joined.shape))


def windows_in_time(n_nodes, rng):
    """Weights that fall with lag and between states, as HodFC does: long paths and narrow cuts."""
    time = np.cumsum(rng.exponential(size=n_nodes) ** 2)
    lag = np.abs(time[:, None] - time) / np.ptp(time)
    order = rng.permutation(n_nodes)
    return symmetric((1 - lag + rng.normal(0, 0.08, lag.shape))[np.ix_(order, order)])


def assert_matches_networkx(weights, thresholds):
    expected = [plain_features(weights, level) for level in thresholds]
    found = graph_features(weights[None], thresholds)[0]
    np.testing.assert_allclose(found, expected, rtol=1e-11, atol=1e-12)
    return dict(zip(FEATURES, found.T, strict=True))


def test_a_triangle_with_a_tail_by_hand():
    weights = np.eye(4)
    for a, b, weight in [(0, 1, 0.8), (0, 2, 0.4), (1, 2, 0.2), (2, 3, 0.2), (0, 3, 0.1)]:
        weights[a, b] = weights[b, a] = weight
    found = dict(zip(FEATURES, graph_features(weights[None], [0.1])[0, 0], strict=True))
    assert found == pytest.approx(
        {
            "path_length": 8 / 6,
            "max_degree": 3,
            "n_edges": 4,
            "density": 4 / 6,
            "clustering": 3 / 5,
            "edge_connectivity": 1,
            "small_worldness": (0.6 / (4 / 6)) / ((8 / 6) / (math.log(4) / math.log(2))),
            "graph_entropy": 1.75,
            "node_entropy": 1.5,
        }
    )


@pytest.mark.parametrize("n_nodes", SIZES)
@pytest.mark.parametrize("make", [nx.empty_graph, nx.complete_graph, nx.path_graph, nx.wheel_graph])
def test_named_graphs_match_networkx(make, n_nodes):
    assert_matches_networkx(weigh(make(n_nodes), np.random.default_rng(n_nodes)), [0])


@pytest.mark.parametrize("n_nodes", SIZES)
def test_random_graphs_match_networkx_from_fragmented_to_dense(n_nodes):
    weights = symmetric(np.random.default_rng(n_nodes).random((n_nodes, n_nodes)))
    assert_matches_networkx(weights, [0.99, 0.96, 0.9, 0.7])


@pytest.mark.parametrize("n_nodes", [10, 64, 65, 130])
@pytest.mark.parametrize("n_bridges", [0, 1, 3])
def test_a_cut_below_the_smallest_degree_is_found(n_nodes, n_bridges):
    half = n_nodes // 2
    graph = nx.disjoint_union(nx.complete_graph(half), nx.complete_graph(n_nodes - half))
    graph.add_edges_from((node, half + node) for node in range(n_bridges))
    found = assert_matches_networkx(weigh(graph, np.random.default_rng(n_nodes)), [0])
    assert found["edge_connectivity"] == n_bridges


def test_paths_are_rerouted_where_the_shortest_one_blocks_the_others():
    # Cubic graphs have no spare edges, so a greedy choice of paths would undercount.
    rng = np.random.default_rng(0)
    for seed in range(60):
        assert_matches_networkx(weigh(nx.random_regular_graph(3, 30, seed), rng), [0])


@given(st.integers(2, 20), seeds)
def test_graphs_of_windows_match_networkx(n_nodes, seed):
    weights = windows_in_time(n_nodes, np.random.default_rng(seed))
    assert_matches_networkx(weights, np.arange(0, 1.1, 0.1))


@given(st.integers(2, 70), seeds, st.lists(st.integers(0, 100), min_size=1, max_size=12))
def test_features_do_not_depend_on_what_else_is_in_the_call(n_nodes, seed, percents):
    rng = np.random.default_rng(seed)
    # Rounding makes weights tie with each other and with the thresholds.
    weights = np.stack([windows_in_time(n_nodes, rng).round(2) for _ in range(3)])
    thresholds = np.array(percents) / 100
    alone = [[graph_features(one[None], [level])[0, 0] for level in thresholds] for one in weights]
    np.testing.assert_array_equal(graph_features(weights, thresholds), alone)


def test_any_array_layout_gives_the_same_features_from_one_compilation():
    weights = np.stack([windows_in_time(9, np.random.default_rng(seed)) for seed in range(4)])
    expected = graph_features(weights, [0.3, 0.6])
    read_only = np.broadcast_to(weights, weights.shape)
    for layout in (read_only, np.asfortranarray(weights), weights.repeat(2, axis=0)[::2]):
        found = graph_features(layout, np.array([0.6, 0.3])[::-1])
        np.testing.assert_array_equal(found, expected)
    assert len(module._measure_graphs.signatures) == 1


@pytest.mark.parametrize(
    ("weights", "thresholds", "message"),
    [
        (np.ones((3, 3)), [0], "graph, node, node"),
        (np.ones((1, 3, 4)), [0], "graph, node, node"),
        (np.ones((1, 1, 1)), [0], "two nodes"),
        (np.full((1, 3, 3), np.nan), [0], "finite"),
        (np.ones((1, 3, 3)), [0.5, -0.1], "none negative"),
        (np.ones((1, 3, 3)), [np.nan], "none negative"),
        (np.ones((1, 3, 3)), 0.5, "a list"),
    ],
)
def test_bad_input_is_refused(weights, thresholds, message):
    with pytest.raises(ValueError, match=message):
        graph_features(weights, thresholds)


def test_the_networkx_graph_keeps_isolated_nodes_and_has_no_loops():
    graph = graph_of(np.array([[1, 0.7, 0.5], [0.7, 1, -0.9], [0.5, -0.9, 1]]), 0.5)
    assert list(graph) == [0, 1, 2]
    assert list(graph.edges(data="weight")) == [(0, 1, 0.7)]
