"""Participants tables: find the header and the usual columns, and read each row."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from hodfc_utils.cohort.files.cells import Line, as_typed, if_garbled, plain_name, read_sheets
from hodfc_utils.cohort.files.headings import KEYWORDS, may_give, years_per_unit
from hodfc_utils.cohort.files.mentions import ADNI_ID
from hodfc_utils.cohort.files.numerals import decimal_mark, is_missing, is_number, to_numbers
from hodfc_utils.cohort.files.problems import Problems
from hodfc_utils.cohort.ids import Key, id_key
from hodfc_utils.cohort.missing_codes import CODES
from hodfc_utils.cohort.parameters import CohortParameters
from hodfc_utils.errors import InputError, did_you_mean, listed

# As `plain_name` leaves them. An earlier tier wins; two columns of one tier must agree.
USUAL_NAMES = {
    "id": (
        "participantid",
        "subjectid subid subjid ptid 被试编号",
        "subject participant subj sub patientid 被试",
        "subjectno subjectnumber subjectcode subjectname participantcode",
        "id 编号",
    ),
    "group": ("group 组别 分组", "researchgroup dxgroup diagnosis dx 诊断", "label diag"),
    "site": ("site siteid 站点 中心", "center centre"),
    "family": (),  # Only by family_column: a column of that name may hold the family history.
    "tr": ("tr trs trsec trseconds trms repetitiontime",),
    "session": ("session sessionid ses", "visit viscode visitcode"),
    "image": ("imagedataid imageid",),
    "age": ("age 年龄", "ageatscan ageyears"),
    "sex": ("sex 性别", "gender ptgender"),
    "mean_fd": ("meanfd funcmeanfd fdmean meanfdpower",),
}
PARAMETERS = {role: f"{role}_column" for role in USUAL_NAMES} | {"mean_fd": "motion_column"}
NO_COLUMN = "none"
NUMBER_ROLES = ("tr", "age", "mean_fd")
UNIT = re.compile(r"(?<=\d)\s*(s|secs?|seconds|y|yrs?|years|岁|mm)$", re.IGNORECASE)
# Ids are often pasted from a listing of the folder.
FILE_ENDING = re.compile(r"(?<=.)\.(mat|npy|txt|[ct]sv|1d|nii(\.gz)?)$", re.IGNORECASE)
SUMMARY_WORDS = ("total", "sum", "mean", "average", "median", "sd", "合计", "总计")

Value = str | float


@dataclass(frozen=True)
class Entry:
    """One row. Cells that are missing have no key.

    person: the id, in one spelling for all of the person's rows.
    fields: by role, the keys of `USUAL_NAMES`. extras: the other columns, by their own names.
    headings: the column that gave each role.
    """

    person: str
    table: Path
    line: int
    fields: dict[str, Value]
    extras: dict[str, Value]
    headings: dict[str, str]


class Sheet(NamedTuple):
    table: Path
    header: list[str]
    rows: list[Line]  # those that are people

    def column(self, place: int) -> list[str]:
        return [row.cells[place] if place < len(row.cells) else "" for row in self.rows]


def read_participants(
    tables: list[Path], parameters: CohortParameters, problems: Problems
) -> list[Entry]:
    given = {role: getattr(parameters, name, None) for role, name in PARAMETERS.items()}
    chosen = {role: name for role, name in given.items() if name}
    sheets = []
    for table in tables:
        with problems.about(table):
            for header, rows in _headed_sheets(table, chosen):
                ids, groups = (_columns_for(role, header, chosen) for role in ("id", "group"))
                rows = [
                    r for r in rows if r.cells != header and _is_a_person(r.cells, ids[0], groups)
                ]
                sheets.append(Sheet(table, header, rows))
    entries: list[Entry] = []
    for sheet in sheets:
        with problems.about(sheet.table):
            places = _places(sheet, sheets, chosen, problems)
            entries += _read_entries(sheet, places, problems)
    headings = dict.fromkeys(name for sheet in sheets for name in sheet.header if name)
    for role, name in chosen.items():
        is_declined = role in KEYWORDS and name.casefold() == NO_COLUMN
        if headings and not is_declined and not _named(list(headings), name):
            problems.add(
                f"{PARAMETERS[role]} is {name!r}, but the columns are {listed(headings, 30)}."
                f"{did_you_mean(name, headings)}",
                *tables,
            )
    if headings and "group" not in chosen and not any("group" in e.fields for e in entries):
        problems.add(
            f"gives nobody a group (the columns are {listed(headings, 30)}). "
            "Fill in a column named group, or name another with group_column."
            f"{if_garbled(headings)}",
            *tables,
        )
    entries = _with_one_spelling(entries)
    return entries if "site" in chosen else _with_adni_sites(entries)


def names_the_ids(header: list[str], parameters: CohortParameters) -> bool:
    return bool(parameters.id_column or _columns_for("id", header, {}))


def has_groups(table: Path, parameters: CohortParameters) -> bool:
    chosen = {"group": parameters.group_column} if parameters.group_column else {}
    return any(_columns_for("group", cells, chosen) for cells, _ in _headed_sheets(table, {}))


def ids_in_order(table: Path, parameters: CohortParameters) -> list[str]:
    problems = Problems(table.parent)
    entries = read_participants([table], parameters, problems)
    problems.stop_if_any()
    return [entry.person for entry in entries]


def other_id_columns(entries: list[Entry]) -> dict[str, list[tuple[str, str]]]:
    """The unused columns that are named like ids, each as (its cell, the row's person) pairs.

    One that only counts the rows, as many a column called ID does, is left out.
    """
    usual = " ".join(USUAL_NAMES["id"]).split()
    columns = defaultdict(list)
    for entry in entries:
        for name, cell in entry.extras.items():
            if plain_name(name) in usual:
                columns[name].append((str(cell), entry.person))
    return {
        name: pairs
        for name, pairs in columns.items()
        if any(cell != str(float(n)) for n, (cell, _) in enumerate(pairs, 1))
    }


def _headed_sheets(table: Path, chosen: dict[str, str]) -> list[tuple[list[str], list[Line]]]:
    if not table.is_file():
        raise InputError("participants names this, but there is no such file.")

    def roles(row: Line) -> int:
        """How much the row looks like the header."""
        found = [role for role in USUAL_NAMES if _columns_for(role, row.cells, chosen)]
        return len(found) if "id" in found and sum(map(bool, row.cells)) > 1 else 0

    def with_id_heading(rows: list[Line]) -> list[Line]:
        """pandas and R give their row names no heading. Those that only count are not ids."""
        for n, (line, cells) in enumerate(rows[:100]):
            below = [row.cells for row in rows[n + 1 :] if any(row.cells)]
            if below and _columns_for("group", cells, chosen) and "id" not in chosen:
                is_short = len(cells) == len(below[0]) - 1
                names = cells if is_short else cells[1:]
                firsts = [row[0] for row in below]
                counts = any(firsts == list(map(str, range(k, k + len(below)))) for k in (0, 1))
                if (is_short or plain_name(cells[0]) in ("", "unnamed0")) and not counts:
                    return [Line(line, ["participant_id", *names]), *rows[n + 1 :]]
        return rows

    sheets = read_sheets(table)
    headed = []
    for rows in sheets:
        rows = rows if any(map(roles, rows[:100])) else with_id_heading(rows)
        header = max(rows[:100], key=roles, default=None)
        if header and roles(header):
            headed.append((header.cells, [row for row in rows if row.line > header.line]))
    if headed:
        return headed
    top = [row.cells for rows in sheets for row in rows[:20]]
    names = list(filter(None, max(top, key=lambda cells: sum(map(bool, cells)), default=[])))
    if not names:
        raise InputError("is empty.")
    wanted = chosen.get("id", "participant_id")
    raise InputError(
        f"has no header with a column {wanted!r} and a column of groups (it starts with "
        f"{listed(names, 30)}). Add a header, or name the column of ids with id_column."
        f"{did_you_mean(wanted, names)}{if_garbled(names)}"
    )


def _named(header: list[str], name: str) -> list[int]:
    exact = [n for n, cell in enumerate(header) if cell == name]
    return exact or [
        n for n, cell in enumerate(header) if cell and plain_name(cell) == plain_name(name)
    ]


def _columns_for(role: str, header: list[str], chosen: dict[str, str]) -> list[int]:
    if role in chosen:
        return _named(header, chosen[role])
    taken = {column for name in chosen.values() for column in _named(header, name)}
    names = [plain_name(cell) for cell in header]
    for tier in USUAL_NAMES[role]:
        if found := [n for n, name in enumerate(names) if name in tier.split() and n not in taken]:
            return found
    return []


def _places(
    sheet: Sheet, sheets: list[Sheet], chosen: dict[str, str], problems: Problems
) -> dict[str, int]:
    """Find the column of each role. A usual name wins over a heading that only fits."""

    def fitting(each: Sheet, role: str) -> list[int]:
        taken = {n for other in USUAL_NAMES for n in _columns_for(other, each.header, chosen)}
        free = (n for n in range(len(each.header)) if n not in taken)
        return [n for n in free if may_give(role, each.header[n], each.column(n))]

    def people(each: Sheet) -> set[Key]:
        return set(map(id_key, each.column(_columns_for("id", each.header, chosen)[0])))

    joined = [other for other in sheets if other is not sheet and people(other) & people(sheet)]
    places = {}
    for role, parameter in PARAMETERS.items():
        found, rivals = _columns_for(role, sheet.header, chosen), set[str]()
        is_named = any(_columns_for(role, other.header, chosen) for other in (sheet, *joined))
        if role in KEYWORDS and role not in chosen and not is_named:
            found = fitting(sheet, role)
            rivals = {other.header[n] for other in joined for n in fitting(other, role)}
        if not found:
            continue
        names = [sheet.header[n] for n in found]
        names += sorted(name for name in rivals if not _named(names, name))
        disagree = len({_content(role, sheet.column(n)) for n in found}) > 1
        if (disagree or len(names) > len(found)) and parameter in CohortParameters.model_fields:
            what = parameter.removesuffix("_column")
            problems.add(
                f"the columns {listed(names)} could each give the {what}. "
                f"Name one with {parameter}, or rename the others.",
                sheet.table,
            )
        places[role] = found[0]
    return places


def _content(role: str, cells: list[str]) -> tuple[object, ...]:
    """Two columns of categories agree if they divide people alike, whatever they call the parts."""
    if role not in ("site", "sex"):
        return tuple(cells)
    numbers: dict[str, int] = {}
    return tuple(numbers.setdefault(cell.strip().casefold(), len(numbers)) for cell in cells)


def _read_entries(sheet: Sheet, places: dict[str, int], problems: Problems) -> list[Entry]:
    table, header, rows = sheet
    for line, cells in rows:
        if any(cells[len(header) :]):
            problems.add(
                f"line {line} has {len(cells)} cells under {len(header)} headings. "
                "Put quotes round any value that holds the delimiter, such as a decimal comma.",
                table,
            )
    columns = list(map(sheet.column, range(len(header))))
    mark = decimal_mark(cell for column in columns for cell in column)

    fields: dict[str, list[Value]] = {}
    for role, place in places.items():
        cells = [" ".join(cell.split()) for cell in columns[place]]
        fields[role] = _measures(cells, mark) if role in NUMBER_ROLES else list(cells)
    if "age" in places:
        fields["age"] = _in_years(header[places["age"]], fields["age"])
    headings = {role: header[place] for role, place in places.items()}
    extras = {
        name: _numbers_or_text(columns[n], mark)
        for n, name in enumerate(header)
        if name and n not in places.values()
    }

    def present(source: dict[str, list[Value]], n: int) -> dict[str, Value]:
        return {name: cells[n] for name, cells in source.items() if not is_missing(str(cells[n]))}

    return [
        _with_session_apart(
            Entry("", table, row.line, present(fields, n), present(extras, n), headings)
        )
        for n, row in enumerate(rows)
    ]


def _is_a_person(cells: list[str], id_column: int, group_columns: list[int]) -> bool:
    """Not a blank row, a row of units or totals, or a remark under the table."""
    name = "".join(cells[id_column : id_column + 1])
    is_grouped = not all(is_missing(cells[n]) for n in group_columns if n < len(cells))
    is_remark = re.match(r"#(?![\dA-Z])", cells[0]) or (len(name.split()) > 2 and not is_grouped)
    return not is_remark and plain_name(name) not in SUMMARY_WORDS and bool(name or is_grouped)


def _measures(cells: list[str], mark: str | None) -> list[Value]:
    """Numbers where there are any. Other text is kept, for the message of whoever needs it."""
    bare = [UNIT.sub("", cell) for cell in cells]
    return [
        cell if math.isnan(value) else float(value)
        for cell, value in zip(cells, to_numbers(bare, mark), strict=True)
    ]


def _in_years(heading: str, ages: list[Value]) -> list[Value]:
    numbers = [age for age in ages if isinstance(age, float) and not math.isnan(age)]
    usual = [age for age in numbers if age not in CODES]
    years = years_per_unit(heading, usual)
    # 999 months would pass for 83 years, so a code that is far from the rest stays as it is.
    far = {age for age in numbers if age in CODES and usual and not 0 < age < 1.25 * max(usual)}
    return [a * years if isinstance(a, float) and a not in far else a for a in ages]


def _numbers_or_text(cells: list[str], mark: str | None) -> list[Value]:
    if all(is_number(cell) or is_missing(cell) for cell in cells):
        try:
            return _measures(cells, mark)
        except InputError:
            pass  # a column that nobody may need is no reason to stop
    return list(cells)


def _with_session_apart(entry: Entry) -> Entry:
    """sub-01_ses-2 and 002_S_0295_m12 name a scan. Taken for people, one would count twice."""
    name = FILE_ENDING.sub("", as_typed(str(entry.fields.get("id", ""))))
    scan = re.fullmatch(rf"(.+)_ses-([^\W_]+)|({ADNI_ID.pattern})[-_](.+)", name)
    if not scan:
        return replace(entry, person=name)
    person, session = filter(None, scan.groups())
    return replace(entry, person=person, fields={"session": session, **entry.fields})


def _with_adni_sites(entries: list[Entry]) -> list[Entry]:
    """ADNI's lists have no column of sites, but an id starts with its site's three digits."""
    if any("site" in entry.fields for entry in entries):
        return entries
    return [
        replace(entry, fields=entry.fields | {"site": found[0][:3]})
        if (found := ADNI_ID.search(entry.person))
        else entry
        for entry in entries
    ]


def _with_one_spelling(entries: list[Entry]) -> list[Entry]:
    """01 in one table is 1 in another, as MMSE is mmse. In one table, 01 and 1 are two people."""
    spellings: dict[tuple[Path, Key], set[Key]] = defaultdict(set)
    for entry in entries:
        spellings[entry.table, id_key(entry.person)].add(id_key(entry.person, True))
    zeros_matter = {key for (_, key), found in spellings.items() if len(found) > 1}
    first: dict[Key, str] = {}

    def spelling(name: str) -> str:
        return first.setdefault(id_key(name, id_key(name) in zeros_matter), name)

    headings: dict[str, str] = {}

    def extras(entry: Entry) -> dict[str, Value]:
        return {headings.setdefault(name.casefold(), name): v for name, v in entry.extras.items()}

    return [replace(e, person=spelling(e.person), extras=extras(e)) for e in entries]
