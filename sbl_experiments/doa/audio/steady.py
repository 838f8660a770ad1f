"""The sources of tones, hums and engines, from the peaks of the spectrum.

A steady tone has no moment without its echoes, and they do not average out: however long it lasts, it gives one vector
x of amplitudes. Up to a factor, x is taken to be Gaussian with the covariance

    C = a a^H + r G + (m + v) I,

for the steering vector a, a diffuse field's coherence G, the tone's own noise v, and two unknowns that all tones share:
the reverberation r and the microphones' mismatch m. Its direction then has the density 1 / (det C (x^H C^-1 x)^N)
(Tyler, 1987). Sources, their count and their deviations come from the posterior over the grid, r and m.
"""

import math
from itertools import product

import numpy as np

from sbl_experiments.doa.audio.field import diffuse_modes
from sbl_experiments.doa.audio.search import Height, Search
from sbl_experiments.doa.audio.source import PHASE_ERROR, SPEED_ERROR, Source, quantiles
from sbl_experiments.doa.audio.survey import Tones

# The H pairs of r and m, with their prior chances. Half of all recordings are taken to be nearly free of echoes.
_ROOMS = {0: 0.3, 0.01: 0.2, 0.05: 0.1, 0.2: 0.1, 0.6: 0.1, 2: 0.1, 6: 0.1}
_MICROPHONES = {3e-4: 0.3, 3e-3: 0.3, 0.02: 0.3, 0.1: 0.07, 0.5: 0.03}
_REVERBERATION, _MISMATCH = np.transpose(list(product(_ROOMS, _MICROPHONES)))
_PRIOR = np.log(np.outer(list(_ROOMS.values()), list(_MICROPHONES.values())).ravel())
# The chance that a tone belongs to no source, as electrical interference does.
_STRAY = 0.03
# The logarithm of the odds that a further source must reach.
_LEAST_EVIDENCE = 6.0
# The most that lying between grid points lowers one tone's likelihood.
_GRID_LUCK = 1e-3
_PRECISION = 0.005  # in grid steps
_MOST_TONES, _LEAST_TONES, _TABLE_SIZE = 48, 6, 12_000_000
# The share of the posterior within two deviations, and the deviation past which a direction is not worth having.
_COVERED, _WIDEST_DEG = 0.95, 22.5


class SteadySounds:
    """Some tones, shared out among sources."""

    def __init__(self, tones: Tones, search: Search, speed: float) -> None:
        """`tones.x` holds the search's sensors."""
        room = np.clip(_TABLE_SIZE // (len(_MISMATCH) * len(search.grid.waves)), _LEAST_TONES, _MOST_TONES)
        # A tone tells of its direction in proportion to its frequency.
        self._tones = tones = tones.only(np.argsort(-tones.powers * tones.frequencies_hz**2)[:room])
        self._search, self._wavenumbers = search, tones.frequencies_hz / speed
        levels, self._modes = diffuse_modes(search.positions, self._wavenumbers)
        self._z = (tones.x[:, None] @ self._modes)[:, 0] / np.linalg.norm(tones.x, axis=1, keepdims=True)
        self._variances = levels[..., None] * _REVERBERATION + _MISMATCH + tones.noise[:, None, None]  # C x N x H
        # A source between two grid points looks like one on the grid, heard by mismatched microphones.
        blur = (2 * np.pi * self._wavenumbers * search.step) ** 2 * search.positions.var(axis=0).sum() / 12
        self._table = np.array(
            [
                _log_densities(search.table(wavenumber) @ modes, z, variances + extra).astype(np.float32)
                for wavenumber, modes, z, variances, extra in zip(
                    self._wavenumbers, self._modes, self._z, self._variances, blur, strict=True
                )
            ]
        )  # C x M x H

    def find(self, known: np.ndarray, least: int, most: int) -> list[Source]:
        """Beside the K x 4 `known` waves, as many sources as the evidence asks for, within these limits."""
        waves, supported = known, len(known)
        while len(waves) - len(known) < min(most, len(self._z)):
            evidence, posterior = self._another(waves)
            if evidence > _LEAST_EVIDENCE or not len(waves):
                supported += supported == len(waves)
            elif len(waves) - len(known) >= least:
                break
            waves = np.vstack([waves, self._search.grid.waves[posterior.argmax()]])
            for k in reversed(range(len(known), len(waves))):
                waves[k] = self._search.climb(self._height(np.delete(waves, k, axis=0)), waves[k], _PRECISION)
        return [
            self._source(waves[k], np.delete(waves, k, axis=0), k < supported) for k in range(len(known), len(waves))
        ]

    def spectrum(self) -> np.ndarray:
        """M: each tone's power, spread over the grid by its likelihood."""
        likelihoods = _log_sum(self._table + _PRIOR, axis=2)
        return self._tones.powers @ np.exp(likelihoods - likelihoods.max(axis=1, keepdims=True))

    def _densities(self, waves: np.ndarray) -> np.ndarray:
        """C x K x H logarithms, against a vector that points anywhere."""
        return _log_densities(self._search.responses(self._wavenumbers, waves) @ self._modes, self._z, self._variances)

    def _explained(self, waves: np.ndarray) -> np.ndarray:
        """C x 1 x H: the logarithm of the sum of the densities under these sources and under none."""
        stray = np.full((len(self._z), 1, len(_MISMATCH)), math.log(_STRAY))
        return _log_sum(np.concatenate([self._densities(waves), stray], axis=1), axis=1)[:, None]

    def _another(self, waves: np.ndarray) -> tuple[float, np.ndarray]:
        """The logarithm of the odds for one more source, and its posterior over the grid."""
        explained, count = self._explained(waves), len(waves)
        joint = sum(np.logaddexp(*pair) for pair in zip(self._table, explained.astype(np.float32), strict=True))
        heights = _log_sum(joint + _PRIOR, axis=1)
        total = float(_log_sum(heights, axis=0))
        sharing = len(self._z) * math.log((count + 1 + _STRAY) / (count + _STRAY))
        without = float(_log_sum(explained.sum(axis=0)[0] + _PRIOR, axis=0))
        return total - math.log(len(heights)) - sharing - without, np.exp(heights - total)

    def _height(self, others: np.ndarray) -> Height:
        """The logarithm of the posterior of one more wave beside these."""
        explained = self._explained(others)
        return lambda waves: _log_sum(np.logaddexp(self._densities(waves), explained).sum(axis=0) + _PRIOR, axis=1)

    def _settled(
        self, wave: np.ndarray, others: np.ndarray, wavenumbers: np.ndarray, posterior: np.ndarray
    ) -> np.ndarray:
        """The likeliest of a wave and its aliases, then the rest that the data do not rule out.

        The grid cannot decide that, since it favours whichever happens to lie nearest to one of its points.
        """
        search, height = self._search, self._height(others)
        is_far = np.linalg.norm(search.grid.waves - wave, axis=1) * search.aperture * wavenumbers.max() > 0.5
        if posterior @ is_far < _GRID_LUCK ** len(self._z):
            return wave[None]
        waves = np.array(
            [wave, *(search.climb(height, alias, _PRECISION) for alias in search.aliases(wave, wavenumbers))]
        )
        heights = height(waves)
        return waves[np.argsort(-heights)[: np.count_nonzero(heights > heights.max() - _LEAST_EVIDENCE)]]

    def _source(self, wave: np.ndarray, others: np.ndarray, supported: bool) -> Source:
        search, own = self._search, self._densities(wave[None])[:, 0]
        joint = np.logaddexp(own, self._explained(others)[:, 0])
        fits = joint.sum(axis=0) + _PRIOR
        chances = np.exp(fits - _log_sum(fits, axis=0))  # of each r and m
        shares = np.exp(own - joint) @ chances  # of each tone
        weights = shares * self._wavenumbers**2 / (self._tones.noise + chances @ _MISMATCH)
        wavenumbers = quantiles(self._wavenumbers, weights, np.linspace(0.05, 0.95, 10))
        # The mismatch is much the same for all tones, so unlike the rest it does not average out over them.
        phase_error = math.hypot(PHASE_ERROR, math.exp(chances @ np.log(_MISMATCH / 2) / 2) / (2 * np.pi))
        posterior = self._another(others)[1]
        places = self._settled(wave, others, wavenumbers, posterior)
        wave, aliases = places[0], places[1:]
        shared = search.deviations(wave, search.tolerance(wave, phase_error / wavenumbers.mean(), SPEED_ERROR))
        scatter = quantiles(search.offsets_from_nearest(search.grid.waves, places), posterior, _COVERED) / 2
        deviations = np.hypot(shared, scatter)
        # Overhead an azimuth means little, so the width is measured along the sphere.
        point = search.space.points(wave)
        width = search.space.distance(point, point + np.eye(len(point))[0] * deviations[0])
        beams = np.abs(np.vecdot(search.responses(self._wavenumbers, wave[None])[:, 0], self._tones.x)) ** 2
        agreement = beams / np.vecdot(self._tones.x, self._tones.x).real / self._z.shape[1]
        return Source(
            wave,
            deviations,
            float(np.sum(shares * agreement * self._tones.powers)),
            bool(supported and width < _WIDEST_DEG),
            aliases,
            float(1 / (1 + chances @ _MISMATCH)),
            tones_hz=tuple(np.sort(self._tones.frequencies_hz[shares >= shares.max() / 2]).tolist()),
        )


def _log_densities(atoms: np.ndarray, z: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """... x K x H, for ... x K x N steering vectors, ... x N unit vectors and ... x N x H variances, in G's modes."""
    inverse = 1 / variances
    gain = 1 + np.abs(atoms) ** 2 @ inverse
    energy = np.abs(z[..., None, :]) ** 2 @ inverse
    left = energy - np.abs((atoms.conj() * z[..., None, :]) @ inverse) ** 2 / gain
    return np.log(inverse).sum(axis=-2, keepdims=True) - np.log(gain) - z.shape[-1] * np.log(left)


def _log_sum(logarithms: np.ndarray, axis: int) -> np.ndarray:
    greatest = logarithms.max(axis=axis, keepdims=True)
    return np.log(np.exp(logarithms - greatest).sum(axis=axis)) + greatest.squeeze(axis)
