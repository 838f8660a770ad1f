"""Newtonized orthogonal matching pursuit, for several snapshots."""

import math
from typing import NamedTuple

import numpy as np
from pydantic import Field

from sbl_experiments.doa.methods.off_grid import OffGridSolver
from sbl_experiments.doa.problem import Line, Problem, Snapshots, prepared_line
from sbl_experiments.doa.solver import FEWER_SOURCES, Directions
from sbl_experiments.kernels.atoms import Phasors, climb_around
from sbl_experiments.kernels.evidence import Workspace, accumulate, evaluate
from sbl_experiments.kernels.linalg import orthonormalise, remove_span
from sbl_experiments.model.arrays import MAX_GRID_POINTS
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
        return super().obstacle(Problem(self._scanned(problem.line), problem.sources, problem.snapshots))

    def locate(self, data: Snapshots, problem: Problem) -> Directions:
        line, (trials, rows, sensors) = self._scanned(problem.line), data.y.shape
        work, phasors = line.workspace(rows), Phasors.create(line.positions, line.lags)
        pursuit, grid = _Pursuit.create(problem.sources, sensors, rows), np.sin(np.radians(line.grid_deg))
        sines, turns = np.empty((trials, problem.sources)), np.zeros(trials, np.int64)
        _pursue(data.y, work, line.table, grid, phasors, pursuit, self.cycles * self.off_grid, sines, turns)
        return Directions(np.degrees(np.arcsin(sines)), np.ones(trials, bool), turns)

    def _scanned(self, line: Line) -> Line:
        if not self.off_grid:
            return line
        points = min(max(math.ceil(4 * np.pi * line.aperture), 2 * line.sensors), MAX_GRID_POINTS)
        return prepared_line(tuple(line.positions.tolist()), 180 / points)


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
def _take_out(pursuit: _Pursuit, phasors: Phasors, k: int, sine: float) -> None:
    """Make atom k the unit vector at this sine, and project it out of the residual."""
    scale = 1.0 / np.sqrt(len(phasors.sensor_slopes))
    for n in range(len(phasors.sensor_slopes)):
        phase = phasors.sensor_slopes[n] * sine
        pursuit.atoms[k, n] = complex(scale * np.cos(phase), scale * np.sin(phase))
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
    all_sines: np.ndarray,
    turns: np.ndarray,
) -> None:
    trials, rows, sensors = y.shape
    for n in range(sensors):
        work.inverse[n, n] = 1.0
    for trial in range(trials):
        sines = all_sines[trial]
        for row in range(rows):
            for n in range(sensors):
                pursuit.residual[row, n] = y[trial, row, n]
        for newest in range(len(sines)):
            _refit(pursuit, newest)
            _match(work, pursuit.residual)
            evaluate(work, table)
            cell = 0
            for m in range(len(grid)):
                cell = m if work.z[m] > work.z[cell] else cell
            sines[newest] = grid[cell]
            _take_out(pursuit, phasors, newest, sines[newest])
            for _ in range(cycles):
                turns[trial] += 1
                moved = 0.0
                for k in range(newest, -1, -1):
                    _put_back(pursuit, k)
                    _match(work, pursuit.residual)
                    top = climb_around(work, phasors, sines[k])[0]
                    moved, sines[k] = max(moved, abs(top - sines[k])), top
                    _take_out(pursuit, phasors, k, top)
                if moved < 1e-5 * phasors.stride:
                    break
