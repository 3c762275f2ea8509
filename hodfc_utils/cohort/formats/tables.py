"""Rows of cells as a table: where its header is, and whether each row fits under it."""

import re
from collections.abc import Callable
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hodfc_utils.cohort.formats.cells import Line, plain_name, read_sheets
from hodfc_utils.cohort.formats.numerals import is_missing, is_number, to_numbers
from hodfc_utils.errors import InputError, listed

MOST_TITLE_ROWS = 100


class Table(NamedTuple):
    header: list[str]
    rows: list[Line]

    def column(self, place: int) -> list[str]:
        return [row.cells[place] if place < len(row.cells) else "" for row in self.rows]


def find_header(rows: list[Line], score: Callable[[list[str]], float]) -> Table | None:
    """Take as the header the first row with the best score above 0, and drop its repeats."""
    header = max(rows[:MOST_TITLE_ROWS], key=lambda row: score(row.cells), default=None)
    if header is None or not score(header.cells):
        return None
    below = [row for row in rows if row.line > header.line and any(row.cells)]
    return Table(header.cells, [row for row in below if row.cells != header.cells])


def read_records(
    path: Path, heading: str, name_of: Callable[[str], str] = plain_name
) -> list[tuple[int, dict[str, str]]]:
    """Read the rows that have a cell under `heading`: each one's line, and its cells by name."""
    records = []
    for rows in read_sheets(path):
        if table := find_header(rows, lambda cells: heading in map(name_of, cells)):
            check_rows(table)
            names = list(map(name_of, table.header))
            for line, cells in table.rows:
                records.append((line, dict(zip_longest(names, cells[: len(names)], fillvalue=""))))
    return [(line, cells) for line, cells in records if plain_name(cells[heading])]


def check_rows(table: Table) -> None:
    """Refuse rows whose cells may stand under the wrong headings."""
    headings = len(table.header)
    for line, cells in table.rows:
        if any(cells[headings:]):
            raise InputError(
                f"line {line} has {len(cells)} cells under {headings} headings. "
                "Put quotes round any value that holds the delimiter, such as a decimal comma."
            )
    width = min(headings, max((len(row.cells) for row in table.rows), default=0))
    short = [row for row in table.rows if len(row.cells) < width and any(row.cells[1:])]
    full = Table(table.header, [row for row in table.rows if len(row.cells) >= width])
    columns = [_Values(full.column(place)) for place in range(width)] if short else []
    if shifted := [row.line for row in short if not _ends_in_place(row.cells, columns)]:
        raise InputError(
            f"line {listed(shifted)} has too few cells for the {headings} headings, and it is not "
            "clear which are missing. Give the row a delimiter for every column, blank or not."
        )


class _Values:
    """What the complete rows hold in one column."""

    def __init__(self, cells: list[str]) -> None:
        given = [cell for cell in cells if not is_missing(cell)]
        numbers = to_numbers(list(filter(is_number, given)), ".")
        self.has_numbers, self.has_words = bool(len(numbers)), len(numbers) < len(given)
        self._forms, self._low, self._high = set(map(_form, given)), np.inf, -np.inf
        if self.has_numbers:
            spread = np.ptp(numbers)
            self._low, self._high = numbers.min() - spread, numbers.max() + spread

    def has_kind_of(self, cell: str) -> bool:
        return self.has_numbers if is_number(cell) else self.has_words

    def has_like_of(self, cell: str) -> bool:
        if is_number(cell):
            return bool(self._low <= to_numbers([cell], ".")[0] <= self._high)
        return _form(cell) in self._forms


def _ends_in_place(cells: list[str], columns: list[_Values]) -> bool:
    """Say whether a short row's last value fits only the column that it stands in.

    If not, a cell may be missing from the middle, which would shift the others.
    """
    last = max((n for n, cell in enumerate(cells) if not is_missing(cell)), default=0)
    of_its_kind = [n for n in range(last, len(columns)) if columns[n].has_kind_of(cells[last])]
    alike = [n for n in of_its_kind if columns[n].has_like_of(cells[last])]
    return [last] in (of_its_kind, alike)


def _form(cell: str) -> str:
    return re.sub(r"\d+", "0", cell.casefold())
