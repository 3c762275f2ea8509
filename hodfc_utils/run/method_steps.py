"""The method's steps, as the project's saved notebooks define them in cells tagged `step`."""

import builtins
from collections.abc import Iterable
from types import FunctionType
from typing import Any, NamedTuple

from hodfc_utils.errors import InputError
from hodfc_utils.hashing import global_names
from hodfc_utils.method.graphs import PAPER_FEATURES, CompiledFeature
from hodfc_utils.method.steps import Steps
from hodfc_utils.run.folder import EditedStep
from hodfc_utils.run.project import Notebooks, check_notebook
from hodfc_utils.run.source import Notebook, bound_names, parse
from hodfc_utils.run.step_cells import FEATURES, STEP_NOTEBOOKS, cell_hash, is_the_papers


class Defined(NamedTuple):
    steps: Steps
    edited: dict[str, EditedStep]  # by name

    def advice(self) -> str:
        """Warn of features that run in NetworkX, or return an empty string."""
        features = self.steps.graph_features
        slow = [name for name in features if not isinstance(features[name], CompiledFeature)]
        if not slow:
            return ""
        return (
            f"NetworkX measures {', '.join(slow)} in every fold and shuffle, which is far slower "
            "than the compiled features. The progress bars show the time left. For a first look, "
            "lower n_permutations, n_repeats, n_surrogates and sensitivity_repeats, for example to "
            "19, 2, 19 and 1."
        )


def load_steps(notebooks: Notebooks, last: str) -> Defined:
    """Execute the step cells of the notebooks up to `last`. Any later step stays the paper's."""
    functions: dict[str, Any] = {}
    edited = {}
    for number in dict.fromkeys(n for n in STEP_NOTEBOOKS.values() if n <= last):
        if number not in notebooks:
            raise InputError(
                f"The project lacks notebook {number}, which defines a step of the method. "
                "Restore it, or run `hodfc init --refresh` on the project's folder."
            )
        notebook = notebooks[number]
        check_notebook(notebook, notebooks)
        namespace, papers = _execute(notebook)
        for name in (name for name, home in STEP_NOTEBOOKS.items() if home == number):
            if name not in namespace:
                raise InputError(
                    f"{notebook.path.name} must define {name} in a cell that has the tag `step`."
                )
            value = namespace[name]
            if name == FEATURES:
                functions["graph_features"] = features = _with_compiled(value, papers)
                is_edited = list(features.items()) != list(PAPER_FEATURES.items())
            elif is_edited := papers.get(name) is not value:
                functions[name] = value
            if is_edited:
                edited[name] = _text_of(name, notebook.step_cells)
    return Defined(Steps(**functions), edited)


def _execute(notebook: Notebook) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return all that the step cells define, and the part of it that is still the paper's."""
    # Under this name, the functions are hashed by their code, and sent whole to the workers.
    namespace: dict[str, Any] = {"__name__": "__main__"}
    by_papers_cell = []
    for cell in notebook.step_cells:
        try:
            exec(compile(cell, f"<a step of {notebook.name}>", "exec"), namespace)
        except Exception as error:
            raise _not_on_its_own(notebook, f"{type(error).__name__}: {error}") from error
        if is_the_papers(cell):
            by_papers_cell.append({name: namespace[name] for name in bound_names(parse(cell))})
    for name, value in namespace.items():
        functions = value.values() if isinstance(value, dict) and name == FEATURES else [value]
        for function in functions:
            if isinstance(function, FunctionType) and function.__globals__ is namespace:
                for used in set(global_names(function.__code__)) - {*namespace, *dir(builtins)}:
                    raise _not_on_its_own(notebook, f"{function.__name__} uses {used}")
    papers: dict[str, Any] = {}
    for defined in by_papers_cell:
        # A later cell that replaces one function also changes those that call it.
        if all(namespace.get(name) is value for name, value in defined.items()):
            papers |= defined
    return namespace, papers


def _with_compiled(features: Any, papers: dict[str, Any]) -> dict[str, Any]:
    """Put the compiled version in the place of each of the paper's own functions."""
    given = Steps(graph_features=features).graph_features  # This checks its form.
    compiled = {papers[name]: PAPER_FEATURES[name] for name in PAPER_FEATURES if name in papers}
    return {
        name: next((fast for plain, fast in compiled.items() if plain is function), function)
        for name, function in given.items()
    }


def _text_of(name: str, cells: Iterable[str]) -> EditedStep:
    """Gather the edited cells, without those that define another step."""
    others = STEP_NOTEBOOKS.keys() - {name}
    bound = {cell: bound_names(parse(cell)) for cell in cells if not is_the_papers(cell)}
    text = "\n\n\n".join(c for c, names in bound.items() if name in names or not names & others)
    return EditedStep(text=text, hash=cell_hash(text))


def _not_on_its_own(notebook: Notebook, cause: str) -> InputError:
    return InputError(
        f"The cells tagged `step` in {notebook.path.name} do not run on their own ({cause}). "
        "Folds and shuffles execute only those cells, so they must import or define all that "
        "they use. Correct that, and save the notebook."
    )
