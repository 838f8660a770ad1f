"""Wideband sparse spectrum fitting."""

from dataclasses import replace

import numpy as np

from sbl_experiments.doa.data import Data
from sbl_experiments.doa.found import Found
from sbl_experiments.doa.method import Method
from sbl_experiments.doa.methods.covariance_fit import Loading, fit_bytes, whitened_fit, whitener
from sbl_experiments.doa.methods.group_fit import GroupFit, Sparsity
from sbl_experiments.doa.needs import UNCORRELATED
from sbl_experiments.doa.problem import Dictionary, Problem
from sbl_experiments.support.solver import Card, StepLimit, Tolerance

# This power of the beam pattern has a standard deviation of an eighth of the way to its first null.
_SHARPNESS = 8


class WSpsf(Method):
    """Minimise L/2 sum_j ||W_j (R_j - A_j diag(P_j) A_j^H - noise_j I) W_j||_F^2 + lam sum_m ||P[:, m]||_2 for P >= 0.

    W_j whitens the loaded sample covariance R_j. The spectrum is P. At the minimum a source's power often lies on a few
    cells with gaps between them, so the peaks are read after blurring it by a fraction of a beam. That, the loading,
    lam and the solver are ours.
    """

    card = Card(
        "Whitened covariance fit with a group-sparse penalty",
        "He, Shi, Huang and So, IEEE Signal Process. Lett., 2015",
        reconstruction=True,
        needs=(UNCORRELATED,),
    )
    wideband = True

    loading: Loading = 0.1
    sparsity: Sparsity = 0.1
    tolerance: Tolerance = 1e-4
    max_iter: StepLimit = 3000

    def working_bytes(self, problem: Problem) -> int:
        return fit_bytes(problem)

    def locate(self, data: Data, problem: Problem) -> Found:
        fit = GroupFit(whitened_fit(data, problem, whitener(data, problem, self.loading)), problem.dictionary)
        fit.solve(self.sparsity * fit.largest_penalty, self.tolerance, self.max_iter)
        found = Found.summing(fit.power, problem, fit.steps)
        peaks = Found.at_peaks(np.array([_blurred(p, problem.dictionary) for p in fit.power.sum(axis=1)]), problem)
        return replace(found, points=peaks.points, resolved=peaks.resolved)


def _blurred(power: np.ndarray, dictionary: Dictionary) -> np.ndarray:
    """M powers, each spread over the cells that resemble its own in the first, the middle and the last bin."""
    a, cells = dictionary.steering[[0, dictionary.bins // 2, -1]], np.flatnonzero(power)
    likeness = np.mean(np.abs(a[..., cells].conj().mT @ a / dictionary.sensors) ** 2, axis=0)
    return power[cells] @ likeness**_SHARPNESS
