"""Files that are whole or absent, and hashes that say whether they changed."""

import hashlib
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

PARTIAL = ".hodfc-partial"


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Write under another name and rename, so a crash or a full disk leaves the old file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.{os.getpid()}{PARTIAL}")
    try:
        with partial.open("wb") as stream:
            yield stream
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic_write(path) as stream:
        stream.write(text.encode("utf-8"))


def file_hash(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def stamp(path: Path) -> tuple[int, int, int]:
    """Give a file's size and times. The last time changes even if a copy keeps its old date."""
    status = path.stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def text_hash(parts: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(parts).encode("utf-8", "surrogateescape")).hexdigest()


def private_folder() -> Path:
    """Give a temporary folder that lasts between runs, and that only this user can write."""
    if not hasattr(os, "getuid"):  # On Windows, the temporary folder is the user's own.
        return Path(tempfile.gettempdir(), "hodfc")
    folder = Path(tempfile.gettempdir(), f"hodfc-{os.getuid()}")
    folder.mkdir(0o700, exist_ok=True)
    status = folder.lstat()
    if status.st_uid != os.getuid() or status.st_mode & 0o022:
        raise PermissionError(f"{folder} is not yours alone, so set TMPDIR to a folder that is")
    return folder
