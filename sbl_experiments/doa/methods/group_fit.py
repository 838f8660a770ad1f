"""The non-negative group lasso on a covariance fit, with a dictionary for each bin:

minimise sum_j misfit_j(P_j) + sum_m penalty_m ||P[:, m]||_2  over  P >= 0
"""

from typing import Annotated

import numpy as np
from pydantic import Field

from sbl_experiments.doa.methods.covariance_fit import FIRST_ROW, LagFit
from sbl_experiments.doa.problem import Dictionary
from sbl_experiments.kernels.simd import WIDTH, fma, load, maximum, padded_zeros, splat, store, total
from sbl_experiments.support.jit import inline, kernel

_LEAST_AGE = 10

Sparsity = Annotated[
    float, Field(gt=0, lt=1, description="The penalty, as a share of the least one that makes the spectrum zero.")
]


class GroupFit:
    """A batch of problems. Each `solve` starts where the last one ended."""

    def __init__(self, fit: LagFit, dictionary: Dictionary) -> None:
        self._fit, self._tables = fit, dictionary.tables
        self.power = padded_zeros(len(fit.target), dictionary.bins, dictionary.points)
        self.steps = np.zeros(len(fit.target), np.int64)
        tables = dictionary.tables[:, FIRST_ROW:]
        pull = np.maximum(fit.target[:, :, None] @ tables, 0)[:, :, 0]
        self.largest_penalty = np.linalg.norm(pull, axis=1).max(axis=1, keepdims=True)
        root = np.asarray(np.linalg.qr(tables.mT, mode="r"))
        self._step_sizes = 1 / np.linalg.eigvalsh(root @ fit.curvature @ root.mT)[..., -1].max(axis=1)

    def solve(self, penalties: np.ndarray, tolerance: float, max_iter: int) -> None:
        """FISTA with adaptive restart (O'Donoghue and Candes, 2015), for trials x 1 or trials x padded M penalties."""
        bins, points = self.power.shape[1:]
        thresholds = self._step_sizes[:, None] * penalties * np.ones(points)
        scratch = padded_zeros(2, bins, points), padded_zeros(points), np.zeros((2, self._fit.target.shape[2]))
        limits = tolerance, max_iter
        _fista(self._fit, self._tables, self._step_sizes, thresholds, *scratch, *limits, self.power, self.steps)


@inline
def _descend(
    curvature: np.ndarray, target: np.ndarray, table: np.ndarray, size: float, p: np.ndarray, lags: np.ndarray
) -> None:
    """Set lags[1] to the step on one bin's lag values: size (b - Q T p). There is an even number of them."""
    values, push = lags[0], lags[1]
    for a in range(0, len(values), 2):
        real = imag = splat(0.0)
        for m in range(0, len(p), WIDTH):
            real = fma(load(p, m), load(table, (FIRST_ROW + a, m)), real)
            imag = fma(load(p, m), load(table, (FIRST_ROW + a + 1, m)), imag)
        values[a], values[a + 1] = total(real), total(imag)
    for a in range(len(values)):
        left = target[a]
        for b in range(len(values)):
            left -= curvature[a, b] * values[b]
        push[a] = size * left


@kernel
def _fista(
    fit: LagFit,
    tables: np.ndarray,
    step_sizes: np.ndarray,
    thresholds: np.ndarray,
    scratch: np.ndarray,
    shrink: np.ndarray,
    lags: np.ndarray,
    tolerance: float,
    max_iter: int,
    power: np.ndarray,
    steps: np.ndarray,
) -> None:
    trials, bins, points = power.shape
    ahead, moved, push = scratch[0], scratch[1], lags[1]
    zero, minus = splat(0.0), splat(-1.0)
    for trial in range(trials):
        p, age = power[trial], 0
        for j in range(bins):
            for m in range(points):
                ahead[j, m] = p[j, m]
        for _ in range(max_iter):
            steps[trial] += 1
            for m in range(points):
                shrink[m] = 0.0
            for j in range(bins):
                _descend(fit.curvature[trial, j], fit.target[trial, j], tables[j], step_sizes[trial], ahead[j], lags)
                for m in range(0, points, WIDTH):
                    even, odd = load(ahead, (j, m)), zero
                    for a in range(0, len(push), 2):
                        even = fma(splat(push[a]), load(tables, (j, FIRST_ROW + a, m)), even)
                        odd = fma(splat(push[a + 1]), load(tables, (j, FIRST_ROW + a + 1, m)), odd)
                    clipped = maximum(zero, fma(splat(1.0), even, odd))
                    store(moved, (j, m), clipped)
                    store(shrink, m, fma(clipped, clipped, load(shrink, m)))
            for m in range(points):
                shrink[m] = max(1.0 - thresholds[trial, m] / (np.sqrt(shrink[m]) + 1e-300), 0.0)
            momentum = splat(age / (age + 3))
            change = size = uphill = zero
            for j in range(bins):
                for m in range(0, points, WIDTH):
                    updated = fma(load(shrink, m), load(moved, (j, m)), zero)
                    step, pulled = fma(minus, load(p, (j, m)), updated), fma(minus, updated, load(ahead, (j, m)))
                    change, size, uphill = (
                        fma(step, step, change),
                        fma(updated, updated, size),
                        fma(pulled, step, uphill),
                    )
                    store(p, (j, m), updated)
                    store(ahead, (j, m), fma(momentum, step, updated))
            # The first steps after a restart are short for want of momentum, and are no sign of the end.
            if age >= _LEAST_AGE and not total(change) > tolerance**2 * total(size):
                break
            age = 0 if total(uphill) > 0.0 else age + 1
