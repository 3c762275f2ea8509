"""The files of a dataset folder, as both the readers and the staleness check see them."""

import os
import re
from pathlib import Path

from hodfc_utils.errors import InputError

# Whatever a reader may look for beside a scan: sidecars, motion and flags for volumes.
COMPANION = re.compile(
    r"\.(json|par)$|(^|_)rp_|motion|mcflirt|confounds|_(outliers|tmask)\.tsv$", re.IGNORECASE
)


def list_companions(pattern: Path) -> list[Path]:
    """List the companions of scans that fit a path such as scans/*."""
    first = next(n for n, part in enumerate(pattern.parts) if "*" in part)
    found = Path(*pattern.parts[:first]).glob("/".join(pattern.parts[first:]))
    return sorted(path for path in found if COMPANION.search(path.name))


def list_files(folder: Path) -> list[Path]:
    """Every visible file at any depth, sorted. Run folders are results, so they are passed over."""
    found: list[Path] = []
    for parent, folders, names in os.walk(folder, onerror=_refuse_locked, followlinks=True):
        if "run.json" in names:
            folders.clear()
            continue
        folders[:] = [
            name
            for name in folders
            if not name.startswith(".") and not _leads_back(Path(parent, name))
        ]
        found += [Path(parent, name) for name in names if not name.startswith((".", "~$"))]
    return sorted(found)


def _leads_back(folder: Path) -> bool:
    """Cohorts are often put together from links, and a link to a folder above would never end."""
    if not folder.is_symlink():
        return False
    return any(above.resolve().is_relative_to(folder.resolve()) for above in folder.parents)


def _refuse_locked(error: OSError) -> None:
    if isinstance(error, PermissionError) and Path(error.filename).name != "lost+found":
        raise InputError(f"{error.filename} may hold scans, but you have no permission to open it.")
