"""BSBL with message passing in place of the matrix inverse."""

from typing import NamedTuple

import numpy as np
from pydantic import Field

from sbl_experiments.doa.methods.block_model import (
    PAPER,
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
from sbl_experiments.kernels.simd import pad_rows, padded_zeros
from sbl_experiments.support.jit import inline, kernel
from sbl_experiments.support.solver import Card


class _Messages(NamedTuple):
    """One row for each data row; variances have one for each group of rows."""

    mean: np.ndarray  # of the amplitudes
    gain: np.ndarray  # lam g / (lam g + spread): the amplitudes' variances are spread times this
    variance: np.ndarray  # summed over the grid
    score: np.ndarray  # the paper's s
    fitted: np.ndarray  # A mean
    pull: np.ndarray  # A^H score
    q: np.ndarray
    z: np.ndarray


class BsblGamp(BlockSolver):
    """Algorithms 2 and 3, for complex data, damped and warm-started, on the decorrelated columns.

    Steering entries have unit modulus, so the variance messages are one number a column. A pass costs O(N M L).
    The messages assume nearly independent columns, so accuracy falls as the grid grows fine against the beam.
    """

    card = Card("BSBL by generalised approximate message passing", f"{PAPER}, Algorithms 2 and 3")

    damping: float = Field(0.5, gt=0, le=1)
    """The share of each new message that is taken."""
    passes: int = Field(5, ge=1, le=1000)
    """Message passes for each update of the variances."""

    def iterate(self, columns: Columns, problem: Problem, schedule: Schedule, state: Posterior) -> None:
        dictionary, rows, groups = problem.dictionary, columns.y.shape[2], columns.lam.shape[1]
        mean, pull = padded_zeros(2, rows, dictionary.points, dtype=complex)
        score, fitted = padded_zeros(2, rows, dictionary.sensors, dtype=complex)
        q, z = padded_zeros(2, dictionary.points)
        messages = _Messages(mean, padded_zeros(groups, dictionary.points), np.zeros(groups), score, fitted, pull, q, z)
        fit = dictionary.peak_fit(problem.sources, rows)
        lam = np.maximum(columns.lam, 1e-12)
        operators = dictionary.atoms[0], pad_rows(dictionary.atoms[0]), pad_rows(dictionary.steering[0].conj())
        use_residual = self.uses_residual(problem)
        _iterate(
            columns.y[:, 0], lam, operators, messages, self.damping, self.passes, fit, schedule, use_residual, state
        )


@inline
def _pass(
    y: np.ndarray, lam: np.ndarray, g: np.ndarray, noise: float, adjoint: np.ndarray, now: _Messages, damping: float
) -> None:
    rows, sensors = y.shape
    size = rows // len(lam)
    for row in range(rows):
        variance = now.variance[row // size]
        for n in range(sensors):
            fresh = (y[row, n] - now.fitted[row, n] + variance * now.score[row, n]) * (1.0 / (noise + variance))
            now.score[row, n] += damping * (fresh - now.score[row, n])
    product(now.score, adjoint, now.pull, rows, sensors, 1.0)
    for group in range(len(lam)):
        spread = (noise + now.variance[group]) / sensors
        gain, scale, gains = now.gain[group], lam[group], 0.0
        for m in range(len(g)):
            gain[m] = scale * g[m] / (scale * g[m] + spread)
            gains += gain[m]
        now.variance[group] = spread * gains
        for row in range(group * size, (group + 1) * size):
            mean, pull = now.mean[row], now.pull[row]
            for m in range(len(g)):
                keep, take = 1 - damping + damping * gain[m], damping * gain[m] * spread
                mean[m] = complex(keep * mean[m].real + take * pull[m].real, keep * mean[m].imag + take * pull[m].imag)


@inline
def _expectations(y: np.ndarray, lam: np.ndarray, g: np.ndarray, now: _Messages) -> float:
    """Set q and z so that g + g^2 (z - q) is the mean of (|mean|^2 + variance) / lam; return the expected misfit."""
    rows, sensors = y.shape
    size, q, z = rows // len(lam), now.q, now.z
    for m in range(len(g)):
        q[m] = z[m] = 0.0
    misfit = 0.0
    for group in range(len(lam)):
        gain = now.gain[group]
        for m in range(len(g)):
            q[m] += gain[m]
        for row in range(group * size, (group + 1) * size):
            mean, weight = now.mean[row], 1.0 / lam[group]
            for m in range(len(g)):
                z[m] += weight * abs2(mean[m])
            for n in range(sensors):
                misfit += abs2(y[row, n] - now.fitted[row, n])
    for m in range(len(g)):
        reciprocal = 1.0 / (g[m] + 1e-100)
        q[m] *= reciprocal / len(lam)
        z[m] *= reciprocal * reciprocal
    return misfit


@kernel
def _iterate(
    y: np.ndarray,
    lam: np.ndarray,
    operators: tuple[np.ndarray, np.ndarray, np.ndarray],
    now: _Messages,
    damping: float,
    passes: int,
    fit: PeakFit,
    schedule: Schedule,
    use_residual: bool,
    state: Posterior,
) -> None:
    atoms, forward, adjoint = operators
    points, sensors = atoms.shape
    rows, groups = y.shape[1], lam.shape[1]
    for trial in range(len(y)):
        g, noise = state.g[trial], state.noise[trial]
        fit.last_cells[0] = -1
        now.mean.fill(0)
        now.score.fill(0)
        now.fitted.fill(0)
        for group in range(groups):
            now.variance[group] = lam[trial, group] * g.sum()
        for _ in range(schedule.max_iter):
            state.steps[trial] += 1
            for _ in range(passes):
                _pass(y[trial], lam[trial], g, noise, adjoint, now, damping)
                product(now.mean, forward, now.fitted, rows, points, 1.0)
            misfit = _expectations(y[trial], lam[trial], g, now)
            for group in range(groups):
                # The posterior variance of A p at a sensor, eq. (49).
                misfit += sensors * noise * now.variance[group] / (noise + now.variance[group]) / groups
            settled = update_variances(g, points, now.q, now.z, schedule)
            if not use_residual:
                noise = variational_noise(misfit, sensors, schedule)
            elif peaks_moved(fit, g):
                noise = residual_noise(fit, atoms, y[trial])
            if settled:
                break
        state.noise[trial] = noise
