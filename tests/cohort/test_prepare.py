"""The exclusions and the cleaning that every source shares."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from hodfc_utils.cohort.formats.motion import read_confounds
from hodfc_utils.cohort.load import load_cohort
from hodfc_utils.cohort.model import Scan, Source
from hodfc_utils.cohort.parameters import CohortParameters
from hodfc_utils.cohort.prepare import prepare_cohort
from hodfc_utils.errors import InputError
from hodfc_utils.method.cleaning import framewise_displacement, ideal_filter
from tests.cohort.layouts import column


@pytest.fixture
def scans():
    noise = np.random.default_rng(0).standard_normal((12, 80, 6))
    return {f"sub-{n:02d}": Scan(x, 2.0, np.zeros((80, 6))) for n, x in enumerate(noise, 1)}


def prepared(scans, steps=("drop", "regress", "filter"), **settings):
    groups = ["patient", "control"] * (len(scans) // 2)
    people = pd.DataFrame({"participant_id": list(scans), "group": groups, "reason": ""})
    regions = pd.DataFrame({"name": list("abcdef")})
    extras = pd.DataFrame({"score": np.arange(len(scans), dtype=float)})
    source = Source("series", "Test", people, scans, regions, steps, ("P", "C"), extras)
    return prepare_cohort(source, CohortParameters(**settings))


def reasons(cohort):
    return {name: why for name, why in column(cohort.subjects, "reason").items() if why}


def test_a_cleaned_ucla_scan_matches_the_reference(shared, ucla):
    reference = np.loadtxt(shared / "reference" / "cleaned_51201.csv", delimiter=",")
    row = ucla.included["participant_id"].tolist().index("51201")
    np.testing.assert_allclose(ucla.series[row], reference, atol=1e-8, rtol=0)


def test_motion_counts_strictly_above_the_limit_and_only_in_kept_volumes(scans):
    scans["sub-01"].motion[40, 1] = -3.01
    scans["sub-02"].motion[40, 1] = 3
    scans["sub-03"].motion[9, 0] = 9
    scans["sub-04"].motion[10, 5] = np.radians(3.1)
    assert reasons(prepared(scans)) == {
        "sub-01": "motion: translation of 3.01 mm",
        "sub-04": "motion: rotation of 3.10 degrees",
    }
    assert "framewise" in reasons(prepared(scans, max_mean_fd=0.05))["sub-02"]


def test_short_scans(scans):
    scans["sub-05"] = Scan(scans["sub-05"].series[:62], 2.0)
    scans["sub-06"] = Scan(scans["sub-06"].series[:63], 2.0)
    scans["sub-07"] = Scan(scans["sub-07"].series[:8], 2.0)
    assert reasons(prepared(scans)) == {
        "sub-05": "short scan: 104 s, under 105 s",
        "sub-06": "short scan: 106 s would take everyone from 2 windows to 1",
        "sub-07": "short scan: 0 s, under 105 s",
    }
    assert list(reasons(prepared(scans, min_duration_s=0))) == ["sub-07"]


def test_a_region_that_is_often_empty_goes_and_otherwise_the_person_does(scans):
    scans["sub-01"].series[:, 0] = 7
    scans["sub-02"].series[:, 0] = np.nan
    scans["sub-03"].series[:, 4] = 0
    cohort = prepared(scans)
    assert cohort.regions["name"].tolist() == list("bcdef")
    assert reasons(cohort) == {"sub-03": "empty regions: e"}
    assert np.isfinite(cohort.series).all()
    assert cohort.extras["score"].tolist() == [0, 1, *range(3, 12)]


def test_a_blank_scan_does_not_take_the_regions_of_a_small_cohort_with_it(scans):
    scans["sub-01"].series[:] = 0
    cohort = prepared(dict(list(scans.items())[:6]))
    assert (len(cohort.regions), list(reasons(cohort))) == (6, ["sub-01"])


def test_the_same_scan_under_two_ids(scans):
    scans["sub-03"] = replace(scans["sub-01"], series=scans["sub-01"].series.round(2))
    scans["sub-06"] = Scan(scans["sub-05"].series[:70] * 2 + 100, 2.0)
    assert reasons(prepared(scans)) == {
        "sub-03": "same scan under two ids: also sub-01",
        "sub-05": "same scan under two ids: also sub-06",
        "sub-06": "same scan under two ids: also sub-05",
    }


def test_a_copy_is_found_though_shifted_noisy_and_filed_thrice(scans):
    original, noise = scans["sub-01"].series, np.random.default_rng(1).normal(0, 0.3, (75, 6))
    scans["sub-03"] = Scan(original[5:] + noise, 2.0)
    scans["sub-09"] = Scan(original + np.linspace(0, 50, 80)[:, None], 2.0)
    cohort = prepared(scans)
    assert list(reasons(cohort)) == ["sub-03", "sub-09"]
    assert {len(scan) for scan in cohort.series} == {70}, "a copy's length cuts nobody"


def test_a_shared_drift_does_not_make_strangers_copies(scans):
    shared = np.linspace(0, 100, 80)
    drifting = {
        n: Scan(s.series + shared[:, None] * np.arange(1, 7), 2.0) for n, s in scans.items()
    }
    assert not reasons(prepared(drifting, steps=()))


def test_yale_holds_one_scan_as_a_patient_and_a_control(shared):
    cohort = load_cohort(CohortParameters(dataset="abide", sites=["YALE"]))
    assert {n for n, why in reasons(cohort).items() if "same" in why} == {"50578", "50602"}


def test_scans_lose_their_end_before_cleaning_down_to_their_sites_shortest(scans):
    scans["sub-02"] = Scan(scans["sub-02"].series[:70], 2.0)
    scans["sub-04"] = Scan(scans["sub-04"].series[:40], 2.0)
    for name in ("sub-11", "sub-12"):
        scans[name] = replace(scans[name], tr=2.1)
    cohort = prepared(scans, steps=("filter",), min_duration_s=100)
    assert [len(scan) for scan in cohort.series] == [70] * 9 + [80] * 2
    expected = ideal_filter(scans["sub-01"].series[:70], 2.0, (0.01, 0.1))
    np.testing.assert_allclose(cohort.series[0], expected)
    assert cohort.volumes_cut.tolist() == [10, 0, *[10] * 7, 0, 0]


def test_a_group_with_a_shorter_protocol_is_not_excluded_whole(scans):
    for name in ("sub-01", "sub-03", "sub-05"):
        scans[name] = Scan(scans[name].series[:50], 2.0)
    cohort = prepared(scans, steps=(), exclude="7, 9, 11")
    assert [len(scan) for scan in cohort.series] == [50] * 9


@pytest.mark.parametrize("folder", ["fmriprep", "halfpipe"])
def test_framewise_displacement_is_fmripreps(shared, folder):
    n_checked = 0
    for path in (shared / "data" / "formats" / folder).rglob("*.tsv"):
        table = pd.read_csv(path, sep="\t")
        for name in {"framewise_displacement", "FramewiseDisplacement"} & set(table):
            ours = framewise_displacement(read_confounds(path).motion)
            np.testing.assert_allclose(ours, table[name][1:], atol=1e-5)
            n_checked += 1
    assert n_checked


def test_exclusion_on_request_takes_whole_ids(scans):
    assert reasons(prepared(scans, exclude="1")) == {"sub-01": "on request"}
    with pytest.raises(InputError, match="who is not here"):
        prepared(scans, exclude="100")
    with pytest.raises(InputError, match=r"No patient is left.*6 for on request"):
        prepared(scans, exclude="1, 3, 5, 7, 9, 11")


def test_only_the_listed_steps_run(scans):
    untouched = prepared(scans, steps=())
    np.testing.assert_array_equal(untouched.series[0], scans["sub-01"].series)
    assert (untouched.confounds, untouched.unfiltered) == ((), [])
    regressed = prepared(scans, steps=("regress",)).series[0]
    np.testing.assert_allclose(regressed.T @ scans["sub-01"].series.mean(axis=1), 0, atol=1e-10)
    with pytest.raises(InputError, match="drop_volumes cannot apply"):
        prepared(scans, steps=("filter",), drop_volumes=5)


def test_a_cutoff_at_nyquist_is_noted(scans):
    assert any("Nyquist" in note for note in prepared(scans, band_hz=[0.01, 0.25]).notes)
