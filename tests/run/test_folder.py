import itertools
import json
import os
from pathlib import Path

import pytest

from hodfc_utils.errors import InputError
from hodfc_utils.run.folder import Record, RunFolder
from hodfc_utils.storage import atomic_write
from tests.run.commands import contents


@pytest.mark.parametrize("mine", ["notebooks/02_losfc.ipynb", "report.html", "run.json"])
def test_a_folder_with_someones_own_files_in_our_places_is_refused(tmp_path, mine):
    (tmp_path / mine).parent.mkdir(exist_ok=True)
    (tmp_path / mine).write_text("{}")
    with pytest.raises(InputError, match="folder"):
        RunFolder(tmp_path).create()
    assert contents(tmp_path) == {mine: b"{}"}


def test_a_file_that_a_user_put_in_a_run_is_not_replaced(tmp_path):
    RunFolder(tmp_path).create()
    (tmp_path / "report.html").write_text("mine")
    with (
        pytest.raises(InputError, match="not written by hodfc"),
        RunFolder(tmp_path).changing({"report.html": b""}, "01"),
    ):
        pass


@pytest.mark.parametrize(
    "name", ["../mine", "tables/../../mine", "/mine", "tables/..\\..\\mine", "mine"]
)
def test_a_received_run_cannot_name_files_outside_itself(tmp_path, name):
    (tmp_path / "run.json").write_text(json.dumps({"format_version": 1, "files": {name: "01"}}))
    with pytest.raises(InputError, match="damaged"):
        RunFolder(tmp_path).replace_step("01", None, {})


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    (tmp_path / "run.json").write_text('{"format_version": 99}')
    with pytest.raises(InputError, match="newer hodfc"):
        RunFolder(tmp_path).read()


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "table").write_text("old")
    with pytest.raises(ZeroDivisionError), atomic_write(tmp_path / "table") as stream:
        stream.write(b"new")
        raise ZeroDivisionError
    assert contents(tmp_path) == {"table": b"old"}


@pytest.mark.parametrize("survives", range(8))
def test_a_step_is_replaced_whole_or_not_at_all_wherever_it_is_cut_short(
    tmp_path, monkeypatch, survives
):
    def save(version, *names):
        record = Record(parameters={"version": version}, versions={})
        folder.replace_step("02", record, dict.fromkeys(names, version.encode()))

    def dying(operation):
        def until_the_end(*args, **kwargs):
            if next(count) >= survives:
                raise KeyboardInterrupt
            return operation(*args, **kwargs)

        return until_the_end

    folder, count = RunFolder(tmp_path), itertools.count()
    folder.create()
    save("old", "tables/a", "tables/gone")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        for name in ("write_bytes", "replace", "unlink"):
            patch.setattr(Path, name, dying(getattr(Path, name)))
        save("new", "tables/a", "tables/b")
    version = folder.read().steps["02"].parameters["version"]
    assert version == ("new" if survives >= 3 else "old")
    names = ["a", "b" if version == "new" else "gone"]
    assert contents(tmp_path / "tables") == dict.fromkeys(names, version.encode())


def test_a_workbook_that_is_open_is_said_to_be_old_and_is_replaced_next_time(tmp_path, monkeypatch):
    def write(content):
        with folder.changing({"tables.xlsx": content, "report.html": content}, "runner"):
            pass

    def replace_as_windows_does(path, target):
        if target.name == "tables.xlsx":
            raise PermissionError
        return os.replace(path, target)  # noqa: PTH105

    (folder := RunFolder(tmp_path)).create()
    write(b"old")
    with (tmp_path / "tables.xlsx").open("rb"), monkeypatch.context() as patch:
        if os.name != "nt":
            patch.setattr(Path, "replace", replace_as_windows_does)
        write(b"new")
        assert set(folder.read().files) == {"tables.xlsx", "report.html"}
    assert [contents(tmp_path)[name] for name in ("tables.xlsx", "report.html")] == [b"old", b"new"]
    assert [words[:26] for words in folder.out_of_date()] == ["tables.xlsx is out of date"]
    write(b"newer")
    assert (contents(tmp_path)["tables.xlsx"], folder.out_of_date()) == (b"newer", [])
