"""A table of scans that a run saved or the user typed, read back as people save it."""

import os
import re
from pathlib import Path

from hodfc_utils.cohort.find.candidate import ID, Candidate
from hodfc_utils.cohort.find.layouts import candidate_for
from hodfc_utils.cohort.formats.cells import as_typed
from hodfc_utils.cohort.formats.endings import SCAN_ENDINGS, ending
from hodfc_utils.cohort.formats.numerals import is_missing
from hodfc_utils.cohort.formats.tables import read_records
from hodfc_utils.cohort.ids import Roster
from hodfc_utils.cohort.model import LATER_VISIT
from hodfc_utils.cohort.parameters import CLEANING_STEPS
from hodfc_utils.cohort.participants.entries import Entry
from hodfc_utils.cohort.problems import Problems
from hodfc_utils.cohort.scan_table import IN_COLUMNS, IN_ROWS, TR_IN_ROW
from hodfc_utils.cohort.visits import visit_of
from hodfc_utils.errors import InputError, listed

YES = ("true", "yes", "y", "1", "x", "wahr", "vrai", "verdadero", "是")
NO = ("false", "no", "n", "0", "falsch", "faux", "falso", "否")
DONE = (*CLEANING_STEPS, "scrub", "cut")


def read_typed(table: Path, entries: list[Entry], problems: Problems) -> list[Candidate]:
    """Read a table of scans. Its cells win over what a known layout tells of a file."""
    records = []
    if ending(table) not in set(SCAN_ENDINGS) - {".csv", ".tsv", ".txt"}:
        with problems.final(table):
            records = read_records(table, "file")
    if not records or "participantid" not in records[0][1]:
        raise InputError(
            f"dataset names the file {table}. Give a folder with a file for each person, or a "
            "table of scans with the columns participant_id and file."
        )
    roster, files = Roster(entry.person for entry in entries), dict[object, Candidate]()
    for line, record in records:
        cells = {name: "" if is_missing(cell) else as_typed(cell) for name, cell in record.items()}
        try:
            file = _candidate(cells, table.parent, roster)
            if files.setdefault((file.path, file.row.session), file) is not file:
                raise InputError(f"lists {file.row.name} again")
        except InputError as error:
            problems.add(f"line {line} {error}.", table)
    if len(files) < len(records):
        raise problems.error()
    return list(files.values())


def _candidate(cells: dict[str, str], root: Path, roster: Roster) -> Candidate:
    used, person = cells.get("used", "").casefold(), cells["participantid"]
    if used and used not in YES + NO:
        raise InputError(f"has {cells['used']!r} as used. Write yes, no, or nothing")
    file = candidate_for(_path(cells["file"], root, must_exist=used not in NO), root)
    row, file.pipeline = file.row, ""
    if ending(row.path) not in SCAN_ENDINGS:
        raise InputError(f"names {row.name}, which is none of {listed(SCAN_ENDINGS, 20)}")
    if not person and used not in NO:
        raise InputError(f"gives {row.name} no participant_id. Fill it in, or write no under used")
    if len(spellings := roster.find(person) if person else []) > 1:
        raise InputError(f"has the id {person}, which could be any of {listed(spellings)}")
    row.participant_id = spellings[0] if spellings else person
    row.used, row.reason = used in YES if used else None, cells.get("reason", "")
    if row.used and row.reason == LATER_VISIT:  # It was not picked as the person's first scan.
        row.used = None
    session, run = visit_of(re.sub(re.escape(row.participant_id) or "$^", ID, row.name))
    row.session = cells.get("session") or row.session or session or file.default_session
    row.run = cells.get("run") or run

    if motion := cells.get("motionfile"):
        file.typed["motion_file"] = None if motion.casefold() == "none" else _path(motion, root)
    if cells.get("tr"):
        file.typed["stated_trs"] = {TR_IN_ROW: cells["tr"]}
    if side := "_".join(cells.get("orientation", "").casefold().split()):
        if side not in (IN_COLUMNS, IN_ROWS):
            raise InputError(f"has the orientation {side!r}. Write {IN_COLUMNS} or {IN_ROWS}")
        file.typed["orientation"] = side
    if steps := re.findall(r"\w+", cells.get("alreadydone", "").casefold()):
        if not set(steps) <= {*DONE, "none"}:
            raise InputError(f"must have none, or some of {listed(DONE)}, under already_done")
        file.typed["already_done"] = tuple(step for step in DONE if step in steps)
    return file


def _path(cell: str, root: Path, must_exist: bool = True) -> Path:
    path = Path(os.path.normpath(root / Path(cell.replace("\\", "/")).expanduser()))
    if must_exist and not os.path.lexists(path):
        raise InputError(
            f"names {cell}, but there is no {path}. Paths start from the table's folder"
        )
    return path
