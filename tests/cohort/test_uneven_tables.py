"""Participants tables as people make them: odd headings, and codes for what is missing."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from benchmarks.lessons import defined_in
from hodfc_utils.cohort.covariates import adjustment_for, scores_of
from hodfc_utils.errors import InputError
from tests import small
from tests.cohort.layouts import cohort_in, write_plain
from tests.verdicts import said

N = 24
RNG, LABELS = np.random.default_rng(0), np.arange(N) % 2
VALUES = {
    "site": np.repeat(["A", "B"], N // 2),
    "age": RNG.integers(58, 82, N),
    "sex": RNG.choice(["male", "female"], N),
    "mean_fd": RNG.uniform(0.05, 0.4, N).round(3),
}
MMSE = RNG.integers(18, 31, N).astype(float)


@pytest.fixture
def read(tmp_path):
    ids = [f"{n:02}" for n in range(N)]
    write_plain(tmp_path / "data", dict(zip(ids, RNG.normal(size=(N, 70, 6)), strict=True)))

    def cohort(columns, **settings):
        table = pd.DataFrame({"id": ids, "group": np.where(LABELS, "MCI", "CN"), **columns})
        table.to_csv(tmp_path / "groups.csv", index=False)
        return cohort_in(tmp_path, clean="none", orientation="regions_in_columns", **settings)

    return cohort


HEADINGS = {
    "site": [
        "scanner",
        "batch",
        "Hospital",
        "医院",
        "ScannerID",
        "MRI site",
        "SITE_NAME",
        "Clinic",
    ],
    "age": [
        "interview_age",
        "ageAtEntry",
        "AGE_BL",
        "Age at MRI (y)",
        "扫描年龄",
        "PTAGE",
        "scanage",
    ],
    "sex": ["Sex (M/F)", "sex_at_birth", "M/F", "biologicalSex", "Geschlecht"],
    "mean_fd": [
        "FD_Jenkinson",
        "meanFD_mm",
        "head_motion",
        "Framewise Displacement",
        "平均头动",
        "FD",
    ],
}


@pytest.mark.parametrize(("role", "heading"), [(r, h) for r in HEADINGS for h in HEADINGS[r]])
def test_an_unusual_heading_is_found_and_named(read, role, heading):
    cohort = read({heading: VALUES[role]})
    assert cohort.included[role].tolist() == VALUES[role].tolist()
    assert f'"{heading}" for' in said("data", cohort)
    assert len(adjustment_for(cohort, ["auto", heading]).terms) == 1


def test_other_measures_are_not_taken_for_them(read):
    others = {"age_at_onset": VALUES["age"], "Stage": VALUES["age"], "AgeGroup": 1 + LABELS}
    others |= {"hospital_anxiety": LABELS, "max_fd": VALUES["mean_fd"], "func_num_fd": MMSE}
    assert read(others | {"scanner": range(N), "motion": VALUES["site"]}).headings == {}


def test_two_columns_that_disagree_need_a_choice_unless_one_has_the_usual_name(read):
    both = {"scanner": VALUES["site"], "batch": np.arange(N) // 6}
    with pytest.raises(InputError, match=r"scanner, batch could each give the site.*site_column"):
        read(both)
    assert read(both, site_column="batch").sites.max() == 3
    assert read(both, site_column="none").sites.max() == 0
    assert read(both | {"site": np.arange(N) // 8}).sites.max() == 2
    assert read(both | {"batch": np.arange(N) // 12}).sites.max() == 1
    motion = {"FD_Jenkinson": VALUES["mean_fd"], "FD_VanDijk": VALUES["mean_fd"] / 2}
    with pytest.raises(InputError, match="motion_column"):
        read(motion)


def test_columns_can_be_named(read):
    columns = {"x": VALUES["age"], "y": VALUES["sex"], "z": VALUES["mean_fd"]}
    cohort = read(columns, age_column="x", sex_column="y", motion_column="z")
    assert adjustment_for(cohort, ["auto"]).terms == ["age", "sex", "motion"]
    with pytest.raises(InputError, match="motion_column is 'w'"):
        read(columns, motion_column="w")


def test_a_second_table_does_not_replace_the_usual_age(read, tmp_path):
    more = pd.DataFrame({"id": range(N), "age_at_followup": VALUES["age"] + 2})
    more.to_csv(tmp_path / "more.csv", index=False)
    tables = [str(tmp_path / name) for name in ("groups.csv", "more.csv")]
    cohort = read({"age": VALUES["age"]}, participants=tables)
    assert cohort.included["age"].tolist() == VALUES["age"].tolist()
    with pytest.raises(InputError, match="ageAtEntry, age_at_followup could each"):
        read({"ageAtEntry": VALUES["age"]}, participants=tables)


@pytest.mark.parametrize("heading", ["interview_age", "age_months", "Age (months)"])
def test_months_become_years(read, heading):
    ages = read({heading: np.r_[9999, 12 * VALUES["age"][1:]]}).included["age"]
    assert_allclose(ages, np.r_[np.nan, VALUES["age"][1:]])


def test_an_unused_column_in_which_the_groups_differ_is_named(read):
    cohort = read(
        {"coil": np.where(LABELS, "8ch", "32ch"), "weight": 70 + MMSE, "x": MMSE + 20 * LABELS}
    )
    for covariates, names in ((["auto"], ["coil", "x"]), (["x"], ["coil"])):
        terms = defined_in("06").terms_of(cohort, adjustment_for(cohort, covariates))
        assert terms.query("status == 'unused'")["term"].tolist() == names


def test_codes_for_missing_are_gaps_and_are_counted(read):
    columns = {"age": np.r_[999, VALUES["age"][1:]], "MMSE": np.r_[-4, -1, -4, MMSE[3:]]}
    cohort = read(columns | {"mean_fd": np.r_[VALUES["mean_fd"][:-1], -9999]}, max_mean_fd=0.5)
    assert np.flatnonzero(~adjustment_for(cohort, ["auto"]).design.known).tolist() == [0, N - 1]
    assert_allclose(scores_of(cohort, ["MMSE"])["MMSE"], np.r_[[np.nan] * 3, MMSE[3:]])
    for words in ("1 of age (999)", "3 of MMSE (−4 or −1)", "1 of mean_fd (−9999)"):
        assert words in " ".join(cohort.notes)


@given(st.integers(0, 2**32))
def test_real_values_that_are_also_codes_stay(seed):
    rng = np.random.default_rng(seed)
    extras = {
        "iq": np.r_[99, rng.normal(105, 12, N - 1).round()],
        "change": rng.permutation(np.resize([-4, -3, -2, -1, 0, 0, 1, 1], N)),
        "contrast": 2 * LABELS - 1,
    }
    assert small.cohort(LABELS, extras=extras).extras.notna().all(axis=None)


@pytest.mark.parametrize("age", [720, -3.5, 1950])
def test_any_other_impossible_age_stops_the_run(age):
    with pytest.raises(InputError, match=f"cannot be ages in years: {age} for sub-000"):
        small.cohort(LABELS, age=np.r_[age, VALUES["age"][1:]])
