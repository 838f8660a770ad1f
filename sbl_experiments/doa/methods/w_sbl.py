"""Wideband SBL on the covariances."""

from typing import NamedTuple

import numpy as np

from sbl_experiments.doa.data import Data
from sbl_experiments.doa.found import Found
from sbl_experiments.doa.method import Method
from sbl_experiments.doa.methods.covariance_fit import (
    FIRST_ROW,
    Loading,
    fit_bytes,
    whitened_fit,
    whitener,
)
from sbl_experiments.doa.needs import UNCORRELATED
from sbl_experiments.doa.problem import Problem
from sbl_experiments.kernels.cholesky import cross, factorise, substitute, whiten
from sbl_experiments.kernels.evidence import NOISE_FLOOR
from sbl_experiments.kernels.simd import WIDTH, fma, load, pad_rows, padded, padded_zeros, splat, store, total
from sbl_experiments.support.jit import inline, kernel
from sbl_experiments.support.solver import Card, StepLimit, Tolerance

# A variance below this share of the largest is set to 0. They are variances of powers, so this is -70 dB.
_PRUNE = 1e-14


class _Scratch(NamedTuple):
    """For one bin, but for the sums over bins."""

    scaled: np.ndarray  # the columns of T that take part, as rows, times sqrt(g)
    factor: np.ndarray  # of C
    solved: np.ndarray  # C^-1 u
    whitened: np.ndarray  # of WIDTH columns of T
    q: np.ndarray  # sum_j t^T C^-1 t
    squares: np.ndarray  # sum_j mu^2


class WSbl(Method):
    """SBL on the whitened covariance fit of `w-spsf`, z_j = G_j p_j + N(0, e_j I), with p_j[m] ~ N(0, g_m) for all j.

        mu_j = max(0, g G_j^T C_j^-1 z_j)        g_m <- sum_j mu_j[m]^2 / sum_j g_m G_j[:, m]^T C_j^-1 G_j[:, m]

    The spectrum is mu. The recipe is ours, and clipping stands in for a non-negative prior. e_j is the mean variance of
    the whitened sampling error; taking it as 1, which holds only without loading, prunes sources at a low SNR. The
    iteration runs on the lag values Q_j^-1 b_j = T_j p_j + N(0, e_j Q_j^-1), which hold all that z_j says.
    """

    card = Card(
        "Non-negative SBL on each bin's covariance",
        "After Hu, Sun, Zhang, Dai, Wang and Chang, IEEE Signal Process. Lett., 2017",
        reconstruction=True,
        needs=(UNCORRELATED,),
    )
    wideband = True

    loading: Loading = 0.5
    tolerance: Tolerance = 1e-4
    max_iter: StepLimit = 100

    def working_bytes(self, problem: Problem) -> int:
        return fit_bytes(problem)

    def locate(self, data: Data, problem: Problem) -> Found:
        dictionary, weight = problem.dictionary, whitener(data, problem, self.loading)
        fit = whitened_fit(data, problem, weight)
        noise, size = np.linalg.inv(fit.curvature), fit.target.shape[2]
        lags = (noise @ fit.target[..., None])[..., 0]
        # For Gaussian frames, L E||W (R_j - E R_j) W||_F^2 = (tr W^2 R_j)^2. A silent bin says nothing.
        seen = np.sum(weight * data.covariance.mT, axis=(2, 3), keepdims=True).real / dictionary.sensors
        noise *= np.where(seen > NOISE_FLOOR, seen**2, 1e12)
        g, mu = padded_zeros(len(lags), dictionary.points), padded_zeros(len(lags), dictionary.bins, dictionary.points)
        g[:, : dictionary.points] = problem.sources**-2
        scratch = _Scratch(
            padded_zeros(dictionary.points, size),
            padded_zeros(padded(size), size),
            np.zeros(size),
            padded_zeros(size, WIDTH),
            *padded_zeros(2, dictionary.points),
        )
        columns, steps = pad_rows(dictionary.tables[:, FIRST_ROW:].mT), np.zeros(len(lags), np.int64)
        _iterate(lags, noise, dictionary.tables, columns, scratch, self.tolerance, self.max_iter, g, mu, steps)
        return Found.summing(mu, problem, steps)


@inline
def _factorise(columns: np.ndarray, g: np.ndarray, noise: np.ndarray, work: _Scratch) -> bool:
    """C = T diag(g) T^T + noise."""
    count = 0
    for m in range(len(g)):
        if g[m] > 0.0:
            for a in range(0, columns.shape[1], WIDTH):
                store(work.scaled, (count, a), fma(splat(np.sqrt(g[m])), load(columns, (m, a)), splat(0.0)))
            count += 1
    cross(work.scaled, work.scaled[:count], work.factor)
    for a in range(len(noise)):
        for b in range(len(noise)):
            work.factor[a, b] += noise[a, b]
        # A bin far weaker than the rest has so little noise that rounding could leave C singular.
        work.factor[a, a] *= 1.0 + 1e-12
    return factorise(work.factor, len(noise))


@inline
def _posterior(table: np.ndarray, g: np.ndarray, lags: np.ndarray, work: _Scratch, mu: np.ndarray) -> None:
    """Set one bin's clipped mean, and add to the sums."""
    for a in range(len(lags)):
        work.solved[a] = lags[a]
    substitute(work.factor, work.solved, len(lags))
    for m in range(0, len(g), WIDTH):
        mean = splat(0.0)
        if total(load(g, m)) > 0.0:
            whiten(work.factor, table[FIRST_ROW:, m : m + WIDTH], work.whitened)
            q = load(work.q, m)
            for a in range(len(lags)):
                q = fma(load(work.whitened, (a, 0)), load(work.whitened, (a, 0)), q)
                mean = fma(splat(work.solved[a]), load(table, (FIRST_ROW + a, m)), mean)
            store(work.q, m, q)
        store(mu, m, mean)
    for m in range(len(g)):
        mu[m] = max(g[m] * mu[m], 0.0)
        work.squares[m] += mu[m] ** 2


@kernel
def _iterate(
    lags: np.ndarray,
    noise: np.ndarray,
    tables: np.ndarray,
    columns: np.ndarray,
    work: _Scratch,
    tolerance: float,
    max_iter: int,
    variances: np.ndarray,
    mu: np.ndarray,
    steps: np.ndarray,
) -> None:
    for trial in range(len(lags)):
        g = variances[trial]
        for _ in range(max_iter):
            steps[trial] += 1
            for m in range(len(g)):
                work.q[m] = work.squares[m] = 0.0
            for j in range(len(tables)):
                if not _factorise(columns[j], g, noise[trial, j], work):
                    raise ArithmeticError("a bin's covariance is singular")
                _posterior(tables[j], g, lags[trial, j], work, mu[trial, j])
            change = size = highest = 0.0
            for m in range(len(g)):
                updated = work.squares[m] / (g[m] * work.q[m]) if g[m] > 0.0 else 0.0
                change, size, highest = change + abs(updated - g[m]), size + updated, max(highest, updated)
                g[m] = updated
            for m in range(len(g)):
                g[m] = g[m] if g[m] > _PRUNE * highest else 0.0
            if not change > tolerance * size:
                break
