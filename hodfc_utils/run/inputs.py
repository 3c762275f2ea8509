"""Fingerprints of the files that a run reads, to tell later whether they changed."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from pydantic import BaseModel

from hodfc_utils.cohort.listing import list_companions, list_files
from hodfc_utils.storage import file_hash, stamp, text_hash


class Fingerprint(BaseModel):
    """`stamp` spares hashing gigabytes of images again while nothing has touched them."""

    sha256: str
    stamp: list[int] | None = None


def stamps(paths: Iterable[Path]) -> dict[Path, tuple[int, int, int]]:
    """Give the stamp of each of these files, and of each file in these folders."""
    files = (file for path in paths for file in (list_files(path) if path.is_dir() else [path]))
    return {file: stamp(file) for file in files if file.is_file()}


def content_hash(path: Path) -> str:
    """Hash a file's content, a folder's list of files, or those that fit a path with a *.

    If there is nothing, the result is empty.
    """
    if path.is_file():
        return _hash_when(path, stamp(path))
    if path.is_dir():
        return text_hash(file.relative_to(path).as_posix() for file in list_files(path))
    found = list_companions(path) if "*" in str(path) else []
    return text_hash(map(str, found)) if found else ""


def fingerprint(path: Path) -> Fingerprint:
    return Fingerprint(
        stamp=list(stamp(path)) if path.is_file() else None, sha256=content_hash(path)
    )


def first_changed(inputs: dict[str, Fingerprint]) -> str | None:
    """Name the first input that has changed since it was read.

    A run that was moved away from all of its inputs, to an archive or a colleague, still opens.
    """
    if not any(Path(name).exists() for name, before in inputs.items() if before.sha256):
        return None
    for name, before in inputs.items():
        path = Path(name)
        untouched = path.is_file() and list(stamp(path)) == before.stamp
        if not untouched and content_hash(path) != before.sha256:
            return name
    return None


@lru_cache(maxsize=4096)
def _hash_when(path: Path, _stamp: tuple[int, int, int]) -> str:
    return file_hash(path)
