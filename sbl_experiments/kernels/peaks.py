"""Peak picking, and the noise power that the peaks leave unexplained."""

from typing import NamedTuple

import numpy as np

from sbl_experiments.kernels.evidence import NOISE_FLOOR
from sbl_experiments.kernels.linalg import abs2, orthonormalise, product
from sbl_experiments.kernels.simd import padded_zeros
from sbl_experiments.support.jit import inline, kernel


@inline
def _is_peak(spectrum: np.ndarray, neighbours: np.ndarray, m: int) -> bool:
    """Of equal neighbours, the first counts."""
    for place in range(neighbours.shape[1]):
        other = neighbours[m, place]
        if spectrum[other] > spectrum[m] or (spectrum[other] == spectrum[m] and other < m):
            return False
    return True


@inline
def find_peaks(spectrum: np.ndarray, neighbours: np.ndarray, cells: np.ndarray, lowest: float = -np.inf) -> bool:
    """Fill `cells` with the highest local maxima, highest first, on a grid with these M x any `neighbours`.

    With too few maxima, the highest other cells fill the rest and the result is False. Maxima up to `lowest` are
    passed over.
    """
    wanted, last = len(cells), len(neighbours) - 1
    found = 0
    for m in range(last + 1):
        height = spectrum[m]
        if height > lowest and _is_peak(spectrum, neighbours, m):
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
def _pick(spectra: np.ndarray, neighbours: np.ndarray, cells: np.ndarray, resolved: np.ndarray) -> None:
    for trial in range(len(spectra)):
        resolved[trial] = find_peaks(spectra[trial], neighbours, cells[trial])


def pick_peaks(spectra: np.ndarray, neighbours: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """For trials x M spectra, which may be padded: the cells of the `count` highest peaks, and whether each trial had
    that many."""
    found = np.empty((len(spectra), count), np.int64), np.empty(len(spectra), bool)
    _pick(np.ascontiguousarray(spectra, float), neighbours, *found)
    return found


class PeakFit(NamedTuple):
    """Scratch space for `peaks_moved` and `residual_noise`."""

    neighbours: np.ndarray
    cells: np.ndarray  # 0 to K - 1, until `peaks_moved` is called
    last_cells: np.ndarray  # set the first to -1 for new data
    basis: np.ndarray
    triangle: np.ndarray
    adjoint: np.ndarray
    overlaps: np.ndarray

    @staticmethod
    def create(neighbours: np.ndarray, sources: int, sensors: int, columns: int) -> "PeakFit":
        """For at most `columns` data rows."""
        return PeakFit(
            neighbours,
            np.arange(sources),
            np.full(sources, -1),
            np.zeros((sources, sensors), complex),
            np.zeros((sources, sources), complex),
            padded_zeros(sensors, sources, dtype=complex),
            padded_zeros(columns, sources, dtype=complex),
        )


@inline
def peaks_moved(fit: PeakFit, spectrum: np.ndarray) -> bool:
    """Set `fit.cells` to the spectrum's K peaks. They soon stand still, and `residual_noise` with them."""
    lowest = np.inf if fit.last_cells[0] >= 0 else -np.inf
    for cell in fit.cells:
        lowest = min(lowest, spectrum[cell] if _is_peak(spectrum, fit.neighbours, cell) else -np.inf)
    find_peaks(spectrum, fit.neighbours, fit.cells, lowest - 1e-9 * abs(lowest))
    moved = fit.last_cells[0] < 0
    for cell in fit.cells:
        kept = False
        for last in fit.last_cells:
            kept |= cell == last
        moved |= not kept
    for k in range(len(fit.cells)):
        fit.last_cells[k] = fit.cells[k]
    return moved


@inline
def residual_noise(fit: PeakFit, atoms: np.ndarray, y: np.ndarray) -> float:
    """sum_l ||y_l - P y_l||^2 / (N - K), where P projects on the K < N rows `fit.cells` of `atoms`."""
    sources, sensors = fit.basis.shape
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
    return max(left / (sensors - sources), NOISE_FLOOR)
