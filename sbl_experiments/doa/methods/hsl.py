"""SBL with a hierarchical synthesis lasso prior."""

import numpy as np
from pydantic import Field

from sbl_experiments.doa.data import Data
from sbl_experiments.doa.found import Found
from sbl_experiments.doa.methods.off_grid import Fit, OffGridSolver
from sbl_experiments.doa.problem import Problem
from sbl_experiments.kernels.evidence import Shortcut, Workspace, em_noise, evidence
from sbl_experiments.support.jit import kernel
from sbl_experiments.support.solver import Card, StepLimit, Tolerance


class Hsl(OffGridSolver):
    """Row m has the prior exp(-2 sqrt(lam_m) ||S_m||), and its own lasso weight lam_m ~ Gamma(a, b).

    With e = L (g + g^2 (z - q)), the mean-field updates are g <- sqrt(e / lam) and
    lam <- (a + L + 1/2) / (b + g + 1 / (2 lam)), and the noise takes the EM update. Then each peak in turn is replaced
    by one exact steering vector, at the angle of the highest likelihood.
    """

    card = Card(
        "SBL with a hierarchical synthesis lasso prior, then a likelihood search around each peak",
        "Yang and Yang, IEEE Trans. Signal Process. 68, 2020",
        reconstruction=True,
    )

    a: float = Field(0.2, ge=0, le=1e6)
    """The shape of the Gamma prior on each lasso weight. At 0 the fixed points are those of plain SBL."""
    b: float = Field(1e-8, ge=1e-30, le=1e6)
    """Its rate, for data of unit mean power."""
    tolerance: Tolerance = 1e-3
    max_iter: StepLimit = 1000

    def locate(self, data: Data, problem: Problem) -> Found:
        dictionary = problem.dictionary
        fit = Fit.start(data.y[:, 0], dictionary)
        work, scales = dictionary.workspace(data.y.shape[2]), np.empty(dictionary.points)
        _iterate(
            data.y[:, 0],
            problem.snapshots,
            work,
            dictionary.shortcut(data.y),
            dictionary.tables[0],
            scales,
            self.a,
            self.b,
            self.tolerance,
            self.max_iter,
            fit,
        )
        return self.search_peaks(data.y[:, 0], fit, problem)


@kernel
def _iterate(
    y: np.ndarray,
    snapshots: int,
    work: Workspace,
    shortcut: Shortcut | None,
    table: np.ndarray,
    scales: np.ndarray,
    a: float,
    b: float,
    tolerance: float,
    max_iter: int,
    fit: Fit,
) -> None:
    # `scales` holds L / lam, which needs no division.
    shrink, half = snapshots / (a + snapshots + 0.5), 0.5 / snapshots
    for trial in range(len(y)):
        g = fit.g[trial]
        for m in range(len(scales)):
            scales[m] = g[m]
        for _ in range(max_iter):
            fit.steps[trial] += 1
            trace, energy = evidence(work, table, g, fit.noise[trial], y[trial], shortcut, trial)
            fit.noise[trial] = em_noise(fit.noise[trial], trace, energy, y.shape[2])
            change = size = 0.0
            for m in range(len(scales)):
                updated = np.sqrt(scales[m] * abs(g[m] + g[m] * g[m] * (work.z[m] - work.q[m])))
                scales[m] = shrink * (b + updated + half * scales[m])
                change += (updated - g[m]) ** 2
                size += g[m] ** 2
                g[m] = updated
            if not change > tolerance**2 * size:
                break
