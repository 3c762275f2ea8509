"""Which files are scans, and whether all of them come from one pipeline."""

import re
from collections import Counter, defaultdict
from pathlib import Path

from hodfc_utils.cohort.find.candidate import ID, Candidate
from hodfc_utils.cohort.find.ids import WORD
from hodfc_utils.cohort.find.layouts import is_like
from hodfc_utils.cohort.find.neighbours import Neighbours
from hodfc_utils.cohort.formats.endings import SCAN_ENDINGS, ending, is_image, stem
from hodfc_utils.cohort.formats.image_header import read_header
from hodfc_utils.cohort.formats.series_file import read_matrix
from hodfc_utils.cohort.participants.entries import Entry
from hodfc_utils.cohort.participants.groups import CONTROL_WORDS, PATIENT_WORDS
from hodfc_utils.cohort.problems import Problems
from hodfc_utils.cohort.visits import without_visit
from hodfc_utils.errors import InputError


def kind(file: Candidate) -> frozenset[str]:
    """Describe a file so that repeated scans are alike, and two pipelines are not."""
    return frozenset(WORD.findall(without_visit(file.telling_name).casefold()))


def pattern(file: Candidate) -> str:
    """Write a pattern for the parameter `files` that fits this file and those of its kind."""
    masked = re.sub(r"\*([_-]?\*)+", "*", without_visit(file.masked, "*"))
    return masked + file.path.name.removeprefix(stem(file.path))


def look_inside(
    files: list[Candidate], variable: str | None, near: Neighbours, problems: Problems
) -> None:
    """Fill in `is_scan`. Of names that differ only in their numbers, one scan speaks for all."""
    faults = {}

    def holds_a_scan(path: Path) -> bool:
        near.has(path)
        try:
            return bool(read_header(path) if is_image(path) else read_matrix(path, variable))
        except InputError as error:
            faults[path] = str(error)
            return False

    alike = defaultdict(list)
    for file in (file for file in files if file.is_scan is None):
        alike[re.sub(r"\d+", "0", file.row.name)].append(file)
    for group in alike.values():
        are_scans = any(holds_a_scan(file.path) for file in group)
        for file in group:
            file.is_scan = are_scans
    if not any(file.is_scan for file in files):
        for path, message in faults.items():
            problems.add(message, path)
        raise problems.error()


def without_by_products(files: list[Candidate]) -> list[Candidate]:
    """Leave out the correlation matrices, logs and masks that lie beside scans.

    Someone with no scan keeps one file, if it could be theirs. Reading it will say what is wrong.
    """
    scanned = {file.row.participant_id for file in files if file.is_scan}
    by_products = {kind(file) for file in files if file.row.participant_id in scanned}
    by_products -= {kind(file) for file in files if file.is_scan}
    unsound = {
        file.row.participant_id: file
        for file in reversed(files)
        if file.row.participant_id not in scanned and kind(file) not in by_products
    }
    return [file for file in files if file.is_scan] + list(unsound.values())


def one_format_each(files: list[Candidate]) -> list[Candidate]:
    """Keep one file of each scan, since DPABI and XCP-D save it in two formats."""
    best: dict[object, Candidate] = {}
    for file in sorted(files, key=lambda f: (not f.row.used, SCAN_ENDINGS.index(ending(f.path)))):
        scan = file.path.parent, stem(file.path), file.row.session
        best.setdefault(scan if file.row.tool else file, file)
    kept = set(best.values())
    return [file for file in files if file in kept]


def with_pattern(files: list[Candidate], wanted: str | None) -> list[Candidate]:
    """Apply a pattern with <id>, which can tell 01.txt from 01_gsr.txt where * cannot."""
    if not wanted or ID not in wanted:
        return files
    offered = {(kind(f), ending(f.path)) for f in files if f.masked and pattern(f) == wanted}

    def is_chosen(file: Candidate) -> bool:
        if offered:
            return (kind(file), ending(file.path)) in offered
        return is_like(file.masked + ending(file.path), wanted)

    return [file for file in files if not file.masked or is_chosen(file)]


def doubt_pipelines(files: list[Candidate], problems: Problems) -> bool:
    """Say whether the files come from several pipelines, and record that as a doubt.

    Names that state their pipeline clash even if they are of different people.
    """
    files = [file for file in files if not file.is_native]
    patterns = Counter(file.pipeline for file in files if file.row.tool and file.pipeline)
    if len(patterns) < 2:
        files, kinds = [file for file in files if file.masked], defaultdict(set)
        for file in files:
            kinds[file.row.participant_id].add(kind(file))
        named = {file.pipeline for file in files} - {""}
        everyone = len(named) > 1 or len({is_image(file.path) for file in files}) > 1
        clashing = set().union(*(each for each in kinds.values() if everyone or len(each) > 1))
        patterns = Counter(pattern(file) for file in files if kind(file) in clashing)
    if len(patterns) < 2:
        return False
    lines = [f'"{text}" ({count} files)' for text, count in sorted(patterns.items())][:40]
    folders = {text.partition("/")[0] for text in patterns}
    inside = [file.row for file in files if file.row.name.partition("/")[0] in folders]
    if inside and len(folders) > 1:
        lines.append(
            "If the folders hold different people, write each id in the table after its folder: "
            f"{inside[0].name.partition('/')[0]}/{inside[0].participant_id}."
        )
    advice = (
        "The folder holds several pipelines, atlases, tasks, spaces or kinds of file, which are "
        "not repeat scans. Choose the scans by setting files to their pattern:"
    )
    problems.doubt("\n    ".join([advice, *lines]))
    return True


def mixed_names(used: list[Candidate], entries: list[Entry]) -> str:
    """Give a note, or ''. 01_gsr and 02_nogsr may be two pipelines, though nobody has both."""
    told = " ".join(str(cell) for entry in entries for cell in entry.fields.values())
    expected = {*WORD.findall(told.casefold()), *CONTROL_WORDS, *PATIENT_WORDS}
    ways = len({kind(file) - expected for file in used})
    if not 1 < ways <= len(used) / 2:
        return ""
    return (
        f"Apart from their ids, the scans are named in {ways} ways. Check in tables/scans.csv that "
        "all come from one pipeline."
    )
