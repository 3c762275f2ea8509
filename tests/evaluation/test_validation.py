from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import logm
from sklearn.covariance import LedoitWolf
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.svm import SVC

from hodfc_utils.errors import InputError
from hodfc_utils.evaluation.folds import make_folds
from hodfc_utils.evaluation.strata import make_design
from hodfc_utils.evaluation.tuning import choose_in_fold, curve_on_everyone
from hodfc_utils.evaluation.validation import cross_validate, validate
from hodfc_utils.method.classifiers import rotate_to_subjects, svm, unscaled_logistic
from hodfc_utils.method.covariance import log_covariance
from hodfc_utils.method.gnc_hodfc import learn
from hodfc_utils.method.together import together
from hodfc_utils.method.transformer import GncHodfc
from tests import small
from tests.lessons import plain_decisions, plain_method, plain_steps

LABELS = np.repeat([1, 0], [17, 13])
DESIGN = make_design(LABELS)
FOLDS = make_folds(DESIGN, 5, 2, seed=0, by_site=False)
SPLIT = next(FOLDS.splits(LABELS))
SERIES = small.scans(0, 1.0 - LABELS)


def by_sklearn(model, features, repeat=0):
    cv = PredefinedSplit(FOLDS.assignment[repeat])
    return cross_val_predict(model, features, LABELS, cv=cv, method="decision_function")


def scaled_svc():
    return StandardScaler(), SVC(gamma="auto", class_weight="balanced")


def nested_gnc_hodfc(prepared, labels, folds):
    def learned(split):
        features, *more = small.gnc_hodfc(prepared)(split)
        return features, features, *more

    (decisions,), features, thresholds, kept = validate(learned, labels, folds, svm)
    return SimpleNamespace(
        decisions=decisions, features=features, thresholds=thresholds, times_kept=kept.mean(axis=0)
    )


def tuned_fold(split, by_candidate, design, seed):
    features, choice = choose_in_fold(split, by_candidate.swapaxes(0, 1), design, svm, seed)
    return svm(features, split), choice


@pytest.fixture(scope="module")
def prepared():
    return small.prepared(SERIES)


@pytest.fixture(scope="module")
def nested(prepared):
    return nested_gnc_hodfc(prepared, LABELS, FOLDS)


def test_the_svm_is_scikit_learns():
    features = np.random.default_rng(0).normal(LABELS[:, None], [1, 10, 100], (30, 3))
    expected = [by_sklearn(make_pipeline(*scaled_svc()), features, repeat) for repeat in (0, 1)]
    assert_allclose(cross_validate(features, LABELS, FOLDS), expected, atol=2e-3)


def test_rounding_noise_is_not_a_feature():
    signal = np.random.default_rng(0).normal(size=30)
    noisy, constant = (np.column_stack([signal, 55 + step * LABELS]) for step in (1e-14, 0))
    assert_array_equal(svm(noisy, SPLIT), svm(constant, SPLIT))


def test_a_nested_fold_equals_plain_numpy_and_networkx(prepared, nested):
    threshold, features = plain_method(plain_steps(), prepared.losfc, SPLIT.train, SPLIT.labels)
    decisions = plain_decisions(features, SPLIT.train, SPLIT.labels, SPLIT.test)
    assert nested.thresholds[0] == threshold
    assert_allclose(nested.features[0], features, atol=1e-9)
    assert_allclose(nested.decisions[0, SPLIT.test], decisions, atol=2e-3)


def test_the_transformer_in_a_pipeline_equals_the_nested_loop(prepared, nested):
    expected = by_sklearn(make_pipeline(GncHodfc(), *scaled_svc()), prepared.losfc)
    assert_allclose(nested.decisions[0], expected, atol=2e-3)


def test_the_transformer_refuses_another_number_of_windows(prepared):
    with pytest.raises(ValueError, match="shape"):
        GncHodfc().fit(prepared.losfc, LABELS).transform(prepared.losfc[:, :5])


def test_times_kept_counts_the_folds(prepared, nested):
    kept = [learn(prepared, s.labels, s.train).connections for s in FOLDS.splits(LABELS)]
    assert_array_equal(nested.times_kept, np.bincount(np.concatenate(kept), minlength=120) / 10)


def test_test_subjects_labels_change_nothing_that_their_fold_learns(prepared, nested):
    flipped = LABELS.copy()
    flipped[SPLIT.test] ^= 1
    again = nested_gnc_hodfc(prepared, flipped, FOLDS)
    assert_array_equal(again.features[0], nested.features[0])
    assert_array_equal(again.decisions[0, SPLIT.test], nested.decisions[0, SPLIT.test])
    assert not np.array_equal(again.features[1], nested.features[1])


def test_test_subjects_scans_change_nothing_that_their_fold_learns(prepared, nested):
    watched, *others = SPLIT.test
    wild = small.scans(1, np.ones(30), strengths=5)
    changed = small.prepared([wild[i] if i in others else scan for i, scan in enumerate(SERIES)])
    before, after = (learn(each, SPLIT.labels, SPLIT.train) for each in (prepared, changed))
    assert_array_equal(after.connections, before.connections)
    assert after.threshold == before.threshold
    decisions = nested_gnc_hodfc(changed, LABELS, FOLDS).decisions[0]
    assert decisions[watched] == pytest.approx(nested.decisions[0, watched], abs=1e-12)
    assert not np.allclose(decisions[others], nested.decisions[0, others])


def test_tuning_ignores_the_test_subjects():
    rng = np.random.default_rng(0)
    candidates, ages = rng.normal(size=(12, 30, 3)), rng.normal(LABELS)[:, None]
    before, choice = tuned_fold(SPLIT, candidates, make_design(LABELS, None, ages), 0)
    labels = LABELS.copy()
    labels[SPLIT.test] ^= 1
    candidates[(choice + 1) % 12, SPLIT.test] = 50 * LABELS[SPLIT.test, None]
    after, same_choice = tuned_fold(SPLIT, candidates, make_design(labels, None, ages), 0)
    assert same_choice == choice
    assert_array_equal(after, before)


def test_tuning_finds_the_telling_setting_and_breaks_ties_downwards():
    candidates = np.random.default_rng(0).normal(size=(30, 4, 2))
    candidates[:, 2] = candidates[:, 3] = candidates[:, 2] + 9 * LABELS[:, None]
    choices = {choose_in_fold(s, candidates, DESIGN, svm, 0)[1] for s in FOLDS.splits(LABELS)}
    assert choices == {2} == {curve_on_everyone(candidates, DESIGN, FOLDS, svm).argmax()}


@pytest.mark.parametrize(
    ("features", "words"),
    [
        (lambda split: np.ones((len(split.train), 2)), "a row for each of the 30"),
        (np.where(np.arange(30) == 7, np.nan, 1), "in the rows 7"),
        ([[1], [1, 2]] * 15, "as many for every subject"),
    ],
)
def test_features_that_cannot_be_used_are_named(features, words):
    with pytest.raises(InputError, match=words):
        cross_validate(features, LABELS, FOLDS)


def test_static_fc_is_logistic_regression_on_the_matrix_logarithm():
    covariances = (LedoitWolf().fit(scale(scan)).covariance_ for scan in SERIES)
    full = np.array([logm(covariance)[np.triu_indices(16, 1)] for covariance in covariances])
    expected = by_sklearn(LogisticRegression(class_weight="balanced", tol=1e-10), full)
    rotated = rotate_to_subjects(np.array([log_covariance(scan) for scan in SERIES]))
    assert rotated.shape == (30, 29)
    assert_allclose(
        cross_validate(rotated, LABELS, FOLDS, unscaled_logistic)[0], expected, atol=1e-4
    )


def test_static_fc_is_combined_with_each_folds_own_features(prepared, nested):
    static = np.random.default_rng(0).normal(size=(30, 4))
    combined = validate(small.gnc_hodfc(prepared), LABELS, FOLDS, svm, None, static)[0][1]
    split, nine = list(FOLDS.splits(LABELS))[7], nested.features[7]
    assert_allclose(combined[1, split.test], together(static, nine, split).tested)
    assert not np.allclose(combined[1, split.test], together(static, 0 * nine, split).tested)


@given(st.integers(0, 2**32), st.integers(2, 7), st.integers(1, 6))
def test_folds_are_balanced_over_groups_and_strata(seed, n_folds, n_sites):
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.repeat([1, 0], [57, 43]))
    design = make_design(labels, np.arange(100) % n_sites)
    dealt = make_folds(design, n_folds, 1, seed, by_site=False).assignment[0]
    for cells in (np.zeros(100), labels, 2 * design.strata + labels):
        for cell in np.unique(cells):
            assert np.ptp(np.bincount(dealt[cells == cell], minlength=n_folds)) <= 1


@given(st.integers(0, 2**32))
def test_small_sites_and_families_stay_in_one_fold(seed):
    labels, sites = np.arange(80) % 2, np.minimum(np.arange(80) // 4, 10)
    families = np.random.default_rng(seed).permutation(np.r_[np.arange(70), np.arange(10)])
    design = make_design(labels, sites, families=families)
    dealt = make_folds(design, 5, 1, seed, by_site=False).assignment[0]
    assert all(len(set(dealt[sites == site])) == 1 for site in range(10))
    assert all(len(set(dealt[families == family])) == 1 for family in range(10))
    assert len(set(dealt[sites == 10])) == 5
