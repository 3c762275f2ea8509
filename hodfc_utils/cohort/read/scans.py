"""Read the rows of the table of scans that are used, be they series or images."""

from hodfc_utils.cache import Cache
from hodfc_utils.cohort.formats.endings import is_image
from hodfc_utils.cohort.nobody_left import nobody_left
from hodfc_utils.cohort.parameters import CohortParameters
from hodfc_utils.cohort.problems import Problems
from hodfc_utils.cohort.read.images import read_images
from hodfc_utils.cohort.read.series import read_series
from hodfc_utils.cohort.read.steps import Readout
from hodfc_utils.cohort.scan_table import Row


def read_scans(
    table: list[Row], parameters: CohortParameters, problems: Problems, cache: Cache
) -> Readout:
    """Read each row's file. A row whose data fail a check gets a reason, and is not used."""
    rows = [row for row in table if row.used]
    if not rows:
        problems.stop_if_any()
        raise nobody_left("Nobody", [row.reason for row in table])
    are_images = is_image(rows[0].path)
    if any(is_image(row.path) != are_images for row in rows):
        raise problems.error("The scans that are used mix images with region series.")
    if are_images:
        readout = read_images(rows, parameters, problems, cache)
    else:
        readout = read_series(rows, parameters, problems)
    problems.stop_if_any()
    readout.title = f"{rows[0].tool} {'images' if are_images else 'time series'}".strip()
    for row in rows:
        header = row.path.with_suffix(".hdr") if row.path.suffix == ".img" else None
        readout.inputs += filter(None, (row.path, header, row.motion_file, row.outliers_file))
    return readout
