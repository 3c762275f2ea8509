"""Running the product as a user does, on a small cohort of their own."""

import os
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import yaml

from hodfc_utils.method.cleaning import ideal_filter
from tests import small

ROOT = Path(__file__).parents[2]
BIN = Path(sysconfig.get_path("scripts"))
FEW = {
    "n_repeats": 2,
    "n_permutations": 19,
    "n_surrogates": 3,
    "sensitivity_windows_s": [330],
    "sensitivity_steps_s": [],
    "sensitivity_fractions": [0.8],
    "sensitivity_repeats": 1,
}
# Text that HTML, LaTeX, spreadsheets and Matplotlib would each like to interpret.
ODD_NAMES = ["<b>MCI</b> & $x^$", "_50% \\input{x}"]
ODD_ID = "=1+<script>alert(1)"


def start(program, *arguments, cwd, **variables):
    return subprocess.Popen(
        [sys.executable if program == "python" else BIN / program, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | {"HODFC_JOBS": "1"} | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )


def call(program, *arguments, cwd, status=0, **variables):
    process = start(program, *arguments, cwd=cwd, **variables)
    output = process.communicate(timeout=600)[0]
    assert process.returncode == status, output
    return output


def papermill(home, notebook, *parameters, status=0):
    """Execute a notebook, by its path or a shipped one's name, on the run in `home`."""
    path = notebook if isinstance(notebook, Path) else ROOT / "notebooks" / f"{notebook}.ipynb"
    arguments = (path, "out.ipynb", "-p", "run_dir", "run", *parameters)
    return call("papermill", *arguments, cwd=home, status=status, JUPYTER_PREFER_ENV_PATH="1")


def rerun_steps(output):
    return re.findall(r"(?m)^(\d\d[a-z]?)_.* s$", output)


def contents(folder, pattern="*"):
    files = (
        path
        for path in folder.rglob(pattern)
        if path.is_file() and path.suffix not in (".lock", ".pyc")
    )
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def write_study(folder, **parameters):
    """36 simulated, filtered scans at three sites, with an atlas that has no coordinates.

    Four more people are in neither group, and the last of them has too short a scan to score.
    """
    labels = np.arange(40) % 2
    ids = [f"person{number:03d}" for number in range(40)]
    (folder / "scans").mkdir(parents=True)
    for name, scan in zip(ids, small.scans(0, 1.0 - labels, n_regions=12), strict=True):
        clean = ideal_filter(scan, small.TR, (0.01, 0.1))
        np.savetxt(folder / "scans" / f"{name}.txt", clean[: 110 if name == ids[-1] else None])
    rng = np.random.default_rng(0)
    people = pd.DataFrame(
        {
            "id": [*ids[:36], ODD_ID, *ids[36:]],
            "group": [*np.where(labels[:36], "MCI", "CN"), "CN", "AD", "AD", "", "AD"],
            "site": [*np.repeat(["A", "B", "@C"], 12), "A", "A", "D", "B", "B"],
            "age": rng.uniform(60, 80, 41).round(),
            "=MMSE": np.where(np.arange(41) < 3, np.nan, rng.integers(20, 31, 41)),
        }
    )
    if "family_column" in parameters:
        people["kin"] = ["twins", "", "twins", *[""] * 38]
    people.to_csv(folder / "people.csv", index=False)
    source = {"dataset": "scans", "orientation": "regions_in_columns", "tr": 3}
    groups = {"participants": "people.csv", "patients": "MCI", "controls": "CN"}
    study = source | groups | FEW | parameters
    (folder / "study.yml").write_text(yaml.safe_dump(study), encoding="utf-8")
    return folder / "study.yml"


def write_method(folder, name="10z_mine"):
    """A user's notebook, with a parameter and a module of their own, and two methods."""
    cells = [
        "run_dir = None\nn_best = 3",
        "import numpy as np\nimport hodfc_utils as hodfc\nfrom measures import change\n"
        f"run = hodfc.open_step('{name[:3]}', globals())",
        "values = run.cached(hodfc.for_each_scan, change, run.cohort.series)",
        "def pick(split):\n"
        "    assert len(split.labels) == len(split.train) <= len(run.cohort.series)\n"
        "    gap = abs(np.corrcoef(split.labels, values[split.train].T)[0, 1:])\n"
        "    return values[:, np.argsort(-gap)[:n_best]]\n"
        "run.add_method('mine', 'My <i>measure</i>', pick, description='Mine picks regions.')",
        "run.add_method('rare', 'Rare', values, n_repeats=1, on_request=True)",
        "run.finish()",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    notebook.cells[0].metadata["tags"] = ["parameters"]
    (folder / "notebooks").mkdir(exist_ok=True)
    nbformat.write(notebook, folder / "notebooks" / f"{name}.ipynb")
    measure = "def change(scan):\n    return scan[:65].std(axis=0) / scan[65:].std(axis=0)\n"
    (folder / "notebooks" / "measures.py").write_text(measure)
    return folder / "notebooks" / f"{name}.ipynb"
