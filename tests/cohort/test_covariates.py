"""What `covariates` adjusts for, and when too few people are left to compare."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import zscore

from hodfc_utils.cohort.covariates import adjustment_for, size_problem
from hodfc_utils.errors import InputError
from hodfc_utils.evaluation.strata import effective_sizes
from tests import small

LABELS = np.arange(40) % 2
RNG = np.random.default_rng(0)
AGE, MOTION = RNG.uniform(60, 80, 40), np.r_[0, RNG.uniform(0.05, 0.5, 39)]
SEX = RNG.choice(["male", "female"], 40)


def auto(**columns):
    return adjustment_for(small.cohort(LABELS, **columns), ["auto"])


def test_auto_is_age_its_square_sex_and_the_logarithm_of_motion():
    design = auto(age=AGE, sex=SEX, mean_fd=MOTION).design
    expected = np.column_stack(
        [AGE, (AGE - AGE.mean()) ** 2, SEX == "male", np.log(np.r_[0.01, MOTION[1:]])]
    )
    assert_allclose(design.covariates, zscore(expected))


def test_coded_sex_counts_and_a_constant_does_not():
    cohort = small.cohort(LABELS, age=70.0, extras={"sex_code": 1.0 + (SEX == "male")})
    assert (
        adjustment_for(cohort, ["auto"]).terms == adjustment_for(cohort, ["sex"]).terms == ["sex"]
    )


def test_no_covariates_means_none_and_auto_can_be_added_to():
    cohort = small.cohort(LABELS, age=AGE, mean_fd=MOTION, extras={"MMSE": AGE[::-1]})
    assert adjustment_for(cohort, []).design.is_plain
    assert adjustment_for(cohort, ["auto", "mmse", "mean_fd"]).terms == ["age", "MMSE", "mean_fd"]


@pytest.mark.parametrize("gap", [np.nan, np.inf])
def test_a_covariate_must_be_known_for_over_half_of_each_group(gap):
    nine, ten = (np.where((LABELS == 1) & (np.arange(40) < 2 * n), gap, AGE) for n in (9, 10))
    assert (auto(age=nine).terms, auto(age=nine).design.known.sum()) == (["age"], 31)
    assert (auto(age=ten).terms, "age" in auto(age=ten).unknown) == ([], True)
    assert auto(age=ten + 8 * LABELS).terms == ["age"], "unless the groups differ in it"


@pytest.mark.parametrize("gap", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("name", ["age", "MMSE"])
def test_a_named_covariate_with_a_gap_stops(name, gap):
    values = np.r_[gap, AGE[1:]]
    with pytest.raises(InputError, match=f"{name} is missing or infinite for sub-000"):
        adjustment_for(small.cohort(LABELS, age=values, extras={"MMSE": values}), [name])


@pytest.mark.parametrize("n", [12, 40, 200])
def test_old_against_young_is_left_out_by_auto_and_stops_if_named(n):
    labels = np.arange(n) % 2
    ages = np.random.default_rng(n).normal(25 + 45 * labels, 3)
    cohort = small.cohort(labels, age=ages)
    automatic, named = (adjustment_for(cohort, [name]) for name in ("auto", "age"))
    assert (automatic.terms, automatic.inseparable) == ([], ["age"])
    assert not size_problem(cohort, automatic)
    assert "hardly overlap in age" in size_problem(cohort, named)


@pytest.mark.parametrize(
    ("labels", "columns", "words"),
    [
        (np.arange(24) % 2, {"site": ["A", "A", "B", "B", *map(str, range(20))]}, "site: 4 of 24"),
        (LABELS, {"site": LABELS.astype(str)}, "cannot be told from site"),
        (np.repeat([1, 0], [4, 20]), {}, "A group is too small"),
        (
            LABELS,
            {
                "age": pd.Series(AGE).mask(np.arange(40) < 16),
                "mean_fd": pd.Series(MOTION).mask(np.arange(40) >= 24),
            },
            "gaps in age, motion",
        ),
    ],
)
def test_too_few_to_compare_names_the_cause(labels, columns, words):
    cohort = small.cohort(labels, **columns)
    assert words in size_problem(cohort, adjustment_for(cohort, ["auto"]))


def test_five_in_a_group_are_enough():
    cohort = small.cohort(np.repeat([1, 0], [5, 16]))
    assert not size_problem(cohort, adjustment_for(cohort, ["auto"]))
    assert_allclose(effective_sizes(np.array([1, 1, 0, 0]), np.array([1, 3, 2, 2])), [1.6, 2])
