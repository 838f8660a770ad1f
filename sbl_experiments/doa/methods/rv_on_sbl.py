"""Real-valued off-grid SBL."""

import numpy as np

from sbl_experiments.doa.methods.noise import estimate_noise, grid_misfit
from sbl_experiments.doa.methods.off_grid import principal_rows
from sbl_experiments.doa.methods.on_sblrvm import OnSblrvm
from sbl_experiments.doa.problem import Problem, Snapshots
from sbl_experiments.doa.solver import UNIFORM_LINE, Directions
from sbl_experiments.support.solver import Card

SYMMETRIC_LINE = f"{UNIFORM_LINE} or another symmetric one"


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

    def obstacle(self, problem: Problem) -> str | None:
        positions = problem.line.positions
        if np.ptp(positions + positions[::-1]) > 1e-9 * np.ptp(positions):
            return f"needs {SYMMETRIC_LINE}, and these sensors are not symmetric about their centre"
        return super().obstacle(problem)

    def locate(self, data: Snapshots, problem: Problem) -> Directions:
        both_ways = np.concatenate([data.y, data.y[..., ::-1].conj()], axis=1) / np.sqrt(2)
        y = principal_rows(both_ways, problem.sources)
        noise = estimate_noise(data, problem) + grid_misfit(problem.line)
        return self.read_offsets(self.infer(y, noise, problem), problem)
