"""Folders as other tools leave them."""

import json

import nibabel
import numpy as np
import pandas as pd
import pytest
from scipy.io import loadmat, savemat

from tests.cohort.layouts import (
    AAL,
    IDS,
    as_cells,
    assert_scans,
    cohort_in,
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
    write_xcpd,
)

SCANS = filtered_scans()


def write_afni(folder, name, series):
    save_text(folder / f"{name}_000.netts", series.T)
    write(folder / f"{name}_000.netcc", "# 8  # Number of network ROIs\n")


def write_npz(folder, name, series):
    np.savez(made(folder / f"{name}.npz"), ts=series, r=np.corrcoef(series.T), tr=2)


def write_cifti(folder, name, series):
    axes = nibabel.cifti2
    parcels = [
        (f"parcel {k}", axes.BrainModelAxis.from_surface([k], 8, "cortex_left")) for k in range(8)
    ]
    header = axes.SeriesAxis(0, 2, len(series)), axes.ParcelsAxis.from_brain_models(parcels)
    nibabel.save(nibabel.Cifti2Image(series, header), made(folder / f"{name}.ptseries.nii"))


def write_giga(folder, name, series, cut=0):
    start = f"sub-{name}/func/sub-{name}_task-rest"
    end = "desc-denoiseSimple_timeseries"
    save_text(folder / f"{start}_seg-MIST7_{end}.tsv", series, header=list("01234567"))
    sidecar = {"SamplingFrequency": 0.5, "NumberOfVolumesDiscardedByMotionScrubbing": cut}
    write(folder / f"{start}_{end}.json", json.dumps(sidecar))


def write_halfpipe(folder, name, series):
    start = f"halfpipe/sub-{name}/func/task-rest/sub-{name}_task-rest_feature-corr_atlas-a"
    save_text(folder / f"{start}_timeseries.tsv", series)
    save_text(folder / f"{start}_desc-correlation_matrix.tsv", np.corrcoef(series.T))
    sidecar = {"RepetitionTime": 2, "SamplingFrequency": 2}
    write(folder / f"{start}_timeseries.json", json.dumps(sidecar))


def write_cpac(folder, name, series):
    start = f"sub-{name}/ses-1/func/sub-{name}_ses-1_task-rest"
    header = ["#Mean_1", *(f"Mean_{k}" for k in range(2, 9))]
    save_text(folder / f"{start}_atlas-a_desc-Mean_timeseries.1D", series, ",", header)
    save_text(folder / f"{start}_motion.tsv", np.ones((60, 2)), header=["DVARS", "FD"])
    moves = np.zeros((60, 6))
    moves[30:, 0] = 1
    save_text(folder / f"{start}_desc-movementParameters_motion.1D", moves, " ")


@pytest.mark.parametrize(
    ("tool", "settings"),
    [
        (write_afni, {}),
        (write_npz, {"orientation": "regions_in_columns", "variable": "ts"}),
        (write_cifti, {"tr": None}),
        (write_giga, {"tr": None}),
        (write_halfpipe, {"tr": None}),
        (write_cpac, {}),
    ],
)
def test_each_tool_gives_the_same_scans(tmp_path, data, tool, settings):
    for name, series in SCANS.items():
        tool(data, name, series)
    source = source_in(tmp_path, **settings)
    assert_scans(source, SCANS)
    assert {scan.tr for scan in source.scans.values()} == {2}


def test_cpac_turns_in_degrees_before_it_moves(tmp_path, data):
    for name, series in SCANS.items():
        write_cpac(data, name, series)
    one_degree_in_mm = 50 * np.pi / 180
    np.testing.assert_allclose(cohort_in(tmp_path).subjects["mean_fd"], one_degree_in_mm / 59)


def test_feats_expanded_motion_is_not_a_second_motion_file(tmp_path, data):
    write_plain(data, SCANS, "{}.feat/series.txt")
    moves = small_motion()[:, [3, 4, 5, 0, 1, 2]]
    for name in IDS:
        save_text(data / f"{name}.feat/mc/func_mcf.par", moves, " ")
    expected = cohort_in(tmp_path).subjects["mean_fd"]
    for name in IDS:
        save_text(data / f"{name}.feat/mc/func_mcf_final.par", np.tile(moves, 4), " ")
    assert expected.gt(0).all() and cohort_in(tmp_path).subjects["mean_fd"].equals(expected)


def test_conns_own_files(shared, tmp_path):
    folder = shared / "data" / "formats" / "conn"
    write_groups(tmp_path, ["HC/Subject001", "HC/Subject002", "TBI/Subject001"])
    source = source_in(tmp_path, dataset=folder, regions="atlas.*", clean="none", session="1")
    stored = loadmat(folder / "TBI" / "ROI_Subject001_Condition000.mat", squeeze_me=True)
    cells = dict(zip(stored["names"], stored["data"], strict=True))
    expected = np.column_stack([cells[name] for name in source.regions["name"]])
    assert source.regions["name"].str.startswith("atlas.").all()
    np.testing.assert_array_equal(
        source.scans["TBI/Subject001"].series, expected[stored["data_sessions"] == 1]
    )
    message = refusal(tmp_path, dataset=folder, regions="atlas.*", clean="none", session="2")
    assert "has no session 2, but 1" in message


def test_a_condition_of_conn_is_only_its_own_volumes(tmp_path, data):
    ids = [f"Subject{n:03}" for n in range(1, 7)]
    write_groups(tmp_path, ids)
    scans, weights = dict(zip(ids, SCANS.values(), strict=True)), np.repeat([[0.0], [1]], 60, 0)
    for name, series in scans.items():
        signals = np.vstack([series[::-1], series])
        stored = {
            "data": as_cells([signals[:, :1], *np.hsplit(signals, 8)]),
            "names": as_cells(["Grey Matter", *(f"atlas.area {k}" for k in range(8))]),
            "conditionweights": as_cells([weights, weights.cumsum(axis=0), weights]),
        }
        savemat(made(data / f"ROI_{name}_Condition002.mat"), stored)
    assert_scans(source_in(tmp_path), scans)


def test_halfpipes_own_files_lose_parcels_and_no_people(shared, tmp_path):
    folder = shared / "data" / "formats" / "halfpipe" / "derivatives"
    files = sorted(folder.glob("halfpipe/**/*_timeseries.tsv"))
    write_groups(tmp_path, [path.name.split("_")[0] for path in files])
    limits = {"max_translation_mm": 50, "max_rotation_deg": 50}
    cohort = cohort_in(tmp_path, dataset=folder, tr=None, clean="none", **limits)
    covered = np.all([np.isfinite(np.loadtxt(path)).all(axis=0) for path in files], axis=0)
    assert (len(cohort.series), len(cohort.regions)) == (10, covered.sum())
    assert cohort.subjects["mean_fd"].gt(0).all()


def test_dpabisurf_is_not_called_aal(tmp_path, data):
    folder = "Results/ROISignals_SurfLHSurfRHVolu_FunSurfWCF"
    write_dpabi(data, filtered_scans(regions=116), folder, motion=None)
    assert not source_in(tmp_path).regions["name"].isin(AAL["name"]).any()


def test_names_follow_the_codes_in_a_header(tmp_path, data):
    codes = [12, 3, 5, 6, 8, 9, 10, 11]
    atlas = pd.DataFrame({"index": range(1, 13), "name": [f"area {k}" for k in range(1, 13)]})
    atlas.to_csv("atlas.csv", index=False)
    for name, series in SCANS.items():
        save_text(data / f"{name}.1D", series, header=[f"#{code}" for code in codes])
    source = source_in(tmp_path, atlas="atlas.csv", orientation="regions_in_columns")
    read = pd.DataFrame(source.scans["01"].series, columns=source.regions["name"])
    np.testing.assert_array_equal(read[[f"area {code}" for code in codes]], SCANS["01"])


@pytest.mark.parametrize(
    "rescale",
    [lambda x: x, lambda x: 100 + x * np.arange(1, 9), lambda x: (x - x.mean(0)) / x.std(0)],
)
def test_blanked_volumes_are_seen_however_they_were_scaled(tmp_path, data, rescale):
    blanked = SCANS["03"].copy()
    blanked[[9, 10, 33]] = 1e-16
    write_plain(data, SCANS | {"03": rescale(blanked)})
    message = refusal(tmp_path, clean="none")
    assert "03.txt: is censored" in message and "10, 11, 34" in message


def test_cuts_that_only_a_sidecar_or_a_folders_name_tells_of(tmp_path, data):
    for name, series in SCANS.items():
        write_giga(data / "giga", name, series, cut=3 * (name == "04"))
    assert "censored" in refusal(tmp_path, dataset=data / "giga")
    shortened = {name: series[n:] for n, (name, series) in enumerate(SCANS.items())}
    write_dpabi(data / "dpabi", shortened, "ROISignals_FunImgARWSCFB", motion=None)
    assert "censored" in refusal(tmp_path, dataset=data / "dpabi")


def test_xcpds_exact_time_columns_are_no_outliers(tmp_path, data):
    write_xcpd(data, SCANS)
    flags = np.column_stack([np.arange(60) < 3, np.arange(60) % 2]).astype(int)
    for path in data.rglob("*_outliers.tsv"):
        save_text(path, flags, header=["framewise_displacement", "exact_30"])
    assert cohort_in(tmp_path).subjects["interpolated"].eq(0.05).all()


def test_the_cohorts_median_says_whether_a_pipeline_filtered(tmp_path, data):
    noise = np.random.default_rng(0).standard_normal((6, 60, 8))
    leaks = np.array([0.1, 0.15, 0.2, 0.2, 0.25, 0.28])[:, None, None] * noise
    write_plain(data, {name: SCANS[name] + leaks[n] for n, name in enumerate(IDS)})
    assert source_in(tmp_path).steps == ()
    write_plain(data, {name: SCANS[name] + 3 * leaks[n] for n, name in enumerate(IDS)})
    assert "look unfiltered" in refusal(tmp_path)


def test_a_whole_cohort_in_one_file_is_told_how_to_come_in(tmp_path, data):
    np.save(made(data / "everyone.npy"), np.stack(list(SCANS.values())))
    assert "run_study" in refusal(tmp_path)


@pytest.mark.parametrize("regions", [8, 100, 400])
def test_a_filters_edges_do_not_pass_for_a_brain(tmp_path, data, regions):
    for name, series in filtered_scans(regions=regions).items():
        np.save(made(data / f"{name}.npy"), series)
    assert "Set orientation" in refusal(tmp_path)
