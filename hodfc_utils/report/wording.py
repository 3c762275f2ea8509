"""Numbers and lists as words. The templates use these as filters."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import pass_context
from jinja2.runtime import Context

from hodfc_utils.plots.canvas import feature_label


def joined(words: Iterable[str], conjunction: str = "and") -> str:
    """Join words into a list such as "a, b and c". No words give "none".

    Parameters
    ----------
    words : iterable of str
    conjunction : str

    Returns
    -------
    str
    """
    *most, last = list(words) or ["none"]
    return f"{', '.join(most)} {conjunction} {last}" if most else last


def seconds(values: Iterable[float]) -> str:
    """Write a duration as "46 s", or as "45 to 46 s" where it differs between TRs.

    Parameters
    ----------
    values : iterable of float

    Returns
    -------
    str
    """
    ends = dict.fromkeys(f"{round(end(values), 1):g}" for end in (min, max))
    return f"{' to '.join(ends)} s"


def counted(n: int, one: str, many: str = "") -> str:
    """Write a number with its noun, such as "1 shuffle" or "1,000 shuffles"."""
    return f"{int(n):,} {one if n == 1 else many or one + 's'}"


def number(value: float, digits: int = 2) -> str:
    return f"{value:z.{digits}f}".replace("-", "−")


def p_text(p: float) -> str:
    return "p < 0.001" if p < 0.00095 else f"p = {p:.3f}"


def points(gap: Iterable[float]) -> str:
    """Write a difference of two shares, and the ends of its interval, in percentage points."""
    mean, low, high = (f"{100 * value:+z.1f}".replace("-", "−") for value in gap)
    return f"{mean} percentage points (95% interval {low} to {high})"


def agreement(r: float) -> str:
    """Apply the usual rule of thumb for reliability."""
    if r < 0.4:
        return "poorly"
    return "fairly well" if r < 0.6 else "well"


@pass_context
def title(context: Context, name: str) -> str:
    return str(context["method_titles"].get(name, name))


@pass_context
def measures(context: Context, names: Iterable[str]) -> list[str]:
    """Write the names of features and methods as they stand inside a sentence."""
    methods, words = context["method_titles"], []
    for name in names:
        label = feature_label(name)
        if name in methods:
            words.append(f"the decision of {methods[name]}")
        elif label == name or label.startswith("HodFC"):
            words.append(label)
        else:
            words.append(label[0].lower() + label[1:])
    return words


FILTERS: dict[str, Any] = {
    "agreement": agreement,
    "counted": counted,
    "file_name": lambda path: Path(path).name.partition(".")[0],
    "joined": joined,
    "measures": measures,
    "number": number,
    "p": p_text,
    "percent": lambda share, digits=1: f"{share:.{digits}%}",
    "plain": lambda value: f"{value:g}",
    "points": points,
    "records": lambda table: [] if table is None else pd.DataFrame(table).to_dict("records"),
    "seconds": seconds,
    "title": title,
    "titles": pass_context(lambda context, names: [title(context, name) for name in names]),
}
