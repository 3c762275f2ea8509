"""Who is outside the training cohort: people of the test sites, and new people.

Nothing is learned from them, so each must fit what the training cohort has settled.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from hodfc_utils.cohort.labels import label_key, unknown_sites
from hodfc_utils.cohort.model import NEW, OTHER, ROLES, TEST, TRAINING, Cohort, site_numbers
from hodfc_utils.errors import InputError


def with_roles(people: pd.DataFrame, test_sites: list[str]) -> pd.DataFrame:
    """Add the column `role`, and sort by it. The index still leads to the rows as they were."""
    if unknown := unknown_sites("test_sites", test_sites, people["site"]):
        raise InputError("\n".join(unknown))
    is_tested = people["site"].map(label_key).isin(list(map(label_key, test_sites)))
    if test_sites and (is_tested | (people["reason"] != "") | (people["group"] == OTHER)).all():
        raise InputError("test_sites leaves no site to train on. Name fewer, or add to sites.")
    roles = np.select([people["group"] == OTHER, is_tested], [NEW, TEST], TRAINING)
    people = people.assign(role=roles).sort_values(
        "role", key=lambda column: column.map(ROLES.index), kind="stable"
    )
    if "family" in people:
        trained = people["family"][(people["role"] == TRAINING) & (people["reason"] == "")]
        related = people["family"].isin(set(trained) - {""}) & (people["role"] == TEST)
        people.loc[related & (people["reason"] == ""), "reason"] = "a relative is in training"
    return people


def lengths_to_keep(people: pd.DataFrame) -> pd.Series:
    """Each scan's volumes, once it is cut to the shortest of its site.

    No new person sets that length, and nor does a held-out scan that is shorter than all of the
    training cohort's: it would take its whole site below the number of windows.
    """
    is_training = people["role"] == TRAINING
    is_long = people["duration_s"] >= people["duration_s"][is_training].min()
    setting = people["n_volumes"].where(is_training | (is_long & (people["role"] == TEST)))
    sites = site_numbers(people)
    shortest = setting.groupby(sites).transform("min")
    of_test = people["n_volumes"].where(people["role"] == TEST).groupby(sites).transform("min")
    return people["n_volumes"].clip(upper=shortest.fillna(of_test))


def fit_for_windows(cohort: Cohort, window_s: float, step_s: float) -> Cohort:
    """Without any outsider who cannot fill the training cohort's windows."""
    plan, subjects = cohort.window_plan(window_s, step_s), cohort.subjects.copy()
    rows = subjects.index[subjects["included"]]
    for subject in range(plan.n_training, len(cohort)):
        if not plan.fits[subject]:
            subjects.loc[rows[subject], "reason"] = f"short scan: under {plan.n_windows} windows"
        elif plan.flat(cohort.series[subject], subject).any():
            subjects.loc[rows[subject], "reason"] = "empty regions: flat for a whole window"
    stays = subjects["reason"] == ""
    fitted = cohort.keeping(stays[subjects["included"]].to_numpy())
    return replace(fitted, subjects=subjects.assign(included=stays))
