import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.lessons import defined_in
from hodfc_utils.method.fast.glasso import (
    PENALTIES,
    ConvergenceError,
    glasso_features,
    glasso_path,
    partial_correlations,
)
from hodfc_utils.method.fast.graph_features import COLUMNS as FEATURES
from tests.lessons import plain_features


def networked_series(n_volumes, n_regions, seed):
    """Regions that share three signals. With fewer volumes than regions, S is singular."""
    rng = np.random.default_rng(seed)
    shared = rng.normal(size=(n_volumes, 3)) @ rng.normal(size=(3, n_regions))
    return shared + rng.normal(size=shared.shape)


def assert_optimal(correlation, penalty, precision, within):
    """The inverse is S + ρ·sign(Θ) wherever Θ is not zero, and within ρ of S elsewhere."""
    np.testing.assert_array_equal(precision, precision.T)
    assert np.linalg.eigvalsh(precision)[0] > 0
    gap, joined = np.linalg.inv(precision) - correlation, precision != 0
    np.testing.assert_allclose(gap[joined], penalty * np.sign(precision[joined]), atol=within)
    assert np.abs(gap).max() <= penalty + within


def test_ucla_matches_r(shared, ucla):
    reference = pd.read_csv(shared / "reference" / "r_glasso.csv").fillna(0)
    scans = dict(zip(ucla.included["participant_id"].astype(int), ucla.series, strict=True))
    assert len(reference) == 25
    for participant, rows in reference.groupby("participant_id"):
        correlation = np.corrcoef(scans[participant].T)
        path, features = glasso_path(correlation, PENALTIES), glasso_features(scans[participant])
        for row in rows.itertuples():
            index = PENALTIES.tolist().index(row.rho)
            precision, found = path[index], dict(zip(FEATURES, features[index], strict=True))
            fit = np.sum(correlation * precision) - np.linalg.slogdet(precision)[1]
            assert fit + row.rho * np.abs(precision).sum() == pytest.approx(row.objective, abs=0.01)
            assert found["n_edges"] == pytest.approx(row.n_edges, rel=0.005, abs=1)
            for name in ("max_degree", "edge_connectivity"):
                assert found[name] == pytest.approx(getattr(row, name), abs=1)
            for name in ("path_length", "clustering"):
                assert found[name] == pytest.approx(getattr(row, name), rel=0.02)


@given(st.integers(5, 40), st.floats(0, 1), st.integers(0, 2**32 - 1))
def test_the_path_is_optimal_for_singular_matrices(n_regions, fullness, seed):
    n_volumes = 3 + int(fullness * (n_regions - 3))
    correlation = np.corrcoef(networked_series(n_volumes, n_regions, seed).T)
    assert np.linalg.matrix_rank(correlation) < n_regions
    path = glasso_path(correlation, PENALTIES, tolerance=1e-8)
    for penalty, precision in zip(PENALTIES, path, strict=True):
        assert_optimal(correlation, penalty, precision, within=1e-5)


@pytest.mark.parametrize("penalties", [[0.01], [0.02, 0.03, 0.7], [0.1, 0.9, 0.9001, 5]])
def test_any_grid_of_penalties_is_solved(penalties):
    series = networked_series(12, 30, seed=1)
    series[:, 1] = series[:, 0]
    correlation = np.corrcoef(series.T)
    path = glasso_path(correlation, penalties, tolerance=1e-8)
    for penalty, precision in zip(penalties, path, strict=True):
        assert_optimal(correlation, penalty, precision, within=1e-5)


def test_two_regions_by_hand():
    joined, apart = glasso_path(np.array([[1, 0.6], [0.6, 1]]), [0.2, 0.7], tolerance=1e-10)
    np.testing.assert_allclose(np.linalg.inv(joined), [[1.2, 0.4], [0.4, 1.2]])
    np.testing.assert_allclose(partial_correlations(joined), [[1, 1 / 3], [1 / 3, 1]])
    np.testing.assert_allclose(apart, np.eye(2) / 1.7)


def test_uncorrelated_regions_have_no_edges():
    np.testing.assert_allclose(glasso_path(np.eye(4)), np.eye(4) / (1 + PENALTIES[:, None, None]))


def test_features_are_those_of_the_partial_correlation_graph():
    series = networked_series(15, 20, seed=0)
    weights = np.abs(partial_correlations(glasso_path(np.corrcoef(series.T)))) * (1 - np.eye(20))
    expected = [plain_features(one, 0) for one in weights]
    np.testing.assert_allclose(glasso_features(series), expected, atol=1e-10)


def test_the_papers_penalty_is_on_the_grid():
    assert defined_in("08").PAPER_PENALTY in defined_in("08").PENALTIES


def test_an_unfinished_solution_is_an_error():
    correlation = np.corrcoef(networked_series(10, 30, seed=0).T)
    with pytest.raises(ConvergenceError, match=r"penalty 0\.05 within 2 sweeps"):
        glasso_path(correlation, [0.05], most_sweeps=2)


def test_a_matrix_with_no_solution_is_an_error():
    impossible = np.array([[1, 0.9, -0.9], [0.9, 1, 0.9], [-0.9, 0.9, 1]])
    with pytest.raises(ConvergenceError):
        glasso_path(impossible)


@pytest.mark.parametrize(
    ("correlation", "penalties", "message"),
    [
        (np.ones((2, 3)), [0.1], "region, region"),
        (np.ones((1, 1)), [0.1], "two regions"),
        (np.full((2, 2), np.nan), [0.1], "finite"),
        (np.tri(3), [0.1], "symmetric"),
        (np.eye(3), [0.2, 0.1], "ascending"),
        (np.eye(3), [0, 0.1], "positive"),
        (np.eye(3), [], "a list"),
        (np.eye(3), 0.1, "a list"),
    ],
)
def test_bad_input_is_refused(correlation, penalties, message):
    with pytest.raises(ValueError, match=message):
        glasso_path(correlation, penalties)
