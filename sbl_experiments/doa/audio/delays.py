"""Check the array against the sound: do the delays between its channels belong to one wave?"""

import math

import numpy as np

from sbl_experiments.model.manifolds import phasors

_MOST_SENSORS, _MOST_DELAYS = 16, 4096
# Correlations below this are the background's, whose peaks say nothing about the array.
_FAINT = 0.05
# A sensor is odd if the others correlate this well, and it falls this far short although it is coherent with them.
_CLEAN, _SHORTFALL = 0.93, 0.15


def delay_fit(
    x: np.ndarray, bins: np.ndarray, weights: np.ndarray, wavenumbers: np.ndarray, atoms: np.ndarray
) -> tuple[float, int | None]:
    """The fit, from 0 to 1, and the number of a sensor that alone disagrees, if there is one.

    The fit is the channels' correlation at a wave's delays, over that at the best delay and sign of each pair.
    Noise and reverberation lower both alike. Swapped channels, a wrong scale or a reversed microphone lower only the
    first. Each half of the cells is read at the other half's best delays, so that chance does not raise the second.
    `x` is C x N cells, in `bins` of the J rising `wavenumbers`, and `atoms` holds the wave's J x N responses.
    """
    used = np.flatnonzero(weights)
    if len(used) < 2 or len(wavenumbers) < 2:
        return 1.0, None
    sensors = slice(None, None, math.ceil(x.shape[1] / _MOST_SENSORS))
    phases, atoms = np.sign(x[used, sensors]), atoms[:, sensors]
    first, second = np.triu_indices(phases.shape[1], 1)
    halves = np.zeros((2, len(wavenumbers), len(first)), complex)
    products = phases[:, first] * phases[:, second].conj() * (weights[used, None] / weights.sum())
    np.add.at(halves, (np.arange(len(used)) % 2, bins[used]), products)
    by_pair = np.sum(atoms[:, first].conj() * atoms[:, second] * halves, axis=(0, 1)).real
    reach = min(_MOST_DELAYS // 2, math.ceil(3 * wavenumbers[-1] / np.diff(wavenumbers).max()))
    lengths = np.arange(-reach, reach) / (6 * wavenumbers[-1])
    correlations = (phasors(np.outer(lengths, wavenumbers).astype(np.float32)) @ halves.astype(np.complex64)).real
    best = np.abs(correlations).argmax(axis=1)[:, None]
    signs = np.sign(np.take_along_axis(correlations, best, axis=1))
    free = np.sum(signs * np.take_along_axis(correlations[::-1], best, axis=1)) / len(first)
    fit = float(np.clip((by_pair.mean() + _FAINT) / (max(free, 0) + _FAINT), 0, 1))
    coherent = np.sum(np.sign(halves[::-1]).conj() * halves, axis=(0, 1)).real
    for sensor in range(x.shape[1] if 2 < x.shape[1] <= _MOST_SENSORS else 0):
        own = (first == sensor) | (second == sensor)
        if by_pair[~own].mean() > _CLEAN and by_pair[own].mean() < coherent[own].mean() - _SHORTFALL:
            return fit, sensor
    return fit, None


def phase_error_of(fit: float) -> float:
    """In turns: the standard deviation of errors in each sensor's phase that would lower the fit this far."""
    return math.sqrt(-math.log(max(fit, 1e-3))) / (2 * math.pi)
