"""The message for a cohort that the exclusions have emptied."""

from collections import Counter

from hodfc_utils.cohort.partners import NO_PARTNER, PARTNER_LEFT_OUT, TWO_SITES
from hodfc_utils.cohort.scan_table import ANOTHER_SCAN, NO_SESSION, NOT_IN_SPACE, NOT_LISTED
from hodfc_utils.errors import InputError, listed

ADVICE = {
    NOT_IN_SPACE: "Normalise the images to MNI space, or give an atlas in theirs.",
    "motion": "Check the motion files, max_translation_mm, max_rotation_deg and max_mean_fd.",
    "short scan": "Check tr, drop_volumes, min_duration_s and max_duration_s.",
    "interpolated volumes": "Check max_interpolated.",
    "empty regions": "Check regions, orientation and the atlas.",
    "same scan under two ids": "Check that each id has a scan of its own.",
    "on request": "Check exclude, and the column used in the table of scans.",
    "no scan": "Check that the table's ids are those of the files.",
    NOT_LISTED: "Check that the table's ids are those of the files.",
    NO_SESSION: "Check session.",
    NO_PARTNER: "With paired, the same id needs a scan in each of the two groups.",
    PARTNER_LEFT_OUT: "With paired, a person needs both scans.",
    TWO_SITES: "With paired, a person's two scans need the same site and TR.",
    "other site": "Check sites.",
}


def nobody_left(who: str, reasons: list[str]) -> InputError:
    """Make the error for a group that has lost everyone.

    `reasons` says why each was excluded, as 'kind' or 'kind: details'.
    """
    reasons = [reason for reason in reasons if reason and not reason.startswith(ANOTHER_SCAN)]
    kinds = Counter(reason.partition(":")[0] for reason in reasons).most_common()
    counts = listed(f"{count} for {kind}" for kind, count in kinds) or "nobody"
    details = [reason.partition(": ")[2] for reason in reasons if reason.startswith(kinds[0][0])]
    example = f" For example: {details[0]}." if details and details[0] else ""
    advice = [ADVICE.get(kind, "Check the group labels.") for kind, _ in kinds[:3]]
    return InputError(
        f"{who} is left to analyse (excluded: {counts}).{example} "
        + " ".join(dict.fromkeys(advice or ["Check the group labels and test_sites."]))
    )
