"""Orthogonal matching pursuit."""

from typing import Literal

import numpy as np

from sbl_experiments.kernels.linalg import abs2
from sbl_experiments.recovery.blind.stepwise import chance
from sbl_experiments.recovery.solver import Count, PathSolver, Problem, Signals, Truths
from sbl_experiments.recovery.system import System
from sbl_experiments.recovery.vectors import dot, subtract
from sbl_experiments.support.jit import inline, kernel
from sbl_experiments.support.solver import Card

# Shares of a vector's or an atom's energy that are only rounding.
_EXACT = 1e-26
_DEPENDENT = 1e-20
# Steps that the search for the noise takes past its best.
_PATIENCE = 32


class Omp(PathSolver):
    """Add the unit column that best matches the residual, and refit by least squares; each vector alone.

    It stops when the residual is down to the noise, so it may take more than K columns and undo a wrong choice.
    Told neither the noise nor K, it keeps the step at which chance would least easily explain the fit.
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
        blind, left = self.noise == "auto" and self.nonzeros is None, np.zeros(system.trials)
        freedom = (1.0 if problem.is_complex else 0.5) * blind
        x, steps = np.zeros((system.trials, system.vectors, system.columns), system.y.dtype), np.zeros_like(limits)
        a, targets = np.ascontiguousarray(system.dictionary.unit), problem.rows * system.noise
        _pursue(a, system.y.copy(), limits, targets, freedom, x, steps, left)
        return Signals(x, steps, noise=left)


@kernel
def _pursue(
    a: np.ndarray,
    residuals: np.ndarray,
    limits: np.ndarray,
    targets: np.ndarray,
    freedom: float,
    x: np.ndarray,
    steps: np.ndarray,
    noise: np.ndarray,
) -> None:
    """Gram-Schmidt keeps atom k = sum_{i <= k} triangle[k, i] basis[i], so a refit is one projection.

    With a `freedom`, as in `chance`, that chooses the step; with 0 the last is kept.
    """
    rows, columns, most = a.shape[1], a.shape[2], min(a.shape[1], a.shape[2])
    basis, triangle = np.empty((most, rows), a.dtype), np.empty((most, most), a.dtype)
    matches, along, chosen = np.empty(columns, a.dtype), np.empty(most, a.dtype), np.empty(most, np.int64)
    for trial in range(len(x)):
        matrix = a[trial if len(a) > 1 else 0]
        for vector in range(x.shape[1]):
            residual, count = residuals[trial, vector], 0
            total = energy = kept_energy = dot(residual, residual).real
            target, kept, best = max(targets[trial], _EXACT * total), 0, 0.0
            while count < min(limits[trial], kept + _PATIENCE + rows // 2) and energy > target:
                chosen[count] = _best_match(matrix, residual, matches)
                atom = basis[count]
                for m in range(rows):
                    atom[m] = matrix[m, chosen[count]]
                for k in range(count):
                    triangle[count, k] = _project_out(basis[k], atom)
                left = dot(atom, atom).real
                if left < _DEPENDENT:
                    break
                triangle[count, count] = np.sqrt(left)
                for m in range(rows):
                    atom[m] *= 1 / np.sqrt(left)
                along[count] = _project_out(atom, residual)
                count, energy = count + 1, dot(residual, residual).real
                score = chance(count, max(energy / total, _EXACT), rows, columns, freedom)
                if score < best or not freedom or (energy <= target and count < rows):
                    kept, kept_energy, best = count, energy, score
            noise[trial] += kept_energy * (kept_energy > target) / (max(rows - kept, 1) * x.shape[1])
            for k in range(kept - 1, -1, -1):
                x[trial, vector, chosen[k]] = value = along[k] / triangle[k, k].real
                for i in range(k):
                    along[i] -= triangle[k, i] * value
            steps[trial] = max(steps[trial], kept)


@inline
def _project_out(unit: np.ndarray, vector: np.ndarray) -> complex:
    overlap = dot(unit, vector)
    subtract(vector, overlap, unit)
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
