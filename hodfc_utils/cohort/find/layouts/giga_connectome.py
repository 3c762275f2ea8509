"""giga_connectome's series.

After postprocess.py, denoise.py and utils.py in bids-apps/giga_connectome.
"""

import re

from hodfc_utils.cohort.find.candidate import Candidate
from hodfc_utils.cohort.find.layouts import plain
from hodfc_utils.cohort.find.neighbours import Neighbours, read_json


def recognise(file: Candidate) -> bool:
    is_denoised = plain.entities(file.path).get("desc", "").startswith("denoise")
    if not is_denoised or not re.search(
        r"_(seg|atlas)-.*_desc-denoise[A-Z0-9].*_timeseries\.tsv$", file.path.name
    ):
        return False
    file.pipeline += "timeseries.tsv"
    file.look_beside = _look_beside
    return plain.as_series_of(file, "giga_connectome")


def _look_beside(file: Candidate, near: Neighbours) -> None:
    """Read the sidecar, which serves every atlas. Its SamplingFrequency is in Hz."""
    own = file.path.with_suffix(".json")
    shared = own.with_name(re.sub(r"_(seg|atlas)-[^_]+", "", own.name))
    for sidecar in (near.read(read_json, path) for path in (shared, own) if near.has(path)):
        plain.use_sidecar(file.row, sidecar)
        if isinstance(hz := sidecar.get("SamplingFrequency"), int | float) and hz > 0:
            file.row.stated_trs["the sidecar"] = round(1 / hz, 6)
