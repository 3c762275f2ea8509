"""Which file is whose, and which of a person's files is the scan."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat

from hodfc_utils.cohort.find.ids import find_ids
from hodfc_utils.cohort.ids import Roster, id_key
from hodfc_utils.cohort.visits import session_key
from tests.cohort.layouts import (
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

SCANS, LATER = filtered_scans(), filtered_scans(seed=1)


@pytest.mark.parametrize(
    "spellings",
    [
        ["1", "001", "sub-01", "Sub_001", "SUB01", " 1 ", "1.0"],
        ["002_S_0295", "sub-ADNI002S0295", "002S0295", "002_s_0295"],
        ["P_01", "sub-P01", "p1"],
    ],
)
def test_spellings_of_one_id(spellings):
    assert len(set(map(id_key, spellings))) == 1


def test_ids_that_differ():
    ids = ["1", "10", "100", "1a", "a1", "1_23", "12_3", "123", "0", "subaru1", "aru1"]
    assert len(set(map(id_key, ids))) == len(ids)


@given(
    st.sets(st.integers(1, 120), min_size=12, max_size=30),
    st.sampled_from(["sub-{}", "{:04d}_rest", "site_2_{}_aal_116", "ts.{}.run_1", "3_{:03d}"]),
)
def test_every_file_finds_its_whole_id_or_nobody(numbers, name):
    numbers = sorted(numbers)
    listed = {*numbers[:-2], 1, 2, 3} - set(numbers[-2:])
    found = find_ids([[name.format(n)] for n in numbers], Roster(map(str, listed)).find)
    owners = [[mention.person for mention in mentions] for mentions in found]
    assert owners == [[str(n)] if n in listed else [] for n in numbers]


@pytest.mark.parametrize(
    "name",
    [
        "{}.txt",
        "sub-{}.txt",
        "subject{}.txt",
        "a/b/{}/series.txt",
        "2/{}.txt",
        "site_1_{0}/rest/{0}_roi_10.txt",
        "sub-{0}/ses-1/func/sub-{0}_ses-1_task-motion_run-1_timeseries.tsv",
    ],
)
def test_the_id_may_be_anywhere_in_the_path(tmp_path, data, name):
    write_plain(data, SCANS, name)
    assert_scans(source_in(tmp_path), SCANS)


def test_unmatched_files_and_rows_are_listed(tmp_path, data):
    write_plain(data, {name: SCANS[name] for name in IDS[1:]} | {"100": LATER["01"]})
    write_plain(data, {"01_2": LATER["02"]})
    write(data / "README.txt", "Scans of our study.")
    reasons = column(source_in(tmp_path).people, "reason")
    assert {name: why for name, why in reasons.items() if why} == {
        "01": "no scan",
        "01_2": "not in the table: 01_2.txt",
        "100": "not in the table: 100.txt",
    }


def test_ids_that_differ_only_in_zeros_stay_apart(tmp_path):
    scans = filtered_scans(["1", "01", "2", "3"])
    write_groups(tmp_path, scans)
    write_plain(tmp_path / "data", scans)
    assert_scans(source_in(tmp_path), scans)
    (tmp_path / "data" / "01.txt").rename(tmp_path / "data" / "001.txt")
    assert "001.txt: could belong to any of" in refusal(tmp_path)


def test_by_products_are_never_subjects(tmp_path, data):
    write_plain(data, SCANS, "{}/series.txt")
    for name, series in SCANS.items():
        correlations = np.corrcoef(series.T)
        save_text(data / name / "fc.txt", correlations)
        save_text(data / name / "upper.txt", np.triu(correlations))
        with np.errstate(divide="ignore"):
            np.save(data / name / "z.npy", np.arctanh(correlations))
        save_text(data / name / "global.txt", series[:, :1])
        write(data / name / "log.txt", "Finished without errors")
    source = source_in(tmp_path)
    assert_scans(source, SCANS)
    assert len(source.people) == len(SCANS)


def test_a_folder_of_correlation_matrices_is_refused(tmp_path, data):
    write_plain(data, {name: np.corrcoef(series.T) for name, series in SCANS.items()})
    assert "correlation matrices" in refusal(tmp_path)


def test_two_files_of_one_scan_are_the_users_to_choose_from(tmp_path, data):
    write_plain(data, LATER)
    for name, series in SCANS.items():
        savemat(data / f"{name}.mat", {"ROISignals": series})
    assert 'Choose with files, such as "*.mat"' in refusal(tmp_path)
    assert_scans(source_in(tmp_path, files="*.mat"), SCANS)


def two_dpabi_pipelines(data):
    write_dpabi(data, SCANS)
    write_dpabi(data, LATER, "Results/ROISignals_FunImgARWSglobalCF")


def two_atlases(data):
    write_xcpd(data, SCANS, atlas="4S156")
    write_xcpd(data, LATER, atlas="Gordon")


def two_tasks(data):
    write_xcpd(data, SCANS, "task-nback")
    write_xcpd(data, LATER, "task-rest")


def two_folders(data):
    write_plain(data, SCANS, "gsr/{}.txt")
    write_plain(data, LATER, "nogsr/{}.txt")


def two_endings(data):
    write_plain(data, SCANS, "{}.txt")
    write_plain(data, LATER, "{}_gsr.txt")


@pytest.mark.parametrize(
    "layout", [two_dpabi_pipelines, two_atlases, two_tasks, two_folders, two_endings]
)
def test_each_pattern_that_is_offered_picks_one_pipeline(tmp_path, data, layout):
    layout(data)
    message = refusal(tmp_path)
    assert "not repeat scans" in message
    first, second = message.split('"')[1::2]
    assert_scans(source_in(tmp_path, files=first), SCANS)
    assert_scans(source_in(tmp_path, files=second), LATER)


def test_people_with_different_tasks_are_not_mixed(tmp_path, data):
    write_xcpd(data, {name: SCANS[name] for name in IDS[1:]})
    write_xcpd(data, {"01": SCANS["01"]}, "task-nback")
    assert "task-nback" in refusal(tmp_path)


def test_tasks_are_not_mixed_whichever_tool_wrote_them(tmp_path, data):
    write_plain(data, {name: SCANS[name] for name in IDS[1:]}, "sub-{}_task-rest_ts.txt")
    write_plain(data, {"01": SCANS["01"]}, "sub-{}_task-nback_ts.txt")
    assert "task-nback" in refusal(tmp_path)


def test_a_pattern_that_matches_nothing(tmp_path, data):
    write_plain(data, SCANS)
    assert "matches no scan. The folder has 01.txt" in refusal(tmp_path, files="*.mat")


@pytest.mark.parametrize(
    ("first", "second", "session"),
    [
        ("sub-{}_ses-2_ts.txt", "sub-{}_ses-10_ts.txt", "ses-10"),
        ("{}/ses-pre/ts.txt", "{}/ses-post/ts.txt", "post"),
        ("{}_bl.txt", "{}_m06.txt", "M06"),
        ("{}.txt", "{}_visit2.txt", "2"),
        ("{}/2011-06-02/ts.txt", "{}/2012-05-10/ts.txt", "2012-05-10"),
    ],
)
def test_the_first_session_is_used_unless_another_is_chosen(tmp_path, data, first, second, session):
    write_plain(data, SCANS, first)
    write_plain(data, {name: LATER[name] for name in IDS[:4]}, second)
    source = source_in(tmp_path)
    assert_scans(source, SCANS)
    assert source.people["reason"].str.startswith("another scan of the same person").sum() == 4
    assert source.people["participant_id"].is_unique

    source = source_in(tmp_path, session=session)
    assert_scans(source, {name: LATER[name] for name in IDS[:4]})
    assert column(source.people, "reason")["10"] == "no scan in the chosen session"
    assert "the sessions are" in refusal(tmp_path, session="77")


def test_sessions_sort_in_time():
    labels = ["sc", "bl", "m06", "y1", "m24"]
    assert sorted(["m24", "y1", "bl", "m06", "sc"], key=session_key) == labels


def test_dpabi_sessions_have_their_own_motion(tmp_path, data):
    write_dpabi(data, SCANS)
    write_dpabi(data, LATER, "S2_Results/S2_ROISignals_FunImgARWSCF", motion="S2_rp_af.txt")
    save_text(data / "RealignParameter" / "01" / "S2_rp_af.txt", small_motion() + 4)
    assert cohort_in(tmp_path).subjects["included"].sum() == 6
    assert_scans(source_in(tmp_path, session="2"), LATER)
    assert column(cohort_in(tmp_path, session="S2").subjects, "reason")["01"].startswith("motion")


def test_xcpd_runs_joined_end_to_end_are_not_the_first_scan(tmp_path, data):
    write_xcpd(data, SCANS, "task-rest_run-1")
    write_xcpd(data, LATER, "task-rest_run-2")
    write_xcpd(data, {name: np.vstack([SCANS[name], LATER[name]]) for name in IDS})
    assert_scans(source_in(tmp_path), SCANS)


ADNI_LIST = """\
"Image Data ID","Subject","Group","Sex","Age","Visit","Modality","Description","Acq Date"
"I900002","002_S_0295","AD","M","76","m12","fMRI","Resting State fMRI","5/10/2013"
"I900001","002_S_0295","{}","M","75","bl","fMRI","Resting State fMRI","5/10/2012"
"I900003","002_S_0413","CN","F","80","bl","MRI","MPRAGE","6/01/2012"
"I900004","002_S_0413","CN","F","80","bl","fMRI","Resting State fMRI","6/01/2012"
"I900005","006_S_4150","LMCI","F","71","bl","fMRI","Resting State fMRI","6/02/2012"
"I900006","006_S_4153","SMC","F","72","bl","fMRI","Resting State fMRI","6/03/2012"
"""
ADNI_GROUPS = {"patients": "[EMCI, LMCI]", "controls": "CN"}
ADNI_SCANS = filtered_scans(["002_S_0295", "002_S_0413", "006_S_4150", "006_S_4153"])


@pytest.mark.parametrize("name", ["{id}_I900001.txt", "sub-ADNI{short}_ses-bl_ts.txt", "{id}.txt"])
def test_adni_rows_are_tied_to_the_scan(tmp_path, name):
    write(tmp_path / "groups.csv", ADNI_LIST.format("EMCI"))
    for person, series in ADNI_SCANS.items():
        path = name.format(id=person, short=person.replace("_", ""))
        write_plain(tmp_path / "data", {path: series}, "{}")
    settings = ADNI_GROUPS
    if name == "{id}.txt":
        message = refusal(tmp_path, **settings)
        assert "002_S_0295 disagree on the group (AD on line 2, EMCI on line 3)" in message
        settings = settings | {"session": "bl"}
    source = source_in(tmp_path, **settings)
    assert source.people["group"].tolist() == ["patient", "control", "patient", ""]
    assert source.people["age"].tolist() == [75, 80, 71, 72]
    assert source.people["reason"].tolist() == ["", "", "", "other group: SMC"]
    assert set(source.people["label"][source.people["reason"] == ""]) == {"EMCI", "LMCI", "CN"}


def test_rows_that_name_scans_do_not_count_a_person_twice(tmp_path):
    scans = filtered_scans(["002_S_0295_bl", "002_S_0413_bl", "002_S_0295_m12"])
    write_groups(tmp_path, scans)
    write_dpabi(tmp_path / "data", scans)
    source = source_in(tmp_path)
    assert_scans(source, {name[:10]: scans[name] for name in list(scans)[:2]})
    assert all(scan.motion is not None for scan in source.scans.values())


@pytest.mark.parametrize(
    ("name", "first_id"),
    [("{}.txt", "01"), ("rest_{}_aal.txt", "01"), ("P{}/ts.txt", "P01"), ("{}_run1.txt", "01")],
)
def test_without_a_table_a_template_is_written(tmp_path, monkeypatch, name, first_id):
    monkeypatch.chdir(tmp_path)
    write_plain(tmp_path / "data", SCANS, name)
    save_text(tmp_path / "data" / "scores.csv", LATER["01"], ",")
    template = tmp_path / "participants_template.csv"
    assert str(template) in refusal(tmp_path, participants=None)
    assert str(template) in refusal(tmp_path, participants=None)
    header, *rows = template.read_text("utf-8-sig").splitlines()
    assert rows[0] == f"{first_id},,,,"
    assert "gives nobody a group" in refusal(tmp_path, participants=[str(template)])

    filled = [row.replace(",", ",HC" if n % 2 else ",AD", 1) for n, row in enumerate(rows)]
    write(template, text := "\n".join([header, *filled]))
    assert len(source_in(tmp_path, participants=[str(template)]).scans) == len(SCANS)
    assert "participants_template_2.csv" in refusal(tmp_path, participants=None)
    assert template.read_text() == text


def test_the_template_stays_out_of_the_dataset(tmp_path, monkeypatch):
    write_plain(tmp_path / "data", SCANS, "series/{}.txt")
    monkeypatch.chdir(tmp_path / "data" / "series")
    refusal(tmp_path, participants=None)
    assert [path.parent for path in tmp_path.rglob("*template*")] == [tmp_path]


def test_a_bids_folder_brings_its_own_table(tmp_path, data):
    write_xcpd(data, SCANS)
    (tmp_path / "groups.csv").rename(data / "participants.tsv")
    source = source_in(tmp_path, participants=None)
    assert_scans(source, SCANS)
    assert data / "participants.tsv" in source.inputs


def test_a_row_for_a_later_session_does_not_make_the_first_scan_that_one(tmp_path, data):
    write_dpabi(data, SCANS)
    later = {name: LATER[name] for name in IDS[:4]}
    write_dpabi(data, later, "S2_Results/S2_ROISignals_FunImgARWSCF", motion="S2_rp_af.txt")
    rows = (f"{x},{'CN' if n % 2 else 'MCI'},{v}\n" for n, x in enumerate(IDS) for v in (1, 2))
    write(tmp_path / "groups.csv", "id,group,visit\n" + "".join(rows))
    assert_scans(source_in(tmp_path, session="2"), later)


def test_a_scan_may_have_motion_in_its_name(tmp_path, data):
    write_plain(data, SCANS, "{}_motion_corrected.txt")
    for name in IDS:
        save_text(data / f"{name}_motion.txt", small_motion())
        save_text(data / "motion" / f"{name}.txt", small_motion())
    assert '"<id>_motion_corrected.txt" (6 files)' in refusal(tmp_path)
    assert_scans(source_in(tmp_path, files="<id>_motion_corrected.txt"), SCANS)


def test_a_list_of_labels_may_name_groups_that_the_cohort_lacks(tmp_path):
    table = ADNI_LIST.format("LMCI").replace('"AD"', '"LMCI"').replace("SMC", "MCI")
    write(tmp_path / "groups.csv", table)
    write_plain(tmp_path / "data", ADNI_SCANS)
    source = source_in(tmp_path, **ADNI_GROUPS)
    assert set(source.people["label"][source.people["reason"] == ""]) == {"LMCI", "CN"}
    assert "Nobody in the table is in EMCI." in source.notes
    assert source.people["reason"].tolist() == ["", "", "", "other group: MCI"]
    assert "Did you mean 'LMCI'" in refusal(tmp_path, patients="[MCI, LMIC]", controls="CN")
    assert "patients names 'AD'" in refusal(tmp_path, patients="[AD, EMCI]", controls="CN")


@pytest.mark.parametrize(
    "name", ["{}/{}.txt", "{}/Results/ROISignals_FunImgARCWF/ROISignals_{}.txt"]
)
def test_groups_that_were_each_numbered_from_one(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    ids = [f"{group}/sub{n}" for group in ("CN", "MCI") for n in (1, 2, 3)]
    scans = filtered_scans(ids)
    for n, (person, series) in enumerate(scans.items()):
        group, number = person.split("/")
        write_plain(tmp_path / "data", {name.format(group, number): series}, "{}")
        motion = tmp_path / "data" / group / "RealignParameter" / number / "rp_a.txt"
        save_text(motion, small_motion(seed=n))
    write_groups(tmp_path, ["sub1", "sub2", "sub3"])
    assert "after its folder: CN/sub1" in refusal(tmp_path)

    refusal(tmp_path, participants=None)
    rows = (tmp_path / "participants_template.csv").read_text().splitlines()[1:]
    assert rows == [f"{person},,,," for person in ids]
    write_groups(tmp_path, ids)
    source = source_in(tmp_path)
    assert_scans(source, scans)
    for n, scan in enumerate(source.scans.values()):
        np.testing.assert_array_equal(scan.motion, small_motion(seed=n))


@pytest.mark.parametrize(
    ("names", "pattern"),
    [
        (
            ["sfnwmrda{}_session_1_rest_1_aal_TCs.1D", "snwmrda{}_session_1_rest_1_aal_TCs.1D"],
            "sfnwmrda<id>_*_aal_TCs.1D",
        ),
        (["{0}/aal{0}.txt", "{0}/cc{0}.txt"], "<id>/aal<id>.txt"),
    ],
)
def test_ids_glued_to_the_name_of_a_pipeline(tmp_path, names, pattern):
    ids = ["0010001", "0010002", "0010003"]
    write_groups(tmp_path, ids)
    for seed, name in enumerate(names):
        write_plain(tmp_path / "data", filtered_scans(ids, seed=seed), name)
    assert f'"{pattern}" (3 files)' in refusal(tmp_path)
    assert_scans(source_in(tmp_path, files=pattern), filtered_scans(ids))


@pytest.mark.parametrize(("ends", "is_noted"), [(["gsr", "nogsr"], True), (["MCI", "CN"], False)])
def test_people_from_two_pipelines_are_noted(tmp_path, data, ends, is_noted):
    write_plain(data, {f"{name}_{ends[n % 2]}": SCANS[name] for n, name in enumerate(IDS)})
    assert any("named in 2 ways" in note for note in source_in(tmp_path).notes) == is_noted
