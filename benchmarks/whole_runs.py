"""Whole runs beside the first release, which is installed in an environment of its own.

    python -m benchmarks.whole_runs

Both run the same seven methods with `covariates: []`, on all cores. Leave the machine idle.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.environments import first_release

UCLA = "-p dataset abide -p sites UCLA --until 11 --out ucla"
QUICK = "-p n_repeats 10 -p n_permutations 199 --until 13 --out quick"
# Every kernel is compiled here, in a run that is not timed.
WARM_UP = "-p n_repeats 1 -p n_permutations 1 --until 08 --out warm"
# One run can take a sixth longer than the next, so each version is given its best of several.
ROUNDS = 3
WORK = {
    "UCLA at full settings, 00-11": (UCLA, 3),
    "`quick.yml`, 00-13": (QUICK, 2),
    "The same again, with another `style`": (f"{QUICK} -p style ggplot", 2),
}


def seconds(program: Path, arguments: str, folder: Path) -> float:
    folder.mkdir(exist_ok=True)
    command, started = [program, "run", "-p", "covariates", "[]", *arguments.split()], time.time()
    subprocess.run(command, cwd=folder, check=True, stdout=sys.stderr)
    return time.time() - started


def main() -> None:
    programs = {"then": first_release(), "now": Path(sys.executable).with_name("hodfc")}
    with tempfile.TemporaryDirectory() as scratch:
        for name, program in programs.items():
            seconds(program, WARM_UP, Path(scratch, name))
        times = np.empty((ROUNDS, len(WORK), len(programs)))
        for turn, in_turn in enumerate(times):
            for row, (arguments, _) in zip(in_turn, WORK.values(), strict=True):
                row[:] = [
                    seconds(program, arguments, Path(scratch, f"{name}{turn}"))
                    for name, program in programs.items()
                ]
        print("| Work | 0.1.0, s | Now, s | Ratio | In each round | Target |")
        print("|---|--:|--:|--:|--:|--:|")
        for (work, (_, target)), rounds in zip(WORK.items(), times.swapaxes(0, 1), strict=True):
            (then, now), each = rounds.min(axis=0), ", ".join(f"{a / b:.1f}" for a, b in rounds)
            print(f"| {work} | {then:.0f} | {now:.0f} | {then / now:.1f} | {each} | {target} |")
        for run in ("ucla", "quick"):
            then, now = (
                pd.read_csv(Path(scratch, f"{name}0/{run}/tables/comparison.csv"), index_col=[0, 1])
                for name in programs
            )
            gap = (then["balanced_accuracy"] - now["balanced_accuracy"]).abs().max()
            print(f"In {run}, balanced accuracies differ by at most {100 * gap:.2f} points.")


if __name__ == "__main__":
    main()
