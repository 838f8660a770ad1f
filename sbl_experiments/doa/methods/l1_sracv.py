"""l1-SRACV."""

from typing import NamedTuple

import numpy as np
from pydantic import Field
from scipy.special import gammaincinv

from sbl_experiments.doa.data import Data
from sbl_experiments.doa.found import Found
from sbl_experiments.doa.methods.l1_svd import Confidence, RowSparseSolver, read_rows
from sbl_experiments.doa.methods.noise import estimate_noise, grid_misfit
from sbl_experiments.doa.problem import Problem
from sbl_experiments.kernels.group_lasso import solve_group_lasso
from sbl_experiments.support.solver import Card

# The fit is whitened on both sides, so its condition grows as 1 / noise^2.
_LEAST_NOISE = 1e-5
_LARGEST_SHARE = 0.4


class CovarianceFit(NamedTuple):
    """The problem in the eigenvectors U of R, where it is a group lasso with a weight for each column of B U."""

    y: np.ndarray  # trials x min(N, L) x N: the columns of W Z U that can differ from 0
    weights: np.ndarray  # their eigenvalues of W^-2
    whiteners: np.ndarray  # W
    budget: np.ndarray


class L1Sracv(RowSparseSolver):
    """Minimise sum_m ||B[m]|| subject to ||W (Z - A B) W||^2 <= a bound, with Z = R - noise I and W = R^-1/2.

    The bound is the chi-square quantile of N^2 degrees of freedom, over L. The original assumes many snapshots, and
    three changes, which fade as L grows, let it run with few. Negative eigenvalues of Z become 0. W is loaded, since it
    does not exist for L < N and otherwise forces an exact fit of the weakest eigenvectors. And since B = 0 would meet
    the bound, it is cut to the residual that the noise is expected to cause, plus `slack`, and to 40% of that of B = 0.
    The noise is estimated as for `l1-svd`.
    """

    card = Card(
        "Sparse representation of the array's covariance vectors",
        "Yin and Chen, IEEE Trans. Signal Process. 59(9), 2011",
        reconstruction=True,
    )

    confidence: Confidence = 0.999
    loading: float = Field(1.0, ge=0, le=1e6)
    """W = (Z + (noise + loading N / L) I)^-1/2, for data of unit mean power."""
    slack: float = Field(0.02, ge=0, le=1)
    """The most that may be left unexplained beyond the noise, as a share of the residual of B = 0."""

    def locate(self, data: Data, problem: Problem) -> Found:
        y, weights, whiteners, budget = self.pose(data, problem)
        rows = solve_group_lasso(
            problem.dictionary.steering[0],
            y,
            budget,
            self.tolerance,
            self.max_iter,
            weights=weights,
            whiteners=whiteners,
        )
        return read_rows(rows, problem)

    def pose(self, data: Data, problem: Problem) -> CovarianceFit:
        """The convex problem of each trial."""
        dictionary, rank = problem.dictionary, self.columns(problem)
        values, vectors = np.linalg.eigh(data.covariance[:, 0])
        noise = np.maximum(estimate_noise(data, problem) + grid_misfit(dictionary), _LEAST_NOISE)[:, None]
        # Something must be left to fit, even in white noise.
        noise = np.minimum(noise, 0.5 * values[:, -1:])
        signal = np.maximum(values - noise, 0.0)
        loaded = signal + noise + self.loading * dictionary.sensors / problem.snapshots
        y = (vectors * (signal / np.sqrt(loaded))[:, None]).mT[:, -rank:]
        whiteners = vectors / np.sqrt(loaded)[:, None] @ vectors.conj().mT
        quantile = 2 * gammaincinv(dictionary.sensors**2 / 2, self.confidence)
        # Whitened, R errs by tr(W R W)^2 / L on average. The signal's own part of that has the form A B and is fitted.
        from_noise = np.sum((signal + noise) / loaded, axis=1) ** 2 - np.sum(signal / loaded, axis=1) ** 2
        whole = np.sum((signal / loaded) ** 2, axis=1)
        cut = np.minimum(from_noise / problem.snapshots + self.slack * whole, _LARGEST_SHARE * whole)
        return CovarianceFit(y, loaded[:, -rank:], whiteners, np.minimum(quantile / problem.snapshots, cut))
