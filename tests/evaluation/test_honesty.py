"""Nothing is found where there is nothing, and what is planted is found for what it is."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from benchmarks import stationary
from benchmarks.calibration import trial
from hodfc_utils.cohort.load import load_cohort
from hodfc_utils.cohort.parameters import CohortParameters
from hodfc_utils.evaluation import dynamics, group_tests, surrogates
from hodfc_utils.evaluation.chance import Shuffling, shuffled_accuracy
from hodfc_utils.evaluation.folds import Folds, make_folds
from hodfc_utils.evaluation.scoring import Scorer
from hodfc_utils.evaluation.strata import make_design, shuffled_labels
from hodfc_utils.evaluation.validation import cross_validate
from hodfc_utils.method import PAPER_FEATURES, Steps, WindowPlan, upper_triangle
from hodfc_utils.method.classifiers import svm
from hodfc_utils.method.cleaning import ideal_filter
from hodfc_utils.method.gnc_hodfc import learn
from tests import small
from tests.verdicts import said

BAND = (0.01, 0.1)


@pytest.fixture(autouse=True)
def one_core(monkeypatch):
    monkeypatch.setenv("HODFC_JOBS", "1")


def relearn(prepared, shuffles):
    return np.array([learn(prepared, shuffle).features for shuffle in shuffles])


def analyse(series, labels, n_repeats, n_shuffles, seed=0):
    prepared, design = small.prepared(series), make_design(labels)
    shuffles = shuffled_labels(design, n_shuffles, seed)
    null = group_tests.null_t(relearn(prepared, shuffles), shuffles, design)
    tests = group_tests.group_table(
        learn(prepared, labels).features, design, null, list(PAPER_FEATURES)
    )
    folds = make_folds(design, 5, n_repeats, seed, by_site=False)
    decisions = cross_validate(small.gnc_hodfc(prepared), labels, folds)
    return tests.set_index("feature"), Scorer(design, folds).summary(decisions)


def mean_hodfc(series):
    return upper_triangle(Steps().hodfc(small.prepared(series).losfc)).mean(axis=1)


def filtered(series):
    return [ideal_filter(scan, small.TR, BAND) for scan in series]


def in_surrogates(series, seed, n=19):
    scans = surrogates.Scans(series, np.full(len(series), small.TR), BAND)
    return np.array([mean_hodfc(surrogates.surrogate_scans(scans, seed, k)) for k in range(n)])


def verdict(observed, made, labels):
    design = make_design(labels)
    both = np.column_stack([made.mean(axis=0), observed - made.mean(axis=0)])
    parts = small.group_tests(both, design, shuffled_labels(design, 199, 0), ["static", "dynamic"])
    test = dynamics.DynamicsTest(None).table(observed, made)
    return said("dynamic", dynamics=test, static_and_dynamic=parts)


def test_with_no_effect_nested_is_at_chance_and_p_is_uniform():
    p_values, paper_p, accuracies = [], [], []
    for seed in range(50):
        cohort = load_cohort(CohortParameters(simulated_effect=0, simulation_seed=seed))
        few_regions = [scan[:, ::6] for scan in cohort.series]
        tests, scores = analyse(few_regions, cohort.labels, 1, 19, seed)
        p_values.append(tests["p_familywise"].min())
        paper_p.append(tests["p_paper"].min())
        accuracies.append(scores["balanced_accuracy"])
    assert np.mean(accuracies) == pytest.approx(0.5, abs=0.025)
    assert stats.kstest(np.array(p_values) - 1 / 40, "uniform").pvalue > 0.01
    assert np.mean(np.array(paper_p) < 0.05) > 0.25, "the paper's own test is far from its level"


def test_the_default_effect_is_found_in_the_planted_direction():
    cohort = load_cohort(CohortParameters())
    tests, scores = analyse(cohort.series, cohort.labels, 4, 99)
    assert tests.loc["n_edges", "t"] > 0, "patients do not drift, so their windows stay joined"
    assert tests.loc["n_edges", "p_familywise"] <= 0.05
    assert scores["ci_low"] > 0.5


def test_shuffled_labels_score_at_chance_only_when_nested():
    labels = np.arange(40) % 2
    prepared, design = small.prepared(small.scans(0, 1.0 - labels)), make_design(labels)
    shuffles, folds = shuffled_labels(design, 99, 0), make_folds(design, 5, 1, 0, by_site=False)
    relearned = relearn(prepared, shuffles)
    shuffling = Shuffling(design, folds, shuffles, 0)
    nested = shuffled_accuracy(small.gnc_hodfc(prepared), svm, shuffling)
    assert nested.mean() == pytest.approx(0.5, abs=0.03)
    assert np.mean([shuffling.score(*each, svm, "paper") for each in enumerate(relearned)]) > 0.55


@pytest.mark.parametrize("observed", [0.3, 0.5, 0.6, 0.9])
def test_shuffling_stops_at_the_twentieth_that_reaches_the_true_score(observed):
    design, features = make_design(np.arange(30) % 2), np.random.default_rng(0).normal(size=(30, 2))
    shuffling = Shuffling(
        design, make_folds(design, 3, 1, 0, False), shuffled_labels(design, 199, 0), 0
    )
    every, early = (shuffled_accuracy(features, svm, shuffling, at) for at in (np.inf, observed))
    reaching = np.flatnonzero(every >= observed - 1e-9)
    n, p = (
        (reaching[19] + 1, 20 / (reaching[19] + 1))
        if len(reaching) > 19
        else (199, (len(reaching) + 1) / 200)
    )
    assert early.tolist() == every[:n].tolist()
    assert shuffling.p_value(observed, early) == p


def test_the_shuffles_hold_their_level_though_a_measure_is_all_site_and_age():
    """Over 300 cohorts, a true 5% stays under 8.5% in all but one case of 200."""
    found = []
    for seed in range(300):
        rng, sites = np.random.default_rng(seed), np.arange(48) // 24
        ages = rng.normal(size=48)
        labels = (ages + sites - 0.5 + rng.logistic(size=48) > 0).astype(int)
        measure = (np.tanh(ages) + sites + rng.normal(0, 0.3, 48))[:, None]
        design = make_design(labels, sites, ages[:, None])
        shuffles, folds = shuffled_labels(design, 19, seed), make_folds(design, 2, 1, seed, False)
        score = Scorer(design, folds).balanced_accuracy(cross_validate(measure, labels, folds))
        shuffling = Shuffling(design, folds, shuffles, seed)
        nulls = (shuffling.score(number, measure, svm) for number in range(19))
        tests = small.group_tests(measure, design, shuffles, ["measure"])
        found.append([tests["p_familywise"][0] <= 0.05, all(null < score for null in nulls)])
    assert np.all(np.mean(found, axis=0) < 0.085)
    assert np.all(np.mean(found, axis=0) > 0.01)


@pytest.mark.parametrize("scenario", ["site", "age", "coded_age", "odd_headings"])
def test_a_confound_alone_is_found_only_if_it_is_ignored(scenario):
    def mean(adjusted, n):
        trials = [trial(seed, scenario, adjusted) for seed in range(n)]
        return {name: np.mean([each[name] for each in trials]) for name in trials[0]}

    ignored, adjusted = mean(False, 4), mean(True, 12)
    assert ignored["group test"] >= 0.75
    assert ignored["static_fc accuracy"] > 0.6
    assert adjusted["gnc_hodfc accuracy"] == pytest.approx(0.5, abs=0.05)
    assert adjusted["static_fc accuracy"] == pytest.approx(0.5, abs=0.05)


@given(st.integers(0, 2**32), st.integers(20, 41))
def test_a_surrogate_keeps_the_means_covariance_and_spectra(seed, n_volumes):
    rng = np.random.default_rng(seed)
    scan = rng.normal(5, 1, (n_volumes, 4)).cumsum(axis=1)
    made = surrogates.randomise_phases(scan, rng)
    assert_allclose(np.cov(made.T), np.cov(scan.T))
    assert_allclose(abs(np.fft.fft(made, axis=0)), abs(np.fft.fft(scan, axis=0)), atol=1e-9)
    assert_allclose(made.mean(axis=0), scan.mean(axis=0))
    assert not np.allclose(made, scan)


@pytest.mark.parametrize("kind", stationary.FILTERS)
def test_whatever_the_filter_only_a_drifting_cohort_is_called_dynamic(kind):
    p = np.array([stationary.p_value(seed, kind, 0.7 * (seed > 5), 16) for seed in range(12)])
    assert not np.isnan(p).any()
    assert (p <= 0.05).sum() <= 1
    assert stationary.p_value(0, kind, 0, 80, drift=1) <= 0.05


@pytest.mark.parametrize("band", [(0.04, 0.07), (0.03, 0.09), (0.01, 0.027)])
def test_a_narrow_band_gets_no_verdict_unless_it_is_filtered_here(band):
    assert np.isnan(stationary.p_value(0, "Butterworth, zero-phase", 0, 8, band=band))
    assert stationary.p_value(0, "filtered here", 0, 8, band=band) > 0.05


def test_the_ends_go_only_if_the_scans_came_filtered():
    series, trs = small.scans(0, np.zeros(12)), np.full(12, small.TR)
    clean = filtered(series)

    def terms(before, scans=clean):
        plan = WindowPlan(list(map(len, scans)), trs, 90, 30)
        return dynamics.plan_dynamics_test(scans, before or [], BAND, plan)

    assert terms(series).trimmed is None
    for each in (terms(None), terms(clean)):
        assert_allclose(each.trimmed.series[0], clean[0][8:-8])
    assert "too short" in terms(None, [scan[:60] for scan in clean]).obstacle


def test_small_sites_and_a_covariate_earn_nothing():
    """The classifier is told the confound itself, which is the most that a scan could show."""
    scores = []
    for seed in range(300):
        rng = np.random.default_rng(seed)
        sites = rng.integers(20, size=80)
        scanner = rng.normal(size=20)[sites]
        labels = (1.5 * scanner + rng.logistic(size=80) > 0).astype(int)
        age = rng.normal(labels - 0.5)
        design = make_design(labels, sites, age[:, None])
        scorer = Scorer(design, make_folds(design, 5, 1, seed, by_site=False))
        scores.append(scorer.balanced_accuracy((scanner + age)[None]))
    assert np.mean(scores) == pytest.approx(0.5, abs=0.01)


def test_the_simulated_difference_vanishes_in_surrogates():
    cohort = load_cohort(CohortParameters())
    design = make_design(cohort.labels)
    scans = surrogates.Scans(cohort.unfiltered, cohort.trs, BAND)
    folds = make_folds(design, 5, 19, 0, by_site=False)

    def analysis(series, number):
        prepared, once = small.prepared(series), Folds(folds.assignment[[number]])
        decisions = cross_validate(small.gnc_hodfc(prepared), cohort.labels, once)
        return mean_hodfc(series), Scorer(design, once).balanced_accuracy(decisions)

    made, accuracy = surrogates.on_surrogates(analysis, scans, 19, 0)
    observed = mean_hodfc(cohort.series)
    assert "only in the dynamic part" in verdict(observed, made, cohort.labels)
    assert accuracy.mean() == pytest.approx(0.5, abs=0.05)
    assert "So connectivity changes more" in verdict(observed, made, cohort.labels)


def test_a_static_difference_survives_in_surrogates_and_is_called_static():
    labels = np.arange(60) % 2
    series = small.scans(0, np.zeros(60), n_regions=32, strengths=1.0 + labels)
    assert "only in the static part" in verdict(
        mean_hodfc(filtered(series)), in_surrogates(series, 0), labels
    )
