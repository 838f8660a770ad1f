"""Orthogonal matching pursuit."""

from typing import Literal

import numpy as np

from sbl_experiments.kernels.linalg import abs2
from sbl_experiments.recovery.solver import Count, NoiseAware, Problem, Signals, Truths
from sbl_experiments.recovery.system import NOISE_FLOOR, System
from sbl_experiments.support.jit import inline, kernel
from sbl_experiments.support.solver import Card

# Shares of a vector's or an atom's energy that are only rounding.
_EXACT = 1e-20
_DEPENDENT = 1e-14


class Omp(NoiseAware):
    """Add the unit column that best matches the residual, and refit by least squares; each vector alone.

    It stops when the residual is down to the noise, so it may take more than K columns and undo a wrong choice.
    """

    card = Card("Orthogonal matching pursuit", "Pati, Rezaiifar and Krishnaprasad, Asilomar Conference, 1993")

    nonzeros: Count | Literal["known"] | None = None
    """Also stop at this many columns; `known` takes the true K."""

    def given(self) -> tuple[str, ...]:
        return super().given() + ("nonzeros",) * (self.nonzeros == "known")

    def infer(self, system: System, problem: Problem, truths: Truths) -> Signals:
        most = min(problem.rows, problem.columns)
        wanted = truths["nonzeros"] if isinstance(self.nonzeros, str) else min(most, self.nonzeros or most)
        limits = np.minimum(np.full(system.trials, most), wanted)
        targets = problem.rows * system.noise * (system.noise > NOISE_FLOOR)
        x, steps = np.zeros((system.trials, system.vectors, system.columns), system.y.dtype), np.zeros_like(limits)
        _pursue(np.ascontiguousarray(system.dictionary.unit), system.y.copy(), limits, targets, x, steps)
        return Signals(x, steps)


@kernel
def _pursue(
    a: np.ndarray, residuals: np.ndarray, limits: np.ndarray, targets: np.ndarray, x: np.ndarray, steps: np.ndarray
) -> None:
    """Gram-Schmidt keeps atom k = sum_{i <= k} triangle[k, i] basis[i], so a refit is one projection."""
    rows, columns, most = a.shape[1], a.shape[2], min(a.shape[1], a.shape[2])
    basis, triangle = np.empty((most, rows), a.dtype), np.empty((most, most), a.dtype)
    matches, along, chosen = np.empty(columns, a.dtype), np.empty(most, a.dtype), np.empty(most, np.int64)
    for trial in range(len(x)):
        matrix = a[trial if len(a) > 1 else 0]
        for vector in range(x.shape[1]):
            residual, count = residuals[trial, vector], 0
            target = max(targets[trial], _EXACT * _dot(residual, residual).real)
            while count < limits[trial] and _dot(residual, residual).real > target:
                chosen[count] = _best_match(matrix, residual, matches)
                atom = basis[count]
                for m in range(rows):
                    atom[m] = matrix[m, chosen[count]]
                for k in range(count):
                    triangle[count, k] = _project_out(basis[k], atom)
                left = _dot(atom, atom).real
                if left < _DEPENDENT:
                    break
                triangle[count, count] = np.sqrt(left)
                for m in range(rows):
                    atom[m] *= 1 / np.sqrt(left)
                along[count] = _project_out(atom, residual)
                count += 1
            for k in range(count - 1, -1, -1):
                x[trial, vector, chosen[k]] = value = along[k] / triangle[k, k].real
                for i in range(k):
                    along[i] -= triangle[k, i] * value
            steps[trial] = max(steps[trial], count)


@inline
def _dot(first: np.ndarray, second: np.ndarray) -> complex:
    total = first[0].conjugate() * second[0]
    for m in range(1, len(first)):
        total += first[m].conjugate() * second[m]
    return total


@inline
def _project_out(unit: np.ndarray, vector: np.ndarray) -> complex:
    overlap = _dot(unit, vector)
    for m in range(len(vector)):
        vector[m] -= overlap * unit[m]
    return overlap


@inline
def _best_match(matrix: np.ndarray, residual: np.ndarray, matches: np.ndarray) -> int:
    for n in range(len(matches)):
        matches[n] = 0.0
    for m in range(len(residual)):
        weight = residual[m].conjugate()
        for n in range(len(matches)):
            matches[n] += weight * matrix[m, n]
    best, highest = 0, 0.0
    for n in range(len(matches)):
        if abs2(matches[n]) > highest:
            best, highest = n, abs2(matches[n])
    return best
