"""What a direction finder is told: the array and grid, the number of sources, and the data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from sbl_experiments.kernels.evidence import Lags, Workspace
from sbl_experiments.kernels.rows import rows_of_snapshots
from sbl_experiments.kernels.simd import pad_rows
from sbl_experiments.model import arrays


class Line:
    """A linear array with its grid, and whatever depends on those alone, each worked out on first use.

    Solvers see the sensors in order of position; `order` takes the caller's rows there.
    """

    def __init__(self, positions: tuple[float, ...], grid_step_deg: float) -> None:
        self.order = np.argsort(positions, kind="stable")
        self.positions = np.array(positions)[self.order]
        self.sensors = len(positions)
        self.aperture = max(positions) - min(positions)
        self.spacing = arrays.uniform_spacing(self.positions)
        if self.spacing:  # exactly, so that equal lags are found to be equal
            self.positions = self.positions[0] + self.spacing * np.arange(self.sensors)
        self.grid_step_deg = grid_step_deg
        self.grid_deg = arrays.angle_grid(grid_step_deg)
        self.points = len(self.grid_deg)

    @cached_property
    def steering(self) -> np.ndarray:
        """N x M, with the phase reference at the array's centre."""
        return arrays.steering(self.positions - self.positions.mean(), self.grid_deg)

    @cached_property
    def atoms(self) -> np.ndarray:
        """M x N: the steering vectors as contiguous rows."""
        return np.ascontiguousarray(self.steering.T)

    @cached_property
    def padded_conjugate(self) -> np.ndarray:
        """conj(steering) with padded rows, so that `product(y, this)` is a_m^H y_l."""
        return pad_rows(self.steering.conj())

    @cached_property
    def lags(self) -> Lags:
        """For the evidence step."""
        return Lags.of(self.positions)

    @cached_property
    def table(self) -> np.ndarray:
        """For the evidence step."""
        return self.lags.table(np.sin(np.radians(self.grid_deg)))

    @property
    def table_bytes(self) -> int:
        """At least the size of `table`, without building it."""
        return 16 * self.points * (self.sensors if self.spacing else self.sensors * (self.sensors + 1) // 2)

    def workspace(self, columns: int) -> Workspace:
        """Fresh scratch space for the evidence step."""
        return Workspace.create(self.lags, self.points, columns)


prepared_line = lru_cache(maxsize=4)(Line)


@dataclass(frozen=True)
class Problem:
    """Everything but the data."""

    line: Line
    sources: int
    snapshots: int
    given: Mapping[str, Any] = field(default_factory=dict)  # the truths that the solver declared


class Snapshots:
    """A batch of trials, in the forms that methods want. All but `raw` are scaled to unit mean power per trial."""

    y: np.ndarray  # trials x min(N, L) x N rows whose outer products sum to the sample covariance X X^H / L
    power: np.ndarray  # the mean power of each trial of `raw`

    def __init__(self, raw: np.ndarray, order: np.ndarray) -> None:
        """`raw` is trials x N x L, complex, with its rows in the caller's order, and is never changed."""
        self.raw, self._order = raw, order
        rows, self.power = rows_of_snapshots(raw[:, None], order)
        self.y = rows[:, 0]

    def __len__(self) -> int:
        return len(self.raw)

    @cached_property
    def x(self) -> np.ndarray:
        """trials x N x L, for methods to which the order of the snapshots matters."""
        return self.raw[:, self._order] / np.sqrt(self.power)[:, None, None]

    @cached_property
    def covariance(self) -> np.ndarray:
        """trials x N x N."""
        return self.y.mT @ self.y.conj()
