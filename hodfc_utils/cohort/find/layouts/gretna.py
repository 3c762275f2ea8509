"""GRETNA's series.

After RunFun/gretna_RUN_Realign.m and gretna_RUN_DynamicalFC.m in sandywang/GRETNA.
"""

import os

from hodfc_utils.cohort.find.candidate import Candidate
from hodfc_utils.cohort.find.layouts import plain
from hodfc_utils.cohort.find.neighbours import Neighbours

BY_PRODUCTS = r"(^|/)Gretna[SD]FCMatrix"


def recognise(file: Candidate) -> bool:
    if file.path.parent.name != "GretnaTimeCourse":
        return False
    file.id_places, file.look_beside = (file.path.stem,), _look_beside
    return plain.as_series_of(file, "GRETNA")


def _look_beside(file: Candidate, near: Neighbours) -> None:
    """Look for motion with the images, in a folder of any name beside the results."""
    plain.read_sidecars(file, near)
    folders = near.files(file.path.parent.parent)
    near.inputs[file.path.parent.parent / "*/*/HeadMotionParameter.txt"] = None
    paths = (folder / file.path.stem / "HeadMotionParameter.txt" for folder in folders)
    file.motion_files = [path for path in paths if os.access(path, os.R_OK)] or file.motion_files
