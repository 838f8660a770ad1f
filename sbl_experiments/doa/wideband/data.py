"""A batch of wideband trials, held as frames or, for a long recording, as each bin's covariance."""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from sbl_experiments.kernels.rows import rows_of_covariance, rows_of_snapshots


class Bins(ABC):
    """The forms that methods want. Each trial is scaled as a whole, to unit mean power over its bins and sensors.

    A bin may be silent, but a trial may not.
    """

    @abstractmethod
    def _reduce(self) -> tuple[np.ndarray, np.ndarray]:
        """`y` and `power`."""

    @abstractmethod
    def phase_rows(self) -> np.ndarray:
        """As `y`, of `phase_only` frames."""

    def __len__(self) -> int:
        return len(self.y)

    @cached_property
    def _scaled(self) -> tuple[np.ndarray, np.ndarray]:
        return self._reduce()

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
        self._raw, self._order = np.asarray(raw, complex), order

    def _reduce(self) -> tuple[np.ndarray, np.ndarray]:
        return rows_of_snapshots(self._raw, self._order)

    def phase_rows(self) -> np.ndarray:
        return rows_of_snapshots(phase_only(self._raw), self._order)[0]

    @cached_property
    def x(self) -> np.ndarray:
        return self._raw.take(self._order, axis=2) / np.sqrt(self.power)[:, None, None, None]


class Covariances(Bins):
    """From trials x J x N x N means of x x^H over the frames. `phases`, for SRP-PHAT, is that of `phase_only(x)`."""

    def __init__(self, raw: np.ndarray, order: np.ndarray, phases: np.ndarray | None = None) -> None:
        self._raw, self._phases, self._order = raw, phases, order

    def _reduce(self) -> tuple[np.ndarray, np.ndarray]:
        return rows_of_covariance(self._raw, self._order)

    def phase_rows(self) -> np.ndarray:
        if self._phases is None:
            raise TypeError("these data were given no `phases`")
        return rows_of_covariance(self._phases, self._order)[0]


def phase_only(frames: np.ndarray) -> np.ndarray:
    """x / |x|, entry by entry, and 0 where x is."""
    return np.sign(frames)
