"""The notebooks of a project, found by their names, and which of them a run needs."""

import os
import re
import shutil
from functools import cache
from pathlib import Path

from hodfc_utils import __version__
from hodfc_utils.errors import InputError, did_you_mean, listed
from hodfc_utils.run.source import Notebook, read_notebook
from hodfc_utils.user_code import PACKAGE, add_project_folder

# Set in the runner's kernels, to the run's folder and to the folder above the notebooks'.
RUNNER_FOLDER, RUNNER_PROJECT = "HODFC_RUN", "HODFC_PROJECT"
# JupyterLab's Duplicate adds -Copy1, which is a draft until it is renamed.
NOTEBOOK_NAME = re.compile(r"\d\d[a-z]?_(?!.*-Copy\d+\.).+\.ipynb")
METHOD_NAME = re.compile(r"(?!(all|default)$)[A-Za-z]\w*", re.ASCII)

# The notebooks that read the cohort, set the windows, deal the folds, and compare all methods.
COHORT_NOTEBOOK, WINDOWS_NOTEBOOK, FOLDS_NOTEBOOK, COMPARISON_NOTEBOOK = "01", "02", "07", "11"
# It measures every scan, whether or not its method is chosen.
MEASURES_NOTEBOOK = "10e"
# In a clone, a user's own notebooks lie among these.
SHIPPED = {*(f"{number:02}" for number in range(19)), "10a", "10b", "10c", "10d", "10e"}

# By number, in order.
Notebooks = dict[str, Notebook]


class Project:
    """The saved notebooks, as the one that is running sees them.

    own: the project's. copies: those in the kernel's folder, which may be a run's executed ones.
    """

    def __init__(self, root: Path | None, here: Path | None = None) -> None:
        self._root, self._here = root, here
        add_project_folder(root or Path.cwd())
        self.read()

    @classmethod
    def of_this_kernel(cls) -> "Project":
        if RUNNER_FOLDER in os.environ:
            return cls(Path(os.environ[RUNNER_PROJECT]))
        return cls(project_root(), Path.cwd())

    def read(self) -> None:
        self.own = find_notebooks(self._root)
        self.copies = notebooks_in(self._here) if self._here else {}
        self.notebooks = dict(sorted((self.copies | self.own).items()))

    def running(self, number: str) -> Notebook:
        """Find the saved form of the notebook that is running, and check it."""
        notebook = (self.own | self.copies).get(number)
        if not notebook:
            place = (self._root or Path.cwd()) / "notebooks" / f"{number}_my_name.ipynb"
            raise InputError(
                f'No saved notebook is named for open_step("{number}"). Save this one under a '
                f"name such as {place}, and run this cell again."
            )
        check_notebook(notebook, self.notebooks)
        return notebook


def packaged_root() -> Path:
    """Find the shipped notebooks: inside the package in a wheel, or beside it in a clone."""
    return PACKAGE / "project" if (PACKAGE / "project").is_dir() else PACKAGE.parent


@cache
def packaged() -> Notebooks:
    found = notebooks_in(packaged_root() / "notebooks")
    return {number: notebook for number, notebook in found.items() if number in SHIPPED}


def is_as_shipped(notebook: Notebook) -> bool:
    """Say whether a notebook is unedited. Any other may have changed a library's settings."""
    return notebook.number in packaged() and notebook.cells == packaged()[notebook.number].cells


def notebooks_in(folder: Path) -> Notebooks:
    """Find the notebooks that open a step. Of two with one number, the shorter name wins."""
    paths = [path for path in folder.glob("*.ipynb") if NOTEBOOK_NAME.fullmatch(path.name)]
    paths = [path for path in paths if b"open_step" in path.read_bytes()]
    found = map(read_notebook, sorted(paths, key=lambda path: -len(path.name)))
    return dict(sorted({each.number: each for each in found if each.opens}.items()))


def project_root() -> Path | None:
    """Find the nearest folder, from here upwards, that has notebooks and is not a run's."""
    here = Path.cwd()
    for folder in (here, *here.parents):
        if not (folder / "run.json").exists() and notebooks_in(folder / "notebooks"):
            return folder
    return None


def find_notebooks(root: Path | None) -> Notebooks:
    """Find the project's notebooks. The packaged ones are added, unless it has copies."""
    own = notebooks_in(root / "notebooks") if root else {}
    return own if own.keys() & packaged().keys() else dict(sorted((packaged() | own).items()))


def runs_folder() -> Path:
    """Name the default folder for runs: under the project, or here if there is none."""
    return (project_root() or Path.cwd()) / "data" / "runs"


def chosen_methods(methods: list[str], notebooks: Notebooks) -> list[str]:
    """Write out the words `default` and `all` in the parameter `methods`."""
    known = {name: asks for each in notebooks.values() for name, asks in each.methods.items()}
    groups = {"all": list(known), "default": [name for name in known if not known[name]]}
    return list(dict.fromkeys(name for word in methods for name in groups.get(word, [word])))


def is_left_out(notebook: Notebook, chosen: list[str]) -> bool:
    """Say whether a notebook serves only methods that are not chosen."""
    if notebook.number in (FOLDS_NOTEBOOK, MEASURES_NOTEBOOK, COMPARISON_NOTEBOOK):
        return False
    served = [notebook.about] if notebook.about else list(notebook.methods)
    return bool(served) and not set(served) & set(chosen)


def check_methods(methods: list[str], notebooks: Notebooks) -> None:
    known = chosen_methods(["all"], notebooks)
    for name in chosen_methods(methods, notebooks):
        if name not in known:
            raise InputError(
                f"There is no method {name!r}.{did_you_mean(name, known)} "
                f"Set methods to default, all, or some of {listed(known, 40)}."
            )


def check_notebook(notebook: Notebook, notebooks: Notebooks) -> None:
    """Refuse a copy that is for another version, or that clashes with another notebook."""
    name, original = notebook.path.name, packaged().get(notebook.number)
    if original and notebook.version != __version__:
        if notebook.name != original.name:
            raise InputError(f"{name} has the number of {original.name}. Give it one of its own.")
        raise InputError(
            f"{notebook.path} is from another version of hodfc. Run `hodfc init --refresh "
            f'"{notebook.path.parents[1]}"`, which sets the old notebooks aside with your edits.'
        )
    if notebook.opens != notebook.number:
        raise InputError(
            f'{name} must start with open_step("{notebook.number}", globals()). If you have '
            "already changed that, save the notebook."
        )
    if not all(METHOD_NAME.fullmatch(str(method)) for method in notebook.methods):
        raise InputError(
            f'In {name}, write each method\'s name out, as in run.add_method("my_measure", ...), '
            "in letters, digits and underscores. It is read without running the notebook."
        )
    if original:
        return
    for other in notebooks.values():
        files = {saved for saved in other.outputs if not saved.startswith(("sentence", "array"))}
        if other.number != notebook.number and (both := files & set(notebook.outputs)):
            raise InputError(
                f"{name} saves the {min(both)}, as {other.name} does. Rename yours, and save the "
                "notebook."
            )
    if notebook.methods and not FOLDS_NOTEBOOK < notebook.number < COMPARISON_NOTEBOOK:
        raise InputError(
            f"{name} adds a method, so its number must lie between {FOLDS_NOTEBOOK} and "
            f"{COMPARISON_NOTEBOOK}. It may end in a letter, as 10z does."
        )


def copy_project(target: Path, refresh: bool = False) -> tuple[list[Path], Path | None]:
    """Copy the notebooks, docs and study files, and say where any older ones were set aside."""
    root = packaged_root()
    sources = [notebook.path for notebook in packaged().values()]
    sources += sorted((root / "data" / "studies").glob("*.yml"))
    sources += [*sorted((root / "docs").glob("*.md")), root / "data" / "README.md"]
    copies = {target / source.relative_to(root): source for source in sources}
    edited = [
        c for c, source in copies.items() if c.exists() and c.read_bytes() != source.read_bytes()
    ]
    if edited and not refresh:
        raise InputError(
            f"{target} already holds other versions of {listed((c.name for c in edited), 3)}. "
            "Name a new folder, or add --refresh to set the notebooks and docs aside."
        )
    aside = None
    if old := [copy for copy in edited if copy.suffix != ".yml"]:
        places = (target / "notebooks" / f"old-{n}" for n in range(1, 10_000))
        (aside := next(place for place in places if not place.exists())).mkdir()
        for copy in old:
            copy.rename(aside / copy.name)
    for copy, source in copies.items():
        if not copy.exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, copy)
    return list(copies), aside
