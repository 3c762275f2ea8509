"""A file that may be a scan, with what its name tells while its row is being filled in."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hodfc_utils.cohort.find.neighbours import Neighbours
from hodfc_utils.cohort.formats.endings import stem
from hodfc_utils.cohort.scan_table import Row

ID = "<id>"


@dataclass(eq=False)
class Candidate:
    row: Row
    id_places: tuple[str, ...]  # the names that may hold the id, the nearest first
    masked: str = ""  # its name without the ending, and with <id> in it
    look_beside: "Callable[[Candidate, Neighbours], None] | None" = None  # reads its tool's files
    motion_files: list[Path] = field(default_factory=list)  # all that could be its own
    typed: dict[str, Any] = field(default_factory=dict)  # the user's cells, which win over the rest

    pipeline: str = ""  # a `files` pattern for what every scan must share
    rank: int = 0  # a tool's final output hides its earlier stages, which rank lower
    is_scan: bool | None = None  # None until a layout or a look inside has told
    is_native: bool = False  # never brought to a standard space
    is_positional: bool = False  # its number is a place in a list, and no id
    is_joined: bool = False  # may be the person's runs end to end
    holds_sessions: bool = False  # and tells them apart inside
    folder_says_all: bool = False  # its own name is the scanner's, and tells nothing
    default_session: str = ""  # what its tool calls a session that it does not name

    @classmethod
    def of(cls, path: Path, root: Path) -> "Candidate":
        inside = path.relative_to(root) if path.is_relative_to(root) else Path(*path.parts[-3:])
        return cls(Row(path, inside.as_posix()), (stem(path), *reversed(inside.parts[:-1])))

    @property
    def path(self) -> Path:
        return self.row.path

    @property
    def telling_name(self) -> str:
        return self.masked.rpartition("/")[0] if self.folder_says_all else self.masked
