"""A batch of trials, in the forms that methods want. Narrowband data have one bin."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sbl_experiments.kernels.rows import rows_of_covariance, rows_of_snapshots


@dataclass(frozen=True, eq=False)
class Data:
    """Each trial is scaled as a whole, to unit mean power over its bins and sensors. A bin may be silent, a trial not.

    What was given is never changed, and `order`, the dictionary's, takes its sensors to the order that methods see.
    """

    y: np.ndarray  # trials x J x at most N rows x N; a bin's rows have outer products that sum to X X^H / L
    power: np.ndarray  # the mean power of each trial as it was given
    order: np.ndarray
    snapshots: np.ndarray | None = None  # as given
    phases: np.ndarray | None = None  # as given

    @staticmethod
    def of_snapshots(x: np.ndarray, order: np.ndarray) -> "Data":
        """From trials x J x N x L complex snapshots or frames."""
        return Data(*rows_of_snapshots(x, order), order, x)

    @staticmethod
    def of_covariance(covariance: np.ndarray, order: np.ndarray, phases: np.ndarray | None = None) -> "Data":
        """From trials x J x N x N means of x x^H. `phases`, for SRP-PHAT, is that of x / |x|."""
        return Data(*rows_of_covariance(covariance, order), order, None, phases)

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, trials: np.ndarray | slice) -> "Data":
        given = (None if part is None else part[trials] for part in (self.snapshots, self.phases))
        return Data(self.y[trials], self.power[trials], self.order, *given)

    @cached_property
    def covariance(self) -> np.ndarray:
        """trials x J x N x N."""
        return self.y.mT @ self.y.conj()

    @cached_property
    def x(self) -> np.ndarray:
        """trials x J x N x L, for a method that relates snapshots to each other; see `Problem.has_snapshots`."""
        assert self.snapshots is not None
        return self.snapshots.take(self.order, axis=2) / np.sqrt(self.power)[:, None, None, None]

    def phase_rows(self) -> np.ndarray:
        """As `y`, of x / |x| entry by entry, which is 0 where x is."""
        if self.phases is not None:
            return rows_of_covariance(self.phases, self.order)[0]
        assert self.snapshots is not None
        return rows_of_snapshots(np.sign(self.snapshots), self.order)[0]
