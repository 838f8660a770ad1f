"""The linear estimator that knows the support."""

import numpy as np
from pydantic import Field

from sbl_experiments.recovery.solver import Problem, ScaledSolver, Signals, Truths
from sbl_experiments.recovery.system import System
from sbl_experiments.support.solver import Card


class OracleMmse(ScaledSolver):
    """X_S = (A_S^T A_S + noise / variance I)^-1 A_S^T Y on the true support S, and zero elsewhere.

    For Gaussian amplitudes of that variance no method has a lower mean squared error.
    """

    card = Card(
        "The MMSE estimate on the true support",
        "Peter and Murthy, arXiv:1909.08185, 2019, Fig. 22",
        needs=("the true support and noise variance",),
    )

    variance: float = Field(0.5, ge=1e-6, le=1e6)
    """Of a non-zero entry. The default is that of `amplitudes: gaussian`."""

    def given(self) -> tuple[str, ...]:
        return ("support", "noise")

    def infer(self, system: System, problem: Problem, truths: Truths) -> Signals:
        g = truths["support"] * self.variance / system.gain**2
        return Signals(g * system.posterior(g).u, np.zeros(system.trials, int))
