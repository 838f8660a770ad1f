"""Peak picking, and the noise power that the peaks leave unexplained."""

from typing import NamedTuple

import numpy as np

from sbl_experiments.kernels.evidence import NOISE_FLOOR
from sbl_experiments.kernels.linalg import abs2, orthonormalise, product
from sbl_experiments.kernels.simd import padded_zeros
from sbl_experiments.support.jit import inline, kernel


@inline
def find_peaks(spectrum: np.ndarray, cells: np.ndarray) -> bool:
    """Fill `cells` with the highest local maxima, highest first; the ends count.

    With too few maxima, the highest other cells fill the rest and the result is False.
    """
    wanted, last = len(cells), len(spectrum) - 1
    found, lowest = 0, -np.inf
    for m in range(last + 1):
        height = spectrum[m]
        if height > lowest and (m == 0 or height > spectrum[m - 1]) and (m == last or height >= spectrum[m + 1]):
            place = min(found, wanted - 1)
            while place and spectrum[cells[place - 1]] < height:
                cells[place] = cells[place - 1]
                place -= 1
            cells[place] = m
            found = min(found + 1, wanted)
            if found == wanted:
                lowest = spectrum[cells[wanted - 1]]
    for place in range(found, wanted):
        best = -1
        for m in range(last + 1):
            free = True
            for earlier in range(place):
                free &= cells[earlier] != m
            if free and (best < 0 or spectrum[m] > spectrum[best]):
                best = m
        cells[place] = best
    return found == wanted


@kernel
def _pick(spectra: np.ndarray, grid: np.ndarray, cells: np.ndarray, places: np.ndarray, resolved: np.ndarray) -> None:
    for trial in range(len(spectra)):
        spectrum = spectra[trial, : len(grid)]
        resolved[trial] = find_peaks(spectrum, cells[trial])
        total = 0.0
        for height in spectrum:
            total += height
        for k in range(cells.shape[1]):
            places[trial, k] = grid[cells[trial, k]] if np.isfinite(total) else np.nan


def read_peaks(spectra: np.ndarray, grid: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For trials x M spectra, which may be padded past the grid: the cells of the `count` highest peaks, their places
    on the grid (NaN for a spectrum that is not finite), and whether each trial had that many."""
    shape = len(spectra), count
    found = np.empty(shape, np.int64), np.empty(shape), np.empty(len(spectra), bool)
    _pick(np.ascontiguousarray(spectra, float), grid, *found)
    return found


def pick_peaks(spectra: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The cells and the flags of `read_peaks`, for spectra with no padding."""
    return read_peaks(spectra, np.zeros(spectra.shape[1]), count)[::2]


class PeakFit(NamedTuple):
    """Scratch space for `residual_noise`."""

    cells: np.ndarray
    fitted_cells: np.ndarray  # the peaks that `noise` belongs to; set the first to -1 for new data
    noise: np.ndarray
    basis: np.ndarray
    triangle: np.ndarray
    adjoint: np.ndarray
    overlaps: np.ndarray

    @staticmethod
    def create(sources: int, sensors: int, columns: int) -> "PeakFit":
        """For at most `columns` data rows."""
        cells, fitted_cells = np.full((2, sources), -1)
        return PeakFit(
            cells,
            fitted_cells,
            np.zeros(1),
            np.zeros((sources, sensors), complex),
            np.zeros((sources, sources), complex),
            padded_zeros(sensors, sources, dtype=complex),
            padded_zeros(columns, sources, dtype=complex),
        )


@inline
def residual_noise(fit: PeakFit, spectrum: np.ndarray, atoms: np.ndarray, y: np.ndarray) -> float:
    """sum_l ||y_l - P y_l||^2 / (N - K), where P projects on the rows of `atoms` at the spectrum's K < N peaks.

    The peaks soon stand still, and the projection is only redone when they move.
    """
    sources, sensors = fit.basis.shape
    find_peaks(spectrum, fit.cells)
    moved = False
    for k in range(sources):
        moved |= fit.cells[k] != fit.fitted_cells[k]
        fit.fitted_cells[k] = fit.cells[k]
    if moved:
        for k in range(sources):
            for n in range(sensors):
                fit.basis[k, n] = atoms[fit.cells[k], n]
        orthonormalise(fit.basis, fit.triangle)
        for k in range(sources):
            for n in range(sensors):
                fit.adjoint[n, k] = fit.basis[k, n].conjugate()
        product(y, fit.adjoint, fit.overlaps, len(y), sensors, 1.0)
        left = 0.0
        for row in range(len(y)):
            for n in range(sensors):
                left += abs2(y[row, n])
            for k in range(sources):
                left -= abs2(fit.overlaps[row, k])
        fit.noise[0] = max(left / (sensors - sources), NOISE_FLOOR)
    return fit.noise[0]
