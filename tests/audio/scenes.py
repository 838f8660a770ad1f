"""Sounds with known directions, made apart from the package's own model."""

import numpy as np
from scipy.signal import butter, sosfilt

from sbl_experiments import locate

RATE, SPEED = 16_000, 343
LINE = np.outer(0.035 * np.arange(4), [1, 0, 0])
SQUARE = 0.025 * np.array([[1, 1, 0], [-1, 1, 0], [-1, -1, 0], [1, -1, 0]])
RING = 0.1 * np.array([[np.cos(turn), np.sin(turn), 0] for turn in np.arange(6) * np.pi / 3])
TIMES = np.arange(RATE) / RATE


def talk(seed, seconds=1.0):
    """Noise in syllables."""
    rng = np.random.default_rng(seed)
    gate = np.repeat(rng.random(int(seconds * 20)) < 0.4, RATE // 20)
    return 0.05 * gate * rng.normal(size=len(gate))


def hum(pitch, harmonics=1, vibrato=0.0):
    phase = 2 * np.pi * pitch * TIMES + pitch * vibrato / 5 * np.sin(2 * np.pi * 5 * TIMES)
    return sum(0.1 * np.sin(order * phase + order**2) / order for order in range(1, harmonics + 1))


def hiss(seed, low, high, length=RATE, rate=RATE):
    noise = np.random.default_rng(seed).normal(size=length)
    passed = sosfilt(butter(8, (low, high), "band", fs=rate, output="sos"), noise)
    return 0.1 * passed / passed.std()


def arriving(signal, places, azimuth, elevation=0, distance=1e7, rate=RATE):
    """Microphones x samples. On a line along x the reported angle is the azimuth minus 90."""
    turn, rise = np.radians([azimuth, elevation])
    source = distance * np.array([np.cos(rise) * np.cos(turn), np.cos(rise) * np.sin(turn), np.sin(rise)])
    delays = (np.linalg.norm(source - places, axis=1) - distance) / SPEED
    spectra = np.fft.rfft(signal) * np.exp(-2j * np.pi * np.outer(delays, np.fft.rfftfreq(len(signal), 1 / rate)))
    return np.fft.irfft(spectra)


def found_in(x, places, sources=None, noise=1e-3, rate=RATE, **options):
    noisy = x + noise * np.random.default_rng(9).normal(size=x.shape)
    return locate(noisy, sources, rate_hz=rate, positions_m=places, **options)


def says(found, words):
    return any(words in note for note in found.notes)
