"""A simulated cohort with the paper's shape. By default its groups differ in dynamics alone."""

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy import signal
from scipy.cluster import hierarchy

from hodfc_utils.arrays import Floats
from hodfc_utils.cohort.aal import aal_regions
from hodfc_utils.cohort.built_in import refuse_other_settings
from hodfc_utils.cohort.model import LATER, OTHER, Scan, Source
from hodfc_utils.cohort.parameters import SIMULATION, CohortParameters
from hodfc_utils.cohort.visits import session_key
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
    _check(parameters)
    rng = np.random.default_rng(parameters.simulation_seed)
    regions = aal_regions().drop(columns="code")
    networks = _networks(regions)
    n = 2 * (PER_GROUP + MOVERS_PER_GROUP)
    is_patient = np.arange(n) % 2 == 0
    person = np.arange(n) // 2 if parameters.paired else np.arange(n)
    people = pd.DataFrame(
        {
            "participant_id": [f"sim-{number + 1:03d}" for number in person],
            "group": np.where(is_patient, "patient", "control"),
            "age": rng.uniform(68, 86, n).round(1)[person],
            "sex": rng.choice(["male", "female"], n)[person],
        }
    )
    # Further draws come from streams of their own, so that asking for them changes no other.
    more, for_others, for_later = rng.spawn(3)
    trait = more.uniform(-1, 1, n)[person]
    people["score"] = 28 - 4 * is_patient + 2 * trait + more.normal(size=n)
    in_set = regions["name"].isin(PLANTED_SET).to_numpy()
    patterns: dict[str, list[Floats]] = {}  # A person keeps theirs from one scan to the next.

    def scan_of(
        source: Generator, name: str, is_ill: bool, trait: float, moves: bool, change: float = 0
    ) -> Scan:
        drift = change if is_ill else parameters.simulated_effect
        brain, patterns[name] = _signal(source, networks, drift, N_VOLUMES, patterns.get(name))
        noise = parameters.simulated_spread * (1 - trait) * slow_noise(more, *brain.shape)
        shared = is_ill * parameters.simulated_set * slow_noise(more, N_VOLUMES, 1)
        return _as_scanned(source, brain + noise + shared * in_set, moves)

    firsts = list(zip(people["participant_id"], is_patient, trait, strict=True))
    scans = [scan_of(rng, *first, moves=row >= 2 * PER_GROUP) for row, first in enumerate(firsts)]
    tables = [
        people.assign(label=people["group"], session="1" if parameters.later_sessions else "")
    ]
    for label, like_patients in OTHERS.items():
        ids = [f"sim-{label}-{number:02d}" for number in range(1, PER_OTHER_GROUP + 1)]
        if label in map(str.casefold, parameters.others):
            scans += [
                scan_of(more, name, like_patients, more.uniform(-1, 1), False) for name in ids
            ]
            rows = tables[0][: len(ids)].drop(columns="score")
            ages = for_others.uniform(68, 86, len(ids)).round(1)
            tables.append(rows.assign(participant_id=ids, group=OTHER, label=label, age=ages))
    if parameters.later_sessions:
        again, change = 2 * PER_GROUP, parameters.simulated_change
        scans += [scan_of(for_later, *first, False, change) for first in firsts[:again]]
        tables.append(tables[0][:again].assign(session="2", role=LATER))

    people = pd.concat(tables, ignore_index=True).assign(reason="")
    people["scan_id"] = people["participant_id"]
    if parameters.paired:
        people["scan_id"] += " (" + people["group"] + ")"
    people.loc[people["session"] == "2", "scan_id"] += " (session 2)"
    clean = parameters.clean
    return Source(
        kind="simulated",
        title="Simulated cohort",
        people=people.drop(columns="score"),
        scans=dict(zip(people["scan_id"], scans, strict=True)),
        regions=regions,
        steps=("drop", "regress", "filter") if clean == "auto" else tuple(clean),
        group_names=("Patients", "Controls"),
        extras=people[["score"]],
        files=people[["participant_id", "scan_id", "session"]].assign(tr=TR, used=True),
    )


def _check(parameters: CohortParameters) -> None:
    designs = ("others", "paired", "later_sessions")
    refuse_other_settings(parameters, "the simulated cohort", *SIMULATION, *designs)
    if unknown := [name for name in parameters.others if name.casefold() not in OTHERS]:
        raise InputError(f"others names {unknown[0]!r}, but the simulator has {listed(OTHERS)}.")
    sessions = set(map(session_key, parameters.later_sessions)) - {session_key("2")}
    if sessions and not parameters.wants_every_session:
        raise InputError("later_sessions must be 2 or all, since the simulator has two sessions.")
    if parameters.simulated_change and not parameters.later_sessions:
        raise InputError("simulated_change needs a second visit. Set later_sessions to all.")


def brain_signal(
    rng: Generator, networks: Floats, drift: float, n_volumes: int = N_VOLUMES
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
    return _signal(rng, networks, drift, n_volumes)[0]


def _signal(
    rng: Generator, networks: Floats, drift: float, n_volumes: int, own: list[Floats] | None = None
) -> tuple[Floats, list[Floats]]:
    """As `brain_signal`, but also return the person's two patterns, or use those of `own`."""
    n_regions, patterns = networks.shape[1], []
    t = np.linspace(-1, 1, n_volumes)[:, None]
    total = slow_noise(rng, n_volumes, len(networks)) @ networks
    for number, amplitude in enumerate([np.sqrt(1 + drift * t), np.sqrt(1 - drift * t)]):
        drawn = rng.normal(0, PATTERN_RANK**-0.5, (PATTERN_RANK, n_regions))
        patterns.append(own[number] if own else drawn)
        total += amplitude * slow_noise(rng, n_volumes, PATTERN_RANK) @ patterns[-1]
    return total + slow_noise(rng, n_volumes, n_regions), patterns


def slow_noise(rng: Generator, n_volumes: int, n_signals: int) -> Floats:
    """Simulate (volume, signal) stationary AR(1) signals of unit variance."""
    warm_up = 20
    white = rng.standard_normal((warm_up + n_volumes, n_signals))
    gain = np.sqrt(1 - AUTOCORRELATION**2)
    return signal.lfilter([gain], [1, -AUTOCORRELATION], white, axis=0)[warm_up:]


def _networks(regions: pd.DataFrame) -> Floats:
    """Make (network, region) memberships from regions that lie close, in either hemisphere."""
    mirrored = regions[["x", "y", "z"]].assign(x=regions["x"].abs())
    membership = hierarchy.cut_tree(hierarchy.ward(mirrored), N_NETWORKS).ravel()
    return np.eye(N_NETWORKS)[membership].T


def _as_scanned(rng: Generator, brain: Floats, moves_too_much: bool) -> Scan:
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
