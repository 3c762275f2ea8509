"""Tables with a row for each visit, and rows that lack a cell."""

import pytest

from hodfc_utils.cohort.visits import in_time, session_key
from tests.cohort.layouts import IDS, filtered_scans, refusal, source_in, write, write_plain

SCANS = filtered_scans()


def write_visits(folder, visits, heading="visit"):
    rows = [
        f"{name},{('MCI', 'CN')[n % 2]},{visit},70,16,{score}"
        for n, name in enumerate(IDS)
        for visit, score in visits
    ]
    write(folder / "groups.csv", "\n".join([f"id,group,{heading},age,school,MMSE", *rows]))


@pytest.mark.parametrize(
    "spellings", [["bl", "ses-M000", "Baseline", "m0"], ["m12", "M012", "y1", "12 months", "4m12"]]
)
def test_spellings_of_one_visit(spellings):
    assert len(set(map(session_key, spellings))) == 1


def test_adnis_phases_follow_each_other():
    visits = ["sc", "bl", "m06", "m48", "v02", "v11", "init", "y1", "y2", "4init", "4m12"]
    assert in_time(reversed(visits)) == (visits, True)
    assert not in_time(["m48", "y1"])[1], "the phases and the calendar disagree"


@pytest.mark.parametrize(
    ("name", "score"),
    [("{}.txt", 29), ("sub-{}_ses-M000.txt", 29), ("sub-{}_ses-M012.txt", 25), ("{}_y1.txt", 25)],
)
def test_scores_are_those_of_the_scans_visit(tmp_path, data, name, score):
    write_plain(data, SCANS, name)
    write_visits(tmp_path, [("m48", 18), ("bl", 29), ("m12", 25)])
    assert source_in(tmp_path).extras["MMSE"].tolist() == [score] * 6


def test_a_gap_at_the_scans_visit_is_not_filled_from_a_later_one(tmp_path, data):
    write_plain(data, SCANS)
    write_visits(tmp_path, [("bl", ""), ("m48", 18)])
    assert "MMSE" not in source_in(tmp_path).extras


@pytest.mark.parametrize(("name", "heading"), [("{}_m24.txt", "visit"), ("{}.txt", "occasion")])
def test_scores_that_no_row_ties_to_the_scan_count_as_missing(tmp_path, data, name, heading):
    write_plain(data, SCANS, name)
    write_visits(tmp_path, [("bl", 29), ("m48", 18)], heading)
    source = source_in(tmp_path)
    assert "MMSE" not in source.extras and source.extras["school"].eq(16).all()
    assert any("differ in MMSE" in note for note in source.notes)


@pytest.mark.parametrize(
    ("row", "age"),
    [
        ("03,MCI,R,72", 72),  # Only the score can be missing.
        ("03,MCI,R,72,", 72),
        ("03,MCI,72,27", None),
        ("03,MCI,R 72,27", None),
        ("03,MCI,R,27", None),
        ("03,R,72,27", None),
    ],
)
def test_a_short_row_is_read_only_if_its_last_cells_are_the_missing_ones(tmp_path, data, row, age):
    write_plain(data, SCANS)
    rows = [f"{name},{('MCI', 'CN')[n % 2]},R,{70 + n},{25 + n}" for n, name in enumerate(IDS)]
    rows[2] = row
    write(tmp_path / "groups.csv", "\n".join(["id,group,hand,age,MMSE", *rows]))
    if age is None:
        assert "line 4 has too few cells" in refusal(tmp_path)
    else:
        assert source_in(tmp_path).people["age"][2] == age
