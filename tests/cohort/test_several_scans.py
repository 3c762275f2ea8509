"""Several scans of one person: a pair, or a first scan and later ones."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.lessons import defined_in
from hodfc_utils.cohort.load import load_cohort
from hodfc_utils.cohort.parameters import CohortParameters
from tests.cohort.layouts import IDS, cohort_in, filtered_scans, refusal, write, write_plain
from tests.verdicts import said

FIRST, SECOND, THIRD = (filtered_scans(seed=seed) for seed in range(3))
PAIRED = {"patients": "drug", "controls": "placebo", "paired": True}


@pytest.fixture(autouse=True)
def _two_sessions(data):
    write_plain(data, FIRST, "sub-{}_ses-bl.txt")
    write_plain(data, SECOND, "sub-{}_ses-m12.txt")


def scans_by(cohort, name):
    keys = zip(cohort.included["participant_id"].str[-2:], cohort.included[name], strict=True)
    return dict(zip(keys, cohort.series, strict=True))


def write_crossover(folder, *more):
    """Every other person has the drug first."""
    orders = ("drug", "placebo"), ("placebo", "drug")
    rows = [
        f"{name},{session},{group}"
        for n, name in enumerate(IDS)
        for session, group in zip(("bl", "m12"), orders[n % 2], strict=True)
    ]
    write(folder / "groups.csv", "\n".join(["id,session,group", *rows, *more]))


def test_each_scan_of_a_crossover_gets_the_group_of_its_session(tmp_path):
    write_crossover(tmp_path)
    cohort = cohort_in(tmp_path, **PAIRED)
    scans = scans_by(cohort, "label")
    for n, name in enumerate(IDS):
        np.testing.assert_allclose(scans[name, "drug"], (FIRST, SECOND)[n % 2][name])
        np.testing.assert_allclose(scans[name, "placebo"], (SECOND, FIRST)[n % 2][name])
    assert np.bincount(cohort.pairs, cohort.labels).tolist() == [1] * 6


def test_a_table_of_scans_gives_the_same_pairs(tmp_path):
    rows = [
        f"{name},data/sub-{name}_ses-{session}.txt,{group},2"
        for session, group in (("m12", "drug"), ("bl", "placebo"))
        for name in IDS
    ]
    table = write(tmp_path / "scans.csv", "\n".join(["participant_id,file,group,tr", *rows]))
    scans = scans_by(load_cohort(CohortParameters(dataset=str(table), **PAIRED)), "label")
    np.testing.assert_allclose([scans[name, "drug"] for name in IDS], list(SECOND.values()))
    assert "paired" in refusal(
        tmp_path, dataset=table, participants=[], **PAIRED | {"paired": False}
    )


def test_two_scans_in_one_group_stop_a_paired_study(tmp_path, data):
    write_plain(data, {"01": THIRD["01"]}, "sub-{}_ses-m24.txt")
    write_crossover(tmp_path, "01,m24,drug")
    message = refusal(tmp_path, **PAIRED)
    assert "one person in one group" in message and "sub-01_ses-m24.txt" in message


def test_a_scan_whose_partner_is_left_out_goes_with_it(tmp_path, data):
    write_crossover(tmp_path)
    write_plain(data, {"03": SECOND["03"] * [0, 1, 1, 1, 1, 1, 1, 1]}, "sub-{}_ses-m12.txt")
    cohort = cohort_in(tmp_path, **PAIRED)
    assert len(cohort) == 10
    assert "their other scan was left out" in set(cohort.subjects["reason"])


@pytest.mark.parametrize("spelling", ["m12", "M012", "y1", "all"])
def test_later_scans_follow_the_first_ones_and_leave_them_as_they_were(tmp_path, spelling):
    cohort = cohort_in(tmp_path, later_sessions=[spelling])
    np.testing.assert_array_equal(cohort.of("training").series, cohort_in(tmp_path).series)
    later = scans_by(cohort.of("later"), "session")
    np.testing.assert_allclose([later[name, "m12"] for name in IDS], list(SECOND.values()))


def test_a_session_that_nobody_has_is_named_beside_those_there_are(tmp_path):
    message = refusal(tmp_path, later_sessions=["m24"])
    assert "names m24" in message and "The sessions are bl, m12" in message


def test_the_report_offers_the_sessions_that_a_run_passes_over(tmp_path):
    offer = "name the further sessions in the parameter later_sessions"
    assert offer in said("data", cohort_in(tmp_path))
    both = cohort_in(tmp_path, later_sessions=["all"])
    assert offer not in said("data", both, later_sessions=["all"])


def test_the_simulators_second_visit_changes_no_first_scan():
    plain = load_cohort(CohortParameters(regions="1-8"))
    again = load_cohort(CohortParameters(regions="1-8", later_sessions="2", simulated_change=0.5))
    np.testing.assert_array_equal(again.of("training").series, plain.series)
    ids = [each.included["participant_id"].to_numpy() for each in (again.of("later"), plain)]
    assert pd.Index(ids[0]).equals(pd.Index(ids[1]))


def test_a_pair_from_two_sites_is_left_out(tmp_path):
    write_crossover(tmp_path)
    table = pd.read_csv(tmp_path / "groups.csv", dtype=str)
    table.assign(site=["B"] + ["A"] * 11).to_csv(tmp_path / "groups.csv", index=False)
    left_out = cohort_in(tmp_path, **PAIRED).subjects.query("not included")
    assert left_out["reason"].tolist() == ["scanned at two sites"] * 2


def test_a_later_scan_goes_with_a_first_one_that_is_left_out(tmp_path, data):
    write_plain(data, {"03": FIRST["03"] * 0}, "sub-{}_ses-bl.txt")
    cohort = cohort_in(tmp_path, later_sessions=["m12"])
    assert {name for name, _ in scans_by(cohort, "session")} == set(IDS) - {"03"}


def test_each_later_session_is_matched_with_the_chosen_first_one(tmp_path, data):
    write_plain(data, THIRD, "sub-{}_ses-m24.txt")
    from_m12 = cohort_in(tmp_path, later_sessions=["all"], session="m12")
    assert set(from_m12.of("later").included["session"]) == {"m24"}

    sessions = ("bl", "m12", "m24")
    rows = [f"{name},{('MCI', 'CN')[n % 2]},{s},A" for n, name in enumerate(IDS) for s in sessions]
    rows[-1] = rows[-1].replace(",A", ",B")
    write(tmp_path / "groups.csv", "\n".join(["id,group,session,site", *rows]))
    cohort = cohort_in(tmp_path, later_sessions=["all"])
    both = defined_in("18").matched(cohort, "m24")
    np.testing.assert_allclose([cohort.series[row] for row in both["first"]], [*FIRST.values()])
    np.testing.assert_allclose([cohort.series[row] for row in both["later"]], [*THIRD.values()])
    assert both["has_moved"].tolist() == [False] * 5 + [True]
