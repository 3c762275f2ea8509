"""FSL's dual_regression, which numbers its inputs from 0 in the order that it was given them.

After src/melodic/dual_regression in FSL 5.
"""

import re

from hodfc_utils.cohort.find.candidate import Candidate
from hodfc_utils.cohort.find.layouts import plain


def recognise(file: Candidate) -> bool:
    found = re.fullmatch(r"dr_stage1_(subject\d+)\.txt", file.path.name)
    if found:
        file.id_places, file.is_positional = (found[1],), True
    return bool(found) and plain.as_series_of(file, "FSL")
