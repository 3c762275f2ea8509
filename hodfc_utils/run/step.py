"""One notebook's dealings with its run: what it reads, saves and says, and its record."""

import hashlib
import io
import json
import os
import re
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from IPython.display import display
from matplotlib.figure import Figure

from hodfc_utils.errors import InputError
from hodfc_utils.hashing import users_modules
from hodfc_utils.parallel import has_workers, meanwhile
from hodfc_utils.plots.canvas import fix_layout
from hodfc_utils.plots.files import OF_PIXELS, current_style, pixel_file, pixels_of, vector_file
from hodfc_utils.plots.theme import theme
from hodfc_utils.report.page import METHODS, SUMMARY
from hodfc_utils.report.tables import Sentence, ShownTable, to_csv
from hodfc_utils.report.wording import joined
from hodfc_utils.run.folder import Record, RunFolder
from hodfc_utils.run.inputs import fingerprint
from hodfc_utils.run.parameters import Parameters, names_in, validate
from hodfc_utils.run.project import RUNNER_FOLDER, Notebooks, is_as_shipped
from hodfc_utils.run.reporting import write_report
from hodfc_utils.run.source import Notebook
from hodfc_utils.run.status import ITEMS, Status, array_file
from hodfc_utils.run.versions import versions


class Choices:
    """The run's parameters by name: this notebook's own, and those that earlier ones recorded."""

    def __init__(self, look_up: Callable[[str], Any]) -> None:
        self._look_up = look_up

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self._look_up(name)


class Step:
    """What is saved waits in memory. The folder changes only in `finish`, and then all at once."""

    def __init__(
        self,
        notebook: Notebook,
        notebooks: Notebooks,
        folder: RunFolder,
        own: Parameters,
        extra: dict[str, Any],
        objection: Callable[["Step"], str],
    ) -> None:
        self._notebook, self._notebooks, self._number = notebook, notebooks, notebook.number
        self._folder, self._own, self._objection = folder, own, objection
        self._by_hand = RUNNER_FOLDER not in os.environ
        mine = own.model_dump(mode="json", include=set(names_in(notebook)) - {"run_dir"})
        self._record = Record(parameters=mine | extra, versions=versions())
        self._files: dict[str, bytes] = {}
        self._drawing: dict[str, Future[bytes]] = {}
        self._items: dict[str, list[dict[str, Any]]] = {}
        self._has_finished = False
        self.parameters = Choices(self._choice)

    def __getattribute__(self, name: str) -> Any:
        """Whatever a cell asks of the run, it gets nothing that rests on other parameters."""
        if not name.startswith("_") and (objection := self._objection(self)):
            raise InputError(objection)
        return super().__getattribute__(name)

    def load(self, name: str) -> Any:
        """An array that an earlier notebook saved."""
        return np.load(self._earlier_array(f"{name}.npy"))

    def load_table(self, name: str) -> pd.DataFrame:
        """A table that an earlier notebook saved."""
        status, file = Status(self._folder), f"tables/{name}.csv"
        number = next((n for n, record in status.steps.items() if file in record.written), None)
        return pd.read_csv(self._earlier_file(status, number, file))

    def save(self, **arrays: Any) -> None:
        """Keep arrays for later notebooks, under these names."""
        for name, values in arrays.items():
            self._write(array_file(self._number, f"{name}.npy"), np.save, values, False)

    def save_figure(
        self, name: str, figure: Figure, caption: str, answering: str | None = None
    ) -> Figure:
        """Keep it in `figure_formats`, add it to the report, and hand it back to be shown.

        answering: the question that it stands under. Without one, it goes in an appendix.
        """
        fix_layout(figure)
        kinds = {"png", *self.parameters.figure_formats}
        for kind in sorted(kinds - OF_PIXELS.keys()):
            self._draw(f"figures/{name}.{kind}", vector_file, figure, kind, current_style())
        figure.pixels = pixels = pixels_of(figure)  # type: ignore[attr-defined]
        for kind in sorted(kinds & OF_PIXELS.keys()):
            self._draw(f"figures/{name}.{kind}", pixel_file, pixels, kind)
        item = {"kind": "figure", "name": name, "caption": caption, "inches": figure.get_figwidth()}
        self._items[f"figure {name}"] = [item | {"question": answering}]
        return figure

    def save_table(
        self,
        name: str,
        table: pd.DataFrame,
        caption: str,
        answering: str | None = None,
        shown: pd.DataFrame | None = None,
    ) -> ShownTable:
        """Keep CSV and LaTeX, add the table to the report, and hand it back to be shown.

        shown: what readers get, if that is less than the CSV file holds.
        """
        self.save_csv(name, table)
        rounded = ShownTable.of(table if shown is None else shown)
        latex = rounded.latex(f"{caption} {theme.credit}".strip(), name)
        self._write_text(f"tables/{name}.tex", latex)
        item = {"kind": "table", "name": name, "caption": caption, "question": answering}
        self._items[f"table {name}"] = [item | asdict(rounded)] if rounded.rows else []
        return rounded

    def save_csv(self, name: str, table: pd.DataFrame) -> None:
        """Keep a table that is for programs: too long for the report, or naming people."""
        marked = table.assign(data="simulated") if theme.simulated else table
        self._write_text(f"tables/{name}.csv", to_csv(marked))

    def show(self, table: pd.DataFrame) -> ShownTable:
        return ShownTable.of(table)

    def say(
        self, name: str, sentence: str, *more: str, answering: str | None = None, brief: str = ""
    ) -> None:
        """State a finding, here and in the report. It replaces what was said under this name.

        brief: the same in a few plain words, if it belongs in the report's opening paragraph.
        """
        said = findings([sentence, *more], answering) + findings([brief], SUMMARY)
        self._items[f"sentence {name}"] = said
        self.note(sentence, *more)

    def note(self, *sentences: str) -> None:
        """Show sentences here only."""
        for text in filter(None, sentences):
            display(Sentence(text))

    def depends_on(self, paths: Iterable[Path | str]) -> None:
        """Files outside the run whose change makes this step out of date."""
        for path in map(Path, paths):
            self._record.inputs.setdefault(str(path.absolute()), fingerprint(path))

    def finish(self, *methods: str, under: str = "Further analyses") -> None:
        """Replace the step's results with these.

        methods: its sentences for the methods text. under: the heading of their paragraph.
        """
        self._files |= {file: drawn.result() for file, drawn in self._drawing.items()}
        outputs = self._notebook.outputs
        # In the notebook's order, and not that in which its cells happened to run.
        names = sorted(
            self._items, key=lambda n: outputs.index(n) if n in outputs else len(outputs)
        )
        items = [item for name in names for item in self._items[name]]
        items += findings(methods, METHODS, under=under)
        self._files[array_file(self._number, ITEMS)] = json.dumps(items).encode()
        self.depends_on(str(module.__file__) for module in users_modules())
        self._folder.create()
        with self._folder.alone() if self._by_hand else nullcontext():
            status = Status(self._folder)
            if problem := status.problem_of(self._number, self._record):
                raise InputError(
                    f"Nothing was saved: notebook {problem[0]} {problem[1]}. Run the cell with "
                    "open_step again, and then those below it."
                )
            written = {
                n: hashlib.sha256(data).hexdigest() for n, data in sorted(self._files.items())
            }
            changes = {"written": written, "protected": self._protects(status)}
            self._folder.replace_step(
                self._number, self._record.model_copy(update=changes), self._files
            )
            write_report(self._folder, self._notebooks)
        self._has_finished = True

    def _goes_on_as(self, other: "Step") -> bool:
        """Whether opening the step again, as `other`, leaves all that was computed standing."""
        mine, theirs = ((s._folder.path, s._number, s._record.parameters) for s in (self, other))
        if mine != theirs or Status(self._folder).problem_of(self._number, self._record):
            return False
        self._notebook, self._notebooks = other._notebook, other._notebooks
        return True

    def _protects(self, status: Status) -> bool:
        """Whether `hodfc run` finished this step. No notebook may then change its parameters."""
        before, mine = status.steps.get(self._number), self._record.parameters
        if not before or not before.protected:
            return False
        for name, then in before.parameters.items():
            if self._by_hand and mine.get(name, then) != then:
                raise InputError(
                    f"`hodfc run` finished this step in {self._folder.path} with {name} = "
                    f"{then!r}, not {mine[name]!r}, and a notebook will not overwrite a study. "
                    "Set run_dir to another folder, or use `hodfc run`."
                )
        return True

    def _choice(self, name: str) -> Any:
        if name in self._record.parameters:
            is_known = name in Parameters.model_fields
            return getattr(self._own, name) if is_known else self._record.parameters[name]
        status = Status(self._folder)
        return self._earlier_choice(status, status.owner_of(name), name)

    def _earlier_choice(self, status: Status, number: str | None, name: str) -> Any:
        if not number or number >= self._number or status.problem(number):
            self._refuse(status, f"the parameter {name}")
        choices = self._record.earlier_choices.setdefault(number, {})
        value = choices.setdefault(name, status.steps[number].parameters[name])
        return getattr(validate({name: value}), name) if name in Parameters.model_fields else value

    def _earlier_array(self, name: str) -> Path:
        status = Status(self._folder)
        number = status.writer_of(name)
        return self._earlier_file(status, number, array_file(str(number), name))

    def _earlier_file(self, status: Status, number: str | None, file: str) -> Path:
        if not number or number >= self._number or status.problem(number):
            self._refuse(status, Path(file).stem.removeprefix(f"{number}_"))
        # The first reading counts, so that `finish` notices a change since then.
        self._record.read.setdefault(number, {}).setdefault(
            file, status.steps[number].written[file]
        )
        return self._folder.path / file

    def _refuse(self, status: Status, wanted: str) -> NoReturn:
        pending = {n: why for n, why in status.pending(self._notebooks).items() if n < self._number}
        if not pending:
            raise InputError(f"No earlier notebook of this run gives {wanted}.")
        names = [self._notebooks[number].name for number in pending]
        raise InputError(
            f"Notebook {names[0]} {next(iter(pending.values()))}. Run "
            f"{joined(f'{name}.ipynb' for name in names)}, or have that done with "
            f'hodfc.catch_up("{self._number}", {str(self._folder.path)!r}).'
        )

    def _draw(self, file: str, make: Callable[..., bytes], *args: Any) -> None:
        """A user's figure may hold what cannot be sent, so only the project's go to the workers."""
        if has_workers() and not self._by_hand and is_as_shipped(self._notebook):
            self._drawing[file] = meanwhile(make, *args)
        else:
            self._write_bytes(file, make(*args))

    def _write(self, name: str, save: Callable[..., Any], *args: Any, **kwargs: Any) -> None:
        if not re.fullmatch(r"\w+/\w[\w.+ -]*", name):
            raise InputError(
                f"{name.partition('/')[2]!r} cannot be a file's name. Use plain words."
            )
        save(stream := io.BytesIO(), *args, **kwargs)
        if self._has_finished and self._files.get(name) != stream.getvalue():
            self._has_finished = False
            self.note("To keep this in the run's folder and report, run run.finish() again.")
        self._files[name] = stream.getvalue()

    def _write_text(self, name: str, text: str) -> None:
        self._write_bytes(name, text.encode("utf-8"))

    def _write_bytes(self, name: str, content: bytes) -> None:
        self._write(name, lambda stream: stream.write(content))


def findings(sentences: Iterable[str], question: str | None, **more: str) -> list[dict[str, Any]]:
    return [{"kind": "finding", "text": s, "question": question, **more} for s in sentences if s]
