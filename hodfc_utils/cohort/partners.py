"""Scans that need another of the same person: each of a pair, and a later one its first."""

import pandas as pd

from hodfc_utils.cohort.model import LATER

NO_PARTNER = "no scan in the other group"
PARTNER_LEFT_OUT = "their other scan was left out"
TWO_SITES = "scanned at two sites"


def exclude_lone_scans(people: pd.DataFrame, paired: bool) -> None:
    """Give a reason, in place, to each scan that is of no use without one that is gone."""
    ids, stays = people["participant_id"], people["reason"] == ""
    is_later = people["role"] == LATER
    has_first = ids.isin(ids[stays & ~is_later])
    people.loc[stays & is_later & ~has_first, "reason"] = PARTNER_LEFT_OUT
    if paired:
        is_alone = stays & (stays.groupby(ids).transform("sum") < 2)
        people.loc[is_alone, "reason"] = NO_PARTNER
        people.loc[is_alone & ids.duplicated(keep=False), "reason"] = PARTNER_LEFT_OUT
        # A change of scanner within a person could not be told from the change of group.
        staying = people[people["reason"] == ""]
        sites = staying["site"] + " " + staying["tr"].round(2).astype(str)
        has_moved = sites.groupby(staying["participant_id"]).transform("nunique") > 1
        people.loc[staying.index[has_moved], "reason"] = TWO_SITES
