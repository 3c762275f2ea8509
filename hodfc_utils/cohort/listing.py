"""The files of a dataset folder, as both the readers and the staleness check see them."""

import os
import re
from pathlib import Path

from hodfc_utils.errors import InputError

# Whatever a reader may look for beside a scan: sidecars, motion and flags for volumes.
COMPANION = re.compile(
    r"\.(json|par)$|(^|_)rp_|motion|mcflirt|confounds|_(outliers|tmask)\.tsv$", re.IGNORECASE
)
# What Linux and Windows keep at the root of a drive. The last may hold scans that were deleted.
SYSTEM_FOLDERS = ("lost+found", "system volume information", "$recycle.bin")


def list_companions(pattern: Path) -> list[Path]:
    """List the companions of scans that fit a path such as scans/*."""
    first = next(n for n, part in enumerate(pattern.parts) if "*" in part)
    found = Path(*pattern.parts[:first]).glob("/".join(pattern.parts[first:]))
    return sorted(path for path in found if COMPANION.search(path.name))


def list_files(folder: Path) -> list[Path]:
    """List every visible file at any depth, in order. Run folders are passed over."""
    found: list[Path] = []
    for parent, folders, names in os.walk(folder, onerror=_refuse_unread, followlinks=True):
        if "run.json" in names:
            folders.clear()
            continue
        folders[:] = [
            name
            for name in folders
            if not name.startswith(".")
            and name.casefold() not in SYSTEM_FOLDERS
            and not _leads_back(Path(parent, name))
        ]
        found += [Path(parent, name) for name in names if not name.startswith((".", "~$"))]
    return sorted(found)


def _leads_back(folder: Path) -> bool:
    """Say whether a folder is a link to one above it, which would make the search endless."""
    if not os.path.islink(folder):  # noqa: PTH114 (pathlib fails on a path that is too long)
        return False
    return any(above.resolve().is_relative_to(folder.resolve()) for above in folder.parents)


def _refuse_unread(error: OSError) -> None:
    """Stop at a folder that cannot be opened, since its people would go missing."""
    if isinstance(error, PermissionError):
        raise InputError(f"{error.filename} may hold scans, but you have no permission to open it.")
    raise InputError(
        f"{error.filename} may hold scans, but it cannot be opened: {error.strerror}. Its path has "
        f"{len(str(error.filename))} characters. If that is too long (Windows allows 259 by "
        "default), move the dataset to a folder with a shorter path."
    )
