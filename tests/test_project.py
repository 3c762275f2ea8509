"""The repository's own promises."""

import ast
import inspect
import re
import tomllib
from importlib import import_module
from pathlib import Path

import nbformat
import yaml
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]
LAYERS = ["method", "evaluation", "cohort", "plots", "report", "run"]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
# A marker pins a wheel for one platform, and conda has builds of its own.
NEEDED = [each for each in PROJECT["dependencies"] if ";" not in each]
NEEDED += PROJECT["optional-dependencies"]["dask"]


def test_imports_only_point_down():
    for path in (ROOT / "hodfc_utils").rglob("*.py"):
        layer = path.relative_to(ROOT / "hodfc_utils").parts[0]
        height = LAYERS.index(layer) if layer in LAYERS else -1
        modules = [
            ".".join(filter(None, [getattr(node, "module", ""), alias.name]))
            for node in ast.walk(ast.parse(path.read_bytes()))
            if isinstance(node, ast.Import | ast.ImportFrom)
            for alias in node.names
        ]
        above = tuple(f"hodfc_utils.{name}" for name in LAYERS[height + 1 :])
        assert not [module for module in modules if module.startswith(above)], path.name


def test_the_conda_environment_agrees_with_pyproject():
    listed = yaml.safe_load((ROOT / "environment.yml").read_bytes())["dependencies"]
    everything = [*listed[:-1], *listed[-1]["pip"][:-1]]
    names = {name.replace("_", "-").replace("-base", "") for name in everything}
    assert names == {*NEEDED, "pip", f"python{PROJECT['requires-python']}"}


def test_the_lock_pins_what_pyproject_allows_and_holds_no_address():
    text = (ROOT / "requirements.lock").read_text(encoding="utf-8")
    pins = re.findall(r"^(\S+)==(\S+)", text, re.MULTILINE)
    assert "://" not in text
    for needed in map(Requirement, NEEDED):
        versions = [version for name, version in pins if name == needed.name]
        assert versions
        assert all(version in needed.specifier for version in versions)


def test_what_github_readers_see_is_small_and_free_of_this_machine():
    notebooks, figures = sorted(ROOT.glob("notebooks/*.ipynb")), list(ROOT.glob("figures/*/*.png"))
    assert sum(path.stat().st_size for path in (*notebooks, *figures)) < 15e6
    assert len([path for path in figures if path.name.startswith("fig")]) == 2 * 17
    for path in notebooks:
        outputs = [o for cell in nbformat.read(path, 4).cells for o in cell.get("outputs", [])]
        assert any("image/png" in output.data for output in outputs), path.name
        text = " ".join(output.data.get("text/plain", "") for output in outputs)
        assert not re.search(r"(^|[\s'\"])(/\w+/|[A-Z]:\\)", text), path.name


def test_links_in_the_docs_and_notebooks_lead_somewhere():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("*/README.md")]
    for page in [*(p for p in pages if p.parent.name[0] != "."), *ROOT.glob("notebooks/*.ipynb")]:
        for link in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text(encoding="utf-8")):
            assert (page.parent / link).exists(), f"{page.name}: {link}"


def test_every_public_name_is_documented_and_listed():
    page = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    for layer in ("hodfc_utils", *(f"hodfc_utils.{name}" for name in LAYERS)):
        module = import_module(layer)
        section = page.partition(f"## `{layer}`\n")[2].partition("\n## ")[0]
        assert sorted(re.findall(r"(?m)^\| `(\w+)`", section)) == module.__all__
        for name in module.__all__:
            value = getattr(module, name)
            if inspect.isfunction(value) or (inspect.isclass(value) and hasattr(value, "fit")):
                text = inspect.getdoc(value)
                listed = " ".join(re.findall(r"(?m)^(\*+\w+|[\w, ]+(?= : ))", text))
                assert set(inspect.signature(value).parameters) <= set(re.findall(r"\w+", listed))
                assert "\n-------" in text, name
