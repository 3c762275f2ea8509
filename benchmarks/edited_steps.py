"""How much longer does the study of `make run` take when a step is edited?

    python -m benchmarks.edited_steps [STEP...]

The edits are those of the tests, among them each notebook's "Try this". Leave the machine idle.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.environments import ROOT
from tests.edits import EDITS, edit_steps


def seconds(*steps: str) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        project = edit_steps(Path(scratch), *steps)
        command = [Path(sys.executable).with_name("hodfc"), "run", ROOT / "data/studies/quick.yml"]
        started = time.perf_counter()
        subprocess.run(command, cwd=project, check=True, stdout=sys.stderr)
        return time.perf_counter() - started


def main() -> None:
    unedited = seconds()
    print(f"| Edited step | Seconds | Ratio |\n|---|--:|--:|\n| None | {unedited:.0f} | 1 |")
    for step in sys.argv[1:] or EDITS:
        edited = seconds(step)
        print(f"| `{step}` | {edited:.0f} | {edited / unedited:.1f} |", flush=True)


if __name__ == "__main__":
    main()
