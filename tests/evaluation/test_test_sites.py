"""Who is on which side: one held-out set, inner folds, and shuffles that keep the folds."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from sklearn.metrics import balanced_accuracy_score

from hodfc_utils.evaluation.chance import Shuffling
from hodfc_utils.evaluation.folds import Folds, held_out, make_folds
from hodfc_utils.evaluation.scoring import Scorer
from hodfc_utils.evaluation.strata import make_design, shuffled_labels
from hodfc_utils.evaluation.tuning import best_in_fold
from hodfc_utils.evaluation.validation import learned_by_fold
from hodfc_utils.method.split import Split

LABELS = np.arange(120) % 3 // 2
DECISIONS = np.random.default_rng(0).normal(LABELS - 0.5)[None]


@pytest.mark.parametrize("unit", ["person", "family", "site"])
def test_the_interval_is_that_of_a_regression_with_clustered_errors(unit):
    units = np.arange(120) // {"person": 1, "family": 2, "site": 15}[unit]
    decisions = DECISIONS + 2 * np.sin(units) * (LABELS - 0.5)
    if unit == "site":
        scorer = Scorer(make_design(LABELS, units), Folds(units[None], by_site=True))
    else:
        scorer = Scorer(make_design(LABELS, families=units), held_out(50, 120))
    right, n = 1.0 * ((decisions[0] > 0) == LABELS), units.max() + 1
    options = {"groups": units, "use_correction": False}
    fit = sm.OLS(right, np.eye(2)[LABELS]).fit(cov_type="cluster", cov_kwds=options)
    half = stats.t.isf(0.025, n - 1) * np.sqrt(fit.cov_params().sum() / 4 * n / (n - 1))
    found = scorer.summary(decisions)
    expected = np.clip(fit.params.mean() + np.array([0, -half, half]), 0, 1)
    np.testing.assert_allclose(
        [found[k] for k in ("balanced_accuracy", "ci_low", "ci_high")], expected
    )


def test_the_one_split_holds_no_label_of_a_test_site():
    (split,) = held_out(5, 3).among(np.array([0, 2, 3, 5, 7])).splits(np.array([0, 1, 1, 9, 9]))
    assert [list(part) for part in split[2:]] == [[0, 1, 2], [3, 4], [0, 1, 1]]


def test_shuffles_within_folds_leave_each_fold_as_stratified_as_it_was():
    design = make_design(LABELS, np.arange(120) // 60, DECISIONS.T)
    folds = make_folds(design, 5, 3, 0, by_site=False)
    kept = Shuffling(design, folds, np.empty((30, 120)), 0).within_folds()
    cells = 5 * design.strata + folds.assignment[0]
    assert all(
        (np.bincount(cells, each) == np.bincount(cells, LABELS)).all() for each in kept.shuffles
    )
    assert 0.2 < (kept.shuffles != LABELS).mean() < 0.5
    told = learned_by_fold(lambda split: [[len(split.labels), *split.test[:1]]], LABELS, folds)
    assert told[1, :, 0].tolist() == [[0, list(folds.assignment[1]).index(k)] for k in range(5)]


def test_a_shuffle_that_keeps_its_folds_is_tested_in_those_folds():
    design, tested = make_design(LABELS), []
    folds = make_folds(design, 5, 2, 0, by_site=False)

    def classifier(_, split):
        tested.append(list(split.test))
        return np.ones(len(split.test))

    Shuffling(design, folds, np.empty((1, 120)), 0).within_folds().score(0, DECISIONS.T, classifier)
    assert tested == [list(np.flatnonzero(folds.assignment[0] == k)) for k in range(5)]


def test_the_null_of_test_sites_scores_the_same_decisions_on_shuffled_labels():
    shuffles = shuffled_labels(make_design(LABELS), 9, 0)
    null = Shuffling(make_design(LABELS), held_out(50, 120), shuffles, 0).of_test_sites(DECISIONS)
    np.testing.assert_allclose(
        null, [balanced_accuracy_score(y, DECISIONS[0] > 0) for y in shuffles]
    )


def test_inner_folds_divide_the_training_subjects_and_nobody_else():
    split, seen = Split(0, 0, np.arange(40, 120), np.arange(40), LABELS[40:]), []

    def decide(inner):
        seen.append(inner)
        return np.array([-DECISIONS[0, inner.test], DECISIONS[0, inner.test]])

    assert best_in_fold(split, decide, make_design(LABELS), 0)[0] == 1
    assert all(sorted([*each.train, *each.test]) == list(split.train) for each in seen)
    assert all(list(each.labels) == list(LABELS[each.train]) for each in seen)
