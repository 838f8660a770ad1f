"""Group-sparse wideband spectrum fitting."""

import numpy as np
from pydantic import Field

from sbl_experiments.doa.data import Data
from sbl_experiments.doa.found import Found
from sbl_experiments.doa.method import Method
from sbl_experiments.doa.methods.covariance_fit import fit_bytes, plain_fit
from sbl_experiments.doa.methods.group_fit import GroupFit, Sparsity
from sbl_experiments.doa.needs import UNCORRELATED
from sbl_experiments.doa.problem import Problem
from sbl_experiments.support.solver import Card, StepLimit, Tolerance


class GsWspsf(Method):
    """Fit the co-array's lags, without lag 0 and without whitening, under lam eps sum_m log(||P[:, m]||_2 + eps).

    The group lasso comes first. Each further round gives direction m the penalty lam eps / (||P[:, m]||_2 + eps). We
    found no publication of this name, so the recipe is ours: it reads GS as "group sparse", and has the sharp spectrum
    that Li et al. (2024) describe.
    """

    card = Card(
        "Co-array fit with a log-sum group penalty",
        "Not identified; reference 27 of Li et al. (2024)",
        reconstruction=True,
        needs=(UNCORRELATED,),
    )
    wideband = True

    sparsity: Sparsity = 0.2
    rounds: int = Field(4, ge=0, le=1000)
    """Of reweighting; `max_iter` holds for each."""
    softness: float = Field(0.1, ge=1e-6, le=1e6)
    """eps, as a share of the largest ||P[:, m]||_2."""
    tolerance: Tolerance = 1e-4
    max_iter: StepLimit = 1000

    def working_bytes(self, problem: Problem) -> int:
        return fit_bytes(problem)

    def locate(self, data: Data, problem: Problem) -> Found:
        fit = GroupFit(plain_fit(data, problem), problem.dictionary)
        lam = self.sparsity * fit.largest_penalty
        fit.solve(lam, self.tolerance, self.max_iter)
        for _ in range(self.rounds):
            norms = np.linalg.norm(fit.power, axis=1)
            eps = self.softness * norms.max(axis=1, keepdims=True) + 1e-300
            fit.solve(lam * (eps / (norms + eps)), self.tolerance, self.max_iter)
        return Found.summing(fit.power, problem, fit.steps)
