"""A user's own method, written, renamed and deleted in a live kernel."""

import shutil
from contextlib import closing

import pytest

import hodfc_utils as hodfc
from hodfc_utils.run.project import packaged
from hodfc_utils.user_code import PACKAGE
from tests.edits import edit_steps, replace_in
from tests.run.commands import call, write_method, write_study
from tests.run.lab import Tab

pytestmark = pytest.mark.xdist_group("live methods")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """It was run in a clone, where a user's notebook lies among the packaged ones."""
    home = edit_steps(tmp_path_factory.mktemp("methods"))
    shutil.copytree(PACKAGE, home / "hodfc_utils")
    write_study(home, figure_formats=["png"], n_repeats=1, n_permutations=2)
    write_method(home)
    command = "run", "study.yml", "--out", "run", "--until", "11"
    call("hodfc", *command, cwd=home, PYTHONPATH=str(home))
    return home


@pytest.fixture
def project(study, tmp_path):
    for name in ("run", "notebooks"):
        shutil.copytree(study / name, tmp_path / name)
    return tmp_path


@pytest.fixture
def tab(project):
    with closing(Tab(project, "00")) as tab:
        tab.run("import sys; sys.path.append('notebooks')")
        yield tab


def run_all(tab, number):
    tab.load(number, run_dir="run")
    return tab.run_all()


def own_methods(project):
    rows = hodfc.Results(project / "run").table("comparison")
    return set(rows["method"]) - {name for each in packaged().values() for name in each.methods}


def test_a_method_that_is_edited_renamed_and_deleted(project, tab):
    replace_in(project, "10z", "run.finish()", "run.save_csv('extra', run.windows)\nrun.finish()")
    assert "10z_mine has been edited since it ran" in " ".join(run_all(tab, "11"))
    assert own_methods(project) == {"mine"}, "Results shows what was recorded"
    assert not run_all(tab, "10z")
    assert "extra" in hodfc.Results(project / "run").tables

    tab.cells[3] = tab.cells[3].replace("'mine'", "'ours'")
    assert "Save the notebook" in tab.run(3)
    replace_in(project, "10z", "'mine'", "'ours'")
    assert "mine was added, but is no longer" in tab.run_all(start=3)[-1]
    replace_in(project, "10z", "run.save_csv('extra', run.windows)\n", "")
    assert not run_all(tab, "10z") + run_all(tab, "11")
    assert own_methods(project) == {"ours"}
    assert not {"extra", "predictions_mine"} & set(hodfc.Results(project / "run").tables)

    (project / "notebooks/10z_mine.ipynb").unlink()
    assert not run_all(tab, "11")
    assert own_methods(project) == set()
    assert "measure&lt;" not in (project / "run/report.html").read_text(encoding="utf-8")


def test_a_parameter_of_ones_own_is_never_misrecorded(tab):
    assert not run_all(tab, "10z")
    assert not tab.run("n_best = 5")
    assert "n_best has been given another value" in tab.run_all(start=1)[-1]


def test_a_function_that_reads_the_run_is_not_answered_from_an_old_cache(project, tab):
    cell = "assert run.cached(lambda: run.load('hodfc')).sum() == run.load('hodfc').sum()"
    assert not run_all(tab, "10z")
    assert not tab.run(cell)
    replace_in(project, "04", "np.corrcoef(losfc[:, kept])", "np.corrcoef(losfc[:, kept]) ** 2")
    assert not tab.run("hodfc.catch_up('05', 'run')")
    assert "05_threshold_search" in " ".join(run_all(tab, "10z"))
    assert not tab.run(cell)


def test_each_slip_in_copying_10a_names_its_remedy(project, tab):
    def error():
        return tab.run(0) + tab.run(1)

    tab.load("10a", run_dir="run")
    tab.cells[1] = tab.cells[1].replace('"10a"', '"10y"')
    assert "Save this one under a name such as" in error()
    shutil.copy(
        project / "notebooks/10a_regional_hodfc.ipynb", project / "notebooks/10y_copy.ipynb"
    )
    assert "save the notebook" in error()
    replace_in(project, "10y", '"10a"', '"10y"')
    assert "Rename yours, and save" in error()
    replace_in(project, "10y", '"regional_hodfc"', '"copy"')
    assert "delete on_request=True here and save" in error()
    replace_in(project, "10y", "on_request=True,", "")
    assert not run_all(tab, "10y")
