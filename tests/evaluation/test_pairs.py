"""Paired studies: every statistic works within persons."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from hodfc_utils.cohort.covariates import adjustment_for
from hodfc_utils.cohort.load import load_cohort
from hodfc_utils.cohort.parameters import CohortParameters
from hodfc_utils.evaluation import GroupModel, PartialCorrelation, Scorer, fisher_z
from hodfc_utils.evaluation.folds import make_folds
from hodfc_utils.evaluation.strata import make_design, shuffled_labels
from tests import small


def paired_design(n, seed=0, covariates=None):
    """The scans are in no order, so that nothing can rely on a pair being neighbours."""
    order = np.random.default_rng(seed).permutation(2 * n)
    return make_design(order % 2, None, covariates, families=order // 2, pairs=order // 2)


def differences(values, design):
    return np.eye(design.pairs.max() + 1)[design.pairs].T * (2 * design.labels - 1) @ values


def test_t_is_scipys_paired_t_on_real_scans(shared):
    groups = {"patients": "Deep", "controls": "Awake", "paired": True}
    cohort = load_cohort(
        CohortParameters(dataset=str(shared / "data/sedation/scans.csv"), **groups)
    )
    design, values = adjustment_for(cohort, []).design, fisher_z(cohort.series)[:, :40]
    by_person = pd.DataFrame(values).set_index(
        [cohort.included["label"], cohort.included["participant_id"]]
    )
    expected = stats.ttest_rel(*(by_person.loc[n].sort_index() for n in ("Deep", "Awake")))
    table = small.group_tests(values, design, shuffled_labels(design, 9, 0), range(40))
    assert len(cohort) == 2 * 17
    np.testing.assert_allclose(table["t"], expected.statistic)
    np.testing.assert_allclose(table["p_paper"], expected.pvalue)


@given(st.integers(8, 30), st.integers(0, 99))
def test_a_covariate_enters_as_a_difference_within_the_person(n, seed):
    motion, values = np.random.default_rng(seed).normal(size=(2, 2 * n, 1))
    design = paired_design(n, seed, motion)
    change = {"y": differences(values, design), "x": differences(motion, design)}
    fit = smf.ols("y ~ x", pd.DataFrame({name: each[:, 0] for name, each in change.items()})).fit()
    t = GroupModel(design).ordinary_t(values, design.labels)
    assert t[0] == pytest.approx(fit.tvalues["Intercept"])


@given(st.integers(5, 30), st.integers(0, 99))
def test_a_person_stays_in_one_fold_and_in_both_groups(n, seed):
    design = paired_design(n, seed)
    assert not differences(make_folds(design, 5, 3, seed, False).assignment.T, design).any()
    assert (abs(differences(shuffled_labels(design, 20, seed).T, design)) == 1).all()


def test_each_person_is_swapped_half_of_the_time_and_by_themselves():
    design = paired_design(10)
    signs = differences(shuffled_labels(design, 4000, 0).T, design)
    np.testing.assert_allclose(signs @ signs.T / 4000, np.eye(10), atol=0.07)


def test_the_narrowest_interval_counts_people_and_not_scans():
    design = paired_design(20)
    scorer = Scorer(design, make_folds(design, 5, 2, 0, False))
    assert scorer.summary(np.tile(2.0 * design.labels - 1, (2, 1)))["ci_low"] == 1 - 3 / 20


def test_a_score_that_changes_is_correlated_by_its_changes():
    design, rng = paired_design(15), np.random.default_rng(0)
    measure, score = rng.normal(size=(2, 30, 1)) + 5 * rng.normal(size=(15, 1))[design.pairs]
    within = PartialCorrelation(design, [], np.arange(30), True)
    expected = stats.pearsonr(*(differences(each, design)[:, 0] for each in (measure, score)))
    row = within.table(within.correlations(measure, score)).iloc[0]
    assert (row["r"], row["p"], row["n"]) == pytest.approx((*expected, 15))


def test_a_gap_in_one_scan_takes_its_partner_out_of_the_tests_and_all_weigh_alike():
    design = paired_design(10, covariates=np.r_[np.nan, np.arange(19)][:, None])
    assert design.pairs[~design.known].tolist() == [design.pairs[0]] * 2
    assert np.ptp(Scorer(design, make_folds(design, 5, 1, 0, False)).weights) == 0
