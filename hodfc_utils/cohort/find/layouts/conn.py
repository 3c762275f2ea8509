"""CONN's denoised series. A subject's number is a place in the project's list.

After conn_process.m in alfnie/conn. We have not found the source of the CSV export.
"""

import re

from hodfc_utils.cohort.find.candidate import Candidate
from hodfc_utils.cohort.find.layouts import plain

BY_PRODUCTS = r"(^|/)(resultsROI_|(DATA|COV|COND|ROI)_Subject\d+_Session|DATA_Subject|BETA_Subject)"
SERIES = re.compile(r"ROI_(Subject\d+)_Condition(\d+)\.mat|dROI_(Subject\d+)\.csv")


def recognise(file: Candidate) -> bool:
    if not (found := SERIES.fullmatch(file.path.name)):
        return False
    plain.as_series_of(file, "CONN")
    file.id_places, file.is_positional, file.holds_sessions = (found[1] or found[3],), True, True
    if found[2]:
        file.pipeline = f"ROI_*_Condition{found[2]}.mat"
        # Condition 0 is the whole of each session, of which the others are parts.
        file.rank += 1 + (not int(found[2]))
    return True
