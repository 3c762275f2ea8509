"""Scores and reliability."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.lessons import defined_in
from hodfc_utils.cohort.covariates import adjustment_for, scores_of
from hodfc_utils.cohort.load import load_cohort
from hodfc_utils.cohort.parameters import CohortParameters
from hodfc_utils.cohort.simulated import PLANTED_SET
from hodfc_utils.errors import InputError
from hodfc_utils.evaluation.connections import connection_tests, fisher_z
from hodfc_utils.evaluation.correlation import PartialCorrelation
from hodfc_utils.evaluation.group_tests import holm
from hodfc_utils.evaluation.strata import make_design, shuffled_labels
from hodfc_utils.method.fast.graph_features import COLUMNS as FEATURES
from hodfc_utils.method.gnc_hodfc import learn
from tests import small
from tests.verdicts import said

LABELS = np.arange(40) % 2
AGES, NOISE, MEASURE = np.random.default_rng(0).normal(size=(3, 40))


@given(st.integers(0, 10_000))
def test_against_statsmodels_with_sites_a_covariate_and_gaps(seed):
    rng = np.random.default_rng(seed)
    sites, (age, x, y) = rng.integers(3, size=40), rng.normal(LABELS, size=(3, 40))
    age[:2], y[5:9] = np.nan, np.nan
    among = PartialCorrelation(
        make_design(LABELS, sites), [age[:, None]], np.flatnonzero(np.isfinite(y))
    )
    row = among.table(among.correlations(x[:, None], y[:, None])).iloc[0]
    fit = sm.OLS(y, np.column_stack([x, LABELS, age, np.eye(3)[sites]]), missing="drop").fit()
    r = fit.tvalues[0] / np.sqrt(fit.tvalues[0] ** 2 + fit.df_resid)
    # Fisher's variance is 1 / (n − 3 − k), and group, age and two sites make k = 4.
    ends = np.tanh(np.arctanh(r) + np.array([-1, 1]) * 1.959964 / np.sqrt(34 - 3 - 4))
    np.testing.assert_allclose(row, [r, *ends, 34, fit.pvalues[0]], atol=1e-7)


def test_a_family_counts_once():
    design = make_design(LABELS, families=np.arange(40) // 4)
    assert PartialCorrelation(design, [], np.arange(1, 40)).rows.tolist() == [1, *range(4, 40, 4)]


def related(name, measure, covariates=("auto",), **extras):
    cohort = small.cohort(LABELS, extras, age=70 + AGES)
    adjustment, measures = (
        adjustment_for(cohort, list(covariates)),
        pd.DataFrame({"density": measure}),
    )
    table = defined_in("15").relate(name, measures, cohort, adjustment)
    return table.assign(p_holm=table["p"])


@pytest.mark.parametrize(
    ("score", "measure", "words"),
    [
        (9 * LABELS + NOISE, 9 * LABELS + MEASURE, "No measure is shown to correlate"),
        (9 * AGES + NOISE, 9 * AGES + MEASURE, "No measure is shown to correlate"),
        (np.where(LABELS, NOISE - 9 * MEASURE, np.nan), MEASURE, "(r = −0.99 in 20 people"),
        (1.0 * LABELS, MEASURE, 'no test of "MMSE"'),
        (np.full(40, np.nan), MEASURE, 'no test of "MMSE"'),
    ],
)
def test_the_verdict_on_a_score(score, measure, words):
    assert words in said(
        "scores", scores=related("MMSE", measure, MMSE=score).drop(columns="points")
    )


def test_a_score_is_never_its_own_covariate():
    assert related("age", AGES + NOISE / 9)["r"][0] > 0.9
    assert related("FIQ", MEASURE + NOISE / 9, ["auto", "fiq"], FIQ=MEASURE)["r"][0] > 0.9


@pytest.mark.parametrize(
    ("name", "words"), [("MMES", "'MMSE'.*numbers are age, MMSE"), ("mmse", r"numbers \(28/30\)")]
)
def test_a_bad_score_is_named(name, words):
    cohort = small.cohort(LABELS, {"MMSE": ["28/30", *["25"] * 39]}, age=70 + AGES)
    with pytest.raises(InputError, match=words):
        scores_of(cohort, [name])


@pytest.mark.parametrize("is_planted", [True, False])
def test_the_simulators_set_and_score_are_found_only_if_planted(is_planted):
    cohort = load_cohort(
        CohortParameters(simulated_set=1.5 * is_planted, simulated_spread=0.7 * is_planted)
    )
    adjustment = adjustment_for(cohort, ["auto"])
    tests = connection_tests(
        fisher_z(cohort.series), adjustment.design, shuffled_labels(adjustment.design, 99, 0)
    )
    in_set = cohort.regions["name"].isin(PLANTED_SET).to_numpy()
    planted = np.outer(in_set, in_set)[np.triu_indices(116, 1)]
    assert (tests.p_set <= 0.05)[planted].tolist() == [is_planted] * 15
    assert not (tests.p_familywise <= 0.05)[~planted].any()
    nine = pd.DataFrame(
        learn(small.prepared(cohort.series), cohort.labels).features, columns=FEATURES
    )
    found = defined_in("15").relate("score", nine, cohort, adjustment)
    assert (holm(found["p"]) <= 0.05).any() == is_planted
