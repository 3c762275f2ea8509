"""Nothing silently wrong and nothing lost, in a cohort of region series."""

import pickle
import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

from hodfc_utils.cohort import limits
from hodfc_utils.cohort.formats.motion import read_confounds
from hodfc_utils.cohort.listing import list_files
from tests.cohort.layouts import (
    AAL,
    IDS,
    assert_scans,
    cohort_in,
    column,
    filtered_scans,
    refusal,
    save_text,
    small_motion,
    source_in,
    write,
    write_dpabi,
    write_groups,
    write_plain,
    write_xcpd,
)

SCANS = filtered_scans()


def changed(name, where, value):
    series = SCANS[name].copy()
    series[where] = value
    return {name: series}


def test_one_pass_reports_every_problem_with_its_file(tmp_path, data):
    write_plain(data, SCANS | changed("02", (4, 3), np.nan) | {"03": SCANS["03"][:, :7]})
    write_plain(data, changed("11", 9, 0))
    (data / "01.txt").write_bytes(bytes(range(256)))
    write(data / "04.txt", (data / "04.txt").read_text()[:-60])
    lines = refusal(tmp_path, tr=None, patients="AD").splitlines()
    expected = [
        "01.txt: is damaged",
        "02.txt: has gaps (NaN, blank or infinite) at volume 5, in area 3",
        "03.txt: has 7 regions where most scans have 8. It lacks area 7",
        "04.txt: is ragged: line 61",
        "11.txt: is censored: every region is 0 at volume 10",
        "The TR is unknown",
        "patients names 'AD'",
    ]
    assert lines[0].startswith("7 problems")
    assert [sum(text in line for line in lines) for text in expected] == [1] * 7


def test_people_who_are_left_out_cannot_stop_the_run(tmp_path, data):
    write_plain(data, SCANS)
    write(data / "01.txt", "")
    write(data / "02.txt", "")
    write(tmp_path / "groups.csv", (tmp_path / "groups.csv").read_text().replace("02,CN", "02,AD"))
    reasons = column(cohort_in(tmp_path, exclude="sub-1", patients="MCI").subjects, "reason")
    assert (reasons["01"], reasons["02"]) == ("on request", "other group: AD")


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_nothing_is_unpickled(tmp_path, data):
    write_plain(data, {name: SCANS[name] for name in IDS[2:]})
    trap = Trap(tmp_path / "sprung")
    np.save(data / "01.npy", np.array([[trap] * 8] * 8), allow_pickle=True)
    (data / "02.npy").write_bytes(pickle.dumps(trap))
    message = refusal(tmp_path)
    assert "01.npy" in message and "02.npy" in message and "never loaded" in message
    assert not trap.path.exists()


def test_inputs_are_listed_and_left_alone(tmp_path, data):
    write_dpabi(data, SCANS)
    write(data / "TRInfo.tsv", "Subject ID\tTR\n" + "".join(f"{name}\t2\n" for name in IDS))
    before = {path: path.read_bytes() for path in list_files(tmp_path)}
    source = source_in(tmp_path, dataset=data / "Results", tr=None)
    assert before == {path: path.read_bytes() for path in list_files(tmp_path)}
    read = {path for path in before if not re.match(r"ROICorr|ROISignals.*txt", path.name)}
    assert set(filter(Path.exists, source.inputs)) == read | {
        data / "Results",
        data / "RealignParameter",
    }
    assert "TRInfo.tsv says 2 s" in refusal(tmp_path, tr=3)


@pytest.mark.parametrize("inside", ["", "Results", "Results/ROISignals_FunImgARWSCF"])
def test_dpabi_motion_is_found_from_any_of_its_folders(tmp_path, data, inside):
    write_dpabi(data, SCANS)
    save_text(data / "RealignParameter" / "01" / "rp_af.txt", np.full((60, 6), [0] * 5 + [0.06]))
    cohort = cohort_in(tmp_path, dataset=data / inside)
    assert column(cohort.subjects, "reason")["01"] == "motion: rotation of 3.44 degrees"
    assert not any("not checked" in note for note in cohort.notes)


def test_gretna_motion_lies_with_the_images(tmp_path, data):
    for name, series in SCANS.items():
        save_text(data / "GretnaTimeCourse" / f"{name}.txt", series)
        for file in ("HeadMotionParameter.txt", "rp_arest.txt"):
            save_text(data / "Nifti" / name / file, small_motion())
    for dataset in (data, data / "GretnaTimeCourse"):
        assert cohort_in(tmp_path, dataset=dataset).subjects["mean_fd"].notna().all()


def test_without_motion_files_the_notes_say_so(tmp_path, data):
    write_plain(data, SCANS)
    assert any("Motion was not checked" in note for note in cohort_in(tmp_path).notes)


def test_real_motion_files(shared):
    formats = shared / "data" / "formats"
    fsl = read_confounds(formats / "fsl" / "fsl_mcflirt_movpar.txt")
    assert fsl.motion[0, [0, 3]].tolist() == [0.31043, -0.00848102]
    old, new = map(read_confounds, sorted((formats / "fmriprep").glob("*.tsv")))
    assert old.motion[0, [0, 5]].tolist() == [0.0189298, 0.000300182]
    assert np.isfinite([old.tissue[0], new.tissue[0]]).tolist() == [[False, True], [True, True]]
    assert new.global_signal[0] == pytest.approx(13240.0138)


def test_scrubbed_volumes_show_against_the_motion_file(tmp_path, data):
    write_dpabi(data, SCANS)
    write_dpabi(data, {"02": SCANS["02"][:-3]}, motion=None)
    message = refusal(tmp_path)
    assert "02/rp_af.txt: has 60 volumes, but the scan of 02 has 57" in message
    assert "censored" in message


def test_first_volumes_dropped_after_realignment(tmp_path, data):
    write_plain(data, SCANS)
    for name in IDS:
        save_text(data / f"rp_a{name}.txt", small_motion(70))
    np.testing.assert_array_equal(source_in(tmp_path).scans["10"].motion, small_motion(70)[10:])


def test_a_jump_in_the_index_is_censoring(tmp_path, data):
    write_plain(data, SCANS)
    numbered = np.delete(np.column_stack([np.arange(60), SCANS["03"]]), [7, 8], axis=0)
    save_text(data / "03.txt", numbered, header=["", *(f"area {n}" for n in range(8))])
    assert "03.txt: is censored: its index jumps from 6 to 9" in refusal(tmp_path)


def test_xcpd_outliers(tmp_path, data):
    outliers = {"01": np.arange(60) < 6, "02": np.arange(60) < 30}
    outliers = {name: flags.astype(int) for name, flags in outliers.items()}
    write_xcpd(data, SCANS, outliers=outliers)
    subjects = cohort_in(tmp_path).subjects
    assert subjects["interpolated"].tolist() == [0.1, 0.5, 0, 0, 0, 0]
    assert subjects["reason"].tolist()[:2] == ["", "interpolated volumes: 50% of the scan"]
    assert cohort_in(tmp_path, max_interpolated=0.5).subjects["included"].all()

    write_xcpd(data, {"01": SCANS["01"][6:]}, outliers=outliers)
    message = refusal(tmp_path)
    assert message.startswith("sub-01/") and "is censored" in message


def test_a_region_with_poor_coverage_is_empty_not_a_gap(tmp_path):
    scans = filtered_scans([f"{n:02d}" for n in range(12)])
    scans["05"][:, 1] = np.nan
    write_groups(tmp_path, scans)
    write_xcpd(tmp_path / "data", scans)
    assert column(cohort_in(tmp_path).subjects, "reason")["05"] == "empty regions: Precentral_R"


@pytest.mark.parametrize(
    ("tr", "in_table", "expected"),
    [
        (2000, "", "milliseconds: write 2"),
        (None, "2000", "milliseconds: write 2"),
        (2, "3", "tr says 2 s, but the table says 3 s"),
        (None, "two", "not as a number"),
    ],
)
def test_a_doubtful_tr_stops_the_run(tmp_path, data, tr, in_table, expected):
    write_plain(data, SCANS)
    rows = (f"{name},{'CN' if n % 2 else 'MCI'},{in_table}\n" for n, name in enumerate(IDS))
    write(tmp_path / "groups.csv", "id,group,TR\n" + "".join(rows))
    assert expected in refusal(tmp_path, tr=tr)


def test_auto_cleaning_asks_about_unfiltered_series(tmp_path, data):
    raw = dict(zip(IDS, np.random.default_rng(0).normal(size=(6, 60, 8)), strict=True))
    write_plain(data, SCANS | {"04": raw["04"]})
    assert refusal(tmp_path).startswith("04.txt: looks unfiltered")
    write_plain(data, raw)
    assert "Set clean to [regress, filter]" in refusal(tmp_path)
    assert cohort_in(tmp_path, clean="regress, filter").steps == ("regress", "filter")
    np.testing.assert_array_equal(cohort_in(tmp_path, clean="none").series[0], raw["01"])
    assert "so long a TR" in refusal(tmp_path, tr=5)


@pytest.mark.parametrize(
    "setting",
    [
        {"band_hz": [0.01, 0.09]},
        {"drop_volumes": 5},
        {"min_coverage": 0.5},
        {"max_interpolated": 0.1},
        {"simulated_effect": 0},
        {"clean": "smooth"},
    ],
)
def test_a_setting_that_would_do_nothing_is_refused(tmp_path, data, setting):
    write_plain(data, SCANS)
    assert next(iter(setting)) in refusal(tmp_path, **setting)


def test_several_atlases_in_one_dpabi_file(tmp_path, data):
    scans = filtered_scans(regions=126)
    write_dpabi(data, scans, motion=None)
    assert "Set regions to 1-116" in refusal(tmp_path)
    source = source_in(tmp_path, regions="1-90")
    assert_scans(source, {name: series[:, :90] for name, series in scans.items()})
    assert source.regions["name"].tolist() == AAL["name"][:90].tolist()

    masks = ["C:\\DPABI\\Other.nii"] * 10 + ["C:\\DPABI\\aal.nii"] * 116
    key = "".join(f"{n}\t{n}\t{mask}\n" for n, mask in enumerate(masks, 1))
    write(next(data.glob("Results/*")) / "ROI_OrderKey_01.tsv", f"Order\tLabel\tROI\n{key}")
    assert "1-10 is Other.nii, 11-126 is aal.nii" in refusal(tmp_path)
    assert source_in(tmp_path, regions="11-126").regions["name"].equals(AAL["name"])
    assert source_in(tmp_path, regions="1-10").regions["name"][0] == "Region 1"


def test_limits(tmp_path, data, monkeypatch):
    write_plain(data, SCANS)
    with monkeypatch.context() as patch:
        patch.setattr(limits, "MOST_SUBJECTS", 5)
        assert "6 subjects, and the limit is 5" in refusal(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(limits, "MOST_REGIONS", 7)
        assert "8 regions, and the limit is 7" in refusal(tmp_path)
        assert len(source_in(tmp_path, regions="1-7").regions) == 7
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=1000))
    assert "GB of memory" in refusal(tmp_path)


def test_notes_and_kinds_of_reason_name_nobody(tmp_path):
    scans = filtered_scans([f"Secret{n}" for n in range(8)])
    write_groups(tmp_path, list(scans)[1:])
    write_plain(tmp_path / "data", scans | {"Secret4": scans["Secret2"]}, "{}_run1.txt")
    write_plain(tmp_path / "data", {"Secret3": scans["Secret4"]}, "{}_run2.txt")
    cohort = cohort_in(tmp_path)
    kinds = set(cohort.subjects["reason"].str.partition(":")[0])
    assert len(kinds) == 4
    assert "Secret" not in " ".join([cohort.title, *cohort.notes, *kinds])


def test_a_folder_that_is_missing_or_empty(tmp_path, data):
    assert "is no folder" in refusal(tmp_path)
    assert "Did you mean 'abide'" in refusal(tmp_path, dataset="abid")
    write(data / "scan.dcm", "")
    assert "has no scans (it holds 1 × .dcm)" in refusal(tmp_path)


def test_a_problem_of_the_whole_cohort_hides_no_damaged_file(tmp_path, data):
    for name, series in SCANS.items():
        save_text(data / f"{name}.txt", series)
    write(data / "03.txt", "")
    write(data / "README.txt", "No scan.")
    message = refusal(tmp_path)
    assert message.startswith("2 problems")
    assert "Set orientation" in message and "03.txt: is empty" in message


def test_several_pipelines_do_not_hide_a_missing_table(tmp_path, data):
    for atlas in ("AAL", "Gordon"):
        write_xcpd(data, SCANS, atlas=atlas)
    message = refusal(tmp_path, participants=[str(tmp_path / "typo.csv")])
    assert "no such file" in message and "several pipelines" in message


def test_the_cause_comes_before_a_long_list_of_files(tmp_path, data):
    write_plain(data, {name: np.vstack([x, x[:1] * 0]) for name, x in SCANS.items()})
    cause, others = refusal(tmp_path).splitlines()
    assert cause.startswith("01.txt: is censored")
    assert others.strip() == "The same for 5 more: 02.txt, 03.txt, 04.txt, 10.txt, 11.txt"


def test_nuisance_signals_beside_the_regions_are_not_regions(tmp_path, data):
    for name, series in SCANS.items():
        save_text(data / f"{name}.tsv", series, header=[*AAL["name"][:7], "global_signal"])
    assert any("global_signal" in note for note in source_in(tmp_path).notes)
    for regions in (None, "1-7"):
        assert_scans(source_in(tmp_path, regions=regions), {n: x[:, :7] for n, x in SCANS.items()})


def test_series_that_dpabi_regressed_are_offered_only_the_filter(tmp_path, data):
    noise = np.random.default_rng(0).standard_normal((len(IDS), 60, 8))
    write_dpabi(data, dict(zip(IDS, noise, strict=True)), "Results/ROISignals_FunImgARWSC")
    assert "Set clean to [filter]," in refusal(tmp_path)
    notes = source_in(tmp_path, clean=["regress", "filter"]).notes
    assert any("regressed these series already" in note for note in notes)


def test_dpabis_side_tables_saved_again_by_a_spreadsheet(tmp_path, data):
    write_dpabi(data, SCANS)
    rows = "".join(f'2,0;;"{int(name)}"\r\n' for name in IDS)
    write(data / "TRInfo.tsv", f"Scans\r\n\r\ntr ;; Subject ID\r\n{rows}", "utf-8-sig")
    key = "".join(f"{n},{n},D:/my masks/{'a' if n < 6 else 'b'}.nii,\n" for n in range(1, 9))
    folder = data / "Results" / "ROISignals_FunImgARWSCF"
    write(folder / "ROI_OrderKey_01.csv", f"Order,Label in Mask,ROI Definition,\n{key}")
    assert "1-5 is a.nii, 6-8 is b.nii" in refusal(tmp_path, tr=None)
    assert {scan.tr for scan in source_in(tmp_path, tr=None, regions="1-5").scans.values()} == {2}
