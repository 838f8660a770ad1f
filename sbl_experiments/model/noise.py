"""Noise with heavy tails. Each law is Gaussian noise whose power is multiplied by a random texture.

A new law is a function that draws textures, and a line in `LAWS`. Its bound then follows by itself.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

SPIKE_DB = 20
# Beyond these a texture would overflow the covariance, or underflow the bound.
_TEXTURE_LIMITS = (1e-30, 1e60)


def _student(rng: np.random.Generator, shape: tuple[int, ...], degrees: float) -> np.ndarray:
    return degrees / rng.chisquare(degrees, shape)


def _stable(rng: np.random.Generator, shape: tuple[int, ...], alpha: float) -> np.ndarray:
    """Kanter's positive stable law of index alpha / 2, whose Laplace transform is exp(-s^(alpha / 2))."""
    index, angle, wait = alpha / 2, np.pi * (1 - rng.random(shape)), rng.exponential(size=shape)
    tail = (np.sin((1 - index) * angle) / wait) ** ((1 - index) / index)
    return np.sin(index * angle) / np.sin(angle) ** (1 / index) * tail


def _spikes(rng: np.random.Generator, shape: tuple[int, ...], share: float) -> np.ndarray:
    return np.where(rng.random(shape) < share, 10 ** (SPIKE_DB / 10), 1.0)


class Law(NamedTuple):
    """A family of textures with one parameter, the scenario's `noise_shape`."""

    draw: Callable[[np.random.Generator, tuple[int, ...], float], np.ndarray]
    parameter: str
    default: float
    limits: tuple[float, float]


LAWS = {
    "student-t": Law(_student, "the degrees of freedom", 3.0, (0.5, 1e6)),
    "stable": Law(_stable, "alpha", 1.5, (0.5, 2.0)),
    "spikes": Law(_spikes, "the share of samples that are hit", 0.05, (0.0, 1.0)),
}


def draw_textures(rng: np.random.Generator, shape: tuple[int, ...], law: str, parameter: float) -> np.ndarray:
    """Factors on the noise's power."""
    return LAWS[law].draw(rng, shape, parameter).clip(*_TEXTURE_LIMITS)


@lru_cache(maxsize=64)
def information_ratio(law: str, parameter: float, sensors: int) -> float:
    """Fisher's information on a signal in this noise, over that in its Gaussian part, where `sensors` share a texture.

    With q the whitened noise's energy and t the texture, it is E[q E(1/t | q)^2] / N, as for any
    elliptical law.
    The mean is a quadrature over q, and over a fixed sample of textures in bins; it is good to about 0.3%.
    """
    logs = np.log(draw_textures(np.random.default_rng(0), (200_000,), law, parameter))
    step = 0.25 / np.sqrt(sensors)
    _, bins, counts = np.unique(np.round(logs.clip(max=25) / step), return_inverse=True, return_counts=True)
    centres = np.bincount(bins, logs.clip(max=25)) / counts
    log_q = np.log(sensors) + np.arange(centres[0] - 60 * step, centres[-1] + 30 * step, step)
    excess = log_q[:, None] - centres
    log_density = sensors * excess - np.exp(excess)  # of log q given t, but for a constant
    joint = counts * np.exp(log_density - log_density.max())
    mass = joint.sum(axis=1)
    scores = (joint @ np.exp(-centres))[mass > 0] / mass[mass > 0]
    return float(np.sum((mass * np.exp(log_q))[mass > 0] * scores**2) / mass.sum() / sensors)
