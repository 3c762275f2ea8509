"""The scans of a paired study: each person's one scan in each of the two groups."""

from hodfc_utils.cohort.find.candidate import Candidate
from hodfc_utils.cohort.find.first_scan import is_declined
from hodfc_utils.cohort.ids import natural_order
from hodfc_utils.cohort.labels import label_key
from hodfc_utils.cohort.participants.entries import Entry
from hodfc_utils.cohort.participants.groups import Groups
from hodfc_utils.cohort.participants.scan_rows import rows_of_scan
from hodfc_utils.cohort.problems import Problems
from hodfc_utils.cohort.scan_table import ANOTHER_SCAN, NO_SESSION
from hodfc_utils.cohort.visits import session_key


def choose_pairs(
    by_person: dict[str, list[Candidate]],
    entries: dict[str, list[Entry]],
    wanted: set[str],
    groups: Groups,
    session: str,
    problems: Problems,
) -> list[Candidate]:
    """Fill in `used` and `reason`. Returns the files by person, with those that are used first."""
    ordered = []
    for name in sorted(filter(by_person.get, by_person), key=natural_order):
        theirs = problems if name in wanted else Problems(problems.dataset)
        files = [file for file in by_person[name] if not file.is_native] or by_person[name][:1]
        allowed = [file for file in files if not is_declined(file, wants_others=True)]
        offered = [file for file in allowed if _may_be_of(file.row.session, session)]
        labels = {file: _label_of(file, entries[name], theirs) for file in offered}
        chosen = []
        for side in ("patient", "control"):
            in_group = [file for file in offered if groups.of(labels[file]) == side]
            in_group = [file for file in in_group if file.row.used] or in_group
            if len(in_group) > 1:
                theirs.doubt(
                    "are scans of one person in one group, and paired takes one from each group. "
                    "Choose with files or session, or write yes under used for the right one.",
                    *(file.path for file in in_group),
                )
            chosen += in_group[:1]
        for file in files:
            file.row.leave_out(f"{ANOTHER_SCAN}: {name}")
        for file in chosen:
            file.row.used, file.row.reason, file.row.paired_as = True, "", labels[file]
        if not chosen:
            why = "other group" if offered else NO_SESSION if allowed else "on request"
            files[0].row.leave_out(why)
        ordered += chosen + [file for file in files if file not in chosen]
    return ordered


def _may_be_of(session: str, wanted: str) -> bool:
    """Say whether a session is the wanted one. If none is named, any session will do."""
    return not wanted or session_key(session) == session_key(wanted)


def _label_of(file: Candidate, rows: list[Entry], problems: Problems) -> str:
    """Give the label of a scan's group, or '' if no row of the table is about its session."""
    tied = [row for row in rows_of_scan(rows, file.row, "") if row.group]
    if file.row.session:
        tied = [row for row in tied if _may_be_of(file.row.session, row.session)]
    if len({label_key(row.group) for row in tied}) > 1:
        problems.doubt(
            "could be in several of its person's groups. Give the table of scans a column group, "
            "or the participants table a row for each session.",
            file.path,
        )
        return ""
    return tied[0].group if tied else ""
