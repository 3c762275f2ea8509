"""The tables that say who was analysed, and who was not."""

import numpy as np
import pandas as pd
from scipy import stats

from hodfc_utils.cohort.model import Cohort

MEASURES = {  # Each column's name for readers, and its digits.
    "age": ("Age (years)", 1),
    "mean_fd": ("Mean framewise displacement (mm)", 3),
    "duration_s": ("Duration (s), before cutting", 0),
    "coverage": ("Share of the atlas covered", 3),
    "interpolated": ("Share of volumes interpolated", 3),
}


def spread(values: pd.Series, digits: int) -> str:
    numbers = (f"{x:.{digits}f}" for x in values.agg(["mean", "std", "min", "max"]).fillna(0))
    return "{} ± {} ({} to {})".format(*numbers) if len(values) else ""


def welch_p(*groups: pd.Series) -> float:
    if min(map(len, groups)) < 2 or max(values.nunique() for values in groups) < 2:
        return np.nan
    moments = [x for values in groups for x in (values.mean(), values.std(), len(values))]
    return stats.ttest_ind_from_stats(*moments, equal_var=False).pvalue


def cohort_table(people: pd.DataFrame) -> pd.DataFrame:
    groups = [people[people["group"] == group] for group in ("patient", "control")]
    rows = [("Subjects", *(str(len(group)) for group in groups), np.nan, 0)]
    for column, (name, digits) in MEASURES.items():
        if column in people and people[column].count():
            known = [group[column].dropna() for group in groups]
            cells = (spread(values, digits) for values in known)
            rows.append((name, *cells, welch_p(*known), people[column].isna().sum()))
    sexes = [[(group["sex"] == sex).sum() for sex in ("male", "female")] for group in groups]
    if n_known := np.sum(sexes):
        cells = (f"{male} / {female}" for male, female in sexes)
        p = stats.fisher_exact(sexes).pvalue
        rows.append(("Sex (male / female)", *cells, p, len(people) - n_known))
    return pd.DataFrame(rows, columns=["measure", "patients", "controls", "p", "n_unknown"])


def reasons_of(everyone: Cohort) -> pd.Series:
    """Give the kind of reason for each row that is left out. Only the details can hold an id."""
    return everyone.subjects["reason"][~everyone.subjects["included"]].str.split(":").str[0]


def exclusions_table(everyone: Cohort) -> pd.DataFrame:
    kinds, sides = (
        reasons_of(everyone),
        {"patient": "patients", "control": "controls", "": "neither"},
    )
    totals = pd.crosstab(kinds, everyone.subjects["group"][kinds.index].replace("other", ""))
    totals = totals.reindex(columns=list(sides), fill_value=0)
    return totals.rename(columns=sides).assign(total=totals.sum(axis=1)).reset_index(names="reason")


def sites_table(cohort: Cohort) -> pd.DataFrame:
    people = cohort.included.join(pd.get_dummies(cohort.included["group"]))
    by_site = people.assign(cut=cohort.volumes_cut, is_cut=cohort.volumes_cut > 0).groupby(
        cohort.sites
    )
    table = by_site.agg(
        site=("site", "first"),
        role=("role", "first"),
        tr_s=("tr", "first"),
        patients=("patient", "sum"),
        controls=("control", "sum"),
        n_volumes=("n_volumes", "first"),
        n_cut=("is_cut", "sum"),
        cut=("cut", "mean"),
    )
    table["share_cut"] = table["cut"] / (table.pop("cut") + table["n_volumes"])
    return table
