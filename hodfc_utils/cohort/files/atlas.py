"""The `atlas` and `regions` parameters: which regions there are, and which are kept."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from hodfc_utils.arrays import Floats, Ints
from hodfc_utils.cohort.aal import aal_regions
from hodfc_utils.cohort.files import limits
from hodfc_utils.cohort.files.cells import plain_name, read_sheets, read_text
from hodfc_utils.cohort.files.numerals import is_missing, is_number, to_numbers
from hodfc_utils.cohort.files.problems import reading
from hodfc_utils.cohort.files.row import IMAGE_ENDINGS, ending, stem
from hodfc_utils.cohort.labels import label_key
from hodfc_utils.errors import InputError, listed

NAME_HEADINGS = ("name", "regionname", "roiname", "labelname", "label", "region", "roi", "labels")
CODE_HEADINGS = ("code", "index", "id", "value", "number", "roiid", "label", "roilabel")
NETWORK_HEADINGS = ("network", "networklabel", "networkname", "lobe", "system", "community")
XYZ = ["x", "y", "z"]


class Atlas(NamedTuple):
    """regions: `name`, `code`, `x`, `y`, `z`, and perhaps `network`. files: what was looked for.

    voxels: (x, y, z), each voxel's row in `regions` counted from 1, or 0; None for a mere table.
    """

    regions: pd.DataFrame
    files: tuple[Path, ...] = ()
    voxels: Ints | None = None
    affine: Floats | None = None


def read_atlas(setting: str, with_image: bool) -> Atlas:
    if setting.casefold() == "aal":
        return _label_image(_fetch_aal()) if with_image else Atlas(aal_regions())
    path = Path(setting).expanduser().absolute()
    try:
        if not path.is_file():
            raise InputError("there is no such file. Give aal, a label image or a table of names.")
        if ending(path) in IMAGE_ENDINGS:
            return _label_image(path)
        if with_image:
            raise InputError("images need a label image (.nii or .nii.gz), not a table.")
        return Atlas(_label_table(path), (path,))
    except InputError as error:
        raise InputError(f"atlas {path}: {error}") from None


def numbered_regions(names: list[str]) -> pd.DataFrame:
    return pd.DataFrame({"name": names, "code": np.nan, **dict.fromkeys(XYZ, np.nan)})


def is_pattern(setting: str | None) -> bool:
    return bool(setting and re.search(r"[^\W\d]|[*?]", setting))


def like(names: Iterable[str], setting: str) -> list[int]:
    """The positions of the names that fit a pattern such as atlas.*, or one of a list of them."""
    patterns, names = [setting, *setting.strip("[] ").split(",")], list(names)
    fits = [
        n
        for n, name in enumerate(names)
        if any(fnmatchcase(name.casefold(), p.strip().casefold()) for p in patterns)
    ]
    if not fits:
        raise InputError(
            f"regions is {setting!r}, which fits none of the names: {listed(names, 5)}."
        )
    return fits


def kept_regions(setting: str | None, count: int, names: Iterable[str] = ()) -> list[int]:
    """Positions from 0, out of '1-90, 95' counted from 1, or out of a pattern of names."""
    if setting and is_pattern(setting):
        limits.check_regions(len(fits := like(names, setting)))
        return fits
    kept = list(range(count)) if setting is None else []
    spans = re.sub(r"\s*(?:[-–:]|\.\.)\s*", "-", setting or "").strip("[]() ")
    for span in re.split(r"[,;\s]+", spans) if setting is not None else []:
        ends = re.fullmatch(r"(\d+)(?:-(\d+))?", span)
        if not ends or not 1 <= int(ends[1]) <= int(ends[2] or ends[1]):
            raise InputError(f"regions is {setting!r}. Count from 1, and write 1-90 or 1-90, 95.")
        first, last = int(ends[1]), int(ends[2] or ends[1])
        if last > count:
            raise InputError(f"regions goes up to {last}, but there are only {count}.")
        kept += range(first - 1, last)
    kept = sorted(set(kept))
    limits.check_regions(len(kept))
    return kept


def _fetch_aal() -> Path:
    from nilearn.datasets import fetch_atlas_aal

    try:
        # nilearn's default is AAL3, which has other regions.
        return Path(fetch_atlas_aal(version="SPM12", verbose=0).maps)
    except (OSError, ValueError) as error:
        raise InputError(
            "The AAL atlas is not in nilearn's cache and could not be downloaded "
            f"({type(error).__name__}). Connect to the internet, or set atlas to a label image, "
            "such as the aal.nii that comes with DPABI and MRIcron."
        ) from None


def _label_image(path: Path) -> Atlas:
    import nibabel

    with reading("a NIfTI image"):
        image = nibabel.squeeze_image(nibabel.load(path))
        if len(image.shape) != 3:
            raise InputError("is not one 3D volume of labels. Probability maps cannot be used.")
        values = np.nan_to_num(image.get_fdata(dtype=np.float32))
    where = np.nonzero(values)
    # Scaled integers come back a little off.
    labels = values[where].round()
    if not len(labels) or np.abs(labels - values[where]).max() > 0.01:
        raise InputError("does not hold whole-number labels. Resample it by nearest neighbour.")
    codes, rows = np.unique(labels.astype(int), return_inverse=True)
    voxels = np.zeros(values.shape, np.int32)
    voxels[where] = rows + 1
    centres = np.column_stack([np.bincount(rows, axis) / np.bincount(rows) for axis in where])
    regions = numbered_regions([f"Region {code}" for code in codes]).assign(code=codes)
    regions[XYZ] = nibabel.affines.apply_affine(image.affine, centres).round(1)

    aal, name = aal_regions(), stem(path)
    endings = (".tsv", ".csv", ".txt", ".nii.txt")
    places = [path.with_name(name + end) for end in endings]
    tables = [table for table in places if table.is_file()][:1]
    if len(codes) == len(aal) and np.abs(regions[XYZ] - aal[XYZ]).max(axis=None) < 5:
        regions["name"], places = aal["name"], []
    elif tables:
        names = _label_table(tables[0])
        by_code = names.drop_duplicates("code", keep="last").set_index("code")
        known = regions["code"].isin(by_code.index)
        # A table without codes, or one that only counts its rows from 0, goes by place.
        by_place = len(names) == len(codes) and (
            2 * known.sum() < len(codes) or list(by_code.index) == [*range(len(codes))]
        )
        lined_up = names if by_place else by_code.reindex(codes).reset_index(drop=True)
        regions["name"] = lined_up["name"].fillna(regions["name"])
        if "network" in names:
            regions["network"] = lined_up["network"]
    return Atlas(regions, (path, *places), voxels, image.affine)


def _label_table(path: Path) -> pd.DataFrame:
    """A row per region. With no header, names are the longest words, codes the first numbers."""
    rows = [row.cells for row in read_sheets(path)[0] if any(row.cells)]
    headers = [row for row in rows[:10] if _is_header(row)]
    has_numbers = any(is_number(cell) for row in rows[-1:] for cell in row)
    is_one_column = len(headers[0]) == 1 if headers else not has_numbers
    if is_one_column and path.suffix[:4] != ".xls":  # Spaces and commas are part of the names.
        rows = [[name.strip('"')] for name in map(str.strip, read_text(path).splitlines()) if name]
    rows = [row for row in rows if not row[0].startswith("#")]
    top = next((n for n, row in enumerate(rows[:10]) if _is_header(row)), None)
    header = [] if top is None else [plain_name(cell) for cell in rows[top]]
    rows = rows if top is None else rows[top + 1 :]
    table = pd.DataFrame(dict(enumerate(r)) for r in rows if plain_name(r[0]) != "total").fillna("")
    numeric = [n for n in table if table[n].map(is_number).mean() > 0.5]
    words = [n for n in table if n not in numeric and table[n].any()]

    def column(headings: tuple[str, ...], among: list[int]) -> int | None:
        found = (header.index(name) for name in headings if name in header)
        return next((n for n in found if n in among), None)

    name = column(NAME_HEADINGS, words)
    if not words or (header and name is None):
        raise InputError("has no column of region names.")
    if name is None:
        name = max(words, key=lambda n: table[n].str.len().sum())
    # A row with neither a name nor a number gives units, or is a remark.
    table = table[(table[name] != "") | table[numeric].map(is_number).any(axis=1)]
    regions = numbered_regions(list(table[name]))
    if (network := column(NETWORK_HEADINGS, list(table))) is not None:
        spelt = table[network].groupby(table[network].map(label_key)).transform("first")
        regions["network"] = ["" if is_missing(cell) else cell for cell in spelt]
    code = column(CODE_HEADINGS, numeric) if header else next(iter(numeric), None)
    numbers = {"code": code} | {axis: column((axis, f"mni{axis}"), list(table)) for axis in XYZ}
    for heading, n in numbers.items():
        if n is not None:
            if odd := [cell for cell in table[n] if not (is_number(cell) or is_missing(cell))]:
                raise InputError(f"has {odd[0]!r} as a region's {heading}, which is not a number.")
            regions[heading] = to_numbers(list(table[n]))
    # Tools write their columns in the order of the labels, however the table was sorted.
    if regions["code"].notna().all() and regions["code"].is_unique:
        regions = regions.sort_values("code", ignore_index=True)
    is_background = regions["name"].str.casefold().isin(["background", "unknown"])
    return regions[~(is_background & (regions.index == 0))].reset_index(drop=True)


def _is_header(cells: list[str]) -> bool:
    names = {plain_name(cell) for cell in cells if not any(map(str.isdecimal, cell))}
    return not any(map(is_number, cells)) and bool(names & set(NAME_HEADINGS))
