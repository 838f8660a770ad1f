"""Expanded block SBL, for blocks with unknown edges."""

import numpy as np
from pydantic import Field

from sbl_experiments.recovery.iteration import State, iterate
from sbl_experiments.recovery.noise import NoiseAware
from sbl_experiments.recovery.solver import Problem, Signals, Truths
from sbl_experiments.recovery.system import FINE_NOISE_FLOOR, System
from sbl_experiments.support.jit import inline, kernel
from sbl_experiments.support.solver import Card, StepLimit, Tolerance

_PRUNE = 1e-4
_MAX_CORRELATION = 0.99


class EbSbl(NoiseAware):
    """x is a sum of overlapping windows z_i ~ N(0, g_i B), with B[p, q] = r^|p - q|: EBSBL-BO.

    g_i <- g_i sqrt(u_i^T B u_i / tr(H_i B)), and r is read off the EM estimate of B. The windows' covariances add up
    to one banded prior, so the expanded matrix is never formed. Several vectors share g and B.
    """

    card = Card("Expanded block SBL", "Zhang and Rao, IEEE Trans. Signal Process. 61(8), 2013")
    noise_floor = FINE_NOISE_FLOOR

    window: int = Field(4, ge=1, le=8)
    """The length of a window."""
    correlation: float = Field(0.0, ge=-_MAX_CORRELATION, le=_MAX_CORRELATION)
    """Where r starts. The authors' program has 0.9, from which it seldom recovers blocks with independent signs."""
    tolerance: Tolerance = 1e-5
    max_iter: StepLimit = 500

    def obstacle(self, problem: Problem) -> str | None:
        if self.window > problem.columns:
            return f"needs a window of at most {problem.columns}, the length of the signal"
        return super().obstacle(problem)

    def infer(self, system: System, problem: Problem, truths: Truths) -> Signals:
        def step(trials: np.ndarray, state: State) -> tuple[np.ndarray, State]:
            g, r = state
            prior = np.zeros((len(g), 1, self.window, system.columns))
            _add_windows(g, r, prior)
            u, h = system.posterior(prior, trials=trials)
            parts = np.concatenate([u.real, u.imag], axis=1) if problem.is_complex else u
            x = np.zeros(parts.shape)
            _update(prior, parts, np.ascontiguousarray(h), system.vectors, g, r, x)
            return x[:, : system.vectors] + 1j * x[:, system.vectors :] if problem.is_complex else x, (g, r)

        g = np.full((system.trials, system.columns - self.window + 1), 1 / self.window)
        return iterate(step, (g, np.full(system.trials, self.correlation)), self.max_iter, self.tolerance)


@kernel
def _add_windows(g: np.ndarray, r: np.ndarray, prior: np.ndarray) -> None:
    window = prior.shape[2]
    for trial in range(len(g)):
        for offset in range(window):
            for p in range(window - offset):
                _add_multiple(prior[trial, 0, offset, p:], r[trial] ** offset, g[trial], g.shape[1])


@kernel
def _update(
    prior: np.ndarray,
    u: np.ndarray,
    h: np.ndarray,
    vectors: int,
    g: np.ndarray,
    r: np.ndarray,
    x: np.ndarray,
) -> None:
    """x = prior u, and the next g and r. A complex vector is two rows of `u`."""
    window, columns, windows = prior.shape[2], prior.shape[3], g.shape[1]
    products, fit, doubt = np.empty(columns), np.empty(windows), np.empty(windows)
    surplus = np.empty((window, window))  # the sum of g_i (u_i u_i^T - H_i)
    for trial in range(len(g)):
        fit[:], doubt[:] = 0.0, 0.0
        for offset in range(window):
            products[:] = 0.0
            band, length = prior[trial, 0, offset], columns - offset
            for row in range(u.shape[1]):
                _add_products(products, u[trial, row], u[trial, row, offset:], length)
                _add_products(x[trial, row], band, u[trial, row, offset:], length)
                _add_products(x[trial, row, offset:], band, u[trial, row], length if offset else 0)
            weight = 2 * r[trial] ** offset if offset else 1.0
            for p in range(window - offset):
                own, overlaps = products[p:], h[trial, 0, offset, p:]
                _add_multiple(fit, weight / vectors, own, windows)
                _add_multiple(doubt, weight, overlaps, windows)
                total = 0.0
                for i in range(windows):
                    total += g[trial, i] * (own[i] / vectors - overlaps[i])
                surplus[p, p + offset] = surplus[p + offset, p] = total
        live = 0
        for i in range(windows):
            live += g[trial, i] > 0.0
            updated = g[trial, i] * np.sqrt(max(fit[i], 0.0) / (doubt[i] + 1e-300))
            g[trial, i] = 0.0 if updated < _PRUNE else updated
        if window > 1 and live:
            r[trial] = _correlation(surplus, r[trial], live, products)


@inline
def _correlation(surplus: np.ndarray, r: float, live: int, powers: np.ndarray) -> float:
    """The mean of the first off-diagonal of live B + B surplus B, over that of its diagonal. `powers` is scratch."""
    window = len(surplus)
    for offset in range(window):
        powers[offset] = r**offset
    diagonal, beside = float(live), live * r
    for p in range(window):
        for i in range(window):
            for j in range(window):
                left = powers[abs(p - i)] * surplus[i, j]
                diagonal += left * powers[abs(j - p)] / window
                beside += left * powers[abs(j - p - 1)] / (window - 1) if p + 1 < window else 0.0
    return min(max(beside / diagonal, -_MAX_CORRELATION), _MAX_CORRELATION)


@inline
def _add_multiple(out: np.ndarray, factor: float, values: np.ndarray, length: int) -> None:
    for n in range(length):
        out[n] += factor * values[n]


@inline
def _add_products(out: np.ndarray, first: np.ndarray, second: np.ndarray, length: int) -> None:
    for n in range(length):
        out[n] += first[n] * second[n]
