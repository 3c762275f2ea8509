"""The files that lie beside scans, each read once."""

import json
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from hodfc_utils.cohort.formats.cells import read_text
from hodfc_utils.cohort.problems import reading


class Neighbours:
    """inputs: the files that were read or looked for. If one changes, the run is out of date."""

    def __init__(self, root: Path) -> None:
        self.root, self.inputs = root, dict[Path, None]()
        self.read, self._index = cache(self._read), cache(self._index_of)

    def files(self, folder: Path, subject: str = "") -> list[Path]:
        """List the files in this folder that are of one BIDS subject, or of none."""
        return self._index(folder)[subject]

    def has(self, path: Path) -> bool:
        self.inputs[path] = None
        return path.is_file()

    def _read(self, reader: Callable[[Path], Any], path: Path) -> Any:
        self.inputs[path] = None
        return reader(path)

    def _index_of(self, folder: Path) -> dict[str, list[Path]]:
        self.inputs[folder / "*"] = None
        index = defaultdict(list)
        for path in sorted(folder.glob("[!.]*")):
            index[path.name.partition("_")[0] if path.name.startswith("sub-") else ""].append(path)
        return index


def read_json(path: Path) -> dict[str, Any]:
    text = read_text(path)
    with reading(f"JSON, in {path.name}"):
        return dict(json.loads(text))
