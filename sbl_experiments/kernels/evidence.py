"""The evidence step, which nearly every sparse Bayesian method repeats.

For variances g on a grid of M steering vectors a_m, and data rows y_l, with C = A diag(g) A^H + noise I:

    q_m = a_m^H C^-1 a_m          z_m = sum_l |a_m^H C^-1 y_l|^2

Entry (i, j) of C depends only on the lag between sensors i and j. So C is a linear map of g through a real table of the
lags' cosines and sines, and q and z are the transposed map of the lag sums of C^-1 and of C^-1 Y Y^H C^-1. A uniform
line has N - 1 lags and a Toeplitz C, so a step costs O(NM + N^2 L), or on a long line O(NM + N^2) by
`kernels.predictor`. Any other array has up to N(N - 1)/2 lags, and C is inverted by Cholesky.

`evidence` is the whole step. A method whose columns have different covariances calls its parts: `synthesise`, then
`invert` and `accumulate` for each covariance, then `evaluate`.
"""

from typing import NamedTuple

import numpy as np

from sbl_experiments.kernels.linalg import invert_hermitian, invert_toeplitz, product
from sbl_experiments.kernels.predictor import predictor_sums, quadratic_forms, scratch
from sbl_experiments.kernels.simd import WIDTH, fma, load, padded_zeros, splat, store, total
from sbl_experiments.support.jit import inline

# For data of unit mean power. Below it, rounding in C^-1 would swamp q at the sources.
NOISE_FLOOR = 1e-10
# Levinson's recursion is not backward stable, so Cholesky takes over when the noise is below this share of the power.
_LEVINSON_LIMIT = 1e-6
# The predictor's sums lose twice as many digits, and pay only on a line this long.
_PREDICTOR_LIMIT = 1e-4
_PREDICTOR_SENSORS = 12


class Lags(NamedTuple):
    """The pairs of sensors whose entries of C may differ."""

    pairs: np.ndarray  # P x 2: one pair (i, j) with each lag; the first lag is the diagonal's
    numbers: np.ndarray  # N x N: the lag of sensors i and j, for i >= j
    toeplitz: bool

    @staticmethod
    def of(positions: np.ndarray, shared: bool = True) -> "Lags":
        """From N or N x dimensions positions. Pairs the same offset apart are not `shared` if sources are near."""
        points = positions.reshape(len(positions), -1)
        rows, columns = np.tril_indices(len(points), -1)
        order = np.lexsort((columns, rows - columns))  # by diagonal, so a uniform line's lag k gets number k
        rows, columns = rows[order], columns[order]
        differences = points[rows] - points[columns]
        rounded = np.round(differences / (np.abs(differences).max() or 1.0) * 2**40 + 0.1234)
        _, first, group = np.unique(rounded if shared else order, axis=0, return_index=True, return_inverse=True)
        numbers = np.zeros((len(points), len(points)), np.uint32)
        numbers[rows, columns] = 1 + np.argsort(np.argsort(first))[group.ravel()]
        pairs = np.vstack([[0, 0], np.column_stack([rows, columns])[np.sort(first)]])
        return Lags(pairs, numbers, shared and bool(np.array_equal(numbers[rows, columns], rows - columns)))

    def table(self, steering: np.ndarray) -> np.ndarray:
        """Rows 2p and 2p + 1 are the real and imaginary part of a_i conj(a_j) for pair p, from ... x N x M steering
        vectors; ... x 2P x M, padded."""
        points = steering.shape[-1]
        table = padded_zeros(*steering.shape[:-2], 2 * len(self.pairs), points)
        table[..., 0, :points] = 1.0
        for lag, (i, j) in enumerate(self.pairs[1:].tolist(), 1):
            entries = steering[..., i, :] * steering[..., j, :].conj()
            table[..., 2 * lag, :points], table[..., 2 * lag + 1, :points] = entries.real, entries.imag
        return table


class Workspace(NamedTuple):
    """The step's outputs and scratch space. Grid vectors are padded with zeros."""

    q: np.ndarray
    z: np.ndarray
    inverse: np.ndarray  # the transpose of C^-1
    solved: np.ndarray  # row l is C^-1 y_l
    lag_values: np.ndarray  # of A diag(g) A^H
    q_sums: np.ndarray
    z_sums: np.ndarray
    live: np.ndarray  # the starts of the runs of WIDTH grid points that take part, up to live[-1] of them
    square: np.ndarray
    vectors: np.ndarray
    lag_index: np.ndarray
    toeplitz: bool

    @staticmethod
    def create(lags: Lags, points: int, columns: int) -> "Workspace":
        """For a grid of `points` and at most `columns` data rows."""
        sensors = len(lags.numbers)
        on_grid, block = padded_zeros(2, points), padded_zeros(2 * sensors + columns, sensors, dtype=complex)
        q, z, inverse, square, solved = (
            on_grid[0],
            on_grid[1],
            block[:sensors],
            block[sensors:-columns],
            block[-columns:],
        )
        at_lags, vectors = np.zeros((3, len(lags.pairs)), complex), np.zeros((2, sensors), complex)
        lag_values, q_sums, z_sums = at_lags[0], at_lags[1], at_lags[2]
        live = np.arange(0, len(q) + 1, WIDTH)
        live[-1] = len(q) // WIDTH
        return Workspace(
            q, z, inverse, solved, lag_values, q_sums, z_sums, live, square, vectors, lags.numbers, lags.toeplitz
        )


class Shortcut(NamedTuple):
    """What `kernels.predictor` needs for a batch. Where it cannot serve, kernels get None, and so never compile it."""

    forms: np.ndarray  # one for each trial and bin, in that order
    room: np.ndarray

    @staticmethod
    def of(y: np.ndarray, uniform_line: bool) -> "Shortcut | None":
        """For trials x [J x] rows x N data."""
        rows, sensors = y.shape[-2:]
        if not uniform_line or sensors < _PREDICTOR_SENSORS or rows < 4:
            return None
        return Shortcut(quadratic_forms(y), scratch(sensors))


@inline
def evidence(
    work: Workspace,
    table: np.ndarray,
    g: np.ndarray,
    noise: float,
    y: np.ndarray,
    shortcut: Shortcut | None = None,
    index: int = 0,
) -> tuple[float, float]:
    """Fill `work.q` and `work.z` for padded variances `g` and rows `y`; return tr C^-1 and sum_l ||C^-1 y_l||^2."""
    synthesise(work, table, g)
    traces = lag_sums(work, noise, y, shortcut, index)
    evaluate(work, table)
    return traces


@inline
def lag_sums(
    work: Workspace, noise: float, y: np.ndarray, shortcut: Shortcut | None, index: int
) -> tuple[float, float]:
    """`invert` and `accumulate` for one covariance. Number `index` of a `shortcut` stands for `y`, and then
    `work.inverse` and `work.solved` are not set."""
    if shortcut is not None:  # noqa: SIM102, Numba drops this branch for None only if the test stands alone
        if noise > _PREDICTOR_LIMIT * work.lag_values[0].real:
            work.lag_values[0] += noise
            return predictor_sums(work.lag_values, shortcut.forms[index], shortcut.room, work.q_sums, work.z_sums)
    invert(work, 1.0, noise)
    return accumulate(work, y, 1.0, 1.0)


@inline
def skip_dead(work: Workspace, g: np.ndarray) -> None:
    """From now on leave out every run of `WIDTH` grid points whose g is all 0. Their q and z are no longer updated."""
    count = 0
    for start in range(0, len(g), WIDTH):
        work.live[count] = start
        count += total(load(g, start)) > 0.0
    work.live[-1] = count


@inline
def synthesise(work: Workspace, table: np.ndarray, g: np.ndarray) -> None:
    """Begin a step: find the lag values of A diag(g) A^H, and clear the sums."""
    lags = len(work.lag_values)
    for p in range(0, lags, 2):
        r = min(p + 1, lags - 1)
        p_real = p_imag = r_real = r_imag = splat(0.0)
        for run in range(work.live[-1]):
            m = work.live[run]
            variances = load(g, m)
            p_real = fma(variances, load(table, (2 * p, m)), p_real)
            p_imag = fma(variances, load(table, (2 * p + 1, m)), p_imag)
            r_real = fma(variances, load(table, (2 * r, m)), r_real)
            r_imag = fma(variances, load(table, (2 * r + 1, m)), r_imag)
        work.lag_values[p] = complex(total(p_real), total(p_imag))
        work.lag_values[r] = complex(total(r_real), total(r_imag))
        work.q_sums[p] = work.q_sums[r] = work.z_sums[p] = work.z_sums[r] = 0.0


@inline
def invert(work: Workspace, scale: float, noise: float) -> None:
    """Set `work.inverse` for C = scale A diag(g) A^H + noise I."""
    sensors = len(work.lag_index)
    power = scale * work.lag_values[0].real
    if work.toeplitz and noise > _LEVINSON_LIMIT * power:
        column = work.vectors[0]
        for lag in range(1, sensors):
            column[lag] = complex(scale * work.lag_values[lag].real, -scale * work.lag_values[lag].imag)
        column[0] = power + noise
        invert_toeplitz(column, work.vectors[1], work.inverse)
    else:
        for i in range(sensors):
            for j in range(i):
                work.inverse[j, i] = scale * work.lag_values[work.lag_index[i, j]]
            work.inverse[i, i] = power + noise
        invert_hermitian(work.inverse, work.square, sensors)


@inline
def accumulate(work: Workspace, y: np.ndarray, q_weight: float, z_weight: float) -> tuple[float, float]:
    """Add this covariance's q and these rows' z to the sums, weighted; return tr C^-1 and sum_l ||C^-1 y_l||^2."""
    product(y, work.inverse, work.solved, len(y), len(work.lag_index), 1.0)
    return add_sums(work, len(y), q_weight, z_weight)


@inline
def add_sums(work: Workspace, rows: int, q_weight: float, z_weight: float) -> tuple[float, float]:
    """The second half of `accumulate`, for a method that fills the first `rows` of `work.solved` itself."""
    sensors = len(work.lag_index)
    product(work.solved.T, work.solved, work.square, sensors, rows, -1.0)
    trace = energy = 0.0
    for i in range(sensors):
        trace += work.inverse[i, i].real
        energy += work.square[i, i].real
        for j in range(i):
            lag, q_part, z_part = work.lag_index[i, j], work.inverse[j, i], work.square[j, i]
            work.q_sums[lag] += complex(2 * q_weight * q_part.real, 2 * q_weight * q_part.imag)
            work.z_sums[lag] += complex(2 * z_weight * z_part.real, 2 * z_weight * z_part.imag)
    work.q_sums[0] += q_weight * trace
    work.z_sums[0] += z_weight * energy
    return trace, energy


@inline
def evaluate(work: Workspace, table: np.ndarray) -> None:
    """End a step: turn the lag sums into `work.q` and `work.z`."""
    for run in range(work.live[-1]):
        m = work.live[run]
        # Four sums fill half of a processor's 16 registers; more would spill.
        q_even = q_odd = z_even = z_odd = splat(0.0)
        for p in range(len(work.q_sums)):
            cos, sin = load(table, (2 * p, m)), load(table, (2 * p + 1, m))
            q_even, q_odd = fma(splat(work.q_sums[p].real), cos, q_even), fma(splat(work.q_sums[p].imag), sin, q_odd)
            z_even, z_odd = fma(splat(work.z_sums[p].real), cos, z_even), fma(splat(work.z_sums[p].imag), sin, z_odd)
        store(work.q, m, fma(splat(1.0), q_even, q_odd))
        store(work.z, m, fma(splat(1.0), z_even, z_odd))


@inline
def pool_bin(work: Workspace, g: np.ndarray, first: bool, sums: np.ndarray, power: np.ndarray) -> None:
    """Add the q and z of the bin just evaluated to the band's two `sums`, and set its posterior mean's `power`."""
    for m in range(len(g)):
        sums[0, m] = work.q[m] if first else sums[0, m] + work.q[m]
    for m in range(len(g)):
        sums[1, m] = work.z[m] if first else sums[1, m] + work.z[m]
    for m in range(len(g)):
        power[m] = g[m] * g[m] * abs(work.z[m])


@inline
def em_noise(noise: float, trace: float, energy: float, sensors: int) -> float:
    """The EM update, noise + noise^2 (mean_l ||C^-1 y_l||^2 - tr C^-1) / N, from what `evidence` returns."""
    return max(noise + noise * noise * (energy - trace) / sensors, NOISE_FLOOR)
