"""One noise variance for the band, for the methods that cannot learn it."""

import numpy as np

from sbl_experiments.doa.wideband.data import Bins
from sbl_experiments.doa.wideband.problem import Problem
from sbl_experiments.doa.wideband.sbl import Sbl
from sbl_experiments.kernels.evidence import NOISE_FLOOR


def noise_level(data: Bins, problem: Problem) -> np.ndarray:
    """Each trial's variance per bin, sensor and frame, for data of unit mean power.

    A bin's eigenvalues beyond the K-th hold (N - K)(L - K) degrees of freedom of noise. With too few frames or sensors
    there are none, and the estimate is that of multi-frequency SBL.
    """
    sources, snapshots = problem.sources, problem.snapshots
    freedom = max(problem.band.sensors - sources, 0) * max(snapshots - sources, 0)
    if not freedom:
        return Sbl().infer(data, problem)[1].mean(axis=1)
    tail = np.linalg.eigvalsh(data.y @ data.y.conj().mT)[..., :-sources].sum(axis=2)
    return np.maximum(snapshots / freedom * tail.mean(axis=1), NOISE_FLOOR)
