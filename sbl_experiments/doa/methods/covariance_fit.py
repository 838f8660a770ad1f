"""Least-squares fits of each bin's covariance by sum_m P[j, m] a_jm a_jm^H + noise I, for uncorrelated sources.

That sum depends on P_j only through the lag values u = T_j P_j, where T_j is the evidence step's table. So a misfit
0.5 ||z_j - G_j P_j||^2 of any weighting is 0.5 u^T Q_j u - b_j^T u plus a constant. The unknown noise takes up lag 0,
which leaves D = 2 (N - 1) real values on a uniform line, in place of N^2.
"""

from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from sbl_experiments.doa.data import Data
from sbl_experiments.doa.problem import Dictionary, Problem
from sbl_experiments.kernels.evidence import NOISE_FLOOR

FIRST_ROW = 2

Loading = Annotated[
    float,
    Field(
        ge=1e-3,
        le=1e6,
        description="The share of its mean diagonal that is added to R_j for whitening, times N / L when L < N.",
    ),
]


class LagFit(NamedTuple):
    """The misfit's terms, over the rows of the tables from `FIRST_ROW` on."""

    curvature: np.ndarray  # Q: trials x J x D x D
    target: np.ndarray  # b: trials x J x D


def fit_bytes(problem: Problem) -> int:
    """About the memory that one trial's fit takes."""
    dictionary = problem.dictionary
    return 2 * dictionary.table_bytes + 32 * dictionary.bins * dictionary.lag_count * (
        2 * dictionary.sensors**2 + 3 * dictionary.lag_count
    )


def whitener(data: Data, problem: Problem, loading: float) -> np.ndarray:
    """W_j^2 = (R_j + loading max(N / L, 1) (tr R_j / N) I)^-1, as trials x J x N x N."""
    sensors = problem.dictionary.sensors
    power = np.diagonal(data.covariance, 0, 2, 3).real.mean(axis=2)
    # A silent bin would get a weight without limit, so it is weighted as one of mean power.
    diagonal = np.where(power > NOISE_FLOOR, loading * max(sensors / problem.snapshots, 1) * power, 1.0)
    return np.linalg.inv(data.covariance + diagonal[..., None, None] * np.eye(sensors))


def whitened_fit(data: Data, problem: Problem, weight: np.ndarray) -> LagFit:
    """Of L/2 ||W_j (R_j - model) W_j||_F^2, for `weight` = W_j^2 and with the noise at its best."""
    sensors, covariance = problem.dictionary.sensors, data.covariance
    patterns = np.concatenate([np.eye(sensors)[None], _patterns(problem.dictionary)])
    left = (patterns.reshape(-1, sensors) @ weight).reshape(*weight.shape[:2], len(patterns), sensors, sensors)
    right = np.concatenate([left, (covariance @ weight)[:, :, None]], axis=2).mT
    flat = (*weight.shape[:2], -1, sensors**2)
    traces = problem.snapshots * (left.reshape(flat) @ right.reshape(flat).mT).real
    rest = traces[..., 1:, 1:] - traces[..., 1:, :1] * (traces[..., :1, 1:] / traces[..., :1, :1])
    return LagFit(np.ascontiguousarray(rest[..., :-1]), np.ascontiguousarray(rest[..., -1]))


def plain_fit(data: Data, problem: Problem) -> LagFit:
    """Of half the squared error in the entries below R_j's diagonal: each lag's mean, weighted by its count."""
    patterns = _patterns(problem.dictionary).reshape(-1, problem.dictionary.sensors**2)
    target = 0.5 * (data.covariance.reshape(len(data), problem.dictionary.bins, -1) @ patterns.conj().T).real
    counts = 0.5 * np.count_nonzero(patterns, axis=1)
    return LagFit(np.tile(np.diag(counts), (*target.shape[:2], 1, 1)), target)


def _patterns(dictionary: Dictionary) -> np.ndarray:
    """D x N x N: what a unit of each lag value's real or imaginary part adds to the covariance."""
    below = dictionary.lags.numbers == np.arange(1, len(dictionary.lags.pairs))[:, None, None]
    lower = (below[:, None] * np.array([1, 1j])[:, None, None]).reshape(-1, dictionary.sensors, dictionary.sensors)
    return lower + lower.conj().mT
