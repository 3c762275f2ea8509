"""GRETNA's series.

After RunFun/gretna_RUN_Realign.m and gretna_RUN_DynamicalFC.m in sandywang/GRETNA.
"""

import os

from hodfc_utils.cohort.files.layouts import plain
from hodfc_utils.cohort.files.row import Near, Row

BY_PRODUCTS = r"(^|/)Gretna[SD]FCMatrix"


def recognise(row: Row) -> bool:
    if row.path.parent.name != "GretnaTimeCourse":
        return False
    row.id_places, row.look_beside = (row.path.stem,), _look_beside
    return plain.as_series_of(row, "GRETNA")


def _look_beside(row: Row, near: Near) -> None:
    """Motion stays with the images, in a folder of any name beside the results."""
    plain.read_sidecars(row, near)
    folders = near.files(row.path.parent.parent)
    near.inputs[row.path.parent.parent / "*/*/HeadMotionParameter.txt"] = None
    files = (folder / row.path.stem / "HeadMotionParameter.txt" for folder in folders)
    row.motion_files = [file for file in files if os.access(file, os.R_OK)] or None
