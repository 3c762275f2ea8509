"""What a notebook's cells say about it, read without running them."""

import ast
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from hodfc_utils.errors import InputError
from hodfc_utils.storage import text_hash

# The calls that save something, and what they save. The name is their first argument.
WRITERS = {
    "say": "sentence",
    "save_figure": "figure",
    "save_table": "table",
    "save_csv": "table",
    "save_by_subject": "table",
    "add_method": "method",
}


@dataclass(frozen=True)
class Notebook:
    number: str
    path: Path
    cells: tuple[str, ...] = ()  # the text of each code cell
    step_cells: tuple[str, ...] = ()  # those tagged `step`
    body: tuple[str, ...] = ()  # those that must run, from `open_step` to `finish`
    hash: str = ""  # of the code that its results rest on, without its parameters
    version: str | None = None  # of the hodfc that shipped it
    opens: str | None = None  # the number that it gives to `open_step`
    about: str | None = None  # a method, without which it has nothing to do
    parameters: dict[str, Any] = field(default_factory=dict)  # in its parameters cell
    reads: frozenset[str] = frozenset()  # the names and attributes in its other cells
    outputs: tuple[str, ...] = ()  # what it saves before it finishes, in order
    methods: dict[str, bool] = field(default_factory=dict)  # and whether each needs a request

    @property
    def name(self) -> str:
        return self.path.stem


def read_notebook(path: Path) -> Notebook:
    return _read(path, path.read_bytes())


@lru_cache(maxsize=64)
def _read(path: Path, content: bytes) -> Notebook:
    try:
        stored = json.loads(content)
        code = [cell for cell in stored["cells"] if cell["cell_type"] == "code"]
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path} is damaged. Restore it, or move it away.") from None
    sources = ["".join(cell["source"]) for cell in code]
    parameters: dict[str, Any] = {}
    step_cells, others = [], []
    for cell, source in zip(code, sources, strict=True):
        tags = set(cell["metadata"].get("tags", []))
        if "parameters" in tags:
            parameters |= assignments(parse(source))
        elif source.strip() and not tags & {"injected-parameters", "skip-execution"}:
            others.append(source.strip())
        if "step" in tags:
            step_cells.append(source)
    trees = list(map(parse, others))
    nodes = [node for tree in trees for node in ast.walk(tree)]
    opening = next(_calls(trees, "open_step"), None)
    first = min((n for n, tree in enumerate(trees) if any(_calls([tree], "open_step"))), default=0)
    finishing = (n for n, tree in enumerate(trees) if any(_calls([tree], "finish")))
    last = max(finishing, default=len(trees))
    return Notebook(
        number=path.name.partition("_")[0],
        path=path,
        cells=tuple(sources),
        step_cells=tuple(step_cells),
        body=tuple(others[first : last + 1]),
        hash=text_hash([*others[: last + 1], "step", *step_cells]),
        version=stored.get("metadata", {}).get("hodfc", {}).get("version"),
        opens=str(_argument(opening, "number", 0)) if opening else None,
        about=_argument(opening, "about", 2) if opening else None,
        parameters=parameters,
        reads=frozenset(
            node.id if isinstance(node, ast.Name) else ast.unparse(node)
            for node in nodes
            if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load)
        ),
        outputs=tuple(
            dict.fromkeys(name for tree in trees[: last + 1] for name in _saved_by(tree))
        ),
        methods={
            _argument(call, "name", 0) or "": bool(_argument(call, "on_request"))
            for call in _calls(trees, "add_method")
        },
    )


def parse(source: str) -> ast.Module:
    """Parse a cell without IPython's magics. A cell that is not Python counts as empty."""
    for text in (source, re.sub(r"(?m)^([ \t]*)(%%?time\b ?|[%!].*)", r"\1", source)):
        try:
            return ast.parse(text)
        except SyntaxError:
            continue
    return ast.Module([], [])


def assignments(cell: ast.Module) -> dict[str, Any]:
    """Find the names that a cell assigns, each with its value if that is a literal."""
    found: dict[str, Any] = {}
    for statement in cell.body:
        if isinstance(statement, ast.Assign | ast.AnnAssign):
            targets = getattr(statement, "targets", None) or [statement.target]  # type: ignore[union-attr]
            for target in targets:
                value = _literal(statement.value) if isinstance(target, ast.Name) else None
                found |= {n.id: value for n in ast.walk(target) if isinstance(n, ast.Name)}
    return found


def function_names(cell: ast.Module) -> set[str]:
    return {statement.name for statement in cell.body if isinstance(statement, ast.FunctionDef)}


def bound_names(cell: ast.Module) -> set[str]:
    """List the names that a cell imports, defines or assigns."""
    imports = (each for each in cell.body if isinstance(each, ast.Import | ast.ImportFrom))
    aliases = (alias for statement in imports for alias in statement.names)
    imported = {alias.asname or alias.name.partition(".")[0] for alias in aliases}
    return imported | function_names(cell) | assignments(cell).keys()


def _saved_by(cell: ast.Module) -> Iterator[str]:
    """Yield each thing that a cell saves, as its kind and its name."""
    for name, call in _all_calls([cell]):
        if name in WRITERS and (saved := _argument(call, "name", 0)):
            yield f"{WRITERS[name]} {saved}"
        elif name == "save" and ast.unparse(call.func) == "run.save":
            yield from (f"array {keyword.arg}" for keyword in call.keywords if keyword.arg)
        elif name == "save_cohort":
            yield "cohort"
        elif name == "account_for":
            yield from ("table subjects", "table exclusions", "table sites", "figure quality")


def _all_calls(cells: list[ast.Module]) -> Iterator[tuple[str, ast.Call]]:
    for cell in cells:
        calls = (node for node in ast.walk(cell) if isinstance(node, ast.Call))
        for call in sorted(calls, key=lambda call: call.lineno):
            yield getattr(call.func, "attr", None) or getattr(call.func, "id", ""), call


def _calls(cells: list[ast.Module], name: str) -> Iterator[ast.Call]:
    return (call for called, call in _all_calls(cells) if called == name)


def _argument(call: ast.Call, name: str, position: int = 99) -> Any:
    given = [
        *call.args[position : position + 1],
        *(k.value for k in call.keywords if k.arg == name),
    ]
    return _literal(given[0]) if given else None


def _literal(node: Any) -> Any:
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        return None
