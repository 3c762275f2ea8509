import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from hodfc_utils.method.classifiers import (
    CLASSIFIERS,
    FromScikitLearn,
    svm,
    unscaled_logistic,
    with_each,
)
from hodfc_utils.method.split import Split
from hodfc_utils.method.together import SHARES, together

ORACLES = {
    "svm": SVC(gamma="auto", class_weight="balanced"),
    "linear_svm": SVC(kernel="linear", class_weight="balanced"),
    "logistic": LogisticRegression(class_weight="balanced", solver="newton-cholesky", tol=1e-10),
}


def problem(seed, n, n_features, tied=False):
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.arange(n) < rng.integers(2, n - 1)).astype(int)
    features = rng.normal(np.r_[labels, 0, 1, 0, 1][:, None], 1, (n + 4, n_features))
    return features.round() if tied else features, Split(
        0, 0, np.arange(n), n + np.arange(4), labels
    )


@pytest.mark.parametrize("name", CLASSIFIERS)
@given(st.integers(0, 2**32), st.integers(8, 60), st.sampled_from([1, 3, 9, 100]), st.booleans())
def test_each_is_scikit_learns_with_uneven_groups_and_ties(name, seed, n, n_features, tied):
    features, split = problem(seed, n, n_features, tied)
    model = make_pipeline(StandardScaler(), ORACLES[name]).fit(features[:n], split.labels)
    expected = model.decision_function(features[n:])
    assert_allclose(CLASSIFIERS[name](features, split), expected, atol=0.01)


@given(st.integers(0, 2**32), st.sampled_from([2, 15, 16, 400]), st.sampled_from([0.01, 1, 100]))
def test_logistic_regression_is_exact_at_any_width_and_scale_and_with_twins(seed, n_features, size):
    features, split = problem(seed, 30, n_features)
    features[1] = features[0]
    oracle = clone(ORACLES["logistic"]).fit(size * features[:30], split.labels)
    expected = oracle.decision_function(size * features[30:])
    assert_allclose(unscaled_logistic(size * features + 50, split), expected, rtol=1e-4, atol=1e-5)


def test_many_settings_at_once_give_what_each_gives():
    features, split = problem(0, 100, 90)
    candidates = features.reshape(-1, 30, 3)
    expected = [svm(candidates[:, k], split) for k in range(30)]
    assert_allclose(with_each(svm, candidates, split), expected, atol=2e-3)


def test_an_estimator_without_decision_values_or_a_seed_is_repeatable():
    features, split = problem(0, 40, 3)
    forest = FromScikitLearn(make_pipeline(RandomForestClassifier(10)))
    expected = RandomForestClassifier(10, random_state=0).fit(features[:40], split.labels)
    assert_allclose(forest(features, split), expected.predict_proba(features[40:])[:, 1] - 0.5)


@settings(max_examples=10)
@given(st.integers(0, 2**32), st.sampled_from([1, 9, 60]))
def test_added_features_get_the_weight_that_predicts_each_left_out_subject_best(seed, n_added):
    added, split = problem(seed, 20, n_added)
    labels, rng = split.labels, np.random.default_rng(seed)
    first = rng.normal(np.r_[labels, 0, 1, 0, 1][:, None] * rng.random(), 1, (24, 12))
    scaled = StandardScaler().fit(added[:20]).transform(added)
    unit = first[:20].var(axis=0).sum() / n_added
    joined = [np.hstack([first, np.sqrt(share * unit) * scaled]) for share in SHARES]
    others_mean = (labels.sum() - labels) / 19
    left_out = (cross_val_predict(Ridge(4), x[:20], labels, cv=LeaveOneOut()) for x in joined)
    best = joined[np.argmax([np.corrcoef(p - others_mean, labels)[0, 1] for p in left_out])]
    expected = ORACLES["logistic"].fit(best[:20], labels).decision_function(best[20:])
    assert_allclose(together(first, added, split).tested, expected, atol=1e-5)


def test_added_noise_costs_next_to_nothing_and_an_added_signal_helps():
    rng, labels, accuracies = np.random.default_rng(0), np.arange(464) % 2, []
    split = Split(0, 0, np.arange(64), np.arange(64, 464), labels[:64])
    for _ in range(10):
        first = 0.1 * rng.normal(labels[:, None] * (np.arange(3000) < 15) * 1.5, 1, (464, 3000))
        noise, signal = rng.normal(size=(464, 9)), rng.normal(3 * labels)[:, None]
        decisions = [together(first, x, split).tested for x in (0 * noise, noise, signal)]
        accuracies.append(np.mean((np.array(decisions) > 0) == labels[64:], axis=1))
    alone, with_noise, with_signal = np.mean(accuracies, axis=0)
    assert alone > 0.75
    assert alone - 0.02 < with_noise < with_signal - 0.03
