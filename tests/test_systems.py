"""What differs between Windows, Linux and a cluster."""

import os
import shutil

import psutil
import pytest

from hodfc_utils import hashing, memory
from hodfc_utils.cohort.listing import list_files
from hodfc_utils.errors import InputError
from tests.cohort.layouts import write
from tests.run.commands import call

only_linux = pytest.mark.skipif(not psutil.LINUX, reason="these limits are Linux's")


def test_a_checkout_with_crlf_has_the_same_hash(tmp_path, monkeypatch):
    expected, copy = hashing.package_hash(), tmp_path / "copy"
    shutil.copytree(hashing.PACKAGE, copy, ignore=shutil.ignore_patterns("__pycache__"))
    for path in copy.rglob("*.py"):
        path.write_text(path.read_text("utf-8"), "utf-8", newline="\r\n")
    monkeypatch.setattr(hashing, "PACKAGE", copy)
    assert hashing.package_hash.__wrapped__() == expected
    write(copy / "errors.py", "")
    assert hashing.package_hash.__wrapped__() != expected


def test_the_system_folders_of_a_drive_are_passed_over(tmp_path):
    for folder in ("System Volume Information", "$RECYCLE.BIN", "lost+found", "scans"):
        write(tmp_path / folder / "01.txt", "")
    assert list_files(tmp_path) == [tmp_path / "scans/01.txt"]


@only_linux
def test_a_folder_whose_path_is_too_long_stops_the_reading(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ["x" * 200] * (os.pathconf(tmp_path, "PC_PATH_MAX") // 200 + 1):
        os.mkdir(name)  # noqa: PTH102
        os.chdir(name)
    with pytest.raises(InputError, match="shorter path"):
        list_files(tmp_path)


@only_linux
@pytest.mark.parametrize(
    ("line", "folder", "limit_file", "counts", "no_limit"),
    [
        ("0::/job/step", "job", "memory.max", "anon 300\nfile 600", "max"),
        ("4:memory:/job/step", "memory/job", "memory.limit_in_bytes", "total_rss 300", 2**63),
    ],
)
def test_a_cgroups_limit_counts(tmp_path, monkeypatch, line, folder, limit_file, counts, no_limit):
    for group, limit in ((tmp_path / folder, 1000), (tmp_path / folder / "step", no_limit)):
        write(group / limit_file, f"{limit}\n")
        write(group / "memory.stat", counts)
    monkeypatch.setattr(memory, "OWN_CGROUPS", write(tmp_path / "own", f"1:cpu:/\n{line}\n"))
    monkeypatch.setattr(memory, "CGROUPS", tmp_path)
    assert memory.free_memory() == 700


@only_linux
def test_a_limit_on_the_address_space_counts(tmp_path):
    code = (
        "import resource; from hodfc_utils.memory import shortage; "
        "resource.setrlimit(resource.RLIMIT_AS, (300_000_000,) * 2); "
        "print(bool(shortage(1e8)), bool(shortage(2.95e8)))"
    )
    assert call("python", "-c", code, cwd=tmp_path).split() == ["False", "True"]
