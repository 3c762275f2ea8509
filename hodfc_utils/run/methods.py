"""A method's results, as a notebook adds them and later ones read them."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from hodfc_utils.arrays import Floats
from hodfc_utils.evaluation.scoring import Decisions

NOTHING = np.empty(0)


class Method(NamedTuple):
    """Decision values are (repeat, subject), out of fold, and positive for a patient."""

    name: str
    title: str
    problem: str  # why it could not run, in which case the arrays are empty
    nested: Floats = NOTHING
    paper: Floats = NOTHING
    with_static: Floats = NOTHING  # of logistic regression on these and static features, if any
    shuffled: Floats = NOTHING  # (shuffle,) nested balanced accuracy, as far as the shuffles went
    new: Floats = NOTHING  # (new person,), from training on the whole cohort
    learned: tuple[Any, ...] = ()  # each (fold, ...). Only the notebook that adds it has these.

    def __repr__(self) -> str:
        return f"<Method {self.name}>"

    def _ipython_display_(self) -> None:
        """Show nothing, since `add_method` has shown its result already."""

    def to_arrays(self) -> dict[str, Any]:
        words = np.bytes_(json.dumps(self[:3]))
        return {"words": words, **dict(zip(self._fields[3:-1], self[3:-1], strict=True))}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> "Method":
        return cls(*json.loads(arrays["words"].item()), *(arrays[n] for n in cls._fields[3:-1]))


class Methods(dict[str, Method]):
    """By name, the one that leads the report first. left_out: why others could not run."""

    left_out: Mapping[str, str] = {}

    @property
    def decisions(self) -> Decisions:
        protocols = ("nested", "paper")
        return {(name, p): getattr(method, p) for name, method in self.items() for p in protocols}
