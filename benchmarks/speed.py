"""Time hodfc beside its peers on one thread, and check that their outputs agree.

Prints a Markdown table. The exit status is 1 if any outputs differ.
"""

import argparse
import io
import sys

from threadpoolctl import threadpool_limits

from benchmarks import comparisons
from benchmarks.comparisons import Comparison
from hodfc_utils.cohort.load import load_cohort
from hodfc_utils.cohort.parameters import CohortParameters

WORK = {
    "features": comparisons.features,
    "windows": comparisons.windows,
    "fold": comparisons.fold,
    "tuning": comparisons.tuning,
    "glasso": comparisons.glasso,
}
COHORTS = {
    "simulated": CohortParameters(),
    "ucla": CohortParameters(dataset="abide", sites=["UCLA"]),
}
COLUMNS = ("Work", "Peer", "hodfc, ms", "Peer, ms", "Ratio", "Largest difference")


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.speed", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=WORK, default=list(WORK))
    parser.add_argument("--cohort", choices=COHORTS, default="simulated")
    arguments = parser.parse_args()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", line_buffering=True)

    cohort = load_cohort(COHORTS[arguments.cohort])
    print(f"{cohort}\n\n{_row(*COLUMNS)}\n{'|---' * len(COLUMNS)}|")
    all_agree = True
    with threadpool_limits(1):
        for name in arguments.only:
            for comparison in WORK[name](cohort):
                print(_result_row(comparison))
                all_agree &= comparison.agrees
    return 0 if all_agree else 1


def _result_row(result: Comparison) -> str:
    return _row(
        result.work,
        result.peer,
        f"{1000 * result.our_seconds:,.1f}",
        f"{1000 * result.peer_seconds:,.0f}",
        f"{result.ratio:,.1f}",
        f"{result.difference:.0e}" + ("" if result.agrees else ", **outputs differ**"),
    )


def _row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    sys.exit(main())
