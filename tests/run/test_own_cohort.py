"""Every notebook on a user's cohort: several sites, a covariate, odd labels, no coordinates."""

import io
import shutil

import pandas as pd
import pytest
from openpyxl import load_workbook

import hodfc_utils as hodfc
from hodfc_utils.report import Question
from tests.run.commands import (
    ODD_ID,
    ODD_NAMES,
    call,
    contents,
    rerun_steps,
    write_method,
    write_study,
)
from tests.verdicts import prose_of

pytestmark = pytest.mark.xdist_group("own cohort")


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("own") / "a {study} 研究"
    looks = {"group_names": ODD_NAMES, "report_ids": True, "figure_formats": ["png"]}
    write_study(home, covariates=["Age"], cv="site", others="AD", family_column="kin", **looks)
    write_method(home)
    inputs = contents(home)
    call("hodfc", "run", home / "study.yml", "--out", home / "run", cwd=home)
    assert inputs.items() <= contents(home).items()
    return home


def run_copy(home, name, *arguments, status=0, **variables):
    shutil.copytree(home / "run", home / name)
    command = ("run", "study.yml", "--out", name, *arguments)
    return call("hodfc", *command, cwd=home, status=status, **variables)


def test_users_text_stays_text(home):
    page = (home / "run/report.html").read_text(encoding="utf-8")
    assert "<script" not in page
    assert "<b>MCI" not in page
    assert "=1+&lt;script&gt;" in page
    assert f"'{ODD_ID}" in set(pd.read_csv(home / "run/tables/subjects.csv")["participant_id"])
    cells = [
        cell for sheet in load_workbook(home / "run/tables.xlsx") for row in sheet for cell in row
    ]
    assert {cell.data_type for cell in cells if cell.value in (*ODD_NAMES, "@C")} == {"s"}
    assert r"\input{x}" not in (home / "run/tables/paper_comparison.tex").read_text(
        encoding="utf-8"
    )


def test_the_report_says_what_could_not_be_checked_and_only_what_ran(home):
    prose = prose_of(home / "run", Question.STATES, Question.SCORES, Question.CHANGE)
    assert "Relatives, and scans that resembled each other" in prose
    assert "could be due to sex or head motion" in prose
    page = (home / "run/report.html").read_text(encoding="utf-8")
    for words in ("no verdict", "Motion was not checked", "holding out each site", "as supplied"):
        assert words in page
    assert "regressed out" not in page


def test_each_site_is_one_fold(home):
    tables = (pd.read_csv(home / f"run/tables/{name}.csv") for name in ("predictions", "subjects"))
    rows = pd.merge(*tables, on="participant_id")
    assert len(rows.groupby(["site", "fold"])) == rows["fold"].nunique() == 3


def test_restyling_computes_nothing_and_the_report_can_leave_out_ids(home, cluster):
    (home / "big.mplstyle").write_text("figure.figsize: 9, 3.5\nfont.size: 11")
    style = ("-p", "style", "big.mplstyle", "-p", "group_names", "[A, B]")
    # Every fold, shuffle and surrogate that was computed would be a task of this cluster.
    style += ("-p", "figure_formats", "[svg, tiff]", "--scheduler", cluster[0])
    output = run_copy(home, "restyled", *style, "-p", "report_ids", "false")
    assert len(rerun_steps(output)) == 21
    for executed in (home / "restyled/notebooks").iterdir():
        assert "computed every time" not in executed.read_text(encoding="utf-8")
    assert not cluster[1].run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)
    before, after = (contents(home / name) for name in ("run", "restyled"))
    # A computation that is made again replaces its entry, which then has a new time.
    cached = [
        {p.name: p.stat().st_mtime_ns for p in (home / name / "cache").iterdir()}
        for name in ("run", "restyled")
    ]
    assert cached[0] == cached[1] != {}
    assert after["tables/classification.csv"] == before["tables/classification.csv"]
    assert after["figures/fig09_group_hodfc.png"] != before["figures/fig09_group_hodfc.png"]
    kinds = {name.rpartition(".")[2] for name in after if name.startswith("figures/fig09")}
    assert kinds == {"png", "svg", "tiff"}
    assert b">Window</text>" in after["figures/fig09_group_hodfc.svg"], "text stays text"
    assert b"alert(1)" not in after["report.html"]
    assert b"person0" not in after["report.html"]


def test_a_copy_reuses_its_steps_hides_stale_ones_and_is_collected(home):
    output = run_copy(home, "other", "-p", "seed", "1", "--until", "07")
    assert rerun_steps(output) == ["06", "07"]
    page = (home / "other/report.html").read_text(encoding="utf-8")
    assert "fig11_" in page
    assert "fig15_" not in page
    assert "out of date: 08_baseline_glasso" in page
    table = pd.read_csv(io.StringIO(call("hodfc", "collect", "run", "other", cwd=home)))
    assert list(table)[:3] == ["run", "seed", "method"]
    assert table.groupby("seed").size().to_dict() == {0: 18, 1: 6}


def test_a_users_method_gets_all_that_ours_get(home):
    results = hodfc.Results(home / "run")
    for name in ("comparison", "paired_differences", "chance", "added_value", "decision_relations"):
        assert {"mine", "glasso", "rare"} & set(results.table(name)["method"]) == {"mine", "glasso"}
    ours, mine = (results.table(f"predictions_{name}") for name in ("glasso", "mine"))
    assert ours[["participant_id", "fold"]].equals(mine[["participant_id", "fold"]])
    page = results.report.read_text(encoding="utf-8")
    assert "My &lt;i&gt;measure" in page
    assert "Mine picks regions." in page[page.index('id="methods"') :]


def test_editing_or_removing_a_method_reaches_the_comparison(home):
    project = home / "project"
    shutil.copytree(home / "run", project / "run")
    notebook = write_method(project)
    command = ("hodfc", "run", home / "study.yml", "--out", "run", "--until", "11")

    def scores():
        return hodfc.Results(project / "run").table("comparison").set_index("method")["auc"]

    before = scores()
    notebook.write_text(notebook.read_text().replace("regions.", "parcels."))
    assert rerun_steps(call(*command, cwd=project)) == ["10z"]
    notebook.with_name("measures.py").write_text("def change(scan):\n    return scan[9]\n")
    assert rerun_steps(call(*command, cwd=project)) == ["10z", "11"]
    assert list(before.index[before != scores()]) == ["mine", "mine"]
    assert "chance" not in hodfc.Results(project / "run").tables
    notebook.rename(notebook.with_stem("draft"))
    (project / "run").rename(elsewhere := home.parent / "run")
    assert rerun_steps(call(*command, cwd=home.parent)) == ["11"]
    assert "predictions_mine" not in hodfc.Results(elsewhere).tables
    assert "measure&lt;" not in (elsewhere / "report.html").read_text(encoding="utf-8")
    assert (elsewhere / "notebooks/10z_mine.ipynb").is_file()


def test_a_cluster_writes_the_same_tables(home, cluster):
    shutil.copytree(
        home / "run",
        home / "dask",
        ignore=shutil.ignore_patterns("cache", "0[67]*.ipynb", "10z*.ipynb"),
    )
    arguments = ("--out", "dask", "--until", "10z", "--scheduler", cluster[0])
    assert rerun_steps(call("hodfc", "run", "study.yml", *arguments, cwd=home)) == [
        "06",
        "07",
        "10z",
    ]
    assert contents(home / "dask/tables") == contents(home / "run/tables")
    assert cluster[1].run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks) > 19


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["-p", "window_s", "900"], "longer than the shortest scan"),
        (["-p", "cv", "stratified", "-p", "n_folds", "19"], "too small for 19 folds"),
        (["-p", "covariates", "agee"], "Did you mean 'age'?"),
        (["-p", "test_sites", "E"], "the sites are @C, A, B, D"),
        (["-p", "style", "gglpot"], "Did you mean 'ggplot'?"),
        (["-p", "feature_fraction", "0.01"], "Raise feature_fraction"),
    ],
)
def test_bad_input_is_told_plainly_and_costs_no_result(home, arguments, words):
    before = contents(home / "run")
    output = call("hodfc", "run", "study.yml", "--out", "run", *arguments, cwd=home, status=2)
    assert words in output
    assert "Traceback" not in output
    assert contents(home / "run") == before
