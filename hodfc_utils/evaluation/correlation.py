"""Do two measures go together, among people of one group and site, and with like covariates?"""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy import stats

from hodfc_utils.arrays import Floats, Ints
from hodfc_utils.evaluation.nuisance import Nuisance
from hodfc_utils.evaluation.scoring import LEVEL
from hodfc_utils.evaluation.strata import Design
from hodfc_utils.method.scaling import standardise

FEWEST_DEGREES_OF_FREEDOM = 4


class PartialCorrelation:
    """Correlate measures after taking group, site and covariates out of them.

    Parameters
    ----------
    design : Design
    covariates : iterable of arrays of shape (subject, column)
        NaN marks an unknown value.
    usable : array of int
        The subjects who have the measures.
    within_pairs : bool
        In a paired study, use both scans of each person, and correlate within persons.

    Attributes
    ----------
    rows : array of int
        Those of them who also have every covariate. Of relatives, only the first is among them.
    has_enough : bool
        Whether they are enough for a correlation.
    """

    def __init__(
        self, design: Design, covariates: Iterable[Floats], usable: Ints, within_pairs: bool = False
    ) -> None:
        columns = np.column_stack([design.labels, *covariates])
        complete = usable[np.isfinite(columns[usable]).all(axis=1)]
        self.rows = np.sort(complete[np.unique(design.families[complete], return_index=True)[1]])
        self._n_people, levels = len(self.rows), design.sites
        if within_pairs and design.pairs is not None:
            levels = design.pairs
            self.rows = complete[np.isin(levels[complete], levels[self.rows])]
            self._n_people = int(np.count_nonzero(np.bincount(levels[self.rows]) == 2))
        intercepts = np.eye(levels.max() + 1)[levels]
        self._nuisance = Nuisance(
            np.hstack([intercepts, standardise(columns, self.rows)])[self.rows]
        )
        self.degrees_of_freedom = len(self.rows) - self._nuisance.rank - 1
        self.has_enough = self.degrees_of_freedom >= FEWEST_DEGREES_OF_FREEDOM

    def residuals(self, values: Floats) -> Floats:
        """Take group, site and covariates out of (subject, ...) values, and keep the `rows`."""
        return self._nuisance.removed_from(values[self.rows])

    def correlations(self, first: Floats, second: Floats) -> Floats:
        """Correlate two (subject, column) arrays by column. A constant column gives NaN."""
        if not self.has_enough:
            return np.full(max(first.shape[1], second.shape[1]), np.nan)
        a, b = (self.residuals(standardise(values, self.rows)) for values in (first, second))
        squares = (np.square(x).sum(axis=0) for x in (a, b))
        sizes = [np.sqrt(np.where(total > 1e-12, total, np.nan)) for total in squares]
        return np.clip((a * b).sum(axis=0) / (sizes[0] * sizes[1]), -1 + 1e-15, 1 - 1e-15)

    def table(self, r: Floats) -> pd.DataFrame:
        """Give each correlation a row, with Fisher's 95% interval and Student's two-sided p."""
        dof = max(self.degrees_of_freedom, FEWEST_DEGREES_OF_FREEDOM)
        half = stats.norm.isf(LEVEL / 2) / np.sqrt(dof - 1)
        low, high = (np.tanh(np.arctanh(r) + reach) for reach in (-half, half))
        p = 2 * stats.t.sf(np.abs(r) * np.sqrt(dof / (1 - r**2)), dof)
        return pd.DataFrame({"r": r, "ci_low": low, "ci_high": high, "n": self._n_people, "p": p})
