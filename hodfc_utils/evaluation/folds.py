"""Cross-validation folds, the same for every method."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from hodfc_utils.arrays import Floats, Ints
from hodfc_utils.evaluation.strata import Design
from hodfc_utils.method.randomness import stream
from hodfc_utils.method.split import Split


class Folds(NamedTuple):
    """assignment: (repeat, subject), the fold in which each subject is tested.

    n_training: with test sites, how many people come before those subjects, and only ever train.
    """

    assignment: Ints
    by_site: bool = False
    n_training: int = 0

    @property
    def tested(self) -> Ints:
        """The cohort's rows that get a decision."""
        return self.n_training + np.arange(self.assignment.shape[1])

    def first(self, n_repeats: int) -> "Folds":
        return self._replace(assignment=self.assignment[:n_repeats])

    def among(self, rows: Ints) -> "Folds":
        """Give the same folds for a cohort of only these rows."""
        tested = rows[rows >= self.n_training] - self.n_training
        return Folds(self.assignment[:, tested], self.by_site, len(rows) - len(tested))

    def splits(self, labels: Ints) -> Iterator[Split]:
        """Yield each fold of each repeat, with the labels of its training subjects."""
        if self.n_training:
            yield Split(0, 0, np.arange(self.n_training), self.tested, labels[: self.n_training])
            return
        for repeat, assignment in enumerate(self.assignment):
            for fold in np.unique(assignment).tolist():
                train, test = np.flatnonzero(assignment != fold), np.flatnonzero(assignment == fold)
                yield Split(repeat, fold, train, test, labels[train])

    def gather(self, parts: Iterable[Floats]) -> Floats:
        """Join each split's (..., test subject) values into one (..., repeat, subject) array."""
        in_fold_order = np.concatenate(list(parts), axis=-1)
        values = np.empty(in_fold_order.shape)
        repeat = np.arange(len(self.assignment)).repeat(self.assignment.shape[1])
        values[..., np.lexsort((self.assignment.ravel(), repeat))] = in_fold_order
        return values.reshape(*values.shape[:-1], *self.assignment.shape)


def held_out(n_training: int, n_tested: int) -> Folds:
    return Folds(np.zeros((1, n_tested), dtype=int), n_training=n_training)


def make_folds(design: Design, n_folds: int, n_repeats: int, seed: int, by_site: bool) -> Folds:
    """Make repeated stratified folds, or hold out each site once."""
    if by_site:
        return Folds(design.sites[None], by_site=True)
    streams = (stream(seed, "folds", repeat) for repeat in range(n_repeats))
    return Folds(np.stack([deal(design, n_folds, rng) for rng in streams]))


def deal(design: Design, n_folds: int, rng: np.random.Generator) -> Ints:
    """Give each subject a fold, as if dealing cards that are sorted by group and then stratum.

    Folds then differ by at most one subject in size, in each group, and in each stratum's group.
    Those who must stay together come afterwards, and go to the fold that most lacks their groups.
    """
    labels, units = design.labels, _units(design, n_folds)
    stratum_order = rng.permutation(design.strata.max() + 1)[design.strata]
    deck = np.lexsort((rng.random(len(labels)), stratum_order, labels))
    deck = deck[np.bincount(units)[units[deck]] == 1]
    folds = np.empty(len(labels), dtype=np.int64)
    folds[deck] = np.arange(len(deck)) % n_folds
    held = np.bincount(2 * folds[deck] + labels[deck], minlength=2 * n_folds).reshape(-1, 2)
    for unit in rng.permutation(np.flatnonzero(np.bincount(units) > 1)):
        counts = np.bincount(labels[units == unit], minlength=2)
        folds[units == unit] = fold = np.lexsort((held.sum(axis=1), held @ counts))[0]
        held[fold] += counts
    return folds


def _units(design: Design, n_folds: int) -> Ints:
    """Give one number to those who must share a fold: relatives, and the people of a small site.

    Holding out a small site's patient tilts the rest of it towards controls, so a classifier that
    recognises the scanner would be wrong more often than chance.
    """
    labels, sites, units = design.labels, design.sites, design.families.copy()
    counts = np.bincount(2 * sites + labels, minlength=2 * sites.max() + 2).reshape(-1, 2)
    fits_a_fold = (counts <= counts.sum(axis=0) / n_folds).all(axis=1)
    for site in np.flatnonzero(fits_a_fold & (counts.sum(axis=1) < 2 * n_folds)):
        units[np.isin(units, units[sites == site])] = units[sites == site][0]
    return units
