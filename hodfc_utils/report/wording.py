"""Words that several notebooks need. Each sentence is true of whatever numbers it is given."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from hodfc_utils.arrays import Floats
from hodfc_utils.cohort.covariates import Adjustment
from hodfc_utils.cohort.labels import means_mci
from hodfc_utils.cohort.model import Cohort
from hodfc_utils.evaluation.scoring import LEVEL
from hodfc_utils.method.hodfc import upper_triangle
from hodfc_utils.method.threshold import PERCENTILES
from hodfc_utils.plots.canvas import feature_label
from hodfc_utils.plots.shared import theme


def joined(words: Iterable[str], conjunction: str = "and") -> str:
    """Join words into a list such as "a, b and c". No words give "none".

    Parameters
    ----------
    words : iterable of str
    conjunction : str

    Returns
    -------
    str
    """
    *most, last = list(words) or ["none"]
    return f"{', '.join(most)} {conjunction} {last}" if most else last


def counted(n: int, one: str, many: str = "") -> str:
    """Write a number with its noun, such as "1 shuffle" or "1,000 shuffles".

    Parameters
    ----------
    n : int
    one, many : str
        The singular, and the plural if it does not just add an s.

    Returns
    -------
    str
    """
    return f"{n:,} {one if n == 1 else many or one + 's'}"


def seconds(values: Iterable[float]) -> str:
    """Write a duration as "46 s", or as "45 to 46 s" where it differs between TRs.

    Parameters
    ----------
    values : iterable of float

    Returns
    -------
    str
    """
    ends = dict.fromkeys(f"{round(end(values), 1):g}" for end in (min, max))
    return f"{' to '.join(ends)} s"


def too_few(n: int, what: str = "shuffle", n_tests: int = 1) -> str:
    """Say that there are too few draws for any p-value to reach 0.05.

    Parameters
    ----------
    n : int
    what : str
        What a draw is called.
    n_tests : int
        How many tests the p-value is corrected for.

    Returns
    -------
    str
        It is empty if there are enough.
    """
    needed = round(n_tests / LEVEL) - 1
    if n >= needed:
        return ""
    return (
        f"{counted(n, what + ' is', what + 's are')} too few to reach {LEVEL}, which takes {needed}"
    )


def p_text(p: Any) -> str:
    """Write a p-value as "p = 0.012" or "p < 0.001".

    Parameters
    ----------
    p : float

    Returns
    -------
    str
    """
    return "p < 0.001" if p < 0.00095 else f"p = {p:.3f}"


def score_text(row: Any) -> str:
    return (
        f"{row['balanced_accuracy']:.1%} (95% interval {row['ci_low']:.1%} to {row['ci_high']:.1%})"
    )


def points_text(gap: Iterable[float]) -> str:
    """Write a difference in balanced accuracy in percentage points, with its interval.

    Parameters
    ----------
    gap : iterable of float
        The difference and the ends of its interval, as fractions.

    Returns
    -------
    str
    """
    mean, low, high, *_ = (f"{100 * value:+z.1f}".replace("-", "−") for value in gap)
    return f"{mean} points (95% interval {low} to {high})"


def relevance(cohort: Cohort) -> str:
    """Say whether this cohort can bear on the paper's claims about MCI.

    Parameters
    ----------
    cohort : Cohort

    Returns
    -------
    str
    """
    nothing = "nothing here confirms or refutes the paper"
    if cohort.kind == "simulated":
        return f"This cohort is simulated, not MCI, so {nothing}."
    if cohort.kind == "abide":
        return f"This cohort is autism, not MCI, so {nothing}."
    patients = cohort.included[cohort.included["group"] == "patient"]
    labels = patients.get("label", pd.Series(cohort.group_names[0], patients.index))
    if labels.map(means_mci).all():
        return "The patients are labelled as MCI, like the paper's, but are another sample."
    found = joined(f"{label} ({n})" for label, n in labels.value_counts().items())
    return f"The patients' labels are: {found}. Unless they all have MCI, {nothing}."


def main_range(hodfc: Floats) -> str:
    """Write the 10th to the 90th percentile of pooled HodFC.

    Parameters
    ----------
    hodfc : array of shape (subject, window, window)

    Returns
    -------
    str
    """
    return "{:z.2f} to {:z.2f}".format(*np.percentile(upper_triangle(hodfc), PERCENTILES))


def differing(tests: pd.DataFrame, n_shuffles: int | None = None) -> str:
    """Say in a clause which features differ between the groups.

    Parameters
    ----------
    tests : DataFrame
        The result of `group_table`.
    n_shuffles : int, optional
        Without it, the paper's plain t-tests decide, and not the family-wise p-values.

    Returns
    -------
    str
    """
    if n_shuffles is None:
        p, gap = tests["p_paper"], tests["mean_patients"] - tests["mean_controls"]
    elif few := too_few(n_shuffles):
        return f"there is no verdict: {few}"
    else:
        p, gap = tests["p_familywise"], tests["t"]
    found = tests["feature"][p <= LEVEL].map(feature_label).str.lower()
    sides = {"higher": found[gap > 0], "lower": found[gap < 0]}
    parts = [f"{side} in {joined(names)}" for side, names in sides.items() if len(names)]
    if not parts:
        return "no feature is shown to differ"
    return f"the group {theme.group_names[0]} is {'; and '.join(parts)}"


def group_verdict(tests: pd.DataFrame, n_shuffles: int) -> str:
    """Say which features differ, and how many the paper's plain t-tests would report.

    Parameters
    ----------
    tests : DataFrame
        The result of `group_table`.
    n_shuffles : int

    Returns
    -------
    str
    """
    return (
        f"With family-wise correction, {differing(tests, n_shuffles)}. The paper's plain t-tests "
        f"would report {(tests['p_paper'] <= LEVEL).sum()} of the {len(tests)}."
    )


def accuracy(table: pd.DataFrame, adjustment: Adjustment, learns_from: str) -> str:
    """table: one method's two rows. learns_from: 'labels', 'scans' or ''."""
    nested, paper = table.iloc[0], table.iloc[1]
    text = (
        f"{theme.methods[nested['method']]} has a nested balanced accuracy of {score_text(nested)}."
    )
    if nested["ci_low"] <= 0.5 <= nested["ci_high"]:
        text += " That interval includes chance."
    if adjustment.columns:
        text += (
            f" Unadjusted for {joined(adjustment.columns, 'or')} it is {nested['unadjusted']:.1%}: "
            "adjusting removes a confound, but also any real effect that goes with it."
        )
    ways = [f"the test subjects' {learns_from} taking part in its choices"] if learns_from else []
    ways += ["nothing adjusted for"] if adjustment.terms else []
    ways += ["the classifier's cut left at zero"]
    text += f" As published, with {joined(ways)}, it scores {paper['balanced_accuracy']:.1%}."
    return text
