"""The candidate points that methods scan, and how fine they must be."""

import math
from functools import cached_property

import numpy as np

from sbl_experiments.model.manifolds import Manifold, paths
from sbl_experiments.model.spaces import CURVATURE_LIMITS, Space, unit_vectors
from sbl_experiments.support.errors import SettingError

MAX_LINE_POINTS = 36_000
MAX_POINTS = 1_000_000
# An automatic step is never so fine that a grid in two or three coordinates would pass this.
_MOST_AUTOMATIC_POINTS = 100_000
_MOST_NEIGHBOURS = 48
# In wavelengths. A longer array's beam can fall between points 1 degree apart.
_WIDEST_FOR_ONE_DEGREE = 40


def angle_grid(step_deg: float, span_deg: float = 180) -> np.ndarray:
    """From -90 up to, but without, the end of the span."""
    return -90.0 + step_deg * np.arange(math.ceil(span_deg / step_deg - 1e-9))


def point_count(space: Space, step_deg: float) -> int:
    """The size of a grid, without building it; for two angles, roughly."""
    step = math.radians(step_deg)
    directions = math.pi * space.angles * (1 + space.shell) / step**space.angles
    return math.ceil(directions - 1e-9) * (len(_curvatures(step)) if space.near else 1)


def check_step(space: Space, step_deg: float) -> None:
    """Refuse a step that a user gave, before anything of its size is built."""
    if (count := point_count(space, step_deg)) > MAX_POINTS:
        cause = f"{step_deg:g} degrees makes {count:,} points here, and {MAX_POINTS:,} is the most; give a coarser step"
        raise SettingError(("grid_step_deg",), f"{cause}, with `refine: ml`")


def resolving_step_deg(manifold: Manifold, cells: float) -> float:
    """The step at which a beam, one radian over the aperture, spans this many cells, if the grid's size allows."""
    step = max(math.degrees(1 / (cells * manifold.aperture)), 180 / MAX_LINE_POINTS)
    while point_count(manifold.space, step) > _MOST_AUTOMATIC_POINTS:
        step *= 1.1
    return min(step, 90 / len(manifold.positions) ** (1 / manifold.space.angles))


def default_step_deg(manifold: Manifold) -> float:
    """1 degree for one coordinate, subdivided for a long array; for more, a quarter of a beam, and 5 at most."""
    if manifold.space.dimensions > 1:
        return 90 / math.ceil(90 / min(resolving_step_deg(manifold, 4), 5))
    return 1 / math.ceil(1 / resolving_step_deg(manifold, 4)) if manifold.aperture > _WIDEST_FOR_ONE_DEGREE else 1.0


class Grid:
    """M points about `step_deg` apart: [-90, 90) for a line, a ring of azimuths, or rings that cover a sphere or half
    of one. Near sources repeat that at each of some ranges, evenly spaced in 1 / range."""

    def __init__(self, manifold: Manifold, step_deg: float) -> None:
        self._manifold, self.step_deg, space = manifold, step_deg, manifold.space
        if space.axes == 1:
            waves = np.outer(np.sin(np.radians(angle_grid(step_deg))), [1, 0, 0, 0])
        else:
            waves = np.pad(-_rings(space, step_deg)[:, : space.axes], [(0, 0), (0, 4 - space.axes)])
        if space.near:
            waves = np.concatenate([waves + [0, 0, 0, level] for level in _curvatures(math.radians(step_deg))])
        self.waves = waves
        # From the angles, since arcsin(sin) would not give whole degrees back.
        self.points = angle_grid(step_deg)[:, None] if space.broadside and space.is_line else space.points(waves)

    @cached_property
    def neighbours(self) -> np.ndarray:
        """M x any cell numbers, padded with the cell's own. A peak is a cell that none of its neighbours exceeds.

        With several coordinates they are the cells whose wavefronts are nearest. A beam that is long in one direction,
        as at the horizon or in range, would otherwise cross the grid as a chain of peaks.
        """
        space, cells = self._manifold.space, np.arange(len(self.waves))[:, None]
        if space.dimensions == 1:
            return (cells + [-1, 1]) % len(cells) if space.shell else np.clip(cells + [-1, 1], 0, len(cells) - 1)
        from scipy.spatial import KDTree

        positions = self._manifold.positions[:: math.ceil(len(self._manifold.positions) / 64)]
        fronts = paths(positions, space.directions(self.points), space.ranges(self.points)).T
        fronts -= fronts.mean(axis=1, keepdims=True)
        fronts = fronts @ np.linalg.eigh(fronts.T @ fronts)[1][:, -4:]
        reach = 1.6 * math.radians(self.step_deg) * np.linalg.norm(positions - positions.mean(axis=0), 2)
        found = KDTree(fronts).query(fronts, _MOST_NEIGHBOURS, distance_upper_bound=reach)[1]
        found = found[:, : np.count_nonzero((found < len(cells)).any(axis=0))]
        return np.where(found < len(cells), found, cells)

    def nearest(self, waves: np.ndarray) -> np.ndarray:
        """The cells nearest to ... x 4 waves."""
        from scipy.spatial import KDTree

        return KDTree(self.waves).query(np.nan_to_num(waves))[1]


def _rings(space: Space, step_deg: float) -> np.ndarray:
    """Unit vectors in the array's frame."""
    if space.angles == 1:
        return unit_vectors(angle_grid(step_deg, 360) + 90, 0.0)
    upper = np.linspace(0, 90, math.ceil(90 / step_deg - 1e-9) + 1)
    elevations = np.concatenate([-upper[:0:-1], upper]) if space.shell else upper
    counts = np.ceil(360 * np.cos(np.radians(elevations)) / step_deg - 1e-9).clip(1).astype(int)
    return unit_vectors(np.concatenate([np.arange(n) * (360 / n) for n in counts]), np.repeat(elevations, counts))


def _curvatures(step: float) -> np.ndarray:
    return np.linspace(*CURVATURE_LIMITS, math.ceil(CURVATURE_LIMITS[1] / step) + 1)
