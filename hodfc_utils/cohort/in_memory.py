"""Arrays and a DataFrame, as the files that the readers take."""

import io
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hodfc_utils.cohort.parameters import CohortParameters
from hodfc_utils.cohort.participants.entries import names_the_ids, rows_in_order
from hodfc_utils.errors import InputError, listed
from hodfc_utils.method.subjects import as_scans

TABLE, SCANS = "participants.csv", "scans.csv"


def as_files(
    given: dict[str, Any], parameters: CohortParameters
) -> tuple[dict[str, bytes], dict[str, str]]:
    """Turn a `dataset` or `participants` that is held in memory into files.

    It returns the files' contents by name, and the file that stands for each parameter.
    """
    files, frame = {}, given.get("participants")
    if frame is not None:
        frame = frame.reset_index(drop=frame.index.name is None or frame.index.name in frame)
        if "dataset" in given and not names_the_ids(list(map(str, frame)), parameters):
            frame.insert(0, "participant_id", [f"sub-{n + 1}" for n in range(len(frame))])
        files[TABLE] = frame.to_csv(index=False, lineterminator="\n").encode("utf-8-sig")
    if "dataset" in given:
        scans = as_scans(given["dataset"] if np.iterable(given["dataset"]) else [])
        with tempfile.TemporaryDirectory() as scratch:
            if files:
                Path(scratch, TABLE).write_bytes(files[TABLE])
            tables = [Path(scratch, TABLE)] if files else map(Path, parameters.participants or [])
            rows = [row for table in tables for row in rows_in_order(table, parameters)]
        # In a paired study without sessions, the label of its group tells a scan from the other.
        sessions = [row.session or (row.group if parameters.paired else "") for row in rows]
        ids = pd.Series([row.person for row in rows])
        listing = pd.DataFrame({"participant_id": ids, "session": sessions})
        if len(ids) != len(scans) or (frame is not None and len(frame) != len(scans)):
            raise InputError(
                f"There are {len(scans)} scans, and {len(ids)} people in participants. Give one "
                "row for each scan, in the same order."
            )
        if len(unclear := ids[listing.duplicated() | (ids == "")]):
            raise InputError(
                "Each scan needs an id of its own, or else a session of its own. That is not so in "
                f"the rows {listed(unclear.index)} of participants, counted from 0. If each person "
                "has one scan in each group, set paired to true."
            )
        names = [f"scan{number}.npy" for number in range(len(scans))]
        for name, scan in zip(names, scans, strict=True):
            np.save(stream := io.BytesIO(), scan)
            files[name] = stream.getvalue()
        listing["file"] = names
        files[SCANS] = listing.to_csv(index=False, lineterminator="\n").encode("utf-8-sig")
    return files, {name: SCANS if name == "dataset" else TABLE for name in given}
