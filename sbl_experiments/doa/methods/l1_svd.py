"""l1-SVD, and the read-out that it shares with l1-SRACV."""

from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import Field
from scipy.special import gammaincinv

from sbl_experiments.doa.data import Data
from sbl_experiments.doa.found import Found
from sbl_experiments.doa.method import Method
from sbl_experiments.doa.methods.noise import estimate_noise, grid_misfit
from sbl_experiments.doa.methods.off_grid import principal_rows
from sbl_experiments.doa.problem import Problem
from sbl_experiments.kernels.group_lasso import RowNorms, solve_group_lasso, workspace_bytes
from sbl_experiments.kernels.peaks import pick_peaks
from sbl_experiments.model.grids import point_count
from sbl_experiments.support.solver import Card, StepLimit

Confidence = Annotated[
    float, Field(gt=0, lt=1, description="The probability that the noise stays within the bound on the residual.")
]


class RowSparseSolver(Method):
    """A method that minimises the sum of a matrix's row norms, one row for each grid point."""

    tolerance: float = Field(1e-5, ge=0, lt=1)
    """Stop at this relative error in the optimality conditions."""
    max_iter: StepLimit = 1000

    def columns(self, problem: Problem) -> int:
        """How many the matrix has, leaving out those that must be 0."""
        return min(problem.dictionary.sensors, problem.snapshots)

    def working_bytes(self, problem: Problem) -> int:
        dictionary = problem.dictionary
        points = point_count(dictionary.space, dictionary.step_deg)
        return max(workspace_bytes(dictionary.sensors, points, self.columns(problem)), dictionary.table_bytes)


class L1Svd(RowSparseSolver):
    """Minimise sum_m ||S[m]|| subject to ||Y - A S||^2 <= a bound, where Y holds the K strongest singular vectors.

    Y is scaled by the singular values, and the bound is the noise's chi-square quantile. The original is told the
    noise; ours estimates it, and adds the most that the grid can fail to explain, so that coarse grids stay feasible.
    """

    card = Card(
        "Joint-sparse l1 fit of the signal subspace",
        "Malioutov, Cetin and Willsky, IEEE Trans. Signal Process. 53(8), 2005",
        reconstruction=True,
    )

    confidence: Confidence = 0.99

    def locate(self, data: Data, problem: Problem) -> Found:
        y, budget = self.pose(data, problem)
        return read_rows(
            solve_group_lasso(problem.dictionary.steering[0], y, budget, self.tolerance, self.max_iter), problem
        )

    def columns(self, problem: Problem) -> int:
        return min(super().columns(problem), problem.sources)

    def pose(self, data: Data, problem: Problem) -> tuple[np.ndarray, np.ndarray]:
        """The columns of Y as trials x min(K, L, N) x N rows, and the bound."""
        dictionary = problem.dictionary
        y = principal_rows(data.y[:, 0], problem.sources)
        quantile = gammaincinv(y[0].size, self.confidence)
        return y, quantile * estimate_noise(data, problem) / problem.snapshots + dictionary.sensors * grid_misfit(
            dictionary
        )


def read_rows(rows: RowNorms, problem: Problem) -> Found:
    """The highest peaks of the row norms.

    A loose bound leaves fewer than K. The trial is then unresolved, and the peaks of the residual's beam, which are the
    rows that would enter next, fill the rest.
    """
    lift = 1e-12 * rows.scores
    found = Found.at_peaks(rows.norms + lift, problem, rows.steps)
    cells, enough = pick_peaks(rows.norms, problem.dictionary.grid.neighbours, problem.sources)
    return replace(found, resolved=enough & np.take_along_axis(rows.norms, cells, axis=1).all(axis=1))
