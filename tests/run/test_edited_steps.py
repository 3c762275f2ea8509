"""A step that is edited in its notebook counts everywhere, however the notebooks are run."""

import json
import shutil
from contextlib import closing
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose

import hodfc_utils as hodfc
from hodfc_utils.cohort.store import read_cohort
from hodfc_utils.report import Question
from hodfc_utils.run.project import notebooks_in
from hodfc_utils.run.step_cells import STEP_NOTEBOOKS
from hodfc_utils.user_code import PACKAGE
from tests.edits import EDITS, edit_steps, replace_in
from tests.lessons import plain_decisions, plain_features, plain_losfc, plain_method, steps_in
from tests.run.commands import call, contents, papermill, rerun_steps, write_study
from tests.run.lab import Tab
from tests.verdicts import prose_of

pytestmark = pytest.mark.xdist_group("edited steps")
FEW = {"n_repeats": 1, "n_permutations": 2, "n_folds": 3, "methods": "gnc_hodfc"}
NUMBERS = ["02", "03", "04", "05", "06", "07"]


@pytest.fixture(scope="module")
def unedited(tmp_path_factory):
    home = tmp_path_factory.mktemp("unedited")
    write_study(
        home,
        site_column="none",
        figure_formats=["png"],
        others="AD",
        sensitivity_fractions=[],
        **FEW,
    )
    call("hodfc", "run", "study.yml", "--out", "run", "--until", "07", cwd=home)
    return home


@pytest.fixture
def project(unedited, tmp_path):
    """It holds the finished run of the paper's method, with its cache."""
    shutil.copytree(unedited / "run", tmp_path / "run")
    return tmp_path


@pytest.fixture
def hodfc_run(unedited, project):
    def run(*arguments, until="07", **options):
        command = "run", unedited / "study.yml", "--out", "run", "--until", until, *arguments
        return call("hodfc", *command, cwd=project, **options)

    return run


def assert_the_edited_method_ran(project, unedited, weights=None):
    """The features, one shuffle and one fold. Returns the plain features."""
    steps, run = steps_in(notebooks_in(project / "notebooks")), project / "run"
    cohort = read_cohort(run / "arrays/01_cohort.npz")
    series, labels = [x for x in cohort.series if len(x) == 130], cohort.of("training").labels
    losfc = plain_losfc(steps, series, np.ones(30) if weights is None else weights, 10, 11)
    everyone = np.arange(len(labels))
    features = plain_method(steps, losfc, everyone, labels)[1]
    saved, before = (np.load(home / "run/arrays/05_features.npy") for home in (project, unedited))
    assert_allclose(saved, features[everyone], atol=1e-9)
    assert saved.shape != before.shape or not np.allclose(saved, before), "the edit must matter"

    shuffle = np.load(run / "arrays/06_shuffles.npy")[1]
    expected = plain_method(steps, losfc, everyone, shuffle)[1]
    assert_allclose(np.load(run / "arrays/06_shuffled_features.npy")[1], expected, atol=1e-9)

    rows = hodfc.Results(run).table("predictions").query("protocol == 'nested'")
    train, test = np.flatnonzero(rows["fold"] != 2), np.flatnonzero(rows["fold"] == 2)
    in_fold = plain_method(steps, losfc, train, labels[train])[1]
    decisions = plain_decisions(in_fold, train, labels[train], test)
    assert np.ptp(rows["decision"].iloc[test] - decisions) < 6e-3, "but for the moved cut"
    return features


@pytest.mark.parametrize("step", EDITS)
def test_each_step_under_hodfc_run(unedited, project, hodfc_run, step):
    edit_steps(project, step)
    output = hodfc_run()
    assert rerun_steps(output) == [n for n in NUMBERS if n >= STEP_NOTEBOOKS[step]]
    assert f"Edited steps: {step}." in output
    assert ("lower n_permutations" in output) == (step == "GRAPH_FEATURES")
    assert_the_edited_method_ran(project, unedited)
    record = json.loads((project / "run/run.json").read_bytes())["steps"][STEP_NOTEBOOKS[step]]
    assert EDITS[step][1] in record["edited_steps"][step]["text"]
    page = (project / "run/report.html").read_text(encoding="utf-8")
    assert f"These steps were edited: {step}." in page
    assert page.count("We edited the step") == page.count(f"We edited the step {step}") == 1


def test_all_steps_in_a_clone_and_on_dask_reach_every_notebook(
    unedited, project, hodfc_run, cluster
):
    edit_steps(project, *EDITS)
    shutil.copytree(PACKAGE, project / "hodfc_utils")
    clone = {"PYTHONPATH": str(project)}
    where = "import hodfc_utils.run.project as p; print(p.packaged_root())"
    assert call("python", "-c", where, cwd=project, **clone).strip() == str(project)
    hodfc_run("-p", "window_shape", "hamming", "--scheduler", cluster[0], until="17", **clone)
    assert cluster[1].run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)
    features = assert_the_edited_method_ran(project, unedited, np.hamming(30))

    results, steps = hodfc.Results(project / "run"), steps_in(notebooks_in(project / "notebooks"))
    cohort = read_cohort(project / "run/arrays/01_cohort.npz").of("training")
    new = plain_decisions(features, np.arange(36), cohort.labels, [36, 37])
    assert np.ptp(results.table("others")["decision"] - new) < 6e-3
    own = results.table("sensitivity").query("own")["balanced_accuracy"].item()
    assert own == pytest.approx(results.table("comparison")["balanced_accuracy"][0])

    def mean_hodfc(scans, n_windows):
        windows = plain_losfc(steps, scans, np.hamming(30), 10, n_windows)
        hodfc = np.array([steps.window_similarity(each, np.arange(66)) for each in windows])
        return hodfc[:, *np.triu_indices(n_windows, 1)].mean()

    without_ends = mean_hodfc([scan[8:-8] for scan in cohort.series], 9)
    assert results.table("dynamics")["mean_hodfc"][0] == pytest.approx(without_ends)
    kept, threshold = (
        np.load(project / f"run/arrays/{n}.npy") for n in ("03_connections", "05_threshold")
    )
    halves = [scan[part] for scan in cohort.series for part in (slice(65), slice(65, None))]
    windows = plain_losfc(steps, halves, np.hamming(30), 10, 4)
    density = [plain_features(steps.window_similarity(w, kept), threshold)[3] for w in windows]
    reliability = results.table("reliability").set_index("measure")
    assert reliability["share_complete"]["n_components"] == pytest.approx(
        np.equal(density, 1).mean()
    )

    page = results.report.read_text(encoding="utf-8")
    unasked = Question.BASELINES, Question.STATES, Question.SCORES, Question.CHANGE
    assert "not the paper's method" in prose_of(project / "run", *unasked)
    assert "11 Hamming windows" in page
    for stock in ("Pearson&#39;s weighted", "was its variance", "how much nearer", "are the nine"):
        assert stock not in page


def test_all_steps_with_papermill_alone(unedited, project):
    edit_steps(project, *EDITS)
    notebooks = notebooks_in(project / "notebooks")
    for number in NUMBERS:
        papermill(project, notebooks[number].path, *given(number))
    assert_the_edited_method_ran(project, unedited)


def of_notebook(number):
    names = {"06": ["n_permutations"], "07": ["n_repeats", "n_folds", "methods"]}.get(number, [])
    return {name: FEW[name] for name in names}


def given(number):
    return [word for pair in of_notebook(number).items() for word in ("-p", *pair)]


def test_all_steps_in_a_live_kernel(unedited, project):
    edit_steps(project, *EDITS)
    with closing(Tab(project, "02")) as tab:
        for number in NUMBERS:
            tab.load(number, run_dir="run", **of_notebook(number))
            assert not tab.run_all()
    assert_the_edited_method_ran(project, unedited)


def test_an_edit_that_changes_no_array_still_makes_the_later_steps_out_of_date(project, hodfc_run):
    replace_in(edit_steps(project), "05", "to_other - to_own", "2 * (to_other - to_own)")
    before = contents(project / "run/arrays", "05_*.npy")
    assert rerun_steps(hodfc_run(until="05")) == ["05"]
    assert contents(project / "run/arrays", "05_*.npy") == before
    assert "classification" not in hodfc.Results(project / "run").tables


@pytest.mark.parametrize(
    ("number", "old", "new", "step"),
    [
        ("02", "run.save(losfc=losfc", "run.save(losfc=np.arctanh(losfc)", "connections"),
        ("03", "smallest(distance", "smallest(-distance", "within_class_distance"),
        ("04", "steps.hodfc(losfc, kept)", "steps.hodfc(losfc, kept[1:])", "window_similarity"),
        ("05", "best_index(scores)", "best_index(-scores)", "relief"),
    ],
)
def test_a_result_that_goes_round_a_step_is_refused(project, hodfc_run, number, old, new, step):
    replace_in(edit_steps(project), number, old, new)
    before = contents(project / "run")
    assert f"edit {step} in its cell" in hodfc_run(status=2)
    assert contents(project / "run") == before


def test_the_shape_of_the_windows_reaches_every_method_that_has_them(project, hodfc_run):
    methods = "[losfc, hodfcn_tsv, regional_hodfc, states, dhofc, hybrid]"

    @cache
    def decisions(shape):
        hodfc_run("-p", "methods", methods, "-p", "window_shape", shape, until="10d")
        results = hodfc.Results(project / "run")
        tables = [name for name in results.tables if name.startswith("predictions")]
        return {name: results.table(name)["decision"] for name in tables}

    assert len(decisions("rectangular")) == 6
    for name, values in decisions("gaussian").items():
        assert not np.allclose(values, decisions("rectangular")[name]), name
