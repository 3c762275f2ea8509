"""Each verdict both ways, and each sentence written from what was done."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.confounded import source_of
from benchmarks.lessons import defined_in
from hodfc_utils.cohort.covariates import adjustment_for
from hodfc_utils.cohort.load import load_cohort
from hodfc_utils.cohort.parameters import CohortParameters
from hodfc_utils.cohort.prepare import prepare_cohort
from hodfc_utils.evaluation.confounds import confound_relations
from hodfc_utils.evaluation.strata import make_design, shuffled_labels
from hodfc_utils.report import page
from tests import small
from tests.cohort.layouts import cohort_in, filtered_scans, save_text, write, write_plain
from tests.verdicts import findings, method, said

LABELS = np.arange(24) % 2
NOISE = np.random.default_rng(0).normal(size=(24, 70, 6))
AGES = np.random.default_rng(1).uniform(60, 80, 24)
A, B = method("a"), method("b")


def row(**cells):
    return pd.DataFrame([cells])


def group_tests(gap, n_shuffles):
    design = make_design(LABELS)
    values = (NOISE[:, 0, 0] + gap * LABELS)[:, None]
    return small.group_tests(values, design, shuffled_labels(design, n_shuffles, 0), ["density"])


@pytest.mark.parametrize(
    ("gap", "n_shuffles", "words"),
    [
        (
            12,
            10,
            "no verdict: with 10 shuffles, no p-value can reach 0.05, which takes at least 19",
        ),
        (12, 19, "the Ill group is higher in density"),
        (-12, 19, "the Ill group is lower in density"),
        (0, 99, "none is shown to differ"),
    ],
)
def test_group_differences(gap, n_shuffles, words):
    given = {"table07_gnc_hodfc_group_tests": group_tests(gap, n_shuffles)}
    assert words in said("groups", n_permutations=n_shuffles, **given)
    summary = said("summary", n_permutations=n_shuffles, **given)
    assert ("differ in 1 of the 1 graph features" in summary) == ("group is" in words)


@pytest.mark.parametrize(
    ("label", "words"),
    [
        ("LMCI", "are labelled as having MCI too"),
        ("Mild cognitive impairment", "are labelled as having MCI too"),
        ("PD-MCI", "not the paper's kind of MCI"),
        ("AD", "do not say that they all have MCI"),
        ("non-MCI PD", "do not say that they all have MCI"),
    ],
)
def test_mci_is_claimed_only_of_those_who_have_it(tmp_path, label, words):
    scans = filtered_scans()
    write_plain(tmp_path / "data", scans)
    rows = [f"{name},{'CN' if n % 2 else label}" for n, name in enumerate(scans)]
    write(tmp_path / "groups.csv", "\n".join(["id,group", *rows, "99,MCI"]))
    cohort = cohort_in(tmp_path, patients=[label, "MCI"], controls="CN")
    assert words in said("paper", cohort, paper_comparison=row(claim="", paper=1))
    summary = said("summary", cohort, group_names=None)
    assert ("MCI" in summary) == ("mild cognitive impairment" in summary) == ("MCI" in label)


@pytest.mark.parametrize(("session", "used"), [(None, 1), ("2", 2)])
def test_further_scans_are_not_people_and_the_session_is_named(tmp_path, session, used):
    scans = filtered_scans()
    for name, scan in scans.items():
        for visit in (1, 2):
            save_text(tmp_path / "data" / f"sub-{name}_ses-{visit}.txt", scan[visit:])
    rows = [f"{name},{'CN' if n % 2 else 'patient'}" for n, name in enumerate(scans)]
    write(tmp_path / "groups.csv", "\n".join(["id,group", *rows]))
    text = said("data", cohort_in(tmp_path, session=session, orientation="regions_in_columns"))
    assert "We started from 6 people, and excluded none of them." in text
    assert f"of session {used}. That leaves 6 further scans unused." in text
    assert "row" not in text


def test_abide_starts_from_everyone_and_names_its_site(shared):
    usm = load_cohort(CohortParameters(dataset="abide", sites="USM"))
    for text in (said(template, usm, group_names=None) for template in ("data", "methods")):
        assert "from 101 people. We excluded 34 people because their scan did not pass" in text
        assert "43 in the autism group and 24 in the control group" in text
        assert "the site USM" in text
    assert "MCI" not in said("summary", usm, [A], group_names=None)


def test_a_limit_on_motion_is_claimed_only_where_it_was_known():
    def text(mean_fd):
        return said("methods", small.cohort(LABELS, mean_fd=mean_fd), max_mean_fd=0.5)

    assert "if its mean framewise displacement was above 0.5 mm. " in text(0.1)
    assert "known for only 1 of 24 scans." in text([0.1] + [np.nan] * 23)
    assert "3 mm" not in text(0.1)


def test_cutting_is_told_with_its_cost_only_if_it_happened():
    whole = small.cohort(LABELS)
    scans = [scan[: 56 if label else 70] for scan, label in zip(NOISE, LABELS, strict=True)]
    cut = prepare_cohort(source_of(LABELS, scans), CohortParameters())
    assert "12 scans were cut to the shortest of the same site. That cost 11.1%" in said(
        "data", cut
    )
    assert "was cut" in said("methods", cut)
    assert " cut" not in said("data", whole) + said("methods", whole)


def test_only_the_settings_that_acted_are_listed():
    def listed(cohort, **given):
        lists = {"versions": [], "missing": [], "older": [], "edited": []}
        html = page.render([], [], findings(cohort, **given), **lists)
        names = ("global_signal", "smoothing_fwhm", "band_hz", "n_repeats")
        return [name for name in names if f">{name}<" in html]

    raw = small.cohort(LABELS)
    assert listed(raw) == ["n_repeats"]
    cleaned = replace(raw, steps=("regress", "filter"))
    assert listed(cleaned, cv="site") == ["global_signal", "band_hz"]


@pytest.mark.parametrize(
    ("window_s", "steps", "words"),
    [
        (45, ("filter",), "46 s is shorter than the slowest wave"),
        (100, ("filter",), "100 s is at least as long as"),
        (45, (), "No filter ran here"),
    ],
)
def test_windows_are_told_as_they_came_out(window_s, steps, words):
    cohort = small.cohort(LABELS)
    cohort = replace(cohort, steps=steps, subjects=cohort.subjects.assign(tr=2.0))
    tables = {"table03_window_settings": cohort.window_plan(window_s, 1).table()}
    tables["window_use"] = row(n_windows=9, most_windows=9, share_used=1)
    assert words in said("data", cohort, **tables)
    assert "one every 2 s" in said("methods", cohort, **tables)
    assert "low-order static functional" in said("methods", cohort, **tables)


@pytest.mark.parametrize(
    ("columns", "in_full", "in_summary"),
    [
        ({}, "are not adjusted for anything.", "could be due to age, sex or head motion"),
        ({"age": AGES}, "equally weighted people", "adjusted for age and age squared."),
        ({"age": AGES - 50 * LABELS}, "no adjustment can separate age", "hardly overlap in age"),
        ({"age": np.r_[np.nan, AGES[1:]]}, "1 person lacks a covariate", "groups are small"),
        ({"site": ["A"] * 22 + ["B", "C"]}, "2 people have nobody alike", "adjusted for site."),
    ],
)
def test_what_was_adjusted_for(columns, in_full, in_summary):
    cohort, lesson = small.cohort(LABELS, **columns), defined_in("06")
    adjustment = adjustment_for(cohort, ["auto"])
    tables = {
        "adjustment": lesson.terms_of(cohort, adjustment).assign(role="training"),
        "effective_sizes": row(role="training", **lesson.sizes_of(adjustment)),
    }
    assert in_full in said("data", cohort, **tables)
    assert in_summary in said("summary", cohort, **tables)


@pytest.mark.parametrize("is_so", [True, False])
def test_the_leading_methods_result(is_so):
    lead = method("a", 0.55 if is_so else 0.7, learns_from="labels" if is_so else "")
    lead["nested"] = lead["nested"] | {"unadjusted": 0.7}
    text = said("accuracy", methods=[lead, B])
    for words in ("includes 50%", "covariates, it scores 70.0%", "subjects' labels take part"):
        assert (words in text) == is_so


@pytest.mark.parametrize(
    ("p", "n_shuffles", "words"),
    [
        (0.001, 999, ("A scores above chance. It", "2 methods, A is above chance.")),
        (0.3, 999, ("does not show that A scores", "none is shown to be")),
        (0.05, 19, ("A scores above chance. It", "no verdict on all 2 methods")),
        (0.09, 10, ("There is no verdict: with 10 shuffles",)),
    ],
)
def test_chance(p, n_shuffles, words):
    table = pd.DataFrame({"method": ["a", "b"], "p": [p, 0.9], "p_holm": [2 * p, 0.9]})
    given = {"chance": table.assign(balanced_accuracy=0.7, shuffled=0.5), "methods": [A, B]}
    once, averaged = (
        said("chance", n_permutations=n_shuffles, n_repeats=n, **given) for n in (1, 2)
    )
    assert all(each in once for each in words)
    assert ("conservative" in once, "conservative" in averaged) == (False, True)


@pytest.mark.parametrize(
    ("p", "n", "obstacle", "p_parts", "words"),
    [
        (0.05, 19, "", [0.5, 0.5], ("So connectivity changes more", "not shown to differ")),
        (0.1, 19, "", [0.01, 0.01], ("does not show that connectivity", "in both parts")),
        (0.05, 19, "", [0.01, 0.5], ("only in the static part",)),
        (0.25, 3, "", [0.01, 0.5], ("no verdict: with 3 surrogates", "no verdict on what kind")),
        (np.nan, 99, "it is so", [0.01, 0.5], ("because it is so", "no verdict on what kind")),
    ],
)
def test_dynamics(p, n, obstacle, p_parts, words):
    test = row(mean_hodfc=0.5, in_surrogates=0.6, p=p, n_surrogates=n, trimmed_end_s=0)
    parts = pd.DataFrame({"feature": ["static", "dynamic"], "t": 2.0, "p_familywise": p_parts})
    tables = {"dynamics": test.assign(obstacle=obstacle), "static_and_dynamic": parts}
    text, summary = said("dynamic", **tables), said("summary", **tables)
    assert all(each in text for each in words)
    if "no verdict" in text:
        assert "static part" not in text
        assert not summary


def test_following_a_confound():
    def text(values, **confounds):
        measures = pd.DataFrame({"a": NOISE[:, 0, 0], "b": values}).rename_axis(columns="method")
        relations = confound_relations(measures, LABELS, confounds)
        checked = row(confound="motion", status="checked")
        return said("confounds", methods=[A, B], confounds=checked, decision_relations=relations)

    motion = AGES[:, None]
    assert "decisions clearly correlate with head motion." in text(NOISE[:, 1, 0], motion=motion)
    assert "decisions of B correlate with head motion." in text(
        AGES + NOISE[:, 1, 0], motion=motion
    )
    assert "correlate" not in text(AGES, length=1.0 * LABELS[:, None]), "it is the group itself"


@pytest.mark.parametrize("low", [0.55, 0.45])
def test_a_confound_alone(low):
    tables = {
        "confounds": pd.DataFrame({"confound": ["sex", "age"], "status": ["constant", "unknown"]}),
        "confounds_alone": row(
            confound="scan length", n_unknown=0, balanced_accuracy=0.6, ci_low=low
        ),
    }
    text = said("confounds", **tables)
    assert "could not check age" in text and "nothing to check for sex" in text
    assert ("tells the groups apart" in text) == ("two protocols" in text) == (low > 0.5)
    assert ("by scan length alone" in said("summary", **tables)) == (low > 0.5)


@pytest.mark.parametrize(
    ("gap", "added", "ranked"),
    [
        (0.2, "B adds to static", "A is clearly worse than B"),
        (-0.2, "B makes the static classifier worse", "A is clearly better than B"),
        (0, "This run does not show that B adds", "A does not differ clearly from B"),
    ],
)
def test_differences_between_methods(gap, added, ranked):
    table = row(method="b", protocol="nested", static_alone=0.6, together=0.6 + gap, difference=gap)
    table = table.assign(ci_low=gap - 0.1, ci_high=gap + 0.1, p_holm=0 if gap else 1)
    assert said("added", methods=[A, B], added_value=table).startswith(added)
    assert ranked in said("baselines", methods=[A, B], paired_differences=table)
    summary = said("summary", methods=[A, method("b", 0.7 + gap)], added_value=table)
    assert ("is that of B, at 90.0%" in summary) == ("Adding B" in summary) == (gap > 0)


@pytest.mark.parametrize(("p_b", "words"), [(0.01, "B puts 100% of the 15"), (0.5, "No method is")])
def test_new_people_are_placed_only_by_methods_that_work(p_b, words):
    shares = pd.DataFrame({"method": list("aaabbb"), "group": ["Ill", "Well", "steady"] * 2})
    tables = {
        "others_by_group": shares.assign(share_as_patients=[0.5, 0.5, 0.07, 1, 0, 1], n=15),
        "others": row(participant_id="x", new_site=False),
        "chance": pd.DataFrame({"method": ["a", "b"], "p": 0.5, "p_holm": [0.5, p_b]}),
    }
    text = said("new_people", methods=[A, B], **tables)
    assert words in text
    assert "7%" not in text + said("summary", methods=[A, B], **tables).replace("70", "")


def test_a_score_is_told_with_each_measures_direction():
    table = pd.DataFrame({"measure": ["density", "path_length", "a"], "r": [0.7, -0.6, 0.1]})
    table = table.assign(score="=MMSE", n=40, p=[0, 0.001, 0.5], p_holm=[0, 0.002, 0.5])
    text = said("scores", methods=[A], scores=table)
    assert '"=MMSE" are higher in density. People with a higher "=MMSE" are lower in path' in text
    assert '"=MMSE" correlates with 2 measures' in said("summary", scores=table)


def test_only_settings_that_varied_are_said_to_be_tried():
    grid = pd.DataFrame({"window_s": [90, 90, 330], "feature_fraction": [0.4, 0.8, 0.4]})
    grid = grid.assign(step_s=30, graph="threshold", own=[True, False, False], ci_low=0.4)
    grid = grid.assign(balanced_accuracy=0.6, problem=["", "", "too short"])
    text = said("settings", sensitivity=grid)
    assert "We varied the share of kept connections (40 and 80%)." in text
    assert "did not vary the window length (90 s) or the step (30 s)" in text


@pytest.mark.parametrize(
    ("r", "n_windows", "has_verdict", "words"),
    [
        (0.1, 9, True, "agree poorly between the halves"),
        (0.7, 9, True, "agree well between the halves"),
        (0.1, 4, False, "give no verdict on the graph features. A half holds 4 windows"),
        (np.nan, 0, False, "too few scans hold four windows"),
        (np.nan, 4, False, "none of them varies"),
    ],
)
def test_reliability(r, n_windows, has_verdict, words):
    table = pd.DataFrame({"measure": ["density", "max_degree", "static"], "r": [r, np.nan, 0.5]})
    table = table.assign(kind=["feature", "feature", "other"], n=40, in_surrogates=0)
    table = table.assign(n_windows=n_windows, has_verdict=has_verdict, share_commonest=0.4)
    text = said("reliable", reliability=table)
    assert words in text and "static connection, r is 0.50" in text
    assert ("no r for maximum degree" in text) == np.isfinite(r)
    assert ("poorly" in said("summary", reliability=table)) == ("poorly" in words)


@pytest.mark.parametrize(
    ("with_ids", "words"), [(True, "atlas sub-07_dseg."), (False, "[name the")]
)
def test_an_atlas_file_is_named_only_if_ids_may_be(with_ids, words):
    given = {"atlas": "sub-07_dseg.nii.gz", "report_ids": with_ids}
    assert words in said("methods", small.cohort(LABELS), **given)


@pytest.mark.parametrize(
    ("t", "p", "icc", "words"),
    [
        (3, 0.01, 0.8, ["there is a rise in density", "is more positive in", "agree well"]),
        (-3, 0.01, 0.1, ["there is a fall in density", "is more negative in", "agree poorly"]),
        (3, 0.06, 0.1, ["shown to change on average", "shown to change differently"]),
    ],
)
def test_change_between_visits(t, p, icc, words):
    change = pd.DataFrame({"effect": ["time", "group_by_time"], "t": t, "p_holm": p})
    tables = {
        "visits": row(session="m12", patients=12, controls=12, n_moved=0),
        "change": change.assign(measure="density", session="m12"),
        "retest": row(measure="density", session="m12", icc=icc),
    }
    text = said("change", small.cohort(LABELS), **tables)
    assert all(each in text for each in words), text
    assert ("Between visits, 1 measure changes" in said("summary", **tables)) == (p < 0.05)


@pytest.mark.parametrize(
    ("p", "words"),
    [
        (0.01, ["the groups differ in density", "CN and AD differ in 1", "a linear fall in"]),
        (0.06, ["not shown to differ in any", "no single pair", "No measure is shown to have"]),
    ],
)
def test_all_groups(p, words):
    test = row(measure="density", t=-3, p_holm=p, group_1="CN", group_2="AD")
    sizes = pd.DataFrame({"group": ["CN", "MCI", "AD", "SMC"], "n": [12, 12, 12, 3]})
    tables = dict.fromkeys(["all_groups", "group_pairs", "group_trend"], test)
    tables["group_sizes"] = sizes.assign(status=["tested"] * 3 + ["too small"])
    text = said("all_groups", group_order=["CN", "MCI", "AD"], **tables)
    assert all(each in text for each in [*words, "SMC is drawn but not tested"]), text


@pytest.mark.parametrize(
    ("p", "n_shuffles", "words"),
    [(0.01, 99, "A predicts it"), (0.2, 99, "not shown to predict"), (0.2, 9, "too few shuffles")],
)
def test_predicting_a_score(p, n_shuffles, words):
    tables = {
        "scores": row(score="MMSE", measure="density", r=0.1, p=0.5, p_holm=0.5, n=40),
        "score_prediction": row(score="MMSE", method="a", r=0.4, p=p, p_holm=p, n=40),
    }
    assert words in said("scores", methods=[A], n_permutations=n_shuffles, **tables)
