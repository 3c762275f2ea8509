"""A step that knows the method, the covariates and the folds, so that no notebook rebuilds them."""

from collections.abc import Callable, Sequence
from functools import cached_property
from types import SimpleNamespace
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from hodfc_utils.arrays import Floats
from hodfc_utils.cache import Cache, can_be_kept
from hodfc_utils.cohort.covariates import Adjustment, adjustment_for
from hodfc_utils.cohort.fine_windows import FineWindows
from hodfc_utils.cohort.model import TEST, TRAINING, Cohort
from hodfc_utils.errors import InputError
from hodfc_utils.evaluation.chance import Shuffling
from hodfc_utils.evaluation.cut import Cut
from hodfc_utils.evaluation.folds import Folds, held_out
from hodfc_utils.evaluation.group_tests import group_table, null_t
from hodfc_utils.evaluation.scoring import Scorer
from hodfc_utils.evaluation.strata import Design, shuffled_labels
from hodfc_utils.method.classifiers import Classifier, rotate_to_subjects
from hodfc_utils.method.covariance import log_covariance
from hodfc_utils.method.gnc_hodfc import Prepared, prepare
from hodfc_utils.method.steps import Steps
from hodfc_utils.method.subjects import for_each_scan
from hodfc_utils.method.windows import WindowPlan
from hodfc_utils.plots.shared import theme
from hodfc_utils.run.bypass import check_results
from hodfc_utils.run.checks import folds_of
from hodfc_utils.run.classifier import as_classifier
from hodfc_utils.run.cohort_step import CohortStep
from hodfc_utils.run.method_steps import Defined, load_steps
from hodfc_utils.run.parameters import LOOKS
from hodfc_utils.run.session import session
from hodfc_utils.run.status import Status
from hodfc_utils.run.step_cells import STEP_NOTEBOOKS


class SentRun(SimpleNamespace):
    """What a function that is sent to other cores can see of `run`."""

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        raise InputError(
            f"A function that runs on other cores cannot use run.{name}. "
            "Put that in a variable first."
        )


class Analysis(CohortStep):
    """The part of `Run` that knows the method's steps, the covariates and the folds."""

    def __reduce__(self) -> Any:
        """Give the small form of `run` that is hashed for the cache, and is sent to workers."""
        return SentRun, (), vars(self._as_sent())

    @cached_property
    def window_plan(self) -> WindowPlan:
        """Everyone's sliding windows, as the parameters of notebook 02 set them."""
        chosen = self.parameters
        return self.cohort.window_plan(chosen.window_s, chosen.step_s, chosen.window_shape)

    @property
    def windows(self) -> pd.DataFrame:
        """A row for each TR, with the windows as they come out in whole volumes."""
        return self.window_plan.table()

    @property
    def steps(self) -> Steps:
        """The method's steps, as the saved notebooks up to this one define them."""
        return self._load_steps().steps

    @cached_property
    def prepared(self) -> Prepared:
        """All of GNC-HodFC that needs no labels, for `learn`."""
        fraction, ends = self.parameters.feature_fraction, self.parameters.threshold_range
        return prepare(self.steps, self.load("losfc"), fraction, ends)

    @cached_property
    def static(self) -> Floats:
        """The whole scan's log-covariance, as (subject, column), rotated into few columns."""
        return self.cached(_static, self.cohort.series, len(self.cohort.of(TRAINING)))

    @cached_property
    def adjustment(self) -> Adjustment:
        """What the training cohort's results are adjusted for."""
        return self._adjusted(self.cohort.of(TRAINING))

    @property
    def design(self) -> Design:
        """The labels, sites, covariates and strata of the training cohort."""
        return self.adjustment.design

    @cached_property
    def scored(self) -> Adjustment:
        """The `adjustment` of those who are scored: the test sites' people, if there are any."""
        tested = self.cohort.of(TEST)
        return self._adjusted(tested) if tested else self.adjustment

    @cached_property
    def folds(self) -> Folds:
        """The folds within the training cohort."""
        return folds_of(self.design, self.parameters)

    @cached_property
    def scorer(self) -> Scorer:
        """The folds and weights that every method is scored with."""
        n_tested = len(self.cohort.of(TEST))
        folds = held_out(len(self.design.labels), n_tested) if n_tested else self.folds
        return Scorer(self.scored.design, folds)

    @cached_property
    def shuffling(self) -> Shuffling:
        """The shuffled labels that every method is compared with."""
        scorer, seed, shuffles = self.scorer, self.parameters.seed, self.load("shuffles")
        if scorer.folds.n_training:
            shuffles = shuffled_labels(scorer.design, len(shuffles), seed)
        return Shuffling(scorer.design, scorer.folds, shuffles, seed, self.cut)

    @cached_property
    def cut(self) -> Cut:
        """What moves a classifier's cut to midway between the groups, for `cross_validate`."""
        return Cut(self.design, self.cohort.sites, self.parameters.seed)

    @cached_property
    def classifier(self) -> Classifier:
        """The run's classifier: from features and a `Split` to the test subjects' decisions."""
        return as_classifier(self.parameters.classifier)

    def fine_windows(self, step_s: float) -> FineWindows:
        """Cut the scans into windows of the run's length and shape, one every `step_s` seconds."""
        length_s, shape = self.parameters.window_s, self.parameters.window_shape
        return FineWindows(self.cohort.series, self.cohort.window_plan(length_s, step_s, shape))

    def show_steps(self) -> None:
        """Say, for each step that this notebook defines, whether it is the paper's or edited."""
        defined = self._load_steps()
        for name in (name for name, home in STEP_NOTEBOOKS.items() if home == self._number):
            if name in defined.edited:
                self.note(f"{name} has been edited. Your version runs in every fold and shuffle.")
            else:
                self.note(f"{name} is the paper's, so the package's faster version runs for it.")
        self.note(defined.advice())

    def cached(self, function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        """Call a function, or read what the same code returned for the same arguments before.

        Only an array, or a tuple of arrays, can be remembered.
        """
        self._folder.create()
        result = Cache(self._folder.path / "cache")(function, *args, **kwargs)
        if not can_be_kept(function, result):
            self.note("This is computed every time: only an array, or a tuple of them, is cached.")
        return result

    def group_tests(self, features: Floats, names: Sequence[str]) -> pd.DataFrame:
        """Test features between the groups, with the run's covariates and shuffles.

        Parameters
        ----------
        features : array of shape (subject, feature)
            They must have been made without the labels, since the shuffles do not make them anew.
        names : list of str

        Returns
        -------
        DataFrame
            The result of `group_table`.
        """
        shuffled_t = self.cached(null_t, features, self.load("shuffles"), self.design)
        return group_table(features, self.design, shuffled_t, list(names))

    def save_by_subject(self, name: str, columns: pd.DataFrame) -> None:
        """Keep a CSV file with a row for each patient and control, led by their id and group."""
        people = self.cohort.of(TRAINING, TEST).included[["participant_id", "group"]]
        self.save_csv(name, people.join(columns, how="inner"))

    def _as_sent(self) -> SentRun:
        status = self._status()
        earlier = {n: record for n, record in status.current().items() if n < self._number}
        names = {name for r in (*earlier.values(), self._record) for name in r.parameters}
        parameters = {name: self._choice(name) for name in sorted(names - set(LOOKS))}
        # On this core the function can read any earlier result, so its hash must cover them all:
        # both as they were when first read, and as they are now.
        hashes: dict[str, Any] = dict(self._record.earlier_steps)
        for number, record in earlier.items():
            for file in record.written:
                if file.endswith((".npy", ".npz", ".csv")):
                    self._earlier_file(status, number, file)
                    hashes[file] = self._record.read[number][file], record.written[file]
        return SentRun(cohort=self.cohort, parameters=SimpleNamespace(**parameters), _hashes=hashes)

    def _adjusted(self, cohort: Cohort) -> Adjustment:
        """Find the adjustment. In an older run, it must be that of the run's other methods."""
        status = self._status()
        number = status.owner_of("covariates") or self._number
        is_older = number < self._number and not status.steps[number].notebook
        return adjustment_for(cohort, self.parameters.covariates, is_older)

    def _load_steps(self) -> Defined:
        session.check_steps(self._reread())
        status = self._status()
        for number in sorted({n for n in STEP_NOTEBOOKS.values() if n < self._number}):
            if status.problem(number):
                self._refuse(status, "the method's steps")
            self._record.read.setdefault(number, {})
        defined = load_steps(self._project.own, self._number)
        theme.label_steps(defined.edited)
        return defined

    def _check_finished(self) -> None:
        super()._check_finished()
        if self._number in STEP_NOTEBOOKS.values():
            edited = self._load_steps().edited
            self._record.edited_steps = {
                name: step for name, step in edited.items() if STEP_NOTEBOOKS[name] == self._number
            }
            check_results(self, self._number, self._arrays)

    def _check_copies(self, status: Status) -> None:
        """Refuse a run's copy of a notebook whose steps differ from the project's.

        A run's folder may come from someone else, so no step is ever executed from it.
        """
        for number, copy in self._project.copies.items():
            original, record = self._project.own.get(number), status.steps.get(number)
            is_used = number == self._number or (record and record.notebook == copy.hash)
            is_checked = is_used and number <= self._number
            if original and is_checked and copy.step_cells != original.step_cells:
                raise InputError(
                    f"The steps in {copy.path} differ from those in {original.path}, and "
                    "hodfc executes only the project's. Put the steps that you want there."
                )


def _static(series: list[Floats], n_training: int) -> Floats:
    return rotate_to_subjects(for_each_scan(log_covariance, series), np.arange(n_training))
