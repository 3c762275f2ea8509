"""Gather what a run's current steps saved, and hand it to the report."""

import json

import pandas as pd

from hodfc_utils import __version__
from hodfc_utils.cohort.store import read_cohort
from hodfc_utils.plots.shared import CREDITS
from hodfc_utils.report.page import Item, numbered, render
from hodfc_utils.report.workbook import workbook
from hodfc_utils.run.folder import REPORT, WORKBOOK, RunFolder
from hodfc_utils.run.project import COHORT_NOTEBOOK, WINDOWS_NOTEBOOK, Notebooks
from hodfc_utils.run.status import COHORT, ITEMS, Status, array_file

# What `account_for` saves.
ACCOUNT = (
    *("sentence cohort", "methods cohort", "figure quality"),
    *("table exclusions", "table table02_cohort", "table sites"),
)


def write_report(folder: RunFolder, notebooks: Notebooks) -> None:
    status = Status(folder)
    current, cohort_file = status.current(), status.file_of(COHORT)
    names = {
        number: notebooks[number].name if number in notebooks else number for number in current
    }
    items = [
        item | {"step": names[number]}
        for number in current
        for item in json.loads((folder.path / array_file(number, ITEMS)).read_bytes())
    ]
    if COHORT_NOTEBOOK in current:
        items = _with_one_account(items, names[COHORT_NOTEBOOK], names.get(WINDOWS_NOTEBOOK))
    for item in items:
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
        cohort,
        parameters={
            k: v
            for record in current.values()
            for k, v in record.parameters.items()
            if v is not None
        },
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


def _with_one_account(items: list[Item], first: str, second: str | None) -> list[Item]:
    """If the second notebook has accounted for the participants, drop the first one's account."""
    own = [item for item in items if item["step"] == second and item.get("key") in ACCOUNT]
    if not own:
        return items
    rest = [i for i in items if i["step"] not in (first, second) or i.get("key") not in ACCOUNT]
    return own + rest
