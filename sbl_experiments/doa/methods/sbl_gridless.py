"""SBL's evidence, maximised over K atoms at any points."""

import math
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sbl_experiments.doa.counting import count_by_evidence
from sbl_experiments.doa.data import Data
from sbl_experiments.doa.found import Found
from sbl_experiments.doa.method import Method
from sbl_experiments.doa.methods.music import Music
from sbl_experiments.doa.methods.noise import noise_freedom, weakest_energy
from sbl_experiments.doa.methods.sbl import Sbl
from sbl_experiments.doa.problem import Dictionary, Problem
from sbl_experiments.kernels.atoms import Phasors, best_power, climb_around, synthesise_atoms
from sbl_experiments.kernels.evidence import NOISE_FLOOR, Shortcut, Workspace, evaluate, lag_sums
from sbl_experiments.kernels.linalg import invert_hermitian
from sbl_experiments.kernels.peaks import pick_peaks
from sbl_experiments.kernels.waves import copy_wave, gap
from sbl_experiments.model.bounds import place_variances
from sbl_experiments.model.grids import resolving_step_deg
from sbl_experiments.support.jit import inline, kernel
from sbl_experiments.support.solver import Card, StepLimit

# The search stops when no atom moves by more than about this share of its standard deviation.
_SETTLED = 0.01
_SPARE_SWEEPS = 6
_LOCAL_SWEEPS = 12
# A fit needs no other start if its weakest atom lowers the cost this many times as much as the best new one would.
_CLEAR = 50.0


class _Fit(NamedTuple):
    """K atoms for each trial. An atom of power 0 has no place yet."""

    waves: np.ndarray
    powers: np.ndarray
    noise: np.ndarray
    cost: np.ndarray
    sweeps: np.ndarray
    clear: np.ndarray


class SblGridless(Method):
    """Minimise ln det C + tr(C^-1 R) for C = sum_k p_k a_k a_k^H + noise I.

    A sweep takes each atom out, puts it back at its best place and power, and then updates the noise. The search first
    climbs from the peaks of `sbl`. Unless every atom then explains far more than one more could, it goes on with each
    atom free to jump anywhere, and starts again from no atoms and, but on a uniform line, from MUSIC's peaks (or, where
    that cannot apply, from one peak too many); the lowest cost wins. The grid only guides it, and is subdivided if it
    is coarse for the array. The spectrum is that of the `sbl` start.

    With no source count given, each source must raise the log evidence by (1 + D/2) ln(N L), for D
    coordinates, and by more when few snapshots leave the noise poorly known.
    """

    card = Card("Gridless SBL, which can also count the sources", "This project")

    max_iter: StepLimit = 300

    def obstacle(self, problem: Problem) -> str | None:
        return super().obstacle(replace(problem, dictionary=_searched(problem.dictionary)))

    def locate(self, data: Data, problem: Problem) -> Found:
        dictionary = _searched(problem.dictionary)
        spectrum = _rough_spectrum(data, dictionary, problem.snapshots)
        fit = self._search(data, Problem(dictionary, problem.sources, problem.snapshots), spectrum)
        points, std = dictionary.space.points(fit.waves), None
        if problem.sources >= dictionary.sensors:
            # No least-squares fit exists to judge these points by, but the model's own bound may.
            covariance = fit.powers[:, None, None] * np.eye(problem.sources) / fit.noise[:, None, None, None]
            variances = place_variances(dictionary.manifold, points, covariance, 1.0, problem.snapshots, "uncorrelated")
            std = np.sqrt(np.nan_to_num(variances[..., 0], nan=np.inf, posinf=np.inf))
        if dictionary is not problem.dictionary:
            fine, spectrum = spectrum, np.zeros((len(data), problem.dictionary.points))
            np.add.at(spectrum.T, _coarse_cells(problem.dictionary, dictionary), fine.T)
        return Found(points, fit.powers.min(axis=1) > 0, fit.sweeps, spectrum, std)

    def count_sources(self, data: Data, problem: Problem, original: Problem) -> np.ndarray:
        if self.count in ("mdl", "aic"):
            return super().count_sources(data, problem, original)
        dictionary, snapshots = _searched(problem.dictionary), original.snapshots
        spectrum = _rough_spectrum(data, dictionary, snapshots)

        def cost(sources: int, trials: np.ndarray) -> np.ndarray:
            return self._search(data[trials], Problem(dictionary, sources, snapshots), spectrum[trials]).cost

        return count_by_evidence(cost, data, snapshots, dictionary.space.dimensions)

    def _search(self, data: Data, problem: Problem, spectrum: np.ndarray) -> _Fit:
        fit = self._descend(data, problem, *_peaks(spectrum, problem.dictionary, problem.sources), jump=False)
        if not problem.dictionary.spacing:
            # A high sidelobe can stand in for a source so well that only the leftover noise gives it away.
            fit.clear[:] &= fit.noise * noise_freedom(problem) < 1.5 * weakest_energy(data, problem)
        if len(unclear := np.flatnonzero(~fit.clear)):
            further = self._search_widely(data[unclear], problem, spectrum[unclear])
            for kept, offered in zip(fit, further, strict=True):
                kept[unclear] = offered
        return fit

    def _search_widely(self, data: Data, problem: Problem, spectrum: np.ndarray) -> _Fit:
        dictionary, sources, shape = problem.dictionary, problem.sources, (len(data), problem.sources)
        best = self._descend(data, problem, *_peaks(spectrum, dictionary, sources))
        starts = [(dictionary.grid.waves[np.full(shape, dictionary.points // 2)], np.zeros(shape))]
        # Off a uniform line sidelobes are high, and wrong atoms can hold each other fast. A third start frees them.
        if not dictionary.spacing and not Music().obstacle(problem):
            starts.append((dictionary.space.waves(Music().locate(data, problem).points), np.full(shape, 1 / sources)))
        elif not dictionary.spacing and sources < dictionary.points:
            spare = self._descend(data, problem, *_peaks(spectrum, dictionary, sources + 1), sweeps=_SPARE_SWEEPS)
            strongest = np.arange(len(data))[:, None], np.argsort(-spare.powers, axis=1)[:, :sources]
            starts.append((spare.waves[strongest], spare.powers[strongest]))
        for start in starts:
            other = self._descend(data, problem, *start)
            better = other.cost < best.cost - 1e-6 / problem.snapshots
            for kept, offered in zip(best, other, strict=True):
                kept[better] = offered[better]
        return best

    def _descend(
        self, data: Data, problem: Problem, waves: np.ndarray, powers: np.ndarray, jump: bool = True, sweeps: int = 0
    ) -> _Fit:
        dictionary, trials, y = problem.dictionary, len(data), data.y[:, 0]
        work, phasors = dictionary.workspace(y.shape[1]), Phasors.create(dictionary.geometry, dictionary.lags)
        noise = np.where(powers.any(axis=1), 0.1, 1.0)
        fit = _Fit(waves, powers, noise, np.empty(trials), np.zeros(trials, np.int64), np.zeros(trials, bool))
        grid, settled = (dictionary.tables[0], dictionary.grid.waves), _SETTLED / math.sqrt(problem.snapshots)
        sweeps = min(sweeps or (self.max_iter if jump else _LOCAL_SWEEPS), self.max_iter)
        _sweep(y, dictionary.shortcut(y), work, phasors, *grid, jump, settled, sweeps, fit)
        return fit


def _peaks(spectrum: np.ndarray, dictionary: Dictionary, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Their waves and heights."""
    cells = pick_peaks(spectrum, dictionary.grid.neighbours, count)[0]
    return dictionary.grid.waves[cells], np.take_along_axis(spectrum, cells, axis=1)


def _rough_spectrum(data: Data, dictionary: Dictionary, snapshots: int) -> np.ndarray:
    """A short run of `sbl`. Told of N sources, it learns the noise by EM, and so does not depend on the count."""
    spectrum = (
        Sbl(tolerance=1e-2, max_iter=200).locate(data, Problem(dictionary, dictionary.sensors, snapshots)).spectrum
    )
    assert spectrum is not None
    return spectrum


def _searched(dictionary: Dictionary) -> Dictionary:
    """The grid, subdivided until a beam spans 8 cells, or 3 along each of several coordinates."""
    single = dictionary.space.dimensions == 1
    widest = min(2.0 if single else 10.0, resolving_step_deg(dictionary.given, 8 if single else 3))
    return dictionary.with_step(dictionary.step_deg / math.ceil(dictionary.step_deg / widest))


@lru_cache(maxsize=4)
def _coarse_cells(coarse: Dictionary, fine: Dictionary) -> np.ndarray:
    return coarse.grid.nearest(fine.grid.waves)


@inline
def _best_cell(work: Workspace, points: int) -> int:
    cell = 0
    for m in range(points):
        if work.z[m] * work.q[cell] > work.z[cell] * work.q[m]:
            cell = m
    return cell


@inline
def _gain(ratio: float) -> float:
    """By how much an atom with this z/q lowers the cost."""
    return ratio - 1 - np.log(ratio) if ratio > 1 else 0.0


@inline
def _best_place(work: Workspace, phasors: Phasors, rival: np.ndarray, wave: np.ndarray) -> tuple[float, float]:
    """Move the wave to the highest z/q: climb from where it is and, if that may be beaten, from its rival."""
    best, start = (-np.inf, 1.0), phasors.room[2]
    copy_wave(wave, start)
    for _ in range(2):
        found = climb_around(work, phasors, start)
        if found[0] > best[0] * (1 + 1e-9):
            best = found
            copy_wave(start, wave)
        if gap(rival, wave) <= phasors.geometry.stride:
            break
        copy_wave(rival, start)
    return best


@kernel
def _sweep(
    y: np.ndarray,
    shortcut: Shortcut | None,
    work: Workspace,
    phasors: Phasors,
    table: np.ndarray,
    grid: np.ndarray,
    jump: bool,
    settled: float,
    max_iter: int,
    fit: _Fit,
) -> None:
    sensors, sources = y.shape[2], fit.waves.shape[1]
    before, stride = np.empty(4), phasors.geometry.stride
    for trial in range(len(y)):
        rows, waves, powers, noise = y[trial], fit.waves[trial], fit.powers[trial], fit.noise[trial]
        for sweep in range(max_iter):
            fit.sweeps[trial] = sweep + 1
            moved, weakest, done = 0.0, np.inf, False
            # The last turn of a sweep leaves no atom out, and is the noise's.
            for k in range(sources + 1):
                synthesise_atoms(work, phasors, waves, powers, k)
                trace, energy = lag_sums(work, noise, rows, shortcut, trial)
                change = max(energy / trace, NOISE_FLOOR / noise)
                if k == sources:
                    done = abs(change - 1) < 1e-3 and moved < stride * max(settled * np.sqrt(noise), 1e-5)
                cell = -1
                if (jump and k < sources) or (done and not jump):
                    evaluate(work, table)
                    cell = _best_cell(work, len(grid))
                if k < sources:
                    copy_wave(waves[k], before)
                    ratio, q = _best_place(work, phasors, grid[cell] if jump else waves[k], waves[k])
                    moved, powers[k] = max(moved, gap(before, waves[k])), best_power(ratio, q)
                    weakest = min(weakest, _gain(ratio))
                elif cell >= 0:
                    fit.clear[trial] = weakest > _CLEAR * max(_gain(work.z[cell] / work.q[cell]), 1.0)
            if done:
                break
            noise *= change
        if shortcut is not None:
            synthesise_atoms(work, phasors, waves, powers, -1)
            lag_sums(work, noise, rows, None, 0)
        cost = 0.0
        for row in range(len(rows)):
            for n in range(sensors):
                cost += (rows[row, n].conjugate() * work.solved[row, n]).real
        invert_hermitian(work.inverse, work.square, sensors)
        for n in range(sensors):
            cost += 2 * np.log(work.square[n, n].real)
        fit.noise[trial], fit.cost[trial] = noise, cost
