"""Which of a run's steps still hold, and which must be run."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from hodfc_utils.run.folder import Record, RunFolder
from hodfc_utils.run.inputs import content_hash, first_changed
from hodfc_utils.run.project import Notebooks, chosen_methods, is_left_out
from hodfc_utils.run.source import Notebook
from hodfc_utils.run.step_cells import is_the_papers

COHORT, ITEMS = "cohort.npz", "report.json"
METHOD = "method_{}.npz"
NOT_RUN = "has not been run, or did not finish"


def array_file(number: str, name: str) -> str:
    return f"arrays/{number}_{name}"


class Status:
    """At one moment.

    with_inputs: whether a change to the scans or tables outside the run counts.
    saved: the notebooks as they are now. If they are given, a step is out of date once its notebook
        has changed, and does not count at all once that is gone.
    """

    def __init__(
        self, folder: RunFolder, with_inputs: bool = True, saved: Sequence[Notebook] | None = None
    ) -> None:
        self.path, self._with_inputs, self._saved = folder.path, with_inputs, saved
        recorded = folder.read().steps
        numbers = recorded.keys() if saved is None else {notebook.number for notebook in saved}
        self.steps = {number: record for number, record in recorded.items() if number in numbers}
        self.gone = [number for number in recorded if number not in numbers]
        self._problems: dict[str, tuple[str, str] | None] = {}

    def current(self) -> dict[str, Record]:
        return {n: record for n, record in self.steps.items() if not self.problem(n)}

    def owner_of(self, parameter: str) -> str | None:
        return next((n for n, record in self.steps.items() if parameter in record.parameters), None)

    def writer_of(self, array: str) -> str | None:
        return next((n for n, r in self.steps.items() if array_file(n, array) in r.written), None)

    def file_of(self, array: str) -> Path | None:
        """Find the file in which a current step keeps this array."""
        number = self.writer_of(array)
        return self.path / array_file(number, array) if number in self.current() else None

    def methods_before(self, number: str) -> Iterator[str]:
        start, end = METHOD.split("{}")
        for earlier, record in self.steps.items():
            prefix = array_file(earlier, start)
            names = (
                name for name in record.written if earlier < number and name.startswith(prefix)
            )
            yield from sorted(name.removeprefix(prefix).removesuffix(end) for name in names)

    def steps_edited_before(self, number: str) -> dict[str, str]:
        """Give the hash of each step of the method that an earlier notebook has edited."""
        earlier = (record for other, record in self.steps.items() if other < number)
        return {name: step.hash for each in earlier for name, step in each.edited_steps.items()}

    def pending(self, notebooks: Notebooks) -> dict[str, str]:
        """Give the reason for each of these notebooks whose results are missing or out of date."""
        owner = self.owner_of("methods")
        methods = self.steps[owner].parameters["methods"] if owner else ["default"]
        chosen = chosen_methods(methods, notebooks)
        needed = [
            each for each in notebooks.values() if each.outputs and not is_left_out(each, chosen)
        ]
        return {each.number: why for each in needed if (why := self._lack(each, chosen))}

    def problem(self, number: str) -> tuple[str, str] | None:
        """Name the earliest step that must run before this one's results count, and say why."""
        if number not in self._problems:
            if number not in self.steps:
                self._problems[number] = number, NOT_RUN
            elif self._has_changed(number):
                self._problems[number] = number, "has been edited since it ran"
            else:
                self._problems[number] = self.problem_of(number, self.steps[number])
        return self._problems[number]

    def problem_of(self, number: str, record: Record) -> tuple[str, str] | None:
        if record.methods is not None and record.methods != list(self.methods_before(number)):
            return number, "is out of date, since a method was added or removed"
        for earlier in sorted(record.read.keys() | record.earlier_choices.keys()):
            if problem := self.problem(earlier):
                return problem
            now = self.steps[earlier].written | self.steps[earlier].parameters
            used = record.read.get(earlier, {}) | record.earlier_choices.get(earlier, {})
            if any(now.get(name) != value for name, value in used.items()):
                return number, f"is out of date, since notebook {earlier} changed"
        if record.earlier_steps != self.steps_edited_before(number):
            return number, "is out of date, since a step of the method was edited"
        if self._with_inputs and (changed := first_changed(record.inputs)):
            return number, f"is out of date, since {changed} changed"
        for name, digest in record.written.items():
            if content_hash(self.path / name) != digest:
                return number, f"is out of date, since {name} was changed or removed"
        return None

    def _has_changed(self, number: str) -> bool:
        if self._saved is None:
            return False
        versions = [notebook for notebook in self._saved if notebook.number == number]
        if recorded := self.steps[number].notebook:
            return recorded not in [notebook.hash for notebook in versions]
        # A run of format 1 or 2 says nothing of its notebooks, but it had the paper's steps.
        return not all(is_the_papers(cell) for each in versions for cell in each.step_cells)

    def _lack(self, notebook: Notebook, chosen: list[str]) -> str:
        if problem := self.problem(notebook.number):
            return problem[1] if problem[0] == notebook.number else "is out of date"
        lacking = [
            m for m in notebook.methods if m in chosen and not self.writer_of(METHOD.format(m))
        ]
        return f"has not saved the method {lacking[0]}" if lacking else ""
