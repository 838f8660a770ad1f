"""Matrices whose neighbouring columns are alike, as those of real measurements often are. Each is M x N."""

import numpy as np


def fourier(rows: int, columns: int, is_complex: bool) -> np.ndarray:
    """M samples of N evenly spaced frequencies: exp(j 2 pi m n / N), or for real data cos(pi (m + 1/2) n / N)."""
    times, frequencies = np.arange(rows)[:, None], np.arange(columns) / columns
    return np.exp(2j * np.pi * times * frequencies) if is_complex else np.cos(np.pi * (times + 0.5) * frequencies)


def blur(rows: int, columns: int, width: float) -> np.ndarray:
    """M even samples of the signal after a Gaussian blur whose standard deviation is `width` entries."""
    return np.exp(-0.5 * ((np.linspace(0, columns - 1, rows)[:, None] - np.arange(columns)) / width) ** 2)


def correlated(white: np.ndarray, correlation: float) -> np.ndarray:
    """From independent entries: columns i and j of the same variance, with the correlation r^|i - j|."""
    a = white.copy()
    for column in range(1, a.shape[-1]):
        a[..., column] = correlation * a[..., column - 1] + np.sqrt(1 - correlation**2) * white[..., column]
    return a
