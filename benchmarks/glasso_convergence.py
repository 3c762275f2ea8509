"""Solve the graphical lasso for every usable ABIDE subject at every penalty, on one thread.

The solver's own word is not taken for it: duality bounds how far each solution's objective is above
the minimum. The exit status is 1 if a subject fails or is too far above it.
"""

import sys
import time

import numpy as np
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from hodfc_utils.arrays import Floats
from hodfc_utils.cohort.load import load_cohort
from hodfc_utils.cohort.parameters import CohortParameters
from hodfc_utils.method.fast.glasso import PENALTIES, ConvergenceError, glasso_path

LARGEST_EXCESS = 0.01
TIGHT_TOLERANCE = 1e-6


def glasso_objective(correlation: Floats, penalties: Floats, path: Floats) -> Floats:
    """What the graphical lasso minimises, (penalty,). path: (penalty, region, region)."""
    fit = (correlation * path).sum(axis=(1, 2)) - np.linalg.slogdet(path)[1]
    return fit + penalties * np.abs(path).sum(axis=(1, 2))


def excess_over_minimum(correlation: Floats, path: Floats) -> Floats:
    """(penalty,): a bound, infinite if a matrix is not positive definite. path: `glasso_path`'s.

    Any positive definite W within ρ of S puts the minimum at log det W + N or above. W comes from
    a tighter solution, because one from `path` overstates the excess up to a hundredfold.
    """
    tight, limit = glasso_path(correlation, tolerance=TIGHT_TOLERANCE), PENALTIES[:, None, None]
    inside = np.clip(np.linalg.inv(tight) - correlation, -limit, limit)
    dual = correlation + np.where(tight == 0, inside, limit * np.sign(tight))
    try:
        np.linalg.cholesky(np.stack([path, dual]))
    except np.linalg.LinAlgError:
        return np.full(len(path), np.inf)
    lowest = np.linalg.slogdet(dual)[1] + len(correlation)
    return glasso_objective(correlation, PENALTIES, path) - lowest


def main() -> int:
    cohort = load_cohort(CohortParameters(dataset="abide"))
    excess, seconds = [], []
    with threadpool_limits(1):
        for scan in tqdm(cohort.series, leave=False, disable=None):
            correlation, start = np.asarray(np.corrcoef(scan.T)), time.process_time()
            try:
                path = glasso_path(correlation)
            except ConvergenceError as error:
                print(error)
                continue
            seconds.append(time.process_time() - start)
            excess.append(excess_over_minimum(correlation, path).max())
    print(
        f"{len(excess)} of {len(cohort.series)} subjects solved at all {len(PENALTIES)} penalties"
    )
    print(f"Objective above the minimum: median {np.median(excess):.2g}, most {max(excess):.2g}")
    print(f"Seconds for a subject: median {np.median(seconds):.2f}, in all {sum(seconds):.0f}")
    return 0 if len(excess) == len(cohort.series) and np.max(excess) <= LARGEST_EXCESS else 1


if __name__ == "__main__":
    sys.exit(main())
