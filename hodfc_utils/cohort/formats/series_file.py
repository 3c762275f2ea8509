"""A file of region time series, in any format."""

from pathlib import Path

from hodfc_utils.cohort.formats.binary_matrix import READERS
from hodfc_utils.cohort.formats.endings import ending
from hodfc_utils.cohort.formats.matrix import SHORTEST_SIDE, Matrix, shape_text, without_numbering
from hodfc_utils.cohort.formats.text_matrix import read_text_matrix
from hodfc_utils.errors import InputError


def read_matrix(path: Path, variable: str | None = None) -> Matrix:
    """Read the values, either way round, without their header and index column."""
    reader = READERS.get(ending(path))
    matrix = reader(path, variable) if reader else read_text_matrix(path)
    if min(shape := matrix.values.shape) < SHORTEST_SIDE:
        raise InputError(f"holds {shape_text(shape)} values, too few for a time series.")
    if (matrix := without_numbering(matrix)).is_connectivity:
        raise InputError(
            "holds a correlation matrix. The method needs each region's time series, which "
            "correlation matrices do not give."
        )
    return matrix
