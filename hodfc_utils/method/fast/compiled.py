"""Numba's compiler, with a cache wherever one can be written."""

from collections.abc import Callable
from typing import Any

import numba

from hodfc_utils.storage import private_folder


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    def decorate(function: Callable[..., Any]) -> Any:
        try:
            return numba.njit(cache=True, **options)(function)
        except RuntimeError:  # On clusters, both the package and the home folder can be read-only.
            numba.config.CACHE_DIR = str(private_folder() / "numba")  # type: ignore[attr-defined]
            return numba.njit(cache=True, **options)(function)

    return decorate
