"""One file of region series, in every form that it is saved in."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat

from hodfc_utils.cohort.formats.series_file import read_matrix
from hodfc_utils.cohort.read.orientation import by_labels
from hodfc_utils.errors import InputError
from tests.cohort.layouts import (
    assert_scans,
    filtered_scans,
    made,
    refusal,
    save_text,
    save_v73,
    source_in,
    write,
    write_groups,
    write_plain,
)

SERIES = filtered_scans(volumes=20, regions=12)["01"]
NAMES = [f"area_{n}" for n in range(12)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("files")


@pytest.mark.parametrize("header", [None, NAMES, range(12), range(1, 13), range(2001, 2120, 10)])
@given(
    marks=st.sampled_from([",.", ";,", "\t.", "\t,", " .", " ,"]),
    index=st.sampled_from([None, range(20), range(1, 21), np.arange(20) * 0.72, list("ab" * 10)]),
    corner=st.sampled_from([None, False, "time"]),
    title=st.sampled_from(["", "Region means, subject 1\n\n", "# made by 3dmaskave\n"]),
    end=st.sampled_from(["\n", "\r\n", "{}\n", "\n\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_text_in_any_form(folder, header, marks, index, corner, title, end, encoding):
    if corner is False and isinstance(index, np.ndarray):
        corner = None  # only R leaves the corner out, and its row names are not times
    delimiter, decimal = marks
    text = pd.DataFrame(SERIES, index, header).to_csv(
        sep=delimiter,
        decimal=decimal,
        header=header is not None,
        index=index is not None,
        index_label="time" if delimiter == " " and corner is None else corner,
        lineterminator="\n",
    )
    path = write(folder / "scan.txt", title + text.replace("\n", end.format(delimiter)), encoding)
    np.testing.assert_array_equal(read_matrix(path).values, SERIES)


@pytest.mark.parametrize("baselines", [0, 1000, 1000 * np.arange(1, 13)])
@pytest.mark.parametrize("digits", [0, 3])
def test_values_are_not_taken_for_a_header_or_an_index(folder, baselines, digits):
    series = (SERIES * 50 + baselines).round(digits)
    for values in (series, series.T):
        matrix = read_matrix(save_text(folder / "scan.txt", values))
        np.testing.assert_array_equal(matrix.values, values)


@pytest.mark.parametrize("where", [0, 12])
@pytest.mark.parametrize("names", [["time"], ["Unnamed: 0", "Time (s)"], ["subject", "volume"]])
def test_bookkeeping_columns_are_never_regions(folder, names, where):
    table = pd.DataFrame(SERIES, columns=NAMES)
    for name in names:
        table.insert(where, name, 7 if name == "subject" else 2.0 * np.arange(20))
    for saved, side in ((table, True), (table.T, False)):
        saved.to_csv(folder / "scan.csv")
        matrix = read_matrix(folder / "scan.csv")
        assert by_labels(matrix) is side
        np.testing.assert_array_equal(matrix.values, SERIES if side else SERIES.T)


@pytest.mark.parametrize(
    ("rows", "columns", "side"),
    [
        (NAMES, [f"Timepoint_{n}" for n in range(20)], False),
        (pd.RangeIndex(12, name="ROI"), None, False),
        (None, [f"V{n}" for n in range(20)], None),
        (NAMES, [f"image {n}" for n in range(20)], None),
    ],
)
def test_what_labels_say_of_the_side(folder, rows, columns, side):
    pd.DataFrame(SERIES.T, rows, columns).to_csv(folder / "scan.csv")
    assert by_labels(read_matrix(folder / "scan.csv")) is side


def test_numpy_writes_its_header_as_a_comment(folder):
    np.savetxt(folder / "scan.txt", SERIES, header=" ".join(NAMES))
    assert read_matrix(folder / "scan.txt").columns == tuple(NAMES)


@pytest.mark.parametrize("line", [0, 7])
@pytest.mark.parametrize("cell", ["#N/A", "#DIV/0!", "", "n/a"])
def test_a_missing_first_cell_is_a_gap_and_not_a_comment(folder, cell, line):
    rows = [list(map(str, row)) for row in SERIES.tolist()]
    rows[line][0] = cell
    values = read_matrix(write(folder / "scan.csv", "\n".join(map(",".join, rows)))).values
    assert values.shape == SERIES.shape
    assert np.argwhere(np.isnan(values)).tolist() == [[line, 0]]


@pytest.mark.parametrize("save", [lambda path, **arrays: savemat(path, arrays), save_v73])
def test_the_variable_of_a_mat_file(folder, save):
    path = folder / "scan.mat"
    save(path, tc=SERIES, tr=np.full((1, 1), 2.0))
    np.testing.assert_array_equal(read_matrix(path).values, SERIES)
    save(path, raw=SERIES + 1, clean=SERIES)
    with pytest.raises(InputError, match="Name one with variable"):
        read_matrix(path)
    np.testing.assert_array_equal(read_matrix(path, "clean").values, SERIES)
    save(path, everyone=np.zeros((5, 20, 12)))
    with pytest.raises(InputError, match=r"everyone \(5 × 20 × 12\)"):
        read_matrix(path)


def test_a_real_v73_file(shared):
    matrix = read_matrix(shared / "data" / "formats" / "mat_v73" / "simulation.mat")
    assert matrix.values.shape == (1040, 10)


@pytest.mark.parametrize("name", ["scan.mat", "v73.mat", "scan.npy"])
@given(share=st.floats(0, 0.95))
def test_a_binary_file_cut_short_is_the_users_to_fix(folder, name, share):
    savemat(folder / "scan.mat", {"x": SERIES}, do_compression=True)
    save_v73(folder / "v73.mat", x=SERIES)
    np.save(folder / "scan.npy", SERIES)
    content = (folder / name).read_bytes()
    (folder / name).write_bytes(content[: int(share * len(content))])
    with pytest.raises(InputError):
        read_matrix(folder / name)


@given(st.text('0123456789.,;\t -"#ea\n', max_size=120))
def test_any_text_gives_a_matrix_or_a_message(folder, text):
    try:
        assert read_matrix(write(folder / "scan.txt", text)).values.ndim == 2
    except InputError as error:
        assert str(error).endswith(".")


def test_named_rows_are_regions(tmp_path):
    scans = filtered_scans(volumes=40, regions=40)
    write_groups(tmp_path)
    for n, (name, series) in enumerate(scans.items()):
        table = pd.DataFrame(series.T, [f"area {k}" for k in range(40)])
        table[:: -1 if n == 3 else 1].to_csv(made(tmp_path / "data" / f"{name}.csv"))
    assert_scans(source_in(tmp_path), scans)


def test_other_names_are_not_matched_by_position(tmp_path):
    scans = filtered_scans()
    write_groups(tmp_path)
    write_plain(tmp_path / "data", scans)
    path = tmp_path / "data" / "03.txt"
    write(path, path.read_text().replace("area 5", "insula"))
    assert refusal(tmp_path) == "03.txt: names other regions than most scans do. It lacks area 5."
