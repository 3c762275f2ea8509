"""Who is in the cohort: each person's scan, the table's row for that scan, or why there is none."""

import math
import re
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from hodfc_utils.cohort.files.choose import doubt_order, scans_in_order
from hodfc_utils.cohort.files.groups import Groups
from hodfc_utils.cohort.files.participants import Entry, Value
from hodfc_utils.cohort.files.problems import Problems
from hodfc_utils.cohort.files.row import Near, Row
from hodfc_utils.cohort.files.visits import session_key
from hodfc_utils.cohort.ids import id_key, natural_order
from hodfc_utils.cohort.labels import label_key, unknown_sites
from hodfc_utils.cohort.parameters import CohortParameters
from hodfc_utils.errors import listed

SEXES = {
    **dict.fromkeys(["m", "male", "man", "男", "männlich", "homme"], "male"),
    **dict.fromkeys(["f", "female", "woman", "w", "女", "weiblich", "femme"], "female"),
}
# Under a heading such as is_male.
ANSWERS = {"yes": "1", "true": "1", "no": "0", "false": "0"}
NOT_IN_SPACE = "not in the atlas's space"
ANOTHER_SCAN, ANOTHER_FORMAT = "another scan of the same person", "another format of the same scan"
# In a saved table of scans, these are hodfc's verdicts, which other parameters may change.
JUDGED_ANEW = (
    *("other group", "other site", "no group", "not in the table", "no scan in the chosen session"),
    *("motion", "short scan", "empty regions", "interpolated volumes", "same scan under two ids"),
    NOT_IN_SPACE,
)


@dataclass
class Person:
    """A row of `Source.people`. The readers fill in `measures`, and may give a reason.

    files: the scan that is used, in each of its formats. tables: where the person's rows are.
    """

    name: str
    group: str = ""
    reason: str = ""
    files: list[Row] = field(default_factory=list)
    tables: tuple[Path, ...] = ()
    fields: dict[str, Value] = field(default_factory=dict)
    extras: dict[str, Value] = field(default_factory=dict)
    measures: dict[str, float] = field(default_factory=dict)
    label: str = ""

    @property
    def row(self) -> Row:
        return self.files[0]

    def rows_as_chosen(self) -> list[Row]:
        for row in self.files:
            row.participant_id = row.participant_id or self.name
            row.reason = self.reason if row is self.row else ANOTHER_FORMAT
            row.used = not row.reason
        return self.files


class Roll:
    """Enrols people, by the groups, session and sites that were asked for."""

    def __init__(
        self,
        groups: Groups,
        entries: list[Entry],
        rows: list[Row],
        parameters: CohortParameters,
        near: Near,
        problems: Problems,
    ) -> None:
        self._groups, self._near, self._problems = groups, near, problems
        self._session, self._sites = parameters.session or "", parameters.sites
        in_files = {row.session or row.default_session for row in rows} - {""}
        in_table = {str(entry.fields["session"]) for entry in entries if "session" in entry.fields}
        known = sorted(in_files | in_table, key=session_key)
        self._is_in_names = session_key(self._session) in map(session_key, in_files)
        if rows[0].may_join_sessions and not self._is_in_names:
            self._session = ""  # It is looked for inside each file.
        if self._session and session_key(self._session) not in map(session_key, known):
            there = f"the sessions are {listed(known, 20)}" if known else "no file or row names one"
            raise problems.error(f"session is {self._session!r}, but {there}.")

    def call(
        self,
        entries: dict[str, list[Entry]],
        rows: dict[str, list[Row]],
        needed: set[str],
        left_out: set[str],
    ) -> list[Person]:
        people = []
        for name in sorted(entries, key=natural_order):
            # Nothing about somebody who is left out can stop the run.
            problems = self._problems if name in needed else Problems(self._problems.dataset)
            person, *others = self._enrol(name, entries[name], rows.get(name, []), problems)
            if name in left_out:
                person.reason = "on request"
            elif not is_chosen_site([person.fields], self._sites):
                person.reason = person.reason or "other site"
            people += [person, *others]
        if not is_chosen_site([], self._sites):
            for message in unknown_sites("sites", self._sites, _site_spellings(people).values()):
                self._problems.add(message)
        return people

    def _enrol(
        self, name: str, entries: list[Entry], rows: list[Row], problems: Problems
    ) -> list[Person]:
        """The person, followed by a row for each of their scans that is not used."""
        declined = [[row] for row in rows if self._is_declined(row)]
        scans, is_ordered = scans_in_order(
            [r for r in rows if not self._is_declined(r)], self._near
        )
        scans = [scan for scan in scans if not scan[0].is_native] or scans[:1]
        offered = [
            scan for scan in scans if not self._session or self._is_of_session(scan[0], entries)
        ]
        if len(offered) > 1 and not self._session and not is_ordered:
            doubt_order({scan[0].session for scan in offered}, problems)
        if sum(bool(scan[0].used) for scan in offered) > 1:
            problems.add(f"Several scans of {name} are marked as used. Mark one, or none.")
        files = offered[0] if offered else []
        entries = _rows_of_scan(entries, files[0], self._session) if files else entries

        person = Person(name, files=files, tables=tuple(dict.fromkeys(e.table for e in entries)))
        # Of several visits that cannot be told apart, the first is the one at the lowest age.
        for entry in sorted(entries, key=lambda entry: -_number(entry.fields.get("age"), math.inf)):
            person.fields |= entry.fields
            person.extras |= entry.extras
        labels = [str(entry.fields["group"]) for entry in entries if "group" in entry.fields]
        sides = {self._groups.of(label) for label in labels or [""]}
        person.group = next(iter(sides)) if len(sides) == 1 else ""
        person.label = self._groups.spelling(str(person.fields.get("group", "")))
        if not scans:
            person.reason, person.files = (
                ("on request", declined.pop(0)) if declined else ("no scan", [])
            )
        elif not files:
            person.reason = "no scan in the chosen session"
        elif sides == {""}:
            person.reason = f"other group: {labels[0]}" if labels else "no group"
        elif files[0].is_native:
            person.reason = f"{NOT_IN_SPACE}: its name says that it is not normalised"
        else:
            _check_agreement(person, entries, len(sides) == 1, problems)
        rest = [
            scan
            for scan in scans + declined
            if scan is not files and scan[0].reason != ANOTHER_FORMAT
        ]
        return [
            person,
            *(Person(f"{name} ({_visit(s[0])})", "", f"{ANOTHER_SCAN}: {name}", s) for s in rest),
        ]

    def _is_declined(self, row: Row) -> bool:
        judged_anew = (*JUDGED_ANEW, ANOTHER_SCAN) if self._session else JUDGED_ANEW
        return row.used is False and row.reason.partition(":")[0] not in judged_anew

    def _is_of_session(self, scan: Row, entries: list[Entry]) -> bool:
        """By the file's name or, where no name has the session, by the table's row for the file."""
        unnamed = not scan.session and not self._is_in_names
        tied = _rows_with_image(entries, scan) or (entries if unnamed else [])
        labels = [
            scan.session or scan.default_session,
            *(str(e.fields.get("session", "")) for e in tied),
        ]
        return session_key(self._session) in map(session_key, labels)


def is_chosen_site(rows: list[dict[str, Value]], sites: list[str]) -> bool:
    """rows: the fields of one person's rows."""
    chosen = set(map(label_key, sites))
    return chosen == {"all"} or any(label_key(str(row.get("site", ""))) in chosen for row in rows)


def tabulate(people: list[Person]) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """`Source.people`, `Source.extras`, and notes on what the table left unclear."""
    sites = _site_spellings(people)
    rows, extras = [], []
    taken: set[str] = set()
    for person in people:
        name, fields = person.name, person.fields
        while name in taken:
            name += "*"
        taken.add(name)
        sex = str(fields.get("sex", ""))
        rows.append(
            {
                "participant_id": name,
                "group": person.group,
                "reason": person.reason,
                "label": person.label,
                "family": label_key(str(fields.get("family", ""))),
                "site": sites.get(label_key(str(fields.get("site", ""))), ""),
                "age": _number(fields.get("age")),
                "sex": SEXES.get(sex.casefold(), ""),
                "mean_fd": _number(fields.get("mean_fd")),
                **person.measures,
                "file": person.row.name if person.files else "",
            }
        )
        code = ANSWERS.get(sex.casefold(), sex)
        is_code = re.fullmatch(r"\d([.,]0)?", code)
        extras.append(person.extras | ({"sex_code": float(code[0])} if is_code else {}))
    table, others = pd.DataFrame(rows), pd.DataFrame(extras, index=range(len(rows)))

    notes = []
    if "sex_code" in others:
        notes.append(
            "Sex is given as codes, which do not say who is male. They still serve as a covariate."
        )
    used = [person for person in people if not person.reason]
    if unclear := sum(isinstance(person.fields.get("age"), str) for person in used):
        notes.append(f"The age of {unclear} people is not a number, and counts as missing.")
    sexes = [str(person.fields["sex"]).casefold() for person in used if "sex" in person.fields]
    if "sex_code" not in others and (unclear := sum(sex not in SEXES for sex in sexes)):
        notes.append(f"The sex of {unclear} people is not male or female, and counts as missing.")
    if sites and (unplaced := sum("site" not in person.fields for person in used)):
        notes.append(f"{unplaced} people have no site, and count as one site of their own.")
    return table, others, notes


def _visit(row: Row) -> str:
    named = zip(("session ", "run ", ""), (row.session, row.run, row.image), strict=True)
    return ", ".join(word + part for word, part in named if part) or "other"


def _rows_with_image(rows: list[Entry], scan: Row) -> list[Entry]:
    def number(image: object) -> tuple[str, ...]:
        return id_key(str(image))[-1:]

    image = number(scan.image)
    return [row for row in rows if image and number(row.fields.get("image", "")) == image]


def _rows_of_scan(rows: list[Entry], scan: Row, chosen_session: str) -> list[Entry]:
    """The rows about this scan if the table says which, with those about no scan in particular."""
    general = [row for row in rows if not row.fields.keys() & {"session", "image"}]
    if tied := _rows_with_image(rows, scan):
        return tied + general
    for session in filter(None, (chosen_session, scan.session or scan.default_session)):
        key = session_key(session)
        if tied := [row for row in rows if session_key(str(row.fields.get("session", ""))) == key]:
            return tied + general
    return rows


def _check_agreement(person: Person, rows: list[Entry], one_side: bool, problems: Problems) -> None:
    for role in ("site", "tr") if one_side else ("group", "site", "tr"):
        given = [row for row in rows if role in row.fields]
        if len({label_key(str(row.fields[role])) for row in given}) > 1:
            values = listed(f"{row.fields[role]} on line {row.line}" for row in given)
            problems.add(
                f"the rows of {person.name} disagree on the {role} ({values}). Keep only the row "
                "of the scan that is used, say which visit it is with session, or use exclude.",
                *person.tables,
            )


def _site_spellings(people: list[Person]) -> dict[str, str]:
    sites = [str(person.fields["site"]) for person in people if "site" in person.fields]
    return {label_key(site): site for site in reversed(sites)}


def _number(value: Value | None, otherwise: float = math.nan) -> float:
    return value if isinstance(value, float) else otherwise
