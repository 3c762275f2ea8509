import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from sklearn import metrics

from hodfc_utils.evaluation.folds import Folds, make_folds
from hodfc_utils.evaluation.scoring import FALSE_POSITIVE_RATES, Scorer
from hodfc_utils.evaluation.strata import make_design

LABELS = np.repeat([1, 0, 1, 0, 1, 0], [15, 5, 5, 15, 10, 20])
SITES = np.repeat([0, 1, 2], [20, 20, 30])
OTHER_GROUPS_SHARE = np.repeat([1 / 4, 3 / 4, 3 / 4, 1 / 4, 2 / 3, 1 / 3], [15, 5, 5, 15, 10, 20])


def scorer_of(sites=SITES, by_site=False):
    design = make_design(LABELS, sites)
    return Scorer(design, make_folds(design, 5, 4, seed=0, by_site=by_site))


def noisy(seed, n_repeats=4):
    # Rounded, so that there are ties.
    return np.random.default_rng(seed).normal(LABELS - 0.5, 1, (n_repeats, 70)).round(1)


@given(st.integers(0, 2**32))
def test_without_weights_each_metric_is_scikit_learns_mean_over_folds(seed):
    scorer, decisions = scorer_of(), noisy(seed)
    by_fold = [
        [
            metrics.balanced_accuracy_score(truth, values > 0),
            metrics.accuracy_score(truth, values > 0),
            metrics.recall_score(truth, values > 0),
            metrics.recall_score(truth, values > 0, pos_label=0),
            metrics.roc_auc_score(truth, values),
        ]
        for fold in range(5)
        for rows in [scorer.folds.assignment[1] == fold]
        for truth, values in [(LABELS[rows], decisions[1, rows])]
    ]
    one = Scorer(scorer.design, scorer.folds._replace(assignment=scorer.folds.assignment[1:2]))
    row = one.table({("any", "paper"): decisions[1:2]}).iloc[0]
    names = ["balanced_accuracy", "accuracy", "sensitivity", "specificity", "auc"]
    assert_allclose(row[names].astype(float), np.mean(by_fold, axis=0))
    assert_allclose(one.under("paper").per_fold(decisions[1:2])[0], np.array(by_fold)[:, 0])


@given(st.integers(0, 2**32))
def test_with_weights_a_repeat_is_scored_as_a_whole(seed):
    decisions, weights = noisy(seed), {"sample_weight": OTHER_GROUPS_SHARE}
    summary = scorer_of().summary(decisions)
    for name, label in (("sensitivity", 1), ("specificity", 0)):
        each = [metrics.recall_score(LABELS, d > 0, pos_label=label, **weights) for d in decisions]
        assert summary[name] == pytest.approx(np.mean(each))
    each = [metrics.balanced_accuracy_score(LABELS, d > 0, **weights) for d in decisions]
    assert summary["balanced_accuracy"] == pytest.approx(np.mean(each))
    areas = [metrics.roc_auc_score(LABELS, d, **weights) for d in decisions]
    assert summary["auc"] == pytest.approx(np.mean(areas), abs=0.06)


def test_a_fold_with_one_scored_group_still_counts():
    scorer = Scorer(
        make_design(LABELS, SITES), Folds(np.where(np.arange(70) < 9, 2, np.arange(70) % 2)[None])
    )
    decisions = np.where(np.arange(70) < 9, -1.0, LABELS - 0.5)[None]
    assert scorer.summary(decisions)["sensitivity"] == pytest.approx(1 - 9 / 4 / (7.5 + 20 / 3))


def test_an_interval_stays_in_range_and_never_closes():
    scorer, perfect = scorer_of(None), np.tile(LABELS - 0.5, (4, 1))
    best, worst = scorer.summary(perfect), scorer.summary(-perfect)
    assert (best["ci_high"], worst["ci_low"]) == (1, 0)
    assert 1 - best["ci_low"] == pytest.approx(worst["ci_high"]) == pytest.approx(3 / 70, abs=0.001)
    assert scorer.difference(-perfect, perfect).ci_low == -1


def test_rounding_error_is_no_finding():
    scorer, by_site = scorer_of(), np.tile(np.where(SITES == 0, 1.0, -1.0), (4, 1))
    assert scorer.summary(by_site)["ci_low"] < 0.47
    assert scorer.difference(by_site, np.ones((4, 70))).p > 0.99


def test_the_interval_is_the_plain_one_widened_as_nadeau_and_bengio_say():
    scorer, first, second = scorer_of(None), noisy(0), noisy(1)
    gaps = (scorer.per_fold(first) - scorer.per_fold(second)).ravel()
    error = stats.sem(gaps) * np.sqrt(1 + 20 * 14 / 56)
    interval = stats.t.interval(0.95, 19, gaps.mean(), error)
    p = 2 * stats.t.sf(abs(gaps.mean()) / error, 19)
    assert_allclose(scorer.difference(first, second), [gaps.mean(), *interval, p])
    assert scorer.difference(first, first).p == 1


def test_held_out_sites_count_by_their_summed_weights():
    scorer, decisions = scorer_of(by_site=True), noisy(0, 1)
    right = decisions[0] > 0
    each = [
        metrics.balanced_accuracy_score(LABELS[SITES == s], right[SITES == s]) for s in range(3)
    ]
    summary = scorer.summary(decisions)
    expected = np.average(each, weights=np.bincount(SITES, OTHER_GROUPS_SHARE))
    assert summary["balanced_accuracy"] == pytest.approx(expected)
    assert summary["accuracy"] == pytest.approx(np.mean(right == LABELS))
    shares = np.bincount(SITES, OTHER_GROUPS_SHARE) / OTHER_GROUPS_SHARE.sum()
    error = np.sqrt(np.square(shares * (np.array(each) - expected)).sum() * 3 / 2)
    assert summary["ci_low"] == pytest.approx(stats.t.ppf(0.025, 2, expected, error))


def test_recognising_the_site_earns_nothing():
    by_site = np.tile(np.where(SITES == 0, 1.0, -1.0), (4, 1))
    assert scorer_of(None).balanced_accuracy(by_site) > 0.65
    assert scorer_of().balanced_accuracy(by_site) == pytest.approx(0.5)


def test_a_site_with_one_group_is_not_scored():
    scorer, decisions = scorer_of(np.where(np.arange(70) < 10, 3, SITES)), noisy(0)
    before = scorer.summary(decisions)
    decisions[:, :10] *= -1
    after = scorer.summary(decisions)
    assert {name for name in before if before[name] != after[name]} == {"accuracy"}


def test_a_roc_curve_pools_each_repeats_weighted_decisions():
    scorer, decisions = scorer_of(), noisy(0)
    curves = [metrics.roc_curve(LABELS, d, sample_weight=OTHER_GROUPS_SHARE) for d in decisions]
    expected = np.mean([np.interp(FALSE_POSITIVE_RATES, x, y) for x, y, _ in curves], axis=0)
    assert_allclose(scorer.roc(decisions)[::7], expected[::7], atol=1e-9)


def test_rounding_error_breaks_no_tie():
    design, rng = make_design(np.arange(40) % 2), np.random.default_rng(0)
    scorer, tied = Scorer(design, make_folds(design, 4, 2, 0, False)), rng.integers(-1, 2, (2, 40))
    noisy = tied + rng.normal(0, 1e-14, tied.shape)
    assert scorer.summary(noisy) == scorer.summary(1.0 * tied)
    np.testing.assert_allclose(scorer.roc(noisy), scorer.roc(1.0 * tied))
