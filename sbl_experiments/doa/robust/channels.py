"""Find the channels that are dead, or that repeat another."""

import numpy as np

from sbl_experiments.doa.robust.sensors import LOADING, Sensors


def dead_rows(sensors: Sensors) -> np.ndarray:
    """N flags: silent, or coherent with no other channel while those are with each other.

    Sources can cancel a working sensor's coherence, but then leave its power like the others'.
    """
    powers = sensors.sample.diagonal().real
    dead = powers < 10 * LOADING
    if (live := np.flatnonzero(~dead)).size < 3:
        return dead
    shared = (_coherence(sensors).sum(axis=1) - 1) / (sensors.count - 1)
    usual, power = np.sort([shared[live], powers[live]])[:, len(live) // 2]
    # By chance alone, a squared coherence is exponential with mean 1 / L.
    alone = shared < min(max(7 / sensors.snapshots, 0.02 * usual), 0.2 * usual)
    return dead | alone & (usual * sensors.snapshots > 15) & (np.abs(np.log(powers / power)) > np.log(2))


def copied_rows(sensors: Sensors) -> np.ndarray:
    """n x 2 pairs of rows that share even their noise: they differ by under a thousandth of it."""
    if sensors.snapshots < 4 or sensors.count < 3:
        return np.zeros((0, 2), int)
    # The least eigenvalues would be the copies' own; a middling one is no less than the noise.
    noise = sensors.eigen[0][-min(sensors.count // 2 + 1, int(sensors.snapshots))]
    first, second = np.nonzero(_coherence(sensors) > 1 - 1e-3 * noise)
    return np.array([first, second]).T[first < second]


def _coherence(sensors: Sensors) -> np.ndarray:
    powers = sensors.sample.diagonal().real
    return np.abs(sensors.sample) ** 2 / (powers[:, None] * powers)
