import nibabel
import numpy as np
import pytest

from hodfc_utils.cohort.read.atlas import read_atlas
from hodfc_utils.cohort.regions import kept_regions
from hodfc_utils.errors import InputError
from tests.cohort.layouts import (
    AAL,
    filtered_scans,
    refusal,
    save_text,
    source_in,
    write,
    write_groups,
)

NAMES = ["Left insula", "Right insula", "Cingulate, anterior", "Vermis"]


@pytest.mark.parametrize("name", ["ROI_MNI_V4.nii.gz", "ROI_MNI_V4.txt", "aal.nii.txt"])
def test_real_atlas_files(shared, name):
    regions = read_atlas(str(shared / "data" / "atlas" / name), with_image=False).regions
    assert regions["name"].tolist() == AAL["name"].tolist()
    if name.endswith(".gz"):
        np.testing.assert_allclose(regions[["x", "y", "z"]], AAL[["x", "y", "z"]], atol=2)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("", "{name}"),
        ("name\n", "{name}"),
        ("index\tname\n0\tBackground\n", "{n}\t{name}"),
        ("My atlas\nROI;Label;x;y;z\n", "{n};{name};1,5;2;3"),
    ],
)
def test_tables_of_names(tmp_path, header, row):
    text = header + "\n".join(row.format(n=n, name=name) for n, name in enumerate(NAMES, 1))
    regions = read_atlas(str(write(tmp_path / "atlas.txt", text)), with_image=False).regions
    assert regions["name"].tolist() == NAMES
    assert regions["x"].fillna(0).tolist() == [1.5 if ";" in row else 0] * 4


def test_an_atlas_names_the_columns(tmp_path):
    write_groups(tmp_path)
    for name, series in filtered_scans(regions=4).items():
        save_text(tmp_path / "data" / f"{name}.txt", series.T)
    atlas = write(tmp_path / "data" / "names.txt", "\n".join(NAMES))
    source = source_in(tmp_path, atlas=str(atlas), orientation="regions_in_rows")
    assert source.regions["name"].tolist() == NAMES
    assert atlas in source.inputs
    message = refusal(tmp_path, atlas="aal", orientation="regions_in_rows")
    assert "The atlas has 116 regions, but the scans have 4" in message


def test_regions_are_counted_from_one():
    assert kept_regions("1-3, 7", 9) == kept_regions("[1:3, 7]", 9) == [0, 1, 2, 6]
    for wrong in ("0-3", "5-2", "1-10", "insula"):
        with pytest.raises(InputError, match="regions"):
            kept_regions(wrong, 9)


def test_a_table_sorted_by_name_with_units_and_a_total(tmp_path):
    text = "index,name,x\n,,(mm)\n2,a,1\n1,b,n/a\n3,c,3\nTotal,,4\n"
    regions = read_atlas(str(write(tmp_path / "atlas.csv", text)), with_image=False).regions
    assert regions["name"].tolist() == ["b", "a", "c"]
    assert regions["x"].fillna(0).tolist() == [0, 1, 3]
    with pytest.raises(InputError, match="'3-' as a region's x"):
        read_atlas(str(write(tmp_path / "atlas.csv", text.replace(",3", ",3-"))), with_image=False)


def test_workbenchs_list_has_two_lines_for_a_region(tmp_path):
    lines = (f"{name}\n{5 - n} 10 20 30 255\n" for n, name in enumerate(NAMES, 1))
    regions = read_atlas(str(write(tmp_path / "labels.txt", "".join(lines))), False).regions
    assert regions["name"].tolist() == NAMES[::-1]


@pytest.mark.parametrize(
    ("labels", "codes", "expected"),
    [
        ([1, 2, 4], [0, 1, 2, 3], [0, 1, 3]),
        ([1, 2, 4], [1, 2, 3, 4], [0, 1, 3]),
        ([10, 20, 30, 40], [0, 1, 2, 3], [0, 1, 2, 3]),
        ([10, 30], [40, 30, 20, 10], [3, 1]),
        ([1, 2, 3], [0, 1, 2, 3], None),
        ([1, 2, 3, 5], [1, 2, 3, 4], None),
        ([1, 2, 3], [1, 2, 2, 3], None),
    ],
)
def test_an_images_labels_match_its_names_one_to_one_or_stop(tmp_path, labels, codes, expected):
    image = nibabel.Nifti1Image(np.int16(labels)[:, None, None] * np.ones((2, 2), "i2"), np.eye(4))
    nibabel.save(image, path := tmp_path / "atlas.nii")
    rows = (f"{code}\t{name}\n" for code, name in zip(codes, NAMES, strict=True))
    write(tmp_path / "atlas.tsv", "index\tname\n" + "".join(rows))
    if expected is None:
        with pytest.raises(InputError, match="one to one"):
            read_atlas(str(path), True)
    else:
        assert read_atlas(str(path), True).regions["name"].tolist() == [NAMES[n] for n in expected]


def write_headed(folder, header, order=slice(None)):
    write_groups(folder)
    scans = filtered_scans(regions=len(header))
    for name, series in scans.items():
        save_text(folder / "data" / f"{name}.tsv", series[:, order], header=header[order])
    return scans


@pytest.mark.parametrize("atlas", [None, "aal"])
@pytest.mark.parametrize("heading", ["ROI_{}", "X{}", "{}"])
def test_aals_codes_as_headings(tmp_path, heading, atlas):
    scans = write_headed(tmp_path, list(map(heading.format, AAL["code"])), slice(None, None, -1))
    source = source_in(tmp_path, atlas=atlas, orientation="regions_in_columns")
    assert source.regions.equals(AAL.drop(columns="code"))
    np.testing.assert_array_equal(source.scans["01"].series, scans["01"])
    assert len(source_in(tmp_path, atlas=atlas, regions="Vermis*").regions) == 8


def test_a_repeated_name_is_known_by_its_place(tmp_path):
    write_headed(tmp_path, ["Precentral", "Precentral", *AAL["name"][2:]])
    assert source_in(tmp_path).regions.equals(AAL.drop(columns="code"))


@pytest.mark.parametrize(
    ("header", "names", "regions", "cause"),
    [
        (list("ABCDE"), list("BACDX"), None, "no single match for E"),
        (["0", "1", "2", "3", "4"], list("ABCD"), "1-3", "has 4 regions, but the scans have 5"),
        (["0", "1", "2", "3", "4"], list("ABCDEF"), "1-5", "has 6 regions, but the scans have 5"),
    ],
)
def test_a_list_that_does_not_fit_stops_the_run(tmp_path, header, names, regions, cause):
    write_headed(tmp_path, header)
    atlas = str(write(tmp_path / "names.txt", "\n".join(names)))
    assert cause in refusal(
        tmp_path, atlas=atlas, regions=regions, orientation="regions_in_columns"
    )
