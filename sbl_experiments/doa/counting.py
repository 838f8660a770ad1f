"""Choose the number of sources, from the eigenvalues of the sample covariance or from a model's evidence."""

import math
from collections.abc import Callable
from typing import Literal

import numpy as np

from sbl_experiments.doa.data import Data
from sbl_experiments.kernels.evidence import NOISE_FLOOR

# Strong sources may pay only once all of them are in the model, so the search looks this far past the best so far.
_PATIENCE = 6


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


def count_by_evidence(
    cost: Callable[[int, np.ndarray], np.ndarray], data: Data, snapshots: int, coordinates: int
) -> np.ndarray:
    """For each trial of one bin, the K of least penalised cost. `cost(K, trials)` is ln det C + tr(C^-1 R) at the best
    fit of K sources in white noise.

    A source has a power and some `coordinates`, and must raise the log evidence by (coordinates + 2) / 2 ln(N L). No
    K sources fit better than the K strongest eigenvectors do, so a K that even those could not pay for is not tried.
    """
    sensors = data.y.shape[3]
    values = np.maximum(np.linalg.eigvalsh(data.covariance[:, 0]), NOISE_FLOOR)
    # With no source, C is the identity for data of unit power.
    best, least = np.zeros(len(data), int), np.full(len(data), float(snapshots * sensors))
    for sources in range(1, sensors):
        # As the angles use up the residual's degrees of freedom, some set of them fits any data, so the price rises.
        if (spare := 1 - (coordinates + 0.5) / 2 * sources / (snapshots * (sensors - sources))) <= 0:
            break
        price = (coordinates + 2) / 2 * math.log(sensors * snapshots) * sources / spare
        noise = (sensors - sources) * np.log(values[:, :-sources].mean(axis=1))
        floor = np.log(values[:, -sources:]).sum(axis=1) + noise + sources
        floor += (sensors - sources) * (values[:, :-sources].min(axis=1) > NOISE_FLOOR)
        if len(trials := np.flatnonzero((sources <= best + _PATIENCE) & (snapshots * floor + price < least))):
            penalised = snapshots * cost(sources, trials) + price
            gains = penalised < least[trials]
            best[trials[gains]], least[trials[gains]] = sources, penalised[gains]
    return best
