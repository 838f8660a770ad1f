"""What an array hears from a source at any point, in each frequency bin."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import ArrayLike

from sbl_experiments.model import arrays
from sbl_experiments.model.spaces import Space


def steering(positions: np.ndarray, directions: np.ndarray, ranges: np.ndarray | None = None) -> np.ndarray:
    """... x N x K responses, for ... x N x 3 positions and ... x K x 3 unit vectors u, with lengths in wavelengths.

    A far source gives exp(j 2 pi p.u), and one at range r gives exp(-j 2 pi (|r u - p| - r)).
    """
    if ranges is None:
        return np.exp(1j * (2 * np.pi * positions @ directions.mT))
    return np.exp(-2j * np.pi * paths(positions, directions, ranges))


def phasors(lengths: np.ndarray) -> np.ndarray:
    """The responses for `paths` in wavelengths. Single precision stays single, and is many times faster."""
    phase = -2 * np.pi * lengths
    return np.cos(phase) + 1j * np.sin(phase)


def paths(positions: np.ndarray, directions: np.ndarray, ranges: np.ndarray | None) -> np.ndarray:
    """|r u - p| - r, shaped as `steering`, in a form that stays exact as r grows. It is -p.u for a far source."""
    far = -positions @ directions.mT
    if ranges is None:
        return far
    excess = 2 * far + np.sum(positions**2, axis=-1, keepdims=True) / ranges[..., None, :]
    return excess / (1 + np.sqrt(np.maximum(1 + excess / ranges[..., None, :], 0)))


@dataclass(frozen=True, eq=False)
class Manifold:
    """N sensors, J bins and the space of the sources. Narrowband is one bin. Make one with `Manifold.of`."""

    positions: np.ndarray  # N x 3, in any unit, which ranges share
    wavenumbers: np.ndarray  # J: one over each bin's wavelength in that unit
    space: Space

    @staticmethod
    def of(
        positions: ArrayLike,
        wavenumbers: ArrayLike = (1.0,),
        *,
        elevation: bool = True,
        near: bool = False,
        measured: bool = False,
    ) -> "Manifold":
        """From N, N x 2 or N x 3 positions. Without `elevation`, sources are known to lie in z = 0.

        `measured` positions may have been rounded, and then still make a line or a plane.
        """
        places, numbers = np.asarray(positions, float), np.asarray(wavenumbers, float)
        return _manifold(places.tobytes(), len(places), numbers.tobytes(), elevation, near, measured)

    @cached_property
    def aperture(self) -> float:
        """The greatest distance between two sensors, in the shortest wavelength."""
        return float(arrays.distances(self.positions).max() * self.wavenumbers.max())

    def response(self, points: np.ndarray) -> np.ndarray:
        """... x J x N x K, for ... x K points. The phase is 0 at the origin."""
        return self.response_at(self.positions, points)

    def response_at(self, positions: np.ndarray, points: np.ndarray) -> np.ndarray:
        """As `response`, for sensors at these ... x N x 3 positions instead."""
        scale, ranges = self.wavenumbers[:, None], self.space.ranges(points)
        return steering(
            scale[..., None] * positions[..., None, :, :],
            self.space.directions(points)[..., None, :, :],
            None if ranges is None else scale * ranges[..., None, :],
        )

    def jacobian(self, points: np.ndarray) -> np.ndarray:
        """... x J x N x K x D derivatives of `response`: per radian along `Space.tangents`, then by ln(range)."""
        slopes = np.einsum("nx,...kdx->...nkd", self.positions, self.space.tangents(points))
        if (ranges := self.space.ranges(points)) is not None:
            path, distance = paths(self.positions, self.space.directions(points), ranges), ranges[..., None, :]
            squares = np.sum(self.positions**2, axis=1, keepdims=True)
            outward = (squares - path**2) / (2 * distance)
            slopes = np.concatenate([slopes, outward[..., None]], axis=-1) / (1 + path / distance)[..., None]
        # Rounding must not pass for a slope, as along the sensors' line or plane.
        scale = 1e-12 * np.abs(self.positions).max()
        slopes = slopes * (np.ptp(slopes, axis=-3, keepdims=True) > scale)
        turns = 2j * np.pi * self.wavenumbers[:, None, None, None]
        return turns * slopes[..., None, :, :, :] * self.response(points)[..., None]


@lru_cache(maxsize=32)
def _manifold(
    positions: bytes, sensors: int, wavenumbers: bytes, elevation: bool, near: bool, measured: bool
) -> Manifold:
    places, numbers = arrays.in_space(np.frombuffer(positions).reshape(sensors, -1)), np.frombuffer(wavenumbers)
    extent, wavelength = np.linalg.norm(np.ptp(places, axis=0)), 1 / numbers.max()
    straight = min(0.02 * extent, 0.05 * wavelength) if measured else 1e-7 * extent
    flat = min(straight, 0.01 * wavelength)
    return Manifold(places, numbers, Space.of(places, elevation, near, straight, flat))
