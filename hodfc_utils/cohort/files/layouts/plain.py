"""Any file: what BIDS names, sidecars and the names of its folders say about it."""

import re
from pathlib import Path

from nilearn.interfaces.bids import parse_bids_filename

from hodfc_utils.cohort.files.row import IN_COLUMNS, Near, Row, stem

BY_PRODUCTS = (
    r"(^|/)(participants|scans_proposal)[^/]*$|(^|/)scans\.csv$"
    r"|_(relmat|conmat|matrix|outliers|tmask|design|events|scans|sessions|dseg|qc|mixing)\.tsv$"
)
# fMRIPrep before 1.2 put "bold" in the middle of its names.
BIDS_NAME = re.compile(r"sub-[^_]+(?:_(?:[a-zA-Z]+-[^_]+|bold))*(?:_[a-zA-Z]+)?")
ACQUISITION = ("sub", "ses", "task", "acq", "ce", "rec", "dir", "run")
PIPELINE = ("task", "space", "feature", "reg", "atlas", "seg", "stat", "desc")
OWN_SPACES = ("T1w", "T2w", "anat", "func", "boldref", "orig", "native", "individual")
SCRUBBED = re.compile(r"(?<!no)(?<!no[-_])(?<!un)(?<!non[-_])(scrub|censor)", re.IGNORECASE)
# A tool's series hide its images, which hide anything else.
IMAGES, SERIES = 1, 2


def recognise(row: Row) -> None:
    row.look_beside = read_sidecars
    if SCRUBBED.search("/".join(row.path.parts[-4:])):
        row.already_done = ("scrub",)
    if named := entities(row.path):
        row.id_places = (f"sub-{named['sub']}",)
        row.pipeline = "*" + "".join(f"{k}-{v}_*" for k, v in named.items() if k in PIPELINE)
        row.is_native = row.is_image and named.get("space") in OWN_SPACES


def as_series_of(row: Row, layout: str, orientation: str = IN_COLUMNS) -> bool:
    row.layout, row.rank, row.is_sure, row.orientation = layout, SERIES, True, orientation
    return True


def entities(path: Path) -> dict[str, str]:
    """Empty unless the name is BIDS's. nilearn takes its last part for a suffix, so it gets one."""
    return _entities(path) if BIDS_NAME.fullmatch(stem(path)) else {}


def same_acquisition(first: Path, second: Path) -> bool:
    ours, theirs = entities(first), entities(second)
    return all(ours.get(name) == theirs.get(name) for name in ACQUISITION)


def beside(row: Row, near: Near, *endings: str) -> list[Path]:
    """The files of the same acquisition in its folder, whose names end so."""
    files = near.files(row.path.parent, row.id_places[0])
    return [p for p in files if p.name.endswith(endings) and same_acquisition(p, row.path)]


def read_sidecars(row: Row, near: Near) -> None:
    """The most specific one that states a TR counts."""
    found = [row.path.with_name(f"{stem(row.path)}.json")]
    if named := entities(row.path):
        found += beside(row, near, "_bold.json")
        # Sidecars are inherited from as far up as the folder that holds the subjects' own.
        depth = next(
            (n + 2 for n, f in enumerate(row.path.parents) if f.name == row.id_places[0]), 1
        )
        found += [
            path
            for folder in row.path.parents
            if folder.is_relative_to(near.root) or folder in row.path.parents[:depth]
            for path in near.files(folder) + near.files(folder, row.id_places[0])
            if path.name.endswith("bold.json") and _entities(path).items() <= named.items()
        ]
    for sidecar in (near.json(path) for path in found if near.has(path)):
        if sidecar.get("NumberOfVolumesDiscardedByMotionScrubbing"):
            row.already_done = ("cut",)
        if sidecar.get("RepetitionTime") is not None:
            row.trs["the sidecar"] = sidecar["RepetitionTime"]
            return


def _entities(path: Path) -> dict[str, str]:
    parts = parse_bids_filename(f"{stem(path)}_suffix.ending")["entities"]
    return {key: value for key, value in parts.items() if value}
