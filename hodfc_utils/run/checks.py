"""Whether a cohort can go through a step with the given parameters, asked before any work."""

import math
from collections.abc import Callable, Iterable
from itertools import product
from typing import Any

import numpy as np

from hodfc_utils.cohort.covariates import adjustment_for, scores_of, size_problem
from hodfc_utils.cohort.labels import label_key
from hodfc_utils.cohort.model import TEST, TRAINING, Cohort
from hodfc_utils.cohort.roles import fit_for_windows
from hodfc_utils.errors import InputError, did_you_mean, listed
from hodfc_utils.evaluation.folds import Folds, make_folds
from hodfc_utils.evaluation.group_tests import GroupModel
from hodfc_utils.evaluation.strata import Design, scoring_weights
from hodfc_utils.method.stationarity import fraction_problem
from hodfc_utils.parallel import limit_cores

# The Relief score compares each subject with others of the same group.
FEWEST_TO_LEARN_FROM = 2


def check_step(names: Iterable[str], cohort: Cohort, parameters: Any) -> None:
    """Make the checks that go with these parameters. `parameters` has each as an attribute."""
    training = cohort.of(TRAINING)
    for name, check in CHECKS.items():
        if name in names:
            check(training, parameters)
    if {"window_s", "n_permutations", "n_folds", "n_surrogates"} & set(names):
        _check_memory(cohort, [(parameters.window_s, parameters.step_s)], "step_s")
    if "sensitivity_steps_s" in names:
        lengths = (parameters.window_s, *parameters.sensitivity_windows_s)
        steps = (parameters.step_s, *parameters.sensitivity_steps_s)
        _check_memory(cohort.of(TRAINING, TEST), product(lengths, steps), "sensitivity_steps_s")
    if "group_order" in names:
        _check_group_order(cohort, parameters)
    if TEST in set(cohort.subjects["role"]):
        _check_test_sites(names, cohort, parameters)


def folds_of(design: Design, parameters: Any) -> Folds:
    by_site = parameters.cv == "site"
    return make_folds(design, parameters.n_folds, parameters.n_repeats, parameters.seed, by_site)


def _check_windows(cohort: Cohort, parameters: Any) -> None:
    plan = cohort.window_plan(parameters.window_s, parameters.step_s)
    if problem := plan.problem():
        raise InputError(problem)
    ids, names = cohort.included["participant_id"], cohort.regions["name"]
    if flat := [f"{names[r]} in {ids[s]}" for s, r in plan.flat_regions(cohort.series)]:
        raise InputError(
            f"A region that is flat for a whole window has no correlation: {listed(flat)}. "
            "Leave out those people with exclude, or those regions with regions."
        )


def _check_memory(cohort: Cohort, windows_s: Iterable[tuple[float, float]], setting: str) -> None:
    """Limit the cores, or stop, for the most windows that any of these lengths and steps gives."""
    plans, n_regions = (cohort.window_plan(*pair) for pair in windows_s), len(cohort.regions)
    n_windows = max((plan.n_windows for plan in plans if not plan.problem()), default=0)
    # LosFC is held by the notebook, shared with the workers, and made anew in each for surrogates.
    # The sorted pairs of windows take a few copies in each process too.
    losfc, pairs = n_windows * math.comb(n_regions, 2), 6 * n_windows**2
    if lack := limit_cores(
        8 * len(cohort) * (2 * losfc + pairs), 8 * len(cohort) * (losfc + pairs)
    ):
        raise InputError(
            f"{len(cohort)} subjects, {n_regions} regions and {n_windows} windows need {lack}. "
            f"Close other programs, use fewer regions, or raise {setting}."
        )


def _check_selection(cohort: Cohort, parameters: Any) -> None:
    if problem := fraction_problem(math.comb(len(cohort.regions), 2), parameters.feature_fraction):
        raise InputError(problem)
    if np.bincount(cohort.labels).min() < FEWEST_TO_LEARN_FROM:
        raise InputError(f"A group of one is too small to learn from ({cohort}). Add subjects.")


def _check_strata(cohort: Cohort, parameters: Any) -> None:
    adjustment = adjustment_for(cohort, parameters.covariates)
    if problem := size_problem(cohort, adjustment):
        raise InputError(problem)
    if cohort.paired and GroupModel(adjustment.design).information(cohort.labels) < 1e-6:
        raise InputError(
            f"{listed(adjustment.columns)} changes by the same amount in every pair, so group "
            "cannot be told from it. Take it out of covariates."
        )
    if GroupModel(adjustment.design).degrees_of_freedom < 2:
        raise InputError(
            f"There are too few people for so many terms ({listed(adjustment.terms)}). "
            "Drop a covariate."
        )


def _check_folds(cohort: Cohort, parameters: Any) -> None:
    design = adjustment_for(cohort, parameters.covariates).design
    smallest = int(np.bincount(design.labels).min())
    if parameters.cv == "site":
        if len(np.unique(design.sites[scoring_weights(design) > 0])) < 2:
            raise InputError(
                "cv: site needs two sites or more that each have both groups. Use cv: stratified."
            )
    elif smallest < parameters.n_folds:
        raise InputError(
            f"A group of {smallest} is too small for {parameters.n_folds} folds ({cohort}). "
            "Lower n_folds, or add subjects."
        )
    folds = folds_of(design, parameters)
    if not folds.by_site and min(len(set(row)) for row in folds.assignment) < parameters.n_folds:
        raise InputError(
            f"The families are too few for {parameters.n_folds} folds. Check family_column."
        )
    for split in folds.splits(design.labels):
        if np.bincount(split.labels, minlength=2).min() < FEWEST_TO_LEARN_FROM:
            raise InputError(
                f"A group of {smallest} is too small for these folds: one would have under "
                f"{FEWEST_TO_LEARN_FROM} of it to train on. Add subjects, or change n_folds or cv."
            )


def _check_test_sites(names: Iterable[str], cohort: Cohort, parameters: Any) -> None:
    if "window_s" in names:
        cohort = fit_for_windows(cohort, parameters.window_s, parameters.step_s)
    tested = cohort.of(TEST)
    if len(set(tested.labels)) < 2:
        why = (
            tested.subjects["reason"].str.split(":").str[0].value_counts().drop("", errors="ignore")
        )
        short = tested.subjects["duration_s"][tested.subjects["reason"].str.startswith("short")]
        raise InputError(
            "test_sites must keep both patients and controls (excluded there: "
            f"{listed(f'{n} for {kind}' for kind, n in why.items()) or 'nobody'}). "
            + (
                f"To train on scans as short as theirs, set max_duration_s to {short.median():g}."
                if len(short)
                else "Name other sites."
            )
        )
    if "covariates" in names:
        design = adjustment_for(tested, parameters.covariates).design
        if not scoring_weights(design).any() or GroupModel(design).degrees_of_freedom < 1:
            raise InputError(
                "At the test sites, nobody is alike in site and covariates to someone of the other "
                "group. Name more sites, or fewer covariates."
            )
    if "scores" in names:
        scores_of(tested, parameters.scores)


def _check_group_order(cohort: Cohort, parameters: Any) -> None:
    order, people = parameters.group_order, cohort.included
    labels = [*people.get("label", []), *(parameters.group_names or cohort.group_names)]
    known = {label_key(label): label for label in labels if label}
    for name in order:
        if label_key(name) not in known:
            raise InputError(
                f"group_order names {name!r}, but the groups of this run are "
                f"{listed(known.values(), 20)}.{did_you_mean(name, known.values())} A further "
                "group must also be named in others."
            )
    if order and not 3 <= len(order) == len(set(map(label_key, order))):
        raise InputError("group_order needs three groups or more, each named once.")


def _check_names(cohort: Cohort, parameters: Any) -> None:
    if cohort.kind == "simulated" and "MCI" in str(parameters.group_names).upper():
        raise InputError("Simulated subjects do not have MCI. Choose other group_names.")


CHECKS: dict[str, Callable[[Cohort, Any], Any]] = {
    "group_names": _check_names,
    "window_s": _check_windows,
    "feature_fraction": _check_selection,
    "covariates": _check_strata,
    "n_folds": _check_folds,
    "scores": lambda cohort, parameters: scores_of(cohort, parameters.scores),
}
