"""Find the motion files that could be each scan's. A layout may know better."""

from collections import defaultdict
from pathlib import Path

from hodfc_utils.cohort.find.candidate import Candidate
from hodfc_utils.cohort.find.join import name, owners
from hodfc_utils.cohort.find.layouts import candidate_for, plain
from hodfc_utils.cohort.formats.motion import is_motion_file, worth
from hodfc_utils.cohort.visits import session_key


def find_motion(scans: list[Candidate], paths: list[Path], root: Path) -> None:
    paths = sorted(set(filter(is_motion_file, paths)) - {scan.path for scan in scans})
    files, by_person = [candidate_for(path, root) for path in paths], defaultdict(list)
    people = list(dict.fromkeys(filter(None, (scan.row.participant_id for scan in scans))))
    for file, mentions in zip(files, owners(files, people), strict=True):
        if len(mentions) == 1:
            name(file, mentions[0])
            by_person[file.row.participant_id].append(file)
    for scan in scans:
        theirs = [file for file in by_person[scan.row.participant_id] if _may_belong(file, scan)]
        nearest = max((_nearness(file, scan) for file in theirs), default=None)
        scan.motion_files = [file.path for file in theirs if _nearness(file, scan) == nearest]


def _may_belong(motion: Candidate, scan: Candidate) -> bool:
    ours, theirs = plain.entities(motion.path), plain.entities(scan.path)
    if ours and theirs:
        shared = (key for key in plain.ACQUISITION if key in ours and key in theirs)
        return all(ours[key] == theirs[key] for key in shared)
    pairs = (motion.row.session, scan.row.session), (motion.row.run, scan.row.run)
    return all(session_key(a) == session_key(b) for a, b in pairs if a and b)


def _nearness(motion: Candidate, scan: Candidate) -> tuple[int, bool, int]:
    shared_folders = len(set(motion.path.parents) & set(scan.path.parents))
    is_same_visit = (motion.row.session, motion.row.run) == (scan.row.session, scan.row.run)
    return shared_folders, is_same_visit, worth(motion.path)
