"""From parameters to a cohort."""

from hodfc_utils.cache import Cache
from hodfc_utils.cohort.built_in import with_regions
from hodfc_utils.cohort.model import Cohort, Source
from hodfc_utils.cohort.parameters import CohortParameters
from hodfc_utils.cohort.prepare import prepare_cohort
from hodfc_utils.errors import InputError


def read_source(parameters: CohortParameters, cache: Cache | None = None) -> Source:
    """Read the scans that `dataset` names. Only the reader that is needed gets imported."""
    if parameters.paired and (clashing := parameters.changed("others", "later_sessions")):
        raise InputError(
            f"paired compares two scans of each person, so it cannot go with {clashing[0]}. To "
            "compare other scans of theirs, make another run with other patients and controls."
        )
    if parameters.dataset == "simulated":
        from hodfc_utils.cohort.simulated import read_simulated

        return with_regions(read_simulated(parameters), parameters.regions)
    if [site.casefold() for site in parameters.sites] != ["all"]:
        parameters = parameters.model_copy(
            update={"sites": [*parameters.sites, *parameters.test_sites]}
        )
    if parameters.dataset == "abide":
        from hodfc_utils.cohort.abide import read_abide

        return with_regions(read_abide(parameters), parameters.regions)
    from hodfc_utils.cohort.own_data import read_own_data

    return read_own_data(parameters, cache or Cache())


def load_cohort(parameters: CohortParameters, cache: Cache | None = None) -> Cohort:
    """Read, check and clean the scans that `parameters` names, as notebook 01 does.

    Parameters
    ----------
    parameters : CohortParameters
    cache : Cache, optional
        Where to keep the time series that are extracted from images.

    Returns
    -------
    Cohort
    """
    return prepare_cohort(read_source(parameters, cache), parameters)
