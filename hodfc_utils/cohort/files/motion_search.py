"""Find each scan's motion file, if its layout has not, and fit it to the scan's volumes."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from hodfc_utils.cohort.files.join import name, owners
from hodfc_utils.cohort.files.layouts import plain, row_for
from hodfc_utils.cohort.files.motion import Confounds, is_motion_file, read_confounds
from hodfc_utils.cohort.files.problems import Problems
from hodfc_utils.cohort.files.row import Near, Row
from hodfc_utils.cohort.files.visits import session_key

MOST_DUMMY_VOLUMES = 20


def find_motion(scans: list[Row], files: list[Path], near: Near) -> None:
    """Among these files or, for a table of scans, among those in the scans' own folders."""
    if not files:
        folders = dict.fromkeys(scan.path.parent for scan in scans)
        near.inputs |= dict.fromkeys(folder / "*" for folder in folders)
        files = [path for folder in folders for path in folder.glob("*")]
    files = sorted(set(filter(is_motion_file, files)) - {scan.path for scan in scans})
    rows, by_person = [row_for(path, near.root) for path in files], defaultdict(list)
    people = list(dict.fromkeys(scan.participant_id for scan in scans))
    for row, mentions in zip(rows, owners(rows, people), strict=True):
        if len(mentions) == 1:
            name(row, mentions[0])
            by_person[row.participant_id].append(row)
    for scan in (scan for scan in scans if scan.motion_files is None):
        theirs = [row for row in by_person[scan.participant_id] if _may_belong(row, scan)]
        nearest = max((_nearness(row, scan) for row in theirs), default=None)
        scan.motion_files = [row.path for row in theirs if _nearness(row, scan) == nearest]


def fitted_motion(
    volumes: dict[Row, int], near: Near, problems: Problems
) -> tuple[dict[Row, Confounds], str]:
    """Each scan's confounds, volume for volume, and a note or ''. volumes: the scans' lengths."""
    read = {row: signals for row in volumes if (signals := _read(row, near, problems))}
    extra = {row: len(signals.motion) - volumes[row] for row, signals in read.items()}
    # Censoring takes a different number from everyone; dropping the first volumes does not.
    dropped = max(extra.values()) if len(set(extra.values())) == 1 < len(extra) else 0
    dropped = dropped if 0 < dropped <= MOST_DUMMY_VOLUMES else 0
    for row, count in extra.items():
        cause = (
            "If volumes were cut out (censored or scrubbed), windows would span the gaps: "
            "interpolate them instead."
            if count > 0
            else "It belongs to another scan, or was cut short."
        )
        if count != dropped:
            lengths = (
                f"has {volumes[row] + count} volumes, but the scan of {row.participant_id} has"
            )
            problems.add(f"{lengths} {volumes[row]}. {cause}", *(row.motion_files or [])[:1])
    confounds = {row: read[row].without_first(dropped) for row in read if extra[row] == dropped}
    note = f"Every motion file is {dropped} volumes longer than its scan: those were taken to "
    return confounds, f"{note}be the first, dropped upstream." if dropped else ""


def _read(row: Row, near: Near, problems: Problems) -> Confounds | None:
    versions = {}
    for path in row.motion_files or []:
        near.inputs[path] = None
        with problems.about(path):
            if signals := read_confounds(path):
                versions[path] = signals
    row.motion_files, first = list(versions), next(iter(versions.values()), None)
    if first and not all(_alike(version, first) for version in versions.values()):
        whose = f"each could be the motion of {row.participant_id}'s scan."
        problems.doubt(f"{whose} Keep only the right one there.", *versions)
    return first


def _may_belong(motion: Row, scan: Row) -> bool:
    ours, theirs = plain.entities(motion.path), plain.entities(scan.path)
    if ours and theirs:
        return all(
            ours[key] == theirs[key] for key in plain.ACQUISITION if key in ours and key in theirs
        )
    pairs = zip(_visit(motion), _visit(scan), strict=True)
    return all(session_key(a) == session_key(b) for a, b in pairs if a and b)


def _nearness(motion: Row, scan: Row) -> tuple[int, bool, bool]:
    shared_folders = len(set(motion.path.parents) & set(scan.path.parents))
    # Of two files of one scan, a table of confounds also holds the tissue signals.
    return shared_folders, _visit(motion) == _visit(scan), "confounds" in motion.path.name


def _visit(row: Row) -> tuple[str, str, str]:
    return row.session, row.run, row.image


def _alike(first: Confounds, second: Confounds) -> bool:
    same_length = len(first.motion) == len(second.motion)
    return same_length and np.allclose(first.motion, second.motion, atol=1e-3)
