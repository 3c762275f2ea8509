"""The sentences and tables that say who was analysed, and who was not."""

import numpy as np
import pandas as pd
from scipy import stats

from hodfc_utils import __version__
from hodfc_utils.cohort.model import Cohort
from hodfc_utils.plots.shared import theme
from hodfc_utils.report.wording import counted, joined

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
    return totals.rename(columns=sides).reset_index(names="reason")


def sites_table(cohort: Cohort) -> pd.DataFrame:
    people = cohort.included.join(pd.get_dummies(cohort.included["group"]))
    by_site = people.assign(cut=cohort.volumes_cut).groupby(cohort.sites)
    table = by_site.agg(
        site=("site", "first"),
        tr_s=("tr", "first"),
        patients=("patient", "sum"),
        controls=("control", "sum"),
        n_volumes=("n_volumes", "first"),
        cut=("cut", "mean"),
    )
    table["share_cut"] = table["cut"] / (table.pop("cut") + table["n_volumes"])
    return table


def sizes(cohort: Cohort) -> str:
    counts = [(cohort.included["group"] == group).sum() for group in ("patient", "control")]
    pairs = zip(counts, theme.group_names, strict=True)
    return " and ".join(f"{n} in the group {name}" for n, name in pairs)


def held_out(cohort: Cohort) -> str:
    tested = cohort.of("test")
    where = joined(sorted(set(tested.included["site"])))
    return f" The {len(tested)} from {where} were held out, to test on." if tested else ""


def who(cohort: Cohort, kinds: pd.Series) -> str:
    """kinds: why each row of the subjects table that is not included was left out."""
    text = f"{cohort.title}, with {len(cohort.regions)} regions: {sizes(cohort)}.{held_out(cohort)}"
    n_scans = kinds.isin(["another scan of the same person", "not in the table"]).sum()
    if len(kinds) > n_scans:
        people = counted(len(kinds) - n_scans, "other person was", "other people were")
        text += f" {people} left out."
    if n_scans:
        unused = counted(n_scans, "further scan was", "further scans were")
        text += f" {unused} not used: each person has one, and needs a row in the table."
    return text


def cost_of_cutting(cohort: Cohort) -> str:
    cut = cohort.volumes_cut
    if not cut.any():
        return ""
    share = cut.sum() / (cut.sum() + sum(map(len, cohort.series)))
    return (
        f"So that length cannot pass for disease, {np.count_nonzero(cut)} of {len(cut)} scans were "
        f"cut to the shortest of their site, which cost {share:.1%} of all volumes."
    )


def columns_used(cohort: Cohort) -> str:
    roles = {"site": "site", "age": "age", "sex": "sex", "mean_fd": "motion"}
    used = [f'"{cohort.headings[r]}" for {roles[r]}' for r in roles if r in cohort.headings]
    return f"These columns of the participants table served: {joined(used)}." if used else ""


def imbalance(table: pd.DataFrame) -> str:
    """table: from `cohort_table`."""
    uneven = [name.split(" (")[0].lower() for name in table["measure"][table["p"] <= 0.05]]
    if not uneven:
        return ""
    return f"Before any adjustment, the groups differ in {joined(uneven)} (p ≤ 0.05)."


def data_text(cohort: Cohort) -> str:
    made_up = "simulated " if cohort.kind == "simulated" else ""
    trs = joined(f"{tr:g}" for tr in sorted(set(cohort.trs.round(3))))
    text = (
        f"We analysed {made_up}resting-state fMRI (repetition time {trs} s) of {len(cohort)} "
        f"people, {sizes(cohort)}, with hodfc {__version__}, an implementation of graph network "
        "construction for high-order dynamic functional connectivity (GNC-HodFC; Wang et al., "
        "2024)."
    )
    if cohort.kind == "abide":
        text += (
            " The data are from ABIDE I (Di Martino et al., 2014), as preprocessed with C-PAC by "
            "the Preprocessed Connectomes Project (Craddock et al., 2013)."
        )
    return text


def exclusions_text(kinds: pd.Series) -> str:
    counts = joined(f"{n} ({kind})" for kind, n in kinds.value_counts().items())
    return f"We left out {counts}." if len(kinds) else "Nobody was excluded."
