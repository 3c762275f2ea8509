"""Checks on what the series hold: jumps, flagged volumes, joined sessions, and motion summaries."""

import json

import nibabel
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.io import savemat

from hodfc_utils.cohort.jumps import volume_sizes
from hodfc_utils.cohort.load import load_cohort
from hodfc_utils.cohort.parameters import CohortParameters
from tests.cohort.layouts import (
    IDS,
    MOTION_NAMES,
    as_cells,
    assert_scans,
    cohort_in,
    column,
    filtered_scans,
    made,
    refusal,
    save_text,
    small_motion,
    source_in,
    write,
    write_dpabi,
    write_groups,
    write_plain,
)

SCANS, LATER = filtered_scans(), filtered_scans(seed=1)


@given(st.integers(0, 1000))
def test_a_volumes_size_is_its_robust_z_or_that_of_its_step(seed):
    series = np.random.default_rng(seed).standard_t(3, (30, 5))

    def rms(values):
        spread = stats.median_abs_deviation(values, scale="normal")
        return np.sqrt(np.mean(((values - np.median(values, axis=0)) / spread) ** 2, axis=1))

    expected = np.maximum(rms(series), [*rms(series[1:] - series[:-1]), 0])
    with_empty_regions = np.column_stack([7 * series + 100, np.zeros(30), np.full(30, np.nan)])
    np.testing.assert_allclose(volume_sizes(with_empty_regions), expected, rtol=1e-4)


def test_bright_first_volumes_stop_the_run_until_they_are_dropped(tmp_path, data):
    flash = np.where(np.arange(60) < 4, 30, 0)[:, None]
    write_plain(data, {name: x + flash * (n < 3) for n, (name, x) in enumerate(SCANS.items())})
    assert "3 of 6 scans jump at volume 1" in refusal(tmp_path, clean="none")
    message = refusal(tmp_path, clean="drop", drop_volumes=1)
    assert "at volume 2" in message and "drop_volumes 4 or more" in message
    cohort = cohort_in(tmp_path, clean="drop", drop_volumes=4)
    np.testing.assert_array_equal(cohort.series[0], SCANS["01"][4:])


@pytest.mark.parametrize(("clean", "seconds"), [("none", 120), ("drop", 100)])
def test_joined_runs_stop_the_run_and_the_advice_keeps_the_first(tmp_path, data, clean, seconds):
    write_plain(data, {name: np.vstack([SCANS[name], LATER[name] + 5]) for name in IDS})
    message = refusal(tmp_path, clean=clean)
    assert "jump at volume 60" in message and f"max_duration_s to {seconds} " in message
    cohort = cohort_in(tmp_path, clean=clean, max_duration_s=seconds)
    np.testing.assert_array_equal(cohort.series[0], SCANS["01"][-seconds // 2 :])


def test_a_jump_at_one_site_is_not_hidden_by_the_others(tmp_path, data):
    scans = filtered_scans([f"{n:02}" for n in range(50)])
    rows = [f"{name},{('MCI', 'CN')[n % 2]},{'AB'[n < 10]}" for n, name in enumerate(scans)]
    write(tmp_path / "groups.csv", "\n".join(["id,group,site", *rows]))
    for name in list(scans)[:10]:
        scans[name][0] += 20
    write_plain(data, scans)
    assert "10 of 10 scans of the site B jump" in refusal(tmp_path, clean="none")


def test_people_who_move_at_their_own_times_do_not_stop_the_run(tmp_path, data):
    spikes = 20 * np.eye(60)[[5, 5, 20, 30, 40, 50], :, None]
    write_plain(data, {name: SCANS[name] + spikes[n] for n, name in enumerate(IDS)})
    assert len(cohort_in(tmp_path, clean="none")) == 6


def test_the_raw_parkinson_series_need_drop_and_have_aals_codes(shared):
    settings = {"dataset": str(shared / "data" / "parkinson"), "tr": 2, "atlas": "aal"}
    settings |= {"patients": "PD-MCI", "controls": "Control"}
    with pytest.raises(ValueError, match="steady state"):
        load_cohort(CohortParameters(**settings, clean="regress, filter"))
    cohort = load_cohort(CohortParameters(**settings, clean="drop, regress, filter"))
    assert cohort.regions["name"][0] == "Precentral_L" and cohort.regions["x"].notna().all()


def test_every_volume_that_fmriprep_flags_is_dropped(tmp_path, data):
    write_plain(data, SCANS, "sub-{}_ts.tsv")
    for name, flagged in zip(IDS, [5, 1, 0, 0, 0, 0], strict=True):
        names = [*MOTION_NAMES, *(f"non_steady_state_outlier{k:02}" for k in range(flagged))]
        table = np.column_stack([small_motion(), np.eye(60)[:, :flagged]])
        save_text(data / f"sub-{name}_desc-confounds_timeseries.tsv", table, header=names)
    cohort = cohort_in(tmp_path, clean="drop", drop_volumes=2, min_duration_s=0)
    np.testing.assert_array_equal(cohort.series[0], SCANS["01"][5:])
    np.testing.assert_array_equal(cohort.series[1], SCANS["02"][2:57])
    assert any("In 1 scans, fMRIPrep had flagged" in note for note in cohort.notes)


def test_a_condition_of_conn_is_split_into_its_sessions_and_atlases(tmp_path, data):
    write_groups(tmp_path, ids := [f"Subject{n:03}" for n in range(1, 7)])
    names = [*(f"atlas.area {k}" for k in range(7)), "networks.DMN"]
    counter = np.tile(np.arange(1.0, 61), 2)[:, None]
    for name, first, second in zip(ids, SCANS.values(), LATER.values(), strict=True):
        stored = {
            "data": as_cells(np.hsplit(np.vstack([first, second]), 8)),
            "names": as_cells(names),
            "conditionweights": as_cells([counter * 0 + 1] * 3 + [counter]),
        }
        savemat(made(data / f"ROI_{name}_Condition001.mat"), stored)
    assert "several atlases: atlas, networks" in refusal(tmp_path)
    for session, scans in ((None, SCANS), ("2", LATER)):
        expected = {name: x[:, :7] for name, x in zip(ids, scans.values(), strict=True)}
        assert_scans(source_in(tmp_path, regions="atlas.*", session=session), expected)


@pytest.mark.parametrize("name", ["ica_sub{n:03}_{}_ica_s1_.nii", "P{n}/ica_sub01_{}_ica_s1_.img"])
def test_gifts_time_courses_are_read_and_its_maps_are_not(tmp_path, data, name):
    ids = [(f"P{n}" if "/" in name else f"sub{n:03}") for n in range(1, 7)]
    write_groups(tmp_path, ids)
    for n, series in enumerate(SCANS.values(), start=1):
        for kind, values in (("timecourses", series), ("component", np.ones((3, 3, 3, 8)))):
            nibabel.save(
                nibabel.Nifti1Image(values, np.eye(4)), made(data / name.format(kind, n=n))
            )
    nibabel.save(nibabel.Nifti1Image(series, None), data / "ica_mean_timecourses_ica_s1_.nii")
    source = source_in(tmp_path)
    assert_scans(source, dict(zip(ids, SCANS.values(), strict=True)))
    assert len(source.people) == 6
    assert "spatial maps" in refusal(tmp_path, files="*component*")


def test_gifts_numbers_are_positions(tmp_path, data):
    for n, series in enumerate(SCANS.values(), start=1):
        path = made(data / f"ica_sub{n:03}_timecourses_ica_s1_.nii")
        nibabel.save(nibabel.Nifti1Image(series, np.eye(4)), path)
    assert "positions in a list" in refusal(tmp_path)


def test_cpacs_motion_as_a_table_without_a_header(tmp_path, data):
    write_plain(data, SCANS, "sub-{}_atlas-a_desc-Mean_timeseries.1D")
    for name in IDS:
        moves = np.outer(np.arange(60) > 30, [4, 0, 0, 0, 0, 1]) * (name == "02")
        save_text(data / f"sub-{name}_desc-movementParameters_motion.tsv", moves)
        save_text(data / f"sub-{name}_motion.tsv", np.ones((60, 1)), header=["DVARS"])
    person = cohort_in(tmp_path).subjects.loc[1]
    assert (person["reason"], person["translation_mm"]) == ("motion: rotation of 4.00 degrees", 1)


def displacement_column(data, name, mean_fd):
    values = "\n".join(["framewise_displacement", "n/a", *[str(mean_fd)] * 59])
    write(data / f"sub-{name}_desc-framewisedisplacement_motion.tsv", values)


def sidecar(data, name, mean_fd):
    values = json.dumps({"MeanFramewiseDisplacement": mean_fd})
    write(data / f"sub-{name}_desc-denoiseSimple_timeseries.json", values)


@pytest.mark.parametrize("summary", [displacement_column, sidecar])
def test_a_tools_mean_displacement_serves_for_the_exclusions(tmp_path, data, summary):
    write_plain(data, SCANS, "sub-{}_seg-a_desc-denoiseSimple_timeseries.tsv")
    for n, name in enumerate(IDS):
        summary(data, name, n / 8)
    subjects = cohort_in(tmp_path, max_mean_fd=0.6).subjects
    np.testing.assert_allclose(subjects["mean_fd"], np.arange(6) / 8)
    assert subjects["included"].tolist() == [True] * 5 + [False]


def test_dpabis_table_of_head_motion_stands_in_for_its_parameters(tmp_path, data):
    write_dpabi(data, SCANS, motion=None)
    largest = [f"max(abs({kind}{axis}))" for kind in "TR" for axis in "xyz"]
    header = "\t".join(["Subject ID", *largest, "mean(abs(Tx))", "mean FD_Power"])
    rows = [
        f"{name}\t0\t{n * 0.7:g}\t0\t0\t0\t{4 * (n == 0)}\t9\t0.2" for n, name in enumerate(IDS)
    ]
    write(data / "RealignParameter" / "HeadMotion.tsv", "\n".join([header, *rows]))
    subjects = cohort_in(tmp_path).subjects
    assert {name: why for name, why in column(subjects, "reason").items() if why} == {
        "01": "motion: rotation of 4.00 degrees",
        "11": "motion: translation of 3.50 mm",
    }
    assert subjects["mean_fd"].eq(0.2).all()


def test_when_nobody_is_left_the_message_names_the_cause(tmp_path, data):
    write_dpabi(data, SCANS)
    message = refusal(tmp_path, max_translation_mm=0.01)
    assert "3 for motion" in message and "max_translation_mm" in message
    assert "min_duration_s" in (short := refusal(tmp_path, min_duration_s=500))
    assert "label" not in message + short


def test_one_file_with_everyone_in_it_is_not_called_damaged(tmp_path):
    write_groups(tmp_path)
    savemat(tmp_path / "everyone.mat", {"series": as_cells(list(SCANS.values()))})
    assert "a file for each person" in refusal(tmp_path, dataset=tmp_path / "everyone.mat")
