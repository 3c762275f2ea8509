"""Do some measures follow motion, age or site, among people of one group?"""

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from hodfc_utils.arrays import Floats, Ints
from hodfc_utils.evaluation.group_tests import holm
from hodfc_utils.evaluation.nuisance import Nuisance
from hodfc_utils.method.scaling import standardise

# A name, and (subject, column) values with NaN where unknown. Categories are columns of 0 and 1.
Confounds = dict[str, Floats]


def confound_relations(
    measures: pd.DataFrame, labels: Ints, confounds: Confounds, pairs: Ints | None = None
) -> pd.DataFrame:
    """Correlate each measure with each confound, among people of the same group.

    Parameters
    ----------
    measures : DataFrame
        A row for each subject. The name of its columns' index heads the measures in the result.
    labels : array of shape (subject,)
    confounds : dict of arrays of shape (subject, column)
        NaN marks an unknown value. Categories are columns of 0 and 1.
    pairs : array of shape (subject,), optional
        In a paired study, the person of each scan. The correlations are then within persons.

    Returns
    -------
    DataFrame
        A row for each confound and measure. ``r`` is the partial correlation given group, and has
        no sign for a confound of several columns. ``p`` is from the F test, and ``p_holm`` is
        corrected over the whole table.
    """
    rows = []
    for confound, values in confounds.items():
        known = np.flatnonzero(~np.isnan(values).any(axis=1))
        groups, scaled = np.eye(2)[labels[known]], standardise(values[known])
        if pairs is not None:
            groups = np.hstack([groups, np.eye(pairs.max() + 1)[pairs[known]]])
        without, given = Nuisance(groups), Nuisance(np.hstack([groups, scaled]))
        n_terms, left = given.rank - without.rank, len(known) - given.rank
        outcomes = without.removed_from(standardise(measures.to_numpy(dtype=float)[known]))
        for name, outcome in zip(measures, outcomes.T, strict=True):
            r = p = np.nan
            if (total := outcome @ outcome) > 1e-12 and n_terms and left > 0:
                rest = np.clip(np.square(given.removed_from(outcome)).sum() / total, 1e-15, 1)
                sign = np.sign(outcome @ scaled[:, 0]) if scaled.shape[1] == 1 else 1
                r = sign * np.sqrt(1 - rest)
                p = fdtrc(n_terms, left, (1 / rest - 1) * left / n_terms)
            rows.append((confound, name, len(known), r, p))
    table = pd.DataFrame(rows, columns=["confound", measures.columns.name, "n", "r", "p"])
    return table.assign(p_holm=holm(table["p"].astype(float)))
