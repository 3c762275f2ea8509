"""HALFpipe's series: no header, and NaN for a parcel that the scan does not cover.

Its sidecar's SamplingFrequency holds the TR, so only RepetitionTime is read.

After interfaces/connectivity.py and features/atlas_based_connectivity.py in HALFpipe/HALFpipe.
"""

from hodfc_utils.cohort.find.candidate import Candidate
from hodfc_utils.cohort.find.layouts import plain
from hodfc_utils.cohort.find.neighbours import Neighbours


def recognise(file: Candidate) -> bool:
    if not file.path.name.endswith("_timeseries.tsv") or not {"feature", "atlas"} <= set(
        plain.entities(file.path)
    ):
        return False
    file.pipeline += "timeseries.tsv"
    file.look_beside = _look_beside
    return plain.as_series_of(file, "HALFpipe")


def _look_beside(file: Candidate, near: Neighbours) -> None:
    """Look for motion in fMRIPrep's output, which lies beside that of HALFpipe."""
    plain.read_sidecars(file, near)
    for root in (folder for folder in file.path.parents[:5] if folder.name == "halfpipe"):
        near.inputs[theirs := root.parent / "fmriprep" / file.id_places[0]] = None
        tables = theirs.rglob("*_desc-confounds_*.tsv")
        file.motion_files = [
            path for path in tables if plain.same_acquisition(path, file.path)
        ] or file.motion_files
