"""The noise power in each bin that the peaks of a shared spectrum leave unexplained."""

from typing import NamedTuple

import numpy as np

from sbl_experiments.doa.wideband.problem import Problem
from sbl_experiments.kernels.peaks import PeakFit, find_peaks, residual_noise
from sbl_experiments.support.jit import inline


class BinFit(NamedTuple):
    """Scratch space for `residual_noises`."""

    cells: np.ndarray
    fitted_cells: np.ndarray  # the peaks that the noises belong to; set the first to -1 for new data
    summits: np.ndarray  # the spectrum, pressed down wherever a neighbour is higher
    neighbours: np.ndarray
    first_lags: np.ndarray  # of each sensor from the first, whose entries in a table are the steering vectors
    atoms: np.ndarray  # M x N, filled at the peaks alone
    one_bin: PeakFit

    @staticmethod
    def create(problem: Problem, columns: int) -> "BinFit":
        """For at most `columns` data rows a bin."""
        band = problem.band
        cells, fitted_cells = np.full((2, problem.sources), -1)
        return BinFit(
            cells,
            fitted_cells,
            np.zeros(band.points),
            band.neighbours,
            band.lags.numbers[:, 0].astype(np.int64),
            np.zeros((band.points, band.sensors), complex),
            PeakFit.create(problem.sources, band.sensors, columns),
        )


@inline
def residual_noises(fit: BinFit, spectrum: np.ndarray, tables: np.ndarray, y: np.ndarray, noises: np.ndarray) -> None:
    """Set `noises` to `residual_noise` in each bin, if the spectrum's K < N peaks have moved."""
    for m in range(len(fit.summits)):
        highest = 0.0
        for other in range(fit.neighbours.shape[1]):
            highest = max(highest, spectrum[fit.neighbours[m, other]])
        fit.summits[m] = spectrum[m] if spectrum[m] >= highest else 1e-200 * spectrum[m]
    find_peaks(fit.summits, fit.cells)
    moved = False
    for k in range(len(fit.cells)):
        moved |= fit.cells[k] != fit.fitted_cells[k]
        fit.fitted_cells[k] = fit.cells[k]
    for j in range(len(tables) if moved else 0):
        for k in range(len(fit.cells)):
            m = fit.cells[k]
            for n in range(len(fit.first_lags)):
                row = 2 * fit.first_lags[n]
                fit.atoms[m, n] = complex(tables[j, row, m], tables[j, row + 1, m])
        fit.one_bin.fitted_cells[0] = -1
        noises[j] = residual_noise(fit.one_bin, fit.summits, fit.atoms, y[j])
