"""The statistics of notebooks 10e, 15, 16 and 18, against other ways of computing them."""

import itertools

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.linear_model import LinearRegression, Ridge
from statsmodels.stats.anova import anova_lm

from benchmarks import designs
from benchmarks.lessons import defined_in
from hodfc_utils import Split
from hodfc_utils.cohort.load import load_cohort
from hodfc_utils.cohort.parameters import CohortParameters
from hodfc_utils.evaluation.folds import make_folds
from hodfc_utils.evaluation.strata import make_design
from hodfc_utils.method import Steps, WindowPlan
from hodfc_utils.method.covariance import log_covariance
from tests import small
from tests.lessons import plain_features

SEEDS = st.integers(0, 999)


def hc3(columns, values):
    """The coefficients, and their sandwich covariance."""
    inverse = np.linalg.pinv(columns)
    errors = (values - columns @ inverse @ values) / (1 - np.diag(columns @ inverse))
    return inverse @ values, inverse * errors**2 @ inverse.T


@pytest.mark.parametrize(("window_s", "step_s", "gap"), [(90, 30, 3), (90, 60, 2), (60, 60, 1)])
def test_the_measures_are_those_of_plain_loops(window_s, step_s, gap):
    series = small.scans(0, [0.8], n_regions=8)
    plan = WindowPlan([130], np.array([small.TR]), window_s, step_s)
    (hodfc,) = Steps().hodfc(Steps().losfc(series, plan))
    pairs = [(a, b) for a, b in itertools.combinations(range(len(hodfc)), 2) if b - a >= gap]
    minutes, values = zip(*(((b - a) * step_s / 60, hodfc[a, b]) for a, b in pairs), strict=True)
    averaged = np.mean([plain_features(hodfc, n / 100) for n in range(1, 100)], axis=0)
    expected = [*averaged, np.mean(values), stats.linregress(minutes, values).slope]
    np.testing.assert_allclose(
        defined_in("10e").measures_of(hodfc[None], plan, Steps()), [expected]
    )


@pytest.mark.parametrize(("n_windows", "lacking"), [(3, 2), (4, 1), (5, 0)])
def test_too_few_distant_windows_give_no_value(n_windows, lacking):
    assert np.isnan(defined_in("10e").distant_and_slope(np.eye(n_windows), 3, 1)).sum() == lacking


@given(SEEDS)
def test_the_icc_is_that_of_a_two_way_analysis_of_variance(seed):
    rng, n = np.random.default_rng(seed), 12
    first, later = rng.normal(size=(n, 1)) + rng.normal([[[0]], [[2]]], size=(2, n, 1))
    long = {"y": np.r_[first, later][:, 0], "person": [*range(n)] * 2, "visit": [0] * n + [1] * n}
    people, _, error = anova_lm(smf.ols("y ~ C(person) + C(visit)", pd.DataFrame(long)).fit())[
        "mean_sq"
    ]
    # Shrout and Fleiss (1979) give the interval by way of F.
    ratios = people / error * stats.f.ppf([0.5, 0.025, 0.975], n - 1, n - 1)
    found = defined_in("18").intraclass_correlation(first, later, np.ones((n, 1)))
    np.testing.assert_allclose(found.iloc[0], (ratios - 1) / (ratios + 1), atol=1e-9)


def two_visits(n=40):
    both = pd.DataFrame({"first": range(n), "later": range(n, 2 * n), "family": range(n)})
    return both.assign(patient=1.0 * (both.index % 4 == 0), site=both.index % 3, has_moved=False)


def test_groups_and_sites_do_not_make_noise_look_reliable():
    both, lesson = two_visits(600), defined_in("18")
    shift = np.tile(5 * both["patient"] + 5 * both["site"], 2)
    values = pd.DataFrame({"x": np.random.default_rng(0).normal(shift), "constant": 1.0})
    rows, retest = lesson.analyse(both, lesson.terms_of(both, values[[]]), values)
    assert abs(retest["icc"][0]) < 0.1 and np.isnan(retest["icc"][1])
    assert {row["measure"] for row in rows} == {"x"}


def test_change_is_regressed_on_centred_terms_and_on_the_change_in_motion():
    both, lesson, rng = two_visits(), defined_in("18"), np.random.default_rng(0)
    age, motion, x = rng.normal([[70], [0], [0]], size=(3, 80)) + np.repeat([0, 1], 40)
    terms = lesson.terms_of(both, pd.DataFrame({"age": age, "motion": motion}))
    rows, _ = lesson.analyse(both, terms, pd.DataFrame({"x": x}))

    centred = np.c_[both["patient"], age[:40], motion[:40], np.eye(3)[both["site"], 1:]]
    columns = np.c_[np.ones(40), centred - centred.mean(axis=0), motion[40:] - motion[:40]]
    estimates, covariance = hc3(columns, x[40:] - x[:40])
    t = (estimates / np.sqrt(covariance.diagonal()))[:2]
    found = pd.DataFrame(rows).set_index("effect").loc[["time", "group_by_time"]]
    expected = [estimates[:2], t, 2 * stats.t.sf(abs(t), 40 - 7)]
    np.testing.assert_allclose(found[["estimate", "t", "p"]].T, expected)


def test_a_new_scanner_a_relative_and_a_tiny_group_are_left_out_of_change():
    both = two_visits(20)
    both.loc[0, "has_moved"], both.loc[2, "family"] = True, 1
    terms = defined_in("18").terms_of(both, pd.DataFrame(index=range(40)))
    assert set(range(20)) - set(terms.index) == {0, 2}
    assert "patient" not in terms, "four patients remain"


def three_groups(sizes=(15, 20, 12)):
    position, rng = np.repeat([0, 1, 2], sizes), np.random.default_rng(0)
    people = pd.DataFrame({"position": position, "site": 0, "family": range(len(position))})
    people["group"] = pd.Categorical.from_codes(position, ["CN", "MCI", "AD"])
    return people.assign(age=rng.normal(position), x=rng.normal(position / 2, 1 + position))


def test_all_groups_each_pair_and_the_trend_have_robust_errors():
    people, lesson = three_groups(), defined_in("16")
    columns = np.c_[np.eye(3)[people["position"], 1:], np.ones(47), people["age"]]
    gaps, covariance = hc3(columns, people["x"].to_numpy())
    wald = gaps[:2] @ np.linalg.solve(covariance[:2, :2], gaps[:2]) / 2
    together, pairs = lesson.compare_groups(people, "x", "age")
    assert (together["F"], together["p"]) == pytest.approx((wald, stats.f.sf(wald, 2, 43)))
    assert (pairs[1]["group_1"], pairs[1]["group_2"]) == ("CN", "AD")
    assert pairs[1]["t"] == pytest.approx(-gaps[1] / np.sqrt(covariance[1, 1]))

    slopes, covariance = hc3(np.c_[people["position"], columns[:, 2:]], people["x"].to_numpy())
    assert lesson.trend(people, "x", "age")["t"] == pytest.approx(
        slopes[0] / covariance[0, 0] ** 0.5
    )


def test_a_small_group_and_one_at_a_site_of_its_own_are_not_tested():
    def statuses(people):
        return defined_in("16").testable(people, ["age"])[1]["status"].tolist()

    assert statuses(three_groups((15, 10, 9))) == ["tested", "tested", "too small"]
    apart = three_groups().assign(site=lambda people: people["position"] // 2)
    assert statuses(apart) == ["tested", "tested", "no shared site"]


def test_the_ridge_is_chosen_and_fitted_on_the_training_subjects_alone():
    rng, lesson = np.random.default_rng(0), defined_in("15")
    features, terms = rng.normal(size=(30, 6)), np.c_[np.ones(30), rng.normal(size=30)]
    score = features[:, 0] + 3 * terms[:, 1] + rng.normal(size=30)
    train, test = np.arange(22), np.arange(22, 30)
    residuals = score - LinearRegression().fit(terms[train], score[train]).predict(terms)

    def predicted(penalty, fitting, rows):
        return Ridge(penalty).fit(features[fitting], residuals[fitting]).predict(features[rows])

    def left_out_error(penalty):
        found = [predicted(penalty, np.delete(train, row), [row])[0] for row in train]
        return np.square(found - residuals[train]).sum()

    best = min(lesson.PENALTIES * 22 * features[train].var(axis=0).sum(), key=left_out_error)
    split, scores = Split(0, 0, train, test, train % 2), np.c_[score, rng.normal(size=30)]
    held_out = lesson.predict_in_fold(split, features, scores, terms, False)
    np.testing.assert_allclose(held_out[:, 0], [predicted(best, train, test), residuals[test]])


@given(SEEDS)
def test_a_shuffle_moves_residuals_only_within_a_site_and_group(seed):
    cells, score = np.arange(24) % 4, np.random.default_rng(seed).normal(size=24)
    scores = defined_in("15").with_shuffles(score, np.eye(4)[cells], cells, 5, seed)
    for cell in range(4):
        assert np.ptp(np.sort(scores[cells == cell], axis=0), axis=1).max() < 1e-12
    assert (abs(scores[:, 1:] - score[:, None]).max(axis=0) > 0.01).all()


def test_real_age_is_predicted_and_a_score_that_follows_the_diagnosis_is_not(shared):
    cohort = load_cohort(CohortParameters(dataset="abide", sites=["NYU"]))
    static = np.array([log_covariance(scan) for scan in cohort.series])
    shared = [], cohort, make_folds(make_design(cohort.labels), 5, 1, 0, False), 99, 0
    follows = np.random.default_rng(0).normal(5 * cohort.labels, 1 + cohort.labels)
    predict = defined_in("15").prediction
    r, p, _ = predict(static, False, cohort.included["age"].to_numpy(), *shared)
    assert r > 0.4 and p == 0.01
    telling = np.c_[static, 10 * cohort.labels]
    assert predict(telling, False, follows, *shared)[1] > 0.05


@pytest.mark.parametrize(
    ("design", "test"), [("visits", "group_by_time"), ("groups", "trend"), ("groups", "all groups")]
)
def test_a_planted_effect_is_found_and_a_confound_is_not(design, test):
    found = [designs.DESIGNS[name](seed=2)[test] for name in (f"{design}_planted", design)]
    assert found == [True, False]


def test_a_test_subjects_features_change_no_other_prediction():
    features, scores = np.random.default_rng(0).normal(size=(2, 30, 4))
    split = Split(0, 0, np.arange(22), np.arange(22, 30), np.arange(22) % 2)
    predict, rest = defined_in("15").predict_in_fold, (scores, np.ones((30, 1)), True)
    before = predict(split, features, *rest)
    features[-1] *= 100
    np.testing.assert_allclose(predict(split, features, *rest)[..., :-1], before[..., :-1])


def test_a_prediction_shuffles_within_each_site_and_group(monkeypatch):
    labels, sites, lesson = np.arange(40) % 2, np.arange(40) // 20, defined_in("15")
    cohort, values = (
        small.cohort(labels, site=sites.astype(str)),
        np.random.default_rng(0).random(40),
    )
    seen = []

    def recording(score, terms, cells, *more):
        seen.extend(cells)
        return lesson.with_shuffles(score, terms, cells, *more)

    monkeypatch.setitem(lesson.prediction.__globals__, "with_shuffles", recording)
    folds = make_folds(make_design(labels, sites), 5, 1, 0, False)
    lesson.prediction(values[:, None], True, values, [], cohort, folds, 3, 0)
    assert len(set(seen)) == len(set(zip(seen, sites, labels, strict=True))) == 4
