"""What the methods with an off-grid step of their own share: the switch, and the two ways of leaving the grid."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sbl_experiments.doa.found import Found
from sbl_experiments.doa.method import Method
from sbl_experiments.doa.methods.block_model import Posterior
from sbl_experiments.doa.problem import Dictionary, Problem
from sbl_experiments.kernels.atoms import Phasors, climb
from sbl_experiments.kernels.evidence import Workspace, accumulate, invert, synthesise
from sbl_experiments.kernels.offsets import Offsets
from sbl_experiments.kernels.peaks import PeakFit, find_peaks, pick_peaks, residual_noise
from sbl_experiments.kernels.simd import padded_zeros
from sbl_experiments.kernels.waves import boxes
from sbl_experiments.model.grids import angle_grid
from sbl_experiments.support.jit import kernel

_SEARCH_CELLS = 2


class Fit(NamedTuple):
    """The state of a batch, which an iteration updates in place."""

    g: np.ndarray  # trials x M, padded
    shifts: np.ndarray  # trials x M: offsets in radians
    noise: np.ndarray
    steps: np.ndarray

    @staticmethod
    def start(y: np.ndarray, dictionary: Dictionary) -> "Fit":
        """On the grid, with the variances and the noise that BSBL starts from."""
        g, noise, steps = Posterior.start(y[:, None], dictionary)
        return Fit(g, np.zeros(g.shape), noise, steps)

    def directions(self, problem: Problem, neighbours: int = 0) -> Found:
        """On a line: grid angle plus offset at g's peaks, averaged by power over `neighbours` cells either side."""
        dictionary, g = problem.dictionary, self.g[:, : problem.dictionary.points]
        peaks = pick_peaks(g, dictionary.grid.neighbours, problem.sources)[0]
        trials, beside = np.arange(len(g))[:, None, None], np.arange(-neighbours, neighbours + 1)
        wanted = peaks[..., None] + beside
        cells = np.clip(wanted, 0, dictionary.points - 1)
        weights = g[trials, cells] * (cells == wanted) + 1e-300
        moves = dictionary.step_deg * beside + np.degrees(self.shifts[trials, cells])
        moved = angle_grid(dictionary.step_deg)[peaks] + np.average(moves, axis=2, weights=weights)
        points = Found.at_sines(np.sin(np.radians(moved)), dictionary).points
        found = Found.at_peaks(g, problem, self.steps)
        return replace(found, points=points) if neighbours else found


class OffGridSolver(Method):
    """A method that leaves the grid by itself."""

    off_grid: bool = True
    """Take the method's own off-grid step. With `false` it returns grid points, which `refine` can then move."""

    def offsets(self, problem: Problem, least_reach: float = 0.0) -> Offsets:
        """Space for K first-order offsets of at most half a cell, or `least_reach` radians if that is more."""
        dictionary = problem.dictionary
        cosines = np.cos(np.radians(angle_grid(dictionary.step_deg)))
        tangents = (
            1j * dictionary.geometry.turns[0] * np.outer(cosines, dictionary.in_frame[:, 0]) * dictionary.atoms[0]
        )
        reach = max(np.radians(dictionary.step_deg) / 2, least_reach) if self.off_grid else 0.0
        return Offsets.create(dictionary.atoms[0], tangents, dictionary.grid.neighbours, float(reach), problem.sources)

    def read_offsets(self, fit: Fit, problem: Problem) -> Found:
        """The angles after learning `offsets`. A peak's neighbours count: if they share a source, b hardly moves."""
        return fit.directions(problem, neighbours=int(self.off_grid))

    def search_peaks(self, y: np.ndarray, fit: Fit, problem: Problem) -> Found:
        """Replace each peak's hill of g by one exact steering vector, at the likeliest angle within two cells.

        The rest of g stays. The noise is the residual outside the peaks, or the fit's own with K >= N.
        """
        found = Found.at_peaks(fit.g, problem, fit.steps)
        if not self.off_grid:
            return found
        dictionary, rows = problem.dictionary, y.shape[1]
        peaks, work = dictionary.peak_fit(problem.sources, rows), dictionary.workspace(rows)
        phasors, rest = Phasors.create(dictionary.geometry, dictionary.lags), padded_zeros(dictionary.points)
        waves = dictionary.space.waves(found.points)
        limits = boxes(dictionary.space, waves, _SEARCH_CELLS * dictionary.step_deg)
        _search(y, work, dictionary.tables[0], dictionary.atoms[0], peaks, phasors, waves, limits, rest, fit)
        return replace(found, points=dictionary.space.points(waves))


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
    waves: np.ndarray,
    limits: np.ndarray,
    rest: np.ndarray,
    fit: Fit,
) -> None:
    points, sensors = atoms.shape
    hill = np.empty(points, np.int64)
    for trial in range(len(y)):
        g = fit.g[trial]
        find_peaks(g, peaks.neighbours, peaks.cells)
        noise = residual_noise(peaks, atoms, y[trial]) if len(peaks.cells) < sensors else fit.noise[trial]
        for k, cell in enumerate(peaks.cells):
            for m in range(points):
                rest[m] = g[m]
            hill[0], rest[cell], waiting = cell, 0.0, 1
            while waiting:
                waiting -= 1
                above = hill[waiting]
                for m in peaks.neighbours[above]:
                    if 0.0 < rest[m] <= g[above]:
                        hill[waiting], rest[m], waiting = m, 0.0, waiting + 1
            synthesise(work, table, rest)
            invert(work, 1.0, noise)
            accumulate(work, y[trial], 1.0, 1.0)
            climb(work, phasors, waves[trial, k], limits[trial, k])
