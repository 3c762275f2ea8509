"""Gather what a run's current steps saved, and hand it to the report."""

import io
import json
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import pandas as pd

from hodfc_utils import __version__
from hodfc_utils.cohort.model import Cohort
from hodfc_utils.cohort.store import read_cohort
from hodfc_utils.plots.shared import CREDITS
from hodfc_utils.report.findings import Findings, Tables
from hodfc_utils.report.page import Item, numbered, render
from hodfc_utils.report.tables import from_csv
from hodfc_utils.report.workbook import workbook
from hodfc_utils.run.folder import REPORT, WORKBOOK, Record, RunFolder
from hodfc_utils.run.project import COHORT_NOTEBOOK, WINDOWS_NOTEBOOK, Notebooks
from hodfc_utils.run.status import COHORT, ITEMS, Status, array_file

# What `account_for` saves, and the sentences that it stored in runs of formats 1 and 2.
ACCOUNT = (
    *("figure quality", "table exclusions", "table table02_cohort", "table sites"),
    *("sentence cohort", "methods cohort"),
)


def items_of(path: Path, records: Mapping[str, Record]) -> list[Item]:
    """Read what these steps added to the report. Each item gets the number of its `step`."""
    return [
        item | {"step": number}
        for number in records
        for item in json.loads((path / array_file(number, ITEMS)).read_bytes())
    ]


def findings_of(
    path: Path,
    records: Mapping[str, Record],
    items: list[Item],
    cohort: Cohort | None,
    unsaved: Mapping[str, bytes] | None = None,
) -> Findings:
    """Gather what the templates need. unsaved: the files of a notebook that has yet to finish.

    The tables of an older run are left out, since its steps keep the text that they stored.
    """
    sources: dict[str, Path | bytes] = {
        name: path / name for each in records.values() if each.is_templated for name in each.written
    }
    readers: dict[str, Callable[[], pd.DataFrame]] = {
        Path(name).stem: partial(_read_table, source)
        for name, source in {**sources, **(unsaved or {})}.items()
        if name.endswith(".csv")
    }
    ran = [item for item in items if item["kind"] == "method" or item.get("problem") == ""]
    lead = min(ran, key=lambda item: item["rank"], default=None)
    return Findings(
        Tables(readers),
        {name: value for each in records.values() for name, value in each.parameters.items()},
        cohort,
        methods=[item for item in items if item["kind"] == "scores"],
        edited=[name for record in records.values() for name in record.edited_steps],
        has_older_lead=lead is not None and lead["kind"] == "method",
    )


def write_report(folder: RunFolder, notebooks: Notebooks) -> None:
    status = Status(folder)
    current, cohort_file = status.current(), status.file_of(COHORT)
    names = {
        number: notebooks[number].name if number in notebooks else number for number in current
    }
    items = _with_one_account(items_of(folder.path, current))
    for item in items:
        item["step"] = names[item["step"]]
        if item["kind"] == "figure":
            item["png"] = (folder.path / "figures" / f"{item['name']}.png").read_bytes()
    cohort = read_cohort(cohort_file, with_scans=False) if cohort_file else None
    if cohort and any("tables/subjects.csv" in record.written for record in current.values()):
        # Notebook 02 may have left out more people than the stored cohort knows of.
        listed = pd.read_csv(folder.path / "tables/subjects.csv", keep_default_na=False)
        cohort.subjects[["included", "reason"]] = listed[["included", "reason"]]
    shown = numbered(items)
    page = render(
        items,
        shown,
        findings_of(folder.path, current, items, cohort),
        versions=sorted({pair for record in current.values() for pair in record.versions.items()}),
        missing=[notebooks[n].name for n in status.pending(notebooks) if n not in current],
        edited=[
            {"name": name, "notebook": names[number], "text": step.text}
            for number, record in current.items()
            for name, step in record.edited_steps.items()
        ],
        older=[
            names[n] for n, record in current.items() if record.versions["hodfc"] != __version__
        ],
    )
    tables = [item for item in shown if item["kind"] == "table"]
    book = workbook(tables, CREDITS.get(cohort.kind, "") if cohort else "")
    with folder.changing({REPORT: page.encode("utf-8"), WORKBOOK: book}, "runner"):
        pass


def _read_table(source: Path | bytes) -> pd.DataFrame:
    return from_csv(io.BytesIO(source) if isinstance(source, bytes) else source)


def _with_one_account(items: list[Item]) -> list[Item]:
    """If notebook 02 has accounted for the participants, drop the account of notebook 01."""
    own = [i for i in items if i["step"] == WINDOWS_NOTEBOOK and i.get("key") in ACCOUNT]
    if not own:
        return items
    both = COHORT_NOTEBOOK, WINDOWS_NOTEBOOK
    return own + [i for i in items if i["step"] not in both or i.get("key") not in ACCOUNT]
