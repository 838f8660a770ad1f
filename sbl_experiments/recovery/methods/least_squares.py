"""Least squares, which makes no use of sparsity."""

import numpy as np

from sbl_experiments.recovery.solver import Problem, RecoverySolver, Signals, Truths
from sbl_experiments.recovery.system import System
from sbl_experiments.support.solver import Card


class LeastSquares(RecoverySolver):
    """X = A^+ Y: the best fit, and among equal fits the one of least norm."""

    card = Card("Least squares of least norm", "Penrose, Proc. Cambridge Philos. Soc. 52(1), 1956")

    def infer(self, system: System, problem: Problem, truths: Truths) -> Signals:
        dictionary = system.dictionary
        return Signals(system.y @ dictionary.pseudo_inverse.mT * dictionary.norms, np.zeros(system.trials, int))
