"""l1-SVD, and the read-out that it shares with l1-SRACV."""

from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import Field
from scipy.special import gammaincinv

from sbl_experiments.doa.methods.noise import estimate_noise, grid_misfit
from sbl_experiments.doa.methods.off_grid import principal_rows
from sbl_experiments.doa.problem import Problem, Snapshots
from sbl_experiments.doa.solver import MAX_TABLE_BYTES, Directions, DoaSolver
from sbl_experiments.kernels.group_lasso import RowNorms, solve_group_lasso, workspace_bytes
from sbl_experiments.kernels.peaks import pick_peaks
from sbl_experiments.support.solver import Card, StepLimit

Confidence = Annotated[
    float, Field(gt=0, lt=1, description="The probability that the noise stays within the bound on the residual.")
]


class RowSparseSolver(DoaSolver):
    """A method that minimises the sum of a matrix's row norms, one row for each grid point."""

    tolerance: float = Field(1e-5, ge=0, lt=1)
    """Stop at this relative error in the optimality conditions."""
    max_iter: StepLimit = 1000

    def columns(self, problem: Problem) -> int:
        """How many the matrix has, leaving out those that must be 0."""
        return min(problem.line.sensors, problem.snapshots)

    def obstacle(self, problem: Problem) -> str | None:
        line = problem.line
        needed = workspace_bytes(line.sensors, line.points, self.columns(problem))
        if needed > MAX_TABLE_BYTES:
            return f"needs {needed / 2**30:.1f} GB for this array and grid, over 2; use fewer sensors or grid points"
        return super().obstacle(problem)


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

    def locate(self, data: Snapshots, problem: Problem) -> Directions:
        y, budget = self.pose(data, problem)
        return read_rows(solve_group_lasso(problem.line.steering, y, budget, self.tolerance, self.max_iter), problem)

    def columns(self, problem: Problem) -> int:
        return min(super().columns(problem), problem.sources)

    def pose(self, data: Snapshots, problem: Problem) -> tuple[np.ndarray, np.ndarray]:
        """The columns of Y as trials x min(K, L, N) x N rows, and the bound."""
        line = problem.line
        y = principal_rows(data.y, problem.sources)
        quantile = gammaincinv(y[0].size, self.confidence)
        return y, quantile * estimate_noise(data, problem) / problem.snapshots + line.sensors * grid_misfit(line)


def read_rows(rows: RowNorms, problem: Problem) -> Directions:
    """The highest peaks of the row norms.

    A loose bound leaves fewer than K. The trial is then unresolved, and the peaks of the residual's beam, which are the
    rows that would enter next, fill the rest.
    """
    lift = 1e-12 * rows.scores
    found = Directions.at_peaks(rows.norms + lift, problem.line.grid_deg, problem.sources, rows.steps)
    cells, enough = pick_peaks(rows.norms, problem.sources)
    return replace(found, resolved=enough & np.take_along_axis(rows.norms, cells, axis=1).all(axis=1))
