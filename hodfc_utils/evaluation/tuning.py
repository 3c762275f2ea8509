"""Choosing among a method's settings: on everyone, as published, or inside a fold.

`candidates` is (subject, candidate, feature), ordered so that ties go to the smaller setting.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

from hodfc_utils.arrays import Bools, Floats, Ints
from hodfc_utils.evaluation.folds import Folds, deal
from hodfc_utils.evaluation.scoring import Scorer
from hodfc_utils.evaluation.strata import Design
from hodfc_utils.method.classifiers import Classifier, with_each
from hodfc_utils.method.fast.svm import kernel_decisions
from hodfc_utils.method.randomness import stream
from hodfc_utils.method.scaling import standardise
from hodfc_utils.method.split import Decisions, Split
from hodfc_utils.method.threshold import best_index
from hodfc_utils.parallel import parallel_map

INNER_FOLDS = 5
CURVE_REPEATS = 50
KERNEL_STEPS = 4


def curve_on_everyone(
    candidates: Floats, design: Design, folds: Folds, classifier: Classifier
) -> Floats:
    """Cross-validate each setting on everyone, as the paper does.

    Parameters
    ----------
    candidates : array of shape (subject, setting, feature)
        The features at each setting of a method.
    design : Design
    folds : Folds
        At most the first 50 repeats are used.
    classifier : callable

    Returns
    -------
    array of shape (setting,)
        The balanced accuracy, without weights.
    """
    first = folds.first(CURVE_REPEATS)
    parts = parallel_map(
        _fold, first.splits(design.labels), candidates, classifier, label="Settings"
    )
    return Scorer(design.plain(), first).balanced_accuracy(first.gather(parts))


def choose_in_fold(
    split: Split, candidates: Floats, design: Design, classifier: Classifier, seed: int
) -> tuple[Floats, int]:
    """Choose a setting by an inner cross-validation of one fold's training subjects.

    Parameters
    ----------
    split : Split
    candidates : array of shape (subject, setting, feature)
        The features at each setting of a method.
    design : Design
    classifier : callable
    seed : int

    Returns
    -------
    features : array of shape (subject, feature)
        Everyone's, at the best setting. Ties go to the first.
    choice : int
        The index of that setting.
    """
    choice, _ = best_in_fold(
        split, lambda inner: _fold(inner, candidates, classifier), design, seed
    )
    return candidates[:, choice], choice


def inner_folds(split: Split, inner_design: Design, seed: int) -> tuple[Folds, list[Split]]:
    """Deal a split's training subjects into folds, whose splits name the cohort's own rows."""
    rng, rows = stream(seed, "inner folds", split.repeat, split.fold), split.train
    folds = Folds(deal(inner_design, INNER_FOLDS, rng)[None])
    splits = folds.splits(split.labels)
    return folds, [s._replace(train=rows[s.train], test=rows[s.test]) for s in splits]


def best_in_fold(
    split: Split, decide: Callable[[Split], Floats], design: Design, seed: int
) -> tuple[int, Floats]:
    """Find the best setting, and the training subjects' out-of-fold decisions under it.

    decide: from a split of the training subjects, (setting, test subject) decision values.
    """
    inner_design = design.of(split.train, split.labels)
    folds, splits = inner_folds(split, inner_design, seed)
    decisions = folds.gather(map(decide, splits))
    best = best_index(Scorer(inner_design, folds).balanced_accuracy(decisions))
    return best, decisions[best, 0]


@dataclass(frozen=True)
class MultiKernelSvm:
    """A classifier: an SVM on a weighted sum of linear kernels, one for each block of the features.

    Parameters
    ----------
    n_blocks : int
        The features are cut into so many blocks of equal size.
    select : callable
        From z-scored (subject, block, feature) values and their labels to the (block, feature) mask
        of those to keep. It is called anew in each of the inner folds that choose the weights.
    design : Design
    seed : int
    """

    n_blocks: int
    select: Callable[[Floats, Ints], Bools]
    design: Design
    seed: int

    def __call__(self, features: Floats, split: Split) -> Floats:
        return self.with_left_out(features, split).tested

    def with_left_out(self, features: Floats, split: Split) -> Decisions:
        """Classify, and take the training subjects' decisions from the inner folds."""
        blocks = features.reshape(len(features), self.n_blocks, -1)
        steps = np.array(list(product(range(KERNEL_STEPS + 1), repeat=self.n_blocks)))
        steps = steps[steps.sum(axis=1) == KERNEL_STEPS]
        # The most even weights come first, and so win ties.
        grid = steps[np.argsort(np.square(steps).sum(axis=1), kind="stable")] / KERNEL_STEPS
        best, left_out = best_in_fold(
            split, lambda inner: self.decide(blocks, inner, grid), self.design, self.seed
        )
        return Decisions(self.decide(blocks, split, grid[[best]])[0], left_out)

    def decide(self, blocks: Floats, split: Split, weights: Floats) -> Floats:
        """Compute the (weighting, test subject) decisions.

        The kernel of a block is the mean product of its kept features.
        """
        scaled = standardise(blocks, split.train)
        kept = self.select(scaled[split.train], split.labels)
        chosen = (scaled[:, block, mask] for block, mask in enumerate(kept))
        kernels = np.array([x @ x.T / max(x.shape[1], 1) for x in chosen])
        return kernel_decisions(np.tensordot(weights, kernels, 1), split).tested


def _fold(split: Split, candidates: Floats, classifier: Classifier) -> Floats:
    return with_each(classifier, candidates, split)
