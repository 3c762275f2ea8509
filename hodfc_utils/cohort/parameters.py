"""Where the cohort comes from, who is in it, and how it is cleaned."""

from typing import Annotated, Any, Literal, get_args

from pydantic import NonNegativeFloat, field_validator

from hodfc_utils.errors import InputError, did_you_mean
from hodfc_utils.fields import Listed, Names, ParameterModel, as_list, parameter

CleaningStep = Literal["drop", "smooth", "regress", "filter"]
CLEANING_STEPS: tuple[CleaningStep, ...] = get_args(CleaningStep)

HERE = "preprocessing"
BUILT_IN_DATASETS = ("simulated", "abide")
SIMULATION = (
    *("simulated_effect", "simulated_set", "simulated_spread", "simulated_change"),
    "simulation_seed",
)
# Parameters that may hold paths, each with the words that are not paths.
PATH_PARAMETERS: dict[str, tuple[str, ...]] = {
    "dataset": BUILT_IN_DATASETS,
    "atlas": ("aal",),
    "participants": (),
}


class CohortParameters(ParameterModel):
    """Where the cohort comes from, who is in it, and how it is cleaned.

    Parameters
    ----------
    **values
        Those of notebook 01, such as ``dataset`` and ``participants``. ``hodfc params`` lists them.
    """

    dataset: str = parameter(
        "simulated", HERE, "simulated, abide, a folder of scans, or a table of them."
    )
    sites: Names = parameter(["all"], HERE, "The sites to analyse, or all.", min_length=1)
    test_sites: Names = parameter([], HERE, "Sites to hold out of all learning, and to score on.")
    simulated_effect: float = parameter(
        0.9, HERE, "How far simulated controls drift. At 0 the groups do not differ.", ge=0, le=1
    )
    simulated_set: float = parameter(
        0, HERE, "Strength of a signal that six regions share in simulated patients.", ge=0, le=10
    )
    simulated_spread: float = parameter(
        0, HERE, "Further noise, up to twice this. The column score falls with it.", ge=0, le=1
    )
    simulated_change: float = parameter(
        0, HERE, "How far simulated patients drift at a second visit.", ge=0, le=1
    )
    simulation_seed: int = parameter(0, HERE, "Seed of the simulated cohort.", ge=0)
    files: str | None = parameter(None, HERE, "A pattern that picks the scans in the folder.")
    atlas: str | None = parameter(None, HERE, "aal, a label image, or a table of region names.")
    regions: str | None = parameter(
        None, HERE, "The regions to keep: 1-116, or a pattern such as atlas.*"
    )
    orientation: Literal["auto", "regions_in_columns", "regions_in_rows"] = parameter(
        "auto", HERE, "How the time series files are laid out."
    )
    tr: float | None = parameter(None, HERE, "Repetition time, in seconds.", gt=0)
    variable: str | None = parameter(None, HERE, "The variable to read from .mat files.")

    participants: Names | None = parameter(None, HERE, "The participants table, or several.")
    id_column: str | None = parameter(None, HERE, "Its column of ids, if the name is unusual.")
    group_column: str | None = parameter(None, HERE, "Its column of groups.")
    site_column: str | None = parameter(None, HERE, "Its column of sites, or none.")
    age_column: str | None = parameter(None, HERE, "Its column of ages, or none.")
    sex_column: str | None = parameter(None, HERE, "Its column of sexes, or none.")
    motion_column: str | None = parameter(None, HERE, "Its column of mean displacement, or none.")
    family_column: str | None = parameter(None, HERE, "Its column of families, for relatives.")
    tr_column: str | None = parameter(None, HERE, "Its column of TRs, in seconds.")
    session_column: str | None = parameter(None, HERE, "Its column of sessions or visits.")
    patients: Names | None = parameter(None, HERE, "The group labels that mean a patient.")
    controls: Names | None = parameter(None, HERE, "The group labels that mean a control.")
    others: Names = parameter([], HERE, "Labels of further groups, to score and never learn from.")
    session: str | None = parameter(None, HERE, "The session to use, in place of the first.")
    later_sessions: Names = parameter([], HERE, "Further sessions to measure change in, or all.")
    paired: bool = parameter(False, HERE, "Each person has a scan in both groups.")
    exclude: Names = parameter([], HERE, "Ids of people to leave out.")

    clean: Literal["auto"] | list[CleaningStep] = parameter(
        "auto", HERE, "auto, or a list out of drop, smooth, regress and filter."
    )
    drop_volumes: int = parameter(10, HERE, "Volumes dropped from the start of a scan.", ge=0)
    smoothing_fwhm: float = parameter(4, HERE, "Smoothing of images, in mm.", gt=0, le=20)
    global_signal: bool = parameter(True, HERE, "Regress out the global signal.")
    band_hz: Annotated[tuple[NonNegativeFloat, NonNegativeFloat], Listed] = parameter(
        [0.01, 0.1], HERE, "The band that the filter passes, in Hz."
    )
    max_translation_mm: float = parameter(3, HERE, "Exclude anyone who moves further.", gt=0)
    max_rotation_deg: float = parameter(3, HERE, "Exclude anyone who turns further.", gt=0)
    max_mean_fd: float | None = parameter(
        None, HERE, "Exclude anyone with a larger mean framewise displacement, in mm.", gt=0
    )
    min_duration_s: float | None = parameter(
        None,
        HERE,
        "Exclude shorter scans. By default, those that would cost too many windows.",
        ge=0,
    )
    max_duration_s: float | None = parameter(None, HERE, "Cut longer scans down to this.", gt=0)
    max_interpolated: float = parameter(
        0.25, HERE, "Exclude a scan with a larger share of interpolated volumes.", ge=0, le=1
    )
    min_coverage: float = parameter(
        0.8, HERE, "Exclude an image whose brain covers a smaller share of the atlas.", ge=0, le=1
    )
    max_offset_mm: float = parameter(
        9, HERE, "Exclude an image whose brain lies further from the template's.", gt=0
    )

    @field_validator("clean", mode="before")
    @classmethod
    def _steps_in_order(cls, value: Any) -> Any:
        steps = list(as_list(value) or [])
        if steps == ["auto"]:
            return "auto"
        for step in steps:
            if step not in (*CLEANING_STEPS, "none"):
                hint = did_you_mean(str(step), CLEANING_STEPS)
                raise InputError(f"use auto, none, or some of {', '.join(CLEANING_STEPS)}.{hint}")
        return [step for step in CLEANING_STEPS if step in steps]

    @field_validator("band_hz")
    @classmethod
    def _low_then_high(cls, band: tuple[float, float]) -> tuple[float, float]:
        if band[0] >= band[1]:
            raise InputError("give the lower cutoff first, then a higher one")
        return band

    @property
    def wants_every_session(self) -> bool:
        return [name.casefold() for name in self.later_sessions] == ["all"]

    def changed(self, *names: str) -> list[str]:
        """List those of the named parameters that differ from their defaults."""
        defaults = CohortParameters()
        return [name for name in names if getattr(self, name) != getattr(defaults, name)]
