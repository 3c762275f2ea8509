"""The participants table, as people save it."""

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hodfc_utils.cohort.formats.cells import read_text
from hodfc_utils.cohort.formats.numerals import to_numbers
from hodfc_utils.errors import InputError
from tests.cohort.layouts import column, filtered_scans, refusal, source_in, write, write_plain

CLEAN = """\
participant_id,group,age,sex,site,TR,MMSE
01,MCI,71.5,M,Zürich,2.0,27
02,CN,68.25,F,Genève,2.0,29.5
03,MCI,80,F,Zürich,2.0,
10,CN,75.5,M,Genève,2.0,30
"""
HEADER, *ROWS = CLEAN.splitlines()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cohort")
    write_plain(folder / "data", filtered_scans(["01", "02", "03", "10"]))
    return folder


def assert_as_clean(source):
    people = source.people
    assert people["file"].tolist() == ["01.txt", "02.txt", "03.txt", "10.txt"]
    assert people["group"].tolist() == ["patient", "control"] * 2
    assert people["age"].tolist() == [71.5, 68.25, 80, 75.5]
    assert people["sex"].tolist() == ["male", "female", "female", "male"]
    assert people["site"].str.title().tolist() == ["Zürich", "Genève"] * 2
    assert source.extras.fillna(0).to_numpy().tolist() == [[27], [29.5], [0], [30]]
    assert [scan.tr for scan in source.scans.values()] == [2] * 4


@given(
    marks=st.sampled_from([",.", ";,", ";.", "\t.", "\t,", "|."]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    newline=st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    cell=st.sampled_from(["{}", '"{}"', " {} ", "{}\xa0"]),
    title=st.sampled_from([[], ["Memory clinic, 2012; draft", ""], ["sep=;"], ["ID", "# a, b"]]),
    footer=st.sampled_from([[], ["Total"], ["Exported on 2 May"], [HEADER]]),
    case=st.sampled_from([str, str.upper, str.lower]),
    spelling=st.sampled_from(["{}", "{:04d}", "sub-{:02d}", "{}.0"]),
    order=st.permutations(ROWS),
)
def test_every_way_of_saving_gives_the_clean_result(
    folder, marks, encoding, newline, cell, title, footer, case, spelling, order
):
    delimiter, decimal = marks
    rows = [spelling.format(int(row[:2])) + row[2:] for row in order]
    lines = [
        delimiter.join(cell.format(text.replace(".", decimal)) for text in line.split(","))
        for line in [HEADER, *rows, ",,,,,,", *footer]
    ]
    write(folder / "groups.csv", case(newline.join([*title, *lines])), encoding)
    assert_as_clean(source_in(folder, tr=None))


@pytest.mark.parametrize(
    "text",
    [
        "编号,组别,性别,备注\n1,患者,男,好，很好\n2,对照,女,\n3,患者,女,王喆\n10,对照,男,\n",
        "id,group,sex\n1,MCI,男\n2,CN,女\n3,MCI,女\n10,CN,男\n",
    ],
)
@pytest.mark.parametrize("encoding", ["gbk", "utf-8"])
def test_chinese_tables(folder, text, encoding):
    write(folder / "groups.csv", text, encoding)
    people = source_in(folder).people
    assert people["group"].tolist() == ["patient", "control"] * 2
    assert people["sex"].tolist() == ["male", "female", "female", "male"]


def test_a_workbook_with_a_cover_sheet_a_title_and_merged_groups(folder):
    book = openpyxl.Workbook()
    book.active.append(["About this study"])
    sheet = book.create_sheet()
    sheet.append(["Participants"])
    sheet.append([None, "Subject ID", "Diagnosis", "Age (years)", "Gender", "Centre", "MMSE"])
    sheet.append([None, 1, "MCI", 71.5, "male", "Zürich", 27])
    sheet.append([None, "03", None, "80 y", "female", "zürich"])
    sheet.append([])
    sheet.append([None, 2.0, "CN", "68,25", "F", "Genève", 29.5])
    sheet.append([None, "sub-10", "cn ", 75.5, "M", "Genève", 30])
    sheet.merge_cells("C3:C4")
    book.save(folder / "groups.xlsx")
    assert_as_clean(source_in(folder, participants=[str(folder / "groups.xlsx")]))


def test_several_tables_stack_and_join(folder):
    table = pd.read_csv(write(folder / "groups.csv", CLEAN))
    paths = [str(folder / name) for name in ("mci.csv", "cn.xls", "scores.csv")]
    table.drop(columns="MMSE")[::2].to_csv(paths[0], index=False)
    table.drop(columns="MMSE")[1::2].to_csv(paths[1], index=False, sep="\t")
    write(folder / "scores.csv", "PTID,MMSE\nsub-001,27\nsub-002,29.5\nsub-010,30\n")
    assert_as_clean(source_in(folder, participants=paths))


def test_unusual_columns_can_be_named(folder):
    write(folder / "groups.csv", CLEAN.replace(HEADER, "Code,Arm,age,sex,Town,Rep,MMSE"))
    assert "id_column" in refusal(folder)
    assert "group_column" in refusal(folder, id_column="code")
    assert "Did you mean 'Arm'" in refusal(folder, id_column="code", group_column="arms")
    names = {"id_column": "code", "group_column": "arm", "site_column": "town", "tr_column": "rep"}
    assert_as_clean(source_in(folder, tr=None, **names))


@pytest.mark.parametrize("codes", [("0", "1"), ("1", "2"), ("2.0", "1.0"), ("A", "B")])
def test_codes_are_never_guessed(folder, codes):
    write(folder / "groups.csv", CLEAN.replace("MCI", codes[0]).replace("CN", codes[1]))
    assert "Say which labels are which" in refusal(folder)
    assert_as_clean(source_in(folder, patients=codes[0][0]))


def test_sex_codes_are_kept_but_not_interpreted(folder):
    write(folder / "groups.csv", CLEAN.replace(",M,", ",1,").replace(",F,", ",2,"))
    source = source_in(folder)
    assert set(source.people["sex"]) == {""}
    assert source.extras["sex_code"].tolist() == [1, 2, 2, 1]


def test_sites_picks_people(folder):
    write(folder / "groups.csv", CLEAN)
    assert column(source_in(folder, sites="zürich").people, "reason")["02"] == "other site"
    assert "Did you mean 'Zürich'" in refusal(folder, sites="Zurich")


@pytest.mark.parametrize(
    ("text", "settings", "expected"),
    [
        (CLEAN + "01,CN\n", {}, "disagree on the group (MCI on line 2, CN on line 6)"),
        (CLEAN.replace("03,MCI", "03,MIC"), {}, "CN (2), MCI (1), MIC (1)"),
        (CLEAN, {"patients": "MIC"}, "Did you mean 'MCI'"),
        (CLEAN, {"patients": "MCI, CN", "controls": "CN"}, "in both"),
        (CLEAN.replace("71.5", "71,5"), {}, "line 2 has 8 cells under 7 headings"),
        (CLEAN.replace("71.5", '"71.5'), {}, "line 2 opens a quote"),
        (CLEAN.replace("sex", "Group"), {}, "could each give the group"),
        ("\n".join(ROWS), {}, "has no header"),
        ("", {}, "is empty"),
        ("PK\x03\x04 cut short", {}, "cannot be read as an Excel workbook"),
        ("id,group\n100,MCI\n200,CN\n", {}, "No file has an id of the table"),
        (CLEAN, {"participants": "nowhere.csv"}, "no such file"),
    ],
)
def test_what_is_unclear_is_named(folder, text, settings, expected):
    write(folder / "groups.csv", text)
    assert expected in refusal(folder, **settings)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "1,234"], [1234.5, 1234]),
        (["1.234,5", "1.234"], [1234.5, 1234]),
        (["0,123", "1,234", "7"], [0.123, 1.234, 7]),
        (["1 234,5", "−2", "1,5e-3"], [1234.5, -2, 0.0015]),
    ],
)
def test_decimal_and_thousands_marks(cells, values):
    assert to_numbers(cells).tolist() == values


def test_a_comma_that_could_be_either_mark():
    with pytest.raises(InputError, match="decimals or thousands"):
        to_numbers(["1,234", "987"])


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("participant_id,group", "Subject No.,Label"),
        "\n".join([HEADER, *(row.replace(",", ".txt,", 1) for row in ROWS)]),
    ],
    ids=["headings with a space", "file names as ids"],
)
def test_ids_as_people_write_them(folder, text):
    write(folder / "groups.csv", text)
    assert_as_clean(source_in(folder))


def test_two_columns_of_ids_that_both_fit_the_files(folder):
    write(folder / "groups.csv", "Subject,ID,Group\n1,10,CN\n2,03,MCI\n3,02,CN\n4,01,MCI\n")
    assert "Name the right one with id_column" in refusal(folder)
    assert column(source_in(folder, id_column="ID").people, "group")["01"] == "patient"
    write(folder / "groups.csv", "ID,Subject,Group\n1,10,CN\n2,03,MCI\n3,02,CN\n4,01,MCI\n")
    assert column(source_in(folder).people, "group")["01"] == "patient"


def test_a_label_that_was_decoded_wrongly_is_never_just_left_out(folder):
    write(folder / "groups.csv", "id,group\n01,MCI\n02,CN\n03,MCI\n10,T閙\n")
    assert "CSV UTF-8" in refusal(folder, patients="MCI", controls="[CN, Tém]")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((f"id,site\n01,{word}\n", "cp1252") for word in ("São Paulo", "Âge", "Zürich", "µg")),
        *((f"id,site\n01,{word}\n", "utf-8") for word in ("décédé", "Côté", "m²")),
        ("id,site\n01,宣武医院\n", "gbk"),
        ("编号,姓名,组别\n1,喆,患者\n2,某,对照\n3,某,患者\n4,某,对照\n", "gbk"),
    ],
)
def test_a_word_or_two_outside_ascii_is_read_as_written(tmp_path, text, encoding):
    (tmp_path / "table.csv").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "table.csv") == text
