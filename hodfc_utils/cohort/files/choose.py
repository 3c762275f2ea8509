"""Which files are scans, and which one of each person's is used."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from hodfc_utils.cohort.files.cells import read_records
from hodfc_utils.cohort.files.layouts import is_like
from hodfc_utils.cohort.files.mentions import WORD
from hodfc_utils.cohort.files.problems import Problems
from hodfc_utils.cohort.files.row import SERIES_ENDINGS, Near, Row, ending, stem
from hodfc_utils.cohort.files.visits import are_in_known_order, session_key, without_visit
from hodfc_utils.cohort.ids import natural_order
from hodfc_utils.errors import listed

Content = Literal["scan", "connectivity", "unreadable"]
FORMAT_WORDS = {name.lstrip(".") for name in SERIES_ENDINGS}


def kind(row: Row) -> frozenset[str]:
    """The same for repeat scans and for one scan's formats, but not for two pipelines."""
    text = row.masked.rpartition("/")[0] if row.folder_says_all else row.masked
    return frozenset(WORD.findall(without_visit(text).casefold())) - FORMAT_WORDS


def pattern(row: Row) -> str:
    """For `files`: this file and its like."""
    masked = re.sub(r"\*([_-]?\*)+", "*", without_visit(row.masked, "*"))
    return masked + row.path.name.removeprefix(stem(row.path))


def with_pattern(rows: list[Row], wanted: str) -> list[Row]:
    """For a `files` pattern with <id>, which can tell 01.txt from 01_gsr.txt where * cannot."""
    offered = {
        (kind(row), ending(row.path)) for row in rows if row.masked and pattern(row) == wanted
    }

    def is_chosen(row: Row) -> bool:
        if offered:
            return (kind(row), ending(row.path)) in offered
        return is_like(row.masked + ending(row.path), wanted)

    return [row for row in rows if not row.masked or is_chosen(row)]


def without_by_products(
    by_person: dict[str, list[Row]], content_of: Callable[[Row], Content]
) -> dict[str, list[Row]]:
    """Leave out correlation matrices, and the notes, logs and masks that lie beside scans.

    A series that cannot be read stays if it is named like the scans: that one is damaged.
    """
    content = {row: content_of(row) for rows in by_person.values() for row in rows}
    scanned = [rows for rows in by_person.values() if any(content[r] == "scan" for r in rows)]
    by_products = {kind(row) for rows in scanned for row in rows}
    by_products -= {kind(row) for row in content if content[row] == "scan"}

    def remaining(rows: list[Row]) -> list[Row]:
        rows = [r for r in rows if content[r] != "connectivity" and kind(r) not in by_products]
        folders = {r.path.parent for r in rows if r.folder_says_all and content[r] == "scan"}
        rows = [r for r in rows if content[r] == "scan" or r.path.parent not in folders]
        # Where nothing can be read, one message will do: these may be a scan's 3D volumes.
        return rows if any(content[row] == "scan" for row in rows) else rows[:1]

    return {person: remaining(rows) for person, rows in by_person.items()}


def doubt_pipelines(rows: list[Row], problems: Problems) -> bool:
    """Whether the rows are of several pipelines. Names that tell clash even across people."""
    rows = [row for row in rows if not row.is_native]
    patterns = Counter(row.pipeline for row in rows if row.layout and row.pipeline)
    if len(patterns) < 2:
        rows = [row for row in rows if row.masked]
        kinds = defaultdict(set)
        for row in rows:
            kinds[row.participant_id].add(kind(row))
        everyone = (
            len({row.pipeline for row in rows} - {""}) > 1 or len({r.is_image for r in rows}) > 1
        )
        clashing = set().union(*(each for each in kinds.values() if everyone or len(each) > 1))
        patterns = Counter(pattern(row) for row in rows if kind(row) in clashing)
    if len(patterns) < 2:
        return False
    choices = [f'\n    "{text}" ({count} files)' for text, count in sorted(patterns.items())]
    folders = {
        text.partition("/")[0]
        for text in patterns
        if "/" in text and "<" not in text.partition("/")[0]
    }
    example = next(
        (row for row in rows if row.masked and row.name.partition("/")[0] in folders), None
    )
    groups = (
        "\n    If the folders hold different people, write each id in the table after its folder: "
        f"{example.name.partition('/')[0]}/{example.participant_id}."
        if example and len(folders) > 1
        else ""
    )
    problems.doubt(
        "The folder holds several pipelines, atlases, tasks or spaces, which are not repeat scans. "
        f"Choose one by setting files to its pattern:{''.join(choices[:40])}{groups}"
    )
    return True


def scans_in_order(rows: list[Row], near: Near) -> tuple[list[list[Row]], bool]:
    """A person's scans, the first first, and whether that order is known.

    Each scan is a list of its files, the best format first.
    """
    listed_order = (
        _listed_sessions(rows[0].path, near) if len({r.session for r in rows}) > 1 else []
    )
    is_listed = all(session_key(row.session) in listed_order for row in rows)

    def in_time(row: Row) -> tuple[object, ...]:
        session = (
            listed_order.index(session_key(row.session)) if is_listed else session_key(row.session)
        )
        order = session, row.is_joined, natural_order(row.run), natural_order(row.image)
        return not row.used, row.is_native, *order, row.masked

    def by_format(row: Row) -> int:
        return SERIES_ENDINGS.index(ending(row.path)) if not row.is_image else 0

    scans = defaultdict(list)
    for row in sorted(rows, key=in_time):
        scans[row.session, row.run, row.image, row.is_native].append(row)
    is_known = (
        is_listed or any(r.used for r in rows) or are_in_known_order({r.session for r in rows})
    )
    return [sorted(files, key=by_format) for files in scans.values()], is_known


def doubt_order(sessions: set[str], problems: Problems) -> None:
    problems.doubt(
        f"It is not clear which of the sessions {listed(sorted(sessions))} comes first. Name the "
        "one to use with session, or list their times in each subject's sessions.tsv."
    )


def _listed_sessions(scan: Path, near: Near) -> list[object]:
    """From BIDS's sub-<id>_sessions.tsv: by their times if it has all of those, or as listed."""
    for folder in scan.parents[:4]:
        if near.has(table := folder / f"{folder.name}_sessions.tsv"):
            records = [record for _, record in near.read(_session_records, table)]
            if all(re.match(r"\d{4}-\d\d", record.get("acqtime", "")) for record in records):
                records.sort(key=lambda record: record["acqtime"])
            return [session_key(record["sessionid"]) for record in records]
    return []


def _session_records(table: Path) -> list[tuple[int, dict[str, str]]]:
    return read_records(table, "sessionid")
