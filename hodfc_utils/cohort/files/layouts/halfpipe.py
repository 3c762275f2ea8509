"""HALFpipe's series: no header, and NaN for a parcel that the scan does not cover.

Its sidecar's SamplingFrequency holds the TR, so only RepetitionTime is read.

After interfaces/connectivity.py and features/atlas_based_connectivity.py in HALFpipe/HALFpipe.
"""

from hodfc_utils.cohort.files.layouts import plain
from hodfc_utils.cohort.files.row import Near, Row


def recognise(row: Row) -> bool:
    if not row.path.name.endswith("_timeseries.tsv") or not {"feature", "atlas"} <= set(
        plain.entities(row.path)
    ):
        return False
    row.pipeline += "timeseries.tsv"
    row.look_beside = _look_beside
    return plain.as_series_of(row, "HALFpipe")


def _look_beside(row: Row, near: Near) -> None:
    """Motion is in fMRIPrep's output, which lies beside HALFpipe's own."""
    plain.read_sidecars(row, near)
    for root in (folder for folder in row.path.parents[:5] if folder.name == "halfpipe"):
        near.inputs[theirs := root.parent / "fmriprep" / row.id_places[0]] = None
        tables = theirs.rglob("*_desc-confounds_*.tsv")
        row.motion_files = [
            path for path in tables if plain.same_acquisition(path, row.path)
        ] or None
