"""Time and peak memory of a whole run, as subjects, regions or windows grow one at a time.

    python -m benchmarks.scale [CASE ...]
    python -m benchmarks.scale run STUDY.yml ...    # any run of your own

Each case runs all methods on a simulated cohort, with few repeats, shuffles and surrogates: their
cost is in proportion to their number, and is not what is measured here.
"""

import argparse
import re
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import psutil
import yaml

from hodfc_utils.cohort.simulated import brain_signal


class Case(NamedTuple):
    n_subjects: int = 80
    n_regions: int = 116
    step_s: float = 30


class Usage(NamedTuple):
    seconds: float
    peak_gb: float
    by_notebook: str

    def __str__(self) -> str:
        return f"{self.seconds:.0f} s {self.peak_gb:.2f} GB, {self.by_notebook}"


HODFC = Path(sys.executable).with_name("hodfc")
# Fewer subjects go with many regions, which would otherwise take an hour and 17 GB.
CASES = {
    "base": Case(),
    "subjects": Case(n_subjects=800),
    "windows": Case(step_s=3),
    "few": Case(n_subjects=20, n_regions=108),
    "regions": Case(n_subjects=20, n_regions=1080),
}
FEW = {
    "methods": "all",
    **{"n_repeats": 2, "n_permutations": 19, "n_surrogates": 3, "sensitivity_repeats": 1},
    **{"sensitivity_windows_s": [], "sensitivity_steps_s": [], "sensitivity_fractions": []},
}


def write_study(folder: Path, case: Case, settings: dict = FEW) -> Path:
    rng = np.random.default_rng(0)
    networks = np.eye(4).repeat(case.n_regions // 4, axis=1)
    (folder / "scans").mkdir()
    for subject in range(case.n_subjects):
        np.save(folder / "scans" / f"{subject}.npy", brain_signal(rng, networks, subject % 2, 129))
    groups = np.resize(["patient", "control"], case.n_subjects)
    pd.DataFrame({"group": groups, "score": rng.normal(size=len(groups))}).to_csv(
        folder / "groups.csv", index_label="id"
    )
    study = {"dataset": "scans", "participants": "groups.csv", "orientation": "regions_in_columns"}
    study |= {"scores": "score", "tr": "3", "clean": "filter", "step_s": str(case.step_s)}
    (folder / "study.yml").write_text(yaml.safe_dump(study | settings), encoding="utf-8")
    return folder / "study.yml"


def measure(*arguments: str | Path, program: Path = HODFC, cwd: Path | None = None) -> Usage:
    """Run `hodfc`, and watch the time and memory of all its processes."""
    started, peaks = time.perf_counter(), Counter[int]()
    command = [program, *arguments]
    with (
        tempfile.TemporaryDirectory() as scratch,
        (log := Path(scratch, "log")).open("w") as stream,
    ):
        with psutil.Popen(command, stdout=stream, cwd=cwd) as process:
            while process.poll() is None:
                with suppress(psutil.Error):
                    # Proportional set size (Linux) counts memory that processes share only once.
                    family = (process, *process.children(recursive=True))
                    used, n_done = sum(p.memory_full_info().pss for p in family), len(_steps(log))
                    peaks[n_done] = max(peaks[n_done], used)
                time.sleep(1)
        if process.returncode:
            sys.exit("The run failed.")
        each = (f"{step}: {s} s {peaks[n] / 1e9:.1f} GB" for n, (step, s) in enumerate(_steps(log)))
        return Usage(time.perf_counter() - started, max(peaks.values()) / 1e9, ", ".join(each))


def _steps(log: Path) -> list[tuple[str, str]]:
    return re.findall(r"(?m)^(\d\d[a-z]?)_\w+ +(\d+) s$", log.read_text(encoding="utf-8"))


def main() -> None:
    if sys.argv[1:2] == ["run"]:
        return print(measure(*sys.argv[1:]))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=", ".join(CASES))
    for name in parser.parse_args().cases:
        with tempfile.TemporaryDirectory() as scratch:
            study = write_study(Path(scratch), CASES[name])
            print(name, measure("run", study, "--out", Path(scratch, "run")), flush=True)


if __name__ == "__main__":
    main()
