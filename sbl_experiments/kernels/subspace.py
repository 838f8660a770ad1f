"""The strongest eigenvectors of small covariances. At these sizes LAPACK's overheads cost several times the work.

Householder reflections make the matrix tridiagonal, and phases make that real. The implicit QL iteration finds its
eigenvectors, and only the wanted ones are reflected back.
"""

import numpy as np

from sbl_experiments.kernels.linalg import abs2
from sbl_experiments.support.jit import inline, kernel

_MOST_SENSORS = 32  # beyond which LAPACK is about as fast
_MOST_SWEEPS = 60  # for one eigenvalue, which takes two or three


def signal_subspace(y: np.ndarray, sources: int) -> np.ndarray:
    """For trials x J x rows x N data, the strongest eigenvectors of sum_l y_l y_l^H, as trials x J x K x N rows."""
    trials, bins, _, sensors = y.shape
    if sensors > _MOST_SENSORS:
        return np.ascontiguousarray(np.linalg.eigh(y.mT @ y.conj())[1].mT[..., : -sources - 1 : -1, :])
    vectors = np.empty((trials, bins, sources, sensors), complex)
    _strongest(np.ascontiguousarray(y), vectors)
    return vectors


@inline
def _tridiagonalise(matrix: np.ndarray, bands: np.ndarray, phases: np.ndarray, w: np.ndarray) -> None:
    """Fill the real diagonal and off-diagonal `bands`. Row k of `matrix` keeps the v of a reflection I - v v^H."""
    size = len(matrix)
    phases[0] = 1.0
    for k in range(size - 1):
        v, square = matrix[k], 1e-300
        for i in range(k + 1, size):
            v[i] = v[i].conjugate()
            square += abs2(v[i])
        norm, lead = np.sqrt(square), np.sqrt(abs2(v[k + 1]))
        phase = v[k + 1] * (1.0 / lead) if lead > 1e-140 else 1.0 + 0j
        bands[0, k], bands[1, k], phases[k + 1] = v[k].real, norm, -phase * phases[k]
        v[k + 1] += phase * norm
        scale, half = 1.0 / np.sqrt(norm * (norm + lead)) if norm > 1e-120 else 0.0, 0.0
        for i in range(k + 1, size):
            v[i] *= scale
        for i in range(k + 1, size):
            along = 0j
            for j in range(k + 1, size):
                along += matrix[i, j] * v[j]
            w[i] = along
            half += 0.5 * (v[i].conjugate() * along).real
        for i in range(k + 1, size):
            w[i] -= half * v[i]
        for i in range(k + 1, size):
            for j in range(k + 1, size):
                matrix[i, j] -= v[i] * w[j].conjugate() + w[i] * v[j].conjugate()
    bands[0, size - 1], bands[1, size - 1] = matrix[size - 1, size - 1].real, 0.0


@inline
def _diagonalise(values: np.ndarray, off: np.ndarray, vectors: np.ndarray) -> None:
    """Turn a tridiagonal matrix's diagonal into its eigenvalues, and fill the rows of `vectors`."""
    size, negligible = len(values), 1e-100
    for i in range(size):
        negligible += 1e-16 * abs(values[i])
        for j in range(size):
            vectors[i, j] = 1.0 if i == j else 0.0
    for first in range(size):
        for _ in range(_MOST_SWEEPS):
            last = first
            while last < size - 1 and abs(off[last]) > negligible:
                last += 1
            if last == first:
                break
            gap = (values[first + 1] - values[first]) / (2 * off[first])
            g = values[last] - values[first] + off[first] / (gap + np.copysign(np.sqrt(gap * gap + 1), gap))
            sine, cosine, moved = 1.0, 1.0, 0.0
            for i in range(last - 1, first - 1, -1):
                bulge, kept = sine * off[i], cosine * off[i]
                off[i + 1] = length = np.sqrt(bulge * bulge + g * g)
                sine, cosine = (bulge / length, g / length) if length > 0.0 else (0.0, 1.0)
                g = values[i + 1] - moved
                turn = (values[i] - g) * sine + 2 * cosine * kept
                moved = sine * turn
                values[i + 1], g = g + moved, cosine * turn - kept
                for j in range(size):
                    upper, lower = vectors[i, j], vectors[i + 1, j]
                    vectors[i, j], vectors[i + 1, j] = cosine * upper - sine * lower, sine * upper + cosine * lower
            values[first] -= moved
            off[first], off[last] = g, 0.0


@kernel
def _strongest(y: np.ndarray, vectors: np.ndarray) -> None:
    trials, bins, rows, size = y.shape
    room, real = np.empty((size + 2, size), np.complex128), np.empty((size + 2, size), np.float64)
    matrix, phases, bands, basis = room[:size], room[size], real[size:], real[:size]
    for trial in range(trials):
        for j in range(bins):
            for a in range(size):
                for b in range(a + 1):
                    entry = 0j
                    for row in range(rows):
                        entry += y[trial, j, row, a] * y[trial, j, row, b].conjugate()
                    matrix[a, b], matrix[b, a] = entry, entry.conjugate()
            _tridiagonalise(matrix, bands, phases, room[size + 1])
            _diagonalise(bands[0], bands[1], basis)
            for source in range(vectors.shape[2]):
                u, best = vectors[trial, j, source], 0
                for n in range(size):
                    best = n if bands[0, n] > bands[0, best] else best
                bands[0, best] = -np.inf
                for n in range(size):
                    u[n] = phases[n] * basis[best, n]
                for k in range(size - 2, -1, -1):
                    along = 0j
                    for n in range(k + 1, size):
                        along += matrix[k, n].conjugate() * u[n]
                    for n in range(k + 1, size):
                        u[n] -= along * matrix[k, n]
