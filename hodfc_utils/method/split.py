"""One division of the subjects into those to learn from and those to test, and its result."""

from typing import NamedTuple

from hodfc_utils.arrays import Floats, Ints


class Split(NamedTuple):
    """One division of the subjects into those to learn from and those to test.

    It is all that a method is told about a fold. The test subjects' labels are not in it.

    Attributes
    ----------
    repeat, fold : int
        Which repeat of the cross-validation this is, and which fold, counted from 0.
    train, test : arrays of int
        The subjects' rows in the cohort.
    labels : array of shape (training subject,)
        1 for a patient and 0 for a control.
    """

    repeat: int
    fold: int
    train: Ints
    test: Ints
    labels: Ints


class Decisions(NamedTuple):
    """A classifier's values on one split. Above zero means patient."""

    tested: Floats  # (..., test subject)
    left_out: Floats  # (..., training subject), each as if that subject had not been trained on
