"""Off-grid refinement, open to every method.

Both kinds lower the residual sum_j ||Y_j - A_j(theta) S_j||^2 over K angles, with the amplitudes S_j of every frequency
bin j refitted. `taylor` takes one Gauss-Newton step, which is eq. (41) of Li et al. (2024) restricted to the K peaks.
`ml` repeats it to convergence, which is the nearest deterministic maximum-likelihood estimate. Steps are taken in
sin(theta), where the derivative does not vanish at endfire.
"""

from typing import Literal

import numpy as np

from sbl_experiments.kernels.linalg import orthonormalise, remove_span, solve_positive
from sbl_experiments.support.jit import kernel

Refinement = Literal["none", "taylor", "ml"]
_ML_STEPS = 40


def refine(
    y: np.ndarray, positions: np.ndarray, angles_deg: np.ndarray, kind: Refinement, reach_deg: float
) -> np.ndarray:
    """Move each of trials x K angles by at most `reach_deg`.

    `y` is trials x bins x rows x N, and `positions` is bins x N in each bin's wavelengths. With K >= N every set of
    angles fits, and none moves.
    """
    if kind == "none" or not 0 < angles_deg.shape[1] < positions.shape[1]:
        return angles_deg
    return fit_angles(y, positions, angles_deg, reach_deg, 1 if kind == "taylor" else _ML_STEPS)[0]


def fit_angles(
    y: np.ndarray, positions: np.ndarray, angles_deg: np.ndarray, reach_deg: float, steps: int = _ML_STEPS
) -> tuple[np.ndarray, np.ndarray]:
    """As `refine`, with a step limit. Also returns each trial's residual at the last angles that were evaluated."""
    low, sines, high = (
        np.sin(np.radians(np.clip(angles_deg + shift, -90, 90))) for shift in (-reach_deg, 0, reach_deg)
    )
    centred = positions - positions.mean(axis=1, keepdims=True)
    residuals = np.empty(len(y))
    _descend(np.ascontiguousarray(y), -2 * np.pi * centred, sines, low, high, steps, residuals)
    return np.degrees(np.arcsin(sines)), residuals


@kernel
def _descend(
    y: np.ndarray,
    slopes: np.ndarray,
    sines: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    steps: int,
    residuals: np.ndarray,
) -> None:
    trials, bins, rows, sensors = y.shape
    sources = sines.shape[1]
    vectors = np.empty((2 * sources + 1, sensors), np.complex128)
    basis, tangents, rest = vectors[:sources], vectors[sources:-1], vectors[-1]
    small = np.empty((2 * sources + 1, sources), np.complex128)
    triangle, overlaps, amplitudes = small[:sources], small[sources:-1], small[-1]
    real = np.empty((sources + 2, sources))
    hessian, step, accepted = real[:sources], real[-2], real[-1]
    for trial in range(trials):
        u = sines[trial]
        best = np.inf
        for _ in range(steps):
            residual = 0.0
            for k in range(sources):
                step[k] = 0.0
                for i in range(sources):
                    hessian[k, i] = 0.0
            for j in range(bins):
                for k in range(sources):
                    for n in range(sensors):
                        basis[k, n] = complex(np.cos(slopes[j, n] * u[k]), np.sin(slopes[j, n] * u[k]))
                        tangents[k, n] = 1j * slopes[j, n] * basis[k, n]
                orthonormalise(basis, triangle)
                for k in range(sources):
                    remove_span(tangents[k], basis, sources, amplitudes)
                    for i in range(k + 1):
                        overlaps[i, k] = 0.0
                        for n in range(sensors):
                            overlaps[i, k] += tangents[i, n].conjugate() * tangents[k, n]
                for row in range(rows):
                    for n in range(sensors):
                        rest[n] = y[trial, j, row, n]
                    residual += remove_span(rest, basis, sources, amplitudes)
                    for k in range(sources - 1, -1, -1):
                        for i in range(k + 1, sources):
                            amplitudes[k] -= triangle[i, k] * amplitudes[i]
                        amplitudes[k] *= triangle[k, k]
                        for n in range(sensors):
                            step[k] += ((amplitudes[k] * tangents[k, n]).conjugate() * rest[n]).real
                        for i in range(k, sources):
                            hessian[k, i] += (amplitudes[k].conjugate() * amplitudes[i] * overlaps[k, i]).real
            moved = 0.0
            if residual <= best:
                best = residual
                solve_positive(hessian, step)
                for k in range(sources):
                    accepted[k] = u[k]
                    u[k] = min(max(u[k] + step[k], low[trial, k]), high[trial, k])
            else:
                for k in range(sources):
                    u[k] = 0.5 * (u[k] + accepted[k])
            for k in range(sources):
                moved = max(moved, abs(u[k] - accepted[k]))
            if moved < 1e-8:
                break
        residuals[trial] = best
