"""When two spellings are the same id."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

Key = tuple[str, ...]
ADNI_ID = re.compile(r"(?<!\d)\d{3}_?S_?\d{4,5}(?!\d)", re.IGNORECASE)


@lru_cache(maxsize=1 << 16)
def id_key(text: str, keep_zeros: bool = False) -> Key:
    """Reduce an id to its letters and digits, without case, 'sub-' or leading zeros."""
    text = re.sub(r"^(\d+)[.,]0$", r"\1", text.strip().casefold())  # a column saved as floats
    text = re.sub(r"^sub(?:ject|j)?(?:[\W_]+(?=\w)|(?=\d))", "", text)
    text = re.sub(r"^adni(?=\d{3}s\d{4})", "", text)
    runs = re.findall(r"\d+|[^\W\d_]+", text)
    return tuple(run if keep_zeros else run.lstrip("0") or "0" for run in runs)


def natural_order(text: str) -> tuple[tuple[int, str], ...]:
    """Give a key that sorts sub-2 before sub-10, whatever their prefixes and zeros."""
    return tuple((len(run) if run.isdecimal() else 1 << 30, run) for run in id_key(text))


class Roster:
    """The known ids, looked up by any spelling."""

    def __init__(self, ids: Iterable[str]) -> None:
        self._by_key: dict[Key, list[str]] = defaultdict(list)
        for name in dict.fromkeys(ids):
            self._by_key[id_key(name)].append(name)

    def find(self, text: str) -> list[str]:
        """Find the id that `text` names.

        There are several only if ids differ in nothing but zeros, and `text` is spelt like none of
        them.
        """
        alike = self._by_key.get(id_key(text), [])
        return [name for name in alike if id_key(name, True) == id_key(text, True)] or alike
