"""A project whose notebooks are edited as a student would edit them."""

import re
import shutil

import nbformat

from hodfc_utils.run.project import packaged
from hodfc_utils.run.step_cells import STEP_NOTEBOOKS


def try_this(number):
    """The code that a notebook's last cell suggests."""
    text = nbformat.read(packaged()[number].path, 4).cells[-1].source
    return re.search(r"(?s)## Try this.*```python\n(.*)\n```", text)[1]


LAST_FEATURE = '    "node_entropy": node_entropy,'
# For each step, a line of its cell and what replaces it.
EDITS = {
    "connections": ("    return correlation[np.triu_indices(len(sd), 1)]", try_this("02")),
    "stationarity_index": ("losfc.var(axis=0)", "abs(np.diff(losfc, axis=0)).max(axis=0)"),
    "within_class_distance": (
        "    return sum(abs(group - group.mean(axis=0)).mean(axis=0) for group in groups) / 2",
        try_this("03"),
    ),
    "window_similarity": ("    return np.corrcoef(losfc[:, kept])", try_this("04")),
    "GRAPH_FEATURES": (LAST_FEATURE, f"{LAST_FEATURE}\n{try_this('05')}"),
    "relief": ("margins = to_other - to_own", "margins = points[:, -1] * (2 * labels - 1)"),
}


def edit_steps(project, *names):
    """Give the project fresh copies of the notebooks, with these of `EDITS`."""
    (project / "notebooks").mkdir(parents=True, exist_ok=True)
    for notebook in packaged().values():
        shutil.copy(notebook.path, project / "notebooks")
    for name in names:
        replace_in(project, STEP_NOTEBOOKS[name], *EDITS[name])
    return project


def replace_in(project, number, old, new):
    (path,) = project.glob(f"notebooks/{number}_*.ipynb")
    notebook = nbformat.read(path, 4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code" and old in cell.source]
    assert cells, old
    for cell in cells:
        cell.source = cell.source.replace(old, new)
    nbformat.write(notebook, path)
