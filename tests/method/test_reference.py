"""ABIDE's UCLA site, against values from independent implementations."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from benchmarks.lessons import defined_in
from hodfc_utils.evaluation.folds import make_folds
from hodfc_utils.evaluation.scoring import Scorer
from hodfc_utils.evaluation.strata import make_design
from hodfc_utils.evaluation.validation import cross_validate
from hodfc_utils.method import low_order_connectivity, upper_triangle
from hodfc_utils.method.fast.graph_features import COLUMNS as FEATURES
from hodfc_utils.method.fast.graph_features import graph_features
from hodfc_utils.method.fast.relief import relief_curve
from hodfc_utils.method.gnc_hodfc import learn, prepare
from hodfc_utils.method.steps import Steps
from hodfc_utils.method.threshold import candidate_thresholds
from tests import small
from tests.lessons import plain_losfc, plain_method, plain_steps

pytestmark = pytest.mark.xdist_group("reference")


@pytest.fixture(scope="module")
def reference(shared):
    def read(name):
        return pd.read_csv(shared / "reference" / f"{name}.csv", dtype={"participant_id": str})

    return read


@pytest.fixture(scope="module")
def row_of(ucla):
    return pd.Series(range(len(ucla.series)), ucla.included["participant_id"])


@pytest.fixture(scope="module")
def prepared(ucla):
    return prepare(Steps(), low_order_connectivity(ucla.series, ucla.trs, 90, 30), 0.4)


@pytest.fixture(scope="module")
def learned(prepared, ucla):
    return learn(prepared, ucla.labels)


def test_kept_connections(learned, reference):
    assert_array_equal(learned.connections, reference("selected_connections")["connection"])


def test_hodfc(learned, reference, row_of):
    expected = reference("hodfc").set_index("participant_id")
    assert_allclose(upper_triangle(learned.hodfc)[row_of[expected.index]], expected, atol=1e-6)


def test_threshold_search(learned, reference, ucla):
    expected, candidates = reference("threshold_search"), candidate_thresholds(learned.hodfc)
    scores = relief_curve(graph_features(learned.hodfc, candidates), ucla.labels)
    assert_allclose(np.column_stack([candidates, scores]), expected, atol=1e-6)
    assert learned.threshold == 0.72


def test_graph_features(learned, reference, row_of):
    expected = reference("graph_features").set_index("participant_id")[list(FEATURES)]
    assert_allclose(learned.features[row_of[expected.index]], expected, atol=1e-6)


def test_the_notebooks_plain_steps_give_the_reference_too(ucla, reference, row_of):
    n_windows = ucla.window_plan(90, 30).n_windows
    losfc = plain_losfc(plain_steps(), ucla.series, np.ones(30), 10, n_windows)
    threshold, features = plain_method(plain_steps(), losfc, np.arange(len(ucla)), ucla.labels)
    expected = reference("graph_features").set_index("participant_id")[list(FEATURES)]
    assert threshold == 0.72
    assert_allclose(features[row_of[expected.index]], expected, atol=1e-6)


def test_isomap(ucla, reference, row_of):
    isomap_features, NEIGHBOURS = defined_in("09").isomap_features, defined_in("09").NEIGHBOURS
    for name, rows in reference("r_isomap").fillna(0).groupby("participant_id"):
        ours = pd.DataFrame(isomap_features(ucla.series[row_of[name]]), NEIGHBOURS, FEATURES)
        expected = rows.drop(columns="participant_id").set_index("k")
        assert_allclose(ours.loc[expected.index, expected.columns], expected, atol=1e-9)


def test_variability(ucla, reference, row_of):
    expected = reference("variability")
    plan, variability = ucla.window_plan(90, 30), defined_in("10").variability
    ours = np.array([variability(plan.correlations(x, n)) for n, x in enumerate(ucla.series)])
    picked = ours[row_of[expected["participant_id"]], :, expected["region"]]
    assert_allclose(picked, expected[["temporal", "spatial"]], atol=1e-6)


def test_the_published_protocol_flatters_a_cohort_at_chance(prepared, learned, ucla):
    design = make_design(ucla.labels)
    folds = make_folds(design, 5, 20, seed=0, by_site=False)
    nested = cross_validate(small.gnc_hodfc(prepared), ucla.labels, folds)
    paper = cross_validate(learned.features, ucla.labels, folds)
    scores = Scorer(design, folds).balanced_accuracy(np.stack([nested, paper]))
    assert_allclose(scores, [0.49, 0.63], atol=0.025)
