"""A NumPy, MATLAB, CIFTI or GIFT file as a `Matrix`. Nothing is ever unpickled."""

import math
import re
from pathlib import Path
from typing import Any

import numpy as np

from hodfc_utils.arrays import Floats
from hodfc_utils.cohort import limits
from hodfc_utils.cohort.formats.endings import IMAGE_ENDINGS
from hodfc_utils.cohort.formats.matrix import SHORTEST_SIDE, Matrix, shape_text
from hodfc_utils.cohort.problems import reading
from hodfc_utils.errors import InputError, did_you_mean, listed

NUMPY = "a NumPy array of numbers; pickled objects are never loaded"
MATLAB_NUMBERS = re.compile(r"double|single|unknown|u?int\d+")
CONN_VARIABLES = ["data", "names", "xyz", "data_sessions", "conditionweights"]
STACK = (
    "That is three dimensions, which may be a whole cohort. Save a file for each person, or give "
    "the arrays to hodfc_utils.run_study."
)


def _npy(path: Path, _: str | None) -> Matrix:
    with reading(NUMPY):
        stored = np.lib.format.open_memmap(path, mode="r")
        limits.check_file(8 * stored.size)
        return Matrix(_as_matrix(stored))


def _npz(path: Path, variable: str | None) -> Matrix:
    with reading(NUMPY), np.load(path) as stored:
        limits.check_file(2 * sum(member.file_size for member in stored.zip.infolist()))
        names = [variable] if variable and variable in stored else list(stored)
        arrays = {name: stored[name] for name in names}
        shapes = {name: a.shape for name, a in arrays.items() if a.dtype.kind in "fiu"}
        return Matrix(_as_matrix(arrays[_choose_variable(shapes, variable)]))


def _mat(path: Path, variable: str | None) -> Matrix:
    from pymatreader import read_mat, whosmat

    with reading("a MATLAB file"):
        held = whosmat(path)
        if {("data", "cell"), ("names", "cell")} <= {(name, kind) for name, _, kind in held}:
            return _from_cells(read_mat(path, CONN_VARIABLES))
        shapes = {name: shape for name, shape, kind in held if MATLAB_NUMBERS.fullmatch(kind)}
        name = _choose_variable(shapes, variable)
        values = _as_matrix(np.asarray(read_mat(path, [name])[name]))
        return Matrix(values, regions_in_columns=True if name == "ROISignals" else None)


def _from_cells(stored: dict[str, Any]) -> Matrix:
    """Read CONN's cell array, which has a cell for each signal.

    A region's name starts with that of its atlas, as in 'atlas.FP r'.
    """
    names, cells = stored["names"], [np.asarray(cell, dtype=float) for cell in stored["data"]]
    single = [n for n, cell in enumerate(cells) if cell.ndim == 1 and cell.size]
    kept = [n for n in single if "." in names[n]] or single
    places, values = stored.get("xyz", []), np.column_stack([cells[n] for n in kept])
    sessions = np.ravel(stored.get("data_sessions", np.ones(len(values))))
    if "conditionweights" in stored:  # A condition's file holds every volume of every session.
        weights = [np.ravel(cell) for cell in stored["conditionweights"]]
        inside = np.flatnonzero(weights[0] > 0)
        values, sessions = values[inside], sessions[inside]
        if "data_sessions" not in stored and len(weights) > 3:
            # The fourth cell counts volumes, and starts again with each session.
            sessions = np.cumsum(np.diff(weights[3][inside], prepend=np.inf) < 0)
        if not len(inside) or (np.diff(inside)[np.diff(sessions) == 0] > 1).any():
            raise InputError("is of a condition that is not one stretch of time. Use Condition000.")
    return Matrix(
        values,
        columns=tuple(names[n] for n in kept),
        regions_in_columns=True,
        sessions=tuple(f"{number:g}" for number in sessions),
        places={
            names[n]: places[n] for n in kept if n < len(places) and np.shape(places[n]) == (3,)
        },
    )


def _nifti(path: Path, _: str | None) -> Matrix:
    """Read GIFT's time courses, or CIFTI's parcels, which also have names and a TR."""
    import nibabel

    with reading("time series in NIfTI or CIFTI"):
        image: Any = nibabel.load(path)
        limits.check_file(16 * math.prod(image.shape))
        if not isinstance(image, nibabel.Cifti2Image):
            return Matrix(_as_matrix(image.get_fdata()), regions_in_columns=True)
        time, parcels = (image.header.get_axis(n) for n in (0, 1))
        tr = round(float(time.step), 6) if time.unit == "SECOND" else None
        return Matrix(_as_matrix(image.get_fdata()), tuple(parcels.name), (), True, tr=tr)


READERS = {".npy": _npy, ".npz": _npz, ".mat": _mat}
READERS |= dict.fromkeys([*IMAGE_ENDINGS, ".ptseries.nii"], _nifti)


def _choose_variable(shapes: dict[str, tuple[int, ...]], wanted: str | None) -> str:
    sides = {name: [side for side in shape if side != 1] for name, shape in shapes.items()}
    matrices = {name: s for name, s in sides.items() if len(s) == 2 and min(s) >= SHORTEST_SIDE}
    holds = listed(f"{n} ({shape_text(shape)})" for n, shape in shapes.items()) or "no plain array"
    if wanted and wanted not in shapes:
        raise InputError(f"has no variable {wanted!r}, but {holds}.{did_you_mean(wanted, shapes)}")
    names = [wanted] if wanted else ["ROISignals"] if "ROISignals" in shapes else list(matrices)
    if len(names) > 1:
        raise InputError(
            f"holds several matrices: {listed(names)}. Name one with variable. If each is a "
            "person's, save a file for each."
        )
    if not names:
        advice = (
            "Structs, cells and tables are not opened: save each person's matrix as a variable."
        )
        is_stack = any(len(each) == 3 for each in sides.values())
        raise InputError(
            f"has no matrix of volumes and regions ({holds}). {STACK if is_stack else advice}"
        )
    limits.check_file(16 * math.prod(shapes[names[0]]))
    return names[0]


def _as_matrix(stored: np.ndarray) -> Floats:
    if stored.dtype.kind not in "fiu":
        raise InputError(f"holds {stored.dtype} values, not real numbers.")
    if stored.squeeze().ndim != 2:
        advice = STACK if stored.squeeze().ndim == 3 else "That is not one person's matrix."
        raise InputError(f"holds {shape_text(stored.shape)} values. {advice}")
    return np.array(stored.squeeze(), dtype=float)
