"""BSBL with message passing in place of the matrix inverse."""

from typing import NamedTuple

import numpy as np
from pydantic import Field

from sbl_experiments.doa.methods.block_model import (
    PAPER,
    START_NOISE,
    BlockSolver,
    Columns,
    Posterior,
    Schedule,
    update_variances,
    variational_noise,
)
from sbl_experiments.doa.problem import Problem
from sbl_experiments.kernels.linalg import abs2, product
from sbl_experiments.kernels.peaks import PeakFit, peaks_moved, residual_noise
from sbl_experiments.kernels.simd import WIDTH, pad_rows, padded_zeros
from sbl_experiments.support.jit import inline, kernel
from sbl_experiments.support.solver import Card

_FIRST_REVIEW = 5
# A cell that has come back this often stays, so that the reviews cannot cycle.
_MOST_RESTS = 2
# A faint cell is wanted if the data's pull on it, z, is this many times what noise would give, q.
_WANTED = 2.0
_FAINT_GAIN = 0.1
# A variance within this factor of the floor has sunk to it.
_NEAR_FLOOR = 4.0
# The messages have diverged if they leave this many times the data's energy unexplained.
_DIVERGED = 100.0


class _Messages(NamedTuple):
    """One row for each data row; variances have one for each group of rows. Grid vectors hold the live cells only."""

    mean: np.ndarray  # of the amplitudes
    gain: np.ndarray  # lam g / (lam g + spread): the amplitudes' variances are spread times this
    variance: np.ndarray  # summed over the grid
    score: np.ndarray  # the paper's s
    fitted: np.ndarray  # A mean
    pull: np.ndarray  # A^H score
    g: np.ndarray
    q: np.ndarray
    z: np.ndarray


class _Live(NamedTuple):
    """The cells that take part, gathered at the front of each array."""

    cells: np.ndarray
    forward: np.ndarray  # their atoms, as padded rows
    adjoint: np.ndarray  # their conjugates, as columns
    whole_adjoint: np.ndarray  # of every cell
    whole_mean: np.ndarray  # by cell, while they are regathered
    rests: np.ndarray  # how often each cell has been left out


class BsblGamp(BlockSolver):
    """Algorithms 2 and 3, for complex data, damped and warm-started, on the decorrelated columns.

    Steering entries have unit modulus, so the variance messages are one number a column. A pass costs O(N M L).
    The messages assume nearly independent columns, so accuracy falls as the grid grows fine against the beam.

    The messages lag behind the variances, so `update: accelerated` has no momentum here. Instead, cells whose variance
    has sunk to the hyperprior's floor sit out, until the data pull on them again. A trial whose messages diverge is
    run again with the paper's updates and half the `damping`.
    """

    card = Card("BSBL by generalised approximate message passing", f"{PAPER}, Algorithms 2 and 3")

    damping: float = Field(0.7, gt=0, le=1)
    """The share of each new message that is taken."""
    passes: int = Field(1, ge=1, le=1000)
    """Message passes for each update of the variances."""

    def iterate(self, columns: Columns, problem: Problem, schedule: Schedule, state: Posterior) -> None:
        dictionary, rows, groups = problem.dictionary, columns.y.shape[2], columns.lam.shape[1]
        points, atoms = dictionary.points, dictionary.atoms[0]
        mean, pull, whole_mean = padded_zeros(3, rows, points, dtype=complex)
        score, fitted = padded_zeros(2, rows, dictionary.sensors, dtype=complex)
        g, q, z = padded_zeros(3, points)
        now = _Messages(mean, padded_zeros(groups, points), np.zeros(groups), score, fitted, pull, g, q, z)
        cells, rests = np.zeros((2, points), np.int64)
        adjoint = pad_rows(atoms.T.conj())
        live = _Live(cells, pad_rows(atoms), pad_rows(adjoint), adjoint, whole_mean, rests)
        fit, lam = dictionary.peak_fit(problem.sources, rows), np.maximum(columns.lam, 1e-12)
        y, first, use_residual = columns.y[:, 0], state.g.copy(), self.uses_residual(problem)
        _iterate(y, lam, atoms, live, now, fit, self.damping, self.passes, schedule, use_residual, state)
        if len(lost := np.flatnonzero(np.isnan(state.noise))):
            again = Posterior(first[lost], np.full(len(lost), START_NOISE), state.steps[lost])
            cautious = self.damping / 2, self.passes, schedule._replace(accelerated=False)
            _iterate(y[lost], lam[lost], atoms, live, now, fit, *cautious, use_residual, again)
            state.g[lost], state.noise[lost], state.steps[lost] = again
            state.g[np.isnan(state.noise)] = np.nan


@inline
def _pass(
    y: np.ndarray, lam: np.ndarray, noise: float, live: _Live, count: int, now: _Messages, damping: float
) -> None:
    rows, sensors = y.shape
    size, g = rows // len(lam), now.g
    for row in range(rows):
        variance = now.variance[row // size]
        for n in range(sensors):
            fresh = (y[row, n] - now.fitted[row, n] + variance * now.score[row, n]) * (1.0 / (noise + variance))
            now.score[row, n] += damping * (fresh - now.score[row, n])
    product(now.score, live.adjoint[:, : (count + WIDTH - 1) // WIDTH * WIDTH], now.pull, rows, sensors, 1.0)
    for group in range(len(lam)):
        spread = (noise + now.variance[group]) / sensors
        gain, scale, gains = now.gain[group], lam[group], 0.0
        for m in range(count):
            gain[m] = scale * g[m] / (scale * g[m] + spread)
            gains += gain[m]
        now.variance[group] = spread * gains
        for row in range(group * size, (group + 1) * size):
            mean, pull = now.mean[row], now.pull[row]
            for m in range(count):
                keep, take = 1 - damping + damping * gain[m], damping * gain[m] * spread
                mean[m] = complex(keep * mean[m].real + take * pull[m].real, keep * mean[m].imag + take * pull[m].imag)
    product(now.mean, live.forward, now.fitted, rows, count, 1.0)


@inline
def _expectations(y: np.ndarray, lam: np.ndarray, noise: float, count: int, now: _Messages) -> float:
    """Set q and z so that g + g^2 (z - q) is the mean of (|mean|^2 + variance) / lam; return the expected misfit."""
    rows, sensors = y.shape
    size, q, z = rows // len(lam), now.q, now.z
    for m in range(count):
        q[m] = z[m] = 0.0
    misfit = 0.0
    for group in range(len(lam)):
        gain = now.gain[group]
        for m in range(count):
            q[m] += gain[m]
        for row in range(group * size, (group + 1) * size):
            mean, weight = now.mean[row], 1.0 / lam[group]
            for m in range(count):
                z[m] += weight * abs2(mean[m])
            for n in range(sensors):
                misfit += abs2(y[row, n] - now.fitted[row, n])
        # The posterior variance of A p at a sensor, eq. (49).
        misfit += sensors * noise * now.variance[group] / (noise + now.variance[group]) / len(lam)
    for m in range(count):
        reciprocal = 1.0 / (now.g[m] + 1e-100)
        q[m] *= reciprocal / len(lam)
        z[m] *= reciprocal * reciprocal
    return misfit


@inline
def _review(lam: np.ndarray, noise: float, rate: float, g: np.ndarray, live: _Live, now: _Messages) -> bool:
    """Set to 0 the variances that have sunk to the floor, sqrt(b / q), and bring back those that are wanted.

    Returns whether no faint cell is wanted. A weak source is such a cell until the noise has fallen below it.
    """
    rows, sensors = len(now.score), len(live.adjoint)
    product(now.score, live.whole_adjoint, now.pull, rows, sensors, 1.0)
    q, z = 0.0, now.z
    for group in range(len(lam)):
        q += lam[group] * sensors / (noise + now.variance[group]) / len(lam)
    for m in range(len(z)):
        z[m] = 0.0
    for row in range(rows):
        pull, scale = now.pull[row], lam[row * len(lam) // rows]
        for m in range(len(z)):
            z[m] += scale * abs2(pull[m])
    near_floor, content = _NEAR_FLOOR * np.sqrt(rate / q), True
    for m in range(len(live.rests)):
        if z[m] > _WANTED * q and g[m] * q < _FAINT_GAIN:
            g[m], content = max(g[m], near_floor), False
        elif z[m] < q and 0 < g[m] < near_floor and live.rests[m] < _MOST_RESTS:
            g[m] = 0.0
            live.rests[m] += 1
    return content


@inline
def _gather(g: np.ndarray, atoms: np.ndarray, live: _Live, count: int, now: _Messages) -> int:
    """Make the cells with g > 0 the live ones, in place of the `count` that were; return their number."""
    for row in range(len(now.mean)):
        for place in range(count):
            live.whole_mean[row, live.cells[place]] = now.mean[row, place]
    fresh = 0
    for m in range(len(atoms)):
        if g[m] > 0:
            if fresh >= count or live.cells[fresh] != m:
                for n in range(atoms.shape[1]):
                    live.forward[fresh, n], live.adjoint[n, fresh] = atoms[m, n], atoms[m, n].conjugate()
            live.cells[fresh], now.g[fresh] = m, g[m]
            for row in range(len(now.mean)):
                now.mean[row, fresh] = live.whole_mean[row, m]
            fresh += 1
    return fresh


@kernel
def _iterate(
    y: np.ndarray,
    lam: np.ndarray,
    atoms: np.ndarray,
    live: _Live,
    now: _Messages,
    fit: PeakFit,
    damping: float,
    passes: int,
    schedule: Schedule,
    use_residual: bool,
    state: Posterior,
) -> None:
    for trial in range(len(y)):
        g, noise = state.g[trial], state.noise[trial]
        fit.last_cells[0] = -1
        live.rests.fill(0)
        live.whole_mean.fill(0)
        now.score.fill(0)
        now.fitted.fill(0)
        for group in range(lam.shape[1]):
            now.variance[group] = lam[trial, group] * g.sum()
        count, next_review, regather = 0, _FIRST_REVIEW, True
        for step in range(1, schedule.max_iter + 1):
            state.steps[trial] += 1
            if regather:
                count = _gather(g, atoms, live, count, now)
            for _ in range(passes):
                _pass(y[trial], lam[trial], noise, live, count, now, damping)
            misfit = _expectations(y[trial], lam[trial], noise, count, now)
            if not misfit < _DIVERGED * atoms.shape[1]:
                noise = np.nan
                break
            settled = update_variances(now.g, count, now.q, now.z, schedule)
            for place in range(count):
                g[live.cells[place]] = now.g[place]
            if not use_residual:
                noise = variational_noise(misfit, atoms.shape[1], schedule)
            elif peaks_moved(fit, g):
                noise = residual_noise(fit, atoms, y[trial])
            regather = schedule.accelerated and (settled or step >= next_review)
            if regather:
                settled &= _review(lam[trial], noise, schedule.b, g, live, now)
                next_review = step + _FIRST_REVIEW + step // 2
            if settled:
                break
        state.noise[trial] = noise
