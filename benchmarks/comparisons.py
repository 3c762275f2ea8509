"""Each piece of work, done by hodfc and by its peers on the same input."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC

from benchmarks.environments import CONDA_VERSIONS, PYPI_VERSIONS, ROOT, run_python, run_r
from benchmarks.glasso_convergence import glasso_objective
from benchmarks.peers.igraph_features import igraph_table
from benchmarks.timing import timed
from hodfc_utils.arrays import Floats, Ints
from hodfc_utils.cohort.model import Cohort
from hodfc_utils.evaluation.folds import deal, make_folds
from hodfc_utils.evaluation.strata import make_design
from hodfc_utils.evaluation.tuning import choose_in_fold
from hodfc_utils.method.classifiers import svm
from hodfc_utils.method.fast.glasso import PENALTIES, glasso_features, glasso_path
from hodfc_utils.method.fast.graph_features import graph_features
from hodfc_utils.method.gnc_hodfc import Prepared, learn, prepare
from hodfc_utils.method.losfc import low_order_connectivity
from hodfc_utils.method.randomness import stream
from hodfc_utils.method.split import Split
from hodfc_utils.method.steps import Steps
from hodfc_utils.method.threshold import candidate_thresholds
from hodfc_utils.method.windows import WindowPlan
from tests.lessons import plain_decisions, plain_features, plain_method, plain_steps

WINDOW_S, STEP_S, FEATURE_FRACTION = 90, 30, 0.4
WINDOW_SCANS, GLASSO_SCANS = 80, 3


class Comparison(NamedTuple):
    work: str
    peer: str
    our_seconds: float
    peer_seconds: float
    difference: float  # the largest, between the two outputs
    tolerance: float

    @property
    def ratio(self) -> float:
        return self.peer_seconds / self.our_seconds

    @property
    def agrees(self) -> bool:
        return self.difference <= self.tolerance


def features(cohort: Cohort) -> Iterator[Comparison]:
    hodfc = learn(_prepared(cohort), cohort.labels).hodfc
    thresholds = candidate_thresholds(hodfc)
    work = f"Nine features, {len(hodfc)} graphs × {len(thresholds)} thresholds"
    for peer, table in [("NetworkX", _networkx_table), ("python-igraph", igraph_table)]:
        ours, found = timed(lambda: graph_features(hodfc, thresholds))
        theirs, expected = timed(partial(table, hodfc, thresholds))
        yield Comparison(work, peer, ours, theirs, _difference(found, expected), 1e-9)


def windows(cohort: Cohort) -> Iterator[Comparison]:
    series, trs = cohort.series[:WINDOW_SCANS], cohort.trs[:WINDOW_SCANS]
    shortest = min(map(len, series))
    series = [scan[:shortest] for scan in series]
    plan = WindowPlan([shortest], trs[:1], WINDOW_S, STEP_S)
    length, step = plan.lengths[0], plan.steps[0]
    work = f"Sliding-window correlation, {len(series)} scans"
    for package, version in PYPI_VERSIONS.items():
        with TemporaryDirectory() as folder:
            np.save(Path(folder, "scans.npy"), series)
            run_python(
                package, "-m", "benchmarks.peers.sliding_window", package, folder, length, step
            )
            theirs, expected = _seconds(folder), np.load(Path(folder, "losfc.npy"))
        ours, found = timed(lambda: low_order_connectivity(series, trs, WINDOW_S, STEP_S))
        # Comet rounds the scans to single precision.
        difference = _difference(found, expected)
        yield Comparison(work, f"{package} {version}", ours, theirs, difference, 1e-5)


def fold(cohort: Cohort) -> Iterator[Comparison]:
    prepared = _prepared(cohort)
    folds = make_folds(make_design(cohort.labels), n_folds=5, n_repeats=1, seed=0, by_site=False)
    five = list(folds.splits(cohort.labels))
    losfc = np.ascontiguousarray(prepared.losfc)

    def plain_fold(split: Split) -> tuple[Floats, float, Floats]:
        threshold, values = plain_method(plain_steps(), losfc, split.train, split.labels)
        return plain_decisions(values, split.train, split.labels, split.test), threshold, values

    def nested_fold(split: Split) -> tuple[Floats, float, Floats]:
        learned = learn(prepared, split.labels, split.train)
        return svm(learned.features, split), learned.threshold, learned.features

    ours, found = timed(lambda: [nested_fold(split) for split in five])
    theirs, expected = timed(lambda: [plain_fold(split) for split in five], rounds=2)
    difference = _difference(*(_flattened(results) for results in (found, expected)))
    # libsvm stops within 1e-3 of the optimum, and where depends on rounding.
    work, peer = "Nested GNC-HodFC, per fold", "NumPy and NetworkX"
    yield Comparison(work, peer, ours / len(five), theirs / len(five), difference, 2e-3)


def tuning(cohort: Cohort) -> Iterator[Comparison]:
    """Compared: how far apart the two choices of ρ are, on the same inner folds."""
    design = make_design(cohort.labels)
    split = next(make_folds(design, 5, 1, 0, by_site=False).splits(cohort.labels))
    candidates = np.array([glasso_features(scan) for scan in cohort.series])
    inner = deal(design.of(split.train, split.labels), 5, stream(0, "inner folds", 0, 0))
    ours, (_, found) = timed(lambda: choose_in_fold(split, candidates, design, svm, 0))
    theirs, expected = timed(lambda: _grid_search(candidates[split.train], split.labels, inner))
    work, gap = "Choosing ρ of 80, inside one fold", abs(PENALTIES[found] - PENALTIES[expected])
    yield Comparison(work, "GridSearchCV with SVC", ours, theirs, gap, 0)


def glasso(cohort: Cohort) -> Iterator[Comparison]:
    correlations = np.array([np.corrcoef(scan.T) for scan in cohort.series[:GLASSO_SCANS]])
    work = f"Glasso, {len(PENALTIES)} penalties × {len(correlations)} scans"
    for package, function in [("r-glassofast", "glassoFast"), ("r-glasso", "glassopath")]:
        with TemporaryDirectory() as folder:
            np.savetxt(Path(folder, "correlations.txt"), np.concatenate(correlations))
            np.savetxt(Path(folder, "penalties.txt"), PENALTIES)
            run_r(package, ROOT / "benchmarks" / "peers" / "glasso.R", package, folder)
            theirs, expected = _seconds(folder), np.fromfile(Path(folder, "precisions.bin"))
        ours, found = timed(lambda: [glasso_path(one) for one in correlations])
        objectives = (_objectives(correlations, np.array(paths)) for paths in (found, expected))
        peer = f"R {function} {CONDA_VERSIONS[package]}"
        yield Comparison(work, peer, ours, theirs, _difference(*objectives), 0.01)


def _networkx_table(hodfc: Floats, thresholds: Floats) -> Floats:
    """Measure (subject, threshold, feature) values with the functions of notebook 05."""
    return np.array([[plain_features(one, level) for level in thresholds] for one in hodfc])


def _grid_search(candidates: Floats, labels: Ints, folds: Ints) -> int:
    """The best of (subject, candidate, feature) values, by balanced accuracy in these folds."""
    pick = FunctionTransformer(lambda values, candidate: values[:, candidate])
    model = make_pipeline(pick, StandardScaler(), SVC(gamma="auto", class_weight="balanced"))
    grid = {"functiontransformer__kw_args": [{"candidate": k} for k in range(candidates.shape[1])]}
    search = GridSearchCV(
        model, grid, scoring="balanced_accuracy", cv=PredefinedSplit(folds), refit=False
    )
    return int(search.fit(candidates, labels).cv_results_["mean_test_score"].round(9).argmax())


def _prepared(cohort: Cohort) -> Prepared:
    losfc = low_order_connectivity(cohort.series, cohort.trs, WINDOW_S, STEP_S)
    return prepare(Steps(), losfc, FEATURE_FRACTION)


def _objectives(correlations: Floats, paths: Floats) -> Floats:
    """(scan, penalty). paths: (scan, penalty, region, region), possibly flattened."""
    shaped = paths.reshape(len(correlations), len(PENALTIES), *correlations.shape[1:])
    pairs = zip(correlations, shaped, strict=True)
    return np.array([glasso_objective(one, PENALTIES, path) for one, path in pairs])


def _flattened(folds: list[tuple[Floats, float, Floats]]) -> Floats:
    return np.concatenate([np.ravel(part) for parts in folds for part in parts])


def _difference(found: Floats, expected: Floats) -> float:
    return float(np.abs(found - expected).max()) if found.shape == expected.shape else np.inf


def _seconds(folder: str) -> float:
    return float(Path(folder, "seconds.txt").read_text(encoding="utf-8"))
