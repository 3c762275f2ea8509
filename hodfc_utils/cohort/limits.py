"""How large a cohort may be. Each check comes before the work that it guards."""

from hodfc_utils.errors import InputError
from hodfc_utils.memory import shortage

# XCP-D's largest atlas has 1,056 regions.
MOST_REGIONS = 1_100
MOST_SUBJECTS = 10_000


def check_regions(count: int) -> None:
    if count > MOST_REGIONS:
        raise InputError(
            f"The scans have {count:,} regions, and the limit is {MOST_REGIONS:,}. Keep fewer with "
            "regions (such as 1-116), use a coarser atlas, or check orientation."
        )


def check_subjects(count: int) -> None:
    if count > MOST_SUBJECTS:
        raise InputError(
            f"The cohort has {count:,} subjects, and the limit is {MOST_SUBJECTS:,}. "
            "Keep fewer with files, sites or a shorter participants table."
        )


def check_memory(needed_bytes: float, subject: str, remedy: str) -> None:
    if lack := shortage(needed_bytes):
        raise InputError(f"{subject} needs {lack}. {remedy}")


def check_file(needed_bytes: float) -> None:
    check_memory(needed_bytes, "reading it", "Is it one person's region means?")
