"""The group lasso with a bound on its residual, by Newton's method on the norms of the rows.

    minimise  sum_m ||S[m]||  subject to  sum_j ||y_j - F S[:, j]||^2 / w_j <= budget

For a multiplier lam, the row norms g >= 0 of the solution minimise the smooth convex function

    sum_m g_m + sum_j y_j^H C_j^-1 y_j,        C_j = F diag(g) F^H + lam w_j I

and then S[m, j] = g_m f_m^H C_j^-1 y_j. The gradient is 1 - z, with z_m = sum_j |f_m^H C_j^-1 y_j|^2. Only the support
and the local maxima of z above 1 take part in a step, so the Newton system stays small however fine the dictionary.
lam falls from the value at which S = 0, by secant steps, until the residual meets the budget.

Successive columns of nearly the same weight make a block, and only the C of its middle weight is inverted. Iterative
refinement then gives each column its own C_j^-1 y_j. The Hessian makes do with the block's, which moves no optimum.
"""

from typing import NamedTuple

import numpy as np

from sbl_experiments.kernels.cholesky import factorise, substitute
from sbl_experiments.kernels.linalg import abs2, invert_hermitian, product
from sbl_experiments.kernels.simd import WIDTH, pad_rows, padded_zeros
from sbl_experiments.support.jit import inline, kernel

_STRIDE = 16.0  # the most that lam^2 changes by at once
_MAX_ROUNDING = 1e-4  # in z; lam stops there if the dictionary cannot meet the budget
_ROUGHNESS = 0.03  # the error in z that is accepted at first, over the residual's relative miss
_RIDGE = 1e-11
_BLOCK_RATIO = 1.25  # of the greatest weight in a block to the least
_SHORTEST = 1e-6


class RowNorms(NamedTuple):
    """The answer for a batch."""

    norms: np.ndarray  # trials x M: g
    scores: np.ndarray  # trials x M: z, which is 1 on the support, and elsewhere tells how near an atom is to joining
    multiplier: np.ndarray  # trials: lam
    steps: np.ndarray  # trials


def solve_group_lasso(
    dictionary: np.ndarray,
    y: np.ndarray,
    budget: np.ndarray,
    tolerance: float,
    max_iter: int,
    *,
    weights: np.ndarray | None = None,
    whiteners: np.ndarray | None = None,
) -> RowNorms:
    """Solve for an N x M complex dictionary and trials x J x N data, whose rows are the y_j.

    `weights` (trials x J) are 1 by default. With `whiteners` (trials x N x N), a trial's F is its whitener times the
    dictionary. `tolerance` bounds the relative errors of z and of the residual. Any order of the atoms gives the
    optimum, but it comes sooner when similar ones are neighbours. A budget that cannot be met gives about the
    least-squares solution.
    """
    trials, columns, size = y.shape
    points = dictionary.shape[1]
    weights = np.ones((trials, columns)) if weights is None else np.array(weights, float, order="C")
    whiteners = np.empty((0, size, size), complex) if whiteners is None else np.array(whiteners, complex, order="C")
    y = np.array(y, complex, order="C")
    conjugate = pad_rows(dictionary.conj().astype(complex))
    work = _Workspace.create(conjugate, points, columns)
    norms, scores = np.zeros((2, trials, points))
    found = RowNorms(norms, scores, np.empty(trials), np.empty(trials, np.int64))
    _descend(conjugate, whiteners, y, weights, np.array(budget, float), work, float(tolerance), max_iter, found)
    return found


def workspace_bytes(size: int, points: int, columns: int) -> int:
    """A bound on the memory that `solve_group_lasso` takes, whatever the number of trials."""
    return 16 * (columns * size**2 + (2 * size + columns) * points + 3 * _capacity(size, points, columns) ** 2)


def _capacity(size: int, points: int, columns: int) -> int:
    """Some solution has at most 2NJ rows that are not zero, and a step tries a few more."""
    return min(points, 2 * size * (columns + 1))


class _Workspace(NamedTuple):
    """Arrays as long or as wide as the capacity are in the order of `members`, the working set."""

    conjugate: np.ndarray  # conj(F)
    members: np.ndarray
    loaded: np.ndarray  # rows sqrt(g_m) f_m
    squares: np.ndarray  # conj(F diag(g) F^H) and conj(C_j)^-1
    edges: np.ndarray  # each block's first column, and then J
    middles: np.ndarray  # each block's middle weight
    passes: np.ndarray  # of each block's refinement
    factors: np.ndarray  # for each block, W with W^H W = conj(C)^-1
    solved: np.ndarray  # rows C_j^-1 y_j
    shifted: np.ndarray  # rows y_j - (C_j - C) C_j^-1 y_j
    correlations: np.ndarray  # J x M: f_m^H C_j^-1 y_j
    gathered: np.ndarray  # the members' columns of `conjugate`, of W times it, and of `correlations`
    grams: np.ndarray
    hessian: np.ndarray
    reduced: np.ndarray
    free: np.ndarray
    origin: np.ndarray  # g where the step began
    target: np.ndarray  # g where it would end
    gradient: np.ndarray
    move: np.ndarray

    @staticmethod
    def create(conjugate: np.ndarray, points: int, columns: int) -> "_Workspace":
        size = len(conjugate)
        capacity = _capacity(size, points, columns)
        return _Workspace(
            pad_rows(conjugate),
            np.zeros(capacity, np.int64),
            padded_zeros(capacity, size, dtype=complex),
            padded_zeros(2, size, size, dtype=complex),
            np.zeros(columns + 1, np.int64),
            np.zeros(columns),
            np.zeros(columns, np.int64),
            padded_zeros(columns, size, size, dtype=complex),
            padded_zeros(columns, size, dtype=complex),
            padded_zeros(columns, size, dtype=complex),
            padded_zeros(columns, points, dtype=complex),
            padded_zeros(3, max(size, columns), capacity, dtype=complex),
            padded_zeros(2, capacity, capacity, dtype=complex),
            padded_zeros(capacity, capacity),
            padded_zeros(capacity, capacity),
            np.zeros(capacity, np.int64),
            *np.zeros((4, capacity)),
        )


@inline
def _divide(work: _Workspace, y: np.ndarray, weights: np.ndarray, tolerance: float) -> int:
    """Make the blocks, leaving out any leading columns of zeros. Returns their number."""
    blocks = first = 0
    for j in range(len(y) - 1):
        empty = first == j
        for n in range(y.shape[1]):
            empty &= abs2(y[j, n]) == 0.0
        first += empty
    while first < len(y):
        work.edges[blocks] = first
        low = high = weights[first]
        first += 1
        while first < len(y) and max(high, weights[first]) <= _BLOCK_RATIO * min(low, weights[first]):
            low, high = min(low, weights[first]), max(high, weights[first])
            first += 1
        # A pass shrinks the error by (high - low) / (high + low) at least.
        shrinking = (high - low) / (high + low) if high > low else 0.0
        work.passes[blocks] = 1 + int(np.log(1e-3 * tolerance + 1e-16) / np.log(shrinking))
        work.middles[blocks] = 0.5 * (low + high)
        blocks += 1
    work.edges[blocks] = first
    return blocks


@inline
def _evaluate(
    work: _Workspace,
    blocks: int,
    count: int,
    g: np.ndarray,
    lam: float,
    y: np.ndarray,
    weights: np.ndarray,
    z: np.ndarray,
) -> tuple[float, float]:
    """Fill z. Returns the weighted residual, and about the rounding error in z."""
    size = y.shape[1]
    signal, inverse = work.squares[0], work.squares[1]
    trace = mass = 1e-300
    for s in range(count):
        m = work.members[s]
        root, mass = np.sqrt(g[m]), mass + g[m]
        for n in range(size):
            work.loaded[s, n] = complex(root * work.conjugate[n, m].real, -root * work.conjugate[n, m].imag)
            trace += abs2(work.loaded[s, n])
    product(work.loaded.T, work.loaded, signal, size, count, -1.0)
    residual = rounding = 0.0
    for block in range(blocks):
        first, last, loading, energy = work.edges[block], work.edges[block + 1], lam * work.middles[block], 0.0
        for i in range(size):
            for j in range(signal.shape[1]):
                inverse[i, j] = signal[i, j]
            inverse[i, i] += loading
        invert_hermitian(inverse, work.factors[block], size)
        for done in range(work.passes[block]):
            for j in range(first, last):
                excess = lam * weights[j] - loading
                for n in range(size):
                    work.shifted[j, n] = y[j, n] - excess * work.solved[j, n] if done else y[j, n]
            product(work.shifted[first:], inverse, work.solved[first:], last - first, size, 1.0)
        for j in range(first, last):
            for n in range(size):
                energy += abs2(work.solved[j, n])
                residual += lam * lam * weights[j] * abs2(work.solved[j, n])
        # The condition of C_j, times the lengths of C_j^-1 y_j and of an atom.
        rounding = max(rounding, 1e-15 * trace / loading * np.sqrt(energy * trace / mass))
    first = work.edges[0]
    product(work.solved[first:], work.conjugate, work.correlations[first:], len(y) - first, size, 1.0)
    for m in range(len(z)):
        z[m] = 0.0
    for j in range(first, len(y)):
        for m in range(len(z)):
            z[m] += abs2(work.correlations[j, m])
    return residual, rounding


@inline
def _select(work: _Workspace, g: np.ndarray, z: np.ndarray) -> tuple[int, float]:
    """Make the support and the peaks of z above 1 the working set. Returns its size and the error in z."""
    count, last = 0, len(g) - 1
    error = 0.0
    for m in range(last + 1):
        if g[m] > 0.0:
            work.members[count] = m
            count += 1
            error = max(error, abs(z[m] - 1.0))
    for m in range(last + 1):
        if z[m] > 1.0 and g[m] == 0.0 and z[m] >= z[max(m - 1, 0)] and z[m] >= z[min(m + 1, last)]:
            error = max(error, z[m] - 1.0)
            if count < len(work.members):
                work.members[count] = m
                count += 1
    return count, error


@inline
def _differentiate(work: _Workspace, blocks: int, count: int, z: np.ndarray) -> None:
    """The gradient and the Hessian, 2 Re sum_j conj(c_mj) (f_m^H C_j^-1 f_n) c_nj for the correlations c."""
    size, width = len(work.conjugate), -(-count // WIDTH) * WIDTH
    gathered, grams = work.gathered[:, :, :width], work.grams
    for s in range(count):
        for n in range(size):
            gathered[0, n, s] = work.conjugate[n, work.members[s]]
        for t in range(count):
            work.hessian[s, t] = 0.0
    for block in range(blocks):
        product(work.factors[block], gathered[0], gathered[1], size, size, 1.0)
        rows = work.edges[block + 1] - work.edges[block]
        for row in range(rows):
            for s in range(count):
                gathered[2, row, s] = work.correlations[work.edges[block] + row, work.members[s]]
        for which in range(2):
            product(gathered[which + 1].T, gathered[which + 1], grams[which], count, rows if which else size, -1.0)
        for s in range(count):
            for t in range(count):
                work.hessian[s, t] += grams[0, s, t].real * grams[1, s, t].real
                work.hessian[s, t] += grams[0, s, t].imag * grams[1, s, t].imag
    # For a lone atom 1/sqrt(z) is linear in g. This scaling, which is 1 at the optimum, makes its step exact.
    for s in range(count):
        score = z[work.members[s]]
        work.gradient[s] = 1.0 - score
        work.move[s] = np.sqrt((1.0 + np.sqrt(score)) / score) if score > 1.0 else np.sqrt(2.0)
    for s in range(count):
        for t in range(count):
            work.hessian[s, t] *= work.move[s] * work.move[t]
        work.hessian[s, s] *= 1.0 + _RIDGE


@inline
def _minimise_model(work: _Workspace, count: int) -> None:
    """Move `work.target` towards the quadratic model's minimum, fixing each entry that reaches 0 on the way."""
    free, target, move = work.free, work.target, work.move
    for s in range(count):
        free[s] = s
    while count:
        for s in range(count):
            move[s] = -work.gradient[free[s]]
            for t in range(count):
                work.reduced[s, t] = work.hessian[free[s], free[t]]
        if not factorise(work.reduced, count):
            return
        substitute(work.reduced, move, count)
        length, blocking = 1.0, -1
        for s in range(count):
            if target[free[s]] + length * move[s] < 0.0:
                length, blocking = -target[free[s]] / move[s], s
        for s in range(count):
            target[free[s]] = max(target[free[s]] + length * move[s], 0.0)
            work.gradient[free[s]] *= 1.0 - length
        if blocking < 0:
            return
        target[free[blocking]] = 0.0
        # New members that are pushed below 0 leave together, which saves a factorisation for each.
        kept = 0
        for s in range(count):
            free[kept] = free[s]
            kept += target[free[s]] > 0.0 or move[s] >= 0.0
        count = kept


@inline
def _slope(work: _Workspace, count: int, z: np.ndarray) -> float:
    """The derivative along the step."""
    slope = 0.0
    for s in range(count):
        slope += (1.0 - z[work.members[s]]) * (work.target[s] - work.origin[s])
    return slope


@inline
def _next_multiplier(lam: float, residual: float, last_lam: float, last_residual: float, budget: float) -> float:
    """A secant step on the logarithms of the residual and lam^2. The residual never grows faster than lam^2."""
    slope = np.log(residual / last_residual) / np.log(lam**2 / last_lam**2)
    slope = min(slope, 1.0) if slope > 0.0 else 1.0
    return lam * np.sqrt(min(max(np.exp(np.log(budget / residual) / slope), 1 / _STRIDE), _STRIDE))


@kernel
def _descend(
    conjugate: np.ndarray,
    whiteners: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    budgets: np.ndarray,
    work: _Workspace,
    tolerance: float,
    max_iter: int,
    found: RowNorms,
) -> None:
    for trial in range(len(y)):
        if len(whiteners):
            product(whiteners[trial], conjugate, work.conjugate, len(conjugate), len(conjugate), -1.0)
        g, z, budget = found.norms[trial], found.scores[trial], budgets[trial]
        lam, last_lam, last_residual, roughness = 1.0, 0.0, 0.0, _ROUGHNESS
        count, descent, length = 0, np.inf, 1.0
        blocks = _divide(work, y[trial], weights[trial], tolerance)
        for step in range(max_iter + 1):
            residual, rounding = _evaluate(work, blocks, count, g, lam, y[trial], weights[trial], z)
            found.multiplier[trial], found.steps[trial] = lam, step
            if step == max_iter or (step == 0 and residual <= budget):
                break
            if step == 0:
                highest = 0.0
                for m in range(len(z)):
                    highest = max(highest, z[m])
                last_lam, last_residual = np.sqrt(highest), residual
                lam = last_lam * np.sqrt(max(budget / residual, 1 / _STRIDE))
                continue
            # The search goes by slopes, since rounding hides a change in the value long before one in z.
            if _slope(work, count, z) > 0.5 * descent and length > _SHORTEST:
                length *= 0.5
            else:
                count, error = _select(work, g, z)
                miss, attainable = abs(residual / budget - 1.0), max(tolerance, rounding)
                stuck = residual > budget and rounding > _MAX_ROUNDING
                if error <= attainable and (stuck or miss <= attainable):
                    break
                # Far from the budget a rough solution is enough to choose the next lam, but only after a Newton
                # step: with g left as it was, the residual would give the secant a false slope.
                if not stuck and descent < np.inf and error <= max(attainable, roughness * min(miss, 10.0)):
                    if (residual > budget) != (last_residual > budget):
                        roughness *= 0.2  # or rough residuals could send lam back and forth for ever
                    following = _next_multiplier(lam, residual, last_lam, last_residual, budget)
                    lam, last_lam, last_residual, descent = following, lam, residual, np.inf
                    continue
                for s in range(count):
                    work.origin[s] = work.target[s] = g[work.members[s]]
                _differentiate(work, blocks, count, z)
                _minimise_model(work, count)
                descent, length = -_slope(work, count, z), 1.0
            for s in range(count):
                g[work.members[s]] = (1.0 - length) * work.origin[s] + length * work.target[s]
