from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

from benchmarks.lessons import defined_in
from hodfc_utils import parallel
from hodfc_utils.cohort.load import load_cohort
from hodfc_utils.errors import InputError
from hodfc_utils.report import participants
from hodfc_utils.run import checks
from hodfc_utils.run.parameters import Parameters


@pytest.fixture(scope="module")
def cohort():
    return load_cohort(Parameters())


def with_columns(cohort, **columns):
    return replace(cohort, subjects=cohort.included.assign(**columns))


def test_a_missing_covariate_names_the_people(cohort):
    gappy = with_columns(cohort, age=np.r_[np.nan, np.arange(79.0)])
    with pytest.raises(InputError, match="age is missing or infinite for sim-001"):
        checks.check_step(["covariates"], gappy, Parameters(covariates=["age"]))
    assert (
        participants.cohort_table(gappy.included)
        .set_index("measure")
        .loc["Age (years)", "n_unknown"]
        == 1
    )


def test_a_flat_window_names_the_region_and_the_person(cohort):
    series = [scan.copy() for scan in cohort.series]
    series[1][:40, 0] = 0
    with pytest.raises(InputError, match="Precentral_L in sim-002"):
        checks.check_step(["window_s"], replace(cohort, series=series), Parameters())


def test_too_little_memory_is_refused_at_once(cohort, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=1e9))
    monkeypatch.setenv("HODFC_JOBS", "64")
    monkeypatch.setattr(parallel, "_limits", [])
    checks.check_step(["window_s"], cohort, Parameters())
    assert parallel.local_jobs() == 19, "LosFC is 47 MB, held twice and then once on each core"
    with pytest.raises(InputError, match=r"101 windows need about .* raise step_s"):
        checks.check_step(["window_s"], cohort, Parameters(step_s=3))
    rows = np.arange(len(cohort.subjects))
    mostly_new = cohort.subjects.assign(role=np.where(rows < 12, "training", "new"))
    with pytest.raises(InputError, match="80 subjects"):
        checks.check_step(["window_s"], replace(cohort, subjects=mostly_new), Parameters(step_s=3))
    with pytest.raises(InputError, match=r"111 windows .* raise sensitivity_steps_s"):
        checks.check_step(["sensitivity_steps_s"], cohort, Parameters(sensitivity_steps_s=[3, 45]))


def test_duration_options_trade_subjects_for_windows(cohort):
    volumes = np.repeat([100, 105, 130], [2, 4, 74])
    mixed = with_columns(cohort, n_volumes=volumes, duration_s=3.0 * volumes)
    assert defined_in("02").duration_options(mixed.subjects, 90, 30).to_numpy().tolist() == [
        [8, 300, 40, 40],
        [11, 390, 37, 37],
    ]
