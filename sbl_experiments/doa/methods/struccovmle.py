"""Maximum likelihood over Toeplitz covariances."""

from pydantic import Field

from sbl_experiments.doa.data import Data
from sbl_experiments.doa.found import Found
from sbl_experiments.doa.method import Method
from sbl_experiments.doa.methods.noise import estimate_noise
from sbl_experiments.doa.methods.ss_anm import Gap, read_toeplitz
from sbl_experiments.doa.needs import FEWER_SOURCES, UNIFORM_LINE
from sbl_experiments.doa.problem import Problem
from sbl_experiments.kernels.toeplitz_sdp import fit_toeplitz
from sbl_experiments.support.solver import Card


class Struccovmle(Method):
    """Minimise ln det C + tr(C^-1 R), with C = T + noise I, over Toeplitz T >= 0, and apply root-MUSIC to T.

    Each round replaces ln det C by its tangent, which leaves a semidefinite programme; the first is at C = I. The
    authors' program is told the noise and solves every round in full. Ours estimates the noise, and solves all but the
    last round only as far as their gains warrant.
    """

    card = Card(
        "Gridless maximum likelihood by structured covariance recovery",
        "Pote and Rao, IEEE Trans. Signal Process. 71, 2023",
        needs=(UNIFORM_LINE, FEWER_SOURCES),
    )

    rounds: int = Field(30, ge=1, le=10_000)
    """The most rounds of majorisation. They end sooner once one gains less than `tolerance`."""
    tolerance: Gap = 1e-5

    def locate(self, data: Data, problem: Problem) -> Found:
        noise = estimate_noise(data, problem)
        return read_toeplitz(fit_toeplitz(data.covariance[:, 0], noise, self.tolerance, self.rounds), noise, problem)
