"""A cohort as plain arrays and JSON, to keep in a run's folder without pickles."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hodfc_utils.cohort.model import TRAINING, Cohort

TABLES = ("subjects", "regions", "extras")
WORDS = ("steps", "confounds", "group_names", "notes")
SCANS = ("series", "unfiltered")


def to_arrays(cohort: Cohort) -> dict[str, Any]:
    """Turn a cohort into arrays. Scans are joined in time, and `n_volumes` splits them again."""
    description = {
        "kind": cohort.kind,
        "title": cohort.title,
        "headings": cohort.headings,
        "paired": cohort.paired,
        **{name: getattr(cohort, name) for name in WORDS},
        **{name: getattr(cohort, name).to_dict("list") for name in TABLES},
    }
    scans = {name: np.concatenate(parts) for name in SCANS if (parts := getattr(cohort, name))}
    return {"description": np.bytes_(json.dumps(description)), **scans}


def read_cohort(path: Path, with_scans: bool = True) -> Cohort:
    with np.load(path) as arrays:
        description = json.loads(arrays["description"].item())
        joined = {name: arrays[name] for name in SCANS if with_scans and name in arrays}
    tables = {name: pd.DataFrame(description[name]) for name in TABLES}
    subjects = tables["subjects"]
    subjects["role"] = subjects.get("role", TRAINING)  # Format 1 has no roles.
    ends = subjects["n_volumes"][subjects["included"]].to_numpy(dtype=int).cumsum()[:-1]
    words: dict[str, Any] = {name: tuple(description[name]) for name in WORDS}
    scans: dict[str, Any] = {n: np.split(joined[n], ends) if n in joined else [] for n in SCANS}
    # Formats 1 and 2 have none of the following.
    words["headings"] = description.get("headings", {})
    words["paired"] = description.get("paired", False)
    subjects["scan_id"] = subjects.get("scan_id", subjects["participant_id"])
    subjects["session"] = subjects.get("session", "")
    return Cohort(kind=description["kind"], title=description["title"], **tables, **words, **scans)
