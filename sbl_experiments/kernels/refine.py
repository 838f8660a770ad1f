"""Off-grid refinement, open to every method.

It lowers the residual sum_j ||Y_j - A_j S_j||^2 over K waves, with the amplitudes S_j of every frequency bin j
refitted. One Gauss-Newton step is eq. (41) of Li et al. (2024) restricted to the K peaks. Repeated to convergence, it
gives the nearest deterministic maximum-likelihood estimate.
"""

import numpy as np

from sbl_experiments.kernels.linalg import orthonormalise, remove_span, solve_positive
from sbl_experiments.kernels.waves import Geometry, copy_wave, is_blocked, move, shorten, trace
from sbl_experiments.support.jit import kernel

TO_CONVERGENCE = 40


def fit_waves(
    y: np.ndarray, geometry: Geometry, waves: np.ndarray, boxes: np.ndarray | None = None, steps: int = TO_CONVERGENCE
) -> tuple[np.ndarray, np.ndarray]:
    """Move trials x K x 4 waves, within trials x K x 2 x 4 `boxes` if given, to fit trials x J x rows x N data.

    Also returns each trial's residual at the last waves that were evaluated.
    """
    waves, residuals = np.array(waves, order="C"), np.empty(len(y))
    if boxes is None:
        boxes = waves[..., None, :] + np.array([[-2.0], [2.0]])
    _descend(np.ascontiguousarray(y), geometry.fresh(), waves, np.ascontiguousarray(boxes), steps, residuals)
    return waves, residuals


@kernel
def _descend(
    y: np.ndarray, geometry: Geometry, waves: np.ndarray, boxes: np.ndarray, steps: int, residuals: np.ndarray
) -> None:
    trials, bins, rows, sensors = y.shape
    sources, dimensions = waves.shape[1], len(geometry.tangents)
    unknowns = sources * dimensions
    vectors = np.empty((sources + unknowns + 1, sensors), np.complex128)
    basis, tangents, rest = vectors[:sources], vectors[sources:-1], vectors[-1]
    small = np.empty((sources + unknowns + 2, unknowns), np.complex128)
    triangle, overlaps, amplitudes, weights = small[:sources], small[sources:-2], small[-2], small[-1]
    real, accepted = np.empty((unknowns + 2, unknowns)), np.empty((sources, 4))
    hessian, pull, step = real[:unknowns], real[-2], real[-1]
    for trial in range(trials):
        now = waves[trial]
        best = np.inf
        for _ in range(steps):
            residual = 0.0
            for a in range(unknowns):
                pull[a] = 0.0
                for b in range(unknowns):
                    hessian[a, b] = 0.0
            for j in range(bins):
                turn = geometry.turns[j]
                for k in range(sources):
                    trace(geometry, now[k])
                    for n in range(sensors):
                        phase = turn * geometry.paths[0, n]
                        basis[k, n] = complex(np.cos(phase), np.sin(phase))
                        for d in range(dimensions):
                            tangents[k * dimensions + d, n] = 1j * turn * geometry.paths[1 + d, n] * basis[k, n]
                orthonormalise(basis, triangle)
                for b in range(unknowns):
                    remove_span(tangents[b], basis, sources, amplitudes)
                    for a in range(b + 1):
                        overlaps[a, b] = 0.0
                        for n in range(sensors):
                            overlaps[a, b] += tangents[a, n].conjugate() * tangents[b, n]
                for row in range(rows):
                    for n in range(sensors):
                        rest[n] = y[trial, j, row, n]
                    residual += remove_span(rest, basis, sources, amplitudes)
                    for k in range(sources - 1, -1, -1):
                        for i in range(k + 1, sources):
                            amplitudes[k] -= triangle[i, k] * amplitudes[i]
                        amplitudes[k] *= triangle[k, k]
                        for d in range(dimensions):
                            weights[k * dimensions + d] = amplitudes[k]
                    for a in range(unknowns):
                        for n in range(sensors):
                            pull[a] += ((weights[a] * tangents[a, n]).conjugate() * rest[n]).real
                        for b in range(a, unknowns):
                            hessian[a, b] += (weights[a].conjugate() * weights[b] * overlaps[a, b]).real
            if residual <= best:
                best = residual
                for k in range(sources):
                    copy_wave(now[k], accepted[k])
                    for d in range(dimensions):
                        a = k * dimensions + d
                        step[a] = pull[a]
                        if is_blocked(geometry, now[k], d, pull[a]):
                            hessian[a, a] = 0.0
                solve_positive(hessian, step)
            else:
                for k in range(sources):
                    shorten(accepted[k], now[k], step[k * dimensions : (k + 1) * dimensions], 0.5)
            moved = 0.0
            for k in range(sources):
                moved = max(moved, move(geometry, accepted[k], step[k * dimensions :], boxes[trial, k], now[k]))
            if moved < 1e-8:
                break
        residuals[trial] = best
