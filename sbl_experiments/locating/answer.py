"""The sources in one stretch of a recording."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from sbl_experiments.model.spaces import Space


@dataclass(frozen=True, eq=False, repr=False)
class Answer:
    """Arrays have an entry for each source, in the order of the angles. NaN stands for what the data cannot say."""

    space: Space
    points: np.ndarray  # a row for each source: the angle, then the elevation and the range where there are any
    point_std: np.ndarray  # the standard deviations of `points`
    powers: np.ndarray  # at one sensor, in the data's unit squared
    significant: np.ndarray  # True or False; None for a covariance of an unknown number of snapshots
    alias_points: list[np.ndarray]  # for each source, the other points that fit as well
    grid_points: np.ndarray
    spectrum: np.ndarray  # at `grid_points`; empty for silence
    fit: float = math.nan
    notes: tuple[str, ...] = ()
    start_s: float = field(default=math.nan, kw_only=True)
    stop_s: float = field(default=math.nan, kw_only=True)

    @classmethod
    def of(cls, space: Space, found: Any, spectrum: np.ndarray) -> Self:
        """From an `Estimate`, or its like for sound."""
        if not np.isfinite(found.angles_deg).all():
            raise FloatingPointError("it gave an angle that is not finite")
        sources = found.points, found.point_std, found.powers, found.significant, found.alias_points
        return cls(
            space,
            *sources,
            found.grid_points,
            spectrum,
            float(found.fit),
            tuple(found.notes),
        )

    @classmethod
    def silence(cls, space: Space) -> Self:
        """No source, and no spectrum."""
        nowhere, nothing = np.empty((0, len(space.coordinates))), np.empty(0)
        return cls(space, nowhere, nowhere, nothing, np.empty(0, bool), [], nowhere, nothing)

    def __repr__(self) -> str:
        return f"{type(self).__name__}(angles_deg={np.array2string(self.angles_deg, precision=3, separator=', ')})"

    @property
    def angles_deg(self) -> np.ndarray:
        """From broadside on a line along x, and otherwise azimuths in [0, 360)."""
        return self.points[:, 0]

    @property
    def std_deg(self) -> np.ndarray:
        """The standard deviations of the angles."""
        return self.point_std[:, 0]

    @property
    def elevations_deg(self) -> np.ndarray | None:
        """None where the array cannot measure them."""
        return self.points[:, 1] if self.space.elevation else None

    @property
    def ranges(self) -> np.ndarray | None:
        """From the origin, in the positions' unit; None unless `near_field`."""
        return self.space.ranges(self.points)

    @property
    def aliases_deg(self) -> list[np.ndarray]:
        """For each source, the other angles that fit as well."""
        return [points[:, 0] for points in self.alias_points]

    @property
    def doubted(self) -> np.ndarray:
        """True for a source that is known not to be significant."""
        return np.equal(self.significant, False)

    @cached_property
    def profile(self) -> tuple[np.ndarray, np.ndarray]:
        """Rising angles, and the spectrum's greatest value at each, over any other coordinates and mirror images."""
        angles, heights = self.grid_points[:, 0], self.spectrum
        if self.space.has_mirror:
            angles, heights = np.append(angles, self.space.mirrored(self.grid_points)[:, 0]), np.tile(heights, 2)
        if self.space.dimensions > 1:
            step = 5 if len(self.spectrum) < 10_000 else 2
            angles = np.round(angles / step) * step
        angles, cells = np.unique(angles, return_inverse=True)
        greatest = np.zeros(len(angles))
        np.maximum.at(greatest, cells, heights)
        return angles, greatest

    def only(self, sources: np.ndarray) -> Self:
        """With the sources of these numbers alone, sorted by angle."""
        kept = sources[np.argsort(self.angles_deg[sources], kind="stable")]
        columns: dict[str, Any] = {
            name: getattr(self, name)[kept] for name in ("points", "point_std", "powers", "significant")
        }
        return replace(self, alias_points=[self.alias_points[at] for at in kept], **columns)

    def noting(self, *notes: str) -> Self:
        """With these notes after its own."""
        return replace(self, notes=(*self.notes, *notes))


Finder = Callable[[int | None], Answer]  # from the number of sources, or None to count them


class Search(NamedTuple):
    """A recording with the method that will search it."""

    finder: Callable[[int, int], Finder | None]  # reads the samples from start to stop; None if they are silent
    shortest: int  # the least number of samples in a stretch
    space: Space
    method: str
    description: str
