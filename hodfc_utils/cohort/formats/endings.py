"""What the ending of a file's name says that it holds."""

import re
from pathlib import Path

# Where a tool saves one scan twice, the earlier format is used: it keeps more digits or labels.
SERIES_ENDINGS = (".mat", ".npy", ".npz", ".tsv", ".csv", ".txt", ".1d", ".netts", ".ptseries.nii")
IMAGE_ENDINGS = (".nii", ".nii.gz", ".img")
SCAN_ENDINGS = SERIES_ENDINGS + IMAGE_ENDINGS


def ending(path: Path) -> str:
    cifti = r"\.[dp]\w*(series|scalar|label|conn)\.nii"
    found = re.search(rf"({cifti}|\.nii\.gz|\.\w+)$", path.name.lower())
    return found[0] if found else ""


def stem(path: Path) -> str:
    return path.name[: len(path.name) - len(ending(path))]


def is_image(path: Path) -> bool:
    """Say whether a file is an image. GIFT's time courses have that format, but are not one."""
    return ending(path) in IMAGE_ENDINGS and "_timecourses_ica_" not in path.name
