"""Which rows a regression with robust standard errors can use."""

import numpy as np
import pandas as pd

from hodfc_utils.evaluation.nuisance import Nuisance
from hodfc_utils.method.scaling import standardise


def informative_rows(
    table: pd.DataFrame, categories: list[str], numbers: list[str]
) -> pd.DataFrame:
    """Keep the rows that have every term, and that the fit need not pass through.

    Someone who is alone at a site is fitted exactly. They tell nothing of any other term, and
    would make the HC3 standard errors infinite.

    Parameters
    ----------
    table : DataFrame
    categories, numbers : lists of str
        The columns that are terms of the regression.

    Returns
    -------
    DataFrame
    """
    table = table.dropna(subset=[*categories, *numbers])
    dummies = pd.get_dummies(table[categories].astype(str), dtype=float)
    columns = np.hstack([dummies, standardise(table[numbers].to_numpy(float))])
    return table[Nuisance(columns).leverage < 1 - 1e-9]
