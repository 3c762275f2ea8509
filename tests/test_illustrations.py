"""The lessons' illustrations compute what the package does."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from benchmarks.lessons import defined_in
from hodfc_utils import Split
from hodfc_utils.evaluation import PartialCorrelation, Scorer, shuffle_p
from hodfc_utils.evaluation.connections import connected_sets
from hodfc_utils.evaluation.folds import Folds
from hodfc_utils.evaluation.strata import make_design
from hodfc_utils.evaluation.surrogates import randomise_phases
from hodfc_utils.method import Steps, cleaning, low_order_connectivity, svm
from hodfc_utils.method.covariance import log_covariance
from hodfc_utils.method.fast.glasso import partial_correlations

rngs = st.integers(0, 2**32).map(np.random.default_rng)
LABELS = np.arange(24) % 2


@given(rngs)
def test_those_on_scans(rng):
    scan, nuisance = rng.normal(size=(61, 5)), rng.normal(size=(61, 2))
    hodfc = Steps().hodfc(low_order_connectivity([scan], [3], 90, 30))[0]
    assert_allclose(defined_in("00").high_order_connectivity(scan), hodfc)
    assert_allclose(defined_in("01").regress(scan, nuisance), cleaning.regress(scan, nuisance))
    filtered = cleaning.ideal_filter(scan, 2, (0.01, 0.1))
    assert_allclose(defined_in("01").band_pass(scan, 2, 0.01, 0.1), filtered, atol=1e-12)
    precision = np.linalg.inv(np.cov(scan.T))
    found = defined_in("08").partial_correlations(precision) + np.eye(5)
    assert_allclose(found, partial_correlations(precision), atol=1e-12)
    assert_allclose(defined_in("11").static_connectivity(scan), log_covariance(scan), atol=1e-9)
    plain = defined_in("12").scrambled(scan, np.random.default_rng(1))
    assert_allclose(plain, randomise_phases(scan, np.random.default_rng(1)))


@given(rngs)
def test_those_on_people(rng):
    sites, values = rng.integers(2, size=24), rng.normal(size=(24, 2))
    scorer = Scorer(make_design(LABELS, sites), Folds(np.arange(24)[None] // 12))
    assert_allclose(defined_in("06").weights_of(LABELS, sites), scorer.weights)
    size = defined_in("06").effective_size(scorer.weights[LABELS == 1])
    assert size == pytest.approx(scorer.effective_sizes[0])
    assert defined_in("06").p_value(0.5, values[:, 0]) == shuffle_p(0.5, values[:, 0])
    plain = defined_in("07").balanced_accuracy(values[:, 0], LABELS, scorer.weights)
    assert plain == pytest.approx(scorer.balanced_accuracy(values.T[:1]))
    split = Split(0, 0, np.arange(20), np.arange(20, 24), LABELS[:20])
    assert_allclose(defined_in("07").decide(values, split), svm(values, split), atol=3e-3)

    people = pd.DataFrame({"x": values[:, 0], "y": values[:, 1], "ill": LABELS})
    given = PartialCorrelation(make_design(LABELS), [], np.arange(24))
    plain = defined_in("15").partial_correlation(people, "x", "y", "ill")
    assert plain == pytest.approx(given.correlations(values[:, :1], values[:, 1:])[0])


@given(rngs)
def test_those_on_connections(rng):
    p, passes = np.sort(rng.random(9)), rng.random(45) < 0.15
    assert_allclose(defined_in("14").fdr(p), stats.false_discovery_control(p))
    pairs = list(map(tuple, np.transpose(np.triu_indices(10, 1))[passes]))
    sizes = sorted(map(len, defined_in("14").sets_of(pairs)), reverse=True)
    assert sizes == np.bincount(connected_sets(4.0 * passes))[1:].tolist()
