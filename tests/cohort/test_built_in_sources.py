"""ABIDE and the simulated cohort."""

import numpy as np
import pytest
from nilearn import datasets

from hodfc_utils.cohort.load import load_cohort, read_source
from hodfc_utils.cohort.parameters import CohortParameters
from hodfc_utils.cohort.simulated import brain_signal
from hodfc_utils.errors import InputError


def test_ucla(ucla, ucla_source):
    assert str(ucla) == "ABIDE (UCLA): 48 Autism and 37 Controls, 116 regions"
    assert ucla.steps == ("regress", "filter")
    assert set(ucla.trs) == {3} and set(ucla.sites) == {0}
    assert len(ucla_source.inputs) == 86 and all(path.is_file() for path in ucla_source.inputs)


def test_one_site_may_have_two_trs(shared):
    source = read_source(CohortParameters(dataset="abide", sites="cmu"))
    assert {scan.tr for scan in source.scans.values()} == {1.5, 2}


def test_an_unknown_site():
    with pytest.raises(InputError, match="Did you mean 'UCLA'"):
        read_source(CohortParameters(dataset="abide", sites="UCAL"))


@pytest.mark.parametrize(
    ("failure", "advice"), [(ConnectionError, "set NILEARN_DATA"), (ValueError, "is damaged")]
)
def test_abide_when_the_download_fails(monkeypatch, tmp_path, failure, advice):
    def fetch(**_):
        raise failure

    monkeypatch.setenv("NILEARN_DATA", str(tmp_path))
    monkeypatch.setattr(datasets, "fetch_abide_pcp", fetch)
    with pytest.raises(InputError, match=advice):
        read_source(CohortParameters(dataset="abide"))


@pytest.mark.parametrize("dataset", ["abide", "simulated"])
@pytest.mark.parametrize("setting", [{"tr": 2}, {"min_coverage": 0.5}, {"clean": "smooth"}])
def test_settings_for_other_data_are_refused(dataset, setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        read_source(CohortParameters(dataset=dataset, **setting))


def test_the_simulated_cohort_has_the_papers_shape():
    cohort = load_cohort(CohortParameters())
    assert np.shape(cohort.series) == (80, 130, 116)
    assert cohort.labels.sum() == 40
    left_out = cohort.subjects["reason"][~cohort.subjects["included"]]
    assert left_out.str.startswith("motion").tolist() == [True] * 4


def test_the_seed_alone_decides_the_simulation():
    first, again, other = (
        read_source(CohortParameters(simulation_seed=seed)).scans["sim-001"].series
        for seed in (1, 1, 2)
    )
    np.testing.assert_array_equal(first, again)
    assert not np.allclose(first, other)


def test_drift_changes_the_dynamics_and_not_the_static_covariance():
    def covariances(drift):
        signal = brain_signal(np.random.default_rng(0), np.ones((1, 6)), drift, 40_000)
        early, late = (np.cov(half.T) for half in np.split(signal, 2))
        return (early + late) / 2, np.abs(early - late).max()

    (still, still_change), (drifting, drifting_change) = covariances(0), covariances(1)
    np.testing.assert_allclose(drifting, still, atol=0.1)
    assert drifting_change > 5 * still_change


@pytest.mark.parametrize("source", [{}, {"dataset": "abide", "sites": "CMU"}])
def test_regions_keeps_some_of_them(shared, source):
    every, some = (read_source(CohortParameters(**source, regions=r)) for r in (None, "Vermis*"))
    assert some.regions["name"].tolist() == every.regions["name"][108:].tolist()
    for name, scan in some.scans.items():
        np.testing.assert_array_equal(scan.series, every.scans[name].series[:, 108:])
