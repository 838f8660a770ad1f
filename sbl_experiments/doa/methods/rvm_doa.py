"""The relevance vector machine on the grid, then a search around each peak."""

import numpy as np

from sbl_experiments.doa.data import Data
from sbl_experiments.doa.found import Found
from sbl_experiments.doa.methods.off_grid import Fit, OffGridSolver
from sbl_experiments.doa.methods.sbl import fixed_point_update
from sbl_experiments.doa.problem import Problem
from sbl_experiments.kernels.evidence import NOISE_FLOOR, Shortcut, Workspace, evidence
from sbl_experiments.support.jit import kernel
from sbl_experiments.support.solver import Card, StepLimit, Tolerance


class RvmDoa(OffGridSolver):
    """MacKay's updates with no hyperprior: g <- g z / q and noise <- noise tr(C^-1 R C^-1) / tr C^-1.

    The grid is fixed while they run, and they never use K. Then each peak in turn is replaced by one exact steering
    vector, at the angle of the highest likelihood.
    """

    card = Card(
        "Relevance vector machine, then a likelihood search around each peak",
        "Liu, Huang and Zhou, IEEE Trans. Wireless Commun. 11(10), 2012",
        reconstruction=True,
    )

    tolerance: Tolerance = 1e-3
    max_iter: StepLimit = 1000

    def locate(self, data: Data, problem: Problem) -> Found:
        dictionary = problem.dictionary
        fit = Fit.start(data.y[:, 0], dictionary)
        _iterate(
            data.y[:, 0],
            dictionary.workspace(data.y.shape[2]),
            dictionary.shortcut(data.y),
            dictionary.tables[0],
            self.tolerance,
            self.max_iter,
            fit,
        )
        return self.search_peaks(data.y[:, 0], fit, problem)


@kernel
def _iterate(
    y: np.ndarray,
    work: Workspace,
    shortcut: Shortcut | None,
    table: np.ndarray,
    tolerance: float,
    max_iter: int,
    fit: Fit,
) -> None:
    for trial in range(len(y)):
        g = fit.g[trial]
        for _ in range(max_iter):
            fit.steps[trial] += 1
            trace, energy = evidence(work, table, g, fit.noise[trial], y[trial], shortcut, trial)
            fit.noise[trial] = max(fit.noise[trial] * energy / trace, NOISE_FLOOR)
            if not fixed_point_update(g, g, work.q, work.z) >= tolerance:
                break
