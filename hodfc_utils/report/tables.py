"""Tables as CSV, LaTeX and HTML, in each of which a user's text stays text."""

import html
import numbers
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Any

import pandas as pd

from hodfc_utils.report.headings import heading, units_of, worded

LATEX_SPECIALS = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\n": " ", "\r": " "}
    # After the \\ that ends a row, these two would be read as its options.
    | {"[": "{[}", "*": "{*}"}
    | {"δ": r"$\delta$", "ρ": r"$\rho$", "±": r"$\pm$", "×": r"$\times$", "≤": r"$\le$"}
    | {"−": "$-$", "–": "--", "χ": r"$\chi$", "²": "$^2$"}
)
FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
# These stay text in a table that is read back, even if they look like numbers or like "NA".
TEXT_COLUMNS = (
    *("participant_id", "session", "label", "group", "family", "site", "resembles", "reason"),
    *("method", "measure", "feature", "score", "term", "region", "problem", "obstacle"),
    *("run", "file", "motion_file", "group_1", "group_2"),
)
LONGEST_NAME, LONGEST_UNWRAPPED = 20, 40
# MathJax would typeset a pair of dollar signs in someone's label.
NO_MATH = 'class="tex2jax_ignore mathjax_ignore"'


@dataclass(frozen=True)
class Sentence:
    text: str

    def _repr_html_(self) -> str:
        style = "border-left:3px solid #888;padding-left:0.7em"
        return f'<p {NO_MATH} style="{style}">{html.escape(self.text)}</p>'

    def __repr__(self) -> str:
        return self.text


@dataclass(frozen=True)
class ShownTable:
    """A table rounded for reading. A notebook displays it."""

    header: list[str]
    rows: list[list[str]]

    @classmethod
    def of(cls, table: pd.DataFrame) -> "ShownTable":
        units = units_of(table)
        columns = [
            [_shown(v, str(name), units[name]) for v in worded(table[name])] for name in table
        ]
        return cls(
            [heading(str(name), units[name]) for name in table],
            [list(row) for row in zip(*columns, strict=True)],
        )

    def _repr_html_(self) -> str:
        def row(tag: str, cells: list[str]) -> str:
            pairs = zip(styles, map(html.escape, cells), strict=True)
            return "<tr>" + "".join(f"<{tag}{s}>{cell}</{tag}>" for s, cell in pairs) + "</tr>\n"

        if not self.rows:
            return "<p>None.</p>"
        styles = [' style="text-align:left"' if is_text else "" for is_text in self.text_columns]
        if all(len(cells[0]) <= LONGEST_NAME for cells in self.rows):
            styles[0] = styles[0].replace("left", "left;white-space:nowrap")
        body = "".join(row("td", cells) for cells in self.rows)
        return (
            f"<table {NO_MATH}><thead>{row('th', self.header)}</thead><tbody>{body}</tbody></table>"
        )

    def __repr__(self) -> str:
        return str(pd.DataFrame(self.rows, columns=self.header).to_string(index=False))

    def latex(self, caption: str, name: str) -> str:
        """Write a booktabs table labelled tab:name, which shrinks if it is wider than the line."""

        def row(cells: list[str]) -> str:
            return " & ".join(cell.translate(LATEX_SPECIALS) for cell in cells) + r" \\"

        widths = [max(map(len, column)) for column in zip(self.header, *self.rows, strict=True)]
        alignment = "".join(
            r"p{0.45\linewidth}" if width > LONGEST_UNWRAPPED else "l" if text else "r"
            for width, text in zip(widths, self.text_columns, strict=True)
        )
        lines = [
            r"% Needs \usepackage{booktabs,graphicx}.",
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{caption.translate(LATEX_SPECIALS)}}}",
            rf"\label{{tab:{name}}}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{alignment}}}",
            r"\toprule",
            row(self.header),
            r"\midrule",
            *map(row, self.rows),
            r"\bottomrule",
            r"\end{tabular}}",
            r"\end{table}",
        ]
        return "\n".join(lines) + "\n"

    @property
    def narrowest(self) -> int:
        """About how many characters wide it is, with every cell wrapped."""
        columns = zip(self.header, *self.rows, strict=True)
        return sum(2 + max(map(len, " ".join(cells).split()), default=0) for cells in columns)

    @cached_property
    def text_columns(self) -> list[bool]:
        number = re.compile(r"[−<\d. %]*")
        columns = range(len(self.header))
        return [not all(number.fullmatch(row[c]) for row in self.rows) for c in columns]


def to_csv(table: pd.DataFrame) -> str:
    """Write CSV at full precision. Text that looks like a formula gets a leading apostrophe."""

    def as_text(value: Any) -> Any:
        return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value

    words = table.select_dtypes(exclude=["number", "bool"])
    safe = table.copy()
    safe[words.columns] = words.map(as_text)
    return str(safe.rename(columns=as_text).to_csv(index=False, lineterminator="\n"))


def from_csv(source: Path | IO[bytes]) -> pd.DataFrame:
    """Read a table as it was before `to_csv`. Missing text is empty, and a missing number NaN."""
    text = dict.fromkeys(TEXT_COLUMNS, str)
    table = pd.read_csv(source, dtype=text, keep_default_na=False, na_values=[""])
    for name in table.columns.intersection(TEXT_COLUMNS):
        cells = table[name].fillna("")
        table[name] = cells.str.replace(rf"^'(?={FORMULA.pattern})", "", regex=True)
    return table


def _shown(value: Any, column: str, unit: str) -> str:
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    if pd.isna(value):
        return ""
    if isinstance(value, numbers.Integral) or not isinstance(value, numbers.Real):
        return str(value)
    if unit:
        return f"{100 * value:z.1f}".replace("-", "−")
    if re.fullmatch(r"p(_.+)?", column) and value < 0.001:
        return "< 0.001"
    return (
        f"{value:g}"
        if column.endswith("_s") or column.startswith("n_")
        else f"{value:z.3f}".replace("-", "−")
    )
