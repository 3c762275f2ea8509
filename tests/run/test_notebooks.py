"""What can be told about notebooks without running them."""

import ast
import re
from importlib import import_module

import pytest

from hodfc_utils import plots
from hodfc_utils.errors import InputError
from hodfc_utils.method import PAPER_FEATURES, Steps
from hodfc_utils.run.method_steps import load_steps
from hodfc_utils.run.parameters import Study
from hodfc_utils.run.project import SHIPPED, chosen_methods, is_left_out, notebooks_in, packaged
from hodfc_utils.run.step_cells import PAPER_CELLS, cell_hash
from tests.edits import edit_steps, replace_in
from tests.lessons import plain_steps
from tests.run.commands import ROOT, write_method

DEFAULT = [
    "gnc_hodfc",
    "hodfc",
    "losfc",
    "glasso",
    "isomap",
    "hodfcn_tsv",
    "threshold_free",
    "static_fc",
]


@pytest.fixture
def mine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_method(tmp_path)


def test_the_package_holds_the_hashes_of_the_papers_steps():
    """After a change to a `step` cell, check the fast version against it, and renew its hash."""
    cells = [cell for notebook in packaged().values() for cell in notebook.step_cells]
    assert tuple(map(cell_hash, cells)) == PAPER_CELLS
    assert load_steps(packaged(), "17") == (Steps(), {})
    assert list(plain_steps().GRAPH_FEATURES) == list(PAPER_FEATURES)


def test_every_notebook_of_the_project_is_known_as_shipped():
    assert set(notebooks_in(ROOT / "notebooks")) == SHIPPED


@pytest.mark.parametrize("number", packaged())
def test_a_notebook_imports_only_public_names_and_asserts_nothing(number):
    for node in (node for cell in packaged()[number].cells for node in ast.walk(ast.parse(cell))):
        assert not isinstance(node, ast.Assert)
        assert "np.testing" not in ast.unparse(node)
        if isinstance(node, ast.ImportFrom) and node.module.startswith("hodfc_utils."):
            assert node.module.count(".") == 1
            assert {alias.name for alias in node.names} <= set(import_module(node.module).__all__)
        if isinstance(node, ast.Attribute) and ast.unparse(node.value) == "plots":
            assert node.attr in plots.__all__


def steps_with(tmp_path, number, old, new):
    edit_steps(tmp_path)
    replace_in(tmp_path, number, old, new)
    return load_steps(notebooks_in(tmp_path / "notebooks"), "17")


def compiled(defined):
    return [
        name for name, f in defined.steps.graph_features.items() if f in PAPER_FEATURES.values()
    ]


def test_only_what_an_edit_touches_leaves_the_compiled_code(tmp_path):
    tenth = steps_with(tmp_path, "05", '    "density": density,', '    "nodes": len,')
    assert (list(tenth.edited), len(compiled(tenth))) == (["GRAPH_FEATURES"], 8)
    assert "NetworkX measures nodes in" in tenth.advice()
    assert "def relief" not in tenth.edited["GRAPH_FEATURES"].text

    assert not steps_with(tmp_path, "05", "GRAPH_FEATURES = {", "GRAPH_FEATURES = {  # Hm.").edited
    # `small_worldness` calls `density`, so a new one changes more than its own column.
    new_density = "def density(graph):\n    return 1\nGRAPH_FEATURES = {"
    assert not compiled(steps_with(tmp_path, "05", "GRAPH_FEATURES = {", new_density))
    index = steps_with(tmp_path, "03", "losfc.var(axis=0)", "losfc.std(axis=0)")
    assert (list(index.edited), index.advice()) == (["stationarity_index"], "")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("losfc.var(axis=0)", "losfc.var(axis=0) * cohort.labels[0]", "index uses cohort"),
        ("losfc.var(axis=0)", "losfc.var(axis=0", "SyntaxError"),
        ("def stationarity_index", "def my_index", "must define stationarity_index in a cell"),
    ],
)
def test_a_step_that_cannot_run_by_itself_is_named(tmp_path, old, new, words):
    with pytest.raises(InputError, match=words):
        steps_with(tmp_path, "03", old, new)


def test_methods_are_read_from_the_notebooks(mine):
    notebooks = Study.of({}).notebooks
    assert chosen_methods(["default"], notebooks) == [*DEFAULT[:-1], "mine", "static_fc"]
    assert chosen_methods(["rare", "all"], notebooks)[:2] == ["rare", "gnc_hodfc"]
    passed_over = [n for n, each in notebooks.items() if is_left_out(each, ["isomap"])]
    assert passed_over == ["08", "10", "10a", "10b", "10c", "10d", "10z", "13"]


def test_a_notebooks_own_parameter_takes_typed_text(mine):
    study = Study.of({"n_best": "5"})
    assert study.of_notebook(study.notebooks["10z"]) == {"n_best": 5}
    with pytest.raises(InputError, match="give a value like 3"):
        Study.of({"n_best": "five"})


@pytest.mark.parametrize(
    ("name", "old", "new", "words"),
    [
        ("10z_mine", "'10z'", "'10'", 'must start with open_step("10z"'),
        ("10z_mine", "'mine'", "'glasso'", "saves the method glasso, as 08"),
        ("10z_mine", "'mine'", "f'm{n_best}'", "write each method's name out"),
        ("10z_mine", "[:n_best]", "[:3]", "There is no parameter 'n_best'"),
        ("10z_mine", "n_best", "window_s", "a parameter of 02_losfc"),
        ("25_mine", "'10z'", "'25'", "must lie between"),
    ],
)
def test_a_slip_in_a_users_notebook_is_named(mine, name, old, new, words):
    text = mine.read_text()
    mine.unlink()
    mine.with_stem(name).write_text(text.replace(old, new))
    with pytest.raises(InputError, match=re.escape(words)):
        Study.of({})


def test_drafts_and_notebooks_that_open_no_step_are_passed_over(mine):
    mine.with_stem("10y_mine-Copy1").write_text(mine.read_text())
    mine.with_stem("20_plots").write_text(mine.read_text().replace("open_step", "Results"))
    assert list(Study.of({}).notebooks) == sorted([*packaged(), "10z"])
