"""What a kernel remembers between its cells, so that only a whole result can be saved.

There are two rules. `open_step` copies the parameters, and keeps that copy until the parameters
cell runs again. And `finish` saves only once the saved notebook's cells have run, in their order.
"""

import copy
from collections.abc import Iterable, Mapping
from typing import Any

from IPython import get_ipython

from hodfc_utils.errors import InputError
from hodfc_utils.run.source import Notebook, assignments, function_names, parse
from hodfc_utils.run.step_cells import FEATURES, STEP_NOTEBOOKS

INJECTED_BY_PAPERMILL = "# Parameters\n"


class Session:
    def __init__(self) -> None:
        self._shell: Any = None  # Outside IPython there are no cells to follow.
        self.forget()

    def forget(self) -> None:
        self.opened: object = None  # the latest result of `open_step`
        self._number = ""
        self._namespace: Mapping[str, Any] = {}
        self._parameters: dict[str, Any] | None = None  # None once their cell has run again
        self._succeeded: list[str] = []  # the cells since `open_step`

    def start(self, number: str, namespace: Mapping[str, Any]) -> None:
        """Begin an empty record of the cells."""
        shell = get_ipython()
        if shell and shell.user_ns is namespace and not self._shell:
            self._shell = shell
            shell.events.register("post_run_cell", self._record)
        if not self._shell or number != self._number or _sets_parameters(self._history()[-1]):
            self._parameters = None
        self.opened, self._number, self._namespace, self._succeeded = None, number, namespace, []

    def parameters(self, names: Iterable[str]) -> dict[str, Any]:
        """Give the values that these variables had when `open_step` first followed their cell."""
        self._parameters = self._parameters or {}
        present = [name for name in names if name in self._namespace]
        for name in present:
            self._parameters.setdefault(name, copy.copy(self._namespace[name]))
        return {name: self._parameters[name] for name in present}

    def names_in_parameters_cell(self) -> set[str]:
        """Read them from the cell as it last ran, since the file may not have been saved."""
        names: set[str] = set()
        for cell in reversed(self._history()):
            if cell.startswith(INJECTED_BY_PAPERMILL):
                names |= assignments(parse(cell)).keys()
            elif _sets_parameters(cell) and "open_step(" not in cell:
                return names | assignments(parse(cell)).keys()
        return names

    def check_steps(self, notebook: Notebook) -> None:
        """Refuse to go on if a step was last defined by a cell that the saved notebook lacks."""
        saved = {cell.strip() for cell in notebook.step_cells}
        unchecked = {name for cell in saved for name in function_names(parse(cell))}
        unchecked |= {name for name, home in STEP_NOTEBOOKS.items() if home == notebook.number}
        for cell in reversed(self._succeeded):
            tree = parse(cell)
            defined = (function_names(tree) | assignments(tree).keys() & {FEATURES}) & unchecked
            if defined and cell not in saved:
                raise InputError(
                    f"{min(defined)} was defined by a cell that is not a saved step of "
                    f"{notebook.path}. Make your edit in the cell that has the tag `step`, save "
                    "the notebook, and run from that cell."
                )
            unchecked -= defined

    def check_finished(self, opened: object, notebook: Notebook, own: Iterable[str]) -> None:
        """Refuse to save a result that the saved notebook and the parameters would not give.

        own: the notebook's own parameters, which its code may also read as plain variables.
        """
        if not self._shell:
            return
        if opened is not self.opened or self._parameters is None:
            raise InputError(
                "Nothing was saved: the parameters cell or open_step has run again since this "
                "result was begun. Run from the cell with open_step."
            )
        for name in notebook.reads.intersection(own):
            if repr(self._namespace.get(name)) != repr(self._parameters.get(name)):
                raise InputError(
                    f"Nothing was saved: the parameter {name} has been given another value. Run "
                    "from the parameters cell, or use another name for that variable."
                )
        running, needed = self._history()[-1].strip(), list(notebook.body)
        if running in needed:  # `leave_out_if` ends a notebook before its last cell.
            needed = needed[: len(needed) - needed[::-1].index(running)]
        ran = iter([*self._succeeded, running])
        for cell in needed:
            if cell not in ran:  # This reads on from where the cell before it was found.
                raise InputError(
                    f"Nothing was saved: the cell that starts with `{cell.splitlines()[0]}` has "
                    f"not run in its turn, as it stands in {notebook.path}. If you have edited or "
                    "removed it, save the notebook. Then run from that cell."
                )

    def _record(self, result: Any) -> None:
        if not result or not result.info.raw_cell:
            return
        cell = result.info.raw_cell.strip()
        if _sets_parameters(cell) and "open_step(" not in cell:
            self._parameters = None
        if result.success:
            self._succeeded.append(cell)

    def _history(self) -> list[str]:
        """List the text of every cell that has run, ending with the one that is running."""
        return list(self._shell.history_manager.input_hist_raw) if self._shell else []


def _sets_parameters(cell: str) -> bool:
    return "run_dir" in assignments(parse(cell))


session = Session()
