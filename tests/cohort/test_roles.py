"""Test sites and new people have no say in the training cohort."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.confounded import source_of
from hodfc_utils.cohort.fine_windows import FineWindows
from hodfc_utils.cohort.load import load_cohort
from hodfc_utils.cohort.parameters import CohortParameters
from hodfc_utils.cohort.prepare import prepare_cohort
from hodfc_utils.cohort.roles import fit_for_windows
from hodfc_utils.errors import InputError
from hodfc_utils.run.checks import check_step
from hodfc_utils.run.parameters import Parameters
from tests.cohort.layouts import cohort_in, filtered_scans, write, write_plain

NOISE = np.random.default_rng(0).normal(size=(40, 140, 6))
LABELS = np.arange(40) % 2


def fine_windows(cohort):
    return FineWindows(cohort.series, cohort.window_plan(90, 9))


def cohort_of(scans, new=(), labels=LABELS, settings=None, **columns):
    source = source_of(labels[: len(scans)], scans, **columns)
    source.people.loc[list(new), "group"] = "other"
    return prepare_cohort(source, CohortParameters(clean=["regress"], **settings or {}))


def reasons(cohort):
    left_out = cohort.subjects[~cohort.subjects["included"]]
    return {row.participant_id[4:]: row.reason.split(":")[0] for row in left_out.itertuples()}


def test_new_people_set_no_length_region_or_window_and_displace_nobody():
    trained = list(NOISE[6:26, :130])
    hollow = NOISE[:2] * [0, 1, 1, 1, 1, 1]
    new = [*hollow, NOISE[2, :110], NOISE[3, :50], NOISE[4], trained[3]]
    both, alone = cohort_of(new + trained, range(6)), cohort_of(trained)
    np.testing.assert_array_equal(both.of("training").series, alone.series)
    assert both.labels.tolist() == [*alone.labels, -1, -1]
    fitted = fit_for_windows(both, 90, 30)
    assert reasons(fitted) == {
        **dict.fromkeys(["000", "001"], "empty regions"),
        **dict.fromkeys(["002", "003"], "short scan"),
        "005": "same scan under two ids",
    }
    assert [len(scan) for scan in fitted.of("new").series] == [130]

    fine = fine_windows(both)
    has_window = ~np.isnan(fine.connections()[:, :, 0])
    assert (fine.count, has_window.sum(axis=1)[-3:].tolist()) == (34, [34, 27, 34])
    assert "holds 34 of its windows, and it needs 35" in fine.problem(35)
    with pytest.raises(InputError, match=r"mine needs .* GB is free"):
        fine.make_room("mine", 1e18)


def test_a_new_persons_flat_window_costs_only_that_window():
    scans = NOISE[:, :130].copy()
    scans[39, 3:33, 2] = 0  # Between two of the run's windows, but just one of the finer ones.
    cohort = cohort_of(list(scans))
    roles = cohort.subjects.assign(role=["training"] * 39 + ["new"])
    fine = fine_windows(fit_for_windows(replace(cohort, subjects=roles), 90, 30))
    assert fine.problem(4) == ""
    np.testing.assert_allclose(fine.matrices(39)[1], np.corrcoef(scans[39, 6:36].T))
    assert np.isfinite(fine.connections()[-2:]).all(axis=2).sum(axis=1).tolist() == [34, 33]
    assert "flat" in fine_windows(cohort).problem(4)


def test_a_test_sites_labels_change_no_scan_and_its_short_scan_costs_only_itself():
    scans = [*NOISE[:20, :130], NOISE[20, :100], NOISE[21, :135], *NOISE[22:]]
    where = {"site": np.repeat(["A", "B"], 20), "settings": {"test_sites": "b"}}
    cohort, relabelled = (
        fit_for_windows(cohort_of(scans, labels=labels, **where), 90, 30)
        for labels in (LABELS, np.r_[LABELS[:20], np.arange(20) // 15])
    )
    assert [len(scan) for scan in cohort.series] == [130] * 20 + [135] * 19
    np.testing.assert_array_equal(*(np.concatenate(c.series) for c in (cohort, relabelled)))
    assert cohort.labels.tolist() == relabelled.labels.tolist() == [*LABELS[:20], *[-1] * 19]
    assert cohort.of("test").labels.tolist() == LABELS[21:].tolist()


def test_a_relative_of_someone_in_training_is_not_tested():
    where = {"site": np.repeat(["A", "B"], 20), "family": ["x", *[""] * 38, "x"]}
    cohort = cohort_of(NOISE, settings={"test_sites": "B"}, **where)
    assert reasons(cohort) == {"039": "a relative is in training"}
    assert reasons(cohort_of(NOISE, new=[39], **where)) == reasons(cohort)


def test_a_test_site_of_short_scans_is_told_how_to_be_used():
    scans, site = [*NOISE[:20], *NOISE[20:, :110]], np.repeat(["A", "B"], 20)

    def check(**settings):
        cohort = cohort_of(scans, site=site, settings={"test_sites": "B", **settings})
        check_step(["window_s", "covariates"], cohort, Parameters())
        return cohort

    with pytest.raises(InputError, match=r"20 for short scan.*max_duration_s to 330"):
        check()
    assert {len(scan) for scan in check(max_duration_s=330).series} == {110}


@pytest.mark.parametrize(
    ("names", "words"), [("C", "the sites are A, B"), ("[A, B]", "no site to train on")]
)
def test_bad_test_sites(names, words):
    with pytest.raises(InputError, match=words):
        cohort_of(NOISE, site=np.repeat(["A", "B"], 20), settings={"test_sites": names})


def test_others_are_read_by_label_or_by_a_blank(tmp_path):
    scans = filtered_scans()
    write_plain(tmp_path / "data", scans)
    rows = map(",".join, zip(scans, ["MCI", "CN", "ad", "n/a", "CN", "MCI"], strict=True))
    write(tmp_path / "groups.csv", "\n".join(["id,group", *rows]))

    def new(*others):
        return cohort_in(tmp_path, others=others).of("new").included["label"].tolist()

    assert (new("AD"), new("AD", "no group"), new("AD", "N/A")) == (["ad"], *[["ad", ""]] * 2)
    with pytest.raises(InputError, match=r"others names 'SMC', but .* MCI \(2\), CN \(2\), ad"):
        new("SMC")
    with pytest.raises(InputError, match="in both patients and others"):
        cohort_in(tmp_path, patients="MCI", others="mci")


def test_an_atlas_table_gives_networks(tmp_path):
    scans = filtered_scans()
    write_plain(tmp_path / "data", scans)
    rows = (f"{name},{('MCI', 'CN')[n % 2]}" for n, name in enumerate(scans))
    write(tmp_path / "groups.csv", "\n".join(["id,group", *rows]))
    n = next(iter(scans.values())).shape[1]
    atlas = {"index": range(n, 0, -1), "name": [f"R{k}" for k in range(n, 0, -1)]}
    pd.DataFrame(atlas | {"Network": ["n/a", *["Default"] * (n - 2), "DEFAULT"]}).to_csv(
        tmp_path / "a.csv", index=False
    )
    regions = cohort_in(tmp_path, atlas=str(tmp_path / "a.csv")).regions
    assert regions["network"].tolist() == ["Default"] * (n - 1) + [""]


def test_asking_the_simulator_for_new_people_changes_nobody_else():
    plain, more = (load_cohort(CohortParameters(others=names)) for names in ([], ["steady"]))
    np.testing.assert_array_equal(more.of("training").series, plain.series)
    assert (len(more.of("new")), more.group_names) == (15, plain.group_names)


def test_many_outsiders_neither_drop_a_region_nor_raise_the_shortest_length():
    trained = [NOISE[0, :62], *NOISE[1:10, :69]]
    outside = [*NOISE[10:30], *NOISE[30:] * [0, 1, 1, 1, 1, 1]]
    site = np.repeat(["A", "B"], [10, 30])
    cohort = cohort_of(trained + outside, site=site, settings={"test_sites": "B"})
    assert (len(cohort.of("training")), len(cohort.of("test")), len(cohort.regions)) == (10, 20, 6)


@pytest.mark.parametrize(
    ("lengths", "n_left_out"),
    [
        ({99: 1, 130: 39}, 1),  # It would take everyone from 11 windows to 7.
        ({129: 4, 130: 36}, 0),  # One window is not worth a tenth of the people.
        ({99: 6, 130: 34}, 0),  # No more than a tenth of a group is given up,
        ({60: 8, 130: 32}, 8),  # unless their scans hold under five windows.
    ],
)
def test_a_short_scan_goes_if_it_costs_more_than_it_brings(lengths, n_left_out):
    volumes = np.repeat(list(lengths), list(lengths.values()))
    scans = [scan[:n] for scan, n in zip(NOISE, volumes, strict=True)]
    assert (
        list(reasons(cohort_of(scans, site=volumes.astype(str))).values())
        == ["short scan"] * n_left_out
    )
    assert not reasons(cohort_of(scans, settings={"min_duration_s": 100}))


def test_a_scan_is_judged_against_its_own_site():
    scans = [*NOISE[:10, :100], *NOISE[10:]]
    assert not reasons(cohort_of(scans, site=np.repeat(["A", "B"], [10, 30])))
