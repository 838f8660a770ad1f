"""What a wideband method is told: the array, the bins, the candidate directions and the number of sources."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sbl_experiments.kernels.evidence import Lags, Workspace
from sbl_experiments.kernels.simd import padded, padded_zeros
from sbl_experiments.model import arrays


class Band:
    """Any array, J bins and M candidate directions: a_jm[n] = exp(-j 2 pi wavenumber_j position_n . direction_m).

    `positions` is N or N x dimensions in any unit, and `wavenumbers` is one over each bin's wavelength in that unit:
    frequency over speed, for metres. `directions` is M or M x dimensions, the way each wave travels: sin(theta) for a
    line, and minus the unit vector towards the source otherwise. A peak is a direction that none of its `neighbours`
    (M x any, cell numbers) exceeds; by default those are the cells before and after it.

    Solvers see a line's sensors in order of position; `order` takes the caller's rows there.
    """

    def __init__(
        self, positions: ArrayLike, wavenumbers: ArrayLike, directions: ArrayLike, neighbours: ArrayLike | None = None
    ) -> None:
        places = np.asarray(positions, float)
        self.order = np.argsort(places, kind="stable") if places.ndim == 1 else np.arange(len(places))
        self.positions = places[self.order]
        self.wavenumbers, self.directions = np.asarray(wavenumbers, float), np.asarray(directions, float)
        self.sensors, self.bins, self.points = len(places), len(self.wavenumbers), len(self.directions)
        self.spacing = arrays.uniform_spacing(self.positions) if places.ndim == 1 else None
        if neighbours is None:
            neighbours = np.clip(np.arange(self.points)[:, None] + [-1, 1], 0, self.points - 1)
        self.neighbours = np.ascontiguousarray(neighbours, np.int64)

    @cached_property
    def steering(self) -> np.ndarray:
        """J x N x M, with the phase reference at the first sensor."""
        offsets = (self.positions - self.positions[0]).reshape(self.sensors, -1)
        paths = offsets @ self.directions.reshape(self.points, -1).T
        return np.exp(-2j * np.pi * self.wavenumbers[:, None, None] * paths)

    @cached_property
    def lags(self) -> Lags:
        """For the evidence step."""
        return Lags.of(self.positions)

    @cached_property
    def tables(self) -> np.ndarray:
        """The evidence step's table for each bin."""
        tables = padded_zeros(self.bins, 2 * len(self.lags.offsets), self.points)
        for table, wavenumber in zip(tables, self.wavenumbers, strict=True):
            table[:] = self.lags.table(wavenumber * self.directions)
        return tables

    @property
    def lag_count(self) -> int:
        """At least the number of distinct lags, without finding them."""
        return self.sensors if self.spacing else self.sensors * (self.sensors - 1) // 2 + 1

    @property
    def table_bytes(self) -> int:
        """At least the size of `tables`, without building them."""
        return 16 * self.bins * padded(self.points) * self.lag_count

    def workspace(self, columns: int) -> Workspace:
        """Fresh scratch space for the evidence step."""
        return Workspace.create(self.lags, self.points, columns)


class BandLine(Band):
    """A linear array with the grid [-90, 90)."""

    def __init__(self, positions: ArrayLike, wavenumbers: ArrayLike, grid_step_deg: float) -> None:
        self.grid_step_deg, self.grid_deg = grid_step_deg, arrays.angle_grid(grid_step_deg)
        super().__init__(positions, wavenumbers, np.sin(np.radians(self.grid_deg)))

    @cached_property
    def bin_positions(self) -> np.ndarray:
        """J x N: the distances from the first sensor, in each bin's wavelengths."""
        return np.outer(self.wavenumbers, self.positions - self.positions[0])


prepared_band = lru_cache(maxsize=2)(BandLine)


@dataclass(frozen=True)
class Problem:
    """Everything but the data."""

    band: Band
    sources: int
    snapshots: int  # frames
    given: Mapping[str, Any] = field(default_factory=dict)  # the truths that the solver declared
    has_frames: bool = True  # False if the data will be `Covariances`

    @property
    def line(self) -> BandLine:
        """The band, for whatever works in angles from broadside."""
        if not isinstance(self.band, BandLine):
            raise TypeError("angles from broadside need a BandLine; on other directions, use the solver's `scan`")
        return self.band
