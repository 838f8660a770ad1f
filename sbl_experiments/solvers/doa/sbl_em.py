"""Canonical SBL, by expectation maximisation."""

from sbl_experiments.solvers.base import Card, StepLimit, Tolerance
from sbl_experiments.solvers.doa.block_model import PAPER, Posterior, Schedule, decorrelate
from sbl_experiments.solvers.doa.bsbl import run_updates
from sbl_experiments.solvers.doa.problem import Problem, Snapshots
from sbl_experiments.solvers.doa.solver import Directions, DoaSolver


class SblEm(DoaSolver):
    """Eqs. (11) and (12): g <- g + g^2 (z - q), and the EM noise update.

    This is BSBL's iteration with B = I and no hyperpriors, and it shares BSBL's start and stop.
    """

    card = Card("Sparse Bayesian learning by EM", f"{PAPER}, section 3")

    tolerance: Tolerance = 1e-3
    max_iter: StepLimit = 1000

    def locate(self, data: Snapshots, problem: Problem) -> Directions:
        columns, state = decorrelate(data, 0), Posterior.start(data.y, problem.line)
        schedule = Schedule(0.0, 0.0, 0.0, 0.0, self.tolerance, self.max_iter)
        run_updates(columns, columns.lam, columns.lam, problem, schedule, False, state)
        return Directions.at_peaks(state.g, problem.line.grid_deg, problem.sources, state.steps)
