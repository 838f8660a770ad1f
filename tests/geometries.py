"""Arrays of every kind with two sources each, and their data, written apart from the package's own model."""

from typing import NamedTuple

import numpy as np

from tests.support import gaussian

_TURNS = np.arange(9) * 2 * np.pi / 9
RING = 0.7 * np.column_stack([np.cos(_TURNS), np.sin(_TURNS)])
GRID = 0.5 * np.indices((3, 4)).reshape(2, -1).T
CLOUD = np.random.default_rng(7).uniform(-0.7, 0.7, (11, 3))


class Geometry(NamedTuple):
    positions: np.ndarray
    angles: list
    elevations: list | None = None
    ranges: list | None = None
    step_deg: float = 6.0

    @property
    def is_line(self):
        return self.ranges is None and np.linalg.matrix_rank(self.places - self.places[0], 1e-9) == 1

    @property
    def places(self):
        columns = np.reshape(self.positions, (len(self.positions), -1))
        return np.pad(columns, [(0, 0), (0, 3 - columns.shape[1])])

    @property
    def flags(self):
        return {"in_plane": self.elevations is None, "near_field": self.ranges is not None}

    def towards(self, angles, elevations):
        azimuth = np.radians(np.add(angles, 90 * (np.ndim(self.positions) == 1)))
        elevation = np.radians(np.zeros_like(azimuth) if elevations is None else elevations)
        return np.stack([np.cos(azimuth) * np.cos(elevation), np.sin(azimuth) * np.cos(elevation), np.sin(elevation)])

    def leads(self, towards=None, ranges=None):
        towards = self.towards(self.angles, self.elevations) if towards is None else towards
        if self.ranges is None:
            return self.places @ towards
        ranges = np.array(self.ranges if ranges is None else ranges)
        return ranges - np.linalg.norm(self.places[:, :, None] - ranges * towards, axis=1)


GEOMETRIES = {
    "slanting line": Geometry(np.outer(np.arange(8), [0.4, 0.3]), [100, 150], step_deg=1),
    "circle, in its plane": Geometry(RING, [141, 358.6], step_deg=2),
    "circle": Geometry(RING, [41, 203], [32, 58]),
    "rectangle": Geometry(GRID, [77, 251], [55, 37]),
    "upright plane": Geometry(GRID @ [[1, 0, 0], [0, 0, 1]], [52, 121], [-21, 33]),
    "cloud": Geometry(CLOUD, [23, 198], [-38, 27]),
    "near line": Geometry(0.5 * np.arange(10), [-24, 17], None, [9, 14], 2),
    "near circle": Geometry(1.3 * RING, [41, 203], None, [3, 5], 3),
}


def heard(geometry, count, snr_db, wavenumbers=(1.0,), trials=(), seed=0):
    """[trials x] bins x sensors x count, of unit-power sources."""
    rng, lead = np.random.default_rng(seed), (*np.atleast_1d(trials).astype(int), len(wavenumbers))
    a = np.exp(2j * np.pi * np.multiply.outer(wavenumbers, geometry.leads()))
    return a @ gaussian(rng, *lead, a.shape[2], count) + 10 ** (-snr_db / 20) * gaussian(rng, *lead, a.shape[1], count)


def errors_deg(geometry, points):
    """From each source to the nearest of ... x K points, along a great circle."""
    found = geometry.towards(points[..., 0], None if geometry.elevations is None else points[..., 1])
    cosines = np.einsum("x...k,xi->...ki", found, geometry.towards(geometry.angles, geometry.elevations))
    return np.degrees(np.arccos(np.minimum(cosines.max(axis=-2), 1)))
