"""The iterative adaptive approach."""

import numpy as np

from sbl_experiments.doa.data import Data
from sbl_experiments.doa.found import Found
from sbl_experiments.doa.method import Method
from sbl_experiments.doa.methods.beamformer import beam_power
from sbl_experiments.doa.problem import Problem
from sbl_experiments.kernels.evidence import NOISE_FLOOR, Shortcut, Workspace, evidence
from sbl_experiments.support.jit import kernel
from sbl_experiments.support.solver import Card, StepLimit


class Iaa(Method):
    """Weighted least squares at every angle, p <- z / q^2, from the beamformer's powers. There is no sparsity prior.

    The original has no noise term, so its C is singular on a coarse grid or a closely spaced array. As in regularised
    IAA, each sensor's unit vector is one more column; we pool their powers, noise <- N tr(C^-1 R C^-1) / (tr C^-1)^2.
    """

    card = Card(
        "Iterative adaptive approach",
        "Yardibi, Li, Stoica, Xue and Baggeroer, IEEE Trans. Aerosp. Electron. Syst. 46(1), 2010",
        reconstruction=True,
    )

    max_iter: StepLimit = 15

    def locate(self, data: Data, problem: Problem) -> Found:
        dictionary = problem.dictionary
        powers = beam_power(data.y, dictionary, dictionary.sensors**-2)[:, 0]
        _iterate(
            data.y[:, 0],
            dictionary.workspace(data.y.shape[2]),
            dictionary.shortcut(data.y),
            dictionary.tables[0],
            dictionary.points,
            self.max_iter,
            powers,
        )
        return Found.at_peaks(powers, problem, self.max_iter)


@kernel
def _iterate(
    y: np.ndarray,
    work: Workspace,
    shortcut: Shortcut | None,
    table: np.ndarray,
    points: int,
    steps: int,
    powers: np.ndarray,
) -> None:
    for trial in range(len(y)):
        p, noise = powers[trial], 1.0
        for _ in range(steps):
            trace, energy = evidence(work, table, p, noise, y[trial], shortcut, trial)
            noise = max(y.shape[2] * energy / (trace * trace), NOISE_FLOOR)
            for m in range(points):
                p[m] = abs(work.z[m]) / (work.q[m] * work.q[m])
