"""Whatever stops a run, nothing torn or stale is used, and the same command finishes it."""

import shutil
import signal
import sys
import time
from contextlib import suppress

import numpy as np
import psutil
import pytest

from hodfc_utils.run.folder import RunFolder
from hodfc_utils.run.status import Status
from tests.run.commands import call, contents, papermill, rerun_steps, start, write_study

pytestmark = pytest.mark.xdist_group("faults")
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")
COMMAND = ("hodfc", "run", "study.yml", "--out", "run", "--until", "02")


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    home = tmp_path_factory.mktemp("faults")
    write_study(home)
    call(*COMMAND, cwd=home)
    shutil.copytree(home / "run", home / "expected")
    return home


@pytest.fixture
def home(finished):
    shutil.rmtree(finished / "run")
    shutil.copytree(finished / "expected", finished / "run")
    return finished


def current(home):
    return list(Status(RunFolder(home / "run")).current())


def start_and_wait_for_step_02(home):
    process = start(*COMMAND, "-p", "window_s", "60", cwd=home)
    while not process.stdout.readline().startswith("01_"):
        assert process.poll() is None
    # It then takes seconds to draw its figures.
    while not (kernels := [c for c in psutil.Process(process.pid).children() if is_kernel(c)]):
        time.sleep(0.01)
    time.sleep(0.5)
    return process, kernels


def is_kernel(process):
    return "ipykernel_launcher" in process.cmdline()


def assert_the_old_results_stand(home):
    assert current(home) == ["00", "01", "02"]
    assert contents(home / "run") == contents(home / "expected")


def assert_the_same_command_finishes(home):
    assert_the_old_results_stand(home)
    assert rerun_steps(call(*COMMAND, "-p", "window_s", "60", cwd=home)) == ["02"]
    assert np.load(home / "run/arrays/02_losfc.npy").shape[1] == 12


def test_a_killed_run(home):
    process, kernels = start_and_wait_for_step_02(home)
    for each in (process, *kernels):
        each.kill()
    process.communicate()
    assert_the_same_command_finishes(home)


def test_a_kernel_that_dies_stops_the_run_with_a_plain_message(home):
    process, (kernel,) = start_and_wait_for_step_02(home)
    kernel.kill()
    output = process.communicate(timeout=60)[0]
    assert (process.returncode, "kernel was killed" in output) == (2, True), output
    assert_the_old_results_stand(home)


@posix_only
def test_ctrl_c_leaves_no_kernel(home):
    # A shell's background jobs ignore Ctrl-C, and would pass that on to the run.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    process, kernels = start_and_wait_for_step_02(home)
    process.send_signal(signal.SIGINT)
    output = process.communicate(timeout=60)[0]
    assert (process.returncode, output.splitlines()[-1][:11]) == (130, "Interrupted")
    assert "Traceback" not in output
    assert kernels
    for kernel in kernels:
        with suppress(psutil.NoSuchProcess):
            assert kernel.status() == psutil.STATUS_ZOMBIE
    assert_the_old_results_stand(home)


@posix_only
def test_a_disk_that_takes_no_more(home):
    process = start(*COMMAND, "-p", "window_s", "60", cwd=home)
    psutil.Process(process.pid).rlimit(psutil.RLIMIT_FSIZE, (100_000, 100_000))
    output = process.communicate(timeout=300)[0]
    assert (process.returncode, output.splitlines()[-1][:8]) == (2, "Stopped:"), output
    assert_the_same_command_finishes(home)


def test_a_second_run_in_one_folder_is_turned_away(home):
    with RunFolder(home / "run").alone():
        assert "Another run is working" in call(*COMMAND, cwd=home, status=2)


def test_a_changed_output_makes_its_step_and_those_that_read_it_stale(home):
    (home / "run/arrays/01_cohort.npz").write_bytes(b"torn")
    assert current(home) == ["00"]


def test_an_edited_or_added_input_makes_the_run_stale_but_a_touched_one_does_not(home):
    scan = home / "scans/person003.txt"
    original = scan.read_bytes()
    np.savetxt(scan, np.loadtxt(scan)[::-1])
    assert current(home) == ["00"]
    scan.write_bytes(original)
    assert current(home) == ["00", "01", "02"]
    (home / "scans/new.txt").touch()
    assert current(home) == ["00"]
    (home / "scans/new.txt").unlink()


@pytest.mark.parametrize(
    ("notebook", "parameters", "words"),
    [
        ("02_losfc", ("-p", "window_s", "60"), "will not overwrite a study"),
        ("02_losfc", ("-p", "windw_s", "60"), "Did you mean 'window_s'?"),
        ("04_hodfc", (), "Run 03_feature_selection.ipynb"),
    ],
)
def test_a_notebook_by_hand_refuses_and_changes_nothing(home, notebook, parameters, words):
    assert words in papermill(home, notebook, *parameters, status=1)
    assert contents(home / "run") == contents(home / "expected")


def test_plain_papermill_carries_a_run_on_and_keeps_the_users_own_files(home):
    (home / "run/figures/mine.png").write_text("mine")
    papermill(home, "03_feature_selection", "-p", "feature_fraction", "0.5", status=0)
    assert "keeps 33 of 66" in (home / "run/report.html").read_text(encoding="utf-8")
    call(*COMMAND, "-p", "step_s", "15", cwd=home)
    assert current(home) == ["00", "01", "02"]
    assert (home / "run/figures/mine.png").read_text() == "mine"
