"""A batch of wideband trials, held as frames or, for a long recording, as each bin's covariance."""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np


class Bins(ABC):
    """The forms that methods want. Each trial is scaled as a whole, to unit mean power over its bins and sensors.

    A bin may be silent, but a trial may not.
    """

    @abstractmethod
    def _rows(self) -> np.ndarray:
        """`y` before scaling."""

    @abstractmethod
    def phase_rows(self) -> np.ndarray:
        """As `y`, of `phase_only` frames, and not scaled."""

    def __len__(self) -> int:
        return len(self.y)

    @cached_property
    def _scaled(self) -> tuple[np.ndarray, np.ndarray]:
        rows = self._rows()
        power = np.square(rows.view(float)).sum(axis=(1, 2, 3)) / (rows.shape[1] * rows.shape[3])
        return rows / np.sqrt(power)[:, None, None, None], power

    @property
    def y(self) -> np.ndarray:
        """trials x J x at most N rows x N. A bin's rows have outer products that sum to its covariance X X^H / L."""
        return self._scaled[0]

    @property
    def power(self) -> np.ndarray:
        """The mean power of each trial as it was given."""
        return self._scaled[1]

    @cached_property
    def covariance(self) -> np.ndarray:
        """trials x J x N x N."""
        return self.y.mT @ self.y.conj()

    @property
    def x(self) -> np.ndarray:
        """trials x J x N x L, for a method that relates frames or bins to each other; see `Problem.has_frames`."""
        raise TypeError("these data hold covariances alone")


class Frames(Bins):
    """From trials x J x N x L frames, which are never changed. `order` is the band's."""

    def __init__(self, raw: np.ndarray, order: np.ndarray) -> None:
        self._frames: np.ndarray = np.asarray(raw, complex).take(order, axis=2)

    def _rows(self) -> np.ndarray:
        return _fewest_rows(self._frames)

    def phase_rows(self) -> np.ndarray:
        return _fewest_rows(phase_only(self._frames))

    @cached_property
    def x(self) -> np.ndarray:
        return self._frames / np.sqrt(self.power)[:, None, None, None]


class Covariances(Bins):
    """From trials x J x N x N means of x x^H over the frames. `phases`, for SRP-PHAT, is that of `phase_only(x)`."""

    def __init__(self, raw: np.ndarray, order: np.ndarray, phases: np.ndarray | None = None) -> None:
        self._raw, self._phases, self._order = raw, phases, order

    def _rows(self) -> np.ndarray:
        return _factor(self._raw[..., self._order[:, None], self._order])

    def phase_rows(self) -> np.ndarray:
        if self._phases is None:
            raise TypeError("these data were given no `phases`")
        return _factor(self._phases[..., self._order[:, None], self._order])


def phase_only(frames: np.ndarray) -> np.ndarray:
    """x / |x|, entry by entry, and 0 where x is."""
    return np.sign(frames)


def as_rows(frames: np.ndarray) -> np.ndarray:
    """From ... x N x L to ... x L x N, divided by sqrt(L)."""
    return np.multiply(frames.mT, frames.shape[-1] ** -0.5, order="C")


def _fewest_rows(frames: np.ndarray) -> np.ndarray:
    sensors, snapshots = frames.shape[-2:]
    if snapshots > sensors:
        return _factor(frames @ frames.conj().mT / snapshots)
    return as_rows(frames)


def _factor(covariance: np.ndarray) -> np.ndarray:
    """Cholesky, loaded by what rounding may have taken from a singular matrix."""
    rounding = 50 * np.finfo(covariance.dtype).eps * np.trace(covariance, axis1=-2, axis2=-1).real.astype(float)
    loaded = covariance + (rounding[..., None, None] + 1e-300) * np.eye(covariance.shape[-1], dtype=complex)
    return np.ascontiguousarray(np.linalg.cholesky(loaded).mT)
