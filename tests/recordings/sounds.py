"""Sound in a free field, made without the package."""

import numpy as np

RATE = 16_000
LINE = np.outer(0.035 * np.arange(4), [1, 0])


def bursts(seed, seconds=1.0):
    """Noise in syllables."""
    rng = np.random.default_rng(seed)
    gate = np.repeat(rng.random(int(seconds * 20)) < 0.4, RATE // 20)
    return 0.05 * gate * rng.normal(size=len(gate))


def towards(azimuth, elevation=0):
    azimuth, elevation = np.radians([azimuth, elevation])
    return np.array([np.cos(elevation) * np.cos(azimuth), np.cos(elevation) * np.sin(azimuth), np.sin(elevation)])


def arriving(signal, places, azimuth, elevation=0):
    """Samples x microphones, of a plane wave."""
    ahead = places @ towards(azimuth, elevation)[: places.shape[1]] / 343
    early = np.outer(np.fft.rfftfreq(len(signal), 1 / RATE), ahead)
    return np.fft.irfft(np.fft.rfft(signal)[:, None] * np.exp(2j * np.pi * early), axis=0)
