"""The tables that say who was analysed, and who was not."""

import numpy as np
import pandas as pd
from scipy import stats

from hodfc_utils.cohort.model import LATER, OTHER, Cohort
from hodfc_utils.cohort.partners import PARTNER_LEFT_OUT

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


def p_of_gap(patients: pd.Series, controls: pd.Series, paired: bool) -> float:
    """Compare two groups' values, which may have gaps. In a paired study, both are by person."""
    if paired:
        gaps = pd.Series(patients.to_numpy() - controls.to_numpy()).dropna().round(9)
        return stats.ttest_1samp(gaps, 0).pvalue if gaps.nunique() > 1 else np.nan
    groups = patients.dropna(), controls.dropna()
    if min(map(len, groups)) < 2 or max(values.nunique() for values in groups) < 2:
        return np.nan
    moments = [x for values in groups for x in (values.mean(), values.std(), len(values))]
    return stats.ttest_ind_from_stats(*moments, equal_var=False).pvalue


def cohort_table(people: pd.DataFrame, paired: bool = False) -> pd.DataFrame:
    groups = [people[people["group"] == group] for group in ("patient", "control")]
    rows = [("Scans" if paired else "Subjects", *(str(len(group)) for group in groups), np.nan, 0)]
    for column, (name, digits) in MEASURES.items():
        if column in people and people[column].count():
            cells = (spread(group[column].dropna(), digits) for group in groups)
            p = p_of_gap(groups[0][column], groups[1][column], paired)
            rows.append((name, *cells, p, people[column].isna().sum()))
    sexes = [[(group["sex"] == sex).sum() for sex in ("male", "female")] for group in groups]
    if n_known := np.sum(sexes):
        cells = (f"{male} / {female}" for male, female in sexes)
        p = stats.fisher_exact(sexes).pvalue
        rows.append(("Sex (male / female)", *cells, p, len(people) - n_known))
    return pd.DataFrame(rows, columns=["measure", "patients", "controls", "p", "n_unknown"])


def exclusions_table(everyone: Cohort) -> pd.DataFrame:
    """Count each person once, by the kind of their reason. Only its details can hold an id."""
    rows = everyone.subjects
    rows = rows[~rows["included"] & (rows["role"] != LATER) & (rows["reason"] != PARTNER_LEFT_OUT)]
    rows = rows.drop_duplicates("participant_id")
    sides = {"patient": "patients", "control": "controls", "": "neither"}
    totals = pd.crosstab(rows["reason"].str.split(":").str[0], rows["group"].replace(OTHER, ""))
    totals = totals.reindex(columns=list(sides), fill_value=0).rename(columns=sides)
    return totals.assign(total=totals.sum(axis=1)).reset_index(names="reason")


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
