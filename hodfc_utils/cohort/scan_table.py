"""The table of scans, where `find` ends and `read` starts. A run saves it as `scans.csv`."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from hodfc_utils.cohort.model import SCAN_COLUMNS

IN_COLUMNS, IN_ROWS = "regions_in_columns", "regions_in_rows"
# Reasons why a row is not used.
ANOTHER_SCAN, NO_SESSION = "another scan of the same person", "no scan in the chosen session"
NOT_LISTED, NOT_IN_SPACE = "not in the table", "not in the atlas's space"
# Where a TR may be stated. The first overrules the second.
TR_IN_ROW, TR_IN_HEADER = "the table of scans", "the header"


class Block(NamedTuple):
    """Neighbouring columns that come from one atlas or seed, counted from 1."""

    source: str
    first: int
    last: int


@dataclass(eq=False)
class Row:
    """One scan. Text is '' where nothing is known."""

    path: Path
    name: str  # its path from the dataset, with forward slashes
    participant_id: str = ""
    session: str = ""
    run: str = ""
    motion_file: Path | None = None
    tr: float | None = None
    tr_source: str = ""
    orientation: str = ""
    # Cleaning steps; `scrub` if volumes may have been cut out, and `cut` if they were.
    already_done: tuple[str, ...] | None = None
    used: bool | None = None
    reason: str = ""

    # What names and sidecars tell beyond the saved columns.
    tool: str = ""
    stated_trs: dict[str, Any] = field(default_factory=dict)  # by where each is stated
    steps_in_name: tuple[str, ...] = ()  # which need not be all that were done
    outliers_file: Path | None = None
    blocks: tuple[Block, ...] = ()
    measures: dict[str, float] = field(default_factory=dict)  # for the columns of subjects.csv
    paired_as: str = ""  # in a paired study, the label of its group
    is_later: bool = False  # whether it is used as one of `later_sessions`

    @property
    def scan_id(self) -> str:
        """What tells this scan from the other ones of its person that are used."""
        which = f"session {self.session}" if self.is_later else self.paired_as
        return f"{self.participant_id} ({which})" if which else self.participant_id

    def leave_out(self, reason: str) -> None:
        self.used, self.reason = False, reason


def as_frame(rows: list[Row]) -> pd.DataFrame:
    """Give the saved columns, with absolute paths, and `scan_id`."""
    cells = [
        (
            *(row.participant_id, row.session, row.run, row.path, row.motion_file or ""),
            *(row.tr, row.tr_source, row.orientation),
            "" if row.already_done is None else " ".join(row.already_done) or "none",
            *(row.used, row.reason, row.scan_id),
        )
        for row in rows
    ]
    return pd.DataFrame(cells, columns=[*SCAN_COLUMNS, "scan_id"])
