"""GIFT's time courses of components. A subject's number is a place in its list of inputs."""

import re

from hodfc_utils.cohort.find.candidate import Candidate
from hodfc_utils.cohort.find.layouts import plain

# The group's results, and the steps in between.
BY_PRODUCTS = (
    r"_(mean|std|tmap|agg)_+(timecourses|component)_ica_"
    r"|(_ica|_ica_(br|c)[\d-]+|_pca_r[\d-]+|_parameter_info|_postprocess_results)\.mat$"
)
SERIES = re.compile(r"(.*)_(sub\d+)_timecourses_ica_s(\d+)_\.(nii|nii\.gz|img)")


def recognise(file: Candidate) -> bool:
    if not (found := SERIES.fullmatch(file.path.name)):
        return False
    # Where GIFT was run for each person alone, all are sub01, and the folder has the id.
    file.id_places, file.is_positional = (found[2], *file.id_places[1:]), True
    file.row.session = found[3] if found[3] != "1" else ""
    file.default_session = "1"
    return plain.as_series_of(file, "GIFT")
