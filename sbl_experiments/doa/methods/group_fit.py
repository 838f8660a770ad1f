"""The non-negative group lasso on a covariance fit, with a dictionary for each bin:

minimise sum_j misfit_j(P_j) + sum_m penalty_m ||P[:, m]||_2  over  P >= 0

Few directions have any power. So the problem is solved on a working set of them, which the peaks of the misfit's pull
join until no direction outside it is pulled harder than its penalty holds it.
"""

from typing import Annotated

import numpy as np
from pydantic import Field

from sbl_experiments.doa.methods.covariance_fit import FIRST_ROW, LagFit
from sbl_experiments.doa.problem import Dictionary
from sbl_experiments.kernels.peaks import pick_peaks
from sbl_experiments.kernels.simd import WIDTH, fma, load, maximum, pad_rows, padded_zeros, splat, store, total
from sbl_experiments.support.jit import inline, kernel

_LEAST_AGE = 10
_MOST_JOINING = 12
# While directions still join, a rough solution is enough to choose the next ones.
_ROUGH_TOLERANCE = 3e-3

Sparsity = Annotated[
    float, Field(gt=0, lt=1, description="The penalty, as a share of the least one that makes the spectrum zero.")
]


class GroupFit:
    """A batch of problems. Each `solve` starts where the last one ended."""

    def __init__(self, fit: LagFit, dictionary: Dictionary) -> None:
        self._fit, self._neighbours = fit, dictionary.grid.neighbours
        self._tables = dictionary.tables[:, FIRST_ROW:, : dictionary.points]
        self._roots = np.linalg.cholesky(fit.curvature).mT
        self.power = np.zeros((len(fit.target), dictionary.bins, dictionary.points))
        self.steps = np.zeros(len(fit.target), np.int64)
        self.largest_penalty = self._pull(fit.target).max(axis=1, keepdims=True)

    def solve(self, penalties: np.ndarray, tolerance: float, max_iter: int) -> None:
        """For trials x 1 or trials x M penalties."""
        for trial, own in enumerate(penalties * np.ones(self.power.shape[2])):
            self.steps[trial] += self._solve_trial(trial, own, tolerance, max_iter)

    def _pull(self, left: np.ndarray) -> np.ndarray:
        """The norm over the bins of the gradient's downhill part, as ... x M, from ... x J x D values of b - Q T P."""
        downhill = np.maximum(left[..., None, :] @ self._tables, 0)[..., 0, :]
        return np.sqrt(np.square(downhill).sum(axis=-2))

    def _solve_trial(self, trial: int, penalties: np.ndarray, tolerance: float, max_iter: int) -> int:
        power, curvature, target = self.power[trial], self._fit.curvature[trial], self._fit.target[trial]
        members, steps, settled = np.flatnonzero(power.any(axis=0)), 0, False
        while steps < max_iter:
            left = target - (curvature @ (self._tables[..., members] @ power[:, members, None]))[..., 0]
            excess = self._pull(left) - (1 + tolerance) * penalties
            excess[members] = 0.0
            peaks = pick_peaks(excess[None], self._neighbours, min(_MOST_JOINING, len(excess)))[0][0]
            joining = peaks[excess[peaks] > 0]
            if settled and not len(joining):
                break
            members = np.concatenate([members, joining])
            if not len(members):
                break
            stop = max(tolerance, _ROUGH_TOLERANCE) if len(joining) else tolerance
            columns, p = self._tables[..., members], pad_rows(power[:, members])
            whitened, pull = pad_rows(self._roots[trial] @ columns), pad_rows((target[:, None] @ columns)[:, 0])
            sizes = _step_sizes(whitened)
            scratch = padded_zeros(2, *p.shape), padded_zeros(len(sizes)), np.zeros(target.shape[1])
            thresholds = sizes * pad_rows(penalties[members])
            steps += _fista(whitened, pull, sizes, thresholds, *scratch, stop, max_iter - steps, p)
            power[:, members] = p = p[:, : len(members)]
            members, settled = members[p.any(axis=0)], stop == tolerance
        return steps


def _step_sizes(columns: np.ndarray) -> np.ndarray:
    """For each of J x D x members columns, a step that cannot overshoot.

    Whitening makes a source's column far shorter than the rest, so one size for all would leave it crawling.
    """
    squares = np.square(columns).sum(axis=1).max(axis=0) + 1e-100
    scaled = columns / np.sqrt(squares)
    gram = scaled @ scaled.mT if scaled.shape[1] < scaled.shape[2] else scaled.mT @ scaled
    # The fourth root of the sum of the eigenvalues' fourth powers is a little above the largest.
    return 1 / (squares * np.square(gram @ gram).sum(axis=(1, 2)).max() ** 0.25 + 1e-100)


@inline
def _synthesise(columns: np.ndarray, p: np.ndarray, values: np.ndarray) -> None:
    """values = -columns p, of which there is an even number."""
    for a in range(0, len(values), 2):
        even = odd = splat(0.0)
        for m in range(0, len(p), WIDTH):
            even = fma(load(p, m), load(columns, (a, m)), even)
            odd = fma(load(p, m), load(columns, (a + 1, m)), odd)
        values[a], values[a + 1] = -total(even), -total(odd)


@kernel
def _fista(
    columns: np.ndarray,
    pull: np.ndarray,
    sizes: np.ndarray,
    thresholds: np.ndarray,
    scratch: np.ndarray,
    shrink: np.ndarray,
    values: np.ndarray,
    tolerance: float,
    max_iter: int,
    p: np.ndarray,
) -> int:
    """FISTA with adaptive restart (O'Donoghue and Candes, 2015), where bin j's misfit is ||columns_j p_j||^2 / 2 -
    pull_j . p_j. Returns its steps."""
    bins, members = p.shape
    ahead, moved = scratch[0], scratch[1]
    zero, minus, age = splat(0.0), splat(-1.0), 0
    for j in range(bins):
        for m in range(members):
            ahead[j, m] = p[j, m]
    for step in range(max_iter):
        for m in range(members):
            shrink[m] = 0.0
        for j in range(bins):
            _synthesise(columns[j], ahead[j], values)
            for m in range(0, members, WIDTH):
                even, odd = load(pull, (j, m)), zero
                for a in range(0, len(values), 2):
                    even = fma(splat(values[a]), load(columns, (j, a, m)), even)
                    odd = fma(splat(values[a + 1]), load(columns, (j, a + 1, m)), odd)
                clipped = maximum(zero, fma(load(sizes, m), fma(splat(1.0), even, odd), load(ahead, (j, m))))
                store(moved, (j, m), clipped)
                store(shrink, m, fma(clipped, clipped, load(shrink, m)))
        for m in range(members):
            shrink[m] = max(1.0 - thresholds[m] / (np.sqrt(shrink[m]) + 1e-300), 0.0)
        momentum = splat(age / (age + 3))
        change = size = uphill = zero
        for j in range(bins):
            for m in range(0, members, WIDTH):
                updated = fma(load(shrink, m), load(moved, (j, m)), zero)
                stride, back = fma(minus, load(p, (j, m)), updated), fma(minus, updated, load(ahead, (j, m)))
                change, size = fma(stride, stride, change), fma(updated, updated, size)
                uphill = fma(back, stride, uphill)
                store(p, (j, m), updated)
                store(ahead, (j, m), fma(momentum, stride, updated))
        # The first steps after a restart are short for want of momentum, and are no sign of the end.
        if not total(change) > (tolerance**2 * total(size) if age >= _LEAST_AGE else 0.0):
            return step + 1
        age = 0 if total(uphill) > 0.0 else age + 1
    return max_iter
