"""The cut between unequal groups."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from benchmarks.uneven import SITES, allowed_by, cut_trial, spread_trial
from hodfc_utils.evaluation.cut import Cut
from hodfc_utils.evaluation.folds import make_folds
from hodfc_utils.evaluation.strata import make_design
from hodfc_utils.evaluation.validation import cross_validate
from hodfc_utils.method.classifiers import WITH_LEFT_OUT, svm, unscaled_logistic
from hodfc_utils.method.fast.svm import balanced
from hodfc_utils.method.split import Decisions, Split

LABELS = (np.arange(40) % 4 == 0).astype(int)
SPLIT = Split(0, 0, np.arange(40), np.arange(40, 44), LABELS)


@pytest.fixture(autouse=True)
def one_core(monkeypatch):
    monkeypatch.setenv("HODFC_JOBS", "1")


def features_of(seed, n_features):
    return np.random.default_rng(seed).normal(
        0.4 * np.r_[LABELS, 0, 0, 1, 1][:, None], 1, (44, n_features)
    )


@given(st.integers(0, 2**32), st.sampled_from([9, 200]))
def test_the_svm_takes_each_subjects_own_share_off_their_decision(seed, n_features):
    features = features_of(seed, n_features)
    model = SVC(gamma="auto", class_weight="balanced").fit(z := scale(features[:40]), LABELS)
    kernel = np.exp(-np.square(z[:, None] - z).mean(axis=2))
    alpha = np.bincount(model.support_, model.dual_coef_[0], 40)
    expected = model.decision_function(z) - alpha * (1 - (kernel.sum(axis=1) - 1) / 39)
    assert_allclose(dict(WITH_LEFT_OUT)[svm](features, SPLIT).left_out, expected, atol=0.02)


@pytest.mark.parametrize("n_features", [3, 15, 300])
def test_logistic_regression_is_close_to_really_leaving_each_out(n_features):
    features, expected = features_of(0, n_features), []
    for subject in range(40):
        weights = balanced(LABELS) * (np.arange(40) != subject)
        model = LogisticRegression(tol=1e-8, max_iter=1000).fit(features[:40], LABELS, weights)
        expected.append(model.decision_function(features[[subject]])[0])
    found = dict(WITH_LEFT_OUT)[unscaled_logistic](features, SPLIT).left_out
    assert np.abs(found - expected).mean() < 0.1 * np.std(expected)


def test_a_site_with_three_of_each_has_its_own_cut_and_the_rest_share_the_weighted_one():
    sites = np.r_[np.repeat([0, 1, 2], [20, 12, 8]), 0, 1, 2, 3]
    values = np.random.default_rng(0).normal(size=40)
    own = [[values[(sites[:40] == site) & (LABELS == k)].mean() for k in (0, 1)] for site in (0, 1)]
    weights = np.array(
        [np.mean(LABELS[sites[:40] == s] != y) for s, y in zip(sites, LABELS, strict=False)]
    )
    shared = np.mean([np.average(values, weights=weights * (LABELS == k)) for k in (0, 1)])
    # The design's own labels are wrong on purpose: only the split's may be read.
    cut = Cut(make_design(1 - LABELS, sites[:40]), sites, 0)
    assert_allclose(
        -cut.moved(Decisions(np.zeros(4), values), SPLIT), [*np.mean(own, 1), shared, shared]
    )


def test_inner_folds_keep_families_together_and_never_see_a_test_subject():
    families, seen = np.arange(40) // 2, []

    def classifier(features, split):
        seen.append(split)
        return np.zeros(len(split.test))

    Cut(make_design(LABELS, families=families), np.zeros(44, int), 0).decide(
        classifier, None, SPLIT
    )
    inner = [split for split in seen if split is not SPLIT]
    assert sorted(np.concatenate([split.test for split in inner])) == list(range(40))
    assert not any(set(families[split.train]) & set(families[split.test]) for split in inner)


@pytest.mark.parametrize("sites", SITES)
def test_at_three_to_one_accuracy_is_what_the_auc_allows(sites):
    means = sum(cut_trial(seed, SITES[sites]) for seed in range(10)) / 10
    assert (means["moved cut"] > allowed_by(means["auc"]) - 0.05).all()
    assert (means["moved cut"] > means["own cut"] + 0.05)[["static_fc", "losfc"]].all()


def test_a_small_group_that_varies_more_passes_for_no_difference():
    found = [list(spread_trial(seed, 20, 60, 2, 0).values()) for seed in range(100)]
    assert (np.mean(found, axis=0) <= 0.12).all(), "the ordinary t finds one in 30 to 60%"


def test_a_site_with_one_group_has_no_say_in_the_cut_of_a_new_site():
    sites = np.r_[np.where((np.arange(40) >= 20) & (LABELS == 0), 1, 0), 2, 2, 2, 2]
    left_out = np.where(sites[:40] == 1, 100.0, 2.0 * LABELS)
    cut = Cut(make_design(LABELS, sites[:40]), sites, 0)
    assert_allclose(cut.moved(Decisions(np.zeros(4), left_out), SPLIT), -1)


def test_features_that_have_seen_the_labels_are_learned_again_for_the_cut():
    """This feature is 10 for a patient who trains, and 0 for anyone else."""

    def memorised(split):
        return np.bincount(split.train, 10.0 * split.labels, 40)[:, None]

    def decisions(relearns):
        cut = Cut(design, design.sites, 0, relearns)
        return cross_validate(memorised, LABELS, folds, lambda x, split: x[split.test, 0], cut)

    design = make_design(LABELS)
    folds = make_folds(design, 5, 1, 0, False)
    assert (set(decisions(True).flat), set(decisions(False).flat)) == ({0}, {-5})
