"""Pattern-coupled SBL, for blocks with unknown edges."""

import numpy as np
from pydantic import Field

from sbl_experiments.recovery.iteration import UpdateRule, second_moments
from sbl_experiments.support.solver import Card


class PcSbl(UpdateRule):
    """1/g_i = alpha_i + beta (alpha_(i-1) + alpha_(i+1)), and alpha_i <- a / (w_i / 2 + b), eqs. (12) to (15).

    w is the same weighted sum over x^2 + phi. For several vectors x^2 is their mean, which is our extension: Peter and
    Murthy do not give theirs. The noise variance is an input and is not learned.
    """

    card = Card("Pattern-coupled SBL", "Fang, Shen, Li and Wang, IEEE Trans. Signal Process. 63(2), 2015")

    beta: float = Field(1.0, ge=0, le=1)
    """The coupling between neighbours; 0 gives plain SBL."""
    a: float = Field(0.5, ge=0.01, le=100)
    """The shape of the Gamma prior on each alpha."""
    b: float = Field(1e-10, ge=0, le=100)
    """Its rate, for unit columns and vectors of energy N."""

    def update(self, g: np.ndarray, z: np.ndarray, q: np.ndarray) -> np.ndarray:
        rates = np.maximum(self._coupled(second_moments(g, z, q)) / 2 + self.b, 1e-100)
        return 1 / self._coupled(self.a / rates)

    def _coupled(self, values: np.ndarray) -> np.ndarray:
        total, passed = values.copy(), self.beta * values
        total[..., 1:] += passed[..., :-1]
        total[..., :-1] += passed[..., 1:]
        return total
