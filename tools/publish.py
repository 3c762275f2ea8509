"""Copy four finished runs into what GitHub readers see: `figures/` and the notebooks' outputs.

`make figures` runs them first. Whatever differs between runs or machines is left out, so that a
rebuild changes nothing unless a result did.
"""

import base64
import io
from pathlib import Path

import nbformat
from PIL import Image

from hodfc_utils.run.folder import RunFolder
from hodfc_utils.run.project import packaged
from hodfc_utils.run.status import Status

ROOT = Path(__file__).parent.parent
RUNS = ROOT / "data" / "runs"


def compact(png: bytes) -> bytes:
    """256 colours look the same in a plot, at a third of the size."""
    image, stream = Image.open(io.BytesIO(png)), io.BytesIO()
    reduced = image.convert("RGB").quantize(
        256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE
    )
    reduced.save(stream, "png", optimize=True, dpi=image.info["dpi"])
    return stream.getvalue()


def publish_figures(run: Path, target: Path, pattern: str = "*.png") -> None:
    target.mkdir(parents=True, exist_ok=True)
    for old in target.glob("*.png"):
        old.unlink()
    for figure in (run / "figures").glob(pattern):
        (target / figure.name).write_bytes(compact(figure.read_bytes()))


def publish_notebook(executed_path: Path, target: Path) -> None:
    """Give the project's notebook the outputs of its executed copy, and nothing else of it."""
    notebook, executed = (nbformat.read(path, as_version=4) for path in (target, executed_path))
    by_id = {cell.id: cell for cell in executed.cells}
    for count, cell in enumerate((c for c in notebook.cells if c.cell_type == "code"), start=1):
        cell.execution_count = count
        cell.outputs = [output for output in by_id[cell.id].outputs if "data" in output]
        for output in cell.outputs:
            if "execution_count" in output:
                output.execution_count = count
            if png := output.data.get("image/png"):
                output.data["image/png"] = base64.b64encode(compact(base64.b64decode(png))).decode()
    nbformat.write(notebook, target)


def main() -> None:
    for name in ("simulated", "planted", "abide-ucla", "pd-mci"):
        if pending := Status(RunFolder(RUNS / name)).pending(packaged()):
            raise SystemExit(f"The run {name} is not finished: {pending}")
    for name in ("simulated", "abide-ucla"):
        publish_figures(RUNS / name, ROOT / "figures" / name)
    publish_figures(RUNS / "pd-mci", ROOT / "figures" / "pd-mci", "comparison.png")
    for notebook in packaged().values():
        shown = "planted" if "planted.yml" in notebook.path.read_text("utf-8") else "simulated"
        publish_notebook(RUNS / shown / "notebooks" / notebook.path.name, notebook.path)


if __name__ == "__main__":
    main()
