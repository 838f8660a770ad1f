"""How well a plane wave explains a cell, against a background of reverberation and sensor noise.

The background of bin j has the covariance Q = G + e I, where G[m, n] = sinc(2 distance_mn / wavelength) is the
coherence of a diffuse field. A cell x agrees with the steering vector a by

    c = |a^H Q^-1 x|^2 / (a^H Q^-1 a  x^H Q^-1 x),

which is 1 for that plane wave alone and has the mean 1 / N in the background, whatever the direction. A plain beam
(Q = I) instead finds more of a diffuse field at broadside, and that is what pulls its estimates there.
"""

from collections.abc import Callable, Iterator
from copy import copy
from itertools import pairwise

import numpy as np

from sbl_experiments.kernels.sky import aperture, distances, responses

# Candidates for e, from a live room with good microphones to no room at all.
_WHITE_LEVELS = (0.02, 0.06, 0.2, 0.6, 2.0, 20.0, 1000.0)
_FIRST_LEVEL = 0.06


class Field:
    """C cells, in order of their bins, on an array."""

    def __init__(self, x: np.ndarray, bins: np.ndarray, positions: np.ndarray, wavenumbers: np.ndarray) -> None:
        """`x` is C x N; `positions` is N x D, in the unit of which `wavenumbers` are the inverse."""
        self.bins, self.sensors = bins, x.shape[1]
        self._positions = wavenumbers[:, None, None] * (positions - positions.mean(axis=0))
        self._edges = np.searchsorted(bins, np.arange(len(wavenumbers) + 1))
        self._levels, self._modes = np.linalg.eigh(np.sinc(2 * wavenumbers[:, None, None] * distances(positions)))
        self._x = _unit(np.concatenate([x[cells] @ self._modes[j] for j, cells in self.by_bin()]).astype(complex))
        self._apertures = aperture(positions) * wavenumbers
        self._whiten(_FIRST_LEVEL)

    @property
    def in_room(self) -> bool:
        """Whether the diffuse field is a fair part of the background."""
        return self._white < 10

    def beamwidth(self, weights: np.ndarray) -> float:
        """The wavelength over the aperture, at the cells' mean frequency."""
        return float(1 / np.average(self._apertures[self.bins], weights=weights))

    def by_bin(self) -> Iterator[tuple[int, slice]]:
        """Each bin that has cells, with those."""
        return ((j, slice(*ends)) for j, ends in enumerate(pairwise(self._edges)) if ends[0] < ends[1])

    def agreement(self, directions: np.ndarray) -> np.ndarray:
        """C x K, for a few directions."""
        return np.abs(self._atoms(directions)[self.bins] @ self._z.conj()[:, :, None])[..., 0] ** 2

    def scan(self, directions: np.ndarray) -> np.ndarray:
        """`agreement` for a whole grid, in single precision."""
        found, grid = np.empty((len(self.bins), len(directions)), np.float32), directions.astype(np.float32)
        for j, cells in self.by_bin():
            atoms = responses(self._positions[j].astype(np.float32), grid) @ self._whitener[j].astype(np.complex64)
            overlaps = self._z[cells].conj().astype(np.complex64) @ _unit(atoms).T
            found[cells] = np.square(overlaps.real) + np.square(overlaps.imag)
        return found

    def total(self, weights: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """`weights @ agreement(directions)` as a function whose cost does not depend on C."""
        sums = np.zeros(self._modes.shape, complex)
        for j, cells in self.by_bin():
            sums[j] = (self._z[cells].conj().T * weights[cells]) @ self._z[cells]

        def height(directions: np.ndarray) -> np.ndarray:
            atoms = self._atoms(directions)
            return np.vecdot(atoms, atoms @ sums).real.sum(axis=0)

        return height

    def fit_background(self, direction: np.ndarray, weights: np.ndarray) -> bool:
        """Choose e by the likelihood of what one source leaves of its cells, and say whether it changed.

        Each cell has its own unknown scale. Two sensors leave one number, which says nothing about e.
        """
        if self.sensors == 2:
            return False
        atoms = (responses(self._positions, direction[None]) @ self._modes)[self.bins, 0]
        along, energies, overlaps = np.abs(atoms) ** 2, np.abs(self._x) ** 2, atoms.conj() * self._x

        def cost(white: float) -> float:
            inverse = 1 / (self._levels + white)
            volume, inverse = np.log(inverse).sum(axis=1)[self.bins], inverse[self.bins]
            gain, energy = np.vecdot(inverse, along), np.vecdot(inverse, energies)
            left = np.maximum(energy - np.abs(np.vecdot(inverse, overlaps)) ** 2 / gain, 1e-12 * energy)
            return weights @ ((self.sensors - 1) * np.log(left) + np.log(gain) - volume)

        best = min(_WHITE_LEVELS, key=cost)
        self._whiten(best)
        return best != _FIRST_LEVEL

    def without(self, directions: np.ndarray) -> "Field":
        """What is left of each cell once these K < N - 1 plane waves are projected out of it."""
        basis = np.linalg.qr(self._atoms(directions).mT)[0]
        along, rest = basis.conj() @ basis.mT, copy(self)
        left = np.concatenate([self._z[cells] - self._z[cells] @ along[j] for j, cells in self.by_bin()])
        rest._z, rest.sensors = _unit(left + 1e-9 * self._z), self.sensors - len(directions)
        # Steering vectors keep a little of that part, or one beside a removed wave would fit that wave's small errors.
        rest._whitener = self._whitener - 0.9 * self._whitener @ along
        return rest

    def _whiten(self, white: float) -> None:
        self._white, scales = white, (self._levels + white) ** -0.5
        self._whitener, self._z = self._modes * scales[:, None], _unit(self._x * scales[self.bins])

    def _atoms(self, directions: np.ndarray) -> np.ndarray:
        return _unit(responses(self._positions, directions) @ self._whitener)


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows * (np.vecdot(rows, rows).real ** -0.5)[..., None]
