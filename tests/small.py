"""Small simulated cohorts, quick enough to draw many of."""

from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.confounded import source_of
from hodfc_utils.cohort.parameters import CohortParameters
from hodfc_utils.cohort.prepare import prepare_cohort
from hodfc_utils.cohort.simulated import brain_signal
from hodfc_utils.evaluation.group_tests import group_table, null_t
from hodfc_utils.method.fast.graph_features import COLUMNS as FEATURES
from hodfc_utils.method.gnc_hodfc import learn_in_fold, prepare
from hodfc_utils.method.losfc import low_order_connectivity
from hodfc_utils.method.steps import Steps

TR = 3.0


def scans(seed, drifts, n_regions=16, n_volumes=130, strengths=1.0):
    rng = np.random.default_rng(seed)
    networks = np.eye(4).repeat(n_regions // 4, axis=1)
    pairs = zip(drifts, np.broadcast_to(strengths, len(drifts)), strict=True)
    return [brain_signal(rng, strength * networks, drift, n_volumes) for drift, strength in pairs]


def prepared(series):
    return prepare(Steps(), low_order_connectivity(series, np.full(len(series), TR), 90, 30), 0.4)


def gnc_hodfc(prepared):
    return lambda split: learn_in_fold(split, prepared)


def cohort(labels, extras=None, settings=None, **columns):
    """Noise, with these columns in its participants table."""
    source = source_of(
        labels, np.random.default_rng(0).normal(size=(len(labels), 70, 6)), **columns
    )
    source = replace(source, extras=pd.DataFrame(extras))
    return prepare_cohort(source, CohortParameters(**settings or {}))


def group_tests(features, design, shuffles, names=FEATURES):
    return group_table(features, design, null_t(features, shuffles, design), names)
