"""C-PAC's series.

After timeseries/timeseries_analysis.py and generate_motion_statistics/ in FCP-INDI/C-PAC.
"""

from hodfc_utils.cohort.find.candidate import Candidate
from hodfc_utils.cohort.find.layouts import plain


def recognise(file: Candidate) -> bool:
    is_mean = plain.entities(file.path).get("desc", "").startswith("Mean")
    if not is_mean or not file.path.name.endswith("_timeseries.1D"):
        return False
    file.pipeline += "timeseries.1D"
    return plain.as_series_of(file, "C-PAC")
