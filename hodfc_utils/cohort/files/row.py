"""One row of the table of scans, and what a layout may look at to fill it."""

import json
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from hodfc_utils.cohort.files.cells import read_text
from hodfc_utils.cohort.files.problems import reading

# Of two files of one scan, the earlier format is used: it keeps more digits, or more labels.
SERIES_ENDINGS = (".mat", ".npy", ".npz", ".tsv", ".csv", ".txt", ".1d", ".netts", ".ptseries.nii")
IMAGE_ENDINGS = (".nii", ".nii.gz")
IN_COLUMNS, IN_ROWS = "regions_in_columns", "regions_in_rows"
ID = "<id>"


class Block(NamedTuple):
    """Neighbouring columns that come from one atlas or seed, counted from 1."""

    source: str
    first: int
    last: int


@dataclass(eq=False)
class Row:
    """A file that may be a scan. Text is '' where nothing is known."""

    path: Path
    name: str  # its path from the dataset, with forward slashes
    id_places: tuple[str, ...]  # the names that may hold the id, the nearest first

    # What a layout tells from names.
    layout: str = ""  # the tool, for the cohort's title
    look_beside: "Callable[[Row, Near], None] | None" = None  # fills in the next part, if chosen
    pipeline: str = ""  # a `files` pattern for what every scan must share
    rank: int = 0  # a tool's final output hides its earlier stages, which rank lower
    is_sure: bool = False  # to be a scan, without opening it
    is_native: bool = False  # never brought to a standard space
    is_positional: bool = False  # its number is a place in a list, and no id
    is_joined: bool = False  # may be the person's runs end to end
    may_join_sessions: bool = False  # and says so inside
    folder_says_all: bool = False  # its own name is the scanner's, and tells nothing
    default_session: str = ""  # what the tool calls a session that it does not name

    participant_id: str = ""
    masked: str = ""  # its name without the ending, and with <id> in it
    session: str = ""
    run: str = ""
    image: str = ""  # ADNI's Image Data ID
    orientation: str = ""
    # Cleaning steps; `scrub` if volumes may have been cut out, and `cut` if they were.
    already_done: tuple[str, ...] | None = None
    motion_files: list[Path] | None = None  # None: look for one with the person's id
    trs: dict[str, Any] = field(default_factory=dict)  # by where each is stated
    outliers: Path | None = None  # a flag for each volume
    blocks: tuple[Block, ...] | None = None
    tr: float | None = None
    tr_source: str = ""
    used: bool | None = None
    reason: str = ""
    given: dict[str, Any] = field(default_factory=dict)  # the user's cells, which win over a layout

    @classmethod
    def of(cls, path: Path, root: Path) -> "Row":
        inside = path.relative_to(root) if path.is_relative_to(root) else Path(*path.parts[-3:])
        return cls(path, inside.as_posix(), (stem(path), *reversed(inside.parts[:-1])))

    @property
    def is_image(self) -> bool:
        return ending(self.path) in IMAGE_ENDINGS


class Near:
    """The files that lie beside scans. inputs: those that were read, or looked for in vain."""

    def __init__(self, root: Path) -> None:
        self.root, self.inputs = root, dict[Path, None]()
        self.read, self._index = cache(self._read), cache(self._index_of)

    def files(self, folder: Path, subject: str = "") -> list[Path]:
        """In this folder, those of one BIDS subject, or those of none."""
        return self._index(folder)[subject]

    def has(self, path: Path) -> bool:
        """Whether this file is there. If it turns up later, the run is out of date."""
        self.inputs[path] = None
        return path.is_file()

    def json(self, path: Path) -> dict[str, Any]:
        return dict(self.read(_json, path))

    def _read(self, reader: Callable[[Path], Any], path: Path) -> Any:
        self.inputs[path] = None
        return reader(path)

    def _index_of(self, folder: Path) -> dict[str, list[Path]]:
        self.inputs[folder / "*"] = None
        index = defaultdict(list)
        for path in sorted(folder.glob("[!.]*")):
            index[path.name.partition("_")[0] if path.name.startswith("sub-") else ""].append(path)
        return index


def ending(path: Path) -> str:
    found = re.search(
        r"(\.[dp]\w*(series|scalar|label|conn)\.nii|\.nii\.gz|\.\w+)$", path.name.lower()
    )
    return found[0] if found else ""


def stem(path: Path) -> str:
    return path.name[: len(path.name) - len(ending(path))]


def _json(path: Path) -> dict[str, Any]:
    text = read_text(path)
    with reading(f"JSON, in {path.name}"):
        return dict(json.loads(text))
