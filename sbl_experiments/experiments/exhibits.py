"""What the pictures are handed, as plain arrays. `pictures.py` works them out."""

from typing import Any, NamedTuple

import numpy as np


class Trial(NamedTuple):
    """Which trial a picture shows."""

    number: int
    coordinates: dict[str, Any]
    raised: list[str]  # the labels of the methods that gave no answer


class Spectra(NamedTuple):
    """The direction finders' answers on one trial, by label. A point has D coordinates."""

    trial: Trial
    coordinates: tuple[str, ...]  # angle or azimuth, then elevation and range if they are unknown
    grid: np.ndarray  # M x D
    truth: np.ndarray  # K x D
    estimates: dict[str, np.ndarray]  # K x D
    power: dict[str, np.ndarray]  # M x bins, of the methods that have a spectrum
    frequencies_hz: np.ndarray  # of the bins; empty for narrowband data


class Signals(NamedTuple):
    """One trial's true and recovered signals by label, each vectors x N, or for a radar range bins x angles."""

    trial: Trial
    truth: np.ndarray
    estimates: dict[str, np.ndarray]
    errors: dict[str, float]  # relative and squared
    radar_angles_deg: np.ndarray | None


class Distribution(NamedTuple):
    """One cell's errors: `shares[i]` of its trials are at or below `values[i]`."""

    values: np.ndarray
    shares: np.ndarray
    low: np.ndarray  # the shares' 95% limits
    high: np.ndarray


class Weights(NamedTuple):
    """A network's matrices, each inputs x N x outputs x N. The first `vectors` inputs are x^2, and the others phi."""

    label: str
    vectors: int
    em: np.ndarray  # the update that training starts from
    layers: dict[int, np.ndarray]  # by number
