"""The parameter `classifier`: a name, or a scikit-learn estimator on its way to the notebooks.

An estimator can only travel as a pickle, which runs code when read. So it waits in the user's
private folder, never in the run's, and the parameter holds its description and hash.
"""

import re
from pathlib import Path
from typing import Any

import cloudpickle

from hodfc_utils.errors import InputError, did_you_mean
from hodfc_utils.hashing import value_hash
from hodfc_utils.method.classifiers import CLASSIFIERS, DESCRIPTIONS, Classifier, FromScikitLearn
from hodfc_utils.parallel import sending_users_code
from hodfc_utils.storage import atomic_write, private_folder

HANDED_OVER = re.compile(r"(.+) \[([0-9a-f]{16})\]")


def as_text(given: Any) -> str:
    """Describe a classifier as `run.json` records it."""
    if isinstance(given, str):
        if given in CLASSIFIERS or HANDED_OVER.fullmatch(given):
            return given
        raise InputError(
            f"use {', '.join(CLASSIFIERS)} or, from Python, a scikit-learn estimator."
            f"{did_you_mean(given, CLASSIFIERS)}"
        )
    estimator = _unfitted(given)
    key = value_hash(estimator)[:16]
    with sending_users_code(), atomic_write(_file(key)) as stream:
        cloudpickle.dump(estimator, stream)
    return f"{_one_line(estimator)} [{key}]"


def as_classifier(given: Any) -> Classifier:
    """Make a classifier from a name, an estimator, or a function of features and a split."""
    if not isinstance(given, str):
        is_function = callable(given) and not hasattr(given, "fit")
        return given if is_function else FromScikitLearn(_unfitted(given))
    if not (handed := HANDED_OVER.fullmatch(as_text(given))):
        return CLASSIFIERS[given]
    if not _file(handed[2]).is_file():
        raise InputError(
            f"The classifier {handed[1]} was given from Python, and a run does not keep it. "
            "Give it as classifier again."
        )
    return FromScikitLearn(cloudpickle.loads(_file(handed[2]).read_bytes()))


def described(classifier: Classifier) -> str:
    """Describe a classifier for the methods text."""
    if isinstance(classifier, FromScikitLearn):
        return f"scikit-learn's {_one_line(classifier.estimator)}"
    return DESCRIPTIONS[classifier] if classifier in CLASSIFIERS.values() else "its own classifier"


def _unfitted(estimator: Any) -> Any:
    from sklearn.base import clone

    if isinstance(estimator, type) or not all(
        hasattr(estimator, n) for n in ("fit", "predict", "get_params")
    ):
        raise InputError("give a classifier's name, or a scikit-learn estimator such as SVC().")
    return clone(estimator)


def _one_line(estimator: Any) -> str:
    return re.sub(r" at 0x\w+", "", " ".join(repr(estimator).split()))


def _file(key: str) -> Path:
    return private_folder() / f"classifier-{key}.pkl"
