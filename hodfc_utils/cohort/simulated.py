"""A simulated cohort with the paper's shape. By default its groups differ in dynamics alone."""

import numpy as np
import pandas as pd
from scipy import signal
from scipy.cluster import hierarchy

from hodfc_utils.arrays import Floats
from hodfc_utils.cohort.aal import aal_regions
from hodfc_utils.cohort.built_in import refuse_other_settings
from hodfc_utils.cohort.model import OTHER, Scan, Source
from hodfc_utils.cohort.parameters import SIMULATION, CohortParameters
from hodfc_utils.errors import InputError, listed

N_VOLUMES, TR = 140, 3.0
PER_GROUP, MOVERS_PER_GROUP = 40, 2
N_NETWORKS, PATTERN_RANK = 7, 3
AUTOCORRELATION = 0.4
BASELINE = 1000.0
PLANTED_SET = [
    f"{name}_{side}" for name in ("Hippocampus", "Precuneus", "Angular") for side in "LR"
]
# The groups that `others` may name, and whether each is made like the patients.
OTHERS, PER_OTHER_GROUP = {"steady": True, "drifting": False}, 15


def read_simulated(parameters: CohortParameters) -> Source:
    refuse_other_settings(parameters, "the simulated cohort", *SIMULATION, "others")
    if unknown := [name for name in parameters.others if name.casefold() not in OTHERS]:
        raise InputError(f"others names {unknown[0]!r}, but the simulator has {listed(OTHERS)}.")
    rng = np.random.default_rng(parameters.simulation_seed)
    regions = aal_regions().drop(columns="code")
    networks = _networks(regions)
    n = 2 * (PER_GROUP + MOVERS_PER_GROUP)
    is_patient = np.arange(n) % 2 == 0
    people = pd.DataFrame(
        {
            "participant_id": [f"sim-{number:03d}" for number in range(1, n + 1)],
            "group": np.where(is_patient, "patient", "control"),
            "reason": "",
            "age": rng.uniform(68, 86, n).round(1),
            "sex": rng.choice(["male", "female"], n),
        }
    )
    # Further draws come from a stream of their own, so that asking for them changes no other.
    more = rng.spawn(1)[0]
    trait = more.uniform(-1, 1, n)
    scores = 28 - 4 * is_patient + 2 * trait + more.normal(size=n)
    in_set, scans = regions["name"].isin(PLANTED_SET).to_numpy(), {}

    def scan_of(source: np.random.Generator, is_ill: bool, trait: float, moves: bool) -> Scan:
        brain = brain_signal(source, networks, 0 if is_ill else parameters.simulated_effect)
        noise = parameters.simulated_spread * (1 - trait) * slow_noise(more, *brain.shape)
        shared = is_ill * parameters.simulated_set * slow_noise(more, N_VOLUMES, 1)
        return _as_scanned(source, brain + noise + shared * in_set, moves)

    for row, name in enumerate(people["participant_id"]):
        scans[name] = scan_of(rng, is_patient[row], trait[row], moves=row >= 2 * PER_GROUP)
    for label, like_patients in OTHERS.items():
        ids = [f"sim-{label}-{number:02d}" for number in range(1, PER_OTHER_GROUP + 1)]
        if label in map(str.casefold, parameters.others):
            scans |= {
                name: scan_of(more, like_patients, more.uniform(-1, 1), False) for name in ids
            }
            rows = {"participant_id": ids, "group": OTHER, "reason": "", "label": label}
            people = pd.concat([people, pd.DataFrame(rows)], ignore_index=True)
    if parameters.others:
        people["label"] = people["label"].fillna(people["group"])
    clean = parameters.clean
    return Source(
        kind="simulated",
        title="Simulated cohort",
        people=people,
        scans=scans,
        regions=regions,
        steps=("drop", "regress", "filter") if clean == "auto" else tuple(clean),
        group_names=("Patients", "Controls"),
        extras=pd.DataFrame({"score": scores}),
        files=people[["participant_id"]].assign(tr=TR, used=True),
    )


def brain_signal(
    rng: np.random.Generator, networks: Floats, drift: float, n_volumes: int = N_VOLUMES
) -> Floats:
    """Simulate one person's signal: the shared networks, two patterns of their own, and noise.

    Parameters
    ----------
    rng : numpy.random.Generator
    networks : array of shape (network, region)
        How strongly each region belongs to each network.
    drift : float
        From 0 to 1. The two patterns' amplitudes are √(1 + drift·t) and √(1 − drift·t) as t goes
        from −1 to 1, so the whole scan's expected covariance is the same at any drift.
    n_volumes : int

    Returns
    -------
    array of shape (volume, region)
    """
    n_regions = networks.shape[1]
    t = np.linspace(-1, 1, n_volumes)[:, None]
    total = slow_noise(rng, n_volumes, len(networks)) @ networks
    for amplitude in (np.sqrt(1 + drift * t), np.sqrt(1 - drift * t)):
        pattern = rng.normal(0, PATTERN_RANK**-0.5, (PATTERN_RANK, n_regions))
        total += amplitude * slow_noise(rng, n_volumes, PATTERN_RANK) @ pattern
    return total + slow_noise(rng, n_volumes, n_regions)


def slow_noise(rng: np.random.Generator, n_volumes: int, n_signals: int) -> Floats:
    """Stationary AR(1) signals of unit variance, (volume, signal)."""
    warm_up = 20
    white = rng.standard_normal((warm_up + n_volumes, n_signals))
    gain = np.sqrt(1 - AUTOCORRELATION**2)
    return signal.lfilter([gain], [1, -AUTOCORRELATION], white, axis=0)[warm_up:]


def _networks(regions: pd.DataFrame) -> Floats:
    """(network, region) memberships: regions that lie close, with the hemispheres mirrored."""
    mirrored = regions[["x", "y", "z"]].assign(x=regions["x"].abs())
    membership = hierarchy.cut_tree(hierarchy.ward(mirrored), N_NETWORKS).ravel()
    return np.eye(N_NETWORKS)[membership].T


def _as_scanned(rng: np.random.Generator, brain: Floats, moves_too_much: bool) -> Scan:
    """Add what cleaning must remove: early saturation, scanner drift, motion and tissue signals."""
    n_regions = brain.shape[1]
    walk = rng.standard_normal((N_VOLUMES, 6)).cumsum(axis=0)
    motion = walk * rng.uniform(0.015, 0.045) * [1, 1, 1, 0.01, 0.01, 0.01]
    if moves_too_much:
        motion[N_VOLUMES // 2 :, 2] += 6.0
    tissue = slow_noise(rng, N_VOLUMES, 2)
    volumes = np.arange(N_VOLUMES)
    nuisance = np.column_stack([walk / 10, tissue, volumes / 40])
    series = brain + nuisance @ rng.normal(0.3, 0.5, (nuisance.shape[1], n_regions))
    series += 8 * np.exp(-volumes / 1.5)[:, None]
    return Scan(BASELINE + 3 * series, TR, motion=motion, tissue=tissue)
