"""Who is outside the training cohort: people of the test sites, new people and later scans.

Nothing is learned from them, so each must fit what the training cohort has settled.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from hodfc_utils.cohort.labels import label_key, unknown_sites
from hodfc_utils.cohort.model import (
    LATER,
    NEW,
    OTHER,
    ROLES,
    TEST,
    TRAINING,
    Cohort,
    family_numbers,
    site_numbers,
)
from hodfc_utils.cohort.partners import exclude_lone_scans
from hodfc_utils.errors import InputError

# The reasons that depend on the windows, and so are only known from notebook 02 on.
CANNOT_FILL, FLAT = "short scan: it cannot fill the windows", "empty regions: flat in a window"


def with_roles(people: pd.DataFrame, test_sites: list[str]) -> pd.DataFrame:
    """Fill in the column `role`, and sort by it. The index still leads to the rows as they were."""
    if unknown := unknown_sites("test_sites", test_sites, people["site"]):
        raise InputError("\n".join(unknown))
    is_tested = people["site"].map(label_key).isin(list(map(label_key, test_sites)))
    is_later, is_new = people["role"] == LATER, people["group"] == OTHER
    if test_sites and (is_tested | (people["reason"] != "") | is_new | is_later).all():
        raise InputError("test_sites leaves no site to train on. Name fewer, or add to sites.")
    roles = np.select([is_later, is_new, is_tested], [LATER, NEW, TEST], TRAINING)
    return people.assign(role=roles).sort_values(
        "role", key=lambda column: column.map(ROLES.index), kind="stable"
    )


def join_families(people: pd.DataFrame, role: str) -> None:
    """Make one family of this role's scans that resemble each other, in place.

    An outsider who is related to someone in training is left out, since a classifier would
    recognise them. No outsider changes the families of an earlier role.
    """
    staying = people[(people["reason"] == "") & people["role"].isin([TRAINING, role])]
    ids = staying["scan_id"]
    row_of = pd.Series(np.arange(len(ids)), ids)
    families = family_numbers(staying)
    partners = staying["resembles"].map(row_of).where(staying["role"] == role)
    for row, partner in enumerate(partners):
        if not np.isnan(partner):
            families[families == families[row]] = families[int(partner)]
    has_role = (staying["role"] == role).to_numpy()
    is_related = has_role & np.isin(families, families[~has_role])
    people.loc[staying.index[is_related], "reason"] = "a relative is in training"
    if partners.notna().any():
        names = people.get("family", pd.Series("", people.index)).copy()
        for family in np.unique(families[partners.notna() & ~is_related]):
            rows = staying.index[families == family]
            given = [name for name in names[rows] if name]
            names[rows] = given[0] if given else f"like {ids[rows[0]]}"
        people["family"] = names


def lengths_to_keep(people: pd.DataFrame) -> pd.Series:
    """Count each scan's volumes, once it is cut to the shortest of its site.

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
    """Leave out anyone outside the training cohort who cannot fill its windows."""
    plan, subjects = cohort.window_plan(window_s, step_s), cohort.subjects.copy()
    rows = subjects.index[subjects["included"]]
    for subject in range(plan.n_training, len(cohort)):
        if not plan.fits[subject]:
            subjects.loc[rows[subject], "reason"] = CANNOT_FILL
        elif plan.flat(cohort.series[subject], subject).any():
            subjects.loc[rows[subject], "reason"] = FLAT
    exclude_lone_scans(subjects, cohort.paired)
    stays = subjects["reason"] == ""
    fitted = cohort.keeping(stays[subjects["included"]].to_numpy())
    return replace(fitted, subjects=subjects.assign(included=stays))
