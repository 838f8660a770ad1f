"""BSBL with the Kronecker approximation."""

import numpy as np

from sbl_experiments.doa.methods.block_model import PAPER, BlockSolver, Columns, Posterior, Schedule
from sbl_experiments.doa.methods.bsbl import run_updates
from sbl_experiments.doa.problem import Problem
from sbl_experiments.support.solver import Card


class BsblAppr(BlockSolver):
    """Eqs. (43)-(45) with B^-1 where they print B: one covariance C = A G A^H + noise I serves every snapshot.

        mu = G A^H C^-1 X          Sigma = (G - G A^H C^-1 A G) kron B

    At beta = 0 this is exact. Otherwise mu^H B^-1 mu amplifies the noise, without limit as abs(beta) nears 1.
    """

    card = Card("BSBL with one covariance for all snapshots", f"{PAPER}, section 4.2", needs=("abs(beta) < 1",))

    def obstacle(self, problem: Problem) -> str | None:
        if abs(self.beta(problem)) > 1 - 1e-9 and problem.snapshots > 1:
            return "needs abs(beta) < 1, since it inverts B"
        return super().obstacle(problem)

    def iterate(self, columns: Columns, problem: Problem, schedule: Schedule, state: Posterior) -> None:
        scales = np.ones_like(columns.lam)
        run_updates(columns, scales, 1 / columns.lam, problem, schedule, self.uses_residual(problem), state)
