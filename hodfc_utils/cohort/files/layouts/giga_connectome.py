"""giga_connectome's series.

After postprocess.py, denoise.py and utils.py in bids-apps/giga_connectome.
"""

import re

from hodfc_utils.cohort.files.layouts import plain
from hodfc_utils.cohort.files.row import Near, Row


def recognise(row: Row) -> bool:
    is_denoised = plain.entities(row.path).get("desc", "").startswith("denoise")
    if not is_denoised or not re.search(
        r"_(seg|atlas)-.*_desc-denoise[A-Z0-9].*_timeseries\.tsv$", row.path.name
    ):
        return False
    row.pipeline += "timeseries.tsv"
    row.look_beside = _look_beside
    return plain.as_series_of(row, "giga_connectome")


def _look_beside(row: Row, near: Near) -> None:
    """One sidecar serves every atlas, so its name has none. Its SamplingFrequency is in Hz."""
    own = row.path.with_suffix(".json")
    shared = own.with_name(re.sub(r"_(seg|atlas)-[^_]+", "", own.name))
    for sidecar in (near.json(path) for path in (shared, own) if near.has(path)):
        row.already_done = (
            ("cut",) if sidecar.get("NumberOfVolumesDiscardedByMotionScrubbing") else None
        )
        if isinstance(hz := sidecar.get("SamplingFrequency"), int | float) and hz > 0:
            row.trs["the sidecar"] = round(1 / hz, 6)
