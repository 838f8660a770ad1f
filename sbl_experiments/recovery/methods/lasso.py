"""The lasso, by coordinate descent along a path of falling penalties (Friedman, Hastie and Tibshirani, 2010)."""

from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field

from sbl_experiments.kernels.linalg import abs2
from sbl_experiments.recovery.solver import PathSolver, Problem, Signals, Truths
from sbl_experiments.recovery.system import System
from sbl_experiments.recovery.vectors import copy, dot, subtract
from sbl_experiments.support.jit import inline, kernel
from sbl_experiments.support.solver import Card

# From one penalty to the next: on a path that is searched, and on one that only leads to a given penalty.
_FINE, _COARSE = 0.8, 0.3
_LEAST_PENALTY = 1e-9
# The tolerance on the way, which is enough to choose by.
_ROUGH = 1e-2
# A search ends when the estimated error is this many times its least.
_PAST_THE_BEST = 2.0


class Lasso(PathSolver):
    """Minimise ||y - A x||^2 / (2 M) + alpha ||x||_1, for each vector alone.

    With `alpha: auto` the columns are first scaled to one norm, and alpha is that of least estimated error: by
    generalised cross-validation, ||r||^2 / (M - k)^2 for k non-zeros, or with a `noise` variance by Mallows' Cp.
    """

    card = Card("The lasso", "Tibshirani, J. R. Stat. Soc. B 58(1), 1996")

    alpha: Annotated[float, Field(gt=0)] | Literal["auto"] = "auto"
    """The penalty, which means what it does in scikit-learn."""
    tolerance: float = Field(1e-4, ge=0, lt=1)
    """Stop when no entry moves by more than this share of its threshold."""
    max_iter: int = Field(10_000, ge=1, le=1_000_000)
    """The most passes over the entries, at one penalty."""

    def infer(self, system: System, problem: Problem, truths: Truths) -> Signals:
        trials, dictionary = system.trials, system.dictionary
        if isinstance(self.alpha, str):
            thresholds = np.zeros((trials, system.columns))
        else:
            thresholds = problem.rows * self.alpha / (system.scale[:, None] * dictionary.norms[:, 0])
        noise = np.full(trials, -1.0) if self.noise == "auto" else system.noise
        x = np.zeros((trials, system.vectors, system.columns), system.y.dtype)
        found = _Path(x, np.zeros(trials, int), np.ones(trials, bool), np.zeros(trials))
        atoms = np.multiply(dictionary.raw.mT, 1 / dictionary.norms.mT, order="C")
        y = np.ascontiguousarray(system.y)
        _follow(atoms, y, thresholds, noise, problem.is_complex, self.tolerance, self.max_iter, found)
        return Signals(*found)


class _Path(NamedTuple):
    x: np.ndarray
    passes: np.ndarray
    converged: np.ndarray
    noise: np.ndarray


@kernel
def _follow(
    atoms: np.ndarray,
    y: np.ndarray,
    thresholds: np.ndarray,
    noise: np.ndarray,
    is_complex: bool,
    tolerance: float,
    max_iter: int,
    found: _Path,
) -> None:
    """`atoms` is matrices x N x M. Thresholds of 0 ask for a search, and a negative `noise` is unknown."""
    columns, rows = atoms.shape[1:]
    weights, active = np.empty(columns), np.empty(columns, np.int64)
    x, residual, kept_residual = np.empty(columns, y.dtype), np.empty(rows, y.dtype), np.empty(rows, y.dtype)
    for trial in range(len(y)):
        matrix, searching = atoms[trial if len(atoms) > 1 else 0], thresholds[trial, 0] == 0
        for vector in range(y.shape[1]):
            kept, level = found.x[trial, vector], 0.0
            copy(residual, y[trial, vector])
            for n in range(columns):
                x[n], weights[n] = 0.0, 1.0 if searching else thresholds[trial, n]
                level = max(level, abs(dot(matrix[n], residual)) / weights[n])
            end, best, last = _LEAST_PENALTY * level if searching else 1.0, np.inf, False
            chosen = end
            while level > 0:
                passes = _descend(matrix, weights, level, tolerance if last else _ROUGH, max_iter, x, residual, active)
                found.passes[trial] += passes
                left, spare = dot(residual, residual).real, rows - _freedom(x, weights, level, is_complex)
                if last:
                    copy(kept, x)
                    found.converged[trial] &= passes < max_iter
                    found.noise[trial] += left / (max(spare, 1.0) * y.shape[1])
                    break
                # Near k = M the plain criterion is mostly chance, and would often choose to interpolate.
                risk = left / max(spare - 0.1 * (rows - spare), 1e-100) ** 2
                risk = risk if noise[trial] < 0 else left + 2 * noise[trial] * (rows - spare)
                if risk < best or not searching:
                    best, chosen = risk, level if searching else end
                    copy(kept, x)
                    copy(kept_residual, residual)
                level *= _FINE if searching else _COARSE
                if level <= end or (spare < rows / 4 and risk > _PAST_THE_BEST * best):
                    level, last = chosen, True
                    copy(x, kept)
                    copy(residual, kept_residual)


@inline
def _descend(
    atoms: np.ndarray,
    weights: np.ndarray,
    level: float,
    tolerance: float,
    max_iter: int,
    x: np.ndarray,
    residual: np.ndarray,
    active: np.ndarray,
) -> int:
    """A pass over all entries, then passes over the non-zeros until they rest, in turn. Returns how many."""
    everything, count = True, 0
    for passes in range(1, max_iter):
        moved, listed = False, 0
        for place in range(len(x) if everything else count):
            n = place if everything else active[place]
            atom, threshold = atoms[n], level * weights[n]
            free = x[n] + dot(atom, residual)
            change = -x[n] if abs2(free) <= threshold**2 else free * (1 - threshold / np.sqrt(abs2(free))) - x[n]
            if change != 0:
                x[n] += change
                subtract(residual, change, atom)
                moved |= abs2(change) > (tolerance * threshold) ** 2
            if x[n] != 0:
                active[listed], listed = n, listed + 1
        if everything and not moved:
            return passes
        everything, count = not moved, listed
    return max_iter


@inline
def _freedom(x: np.ndarray, weights: np.ndarray, level: float, is_complex: bool) -> float:
    """The fit's degrees of freedom. A complex entry's phase has less than its half, as the threshold holds it back."""
    total = 0.0
    for n in range(len(x)):
        if x[n] != 0:
            total += 0.5 + 0.5 * abs(x[n]) / (abs(x[n]) + level * weights[n]) if is_complex else 1.0
    return total
