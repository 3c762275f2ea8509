"""Taking what some columns explain, by least squares, out of other values."""

import numpy as np
from scipy import linalg

from hodfc_utils.arrays import Floats, Ints


class Nuisance:
    """columns: (subject, column), on like scales. rank: how many of them are independent."""

    def __init__(self, columns: Floats) -> None:
        self._basis = linalg.orth(columns, rcond=1e-10) if columns.size else columns[:, :0]
        self.rank = self._basis.shape[1]
        self.leverage = np.square(self._basis).sum(axis=1)  # (subject,)

    def removed_from(self, values: Floats | Ints) -> Floats:
        """Give the residuals of (subject, ...) values."""
        return np.asarray(values - self._basis @ (self._basis.T @ values))
