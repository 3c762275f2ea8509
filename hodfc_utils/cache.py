"""Long computations, remembered by their arguments and their code."""

import pickle
import zipfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import numpy as np

from hodfc_utils.hashing import package_hash, value_hash
from hodfc_utils.storage import atomic_write

P = ParamSpec("P")
R = TypeVar("R")

NUMERICAL_LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba", "nilearn")


@dataclass(frozen=True)
class Cache:
    """Call a function, or read what the same code returned for the same arguments before.

    An array is remembered, and so is a tuple of arrays, or the NamedTuple of them that the function
    is annotated to return. `joblib.Memory` would store pickles, which run code when read, and run
    folders get passed around.
    """

    folder: Path | None = None

    def __call__(self, function: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> R:
        path, named = self._entry(function, args, kwargs), _named_result(function)
        if path is None:
            return function(*args, **kwargs)
        with suppress(OSError, EOFError, ValueError, zipfile.BadZipFile), np.load(path) as stored:
            if "whole" in stored:
                return stored["whole"]
            parts: Any = tuple(stored[name] for name in stored.files)
            return named(*parts) if named else parts
        result: Any = function(*args, **kwargs)
        if can_be_kept(function, result):
            with atomic_write(path) as stream:
                if isinstance(result, tuple):
                    np.savez(stream, *result)
                else:
                    np.savez(stream, whole=result)
        return result

    def _entry(self, *call: Any) -> Path | None:
        """Name the file for this call.

        Return None if there is no folder, or the call has no hash.
        """
        if self.folder is None:
            return None
        try:
            return self.folder / f"{value_hash((call, package_hash(), _versions()))}.npz"
        except (TypeError, ValueError, AttributeError, RecursionError, pickle.PicklingError):
            return None


def can_be_kept(function: Callable[..., Any], result: Any) -> bool:
    arrays = result if type(result) is (_named_result(function) or tuple) else [result]
    return all(type(each) is np.ndarray and not each.dtype.hasobject for each in arrays)


def _named_result(function: Callable[..., Any]) -> Any:
    kind = getattr(function, "__annotations__", {}).get("return")
    return kind if hasattr(kind, "_fields") else None


@cache
def _versions() -> list[str]:
    return [version(name) for name in NUMERICAL_LIBRARIES]
