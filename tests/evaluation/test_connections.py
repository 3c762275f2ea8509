import networkx as nx
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests

from benchmarks.lessons import defined_in
from hodfc_utils import plots
from hodfc_utils.cohort.aal import aal_regions
from hodfc_utils.cohort.networks import networks_of
from hodfc_utils.evaluation.connections import connected_sets, connection_tests, fisher_z
from hodfc_utils.evaluation.strata import make_design, shuffled_labels
from tests.verdicts import said

N_REGIONS = 12
PAIRS = list(zip(*np.triu_indices(N_REGIONS, 1), strict=True))
LABELS, SITES = np.tile([1, 0], 24), np.repeat([0, 1], 24)


def cohort(strength):
    """In patients, regions 0 to 3 share a signal. With age, regions 8 and 9 do."""
    rng = np.random.default_rng(0)
    ages, scans = rng.normal(LABELS), rng.normal(size=(48, 100, N_REGIONS))
    scans[:, :, :4] += strength * LABELS[:, None, None] * rng.normal(size=(48, 100, 1))
    scans[:, :, 8:10] += np.sqrt(ages - ages.min())[:, None, None] * rng.normal(size=(48, 100, 1))
    design = make_design(LABELS, SITES, ages[:, None])
    shuffles = shuffled_labels(design, 39, 0)
    return (
        scans,
        ages,
        shuffles,
        pd.DataFrame(connection_tests(fisher_z(scans), design, shuffles)._asdict()),
    )


def sets_by_networkx(t):
    graphs = [
        nx.Graph([pair for pair, each in zip(PAIRS, t, strict=True) if sign * each > 3.1])
        for sign in (1, -1)
    ]
    return {
        frozenset(tuple(sorted(edge)) for edge in graph.subgraph(part).edges)
        for graph in graphs
        for part in nx.connected_components(graph)
    }


@given(st.integers(0, 10_000), st.floats(0.5, 4))
def test_sets_are_networkxs_and_never_mix_signs(seed, spread):
    t = np.random.default_rng(seed).normal(0, spread, len(PAIRS))
    numbers = connected_sets(t)
    ours = [
        frozenset(PAIRS[n] for n in np.flatnonzero(numbers == k + 1)) for k in range(numbers.max())
    ]
    assert set(ours) == sets_by_networkx(t)
    assert list(map(len, ours)) == sorted(map(len, ours), reverse=True)


def test_every_column_against_statsmodels_and_networkx():
    scans, ages, shuffles, table = cohort(0.42)
    z = np.arctanh([[np.corrcoef(scan.T)[pair] for pair in PAIRS] for scan in scans])
    nuisance = np.column_stack([np.ones(48), SITES, ages])

    def t_under(labels):
        """The HC2 t of each connection, and its size as a z-score."""
        columns, found = np.column_stack([labels, nuisance]), []
        for fit in (sm.OLS(column, columns).fit() for column in z.T):
            weights = np.linalg.pinv(columns)[0] ** 2 / (1 - fit.get_influence().hat_matrix_diag)
            errors = np.bincount(labels, weights * fit.resid**2)
            sizes = np.bincount(labels, weights) ** 2 / np.bincount(labels, weights**2)
            freedom, t = (
                errors.sum() ** 2 / (errors**2 / (sizes - 1)).sum(),
                fit.params[0] / fit.HC2_se[0],
            )
            found.append([t, np.sqrt((freedom - 0.5) * np.log1p(t**2 / freedom))])
            assert abs(found[-1][1] - stats.norm.isf(stats.t.sf(abs(t), freedom))) < 0.01
        return np.transpose(found)

    (t, size), (null, null_size) = t_under(LABELS), np.stack(list(map(t_under, shuffles)), axis=1)
    p = (1 + (null_size.reshape(-1, 1) >= size).sum(axis=0)) / (1 + null.size)
    np.testing.assert_allclose(table[["t", "p"]].T, [t, p], rtol=1e-8)
    np.testing.assert_allclose(table["p_fdr"], multipletests(p, method="fdr_bh")[1], rtol=1e-8)

    reached = (null_size.max(axis=1, keepdims=True) >= size).sum(axis=0)
    np.testing.assert_allclose(table["p_familywise"], (1 + reached) / 40)
    largest = np.array([max(map(len, sets_by_networkx(each)), default=0) for each in null])
    p_set = {
        pair: (1 + np.sum(largest >= len(each))) / 40
        for each in sets_by_networkx(t)
        for pair in each
    }
    assert p_set
    np.testing.assert_allclose(table["p_set"], [p_set.get(pair, np.nan) for pair in PAIRS])


def test_a_planted_set_is_recovered_and_age_is_not():
    table, planted = cohort(0.8)[-1], [max(pair) < 4 for pair in PAIRS]
    assert (table["p_familywise"] <= 0.05).tolist() == planted
    assert (table["p_set"] <= 0.05).tolist() == planted
    assert table["t"][planted].gt(0).all()


def test_the_verdict_says_what_was_found():
    def where(table, n_shuffles):
        return said("where", connections=table, n_permutations=n_shuffles)

    table = cohort(0.8)[-1]
    assert "set of 6 connections, which is higher in the Ill" in where(table, 39)
    assert "set of 6 connections, which is lower in" in where(table.assign(t=-table["t"]), 39)
    assert "no verdict on the connections: with 5 shuffles" in where(table, 5)
    nothing = where(table[table["p"] > 0.1], 39)
    assert all(
        words in nothing for words in ("none is shown", "It finds none", "finds no connected")
    )


def test_lobes_networks_and_their_counts():
    notebook = defined_in("14")
    names = [
        "Hippocampus_L",
        "Vermis_3",
        "7Networks_RH_Default_PFC_2",
        "networks.Salience.ACC",
        "x",
    ]
    networks = networks_of(pd.DataFrame({"name": names}))
    assert list(networks) == ["Limbic", "Cerebellum", "Default", "Salience", "Other"]
    assert "Other" not in networks_of(aal_regions())
    assert not len(networks_of(pd.DataFrame({"name": ["x"]})))
    counts = notebook.counts_by(np.array([5, -5, 0, 0]), lobe=np.array(list("aaab")))
    assert counts.to_numpy().tolist() == [["a", 1, 1, 3]]


def test_a_matrix_of_regions_is_drawn_in_labelled_blocks(monkeypatch):
    monkeypatch.setattr(plots.theme, "networks", ["Visual", "Motor", "Visual"])
    axes, matrix = plots.new_figure().subplots(), np.arange(9.0).reshape(3, 3)
    image = plots.draw_matrix(axes, matrix, "Region")
    assert image.get_array().tolist() == [[0, 2, 1], [6, 8, 7], [3, 5, 4]]
    assert [label.get_text() for label in axes.get_xticklabels()] == ["Visual", "Motor"]
    assert axes.get_xticks().tolist() == pytest.approx([1.5, 3], abs=0.01)
    assert plots.draw_matrix(axes, matrix, "Window").get_array().tolist() == matrix.tolist()
