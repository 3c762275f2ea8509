"""The `regions` parameter: which of a source's regions are kept."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from hodfc_utils.cohort import limits
from hodfc_utils.errors import InputError, listed


def is_pattern(setting: str | None) -> bool:
    return bool(setting and re.search(r"[^\W\d]|[*?]", setting))


def like(names: Iterable[str], setting: str) -> list[int]:
    """Find the positions of the names that fit a pattern such as atlas.*, or a list of patterns."""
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
    """Turn '1-90, 95', which counts from 1, or a pattern of names into positions from 0."""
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
