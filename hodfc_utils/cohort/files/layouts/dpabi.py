"""DPABI: DPARSF's series and images, and DPABISurf's series.

After DPABISurf/DPABISurf_run.m in Chaogan-Yan/DPABI, and DPARSF's manual.
"""

import re
from itertools import groupby
from pathlib import Path, PureWindowsPath

from hodfc_utils.cohort.files.cells import read_records
from hodfc_utils.cohort.files.layouts import plain
from hodfc_utils.cohort.files.numerals import is_missing, is_number
from hodfc_utils.cohort.files.row import Block, Near, Row, stem
from hodfc_utils.cohort.ids import Key, id_key

# Nuisance regression leaves its tissue means, which are also called ROISignals, in ...Covs.
BY_PRODUCTS = (
    r"(^|/)(ROICorrelation_|ROI_OrderKey|ROI_CenterOfMass|RealignParameter/|TRInfo\.tsv$)"
    r"|(^|/)(S\d+_)?Fun(Img|Surf|Volu)[A-Za-z]*Covs/"
)
PREFIX = "ROISignals_"
STEPS = re.compile(r"Fun(Img|Surf|Volu)([A-Za-z]*)$")
STEP_OF_LETTER = {"S": "smooth", "C": "regress", "F": "filter", "B": "scrub"}
ASSUMED_AAL = (Block("aal?", 1, 116),)


def recognise(row: Row) -> bool:
    path, prefix = row.path, _session_prefix(row.path)
    if path.parent.parent.name == "RealignParameter":  # Its files' numbers are the scanner's.
        row.id_places = (path.parent.name,)
    if row.is_image and re.fullmatch(r"(S\d+_)?FunImg[A-Za-z]*", path.parent.parent.name):
        folder, row.id_places = path.parent.parent.name, (path.parent.name,)
        row.layout, row.rank, row.folder_says_all = "DPABI", plain.IMAGES, True
    elif not row.is_image and path.name.startswith(PREFIX):
        folder, row.id_places = path.parent.name, (stem(path).removeprefix(PREFIX),)
        plain.as_series_of(row, "DPABI")
        row.rank += "SurfLHSurfRHVolu" in folder  # It joins three folders of parts.
    else:
        return False
    if steps := STEPS.search(folder):
        row.pipeline = f"*{folder.removeprefix(prefix)}/*"
        row.already_done = ("drop", *(step for k, step in STEP_OF_LETTER.items() if k in steps[2]))
        row.is_native = row.is_image and "W" not in steps[2]
    row.session, row.default_session, row.look_beside = prefix.strip("S_"), "1", _look_beside
    return True


def _look_beside(row: Row, near: Near) -> None:
    plain.read_sidecars(row, near)
    subject, prefix, working = row.id_places[0], _session_prefix(row.path), _working_folder(row)
    near.inputs[realigned := working / "RealignParameter"] = None
    if realigned.is_dir():
        row.motion_files = sorted((realigned / subject).glob(f"{prefix}rp_*.txt"))
    if near.has(table := working / "TRInfo.tsv"):
        row.trs["TRInfo.tsv"] = near.read(_trs, table).get((id_key(subject), prefix))
    if not row.is_image:
        names = (
            f"ROI_OrderKey{whose}{end}" for whose in (f"_{subject}", "") for end in (".tsv", ".csv")
        )
        key = next((key for name in names if near.has(key := row.path.with_name(name))), None)
        is_surface = re.search("FunSurf|FunVolu", row.path.parent.name)
        row.blocks = near.read(_blocks, key) if key else None if is_surface else ASSUMED_AAL


def _session_prefix(scan: Path) -> str:
    """'S2_' for a file of the second session, and '' for the first."""
    found = (re.match(r"S\d+_(?=Results|ROISignals|FunImg)", f.name) for f in scan.parents[:3])
    return next((match[0] for match in found if match), "")


def _working_folder(row: Row) -> Path:
    """The folder that holds Results, FunImg, RealignParameter and TRInfo.tsv."""
    above = row.path.parents[:3]
    results = (folder.parent for folder in above if re.fullmatch(r"(S\d+_)?Results", folder.name))
    return next(results, above[-1] if row.is_image else row.path.parent.parent)


def _blocks(key: Path) -> tuple[Block, ...]:
    """The order key has a row for each column, with its mask. Two hemispheres are one atlas."""
    sources = (
        re.sub(r"_[lr]h_", "_", PureWindowsPath(cell).name)
        for _, record in read_records(key, "order")
        for name, cell in record.items()
        if name in ("roidefinition", "roi") and is_number(record["order"])
    )
    blocks: list[Block] = []
    for source, columns in groupby(sources):
        done = blocks[-1].last if blocks else 0
        blocks.append(Block(source, done + 1, done + len(list(columns))))
    return tuple(blocks)


def _trs(table: Path) -> dict[tuple[Key, str], str]:
    """By subject and session prefix."""
    return {
        (id_key(record["subjectid"]), f"S{heading[1]}_" if heading[1] else ""): cell
        for _, record in read_records(table, "subjectid")
        for name, cell in record.items()
        if (heading := re.fullmatch(r"(?:s(\d+))?tr", name)) and not is_missing(cell)
    }
