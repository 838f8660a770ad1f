"""What the methods with an off-grid step of their own share: the switch, and the two ways of leaving the grid."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sbl_experiments.doa.methods.block_model import Posterior
from sbl_experiments.doa.problem import Line, Problem
from sbl_experiments.doa.solver import Directions, DoaSolver
from sbl_experiments.kernels.atoms import Phasors, climb
from sbl_experiments.kernels.evidence import Workspace, accumulate, invert, synthesise
from sbl_experiments.kernels.offsets import Offsets
from sbl_experiments.kernels.peaks import PeakFit, find_peaks, pick_peaks, residual_noise
from sbl_experiments.kernels.simd import padded_zeros
from sbl_experiments.model.arrays import steering_derivative
from sbl_experiments.support.jit import kernel

_SEARCH_CELLS = 2


class Fit(NamedTuple):
    """The state of a batch, which an iteration updates in place."""

    g: np.ndarray  # trials x M, padded
    shifts: np.ndarray  # trials x M: offsets in radians
    noise: np.ndarray
    steps: np.ndarray

    @staticmethod
    def start(y: np.ndarray, line: Line) -> "Fit":
        """On the grid, with the variances and the noise that BSBL starts from."""
        g, noise, steps = Posterior.start(y, line)
        return Fit(g, np.zeros(g.shape), noise, steps)

    def directions(self, problem: Problem, neighbours: int = 0) -> Directions:
        """Grid angle plus offset at the highest peaks of g, averaged by power over `neighbours` cells either side."""
        line, g = problem.line, self.g[:, : problem.line.points]
        found = Directions.at_peaks(g, line.grid_deg, problem.sources, self.steps)
        trials, beside = np.arange(len(g))[:, None, None], np.arange(-neighbours, neighbours + 1)
        wanted = pick_peaks(g, problem.sources)[0][..., None] + beside
        cells = np.clip(wanted, 0, line.points - 1)
        weights = g[trials, cells] * (cells == wanted) + 1e-300
        moves = line.grid_step_deg * beside + np.degrees(self.shifts[trials, cells])
        moved = found.angles_deg + np.average(moves, axis=2, weights=weights)
        # An angle past endfire has the sine of its mirror image.
        return replace(found, angles_deg=np.where(np.abs(moved) > 90, np.copysign(180, moved) - moved, moved))


class OffGridSolver(DoaSolver):
    """A method that leaves the grid by itself."""

    off_grid: bool = True
    """Take the method's own off-grid step. With `false` it returns grid points, which `refine` can then move."""

    def offsets(self, problem: Problem, least_reach: float = 0.0) -> Offsets:
        """Space for K first-order offsets of at most half a cell, or `least_reach` radians if that is more."""
        line = problem.line
        tangents = steering_derivative(line.positions - line.positions.mean(), line.grid_deg).T.copy()
        reach = max(np.radians(line.grid_step_deg) / 2, least_reach) if self.off_grid else 0.0
        return Offsets.create(line.atoms, tangents, float(reach), problem.sources)

    def read_offsets(self, fit: Fit, problem: Problem) -> Directions:
        """The angles after learning `offsets`. A peak's neighbours count: if they share a source, b hardly moves."""
        return fit.directions(problem, neighbours=int(self.off_grid))

    def search_peaks(self, y: np.ndarray, fit: Fit, problem: Problem) -> Directions:
        """Replace each peak's hill of g by one exact steering vector, at the likeliest angle within two cells.

        The rest of g stays. The noise is the residual outside the peaks, or the fit's own with K >= N.
        """
        if self.off_grid:
            line, rows = problem.line, y.shape[1]
            peaks, work = PeakFit.create(problem.sources, line.sensors, rows), line.workspace(rows)
            phasors, rest = Phasors.create(line.positions, line.lags), padded_zeros(line.points)
            bounds = line.grid_deg + _SEARCH_CELLS * line.grid_step_deg * np.array([[-1], [0], [1]])
            sines = np.sin(np.radians(np.clip(bounds, -90, 90)))
            _search(y, work, line.table, line.atoms, peaks, phasors, sines, rest, fit)
        return fit.directions(problem)


def principal_rows(y: np.ndarray, count: int) -> np.ndarray:
    """Reduce trials x rows x N data to the `count` strongest singular vectors, each times its singular value."""
    if y.shape[1] <= count:
        return y
    return np.linalg.eigh(y @ y.conj().mT)[1][..., -count:].conj().mT @ y


@kernel
def _search(
    y: np.ndarray,
    work: Workspace,
    table: np.ndarray,
    atoms: np.ndarray,
    peaks: PeakFit,
    phasors: Phasors,
    sines: np.ndarray,
    rest: np.ndarray,
    fit: Fit,
) -> None:
    points, sensors = atoms.shape
    for trial in range(len(y)):
        g = fit.g[trial]
        noise, peaks.fitted_cells[0] = fit.noise[trial], -1
        if len(peaks.cells) < sensors:
            noise = residual_noise(peaks, g[:points], atoms, y[trial])
        else:
            find_peaks(g[:points], peaks.cells)
        for cell in peaks.cells:
            first = last = cell
            while first > 0 and g[first - 1] <= g[first]:
                first -= 1
            while last < points - 1 and g[last + 1] <= g[last]:
                last += 1
            for m in range(points):
                rest[m] = 0.0 if first <= m <= last else g[m]
            synthesise(work, table, rest)
            invert(work, 1.0, noise)
            accumulate(work, y[trial], 1.0, 1.0)
            top, _, _ = climb(work, phasors, sines[1, cell], sines[0, cell], sines[2, cell])
            fit.shifts[trial, cell] = np.arcsin(top) - np.arcsin(sines[1, cell])
