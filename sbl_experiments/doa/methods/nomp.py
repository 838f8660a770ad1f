"""Newtonized orthogonal matching pursuit, for several snapshots."""

from functools import lru_cache
from threading import get_ident
from typing import NamedTuple

import numpy as np
from pydantic import Field

from sbl_experiments.doa.data import Data
from sbl_experiments.doa.found import Found
from sbl_experiments.doa.methods.beamformer import scan_workspace
from sbl_experiments.doa.methods.off_grid import OffGridSolver
from sbl_experiments.doa.needs import FEWER_SOURCES
from sbl_experiments.doa.problem import Dictionary, Problem
from sbl_experiments.kernels.atoms import Phasors, climb_around, point_sensors
from sbl_experiments.kernels.evidence import Workspace, accumulate, evaluate
from sbl_experiments.kernels.linalg import orthonormalise, remove_span
from sbl_experiments.kernels.waves import copy_wave, gap
from sbl_experiments.support.jit import inline, kernel
from sbl_experiments.support.solver import Card


class _Pursuit(NamedTuple):
    """One trial's model: y_l = sum_k amplitudes[l, k] atoms[k] + residual[l]."""

    atoms: np.ndarray
    amplitudes: np.ndarray
    residual: np.ndarray
    basis: np.ndarray
    triangle: np.ndarray

    @staticmethod
    def create(sources: int, sensors: int, rows: int) -> "_Pursuit":
        shapes = (sources, sensors), (rows, sources), (rows, sensors), (sources, sensors), (sources, sources)
        return _Pursuit(*(np.zeros(shape, complex) for shape in shapes))


@lru_cache(maxsize=4)
def _scratch(dictionary: Dictionary, sources: int, rows: int, thread: int) -> tuple[Phasors, _Pursuit]:
    """Kept for each thread, as `scan_workspace` is."""
    return Phasors.create(dictionary.geometry, dictionary.lags), _Pursuit.create(sources, dictionary.sensors, rows)


class Nomp(OffGridSolver):
    """K times: add the atom that best matches the residual, refine every atom in turn by Newton's method on
    sum_l abs(a^H r_l)^2 with its own part put back, and refit all the amplitudes by least squares.

    The authors take one Newton step a turn and stop at a noise threshold; we climb to the top, and stop at K atoms.
    Detection uses its own grid, four times finer than a beam. With `off_grid: false` this is simultaneous OMP on the
    given grid.
    """

    card = Card(
        "Newtonized orthogonal matching pursuit",
        "Zhu, Han, Blum and Xu, arXiv 1802.01266, 2019",
        needs=(FEWER_SOURCES,),
    )

    cycles: int = Field(50, ge=1, le=10_000)
    """The most rounds of refinement over all the atoms, after each detection."""

    def obstacle(self, problem: Problem) -> str | None:
        scanned = self._scanned(problem.dictionary)
        return super().obstacle(Problem(scanned, problem.sources, problem.snapshots))

    def locate(self, data: Data, problem: Problem) -> Found:
        dictionary, (trials, _, rows, _) = self._scanned(problem.dictionary), data.y.shape
        work, grid = scan_workspace(dictionary, rows), dictionary.grid.waves
        phasors, pursuit = _scratch(dictionary, problem.sources, rows, get_ident())
        waves, turns = np.empty((trials, problem.sources, 4)), np.zeros(trials, np.int64)
        _pursue(
            data.y[:, 0], work, dictionary.tables[0], grid, phasors, pursuit, self.cycles * self.off_grid, waves, turns
        )
        return Found(dictionary.space.points(waves), np.ones(trials, bool), turns)

    def _scanned(self, dictionary: Dictionary) -> Dictionary:
        return dictionary.resolving(4) if self.off_grid else dictionary


@inline
def _match(work: Workspace, residual: np.ndarray) -> None:
    """Leave the lag sums of the evidence step for C = I, so that z/q is the beamformer's power in the residual."""
    for lag in range(len(work.z_sums)):
        work.q_sums[lag] = work.z_sums[lag] = 0.0
    accumulate(work, residual, 1.0, 1.0)


@inline
def _put_back(pursuit: _Pursuit, k: int) -> None:
    for row in range(len(pursuit.residual)):
        for n in range(pursuit.atoms.shape[1]):
            pursuit.residual[row, n] += pursuit.amplitudes[row, k] * pursuit.atoms[k, n]


@inline
def _take_out(pursuit: _Pursuit, phasors: Phasors, k: int, wave: np.ndarray) -> None:
    """Make atom k the unit vector of this wave, and project it out of the residual."""
    point_sensors(phasors, wave)
    scale = 1.0 / np.sqrt(len(phasors.at_sensors))
    for n in range(len(phasors.at_sensors)):
        pursuit.atoms[k, n] = scale * phasors.at_sensors[n]
    for row in range(len(pursuit.residual)):
        remove_span(pursuit.residual[row], pursuit.atoms[k:], 1, pursuit.amplitudes[row, k:])


@inline
def _refit(pursuit: _Pursuit, count: int) -> None:
    """Move what the first `count` atoms can still explain from the residual into their amplitudes."""
    basis, triangle = pursuit.basis, pursuit.triangle
    for k in range(count):
        for n in range(basis.shape[1]):
            basis[k, n] = pursuit.atoms[k, n]
    orthonormalise(basis[:count], triangle)
    extra = triangle[count]
    for row in range(len(pursuit.residual)):
        remove_span(pursuit.residual[row], basis, count, extra)
        for k in range(count - 1, -1, -1):
            for i in range(k + 1, count):
                extra[k] -= triangle[i, k] * extra[i]
            extra[k] *= triangle[k, k]
            pursuit.amplitudes[row, k] += extra[k]


@kernel
def _pursue(
    y: np.ndarray,
    work: Workspace,
    table: np.ndarray,
    grid: np.ndarray,
    phasors: Phasors,
    pursuit: _Pursuit,
    cycles: int,
    all_waves: np.ndarray,
    turns: np.ndarray,
) -> None:
    trials, rows, sensors = y.shape
    before = phasors.room[2]
    for trial in range(trials):
        waves = all_waves[trial]
        for row in range(rows):
            for n in range(sensors):
                pursuit.residual[row, n] = y[trial, row, n]
        for newest in range(len(waves)):
            _refit(pursuit, newest)
            _match(work, pursuit.residual)
            evaluate(work, table)
            cell = 0
            for m in range(len(grid)):
                cell = m if work.z[m] > work.z[cell] else cell
            copy_wave(grid[cell], waves[newest])
            _take_out(pursuit, phasors, newest, waves[newest])
            for _ in range(cycles):
                turns[trial] += 1
                moved = 0.0
                for k in range(newest, -1, -1):
                    _put_back(pursuit, k)
                    _match(work, pursuit.residual)
                    copy_wave(waves[k], before)
                    climb_around(work, phasors, waves[k])
                    moved = max(moved, gap(before, waves[k]))
                    _take_out(pursuit, phasors, k, waves[k])
                if moved < 1e-5 * phasors.geometry.stride:
                    break
