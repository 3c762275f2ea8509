"""Arrays and a DataFrame, as the files that the readers take."""

import io
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hodfc_utils.cohort.parameters import CohortParameters
from hodfc_utils.cohort.participants.entries import ids_in_order, names_the_ids
from hodfc_utils.errors import InputError, listed
from hodfc_utils.method.subjects import as_scans

TABLE, SCANS = "participants.csv", "scans.csv"


def as_files(
    given: dict[str, Any], parameters: CohortParameters
) -> tuple[dict[str, bytes], dict[str, str]]:
    """given: `dataset`, `participants` or both. The files by name, and each parameter's file."""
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
            ids = pd.Series([name for table in tables for name in ids_in_order(table, parameters)])
        if len(ids) != len(scans) or (frame is not None and len(frame) != len(scans)):
            raise InputError(
                f"There are {len(scans)} scans, and {len(ids)} people in participants. Give one "
                "row for each scan, in the same order."
            )
        if len(unclear := ids[ids.duplicated() | (ids == "")]):
            raise InputError(
                f"Each scan needs an id of its own, and one scan stands for a person. That is not "
                f"so in the rows {listed(unclear.index)} of participants, counted from 0."
            )
        names = [f"scan{number}.npy" for number in range(len(scans))]
        for name, scan in zip(names, scans, strict=True):
            np.save(stream := io.BytesIO(), scan)
            files[name] = stream.getvalue()
        listing = pd.DataFrame({"participant_id": ids, "file": names})
        files[SCANS] = listing.to_csv(index=False, lineterminator="\n").encode("utf-8-sig")
    return files, {name: SCANS if name == "dataset" else TABLE for name in given}
