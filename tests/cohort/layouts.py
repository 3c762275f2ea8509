"""Write scans as the tools leave them, and read them back as a user would."""

import json

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from hodfc_utils.cohort.aal import aal_regions
from hodfc_utils.cohort.load import load_cohort, read_source
from hodfc_utils.cohort.parameters import CohortParameters
from hodfc_utils.errors import InputError
from hodfc_utils.method.cleaning import ideal_filter

AAL = aal_regions()
MOTION_NAMES = ["trans_x", "trans_y", "trans_z", "rot_x", "rot_y", "rot_z"]
IDS = ["01", "02", "03", "04", "10", "11"]


def made(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def write(path, text, encoding="utf-8"):
    made(path).write_bytes(text.encode(encoding))
    return path


def save_text(path, values, delimiter="\t", header=None, end=""):
    lines = [] if header is None else [delimiter.join(header)]
    lines += [delimiter.join(map(repr, row)) + end for row in np.asarray(values).tolist()]
    return write(path, "\n".join(lines) + "\n")


def save_v73(path, **variables):
    with h5py.File(made(path), "w", userblock_size=512) as file:
        for name, values in variables.items():
            file[name] = values.T
            file[name].attrs["MATLAB_class"] = np.bytes_("double")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


def as_cells(items):
    """A MATLAB cell array of one row."""
    cells = np.empty((1, len(items)), dtype=object)
    for n, item in enumerate(items):
        cells[0, n] = item
    return cells


def filtered_scans(ids=IDS, volumes=60, regions=8, seed=0):
    rng = np.random.default_rng(seed)
    noise = rng.standard_normal((len(ids), volumes, regions))
    return {name: ideal_filter(x, 2, (0.01, 0.1)) for name, x in zip(ids, noise, strict=True)}


def small_motion(volumes=60, seed=0):
    return np.random.default_rng(seed).normal(0, [0.1] * 3 + [0.001] * 3, (volumes, 6))


def write_groups(folder, ids=IDS):
    rows = [f"{name},{'CN' if n % 2 else 'MCI'}\n" for n, name in enumerate(ids)]
    return write(folder / "groups.csv", "id,group\n" + "".join(rows))


def write_plain(folder, scans, name="{}.txt"):
    for person, series in scans.items():
        header = [f"area {n}" for n in range(series.shape[1])]
        save_text(folder / name.format(person), series, header=header)


def write_dpabi(folder, scans, results="Results/ROISignals_FunImgARWSCF", motion="rp_af.txt"):
    for name, series in scans.items():
        savemat(made(folder / results / f"ROISignals_{name}.mat"), {"ROISignals": series})
        save_text(folder / results / f"ROISignals_{name}.txt", series, end="\t")
        with np.errstate(all="ignore"):
            correlations = {"ROICorrelation": np.corrcoef(series.T)}
        savemat(folder / results / f"ROICorrelation_{name}.mat", correlations)
        if motion:
            save_text(folder / "RealignParameter" / name / motion, small_motion(len(series)), "  ")


def write_xcpd(folder, scans, entities="task-rest", atlas="AAL", tr=2, outliers=None):
    for name, series in scans.items():
        start = folder / f"sub-{name}" / "func" / f"sub-{name}_{entities}"
        series_name = f"{start.name}_space-MNI152NLin6Asym_seg-{atlas}_stat-mean_timeseries"
        names = AAL["name"][: series.shape[1]]
        path = save_text(start.with_name(f"{series_name}.tsv"), series, header=names)
        write(path, path.read_text().replace("nan", "n/a"))
        write(path.with_suffix(".json"), json.dumps({"RepetitionTime": tr}))
        for other in ("pearsoncorrelation_relmat", "coverage_bold"):
            write(path.with_name(path.name.replace("mean_timeseries", other)), "Node\tx\nA\t1\n")
        flags = (outliers or {}).get(name, np.zeros(len(series), int))
        outliers_path = start.with_name(f"{start.name}_outliers.tsv")
        save_text(outliers_path, flags[:, None], header=["framewise_displacement"])
        motion_path = start.with_name(f"{start.name}_motion.tsv")
        save_text(motion_path, small_motion(len(flags)), header=MOTION_NAMES)


def parameters_for(folder, **settings):
    """The scans are in folder/data, and the table is folder/groups.csv."""
    usual = {"dataset": folder / "data", "participants": [str(folder / "groups.csv")], "tr": 2}
    settings = usual | settings
    return CohortParameters(**settings | {"dataset": str(settings["dataset"])})


def source_in(folder, **settings):
    return read_source(parameters_for(folder, **settings))


def cohort_in(folder, **settings):
    return load_cohort(parameters_for(folder, **settings))


def refusal(folder, **settings):
    with pytest.raises(InputError) as caught:
        cohort_in(folder, **settings)
    return str(caught.value)


def column(people: pd.DataFrame, name):
    return dict(zip(people["participant_id"], people[name], strict=True))


def assert_scans(source, scans):
    assert list(source.scans) == list(scans)
    for name, series in scans.items():
        np.testing.assert_allclose(source.scans[name].series, series, atol=1e-12)
