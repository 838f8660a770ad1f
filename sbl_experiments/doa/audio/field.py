"""How well a plane wave explains a cell, against a background of reverberation and sensor noise.

The background of bin j has the covariance Q = G + e I, where G[m, n] = sinc(2 distance_mn / wavelength) is the
coherence of a diffuse field. A cell x agrees with the steering vector a by

    c = |a^H Q^-1 x|^2 / (a^H Q^-1 a  x^H Q^-1 x),

which is 1 for that plane wave alone and has the mean 1 / N in the background, whatever the direction. A plain beam
(Q = I) instead finds more of a diffuse field at broadside, and that is what pulls its estimates there.
"""

from collections.abc import Iterator
from copy import copy
from itertools import pairwise

import numpy as np

from sbl_experiments.doa.audio.search import Height, Search
from sbl_experiments.model.arrays import distances

# Candidates for e, from a live room with good microphones to no room at all.
_WHITE_LEVELS = (0.0005, 0.004, 0.02, 0.06, 0.2, 0.6, 2.0, 20.0, 1000.0)
_FIRST_LEVEL = 0.06


def diffuse_modes(positions: np.ndarray, wavenumbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """G's J x N eigenvalues and J x N x N eigenvectors."""
    levels, modes = np.linalg.eigh(np.sinc(2 * wavenumbers[:, None, None] * distances(positions)))
    return np.maximum(levels, 0), modes


def lasting_excess(covariances: np.ndarray, search: Search, wavenumbers: np.ndarray, wave: np.ndarray) -> float:
    """A wave's agreement with J x N x N covariances, from 0 for the likeliest background to 1, on average."""
    levels, modes = diffuse_modes(search.positions, wavenumbers)
    scales = np.sqrt(np.einsum("jnn->jn", covariances).real) + 1e-150
    coherences = modes.mT @ (covariances / scales[:, :, None] / scales[:, None]) @ modes
    powers, sensors = np.einsum("jnn->jn", coherences).real + 1e-12, levels.shape[1]
    backgrounds = levels + np.reshape(_WHITE_LEVELS, (-1, 1, 1))
    costs = sensors * np.log(np.sum(powers / backgrounds, axis=2)) + np.log(backgrounds).sum(axis=2)
    background = backgrounds[costs.argmin(axis=0), np.arange(len(levels))]
    atoms = (search.responses(wavenumbers, wave[None]) @ modes)[:, 0]
    beams = np.vecdot(atoms / background, (coherences @ (atoms / background)[..., None])[..., 0]).real
    agreement = beams / np.sum(np.abs(atoms) ** 2 / background, axis=1) / np.sum(powers / background, axis=1)
    return float((sensors * agreement.mean() - 1) / (sensors - 1))


class Field:
    """C cells, in order of their bins, on an array."""

    def __init__(self, x: np.ndarray, bins: np.ndarray, search: Search, wavenumbers: np.ndarray) -> None:
        """`x` is C x N, and `bins` holds each cell's place in `wavenumbers`."""
        self.bins, self.sensors, self._search, self._wavenumbers = bins, x.shape[1], search, wavenumbers
        self._edges = np.searchsorted(bins, np.arange(len(wavenumbers) + 1))
        self._levels, self._modes = diffuse_modes(search.positions, wavenumbers)
        self._x = _unit(np.concatenate([x[cells] @ self._modes[j] for j, cells in self.by_bin()]).astype(complex))
        self._apertures = search.aperture * wavenumbers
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

    def agreement(self, waves: np.ndarray) -> np.ndarray:
        """C x K, for a few waves."""
        return np.abs(self._atoms(waves)[self.bins] @ self._z.conj()[:, :, None])[..., 0] ** 2

    def scan(self) -> np.ndarray:
        """`agreement` for the whole grid, in single precision."""
        found = np.empty((len(self.bins), len(self._search.grid.waves)), np.float32)
        for j, cells in self.by_bin():
            atoms = self._search.table(self._wavenumbers[j]) @ self._whitener[j].astype(np.complex64)
            overlaps = self._z[cells].conj().astype(np.complex64) @ _unit(atoms).T
            found[cells] = np.square(overlaps.real) + np.square(overlaps.imag)
        return found

    def total(self, weights: np.ndarray) -> Height:
        """`weights @ agreement(waves)` as a function whose cost does not depend on C."""
        sums = np.zeros(self._modes.shape, complex)
        for j, cells in self.by_bin():
            sums[j] = (self._z[cells].conj().T * weights[cells]) @ self._z[cells]

        def height(waves: np.ndarray) -> np.ndarray:
            atoms = self._atoms(waves)
            return np.vecdot(atoms, atoms @ sums).real.sum(axis=0)

        return height

    def information(self, wave: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """D x D: how sharply `total` falls around this wave, if its cells held nothing else."""
        atoms = self._atoms(wave[None])[:, 0]
        slopes = self._search.slopes(lambda waves: self._atoms(waves).swapaxes(0, 1), wave)
        slopes -= np.vecdot(atoms, slopes)[..., None] * atoms
        return 2 * np.einsum("j,ajn,bjn->ab", np.bincount(self.bins, weights, len(atoms)), slopes.conj(), slopes).real

    def fit_background(self, wave: np.ndarray, weights: np.ndarray) -> bool:
        """Choose e by the likelihood of what one source leaves of its cells, and say whether it changed.

        Each cell has its own unknown scale. Two sensors leave one number, which says nothing about e.
        """
        if self.sensors == 2:
            return False
        atoms = (self._search.responses(self._wavenumbers, wave[None]) @ self._modes)[self.bins, 0]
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

    def without(self, waves: np.ndarray) -> "Field":
        """What is left of each cell once these K < N - 1 plane waves are projected out of it."""
        basis = np.linalg.qr(self._atoms(waves).mT)[0]
        along, rest = basis.conj() @ basis.mT, copy(self)
        left = np.concatenate([self._z[cells] - self._z[cells] @ along[j] for j, cells in self.by_bin()])
        rest._z, rest.sensors = _unit(left + 1e-9 * self._z), self.sensors - len(waves)
        # Steering vectors keep a little of that part, or one beside a removed wave would fit that wave's small errors.
        rest._whitener = self._whitener - 0.9 * self._whitener @ along
        return rest

    def _whiten(self, white: float) -> None:
        self._white, scales = white, (self._levels + white) ** -0.5
        self._whitener, self._z = self._modes * scales[:, None], _unit(self._x * scales[self.bins])

    def _atoms(self, waves: np.ndarray) -> np.ndarray:
        return _unit(self._search.responses(self._wavenumbers, waves) @ self._whitener)


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows * (np.vecdot(rows, rows).real ** -0.5)[..., None]
