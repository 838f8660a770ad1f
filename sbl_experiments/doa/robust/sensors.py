"""The channels that are in use: where they are, and one trial's data on them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sbl_experiments.kernels.flawed import respond
from sbl_experiments.kernels.waves import Geometry

# Added to the diagonal of data of unit power, so that exact data have a noise level.
LOADING = 1e-9
MOST_SOURCES = 64


@dataclass(frozen=True, eq=False)
class Layout:
    """N channels, and whatever depends on their places alone."""

    channels: np.ndarray  # their numbers in the user's order
    geometry: Geometry
    grid: np.ndarray  # M x 4 waves

    def only(self, rows: np.ndarray) -> "Layout":
        """These rows alone."""
        places, paths = (np.ascontiguousarray(part[:, rows]) for part in (self.geometry.places, self.geometry.paths))
        return Layout(self.channels[rows], self.geometry._replace(places=places, paths=paths), self.grid)

    @cached_property
    def atoms(self) -> np.ndarray:
        """M x N responses. Single precision is enough to choose a start."""
        return _responses(self.geometry.fresh(), self.grid).astype(np.complex64)

    @cached_property
    def lags(self) -> int:
        """The number of distinct offsets between two sensors, up to their sign."""
        return np.unique(np.round(self._offsets @ [1, np.e, np.pi], 5)).size // 2

    @cached_property
    def colourings(self) -> np.ndarray:
        """kinds x 2 x N x N: the ways in which noise may be correlated, as `kernels.flawed` takes them.

        Not at all; fading with distance; between nearest neighbours alone; as in a diffuse field; and fading with the
        channels' numbers, as crosstalk does. Those that come to the same on this array are listed once.
        """
        distances = np.linalg.norm(self._offsets, axis=2)
        others, ones = 1 - np.eye(len(distances)), np.ones_like(distances)
        nearest = np.median(np.where(distances > 0, distances, np.inf).min(axis=1))
        kinds = [
            (0 * ones, ones),
            (others, np.maximum(distances / nearest, 1 - others)),
            (others * (distances < 1.2 * nearest), ones),
            (others * np.sinc(2 * distances), ones),
            (others, np.maximum(np.abs(self.channels[:, None] - self.channels), 1)),
        ]
        # Adding 0 turns -0 into 0.
        return np.array(list({kind.tobytes(): kind for kind in np.round(kinds, 6) + 0.0}.values()))

    @cached_property
    def neighbours(self) -> np.ndarray:
        """N x N: 1 for two channels that are about as near as any are, and otherwise 0."""
        pattern, reach = self.colourings[1]
        return pattern * (reach < 1.2)

    @cached_property
    def faint_colours(self) -> np.ndarray:
        """kinds x N x N: each kind's correlations, where they are slight."""
        return self.colourings[:, 0] * 0.3 ** self.colourings[:, 1]

    @property
    def _offsets(self) -> np.ndarray:
        """N x N x 3, in wavelengths."""
        places = self.geometry.places[:3].T * (self.geometry.turns[0] / (2 * np.pi))
        return places[:, None] - places


@dataclass(frozen=True)
class Sensors:
    """One trial on a layout. Make one with `Sensors.of`."""

    layout: Layout
    geometry: Geometry  # the layout's, with room of its own
    sample: np.ndarray  # the N x N covariance, at unit mean power
    power: float  # by which it was divided
    snapshots: float

    @staticmethod
    def of(layout: Layout, sample: np.ndarray, snapshots: float) -> "Sensors":
        """From a sample covariance of any power."""
        power = max(sample.trace().real / len(sample), 1e-300)
        loaded = np.ascontiguousarray(sample / power + LOADING * np.eye(len(sample)))
        return Sensors(layout, layout.geometry.fresh(), loaded, power, float(snapshots))

    def without(self, rows: np.ndarray) -> "Sensors":
        """The other rows."""
        kept = np.delete(np.arange(self.count), rows)
        return Sensors.of(self.layout.only(kept), self.power * self.sample[np.ix_(kept, kept)], self.snapshots)

    @property
    def count(self) -> int:
        """N."""
        return len(self.sample)

    @property
    def dimensions(self) -> int:
        """D."""
        return len(self.geometry.tangents)

    @property
    def few_snapshots(self) -> bool:
        """Whether the sample covariance is still a rough one."""
        return self.snapshots < 4 * self.count

    @cached_property
    def eigen(self) -> tuple[np.ndarray, np.ndarray]:
        """The sample covariance's eigenvalues, rising, and its eigenvectors."""
        return np.linalg.eigh(self.sample)

    @cached_property
    def most_sources(self) -> int:
        """How many independent sources can be counted.

        Each distinct lag gives two real numbers, and a source takes 1 + D. Fewer snapshots than sensors give less:
        there the 2 L (N - K) numbers that the sources' amplitudes leave must be twice their K D coordinates.
        """
        if self.snapshots < self.count:
            most = int(self.count * self.snapshots / (self.snapshots + self.dimensions))
        else:
            most = 2 * self.layout.lags // (1 + self.dimensions)
        return min(max(most, 1), MOST_SOURCES)

    def responses(self, waves: np.ndarray) -> np.ndarray:
        """N x K."""
        return _responses(self.geometry, waves).T


def _responses(geometry: Geometry, waves: np.ndarray) -> np.ndarray:
    rows = np.empty((len(waves), geometry.places.shape[1]), complex)
    respond(geometry, np.ascontiguousarray(waves), rows)
    return rows
