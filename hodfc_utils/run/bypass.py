"""Refuse a result that goes round a step, since the folds and shuffles could not repeat it."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from hodfc_utils.cohort.model import TRAINING
from hodfc_utils.errors import InputError
from hodfc_utils.method.stationarity import smallest
from hodfc_utils.method.threshold import best_index, candidate_thresholds
from hodfc_utils.run.step_cells import FEATURES, STEP_NOTEBOOKS

if TYPE_CHECKING:
    from hodfc_utils.run.analysis import Analysis


def check_results(run: "Analysis", number: str, saved: Mapping[str, Any]) -> None:
    """Compute the arrays of one of the notebooks 02 to 05 again, and compare those it saves."""
    steps, labels = run.steps, run.cohort.of(TRAINING).labels

    def compare(array: str, step: str, expected: Any, n_subjects: int | None = None) -> None:
        if array not in saved:
            raise InputError(f"Nothing was saved: later notebooks need run.save({array}=...).")
        found = np.asarray(saved[array])
        is_whole = n_subjects is None or found.shape[:1] == (n_subjects,)
        found = found[: len(expected)] if n_subjects and is_whole else found
        if not is_whole or found.shape != np.shape(expected) or not _agree(found, expected):
            raise InputError(
                f"Nothing was saved: the array {array} is not what {step} gives, so the folds and "
                f"shuffles could not repeat it. To change the method, edit {step} in its cell in "
                f"notebook {number}, save the notebook, and run all its cells."
            )

    everyone = len(run.cohort)
    if number == STEP_NOTEBOOKS["connections"]:
        first = steps.losfc(run.cohort.series[:1], run.window_plan)
        compare("losfc", "connections", first, everyone)
    elif number == STEP_NOTEBOOKS["within_class_distance"]:
        variance = steps.variance(run.load("losfc", "r")[: len(labels)])
        compare("variance", "stationarity_index", variance)
        kept = smallest(steps.distance(variance, labels), run.parameters.feature_fraction)
        compare("connections", "within_class_distance", kept)
    elif number == STEP_NOTEBOOKS["window_similarity"]:
        first, kept = run.load("losfc", "r")[:1], run.load("connections")
        compare("hodfc", "window_similarity", steps.hodfc(first, kept), everyone)
        compare("hodfc_all", "window_similarity", steps.hodfc(first), everyone)
    elif number == STEP_NOTEBOOKS["relief"]:
        hodfc = run.load("hodfc")[: len(labels)]
        candidates = candidate_thresholds(hodfc, run.parameters.threshold_range)
        at_each = steps.features(hodfc, candidates)
        best = best_index(steps.scores(at_each, labels))
        compare("threshold", "relief", candidates[best])
        compare("features", FEATURES, at_each[:, best])


def _agree(found: Any, expected: Any) -> bool:
    """Allow for rounding error, since a notebook may call the plain function itself."""
    return bool(np.allclose(found, expected, rtol=1e-8, atol=1e-9))
