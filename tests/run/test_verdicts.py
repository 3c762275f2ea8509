"""Each verdict both ways, and each sentence written from what was done."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.confounded import source_of
from hodfc_utils.cohort.covariates import adjustment_for
from hodfc_utils.cohort.parameters import CohortParameters
from hodfc_utils.cohort.prepare import prepare_cohort
from hodfc_utils.evaluation.confounds import confound_relations
from hodfc_utils.evaluation.folds import make_folds
from hodfc_utils.evaluation.scoring import Scorer
from hodfc_utils.evaluation.strata import make_design, shuffled_labels
from hodfc_utils.plots.shared import theme
from hodfc_utils.report import page, participants, wording
from hodfc_utils.run.parameters import Parameters
from tests import small
from tests.cohort.layouts import cohort_in, filtered_scans, write, write_plain
from tests.lessons import defined_in

LABELS = np.arange(24) % 2
NOISE = np.random.default_rng(0).normal(size=(24, 70, 6))
AGES = np.random.default_rng(1).uniform(60, 80, 24)


@pytest.fixture(autouse=True)
def _names(monkeypatch):
    monkeypatch.setattr(theme, "group_names", ("Ill", "Well"))
    monkeypatch.setattr(theme, "methods", {"a": "A", "b": "B", "c": "C"})


def group_tests(gap, n_shuffles):
    design = make_design(LABELS)
    values = (NOISE[:, 0, 0] + gap * LABELS)[:, None]
    return small.group_tests(values, design, shuffled_labels(design, n_shuffles, 0), ["density"])


@pytest.mark.parametrize(
    ("gap", "n_shuffles", "words"),
    [
        (12, 10, "no verdict: 10 shuffles are too few to reach 0.05, which takes 19"),
        (12, 19, "the group Ill is higher in density"),
        (-12, 19, "the group Ill is lower in density"),
        (0, 99, "no feature is shown to differ"),
    ],
)
def test_group_differences(gap, n_shuffles, words):
    assert words in wording.group_verdict(group_tests(gap, n_shuffles), n_shuffles)


def test_the_published_direction_is_that_of_the_plain_means():
    assert "is higher" in wording.differing(group_tests(12, 19).assign(t=-3.0))


@pytest.mark.parametrize(
    ("label", "words"),
    [
        ("LMCI", "are labelled as MCI"),
        ("Mild cognitive impairment", "are labelled as MCI"),
        ("AD", "labels are: AD (3). Unless"),
        ("non-MCI PD", "labels are: non-MCI PD (3). Unless"),
    ],
)
def test_mci_is_claimed_only_of_those_who_have_it(tmp_path, label, words):
    scans = filtered_scans()
    write_plain(tmp_path / "data", scans)
    rows = [f"{name},{'CN' if n % 2 else label}" for n, name in enumerate(scans)]
    write(tmp_path / "groups.csv", "\n".join(["id,group", *rows, "99,MCI"]))
    cohort = cohort_in(tmp_path, patients=[label, "MCI"], controls="CN")
    assert words in wording.relevance(cohort)
    assert cohort.group_names == (label, "CN")


def test_further_scans_are_not_people():
    who, cohort = participants.who, small.cohort(LABELS)
    sessions = who(cohort, pd.Series(["another scan of the same person"] * 24))
    assert ("left out" in sessions, "24 further scans were not used" in sessions) == (False, True)
    assert who(cohort, pd.Series(["motion"])).endswith(" 1 other person was left out.")


def test_a_limit_on_motion_is_claimed_only_where_it_was_known():
    def text(mean_fd):
        return defined_in("01").motion_text(small.cohort(LABELS, mean_fd=mean_fd), 3, 3, 0.5)

    assert text(0.1) == "A scan was excluded if mean framewise displacement passed 0.5 mm."
    assert text([0.1] + [np.nan] * 23).endswith("known for only 1 of 24.")


def test_cutting_is_told_with_its_cost_only_if_it_happened():
    lesson, whole = defined_in("01"), small.cohort(LABELS)
    scans = [scan[: 56 if label else 70] for scan, label in zip(NOISE, LABELS, strict=True)]
    cut = prepare_cohort(source_of(LABELS, scans), CohortParameters())
    assert "12 of 24 scans were cut" in participants.cost_of_cutting(cut)
    assert "11.1% of all volumes" in participants.cost_of_cutting(cut)
    assert participants.cost_of_cutting(whole) == ""
    assert "cut to the shortest" in lesson.cleaning_text(cut, 10, 4, (0.01, 0.1))
    assert lesson.cleaning_text(whole, 10, 4, (0.01, 0.1)) == "The series were used as supplied."


def test_only_the_settings_that_acted_are_listed():
    def listed(cohort, **given):
        lists = {"versions": [], "missing": [], "older": [], "edited": []}
        html = page.render([], [], cohort, Parameters(**given).model_dump(), **lists)
        names = ("global_signal", "smoothing_fwhm", "band_hz", "n_repeats")
        return [name for name in names if f">{name}<" in html]

    raw = small.cohort(LABELS)
    assert listed(raw) == ["n_repeats"]
    assert listed(replace(raw, steps=("regress", "filter")), cv="site") == [
        "global_signal",
        "band_hz",
    ]


def test_windows_are_told_as_they_came_out():
    cohort, slowest_wave = small.cohort(LABELS), defined_in("02").slowest_wave
    used = replace(cohort, subjects=cohort.subjects.assign(tr=2.0)).window_plan(45, 1).table()
    assert [wording.seconds(used[name]) for name in ("window_s", "step_s")] == ["46 s", "2 s"]
    assert "46 s is shorter than the slowest wave" in slowest_wave(used["window_s"], 0.01)
    assert "at least as long" in slowest_wave(pd.Series([100.0, 102]), 0.01)
    assert "No filter ran here" in slowest_wave(used["window_s"], None)
    assert "0.01 Hz" not in slowest_wave(used["window_s"], None)


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({}, "Nothing is adjusted for."),
        ({}, "The effective sizes are 12.0 for Ill and 12.0 for Well."),
        ({"age": AGES}, "Results are adjusted for age."),
        ({"age": AGES - 50 * LABELS}, "the result cannot be told from age"),
        ({"age": np.r_[np.nan, AGES[1:]]}, "1 person lacks a covariate"),
        ({"site": ["A"] * 22 + ["B", "C"]}, "2 people have nobody alike"),
    ],
)
def test_what_was_adjusted_for(columns, words):
    adjustment = adjustment_for(small.cohort(LABELS, **columns), ["auto"])
    assert words in defined_in("06").adjusted_for(adjustment)


@pytest.mark.parametrize("columns", [{}, {"age": AGES + 8 * LABELS}])
@pytest.mark.parametrize("learns", ["", "labels"])
def test_accuracy_gives_the_unadjusted_score_if_there_is_another(columns, learns):
    adjustment = adjustment_for(small.cohort(LABELS, **columns), ["auto"])
    scorer = Scorer(adjustment.design, make_folds(adjustment.design, 4, 1, 0, by_site=False))
    decisions = (AGES + 8 * LABELS - 74)[None]
    table = scorer.table({("a", "nested"): decisions, ("a", "paper"): decisions})
    text, plain = wording.accuracy(table, adjustment, learns), np.mean((decisions > 0) == LABELS)
    assert (f"Unadjusted for age it is {plain:.1%}" in text) == bool(columns)
    assert ("labels taking part in its choices" in text) == bool(learns)
    assert ("includes chance" in text) == (table["ci_low"][0] <= 0.5)


@pytest.mark.parametrize(
    ("p", "n_shuffles", "words"),
    [
        (0.001, 999, ("Yes. A scores", "these are above chance: A.")),
        (0.3, 999, ("Not shown.", "none is shown to be")),
        (0.05, 19, ("Yes.", "Corrected for 2 methods, 19 shuffles are too few")),
        (0.09, 10, ("No verdict: 10 shuffles are too few",)),
    ],
)
def test_chance(p, n_shuffles, words):
    table = pd.DataFrame({"method": ["a", "b"], "p": [p, 0.9], "p_holm": [2 * p, 0.9]})
    table = table.assign(balanced_accuracy=0.7, shuffled=0.5)
    once, averaged = (defined_in("12").above_chance(table, n_shuffles, a) for a in (False, True))
    assert all(each in once for each in words)
    assert ("conservative" in once, "conservative" in averaged) == (False, True)


@pytest.mark.parametrize(
    ("p", "n", "obstacle", "words"),
    [
        (0.05, 19, "", "Connectivity changes more"),
        (0.1, 19, "", "No change beyond"),
        (0.25, 3, "", "No verdict: 3 surrogates are too few"),
        (np.nan, 99, "the band is too narrow", "No verdict: the band is too narrow"),
    ],
)
def test_dynamics(p, n, obstacle, words):
    test = {"mean_hodfc": 0.5, "in_surrogates": 0.6, "p": p, "n_surrogates": n, "trimmed_end_s": 0}
    assert defined_in("12").is_it_dynamic(pd.Series(test), obstacle).startswith(words)


@pytest.mark.parametrize(
    ("p", "n_shuffles", "words"),
    [([0.5, 0.5], 99, "No group"), ([0.01, 0.01], 99, "part static"), ([0.1, 0.1], 9, "too few")],
)
def test_the_kind_of_difference(p, n_shuffles, words):
    parts = pd.DataFrame({"feature": ["static", "dynamic"], "t": 2.0, "p_familywise": p})
    assert words in defined_in("12").kind_of_difference(parts, n_shuffles, "")


def test_following_a_confound():
    def text(values, **confounds):
        measures = pd.DataFrame({"a": NOISE[:, 0, 0], "b": values}).rename_axis(columns="method")
        return defined_in("12").following(confound_relations(measures, LABELS, confounds))

    age, same_as_group = AGES[:, None], 1.0 * LABELS[:, None]
    assert text(NOISE[:, 1, 0], age=age) == "Within groups, no method clearly follows age."
    assert text(AGES + NOISE[:, 1, 0], age=age) == "Within groups, age is followed by B."
    assert text(AGES, length=same_as_group) == "", "within groups it does not vary"


def test_a_confound_alone():
    def text(low):
        row = {"confound": "scan length", "n_unknown": 0, "balanced_accuracy": 0.6, "ci_low": low}
        return defined_in("12").telling(pd.DataFrame([row]), ["sex"])

    assert all(
        words in text(0.55) for words in ("tells the groups apart", "two protocols", ": sex")
    )
    assert "apart" not in text(0.45)


@pytest.mark.parametrize(
    ("gap", "added", "ranked"),
    [
        (0.2, "Yes.", "is behind B"),
        (-0.2, "No, it takes", "is ahead of B"),
        (0, "Not shown.", "cannot"),
    ],
)
def test_differences_between_methods(gap, added, ranked):
    table = pd.DataFrame({"method": ["b"], "static_alone": 0.6, "together": 0.6 + gap})
    table = table.assign(
        difference=gap, ci_low=gap - 0.1, ci_high=gap + 0.1, p_holm=0 if gap else 1
    )
    assert defined_in("12").added_value(table).startswith(added)
    assert ranked in defined_in("11").ranking("A", table)


def test_an_atlas_file_is_named_only_if_ids_may_be():
    text, cohort = defined_in("01").atlas_text, small.cohort(LABELS)
    assert "the atlas sub-07_dseg." in text(cohort, "sub-07_dseg.nii.gz")
    assert "[name the atlas]" in text(cohort, None)
