"""What a direction finder is told besides the data: the array, its bins and its grid, and the number of sources."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from sbl_experiments.kernels.evidence import Lags, Shortcut, Workspace
from sbl_experiments.kernels.peaks import PeakFit
from sbl_experiments.kernels.simd import padded
from sbl_experiments.kernels.waves import Geometry
from sbl_experiments.model import arrays, grids
from sbl_experiments.model.manifolds import Manifold


class Dictionary:
    """A manifold with its grid, and whatever depends on those alone, each worked out on first use.

    Methods see the sensors in order of position, measured from the array's centre where sources are far; `order` takes
    the caller's rows there. Get one from `dictionary_of`.
    """

    def __init__(self, manifold: Manifold, step_deg: float) -> None:
        self.given, self.space, self.step_deg = manifold, manifold.space, step_deg
        in_frame = (manifold.positions - self.space.centre) @ self.space.frame.T
        # With equal coordinates made equal, pairs that are the same offset apart face the same way.
        self.order = np.lexsort(np.round(in_frame / np.abs(in_frame).max(), 9).T[::-1])
        in_frame = in_frame[self.order]
        self.sensors, self.bins, self.aperture = len(in_frame), len(manifold.wavenumbers), manifold.aperture
        self.spacing = arrays.uniform_spacing(in_frame[:, 0] + self.space.centre[0]) if self.space.is_line else None
        if self.spacing:  # exactly, so that equal lags are found to be equal
            in_frame[:, 0] = self.spacing * (np.arange(self.sensors) - (self.sensors - 1) / 2)
        if not self.space.near:  # a far source's phases do not depend on the other coordinates
            in_frame[:, self.space.axes :] = 0
        self.in_frame = in_frame  # N x 3
        self.manifold = replace(manifold, positions=in_frame @ self.space.frame + self.space.centre * self.space.near)

    @property
    def is_symmetric(self) -> bool:
        """Whether reversing the sensors' order reflects them in their centre."""
        return bool(np.ptp(self.in_frame + self.in_frame[::-1], axis=0).max() <= 1e-9 * np.ptp(self.in_frame))

    @cached_property
    def grid(self) -> grids.Grid:
        """The candidate points."""
        return grids.Grid(self.manifold, self.step_deg)

    @cached_property
    def points(self) -> int:
        """M."""
        return len(self.grid.points)

    @cached_property
    def steering(self) -> np.ndarray:
        """J x N x M."""
        return self.manifold.response(self.grid.points)

    @cached_property
    def atoms(self) -> np.ndarray:
        """J x M x N: the steering vectors as contiguous rows."""
        return np.ascontiguousarray(self.steering.mT)

    @cached_property
    def geometry(self) -> Geometry:
        """For kernels that leave the grid."""
        return Geometry.of(self.in_frame, self.manifold)

    @cached_property
    def lags(self) -> Lags:
        """For the evidence step."""
        return Lags.of(self.in_frame, shared=not self.space.near)

    @cached_property
    def tables(self) -> np.ndarray:
        """The evidence step's table for each bin."""
        return self.lags.table(self.steering)

    @cached_property
    def lag_count(self) -> int:
        """The number of distinct lags."""
        return self.sensors if self.spacing else len(self.lags.pairs)

    @cached_property
    def table_bytes(self) -> int:
        """About the size of `tables`, without building them."""
        return 16 * self.bins * padded(grids.point_count(self.space, self.step_deg)) * self.lag_count

    def workspace(self, columns: int) -> Workspace:
        """Fresh scratch space for the evidence step."""
        return Workspace.create(self.lags, self.points, columns)

    def shortcut(self, y: np.ndarray) -> Shortcut | None:
        """For the evidence step on these rows."""
        return Shortcut.of(y, bool(self.spacing))

    def peak_fit(self, sources: int, columns: int) -> PeakFit:
        """Fresh scratch space for the noise outside a spectrum's peaks."""
        return PeakFit.create(self.grid.neighbours, sources, self.sensors, columns)

    def with_step(self, step_deg: float) -> "Dictionary":
        """The same array on another grid."""
        return self if step_deg == self.step_deg else dictionary_of(self.given, step_deg)

    def resolving(self, cells: float) -> "Dictionary":
        """The same array on a grid with this many cells across a beam, whatever the present one."""
        return self.with_step(_resolving_step_deg(self.given, cells))


@lru_cache(maxsize=32)
def _resolving_step_deg(manifold: Manifold, cells: float) -> float:
    return 180 / math.ceil(180 / grids.resolving_step_deg(manifold, cells))


@lru_cache(maxsize=8)
def dictionary_of(manifold: Manifold, step_deg: float | None = None) -> Dictionary:
    """Kept for reuse. With no step, the grid suits the array."""
    return Dictionary(manifold, step_deg or grids.default_step_deg(manifold))


@dataclass(frozen=True)
class Problem:
    """Everything but the data."""

    dictionary: Dictionary
    sources: int
    snapshots: int  # or frames
    given: Mapping[str, Any] = field(default_factory=dict)  # the truths that the method declared
    has_snapshots: bool = True  # False if the data are covariances alone
    frequencies_hz: np.ndarray | None = None  # of a wideband scene's bins

    def with_sources(self, sources: int) -> "Problem":
        """The same for another number of sources."""
        return self if sources == self.sources else replace(self, sources=sources)

    def setup(self) -> dict[str, np.ndarray]:
        """The array as a user's code sees it, in the caller's order. `positions` is N on a line along x, or else N x 2
        or N x 3; a band has one such for each of its `frequencies_hz`, in that bin's wavelengths."""
        manifold = self.dictionary.given
        positions = manifold.positions[:, 0 if manifold.space.broadside else slice(2 + manifold.positions[:, 2].any())]
        if self.frequencies_hz is None:
            return {"positions": positions}
        return {"positions": np.multiply.outer(manifold.wavenumbers, positions), "frequencies_hz": self.frequencies_hz}
