"""Everything that is wrong with a cohort, gathered so that one message can say it all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hodfc_utils.errors import InputError, listed

MOST_FILES_BEFORE_A_MESSAGE = 3
MOST_FILES_WITH_ONE_PROBLEM = 50


class Problems:
    """Messages, each with the files that it is about. Files are shown relative to `dataset`."""

    def __init__(self, dataset: Path) -> None:
        self.dataset, self.has_doubt = dataset, False
        self._files: dict[str, dict[Path, None]] = {}

    def add(self, message: str, *files: Path) -> None:
        self._files.setdefault(message, {}).update(dict.fromkeys(files))

    def doubt(self, message: str, *files: Path) -> None:
        """Record a problem that an edit to the table of scans would settle."""
        self.has_doubt = True
        self.add(message, *files)

    @contextmanager
    def about(self, *files: Path) -> Iterator[None]:
        """Record the block's `InputError`, and go on after the block."""
        try:
            yield
        except InputError as error:
            self.add(str(error), *files)

    @contextmanager
    def final(self, *files: Path) -> Iterator[None]:
        """Wrap a block that the rest depends on. Its error is raised with all earlier problems."""
        try:
            yield
        except InputError as error:
            self.add(str(error), *files)
            raise self.error() from None

    def shown(self, file: Path) -> str:
        inside = file.is_relative_to(self.dataset)
        return file.relative_to(self.dataset).as_posix() if inside else os.fspath(file)

    def stop_if_general(self) -> None:
        """Stop before slow work, if a problem that belongs to no file makes it useless."""
        if not all(self._files.values()):
            self.stop_if_any()

    def stop_if_any(self) -> None:
        if self._files:
            raise self.error()

    def error(self, *last_messages: str) -> InputError:
        """Make one error of all problems so far, and of any that make it impossible to go on."""
        for message in last_messages:
            self.add(message)
        lines = [self._line(message, list(files)) for message, files in self._files.items()]
        if len(lines) == 1:
            return InputError(lines[0])
        return InputError("\n- ".join([f"{len(lines)} problems in {self.dataset}:", *lines]))

    def _line(self, message: str, files: list[Path]) -> str:
        """Write a problem.

        A long list of files comes after the message, so the cause is seen first.
        """
        names = list(map(self.shown, files))
        if len(names) <= MOST_FILES_BEFORE_A_MESSAGE:
            return f"{listed(names)}: {message}" if names else message
        others = listed(names[1:], MOST_FILES_WITH_ONE_PROBLEM)
        return f"{names[0]}: {message}\n    The same for {len(names) - 1} more: {others}"


@contextmanager
def reading(kind: str) -> Iterator[None]:
    """Wrap a library's parser, which may raise nearly any type of error on a damaged file."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0][:120]
        raise InputError(
            f"cannot be read as {kind} ({cause or type(error).__name__}). Save or copy it again."
        ) from None
