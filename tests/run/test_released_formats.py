"""Runs, and copies of the notebooks, that were made by each release."""

import io
import json
import subprocess
import tarfile

import pandas as pd
import pytest

import hodfc_utils as hodfc
from tests.conftest import skip_or_fail
from tests.edits import edit_steps
from tests.run.commands import ROOT, call, contents, papermill, rerun_steps, write_study

pytestmark = pytest.mark.xdist_group("released formats")
# By format: the commit, and the module of its command line.
RELEASES = {1: ("954b88f", "running.cli"), 2: ("67719fc", "run.cli")}
COMMAND = ("run", "study.yml", "--out", "run", "--until", "07")


def checked_out(version, folder):
    command = ["git", "archive", RELEASES[version][0]]
    archive = subprocess.run(command, cwd=ROOT, capture_output=True, check=False)
    if archive.returncode:
        skip_or_fail("the release is not in this checkout's history")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return folder


@pytest.fixture(params=RELEASES)
def version(request):
    return request.param


@pytest.fixture
def release(version, tmp_path_factory):
    return checked_out(version, tmp_path_factory.mktemp("release"))


def test_an_old_run_is_read_whole_and_carried_on(version, release, tmp_path):
    # One site and no covariates, so that the defaults that have changed since do not apply.
    write_study(tmp_path, covariates=[], group_names=["Ill", "Well"])
    people = pd.read_csv(tmp_path / "people.csv")
    people.drop(columns="site").to_csv(tmp_path / "people.csv", index=False)
    main = f"import sys; from hodfc_utils.{RELEASES[version][1]} import main; sys.exit(main())"
    call("python", "-c", main, *COMMAND, cwd=tmp_path, PYTHONPATH=str(release))
    run = tmp_path / "run"
    before, old = contents(run), pd.read_csv(run / "tables/classification.csv")
    assert json.loads(before["run.json"])["format_version"] == version

    results = hodfc.Results(run)
    assert results.tables == sorted(path.stem for path in run.glob("tables/*.csv"))
    assert len(results.figures) == len(list(run.glob("figures/*.png"))) > 15
    pd.testing.assert_frame_equal(results.table("classification"), old)
    assert results.parameters["group_names"] == ["Ill", "Well"]
    collected = pd.read_csv(io.StringIO(call("hodfc", "collect", "run", cwd=tmp_path)))
    pd.testing.assert_frame_equal(collected.drop(columns="run"), old)
    assert contents(run) == before

    # The released 10a, saved as a user's own method, needs the windows of the old run.
    mine = tmp_path / "notebooks/10z_mine.ipynb"
    text = (checked_out(2, release / "2") / "notebooks/10a_regional_hodfc.ipynb").read_text("utf-8")
    mine.parent.mkdir()
    text = text.replace('\\"10a\\"', '\\"10z\\"').replace("on_request=True", "on_request=False")
    mine.write_text(text.replace('\\"regional_hodfc\\"', '\\"mine\\"'), encoding="utf-8")
    for notebook in (ROOT / "notebooks/10_baseline_hodfcn_tsv.ipynb", mine):
        papermill(tmp_path, notebook)
    assert "predictions_mine" in hodfc.Results(run).tables
    assert set(hodfc.Results(run).tables) > set(results.tables)
    assert "fig11_" in results.report.read_text(encoding="utf-8")

    edit_steps(edited := tmp_path / "edited", "relief")
    arguments = "-p", "run_dir", run, "-p", "n_repeats", 2
    refusal = papermill(edited, edited / "notebooks/07_classification.ipynb", *arguments, status=1)
    assert "05_threshold_search has been edited since it ran" in refusal

    assert len(rerun_steps(call("hodfc", *COMMAND, cwd=tmp_path))) == 8
    new = hodfc.Results(run).table("classification")
    published = old["protocol"] == "paper"  # The nested rows now have their cut moved.
    pd.testing.assert_frame_equal(new[old.columns][published], old[published], atol=0.005)


def test_old_notebooks_are_refused_and_refreshed_with_the_edits_kept(release):
    edited = (release / "notebooks/02_losfc.ipynb").read_bytes()
    (release / "notebooks/notes.ipynb").write_text("mine")
    (line,) = call("hodfc", "params", cwd=release / "docs", status=2).splitlines()
    assert "hodfc init --refresh" in line
    assert line in call("hodfc", "run", cwd=release / "docs", status=2)
    call("hodfc", "init", "--refresh", release, cwd=release / "docs")
    assert (release / "notebooks/old-1/02_losfc.ipynb").read_bytes() == edited
    assert (release / "notebooks/notes.ipynb").read_text() == "mine"
    assert "window_s" in call("hodfc", "params", cwd=release / "docs")
