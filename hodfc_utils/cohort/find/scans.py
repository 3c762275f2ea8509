"""The two halves of finding: whose each file is, and then which of them are the scans to read."""

from contextlib import suppress
from pathlib import Path

from hodfc_utils.cohort import limits
from hodfc_utils.cohort.find import join, pipelines
from hodfc_utils.cohort.find.candidate import Candidate
from hodfc_utils.cohort.find.first_scan import choose_scans
from hodfc_utils.cohort.find.layouts import candidates_in
from hodfc_utils.cohort.find.motion_search import find_motion
from hodfc_utils.cohort.find.neighbours import Neighbours
from hodfc_utils.cohort.find.pairs import choose_pairs
from hodfc_utils.cohort.find.typed import read_typed
from hodfc_utils.cohort.listing import list_files
from hodfc_utils.cohort.parameters import CohortParameters
from hodfc_utils.cohort.participants.entries import Entry, rows_by_person
from hodfc_utils.cohort.participants.groups import Groups
from hodfc_utils.cohort.problems import Problems
from hodfc_utils.cohort.scan_table import NOT_LISTED, Row
from hodfc_utils.errors import InputError


def list_scans(
    dataset: Path,
    not_scans: set[Path],
    entries: list[Entry],
    parameters: CohortParameters,
    near: Neighbours,
    problems: Problems,
) -> list[Candidate]:
    """List the files that may be scans, each with its person, visit and motion files."""
    if dataset.is_file():
        if parameters.files:
            problems.add("files cannot apply to a table of scans. Leave it out, and edit used.")
        files = read_typed(dataset, entries, problems)
        folders = dict.fromkeys(file.path.parent for file in files)
        near.inputs |= dict.fromkeys(folder / "*" for folder in folders)
        paths = [path for folder in folders for path in folder.glob("*")]
    else:
        paths = [path for path in list_files(dataset) if path not in not_scans]
        with problems.final():
            files = candidates_in(dataset, paths, parameters.files)
        pipelines.look_inside(files, parameters.variable, near, problems)
        files = join.name_everyone(files, entries, parameters.id_column, problems)
        files = pipelines.with_pattern(pipelines.without_by_products(files), parameters.files)
    find_motion(files, paths, near.root)
    return files


def make_table(
    files: list[Candidate],
    wanted: set[str],
    entries: list[Entry],
    groups: Groups,
    parameters: CohortParameters,
    near: Neighbours,
    problems: Problems,
) -> tuple[list[Row], list[str]]:
    """Give the table of scans, in which each person's own scan comes first, and notes on it.

    wanted: the people who are to be read. Nothing about anyone else can stop the run.
    """
    limits.check_subjects(len(wanted))
    if pipelines.doubt_pipelines([f for f in files if f.row.participant_id in wanted], problems):
        raise problems.error()
    rows_of = rows_by_person(entries)
    by_person: dict[str, list[Candidate]] = {name: [] for name in rows_of if name}
    strays: list[Candidate] = []
    for file in pipelines.one_format_each(files):
        by_person.get(file.row.participant_id, strays).append(file)
    for file in strays:
        file.row.leave_out(f"{NOT_LISTED}: {file.row.name}")

    if parameters.paired:
        session = parameters.session or ""
        ordered = choose_pairs(by_person, rows_of, wanted, groups, session, problems)
        problems.stop_if_any()
    else:
        ordered = choose_scans(by_person, rows_of, wanted, parameters, near, problems)
    used = [file for file in ordered if file.row.used and file.row.participant_id in wanted]
    for file in used:
        if parameters.orientation != "auto":
            file.row.orientation = parameters.orientation
        with problems.about(file.path):
            _fill_in(file, near)
            if len(rivals := file.motion_files) > 1 and len(set(map(Path.read_bytes, rivals))) > 1:
                problems.doubt("each could be one scan's motion. Keep only the right one.", *rivals)
    return [file.row for file in ordered + strays], [pipelines.mixed_names(used, entries)]


def to_propose(files: list[Candidate], near: Neighbours) -> list[Row]:
    """Give every row, with its motion: a typed table is searched less widely than a folder."""
    for file in (file for file in files if file.row.used is not True):
        with suppress(InputError):
            _fill_in(file, near)
    return [file.row for file in pipelines.one_format_each(files)]


def _fill_in(file: Candidate, near: Neighbours) -> None:
    if file.look_beside:
        file.look_beside(file, near)
    file.row.motion_file = next(iter(file.motion_files), None)
    for column, cell in file.typed.items():
        setattr(file.row, column, cell)
    if "motion_file" in file.typed:
        file.motion_files, file.row.measures = [], {}
