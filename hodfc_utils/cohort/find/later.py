"""The scans of `later_sessions`."""

from hodfc_utils.cohort.find.candidate import Candidate
from hodfc_utils.cohort.parameters import CohortParameters
from hodfc_utils.cohort.problems import Problems
from hodfc_utils.cohort.visits import in_time, session_key
from hodfc_utils.errors import listed


def later_scans(
    first: Candidate, in_order: list[Candidate], parameters: CohortParameters
) -> list[Candidate]:
    """Pick one person's first scan of each wanted session. in_order: all theirs, by time."""
    if parameters.wants_every_session and first in in_order:
        wanted = {session_key(file.row.session) for file in in_order[in_order.index(first) :]}
    else:
        wanted = set(map(session_key, parameters.later_sessions))
    by_session: dict[object, Candidate] = {}
    for file in in_order:
        if (key := session_key(file.row.session)) in wanted - {session_key(first.row.session)}:
            by_session.setdefault(key, file)
    return list(by_session.values())


def check_later_sessions(
    files: list[Candidate], parameters: CohortParameters, problems: Problems
) -> None:
    """Stop if nobody has a wanted session, and give each session one spelling."""
    spellings: dict[object, str] = {}
    for row in (file.row for file in files if file.row.is_later):
        row.session = spellings.setdefault(session_key(row.session), row.session)
    if parameters.wants_every_session:
        lacking = [] if spellings else ["all"]
    else:
        lacking = [name for name in parameters.later_sessions if session_key(name) not in spellings]
    if lacking:
        named = listed(in_time({file.row.session for file in files} - {""})[0], 20)
        there = f"The sessions are {named}" if named else "No scan's name or row gives a session"
        raise problems.error(
            f"later_sessions names {listed(lacking)}, but nobody in the study has such a scan "
            f"beside their first. {there}."
        )
