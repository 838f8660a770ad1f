"""Real wideband sources as an array hears them, with exact delays.

Time counts samples, and a band is (low, high) in cycles a sample. `delays` is trials x N x K, and the result is
trials x N x samples: the sum of the K sources, each with the variance that `powers` gives it.
"""

import numpy as np

from sbl_experiments.model.signals import draw_sources


def sweep_periods(sources: int) -> np.ndarray:
    """From 1 frame down to 0.6, all different, since chirps of one rate are coherent within a bin."""
    return 1 - 0.4 * np.arange(sources) / max(sources - 1, 2)


def chirps(
    rng: np.random.Generator,
    delays: np.ndarray,
    powers: np.ndarray,
    band: tuple[float, float],
    periods: np.ndarray,
    samples: int,
) -> np.ndarray:
    """Linear sweeps across the band that repeat with no jump in phase: up, down, up and so on, from a random start."""
    starts, phases = rng.random((2, len(powers), len(delays), 1, 1))
    centre, width = (band[0] + band[1]) / 2, band[1] - band[0]
    heard = np.zeros((*delays.shape[:2], samples))
    for k, period in enumerate(periods):
        time = np.arange(samples) - delays[..., k, None]
        swept = time / period + starts[k]
        swept -= np.floor(swept)
        cycles = centre * time + (-1) ** k * width * period / 2 * swept * (swept - 1) + phases[k]
        heard += np.sqrt(2 * powers[k]) * np.cos(2 * np.pi * (cycles - np.floor(cycles)))
    return heard


def band_noise(
    rng: np.random.Generator,
    delays: np.ndarray,
    powers: np.ndarray,
    band: tuple[float, float],
    correlation: float,
    samples: int,
) -> np.ndarray:
    """Gaussian noise that is flat within the band, with this correlation between every two sources.

    It is a sum of sinusoids, which a phase delays exactly. Their common period is twice the record, so with
    delays shorter than the record no sensor hears the same stretch twice.
    """
    period = 2 * samples
    lines = np.arange(max(1, int(np.ceil(band[0] * period))), int(band[1] * period) + 1)
    amplitudes = draw_sources(rng, len(delays), powers, correlation, 0, len(lines))
    spectrum = np.zeros((*delays.shape[:2], period // 2 + 1), complex)
    for k in range(len(powers)):
        spectrum[..., lines] += amplitudes[:, None, k] * np.exp(-2j * np.pi * delays[..., k, None] * lines / period)
    return np.fft.irfft(spectrum, period)[..., :samples] * (period / np.sqrt(2 * len(lines)))
