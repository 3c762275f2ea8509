"""ABIDE series and known nuisance signals are painted into the atlas, and read back."""

import json
import shutil
from types import SimpleNamespace

import nibabel
import numpy as np
import pytest
from nilearn import datasets
from nilearn.image import resample_img
from nilearn.maskers import NiftiLabelsMasker
from sklearn.linear_model import LinearRegression

from hodfc_utils.cache import Cache
from hodfc_utils.cohort.load import read_source
from hodfc_utils.cohort.read import extraction
from tests.cohort.layouts import (
    AAL,
    MOTION_NAMES,
    cohort_in,
    column,
    made,
    parameters_for,
    refusal,
    save_text,
    source_in,
    write,
    write_groups,
)

# The atlas is 2 mm and runs right to left. This grid is coarser, shifted, and runs the other way.
AFFINE = np.array([[4.0, 0, 0, -77.5], [0, 4, 0, -109.5], [0, 0, 4, -65.5], [0, 0, 0, 1]])
SHAPE = (40, 48, 39)
VOLUMES = 50
PREPROC = "sub-{0}/func/sub-{0}_task-rest_space-MNI152NLin2009cAsym_desc-preproc_bold.nii"


@pytest.fixture(scope="module")
def painted(shared, ucla_source):
    """Two people: their brain signals, their nuisance signals, and the image of both."""
    atlas = shared / "data" / "atlas" / "ROI_MNI_V4.nii.gz"
    labels = resample_img(atlas, AFFINE, SHAPE, "nearest").get_fdata().round()
    tissues = resample_img(
        nibabel.Nifti1Image(*extraction.tissue_masks()), AFFINE, SHAPE, "nearest"
    ).get_fdata()
    rng = np.random.default_rng(0)
    people = {}
    for name, scan in zip(["01", "02"], ucla_source.scans.values(), strict=False):
        brain = scan.series[:VOLUMES] / scan.series[:VOLUMES].std()
        nuisance = rng.standard_normal((VOLUMES, 8))
        mixed = brain + nuisance @ rng.normal(0, 1, (8, 116))
        data = np.zeros((*SHAPE, VOLUMES), np.float32)
        data[tissues == 1], data[tissues == 2] = 800 + nuisance[:, 6], 1200 + nuisance[:, 7]
        for code, signal in zip(AAL["code"], mixed.T, strict=True):
            data[labels == code] = 1000 + signal
        motion = nuisance[:, :6] * ([0.1] * 3 + [0.001] * 3)
        people[name] = SimpleNamespace(
            brain=brain, mixed=mixed, nuisance=nuisance, motion=motion, data=data
        )
    return SimpleNamespace(atlas=str(atlas), people=people, labels=labels)


@pytest.fixture
def data(tmp_path, painted, monkeypatch):
    def fetch_atlas_aal(version, verbose):
        assert version == "SPM12"
        return SimpleNamespace(maps=painted.atlas)

    monkeypatch.setattr(datasets, "fetch_atlas_aal", fetch_atlas_aal)
    write_groups(tmp_path, ["01", "02", "03", "04", "05"])
    return tmp_path / "data"


def save_image(path, values, tr=2.0, unit="sec", affine=AFFINE):
    image = nibabel.Nifti1Image(values, affine)
    image.header.set_zooms((*image.header.get_zooms()[:3], tr))
    image.header.set_xyzt_units("mm", unit)
    image.to_filename(made(path))
    return path


def write_fmriprep(data, painted):
    for name, person in painted.people.items():
        path = save_image(data / PREPROC.format(name), person.data)
        write(path.with_suffix(".json"), json.dumps({"RepetitionTime": 2}))
        for other in ("desc-brain_mask", "boldref"):
            write(path.with_name(path.name.replace("desc-preproc_bold", other)), "")
        write(path.with_name(path.name.replace("MNI152NLin2009cAsym", "T1w")), "")
        signals = np.column_stack([person.motion, person.nuisance[:, 6:], person.mixed.mean(1)])
        names = [*MOTION_NAMES, "white_matter", "csf", "global_signal"]
        table = path.with_name(f"sub-{name}_task-rest_desc-confounds_timeseries.tsv")
        save_text(table, signals, header=names)


def write_images(data, painted, name="{}.nii", **header):
    for person_id, person in painted.people.items():
        save_image(data / name.format(person_id), person.data, **header)


def expected(person, dropped):
    """The brain signals alone, cleaned: the nuisance that was mixed in must leave no trace."""
    confounds = np.column_stack([person.nuisance, person.mixed.mean(axis=1), np.arange(VOLUMES)])
    brain, confounds = person.brain[dropped:], confounds[dropped:]
    residuals = brain - LinearRegression().fit(confounds, brain).predict(confounds)
    hz = abs(np.fft.fftfreq(64, 2))[:, None]
    spectrum = np.fft.fft(residuals, 64, axis=0) * ((hz >= 0.01) & (hz <= 0.1))
    return np.fft.ifft(spectrum, axis=0).real[: len(brain)]


def test_fmriprep_gets_every_step(tmp_path, data, painted):
    write_fmriprep(data, painted)
    cohort = cohort_in(tmp_path, tr=None)
    assert cohort.steps == ("drop", "smooth", "regress", "filter")
    assert cohort.confounds == ("six motion parameters", "tissue signals", "the global signal")
    assert cohort.regions["name"].tolist() == AAL["name"].tolist()
    assert (cohort.included["coverage"] > 0.85).all()
    for series, person in zip(cohort.series, painted.people.values(), strict=True):
        truth = expected(person, 10)
        agreement = [np.corrcoef(a, b)[0, 1] for a, b in zip(series.T, truth.T, strict=True)]
        assert np.median(agreement) > 0.99 and min(agreement) > 0.9


def test_smoothed_means_are_nilearns(tmp_path, data, painted):
    write_images(data, painted)
    ours = source_in(tmp_path, clean="smooth", smoothing_fwhm=6).scans["01"].series
    labels = nibabel.Nifti1Image(painted.labels, AFFINE)
    masker = NiftiLabelsMasker(labels, smoothing_fwhm=6, standardize=None, reports=False)
    np.testing.assert_allclose(ours, masker.fit_transform(data / "01.nii"), rtol=1e-4)


@pytest.mark.parametrize("tool", ["SPM", "FSL"])
def test_other_images_are_recovered_exactly_without_smoothing(tmp_path, data, painted, tool):
    write_groups(tmp_path, ["P01", "P02"])
    for name, person in painted.people.items():
        if tool == "SPM":
            outside_is_nan = np.where(person.data == 0, np.float32("nan"), person.data)
            save_image(data / f"wraP{name}.nii", outside_is_nan, tr=2000, unit="msec")
            save_image(data / f"wmP{name}_T1.nii", person.data[..., :1])
            save_text(data / f"rp_aP{name}.txt", person.motion, "  ")
        else:
            feat = data / f"P{name}.feat"
            save_image(feat / "filtered_func_standard.nii.gz", person.data)
            save_text(feat / "mc" / "prefiltered_mcf.par", np.roll(person.motion, 3, axis=1), "  ")
    assert "Set clean" in refusal(tmp_path)
    cohort = cohort_in(tmp_path, tr=None, clean="drop, regress, filter")
    for row, person in enumerate(painted.people.values()):
        np.testing.assert_allclose(cohort.series[row], expected(person, 10), atol=0.02)
        assert cohort.included["translation_mm"][row] == np.abs(person.motion[10:, :3]).max()


@pytest.mark.parametrize(
    ("letters", "steps"),
    [("ARW", ("smooth", "regress", "filter")), ("ARWSglobalC", ("filter",)), ("ARCWFS", ())],
)
def test_dpabi_images_get_what_their_suffix_lacks(tmp_path, data, painted, letters, steps):
    for name, person in painted.people.items():
        demeaned = person.data - person.data.mean(axis=3, keepdims=True)
        path = data / f"FunImg{letters}" / name / "Filtered_4DVolume.nii"
        save_image(path, demeaned if "C" in letters else person.data, tr=1)
        write(data / "FunImgAR" / name / "rarest.nii", "")
        save_text(data / "RealignParameter" / name / "rp_arest.txt", person.motion)
    cohort = cohort_in(tmp_path, dataset=data if letters == "ARW" else data / f"FunImg{letters}")
    assert cohort.steps == steps
    assert cohort.included["n_volumes"].tolist() == [VOLUMES] * 2
    assert cohort.included["mean_fd"].notna().all()
    assert "A header's 1 s is not trusted" in refusal(tmp_path, tr=None)
    if "C" in letters:
        assert "nothing is cleaned twice" in refusal(tmp_path, clean="regress")


def test_scans_in_another_space_are_excluded(tmp_path, data, painted):
    write_images(data, painted)
    values = painted.people["01"].data
    # In air a scanner records noise, not zeros.
    air = np.random.default_rng(0).rayleigh(15, values.shape).astype(np.float32)
    shift, tilt = np.eye(4), np.eye(4)
    shift[1:3, 3] = 25, 20
    tilt[:3, :3] = nibabel.eulerangles.euler2mat(x=0.1)
    save_image(data / "03.nii", values + air, affine=shift @ AFFINE)
    save_image(data / "04.nii", values, affine=tilt @ AFFINE)
    shift[0, 3] = 900
    save_image(data / "05.nii", values, affine=shift @ AFFINE)
    people = source_in(tmp_path, clean="none").people
    assert people["reason"].str.startswith("not in the atlas's space").tolist() == [0, 0, 1, 1, 1]
    coverage = column(people, "coverage")
    assert coverage["05"] == 0 < coverage["03"] < 0.7


def test_a_region_outside_the_scan_is_empty_though_smoothing_reaches_it(tmp_path, data, painted):
    write_images(data, painted)
    values = painted.people["01"].data * (painted.labels != 2001)[..., None]
    save_image(data / "01.nii", values)
    source = source_in(tmp_path, clean="smooth", regions="1-90")
    assert np.flatnonzero(np.isnan(source.scans["01"].series).all(axis=0)).tolist() == [0]
    assert len(source.regions) == 90


def test_one_pass_over_damaged_images(tmp_path, data, painted):
    values = painted.people["01"].data[..., :5]
    save_image(data / "01.nii", values, tr=3)
    for name in ("02.nii", "03.nii.gz"):
        path = save_image(data / name, values)
        path.write_bytes(path.read_bytes()[:-2000])
    save_image(data / "04.nii", values[..., :1])
    save_image(data / "05.nii", values * np.float32([1, 1, 0, 1, 1]))
    message = refusal(tmp_path, clean="none")
    for text in (
        "01.nii: the TR is in conflict: tr says 2 s, but the header says 3 s",
        "02.nii: is cut short",
        "03.nii.gz: cannot be read",
        "04.nii: is not a 4D scan",
        "05.nii: has a gap: volume 3",
    ):
        assert text in message


def test_two_standard_spaces_are_not_repeat_scans(tmp_path, data):
    for name in ("01", "02"):
        for space in ("2009cAsym", "6Asym"):
            write(data / PREPROC.format(name).replace("2009cAsym", space), "")
    assert refusal(tmp_path).count("space-MNI152NLin") == 2


def test_an_image_is_read_once_until_it_changes(tmp_path, data, painted, monkeypatch):
    write_images(data, painted)
    parameters, cache = parameters_for(tmp_path, clean="none"), Cache(tmp_path / "cache")
    first = read_source(parameters, cache)
    with monkeypatch.context() as patch:
        patch.setattr(extraction, "resample_img", None)
        again = read_source(parameters, cache)
    np.testing.assert_array_equal(again.scans["01"].series, first.scans["01"].series)
    shutil.copyfile(data / "02.nii", data / "01.nii")
    changed = read_source(parameters, cache)
    np.testing.assert_array_equal(changed.scans["01"].series, first.scans["02"].series)


def test_without_a_network_the_message_offers_a_local_atlas(tmp_path, data, painted, monkeypatch):
    def offline(**_):
        raise ConnectionError

    write_images(data, painted)
    monkeypatch.setattr(datasets, "fetch_atlas_aal", offline)
    assert "set atlas to a label image" in refusal(tmp_path, clean="none")
    assert len(source_in(tmp_path, clean="none", atlas=painted.atlas).regions) == 116


def test_tissue_masks_lie_where_they_should():
    masks, affine = extraction.tissue_masks()
    places = {(-26, -10, 34): 1, (26, -10, 34): 1, (-8, 6, 16): 2, (8, 6, 16): 2, (-40, 8, 0): 0}
    voxels = nibabel.affines.apply_affine(np.linalg.inv(affine), list(places)).round().astype(int)
    assert masks[tuple(voxels.T)].tolist() == list(places.values())


def test_dpabi_sessions_mean_images_and_3d_volumes(tmp_path, data, painted):
    for name, person in painted.people.items():
        save_image(data / "FunImgARWSCF" / name / "swra_0007.nii", person.data[..., :20])
        save_image(data / "FunImgARWSCF" / name / "wmean_0007.nii", person.data[..., :1])
        save_image(data / "S2_FunImgARWSCF" / name / "swra_0012.nii", person.data[..., :30])
    assert len(source_in(tmp_path).scans["01"].series) == 20
    assert len(source_in(tmp_path, session="2").scans["01"].series) == 30
    for volume in range(3):
        save_image(data / "FunImgARWSCF" / "03" / f"f{volume}.nii", person.data[..., :1])
    assert "Merge a series of 3D volumes" in refusal(tmp_path)


@pytest.mark.parametrize(
    ("name", "step"),
    [
        (PREPROC.replace("preproc", "smoothAROMAnonaggr"), "smooth"),
        (PREPROC.replace("desc-", "reg-36Parameter_desc-"), "regress"),
        ("{}/swrarest.nii", "smooth"),
        ("denoised/{}.nii", "regress"),
    ],
)
def test_a_step_that_a_name_tells_of_is_not_done_again(tmp_path, data, painted, name, step):
    write_images(data, painted, name)
    assert f"have had the {step} step" in refusal(tmp_path, clean=step)
    if "AROMA" in name:
        assert source_in(tmp_path).steps == ("drop", "filter")
    else:
        assert step not in refusal(tmp_path).partition("some of")[2]


def test_a_folders_name_does_not_overrule_fmripreps_own(tmp_path, data, painted):
    write_fmriprep(data / "with_aroma", painted)
    assert source_in(tmp_path).steps == ("drop", "smooth", "regress", "filter")


def test_spms_pairs_are_read_and_unsmoothed_is_not_smoothed(tmp_path, data, painted):
    for name, person in painted.people.items():
        path = made(data / "unsmoothed" / f"{name}.img")
        nibabel.save(nibabel.Nifti1Pair(person.data, AFFINE), path)
    source = source_in(tmp_path, clean="smooth")
    assert source.scans["01"].series.shape == (VOLUMES, 116)
    assert path.with_suffix(".hdr") in source.inputs


def test_the_text_claims_only_the_tissue_signals_that_each_scan_had(tmp_path, data, painted):
    write_fmriprep(data, painted)
    table = next(data.rglob("sub-01*confounds*"))
    write(table, table.read_text().replace("csf", "other"))
    cohort = cohort_in(tmp_path)
    assert "the white-matter signal alone (in 1 scans)" in cohort.confounds
    assert any("tissue signals (in 1 scans)" in note for note in cohort.notes)
