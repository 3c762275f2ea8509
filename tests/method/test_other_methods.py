"""The methods of notebooks 10 to 10d, against independent implementations."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from sklearn.linear_model import Lasso
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from benchmarks.lessons import defined_in
from hodfc_utils.evaluation.strata import make_design
from hodfc_utils.evaluation.tuning import MultiKernelSvm
from hodfc_utils.method.fast.lasso import multi_task_weights
from hodfc_utils.method.losfc import low_order_connectivity
from hodfc_utils.method.split import Split
from hodfc_utils.method.weighted import weighted_clustering

LABELS = np.arange(30) % 3 // 2


@pytest.fixture(scope="module")
def reference(shared, ucla):
    """BrainNetClass's clustering coefficients by network, and the scans that it was given."""
    table = pd.read_csv(shared / "reference/brainnetclass_clustering.csv")
    values = {
        name: rows["clustering"].to_numpy().reshape(12, -1)
        for name, rows in table.groupby("network")
    }
    return values, [scan[:, :20] for scan in ucla.series[:12]]


def test_the_three_networks_are_brainnetclasss(reference):
    expected, scans = reference
    networks = [defined_in("10d").three_networks(np.corrcoef(scan.T)) for scan in scans]
    for place, name in enumerate(("low_order", "topographical", "associated")):
        assert_allclose(
            [weighted_clustering(n[place]) for n in networks], expected[name], atol=1e-6
        )


def test_dhofc_is_brainnetclasss(shared, reference):
    (expected, scans), lesson = reference, defined_in("10c")
    theirs = pd.read_csv(shared / "reference/brainnetclass_dhofc_clusters.csv")["cluster"]
    windows = low_order_connectivity(scans, np.full(12, 3), 90, 9).astype(np.float32)
    clusters = lesson.find_clusters(windows, np.arange(12), 15)
    assert adjusted_rand_score(clusters, theirs) == 1
    order = pd.Series(clusters).groupby(theirs).first()
    ours = np.array([weighted_clustering(lesson.high_order_network(w, clusters)) for w in windows])
    assert_allclose(ours[:, order], expected["dhofc"], atol=1e-6)


@given(st.integers(0, 10_000), st.integers(5, 9))
def test_the_fast_versions_are_the_plain_ones(seed, n):
    rng = np.random.default_rng(seed)
    a, b = (np.corrcoef(x) - np.eye(n) for x in rng.normal(size=(2, n, 12)))
    hybrid, pairs = defined_in("10d"), np.argwhere(~np.eye(n, dtype=bool))
    plain = [hybrid.one_entry(a, b, i, j) for i, j in pairs]
    assert_allclose(hybrid.every_entry(a, b)[*pairs.T], plain, atol=1e-7)
    plain = [defined_in("10c").clustering_of(node, a) for node in range(n)]
    assert_allclose(weighted_clustering(a), plain)


def test_regional_hodfc_from_the_scan_itself():
    scan = np.random.default_rng(0).normal(size=(70, 5))
    rows = [np.corrcoef(scan[start : start + 30].T)[2, [0, 1, 3, 4]] for start in range(0, 41, 10)]
    apart = [
        np.corrcoef(rows[v], rows[w])[0, 1] for v, w in combinations(range(5), 2) if w - v >= 3
    ]
    losfc = low_order_connectivity([scan], np.array([3]), 90, 30)[0]
    assert defined_in("10a").regional_hodfc(losfc, 3)[2] == pytest.approx(np.mean(apart))


def test_each_state_is_the_mean_of_all_its_windows_though_few_chose_the_start():
    rng, lesson = np.random.default_rng(0), defined_in("10b")
    windows = rng.normal(4 * np.eye(3, 5)[rng.choice(3, (400, 20), p=[0.2, 0.5, 0.3])])
    states, pooled = lesson.find_states(windows.copy(), 3, 0), windows.reshape(-1, 5)
    nearest = np.linalg.norm(pooled[:, None] - states, axis=2).argmin(axis=1)
    assert_allclose(states, [pooled[nearest == k].mean(axis=0) for k in range(3)], atol=2e-3)
    assert states.argmax(axis=1).tolist() == [1, 2, 0]


def test_planted_states_are_recovered():
    rng, lesson = np.random.default_rng(0), defined_in("10b")
    mixings, path = rng.normal(size=(3, 3, 12)), np.repeat([0, 1, 0, 2, 0, 1], [3, 2, 2, 2, 1, 2])
    scans = [
        np.vstack([rng.normal(size=(60, 3)) @ mixings[state] for state in np.roll(path, shift)])
        + rng.normal(size=(720, 12))
        for shift in range(6)
    ]
    windows = np.arctanh(low_order_connectivity(scans, np.ones(6), 60, 60))
    found = lesson.path_through(lesson.find_states(windows[1:].copy(), 3, 0), windows[0])
    assert found.tolist() == path.tolist()
    assert_allclose(lesson.describe(found, 4, 60), [1 / 2, 1 / 3, 1 / 6, 0, 120, 120, 120, 0, 5])


@given(st.integers(0, 10_000), st.sampled_from([5, 60]), st.floats(0.2, 0.9))
def test_one_task_is_scikit_learns_lasso(seed, n_features, share):
    x, y = scale(np.random.default_rng(seed).normal(size=(30, n_features))), 2 * LABELS - 1
    lasso = Lasso(share * abs(y @ x).max() / 30, tol=1e-12, max_iter=100_000).fit(x, y)
    assert_allclose(multi_task_weights(x[:, None], LABELS, share)[0], lasso.coef_, atol=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_two_tasks_against_a_general_optimiser(seed):
    rng, y, gamma = np.random.default_rng(seed), 2 * LABELS - 1, 0.05
    x = scale(rng.normal(np.outer(LABELS, [2, 1, 0, 0, 0, 0, 0, 2, 1, 0, 0, 0]))).reshape(30, 2, 6)
    beta = 0.4 * np.linalg.norm(np.einsum("s,stf->tf", y, x), axis=0).max()
    alike = [(i, j) for i, j in combinations(range(30), 2) if LABELS[i] == LABELS[j]]

    def objective(flat):
        fitted = np.einsum("stf,tf->st", x, w := flat.reshape(2, 6))
        rough = np.square(np.subtract(*fitted[np.transpose(alike)])).sum()
        sizes = np.sqrt(np.square(w).sum(axis=0) + 1e-10)
        return np.square(y[:, None] - fitted).sum() / 2 + beta * sizes.sum() + gamma * rough

    best, ours = minimize(objective, np.full(12, 0.1)), multi_task_weights(x, LABELS, 0.4, gamma)
    assert_allclose(ours.ravel(), best.x, atol=2e-3)
    assert objective(ours) <= best.fun + 1e-3
    assert 0 < ours.any(axis=0).sum() < 6


def test_the_kernels_weights_go_to_the_block_that_tells_and_are_learned_in_the_fold():
    labels, blocks = np.arange(64) % 2, np.random.default_rng(0).normal(size=(64, 2, 8))
    blocks[:, 1] += 2 * labels[:, None]
    split, seen = Split(0, 0, np.arange(4, 64), np.arange(4), labels[4:]), []

    def keep_all(scaled, known):
        seen.append(len(known))
        return np.ones((2, 8), dtype=bool)

    model = MultiKernelSvm(2, keep_all, make_design(labels), 0)
    decisions = model(blocks.reshape(64, -1), split)
    assert (seen, list(decisions > 0)) == ([48] * 5 + [60], list(labels[:4]))
    z = (blocks - blocks[4:].mean(axis=0)) / blocks[4:].std(axis=0)
    kernel = (z[:, 0] @ z[4:, 0].T + 3 * z[:, 1] @ z[4:, 1].T) / 4 / 8
    svc = SVC(kernel="precomputed", class_weight="balanced").fit(kernel[4:], labels[4:])
    ours = model.decide(blocks, split, np.array([[0.25, 0.75]]))[0]
    assert_allclose(ours, svc.decision_function(kernel[:4]), atol=0.005)

    blocks[0], labels[1] = 100, 0
    changed = MultiKernelSvm(2, keep_all, make_design(labels), 0)(blocks.reshape(64, -1), split)
    assert_allclose(changed[1:], decisions[1:])
