"""Sources' amplitudes: Gaussian, correlated in time and with each other, or symbols."""

from collections.abc import Callable

import numpy as np


def complex_gaussian(rng: np.random.Generator, *shape: int) -> np.ndarray:
    """Independent CN(0, 1) entries."""
    return (rng.standard_normal((*shape, 2)) * np.sqrt(0.5)).view(complex)[..., 0]


def temporal_covariance(beta: complex, snapshots: int) -> np.ndarray:
    """B[i, j] = beta^(i - j) for i >= j, and Hermitian: eq. (15) of Li et al. (2024), corrected."""
    lag = np.subtract.outer(np.arange(snapshots), np.arange(snapshots))
    return abs(beta) ** np.abs(lag) * np.exp(1j * np.angle(beta) * lag)


def source_covariance(powers: np.ndarray, correlation: float) -> np.ndarray:
    """K x K, with the same correlation coefficient between every two sources."""
    return np.sqrt(np.outer(powers, powers)) * (correlation + (1 - correlation) * np.eye(len(powers)))


def draw_sources(
    rng: np.random.Generator, trials: int, powers: np.ndarray, correlation: float, beta: complex, snapshots: int
) -> np.ndarray:
    """trials x K x L amplitudes, with `source_covariance` down a column and `temporal_covariance` along a row."""
    white = complex_gaussian(rng, trials, len(powers) + 1, snapshots)
    signals = np.sqrt(powers)[:, None] * (np.sqrt(1 - correlation) * white[:, 1:] + np.sqrt(correlation) * white[:, :1])
    if beta:
        innovation = np.sqrt(max(0.0, 1 - abs(beta) ** 2))
        for snapshot in range(1, snapshots):
            signals[..., snapshot] = beta * signals[..., snapshot - 1] + innovation * signals[..., snapshot]
    return signals


def _phase_shift_keying(order: int) -> Callable[[np.random.Generator, tuple[int, ...]], np.ndarray]:
    return lambda rng, shape: np.exp(2j * np.pi * rng.integers(order, size=shape) / order)


def random_phases(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    """Independent and uniform on the unit circle."""
    return np.exp(2j * np.pi * rng.random(shape))


# Each draws independent symbols of unit mean power.
SYMBOLS = {
    "bpsk": _phase_shift_keying(2),
    "qpsk": _phase_shift_keying(4),
    "8psk": _phase_shift_keying(8),
    "constant-modulus": random_phases,
}


def group_leaders(sizes: tuple[int, ...], sources: int) -> np.ndarray:
    """For each source, the first of its group. The groups take the sources in order, and the rest stand alone."""
    all_sizes = np.array([*sizes, *[1] * (sources - sum(sizes))])
    return np.repeat(np.cumsum(all_sizes) - all_sizes, all_sizes)
