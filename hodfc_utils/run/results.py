"""The results of finished runs, of this version of hodfc or an earlier one."""

import json
import os
from pathlib import Path
from typing import Any

import pandas as pd

from hodfc_utils.errors import InputError, did_you_mean, listed
from hodfc_utils.run.folder import REPORT, RunFolder
from hodfc_utils.run.parameters import LOOKS
from hodfc_utils.run.status import Status

TEXT_COLUMNS = ("participant_id", "session", "label", "family", "site", "resembles", "method")


class Results:
    """What a run's folder holds, whatever has become of the scans and notebooks that made it.

    Parameters
    ----------
    path : str or Path
        The folder of a run, of this version of hodfc or an earlier one.

    Attributes
    ----------
    path, report : Path
        The folder, and its ``report.html``.
    tables : list of str
        The names of the tables that are up to date.
    figures : dict
        The PNG file of each figure that is up to date, by its name.
    parameters : dict
        The values that the results were computed with.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser().resolve()
        self._status = Status(RunFolder(self.path), with_inputs=False)
        if not self._status.steps:
            raise InputError(f"{path} is not a run's folder, or none of its steps has finished.")
        current = self._status.current().values()
        files = [self.path / name for record in current for name in record.written]
        self.report = self.path / REPORT
        self.tables = sorted(file.stem for file in files if file.suffix == ".csv")
        self.figures = {file.stem: file for file in sorted(files) if file.suffix == ".png"}
        self.parameters = {k: v for record in current for k, v in record.parameters.items()}

    def table(self, name: str) -> pd.DataFrame:
        """Read one of `tables` as a DataFrame, unrounded."""
        file = f"tables/{name}.csv"
        if name in self.tables:
            text = dict.fromkeys(TEXT_COLUMNS, str)
            return pd.read_csv(self.path / file, dtype=text, keep_default_na=False, na_values=[""])
        for number, record in self._status.steps.items():
            if file in record.written and (problem := self._status.problem(number)):
                raise InputError(f"In {self.path}, notebook {' '.join(problem)}. Finish that run.")
        raise InputError(
            f"{self.path} has no table {name!r}.{did_you_mean(name, self.tables)} "
            f"It has {listed(self.tables, 60)}."
        )

    def __repr__(self) -> str:
        return f"Results({str(self.path)!r})"


def collect(paths: list[Path]) -> pd.DataFrame:
    """Give each run, method and protocol a row, with the parameters that differ as columns."""
    results, choices, problems = [], [], []
    for path in paths:
        try:
            run = Results(path)
            results.append(
                run.table("comparison" if "comparison" in run.tables else "classification")
            )
            choices.append(run.parameters)
        except InputError as error:
            problems.append(str(error))
    if problems:
        raise InputError("\n".join(problems))

    # A run that stopped earlier has no value for a later notebook's parameter, and does not differ.
    names = dict.fromkeys(n for each in choices for n in each if n not in LOOKS)
    differing = [n for n in names if len({json.dumps(c[n]) for c in choices if n in c}) > 1]
    tables = []
    for path, table, chosen in zip(paths, results, choices, strict=True):
        columns = {"run": str(path)} | {name: _cell(chosen.get(name)) for name in differing}
        tables.append(
            pd.DataFrame(columns, table.index).join(table.drop(columns=differing, errors="ignore"))
        )
    return pd.concat(tables, ignore_index=True)


def _cell(value: Any) -> Any:
    return f"[{', '.join(map(str, value))}]" if isinstance(value, list) else value
