"""Learn the sources' temporal correlation beta from their amplitudes."""

import numpy as np

from sbl_experiments.kernels.evidence import NOISE_FLOOR

_LARGEST = 0.999
_ZOOMS = 6


def learn_beta(x: np.ndarray, a: np.ndarray) -> np.ndarray:
    """One beta a trial, for trials x J x N x L data from sources with the trials x J x N x K responses `a`.

    It maximises the evidence of the K sources alone. That of the whole grid would not do: the grid's other atoms
    imitate the white noise, and pull beta to 0.
    """
    unmix = np.linalg.pinv(a, rcond=1e-6)
    amplitudes = unmix @ x
    residual = np.mean(np.abs(x - a @ amplitudes) ** 2, axis=3).sum(axis=2) / max(1, a.shape[2] - a.shape[3])
    noise = np.maximum(residual, NOISE_FLOOR)[..., None] * np.sum(np.abs(unmix) ** 2, axis=3)
    # A source in another bin is as good as another source.
    amplitudes, noise = amplitudes.reshape(len(x), -1, x.shape[3]), noise.reshape(len(x), -1)
    power = np.maximum(np.mean(np.abs(amplitudes) ** 2, axis=2) - noise, 0)
    size = np.full(len(x), 0.5)
    phase = np.angle(
        np.sum(amplitudes[..., 1:] * amplitudes[..., :-1].conj() / (power + noise)[..., None], axis=(1, 2))
    )
    # A 5 x 5 polar grid, shrinking about its best point.
    outward, around = np.mgrid[-2:3, -2:3].reshape(2, -1) / 4
    for width in 0.4 ** np.arange(_ZOOMS):
        sizes, phases = np.clip(size[:, None] + width * outward, 0, _LARGEST), phase[:, None] + width * around
        best = temporal_cost(amplitudes, power, noise, sizes * np.exp(1j * phases)).argmin(axis=1)
        size, phase = sizes[np.arange(len(x)), best], phases[np.arange(len(x)), best]
    return size * np.exp(1j * phase)


def temporal_cost(amplitudes: np.ndarray, power: np.ndarray, noise: np.ndarray, beta: np.ndarray) -> np.ndarray:
    """sum_k ln det S_k + s_k^H S_k^-1 s_k for S_k = power_k B + noise_k I, by a Kalman filter, in O(L).

    `amplitudes` is trials x K x L, and `beta` and the result are trials x candidates.
    """
    beta, power, noise = beta[:, None], power[..., None], noise[..., None]
    memory = np.abs(beta) ** 2
    mean, variance, cost = np.zeros_like(beta), power, np.zeros(1)
    for snapshot in np.moveaxis(amplitudes, 2, 0):
        surprise, spread = snapshot[..., None] - mean, variance + noise
        cost = cost + np.log(spread) + np.abs(surprise) ** 2 / spread
        mean = beta * (mean + variance / spread * surprise)
        variance = memory * variance * noise / spread + (1 - memory) * power
    return cost.sum(axis=1)
