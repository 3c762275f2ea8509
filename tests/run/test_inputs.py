"""A file that was looked for and not found is an input too."""

import json

import numpy as np
import pytest

from hodfc_utils.cohort.parameters import CohortParameters
from hodfc_utils.run.inputs import first_changed
from hodfc_utils.run.preflight import read_scans
from tests.cohort.layouts import write

IDS = [f"{n:02}" for n in range(1, 7)]
STILL = "0 0 0 0 0 0\n" * 60


def inputs_of(home, dataset, place):
    rng = np.random.default_rng(0)
    for name in IDS:
        (path := home / place.format(name)).parent.mkdir(parents=True, exist_ok=True)
        np.savetxt(path, rng.normal(size=(60, 8)))
    rows = (f"{name},{place.format(name)},{('MCI', 'CN')[int(name) % 2]}\n" for name in IDS)
    write(home / "scans.csv", "participant_id,file,group\n" + "".join(rows))
    settings = {"tr": 2, "clean": "none", "orientation": "regions_in_columns"}
    settings |= {"dataset": str(home / dataset), "participants": [str(home / "scans.csv")]}
    return read_scans(CohortParameters(**settings), home / "run").inputs


DPABI = "Results/ROISignals_FunImgARWSCF/ROISignals_{}.txt"
GRETNA = "GretnaTimeCourse/{}.txt"
BIDS = "study/sub-{0}/func/sub-{0}_task-rest_timeseries.txt"


@pytest.mark.parametrize(
    ("dataset", "place", "added", "text"),
    [
        ("Results", DPABI, "RealignParameter/01/rp_a.txt", STILL),
        ("Results", DPABI, "TRInfo.tsv", "Subject ID\tTR\n01\t3\n"),
        ("GretnaTimeCourse", GRETNA, "images/01/HeadMotionParameter.txt", STILL),
        ("scans.csv", "exports/{}.txt", "exports/rp_01.txt", STILL),
        ("scans.csv", "exports/{}.txt", "exports/01.json", json.dumps({"RepetitionTime": 3})),
        ("scans.csv", BIDS, "study/task-rest_bold.json", json.dumps({"RepetitionTime": 3})),
    ],
)
def test_a_file_that_turns_up_later_is_a_change(tmp_path, dataset, place, added, text):
    inputs = inputs_of(tmp_path, dataset, place)
    write(tmp_path / "notes.txt", "Nothing looks for this.")
    assert first_changed(inputs) is None
    write(tmp_path / added, text)
    assert first_changed(inputs)


def test_a_run_that_is_moved_away_from_its_inputs_still_opens(tmp_path):
    inputs = inputs_of(tmp_path / "here", "Results", DPABI)
    (tmp_path / "here").rename(tmp_path / "there")
    assert first_changed(inputs) is None
