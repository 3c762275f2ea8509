"""Where the brain lies, in simulated images made from the ICBM152 template."""

import nibabel
import numpy as np
import pytest
from nilearn import datasets
from scipy import ndimage

from hodfc_utils import plots
from hodfc_utils.cohort.prepare import prepare_cohort
from hodfc_utils.cohort.read.position import is_in_mni_space, offset_mm
from tests.cohort.layouts import IDS, made, parameters_for, refusal, source_in

SHIFTS_MM = [(0, 0, 0), (0, 3, 0), (0, 0, 0), (2, 0, -2), (0, 0, 15), (-9, 9, 0)]


@pytest.fixture(scope="module")
def head():
    """A brain in a dimmer scalp, at 7 mm, and its affine."""
    mask = datasets.load_mni152_brain_mask()
    brain = np.pad(np.asarray(mask.dataobj)[::7, ::7, ::7], 2)
    affine = mask.affine @ nibabel.affines.from_matvec(7 * np.eye(3), [-14] * 3)
    return 600.0 * brain + 300 * ndimage.binary_dilation(brain, iterations=2), affine


@pytest.mark.parametrize("has_mean", [True, False])
def test_a_shifted_brain_is_left_out_and_drawn(shared, tmp_path, data, head, has_mean):
    picture, affine = head
    for seed, (name, shift) in enumerate(zip(IDS, SHIFTS_MM, strict=True)):
        noise = np.random.default_rng(seed).normal(size=(*picture.shape, 20))
        values = has_mean * picture[..., None] + noise * (2 + picture[..., None] / 100)
        moved = nibabel.affines.from_matvec(np.eye(3), shift) @ affine
        nibabel.save(nibabel.Nifti1Image(values.astype("f4"), moved), made(data / f"{name}.nii"))
    settings = {"atlas": str(shared / "data" / "atlas" / "ROI_MNI_V4.nii.gz"), "clean": "none"}
    source = source_in(tmp_path, **settings)
    expected = np.linalg.norm(SHIFTS_MM, axis=1)
    np.testing.assert_allclose(source.people["offset_mm"], expected, atol=1)
    assert source.people["reason"].str.contains("mm off").tolist() == list(expected > 9)

    subjects = prepare_cohort(source, parameters_for(tmp_path, **settings)).subjects
    titles = [axes.get_title() for axes in plots.worst_fits(source.slices, subjects, True).axes]
    assert [title.split("\n")[:2] for title in titles[:2]] == [
        ["10", "Left out"],
        ["11", "Left out"],
    ]
    if has_mean:
        message = refusal(tmp_path, **settings, max_offset_mm=1e-6)
        assert "mm off the template's" in message and "Normalise" in message


def test_no_position_is_claimed_where_no_whole_brain_shows(head):
    picture, affine = head
    assert np.isnan(offset_mm(np.random.default_rng(0).uniform(0.9, 1.1, picture.shape), affine))
    assert np.isnan(offset_mm(picture[:, :, 12:15], affine))


def test_an_atlas_in_a_space_of_its_own_is_told_from_one_in_mni(shared):
    aal = nibabel.load(shared / "data" / "atlas" / "ROI_MNI_V4.nii.gz")
    assert is_in_mni_space(aal.get_fdata(), aal.affine)
    assert not is_in_mni_space(aal.get_fdata(), np.diag([2, 2, 2, 1]))
