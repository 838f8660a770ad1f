"""Count the sources from the eigenvalues of the sample covariance."""

from typing import Literal

import numpy as np

from sbl_experiments.doa.data import Data
from sbl_experiments.kernels.evidence import NOISE_FLOOR


def count_by_eigenvalues(data: Data, snapshots: int, criterion: Literal["mdl", "aic"]) -> np.ndarray:
    """For each trial, the K of least L (N - K) ln(arithmetic / geometric mean of the N - K weakest eigenvalues) plus
    K (2N - K) times ln(L) / 2 for `mdl`, or 1 for `aic` (Wax and Kailath, 1985). Bins add their terms.

    With fewer snapshots than sensors the two change places, as only L eigenvalues are not 0.
    """
    rows, sensors = data.y.shape[2:]
    values = np.maximum(np.linalg.eigvalsh(data.y @ data.y.conj().mT), NOISE_FLOOR)
    weakest, looks = np.arange(1, rows + 1), snapshots if rows == sensors else sensors
    misfit = weakest * np.log(values.cumsum(axis=2) / weakest) - np.log(values).cumsum(axis=2)
    sources = rows - weakest
    price = sources * (2 * rows - sources) * (np.log(looks) / 2 if criterion == "mdl" else 1)
    return sources[(looks * misfit + price).sum(axis=1).argmin(axis=1)]
