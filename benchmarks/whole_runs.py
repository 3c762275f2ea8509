"""Whole runs beside the last release, which is installed in an environment of its own.

    python -m benchmarks.whole_runs [WORK...]

Each run uses all cores, so leave the machine idle. All three take about 20 minutes.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.environments import ROOT, last_release
from benchmarks.scale import HODFC, Case, measure, write_study

SEVEN = "[gnc_hodfc, hodfc, losfc, glasso, isomap, hodfcn_tsv, static_fc]"
# The kernels are compiled in this run, which is not timed.
WARM_UP = "-p n_repeats 1 -p n_permutations 1 --until 08"
WORK = ("quick", "ucla", "fine_atlas")


def arguments_for(work: str, folder: Path) -> list:
    if work == "fine_atlas":
        return [write_study(folder, Case(100, 400), {"n_repeats": 10, "n_permutations": 199})]
    if work == "ucla":
        return [ROOT / "data/studies/abide-ucla.yml", "-p", "methods", SEVEN]
    return [ROOT / "data/studies/quick.yml"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", nargs="*", default=WORK, help=", ".join(WORK))
    names, programs = parser.parse_args().work, {"then": last_release(), "now": HODFC}
    with tempfile.TemporaryDirectory() as scratch:
        # Outside the checkout, each version runs its own notebooks.
        folder = Path(scratch)
        for version, program in programs.items():
            measure("run", *WARM_UP.split(), "--out", version, program=program, cwd=folder)
        print("| Work | Release, s | Now, s | Ratio of times | Release, GB | Now, GB |")
        print("|---|--:|--:|--:|--:|--:|")
        for work in names:
            arguments = "run", *arguments_for(work, folder), "--out"
            then, now = (
                measure(*arguments, f"{work}-{version}", program=program, cwd=folder)
                for version, program in programs.items()
            )
            print(f"Release: {then}\nNow: {now}", file=sys.stderr)
            times = f"{then.seconds:.0f} | {now.seconds:.0f} | {now.seconds / then.seconds:.2f}"
            print(f"| {work} | {times} | {then.peak_gb:.1f} | {now.peak_gb:.1f} |", flush=True)


if __name__ == "__main__":
    main()
