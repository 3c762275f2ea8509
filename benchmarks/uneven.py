"""Groups of unequal size and spread: the cut between them, and the group tests.

    python -m benchmarks.uneven [--cohorts N] [--real]

--real draws people from ABIDE's NYU and UM sites, in place of simulated ones.
"""

import argparse
from functools import partial

import numpy as np
import pandas as pd
from scipy.stats import norm
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from benchmarks.confounded import TR, abide, shared_signal
from hodfc_utils import Split, parallel_map
from hodfc_utils.arrays import Floats, Ints
from hodfc_utils.evaluation import Scorer, connection_tests, group_table, null_t, shuffled_labels
from hodfc_utils.evaluation.cut import Cut
from hodfc_utils.evaluation.folds import make_folds
from hodfc_utils.evaluation.scoring import LEVEL
from hodfc_utils.evaluation.strata import make_design
from hodfc_utils.evaluation.validation import cross_validate, validate
from hodfc_utils.method import Steps, learn_in_fold, low_order_connectivity, prepare, svm
from hodfc_utils.method.classifiers import FromScikitLearn, rotate_to_subjects, unscaled_logistic
from hodfc_utils.method.covariance import log_covariance

# The patients and the controls at each site.
SITES = {"one site": [(15, 45)], "two sites": [(15, 15), (5, 45)]}
# The groups' sizes, the smaller one's SD, and the difference that is planted in one measure.
SPREADS = [(20, 60, 2, 0), (20, 60, 1, 0), (10, 30, 2, 0), (40, 40, 2, 0)]
SPREADS += [(40, 40, 1, 1), (20, 60, 1, 1), (10, 30, 1, 1)]


def draw(rng: np.random.Generator, sizes: list, real: bool) -> tuple[list, Floats, Ints, Ints]:
    """Give the scans, their TRs, the labels and the sites."""
    labels = np.concatenate([np.repeat([1, 0], pair) for pair in sizes])
    sites = np.arange(len(sizes)).repeat(np.sum(sizes, axis=1))
    if not real:
        return shared_signal(rng, labels, 0.7, 60), np.full(len(labels), TR), labels, sites
    cohort, rows = abide(), []
    for name, pair in zip(["UM", "NYU"][-len(sizes) :], sizes, strict=True):
        for label, n in zip((1, 0), pair, strict=True):
            there = (cohort.included["site"] == name) & (cohort.labels == label)
            rows += rng.choice(np.flatnonzero(there), n, replace=False).tolist()
    return [cohort.series[row] for row in rows], cohort.trs[rows], labels, sites


def cut_trial(seed: int, sizes: list, real: bool = False) -> pd.DataFrame:
    """Score each method with its own cut, with the moved one, and by what its AUC allows."""
    series, trs, labels, sites = draw(np.random.default_rng(seed), sizes, real)
    design, losfc = make_design(labels, sites), low_order_connectivity(series, trs, 90, 30)
    folds, cut = make_folds(design, 5, 1, seed, by_site=False), Cut(design, sites, seed)
    scorer, means = Scorer(design, folds), losfc.mean(axis=1)
    static = rotate_to_subjects(np.array(list(map(log_covariance, series))))
    gnc_hodfc = partial(learn_in_fold, prepared=prepare(Steps(), losfc, 0.4))

    def best_ten(split: Split) -> Floats:
        gaps = [means[split.train][split.labels == label].mean(axis=0) for label in (0, 1)]
        return means[:, np.argsort(-np.abs(np.subtract(*gaps)))[:10]]

    methods = {
        "static_fc": (static, unscaled_logistic, cut),
        "losfc": (means, svm, cut),
        "gnc_hodfc": (gnc_hodfc, svm, cut),
        "an estimator": (means, FromScikitLearn(LinearDiscriminantAnalysis()), cut),
        "ten chosen features": (best_ten, svm, cut._replace(relearns=True)),
    }
    decisions = {
        name: [cross_validate(features, labels, folds, model, each) for each in (None, own_cut)]
        for name, (features, model, own_cut) in methods.items()
    }
    added = [validate(gnc_hodfc, labels, folds, svm, each, static)[0][1] for each in (None, cut)]
    rows = {
        name: [*map(scorer.balanced_accuracy, pair), scorer.summary(pair[1])["auc"]]
        for name, pair in (decisions | {"static_fc with gnc_hodfc": added}).items()
    }
    return pd.DataFrame.from_dict(rows, "index", float, ["own cut", "moved cut", "auc"])


def allowed_by(auc: Floats) -> Floats:
    """The best balanced accuracy of two normal distributions of equal spread that have this AUC."""
    return norm.cdf(norm.ppf(auc) / np.sqrt(2))


def spread_trial(seed: int, n_small: int, n_large: int, sd: float, gap: float) -> dict[str, bool]:
    """Test 9 normal measures, and 190. With a gap, only finding that measure counts."""
    rng, labels = np.random.default_rng(seed), np.repeat([1, 0], [n_small, n_large])
    values = rng.normal(0, np.where(labels, sd, 1)[:, None], (len(labels), 190))
    values[:, 0] += gap * labels
    design = make_design(labels)
    shuffles, counted = shuffled_labels(design, 199, seed), slice(1 if gap else None)
    nine = group_table(
        values[:, :9], design, null_t(values[:, :9], shuffles, design), list("123456789")
    )
    every = connection_tests(values, design, shuffles)
    found = {
        "largest of 9": nine["p_familywise"],
        "largest of 190": every.p_familywise,
        "FDR of 190": every.p_fdr,
    }
    return {name: p[counted].min() <= LEVEL for name, p in found.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--cohorts", type=int, default=30, help="for the cut; 10 times for the tests"
    )
    parser.add_argument("--real", action="store_true")
    arguments = parser.parse_args()
    for name, sizes in SITES.items():
        trials = parallel_map(
            cut_trial, range(arguments.cohorts), sizes, arguments.real, label=name
        )
        means = sum(trials) / len(trials)
        print(name, (100 * means.assign(allowed=allowed_by(means["auc"]))).round(1), sep="\n")
    for case in [] if arguments.real else SPREADS:
        found = parallel_map(spread_trial, range(10 * arguments.cohorts), *case, label=str(case))
        print(case, (100 * pd.DataFrame(found).mean()).round(1).to_dict(), flush=True)


if __name__ == "__main__":
    main()
