"""Joint l2,0 approximation."""

from typing import NamedTuple

import numpy as np
from pydantic import Field

from sbl_experiments.doa.data import Data
from sbl_experiments.doa.found import Found
from sbl_experiments.doa.method import Method
from sbl_experiments.doa.methods.noise import estimate_noise
from sbl_experiments.doa.problem import Problem
from sbl_experiments.kernels.evidence import Workspace, invert, synthesise
from sbl_experiments.kernels.linalg import abs2, product
from sbl_experiments.kernels.simd import WIDTH, fma, load, padded_zeros, splat, store
from sbl_experiments.support.jit import inline, kernel
from sbl_experiments.support.solver import Card, StepLimit

# The least noise variance, for data of unit power: the grid's misfit counts as noise.
_LEAST_NOISE = 0.005
_LARGEST_EXPONENT = 25.0
_SHORTEST_STEP = 1e-6
# Keeps the minimum-norm start finite where a bin's dictionary has no full rank.
_START_LOADING = 1e-9


class _Schedule(NamedTuple):
    eta: float
    rho: float
    final_width: float
    max_iter: int


class _State(NamedTuple):
    """One trial's S and step D = Z - S, each J x 2 rows x M with a row's real part before its imaginary part."""

    amplitudes: np.ndarray
    step: np.ndarray
    residual: np.ndarray  # Y - A S, J x rows x N
    residual_step: np.ndarray  # what D adds to it
    weights: np.ndarray  # v
    # Along S + t D the energies are energy + 2 t cross + t^2 square.
    energy: np.ndarray
    cross: np.ndarray
    square: np.ndarray


class JlzaDoa(Method):
    """Minimise F = lam sum_j ||X_j - A_j S_j||^2 - sum_m exp(-e_m / (2 w^2)) while the width w shrinks.

    e_m is the energy of row m over all bins, and lam = 1 / (2 noise J L). From the minimum-norm solution, each step
    goes towards Z_j = V A_j^H (A_j V A_j^H + I / (2 lam w^2))^-1 X_j, with v_m = exp(e_m / (2 w^2)), and is halved
    until F does not rise. The spectrum is the power of S_j's rows. The weight lam and the schedule's defaults are ours.
    """

    card = Card(
        "Joint sparsity by a smoothed l2,0 norm",
        "Hyder and Mahata, IEEE Trans. Signal Process., 2010",
        reconstruction=True,
    )
    wideband = True

    eta: float = Field(0.02, gt=0, le=10)
    """Shrink the width after a step shorter than this many widths."""
    rho: float = Field(0.9, gt=0, lt=1)
    """The factor by which it shrinks."""
    final_width: float = Field(0.01, ge=1e-6, le=1)
    """Stop when the width is below this share of its start."""
    max_iter: StepLimit = 300

    def working_bytes(self, problem: Problem) -> int:
        dictionary = problem.dictionary
        return dictionary.table_bytes + 32 * dictionary.bins * dictionary.points * min(
            dictionary.sensors, problem.snapshots
        )

    def locate(self, data: Data, problem: Problem) -> Found:
        dictionary, y = problem.dictionary, data.y
        rows = y.shape[2]
        # The rows of y are divided by sqrt(L), which takes L out of lam.
        lam = 1 / (2 * dictionary.bins * np.maximum(estimate_noise(data, problem), _LEAST_NOISE))
        state = _State._make(
            [
                *padded_zeros(2, dictionary.bins, 2 * rows, dictionary.points),
                *np.zeros((2, *y.shape[1:]), complex),
                *padded_zeros(4, dictionary.points),
            ]
        )
        schedule = _Schedule(self.eta, self.rho, self.final_width, self.max_iter)
        power, steps = padded_zeros(len(y), dictionary.bins, dictionary.points), np.zeros(len(y), np.int64)
        _iterate(
            y, lam, dictionary.workspace(rows), dictionary.tables, dictionary.points, state, schedule, power, steps
        )
        return Found.summing(power, problem, steps)


@inline
def _aim(y: np.ndarray, work: Workspace, tables: np.ndarray, loading: float, state: _State) -> tuple[float, float]:
    """Find the step to Z. Returns the squared residual's own `cross` and `square` along it."""
    bins, rows, sensors = y.shape
    for m in range(len(state.cross)):
        state.cross[m] = state.square[m] = 0.0
    cross = square = 0.0
    for j in range(bins):
        table = tables[j]
        synthesise(work, table, state.weights)
        invert(work, 1.0, loading)
        product(y[j], work.inverse, work.solved, rows, sensors, 1.0)
        for row in range(rows):
            for n in range(sensors):
                # Y - A Z = loading C^-1 Y.
                change = loading * work.solved[row, n] - state.residual[j, row, n]
                state.residual_step[j, row, n] = change
                cross += (change.conjugate() * state.residual[j, row, n]).real
                square += abs2(change)
            for m in range(0, len(state.cross), WIDTH):
                real = imag = real_odd = imag_odd = splat(0.0)
                for n in range(sensors):
                    # The lags from the first sensor are the steering vectors.
                    lag, value = 2 * np.int64(work.lag_index[n, 0]), work.solved[row, n]
                    cosine, sine = load(table, (lag, m)), load(table, (lag + 1, m))
                    real, real_odd = fma(cosine, splat(value.real), real), fma(sine, splat(value.imag), real_odd)
                    imag, imag_odd = fma(cosine, splat(value.imag), imag), fma(sine, splat(value.real), imag_odd)
                parts = fma(splat(1.0), real_odd, real), fma(splat(-1.0), imag_odd, imag)
                for part in range(2):
                    now = load(state.amplitudes, (j, 2 * row + part, m))
                    step = fma(load(state.weights, m), parts[part], fma(splat(-1.0), now, splat(0.0)))
                    store(state.step, (j, 2 * row + part, m), step)
                    store(state.cross, m, fma(now, step, load(state.cross, m)))
                    store(state.square, m, fma(step, step, load(state.square, m)))
    return cross, square


@inline
def _move(state: _State, t: float) -> None:
    bins, rows, sensors = state.residual.shape
    for j in range(bins):
        for row in range(2 * rows):
            for m in range(0, len(state.energy), WIDTH):
                at = (j, row, m)
                store(state.amplitudes, at, fma(splat(t), load(state.step, at), load(state.amplitudes, at)))
        for row in range(rows):
            for n in range(sensors):
                state.residual[j, row, n] += t * state.residual_step[j, row, n]
    for m in range(len(state.energy)):
        state.energy[m] = max(state.energy[m] + t * (2 * state.cross[m] + t * state.square[m]), 0.0)


@inline
def _step_length(state: _State, points: int, width: float, cross: float, square: float) -> float:
    """The first t of 1, 1/2, ... at which F is no higher. Its data term changes by 2 t cross + t^2 square."""
    t, rate = 1.0, 0.5 / width**2
    while t > _SHORTEST_STEP:
        rise = t * (2 * cross + t * square)
        for m in range(points):
            moved = state.energy[m] + t * (2 * state.cross[m] + t * state.square[m])
            rise += 1.0 / state.weights[m] - np.exp(-min(rate * moved, _LARGEST_EXPONENT))
        if not rise > 0.0:
            break
        t *= 0.5
    return t


@kernel
def _iterate(
    y: np.ndarray,
    lam: np.ndarray,
    work: Workspace,
    tables: np.ndarray,
    points: int,
    state: _State,
    schedule: _Schedule,
    power: np.ndarray,
    steps: np.ndarray,
) -> None:
    trials, bins, rows, sensors = y.shape
    for trial in range(trials):
        for m in range(points):
            state.energy[m] = 0.0
        for j in range(bins):
            for row in range(rows):
                for m in range(points):
                    state.amplitudes[j, 2 * row, m] = state.amplitudes[j, 2 * row + 1, m] = 0.0
                for n in range(sensors):
                    state.residual[j, row, n] = y[trial, j, row, n]
        width = narrowest = 1.0
        # Step 0 starts from S = 0, where V = I, and goes all the way to the minimum-norm solution.
        for step in range(schedule.max_iter + 1):
            steps[trial] = step
            for m in range(points):
                state.weights[m] = np.exp(min(0.5 * state.energy[m] / width**2, _LARGEST_EXPONENT))
            loading = 0.5 / (lam[trial] * width**2) if step else _START_LOADING * points
            cross, square = _aim(y[trial], work, tables, loading, state)
            t = _step_length(state, points, width, lam[trial] * cross, lam[trial] * square) if step else 1.0
            _move(state, t)
            length = highest = 0.0
            for m in range(points):
                length += t * t * state.square[m]
                highest = max(highest, state.energy[m])
            if not step:
                width = np.sqrt(highest)
                narrowest = schedule.final_width * width
            elif length < (schedule.eta * width) ** 2:
                width *= schedule.rho
            if not width >= narrowest:
                break
        for j in range(bins):
            for row in range(2 * rows):
                for m in range(points):
                    power[trial, j, m] += state.amplitudes[j, row, m] ** 2
