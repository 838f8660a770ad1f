"""Moving a source about on any array, and turning its uncertainty into deviations of the reported coordinates."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache, cached_property
from itertools import product

import numpy as np

from sbl_experiments.model.arrays import distances
from sbl_experiments.model.grids import Grid, default_step_deg, resolving_step_deg
from sbl_experiments.model.manifolds import Manifold, paths, phasors
from sbl_experiments.model.spaces import CURVATURE_LIMITS

Height = Callable[[np.ndarray], np.ndarray]  # from K x 4 waves to K values

CELLS_A_BEAM = 3
_ALIAS_LIKENESS = 0.9
_SMALL = 1e-3  # the step of finite differences, in radians


def grid_for(manifold: Manifold) -> Grid:
    """Peaks are climbed afterwards, so for a large array this is a little coarser than the default."""
    of_small_array = default_step_deg(replace(manifold, wavenumbers=manifold.wavenumbers / manifold.aperture))
    return Grid(
        manifold, max(default_step_deg(manifold), min(resolving_step_deg(manifold, CELLS_A_BEAM), of_small_array))
    )


class Search:
    """A manifold's grid, for some of its sensors. Sources are waves, as `model.spaces` defines them."""

    def __init__(self, manifold: Manifold, grid: Grid, sensors: np.ndarray) -> None:
        self.space, self.grid, self.positions = manifold.space, grid, manifold.positions[sensors]
        self.aperture = float(distances(self.positions).max())
        self._manifold, self.step = manifold, math.radians(grid.step_deg)

    def paths(self, waves: np.ndarray) -> np.ndarray:
        """K x N lengths from each source to each sensor, less their mean."""
        points = self.space.points(waves)
        lengths = paths(self.positions, self.space.directions(points), self.space.ranges(points)).T
        return lengths - lengths.mean(axis=1, keepdims=True)

    def responses(self, wavenumbers: np.ndarray, waves: np.ndarray) -> np.ndarray:
        """J x K x N steering vectors, in rows."""
        return phasors(wavenumbers[:, None, None] * self.paths(waves))

    def table(self, wavenumber: float) -> np.ndarray:
        """M x N steering vectors of the whole grid, in single precision."""
        return phasors(np.float32(wavenumber) * self._grid_paths)

    @cached_property
    def _grid_paths(self) -> np.ndarray:
        return self.paths(self.grid.waves).astype(np.float32)

    def moved(self, wave: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """K x 4 waves, these K x D steps away along orthonormal tangents, or as far as the space reaches."""
        space = self.space
        tangents = np.eye(4)[: space.axes]
        if space.shell:
            tangents = np.linalg.svd(wave[None, : space.axes])[2][1:] @ tangents
        waves = wave + steps[:, : space.angles] @ tangents
        sizes = np.linalg.norm(waves[:, :3], axis=1, keepdims=True)
        waves[:, :3] /= sizes if space.shell else np.maximum(sizes, 1)
        if space.near:
            waves[:, 3] = np.clip(wave[3] + steps[:, -1], *CURVATURE_LIMITS)
        return waves

    def climb(self, height: Height, wave: np.ndarray, precision: float) -> np.ndarray:
        """The summit near `wave`, by a pattern search whose step shrinks to `precision` grid steps."""
        pattern, step = _stencil(self.space.dimensions, 2), self.step
        for _ in range(100):
            waves = self.moved(wave, step * pattern)
            best = np.argmax(height(waves))
            has_stayed, wave = np.abs(waves[best] - wave).max() < 1.2 * step, waves[best]
            if has_stayed:
                if step < precision * self.step:
                    break
                step /= 3
        return wave

    def slopes(self, function: Callable[[np.ndarray], np.ndarray], wave: np.ndarray) -> np.ndarray:
        """D x ... derivatives along the tangents, of a function from K x 4 waves to K x ... values."""
        steps, wave = _SMALL * np.eye(self.space.dimensions), self._inside(wave)
        return (function(self.moved(wave, steps)) - function(self.moved(wave, -steps))) / (2 * _SMALL)

    def tolerance(self, wave: np.ndarray, path_error: float, speed_error: float = 0) -> np.ndarray:
        """The D x D covariance that comes of an independent error in each path, and a relative one in the speed."""
        yielding = np.linalg.pinv(self.slopes(self.paths, wave).T, rcond=1e-9)
        shift = speed_error * yielding @ self.paths(wave[None])[0]
        return path_error**2 * yielding @ yielding.T + np.outer(shift, shift)

    def deviations(self, wave: np.ndarray, covariance: np.ndarray) -> np.ndarray:
        """Of each coordinate, for a D x D covariance: half of the furthest that it gets within two deviations.

        Unlike a derivative, that holds at endfire, at the horizon and overhead.
        """
        variances, axes = np.linalg.eigh(covariance)
        around = _stencil(self.space.dimensions, 2)[1:]
        steps = 2 * around / np.linalg.norm(around, axis=1, keepdims=True) * np.sqrt(np.abs(variances)) @ axes.T
        return self.offsets(self.moved(wave, steps), wave).max(axis=0) / 2

    def offsets(self, waves: np.ndarray, wave: np.ndarray) -> np.ndarray:
        """K x coordinates: how far each reported coordinate lies from that of `wave`, or of K waves."""
        apart = np.abs(self.space.points(waves) - self.space.points(wave))
        apart[:, 0] = np.minimum(apart[:, 0], 360 - apart[:, 0])
        return apart

    def offsets_from_nearest(self, waves: np.ndarray, places: np.ndarray) -> np.ndarray:
        """`offsets`, each from the nearest of some other waves."""
        nearest = np.linalg.norm(waves[:, None] - places, axis=2).argmin(axis=1)
        return self.offsets(waves, places[nearest])

    def aliases(self, wave: np.ndarray, wavenumbers: np.ndarray) -> np.ndarray:
        """The other waves that look much the same at these wavenumbers. A mirror image is the same wave."""
        if wavenumbers.min() * self.aperture < 0.4:
            return np.empty((0, 4))
        # Imported here, since loading the compiler takes longer than most recordings do.
        from sbl_experiments.doa.aliases import aliases
        from sbl_experiments.doa.problem import dictionary_of

        manifold = replace(self._manifold, positions=self.positions, wavenumbers=np.unique(wavenumbers))
        waves = self.space.waves(aliases(dictionary_of(manifold), self.space.points(wave), least=_ALIAS_LIKENESS))
        return _distinct(np.vstack([wave, waves]))[1:]

    def alias_points(self, wave: np.ndarray, aliases: np.ndarray) -> np.ndarray:
        """The points of a wave's aliases, and the mirror images of all, sorted by angle."""
        points = self.space.points(_distinct(np.vstack([wave, aliases])))
        if self.space.has_mirror:
            images = self.space.mirrored(points)
            points = np.vstack([points, images[self.space.distance(points, images) > 1e-3]])
        return points[1:][np.argsort(points[1:, 0])]

    def _inside(self, wave: np.ndarray) -> np.ndarray:
        """A wave close by, with room for small steps to both sides."""
        inside = wave.copy()
        if not self.space.shell:
            inside[:3] /= max(1, float(np.linalg.norm(wave[:3])) + 2 * _SMALL)
        if self.space.near:
            inside[3] = np.clip(wave[3], CURVATURE_LIMITS[0] + _SMALL, CURVATURE_LIMITS[1] - _SMALL)
        return inside


def _distinct(waves: np.ndarray) -> np.ndarray:
    return waves[~np.tril(distances(waves) < 1e-6, -1).any(axis=1)]


@cache
def _stencil(dimensions: int, reach: int) -> np.ndarray:
    """Whole-number offsets, the nearest first, so that a tie stays put."""
    return np.array(sorted(product(range(-reach, reach + 1), repeat=dimensions), key=np.linalg.norm))
