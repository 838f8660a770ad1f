"""Single-vector SBL."""

from sbl_experiments.recovery.methods.m_sbl import MSbl
from sbl_experiments.recovery.solver import Problem
from sbl_experiments.support.solver import Card


class Sbl(MSbl):
    """EM on each vector alone: g_i <- x_i^2 + phi_i, eq. (9) with a flat hyperprior."""

    card = Card(
        "Sparse Bayesian learning by EM, a vector at a time", "Wipf and Rao, IEEE Trans. Signal Process. 52(8), 2004"
    )

    def is_joint(self, problem: Problem) -> bool:
        return False
