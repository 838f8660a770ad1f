"""Reduce snapshots to at most N rows with the same covariance, so that their number no longer costs anything.

The rows come back as trials x bins x rows x N, with the sensors in `order`. Each trial is scaled to unit mean power,
and the power that it had comes back too: 0 for silence, and not finite for data that is not.
"""

import numpy as np

from sbl_experiments.kernels.linalg import abs2
from sbl_experiments.support.jit import kernel

_LONG = 256


def rows_of_snapshots(x: np.ndarray, order: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From trials x bins x N x L complex snapshots."""
    *_, sensors, snapshots = x.shape
    if snapshots <= sensors:
        rows, energy = _reduced(x, order, False, 0.0)
    elif snapshots < _LONG:
        rows, energy = rows_of_covariance(x @ x.conj().mT, order)
    else:
        from scipy.linalg.blas import zherk

        # herk reads the data once and copies nothing. It fills one triangle, which is all that is needed.
        upper = np.array([[zherk(1.0, one.T, trans=2, lower=1).T for one in bins] for bins in x])
        rows, energy = rows_of_covariance(upper, order)
    return rows, energy / snapshots


def rows_of_covariance(covariance: np.ndarray, order: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From trials x bins x N x N. Cholesky, loaded by what rounding may have taken from a singular matrix."""
    return _reduced(covariance, order, True, 50 * float(np.finfo(covariance.dtype).eps))


def _reduced(source: np.ndarray, order: np.ndarray, factorise: bool, loading: float) -> tuple[np.ndarray, np.ndarray]:
    trials, bins, sensors, columns = source.shape
    rows, power = np.empty((trials, bins, columns, sensors), complex), np.empty(trials)
    source = np.ascontiguousarray(source, complex)
    _reduce(source if source.flags.writeable else source.copy(), order, factorise, loading, rows, power)
    return rows, power


@kernel
def _reduce(
    source: np.ndarray, order: np.ndarray, factorise: bool, loading: float, rows: np.ndarray, power: np.ndarray
) -> None:
    trials, bins, count, sensors = rows.shape
    unordered = np.empty((count, sensors), np.complex128)
    for trial in range(trials):
        energy = 0.0
        for j in range(bins):
            given, trace = source[trial, j], 0.0
            for k in range(count if factorise else 0):
                trace += given[k, k].real
            for k in range(count):
                row = unordered[k]
                for n in range(sensors):
                    row[n] = (given[k, n].conjugate() if n >= k else 0.0) if factorise else given[n, k]
                if factorise:
                    for m in range(k):
                        weight = unordered[m, k].conjugate()
                        for n in range(k, sensors):
                            row[n] -= weight * unordered[m, n]
                    row[k] = max(row[k].real, 0.0) + loading * trace
                    scale = 1.0 / np.sqrt(row[k].real + 1e-300)
                    for n in range(k, sensors):
                        row[n] *= scale
                for n in range(sensors):
                    rows[trial, j, k, n] = row[order[n]]
                    energy += abs2(row[n])
        power[trial] = energy / (bins * sensors)
        scale = 1.0 / np.sqrt(power[trial])
        for j in range(bins):
            for k in range(count):
                for n in range(sensors):
                    rows[trial, j, k, n] *= scale
