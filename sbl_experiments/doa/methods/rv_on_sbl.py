"""Real-valued off-grid SBL."""

import numpy as np

from sbl_experiments.doa.data import Data
from sbl_experiments.doa.found import Found
from sbl_experiments.doa.methods.noise import estimate_noise, grid_misfit
from sbl_experiments.doa.methods.off_grid import principal_rows
from sbl_experiments.doa.methods.on_sblrvm import OnSblrvm
from sbl_experiments.doa.needs import SYMMETRIC_LINE
from sbl_experiments.doa.problem import Problem
from sbl_experiments.support.solver import Card


class RvOnSbl(OnSblrvm):
    """`on-sblrvm`'s updates on the K strongest singular vectors of [Re Q^H X, Im Q^H X], with the noise held fixed.

    Q is the unitary matrix that makes a symmetric line's steering vectors real. Multiplied by Q again, those singular
    vectors are the ones of X beside its conjugate mirror image, and every iterate is the same. We work on that side,
    where the Toeplitz structure saves more than real arithmetic would. The noise is estimated beforehand, and includes
    what a first-order model misses on this grid.
    """

    card = Card(
        "Real-valued off-grid SBL on the forward-backward signal subspace",
        "probably Das, IEEE J. Oceanic Eng. 46(1), 2021",
        reconstruction=True,
        needs=(SYMMETRIC_LINE,),
    )

    def locate(self, data: Data, problem: Problem) -> Found:
        both_ways = np.concatenate([data.y[:, 0], data.y[:, 0, :, ::-1].conj()], axis=1) / np.sqrt(2)
        y = principal_rows(both_ways, problem.sources)
        noise = estimate_noise(data, problem) + grid_misfit(problem.dictionary)
        return self.read_offsets(self.infer(y, noise, problem), problem)
