"""Narrowband sources seen by a planar array, from anywhere on or above its plane.

The model is that of `sbl-gridless`, C = sum_k p_k a(u_k) a(u_k)^H + noise I, with two coordinates to each direction u.
The spectra come from the wideband methods, which work on any geometry, given one bin.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sbl_experiments.doa.wideband.beams import bin_powers
from sbl_experiments.doa.wideband.data import Covariances
from sbl_experiments.doa.wideband.norm_music import NormMusic
from sbl_experiments.doa.wideband.problem import Band, Problem
from sbl_experiments.doa.wideband.sbl import Sbl
from sbl_experiments.kernels.counting import count_sources
from sbl_experiments.kernels.evidence import NOISE_FLOOR
from sbl_experiments.kernels.sky import Sky, Sources, angle_spread, climb, responses
from sbl_experiments.support.errors import InputError

_SCANNERS = {"sbl-gridless": Sbl(tolerance=1e-2, max_iter=200), "sbl": Sbl(), "music": NormMusic()}
METHODS = (*_SCANNERS, "beamformer")
_MOST_SWEEPS = 100


class _Fit(NamedTuple):
    directions: np.ndarray
    powers: np.ndarray
    noise: float
    cost: float  # ln det C + tr(C^-1 R)


@dataclass(frozen=True)
class Planar:
    """One sample covariance of `snapshots` snapshots, at N x 2 `positions` in wavelengths."""

    covariance: np.ndarray
    snapshots: int
    positions: np.ndarray

    @cached_property
    def sky(self) -> Sky:
        """The grid of the spectra."""
        return Sky.resolving(self.positions, 1)

    def estimate(self, method: str, sources: int | None) -> tuple[Sources, np.ndarray]:
        """The sources and the spectrum, by one of `METHODS`. The evidence counts the sources, whatever the method."""
        count = self._count(sources or len(self.positions) - 1)
        sources = count if sources is None else sources
        spectrum = self._spectrum(method, max(sources, 1))
        if method == "sbl-gridless":
            fit, rounding = self._gridless(sources), 0.0
        else:
            fit = self._descend(self.sky.peaks(spectrum, sources), move=False)
            rounding = self.sky.step_deg / math.sqrt(12)
        significant = np.argsort(np.argsort(-fit.powers)) < count
        return Sources(fit.directions, np.hypot(self._spreads(fit), rounding), fit.powers, significant), spectrum

    @cached_property
    def _r(self) -> np.ndarray:
        return self.covariance / np.diagonal(self.covariance).real.mean()

    @cached_property
    def _band(self) -> Band:
        return Band(self.positions, [1.0], self.sky.directions, self.sky.neighbours)

    @cached_property
    def _fits(self) -> dict[int, _Fit]:
        return {0: self._descend(np.empty((0, 2)))}

    def _spectrum(self, method: str, sources: int) -> np.ndarray:
        band, problem = self._band, Problem(self._band, sources, self.snapshots, has_frames=False)
        data, scanner = Covariances(self._r[None, None], band.order), _SCANNERS.get(method)
        if obstacle := (scanner or _SCANNERS["sbl"]).obstacle(problem):
            raise InputError(f"{method} {obstacle}")
        heights = scanner.scan(data, problem).height if scanner else bin_powers(data.y, band, band.sensors**-2)[0]
        return heights[0, : band.points]

    def _gridless(self, sources: int) -> _Fit:
        """The better of two searches: from SBL's peaks, and from the fit with one source fewer."""
        if sources not in self._fits:
            peaks = self.sky.peaks(self._spectrum("sbl-gridless", sources), sources)
            fewer = self._gridless(sources - 1)
            ratios = self._ratio(self._inverse(*fewer[:3]), self.sky.directions)[0]
            grown = np.vstack([fewer.directions, self.sky.directions[ratios.argmax()]])
            self._fits[sources] = min(self._descend(peaks), self._descend(grown, fewer), key=lambda fit: fit.cost)
        return self._fits[sources]

    def _count(self, most: int) -> int:
        return count_sources(
            lambda sources: self._gridless(sources).cost,
            len(self.positions),
            self.snapshots,
            most,
            coordinates=2,
            patience=3,
        )

    def _inverse(self, directions: np.ndarray, powers: np.ndarray, noise: float) -> np.ndarray:
        atoms = responses(self.positions, directions)
        return np.linalg.inv(atoms.T * powers @ atoms.conj() + noise * np.eye(len(self.positions)))

    def _ratio(self, inverse: np.ndarray, directions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """z / q and q, for q = a^H C^-1 a and z = a^H C^-1 R C^-1 a. An atom's best power is (z / q - 1) / q."""
        atoms = responses(self.positions, directions)
        solved = atoms @ inverse.T
        q = np.vecdot(atoms, solved).real
        return np.vecdot(solved, solved @ self._r.T).real / q, q

    def _best_near(self, inverse: np.ndarray, start: np.ndarray, precision: float) -> np.ndarray:
        step = math.radians(self.sky.step_deg)
        return climb(lambda directions: self._ratio(inverse, directions)[0], start, step, precision * step)

    def _descend(self, starts: np.ndarray, begun: _Fit | None = None, move: bool = True) -> _Fit:
        """Take each atom out and put it back at its best nearby direction and power, then update the noise; repeat."""
        directions, powers, noise = starts.copy(), np.zeros(len(starts)), begun.noise if begun else 1.0
        if begun:
            powers[:-1] = begun.powers
        cost = np.inf
        for _ in range(_MOST_SWEEPS):
            precision = max(0.1 * math.sqrt(noise / self.snapshots), 1e-5)
            for k in range(len(starts)):
                powers[k] = 0
                inverse = self._inverse(directions, powers, noise)
                if move:
                    directions[k] = self._best_near(inverse, directions[k], precision)
                ratio, q = self._ratio(inverse, directions[k][None])
                powers[k] = max((ratio[0] - 1) / q[0], 0)
            inverse = self._inverse(directions, powers, noise)
            before, cost = cost, np.trace(inverse @ self._r).real - np.linalg.slogdet(inverse)[1]
            if (before - cost) * self.snapshots < 1e-4:
                break
            noise = max(noise * np.trace(inverse @ self._r @ inverse).real / np.trace(inverse).real, 100 * NOISE_FLOOR)
        return _Fit(directions, powers, noise, cost)

    def _spreads(self, fit: _Fit) -> np.ndarray:
        """From the Fisher information L tr(C^-1 dC C^-1 dC) of the directions, the powers and the noise."""
        atoms, slopes = responses(self.positions, fit.directions), []
        lags = np.moveaxis(self.positions[:, None] - self.positions, -1, 0)
        for atom, power in zip(atoms, fit.powers, strict=True):
            outer = np.outer(atom, atom.conj())
            slopes += [*(-2j * np.pi * power * lags * outer), outer]
        whitened = self._inverse(*fit[:3]) @ np.array([*slopes, np.eye(len(self.positions))])
        information = self.snapshots * np.einsum("aij,bji->ab", whitened, whitened).real
        scale = np.sqrt(np.maximum(np.diagonal(information), 1e-100))
        scales = np.outer(scale, scale)
        covariance = np.linalg.inv(information / scales + 1e-12 * np.eye(len(scale))) / scales
        blocks = [covariance[3 * k : 3 * k + 2, 3 * k : 3 * k + 2] for k in range(len(atoms))]
        return np.array(list(map(angle_spread, fit.directions, blocks)))
