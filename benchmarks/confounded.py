"""Cohorts in which the brain follows a confound, and the diagnosis adds nothing.

Those of `PLANTED` have a real difference instead.

Each is a `Source`, as a reader would deliver it, so that a run's defaults apply from there on.
"""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from scipy.stats import zscore

from hodfc_utils.arrays import Floats, Ints
from hodfc_utils.cohort.load import load_cohort, read_source
from hodfc_utils.cohort.model import Cohort, Scan, Source
from hodfc_utils.cohort.parameters import CohortParameters
from hodfc_utils.cohort.simulated import brain_signal, slow_noise

N_REGIONS, N_VOLUMES, TR = 20, 130, 3.0
NETWORKS = np.eye(4).repeat(N_REGIONS // 4, axis=1)
LABELS, FEW_PATIENTS = np.arange(80) % 2, (np.arange(80) % 4 == 0).astype(int)


def age(rng: np.random.Generator) -> Source:
    """40 and 40, the patients older by one standard deviation."""
    years = rng.normal(LABELS - 0.5)
    return source_of(LABELS, scans_of(rng, years), age=70 + 5 * years)


def age_with_gaps(rng: np.random.Generator) -> Source:
    """As `age`, which is unknown for a fifth."""
    source = age(rng)
    source.people.loc[rng.permutation(80)[:16], "age"] = np.nan
    return source


def age_and_motion(rng: np.random.Generator) -> Source:
    """As `age`, and the patients move more."""
    years = rng.normal(LABELS - 0.5)
    log_motion = rng.normal(0.7 * (LABELS - 0.5) + 0.3 * years)
    scans = scans_of(rng, (years + log_motion) / 1.7)
    return source_of(LABELS, scans, age=70 + 5 * years, mean_fd=0.15 * np.exp(log_motion / 2))


def site(rng: np.random.Generator) -> Source:
    """Two sites of 40, with 30 patients at one and 10 at the other."""
    labels, sites = np.repeat([1, 0, 1, 0], [30, 10, 10, 30]), np.arange(80) // 40
    scans = scans_of(rng, rng.choice([-1, 1]) * (2.0 * sites - 1))
    return source_of(labels, scans, site=sites.astype(str))


def many_small_sites(rng: np.random.Generator) -> Source:
    """80 people at up to 20 sites, as in ADNI. A site's scanner goes with its share of patients."""
    labels, sites, scanner = _small_sites(rng)
    return source_of(labels, scans_of(rng, scanner), site=sites.astype(str))


def small_sites_and_age(rng: np.random.Generator) -> Source:
    """Both at once."""
    labels, sites, scanner = _small_sites(rng)
    years = rng.normal(labels - 0.5)
    scans = scans_of(rng, (scanner + years) / 1.7)
    return source_of(labels, scans, site=sites.astype(str), age=70 + 5 * years)


def scan_length(rng: np.random.Generator) -> Source:
    """Noise, with 200 volumes in each patient and 155 in each control."""
    scans = [slow_noise(rng, (155, 200)[label], N_REGIONS) for label in LABELS]
    return source_of(LABELS, scans)


def abide_controls(rng: np.random.Generator) -> Source:
    """Real controls of four sites, with labels drawn by their age and motion within the site."""
    cohort = abide()
    people = cohort.included[cohort.labels == 0]
    measures = people.assign(motion=np.log(people["mean_fd"])).groupby("site")[["age", "motion"]]
    labels = rng.random(len(people)) < expit(measures.transform(zscore).sum(axis=1))
    columns = {name: people[name].to_numpy() for name in ("site", "age", "sex", "mean_fd")}
    source = source_of(labels.to_numpy(), [cohort.series[row] for row in people.index], **columns)
    trs = zip(source.scans.items(), people["tr"], strict=True)
    return replace(source, scans={name: replace(scan, tr=tr) for (name, scan), tr in trs})


def three_to_one(rng: np.random.Generator) -> Source:
    """20 patients and 60 controls, the patients older by one standard deviation."""
    years = rng.normal(FEW_PATIENTS - 0.5)
    return source_of(FEW_PATIENTS, scans_of(rng, years), age=70 + 5 * years)


def odd_headings(rng: np.random.Generator) -> Source:
    """As `small_sites_and_age`, read from a table that is headed scanner and ageAtEntry."""
    source = small_sites_and_age(rng)
    table = source.people.rename(columns={"site": "scanner", "age": "ageAtEntry"})
    with tempfile.TemporaryDirectory() as folder:
        for name, scan in source.scans.items():
            np.save(Path(folder, f"{name}.npy"), scan.series)
        table.drop(columns="reason").to_csv(Path(folder, "participants.csv"), index=False)
        settings = {"tr": TR, "clean": "none", "orientation": "regions_in_columns"}
        return read_source(CohortParameters(dataset=folder, **settings))


def coded_age(rng: np.random.Generator) -> Source:
    """As `age`, and one age is 999."""
    source = age(rng)
    source.people.loc[rng.integers(80), "age"] = 999
    return source


def curved_age(rng: np.random.Generator) -> Source:
    """The patients' ages have twice the spread, and the brain is U-shaped in age."""
    years = rng.normal(0, 0.7 + 0.7 * LABELS)
    return source_of(LABELS, scans_of(rng, years**2 - 1), age=70 + 5 * years)


def age_half_known(rng: np.random.Generator) -> Source:
    """As `age`, which is unknown for half of the patients."""
    source = age(rng)
    source.people.loc[rng.permutation(np.flatnonzero(LABELS))[:20], "age"] = np.nan
    return source


def repeat_scans(rng: np.random.Generator) -> Source:
    """Nine people are each scanned twice, under two ids, so that 18 of the 80 scans are repeats."""
    people = np.r_[np.arange(71), np.arange(9)]
    patterns = np.eye(40) + rng.normal(0, 0.1, (71, 40, 40))
    return source_of(people % 2, [slow_noise(rng, N_VOLUMES, 40) @ patterns[n] for n in people])


def one_short_scan(rng: np.random.Generator, drift: float = 0) -> Source:
    """One scan has 76% of the others' length."""
    scans = [brain_signal(rng, NETWORKS, drift * (1 - label), N_VOLUMES) for label in LABELS]
    return source_of(LABELS, [scans[0][:99], *scans[1:]])


def drift(rng: np.random.Generator, labels: Ints = LABELS) -> Source:
    """The controls drift as far as the simulator allows, and the patients do not."""
    return source_of(labels, [brain_signal(rng, NETWORKS, 1 - k, N_VOLUMES) for k in labels])


def connections(rng: np.random.Generator, labels: Ints = LABELS) -> Source:
    """In patients, five regions share a signal, which changes their ten connections."""
    return source_of(labels, shared_signal(rng, labels, 0.7, N_REGIONS))


CONFOUNDED = (age, age_with_gaps, age_and_motion, site, many_small_sites, small_sites_and_age)
UNEVEN = (three_to_one, odd_headings, coded_age, curved_age, age_half_known, repeat_scans)
NULL = {each.__name__: each for each in (*CONFOUNDED, scan_length, *UNEVEN, one_short_scan)}
PLANTED = {
    "drift": drift,
    "drift_three_to_one": partial(drift, labels=FEW_PATIENTS),
    "drift_one_short_scan": partial(one_short_scan, drift=1),
    "connections": connections,
    "connections_three_to_one": partial(connections, labels=FEW_PATIENTS),
}
SCENARIOS = NULL | PLANTED | {"abide_controls": abide_controls}


def shared_signal(rng: np.random.Generator, labels: Ints, strength: float, n_regions: int) -> list:
    """(volume, region) scans. In a patient's, the first quarter of the regions share a signal."""
    networks = np.tile(np.eye(4), n_regions // 4)
    planted = strength * (np.arange(n_regions) < n_regions // 4)
    return [
        brain_signal(rng, networks, 0, N_VOLUMES) + label * slow_noise(rng, N_VOLUMES, 1) * planted
        for label in labels
    ]


def scans_of(rng: np.random.Generator, cause: Floats) -> list[Floats]:
    """(volume, region) scans that grow steadier, stronger and otherwise wired with `cause`."""
    wiring = rng.normal(size=(1, N_REGIONS))
    return [
        brain_signal(rng, NETWORKS * (1 + 2 * level), 1 - level, N_VOLUMES)
        + level * slow_noise(rng, N_VOLUMES, 1) @ wiring
        for level in expit(1.5 * cause)
    ]


def source_of(labels: Ints, series: Sequence[Floats], **columns: Any) -> Source:
    """Scans that need no cleaning, and these columns of a participants table."""
    ids = [f"sub-{number:03d}" for number in range(len(labels))]
    groups = np.where(labels, "patient", "control")
    people = pd.DataFrame({"participant_id": ids, "group": groups, "reason": "", **columns})
    scans = {name: Scan(scan, TR) for name, scan in zip(ids, series, strict=True)}
    regions = pd.DataFrame({"name": map(str, range(series[0].shape[1]))})
    return Source("series", "Benchmark", people, scans, regions, (), ("Patients", "Controls"))


def _small_sites(rng: np.random.Generator) -> tuple[Ints, Ints, Floats]:
    sites = rng.integers(20, size=80)
    scanner = rng.normal(size=20)[sites]
    liability = 1.5 * scanner + rng.logistic(size=80)
    return (liability > np.median(liability)).astype(int), sites, scanner


@cache
def abide() -> Cohort:
    return load_cohort(CohortParameters(dataset="abide", sites=["NYU", "UM", "UCLA", "USM"]))
