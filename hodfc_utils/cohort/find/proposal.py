"""What hodfc writes for the user to fill in or correct: a participants table, or one of scans."""

import itertools
from pathlib import Path
from typing import NoReturn

import pandas as pd

from hodfc_utils.cohort.find.candidate import Candidate
from hodfc_utils.cohort.find.pipelines import doubt_pipelines
from hodfc_utils.cohort.ids import natural_order
from hodfc_utils.cohort.model import SCAN_COLUMNS, relative_to
from hodfc_utils.cohort.problems import Problems
from hodfc_utils.cohort.scan_table import Row, as_frame
from hodfc_utils.cohort.visits import VISIT_NUMBER, without_visit
from hodfc_utils.errors import InputError


def ask_for_participants(files: list[Candidate], has_table: bool, problems: Problems) -> NoReturn:
    """Stop for lack of groups. If no table was named, write one with the ids filled in."""
    doubt_pipelines(files, problems)
    if has_table:
        raise problems.error()
    rows = [file.row for file in files if file.row.participant_id]
    ids = set(_with_group_folders(rows)) if rows else set()
    people = pd.DataFrame({"participant_id": sorted(ids, key=natural_order)})
    blank = people.assign(group="", age="", sex="", site="")
    message = (
        "A participants table must say who is a patient. "
        f"{_write('participants_template', blank, problems.dataset)} lists the {len(ids)} ids that "
        "were found: fill in its group column, and set participants to it."
    )
    if any("/" in name for name in ids):
        message += " Folders that repeat ids are taken to hold different people."
    raise problems.error(message)


def write_proposal(rows: list[Row], dataset: Path) -> Path:
    return _write(
        "scans_proposal", relative_to(as_frame(rows)[SCAN_COLUMNS], _folder(dataset)), dataset
    )


def _with_group_folders(rows: list[Row]) -> list[str]:
    """Write ids as MCI/sub01 and CN/sub01, where group folders repeat the same ids."""
    paths, ids = [row.name.split("/") for row in rows], [row.participant_id for row in rows]
    for depth in range(min(map(len, paths)) - 1):
        pairs = [(path[depth], name) for path, name in zip(paths, ids, strict=True)]
        is_own = any(name in folder or VISIT_NUMBER.fullmatch(folder) for folder, name in pairs)
        kinds = {(without_visit(folder), name) for folder, name in pairs}
        if len(kinds) > len(set(ids)) and not is_own:
            return list(map("/".join, pairs))
    return ids


def _folder(dataset: Path) -> Path:
    """Choose the user's current folder, unless it is inside the dataset, which is only read."""
    here = Path.cwd().resolve()
    return dataset.resolve().parent if dataset.resolve() in here.parents else here


def _write(name: str, table: pd.DataFrame, dataset: Path) -> Path:
    """Write the table under a free name, or reuse a file that has the same content."""
    text, folder = table.to_csv(index=False, lineterminator="\n"), _folder(dataset)
    # Excel needs a byte-order mark to recognise UTF-8.
    content = text.encode("utf-8" if text.isascii() else "utf-8-sig", "replace")
    paths = (folder / (f"{name}_{n}.csv" if n > 1 else f"{name}.csv") for n in itertools.count(1))
    try:
        path = next(
            p for p in paths if not p.exists() or (p.is_file() and p.read_bytes() == content)
        )
        path.write_bytes(content)
    except OSError as error:
        raise InputError(
            f"Give a table with the columns {', '.join(table.columns[:4])}. One to start from "
            f"could not be written to {folder} ({error.strerror})."
        ) from None
    return path
