"""Canonical SBL, by expectation maximisation."""

from sbl_experiments.doa.data import Data
from sbl_experiments.doa.found import Found
from sbl_experiments.doa.method import Method
from sbl_experiments.doa.methods.block_model import PAPER, Posterior, Schedule, decorrelate
from sbl_experiments.doa.methods.bsbl import run_updates
from sbl_experiments.doa.problem import Problem
from sbl_experiments.support.solver import Card, StepLimit, Tolerance


class SblEm(Method):
    """Eqs. (11) and (12): g <- g + g^2 (z - q), and the EM noise update.

    This is BSBL's `update: paper` with B = I and no hyperpriors. Its steps are short, so it needs a tight tolerance.
    """

    card = Card("Sparse Bayesian learning by EM", f"{PAPER}, section 3")

    tolerance: Tolerance = 1e-4
    max_iter: StepLimit = 5000

    def locate(self, data: Data, problem: Problem) -> Found:
        columns, state = decorrelate(data, 0), Posterior.start(data.y, problem.dictionary)
        schedule = Schedule(0.0, 0.0, 0.0, 0.0, self.tolerance, self.max_iter)
        run_updates(columns, columns.lam, columns.lam, problem, schedule, False, state)
        return Found.at_peaks(state.g, problem, state.steps)
