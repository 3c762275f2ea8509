import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from hodfc_utils import GncHodfc, InputError, SlidingWindows
from hodfc_utils.method import PAPER_FEATURES, Steps
from hodfc_utils.method.losfc import low_order_connectivity
from hodfc_utils.run.project import notebooks_in
from tests import small
from tests.edits import EDITS, edit_steps
from tests.lessons import plain_losfc, plain_method, steps_in

LABELS = np.arange(20) % 2
SCANS = [scan[: 120 + n % 10] for n, scan in enumerate(small.scans(0, 1.0 - LABELS))]
LOSFC = SlidingWindows(tr=3).fit_transform(SCANS)


def changed(scan, value, rows=0):
    copy = scan.copy()
    copy[rows, 2] = value
    return copy


def test_a_grid_search_takes_scans_of_unequal_length_and_labels_in_words():
    model = make_pipeline(SlidingWindows(tr=3), GncHodfc(), StandardScaler(), SVC())
    grid = {"slidingwindows__window_s": [60, 90], "gnchodfc__feature_fraction": [0.4, 1]}
    words = np.array(["CN", "MCI"])[LABELS]
    search = GridSearchCV(model, grid, cv=2, error_score="raise").fit(SCANS, words)
    assert set(search.predict(SCANS)) == {"CN", "MCI"}


def test_the_number_of_windows_is_learned_and_kept():
    windows = SlidingWindows(tr=3).fit([SCANS[0][:60], SCANS[1]])
    expected = [
        np.corrcoef(SCANS[5][n : n + 30].T)[np.triu_indices(16, 1)] for n in (0, 10, 20, 30)
    ]
    assert_allclose(windows.transform([SCANS[5]]), [expected], atol=1e-12)
    with pytest.raises(InputError, match="Scan 1 is too short"):
        windows.transform([SCANS[0], SCANS[1][:59]])
    with pytest.raises(NotFittedError):
        SlidingWindows(tr=3).transform(SCANS)


@pytest.mark.parametrize(
    ("settings", "scans", "words"),
    [
        ({"tr": 0}, SCANS, "tr must be a positive"),
        ({"window_s": 900}, SCANS, "longer than the shortest scan"),
        ({"step_s": 1}, SCANS, "no volume at all"),
        ({}, [changed(SCANS[0], np.nan)], "Scan 0 holds NaN"),
        ({}, [SCANS[0], changed(SCANS[1], 0.1, slice(40))], "Region 2 of scan 1 is flat"),
        ({}, SCANS[0], "list of .volume, region. arrays"),
    ],
)
def test_sliding_windows_refuse(settings, scans, words):
    with pytest.raises(ValueError, match=words):
        SlidingWindows(**{"tr": 3} | settings).fit_transform(scans)


@pytest.mark.parametrize(
    ("settings", "values", "words"),
    [
        ({}, SCANS, "put SlidingWindows before"),
        ({}, np.array([scan[:100, :15] for scan in SCANS]), "put SlidingWindows before"),
        ({}, changed(LOSFC, np.nan), "NaN"),
        ({}, LOSFC[:, :3], "needs 4 to 500 windows"),
        ({}, LOSFC[1:], "one label for each"),
        ({"threshold_range": (0.7, 0.4)}, LOSFC, "low, high"),
        ({"feature_fraction": 40}, LOSFC, "at most 1"),
        ({"feature_fraction": 0.01}, LOSFC, "too few to correlate"),
    ],
)
def test_gnc_hodfc_refuses(settings, values, words):
    with pytest.raises(ValueError, match=words):
        GncHodfc(**settings).fit(values, LABELS)


@pytest.mark.parametrize(
    ("scan", "window_s", "step_s"),
    [
        (SCANS[0], 900, 30),
        (SCANS[0], 3, 30),
        (SCANS[0], 90, 0),
        (changed(SCANS[0], np.nan), 90, 30),
    ],
)
def test_impossible_windows_are_an_error(scan, window_s, step_s):
    with pytest.raises(InputError):
        low_order_connectivity([scan], [3], window_s, step_s)


def test_the_estimators_take_the_notebooks_steps(tmp_path):
    edit_steps(tmp_path, *EDITS)
    steps = steps_in(notebooks_in(tmp_path / "notebooks"))
    names = ("stationarity_index", "within_class_distance", "window_similarity", "relief")
    model = make_pipeline(
        SlidingWindows(tr=3, window_shape="hamming", connections=steps.connections),
        GncHodfc(graph_features=steps.GRAPH_FEATURES, **{n: getattr(steps, n) for n in names}),
    )
    model = clone(model).fit(SCANS[:14], LABELS[:14])
    losfc = plain_losfc(steps, SCANS, np.hamming(30), 10, 10)
    threshold, expected = plain_method(steps, losfc, np.arange(14), LABELS[:14])
    assert losfc.max() > 1
    assert model[1].threshold_ == threshold
    assert_allclose(model.transform(SCANS), expected, atol=1e-9)
    assert model[1].get_feature_names_out()[-1] == "n_components"


def test_a_feature_can_be_added_to_the_compiled_nine_and_is_0_where_undefined():
    features = PAPER_FEATURES | {"undefined": lambda graph: np.nan, "edges": nx.number_of_edges}
    del features["path_length"]
    values = GncHodfc(graph_features=features).fit_transform(LOSFC, LABELS)
    assert values.shape == (20, 10)
    assert not values[:, 8].any()
    assert_allclose(values[:, 9], values[:, 1])
    assert PAPER_FEATURES["n_edges"](nx.path_graph(4)) == 3


def test_a_step_may_change_what_it_is_given():
    def in_place(losfc):
        losfc -= losfc.mean(axis=0)
        return np.square(losfc).mean(axis=0)

    before, model = LOSFC.copy(), GncHodfc(stationarity_index=in_place)
    assert_allclose(model.fit_transform(LOSFC, LABELS), GncHodfc().fit_transform(before, LABELS))
    assert_allclose(LOSFC, before)


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ({"stationarity_index": lambda x: x.var(axis=1)}, r"must return .* shape \(120,\), not"),
        ({"within_class_distance": lambda v, y: v[0] * np.nan}, "distance returned NaN"),
        ({"window_similarity": lambda x, kept: np.tri(len(x))}, "symmetric"),
        ({"relief": lambda x, y: x.mean(axis=0)}, "relief must return one number"),
        ({"relief": lambda x, y: 1 / 0}, "relief failed: ZeroDivisionError"),
        ({"graph_features": {"width": nx.diameter}}, "width failed on a graph of 10 nodes"),
        ({"graph_features": {}}, "one or more functions"),
    ],
)
def test_a_step_that_goes_wrong_is_named(step, words):
    with pytest.raises(InputError, match=words):
        GncHodfc(**step).fit(LOSFC, LABELS)


def test_an_edited_distance_sees_the_rows_of_the_training_subjects_and_no_others():
    steps = Steps(within_class_distance=lambda variance, labels: labels @ variance)
    found = steps.distance(np.eye(4), np.array([1, 0]), np.array([3, 1]))
    assert found.tolist() == [0, 0, 0, 1]
