"""SBL for jointly sparse vectors."""

import numpy as np

from sbl_experiments.recovery.iteration import UpdateRule, second_moments
from sbl_experiments.support.solver import Card


class MSbl(UpdateRule):
    """EM with one variance for each row of X: g_i <- ||x_i||^2 / L + phi_i, eq. (11) with a flat hyperprior."""

    card = Card("SBL by EM, for vectors with one support", "Wipf and Rao, IEEE Trans. Signal Process. 55(7), 2007")

    def update(self, g: np.ndarray, z: np.ndarray, q: np.ndarray) -> np.ndarray:
        return second_moments(g, z, q)
