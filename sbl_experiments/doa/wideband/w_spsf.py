"""Wideband sparse spectrum fitting."""

from sbl_experiments.doa.wideband.covariance_fit import UNCORRELATED, Loading, fit_bytes, whitened_fit, whitener
from sbl_experiments.doa.wideband.data import Bins
from sbl_experiments.doa.wideband.group_fit import GroupFit, Sparsity
from sbl_experiments.doa.wideband.problem import Problem
from sbl_experiments.doa.wideband.solver import GridSolver, Scan
from sbl_experiments.support.solver import Card, StepLimit, Tolerance


class WSpsf(GridSolver):
    """Minimise L/2 sum_j ||W_j (R_j - A_j diag(P_j) A_j^H - noise_j I) W_j||_F^2 + lam sum_m ||P[:, m]||_2 for P >= 0.

    W_j whitens the loaded sample covariance R_j. The spectrum is P. The loading, lam and the solver are ours.
    """

    card = Card(
        "Whitened covariance fit with a group-sparse penalty",
        "He, Shi, Huang and So, IEEE Signal Process. Lett., 2015",
        reconstruction=True,
        needs=(UNCORRELATED,),
    )

    loading: Loading = 0.1
    sparsity: Sparsity = 0.1
    tolerance: Tolerance = 1e-4
    max_iter: StepLimit = 3000

    def working_bytes(self, problem: Problem) -> int:
        return fit_bytes(problem)

    def scan(self, data: Bins, problem: Problem) -> Scan:
        fit = GroupFit(whitened_fit(data, problem, whitener(data, problem, self.loading)), problem.band)
        fit.solve(self.sparsity * fit.largest_penalty, self.tolerance, self.max_iter)
        return Scan.summing(fit.power, fit.steps)
