"""XCP-D's series, as tables or parcellated CIFTI.

After docs/outputs.rst and xcp_d/interfaces/censoring.py in PennLINC/xcp_d.
"""

from hodfc_utils.cohort.find.candidate import Candidate
from hodfc_utils.cohort.find.layouts import plain
from hodfc_utils.cohort.find.neighbours import Neighbours
from hodfc_utils.cohort.formats.endings import stem


def recognise(file: Candidate) -> bool:
    named = plain.entities(file.path)
    if not stem(file.path).endswith("_timeseries") or not named.keys() & {"seg", "atlas"}:
        return False
    if file.path.suffix not in (".tsv", ".nii"):
        return False
    file.pipeline += "timeseries.*"
    file.is_joined, file.look_beside = "run" not in named, _look_beside
    return plain.as_series_of(file, "XCP-D")


def _look_beside(file: Candidate, near: Neighbours) -> None:
    plain.read_sidecars(file, near)
    # Early versions called the table of high-motion volumes tmask.
    file.row.outliers_file = next(
        iter(plain.beside(file, near, "_outliers.tsv", "_tmask.tsv")), None
    )
