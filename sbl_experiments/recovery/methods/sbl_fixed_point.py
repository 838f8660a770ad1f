"""SBL with the multiplicative update."""

import numpy as np
from pydantic import Field

from sbl_experiments.recovery.iteration import UpdateRule
from sbl_experiments.recovery.solver import Problem
from sbl_experiments.support.solver import Card, StepLimit, Tolerance

# g q is the share of an entry that the data determine. Below this it has no effect, and at exactly 0 no cost.
_PRUNE = 1e-8


class SblFixedPoint(UpdateRule):
    """g_i <- g_i (z_i / q_i)^p, with z_i the mean of |a_i^H C^-1 y|^2 and q_i = a_i^H C^-1 a_i.

    It has EM's fixed points and EM's cost for a step, and needs far fewer steps. It also commits sooner, so with
    amplitudes of very different sizes it ends in a poor local optimum more often.
    """

    card = Card("SBL with MacKay's fixed-point update", "Tipping, J. Mach. Learn. Res. 1, 2001")

    exponent: float = Field(1.0, gt=0, le=1)
    """p. At 0.5 the evidence never falls; 1 is quicker."""
    joint: bool = True
    """Let a trial's vectors share one support."""
    tolerance: Tolerance = 1e-4
    max_iter: StepLimit = 500

    def is_joint(self, problem: Problem) -> bool:
        return self.joint

    def update(self, g: np.ndarray, z: np.ndarray, q: np.ndarray) -> np.ndarray:
        # A column of zeros has q = z = 0.
        updated = g * (z / (q + 1e-300)) ** self.exponent
        return updated * (updated * q > _PRUNE)
