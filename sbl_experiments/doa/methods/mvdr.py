"""Capon's minimum-variance beamformer."""

import numpy as np
from pydantic import Field

from sbl_experiments.doa.data import Data
from sbl_experiments.doa.found import Found
from sbl_experiments.doa.method import Method
from sbl_experiments.doa.methods.beamformer import beam_power
from sbl_experiments.doa.problem import Problem
from sbl_experiments.kernels.evidence import NOISE_FLOOR
from sbl_experiments.support.solver import Card

_FEW_SNAPSHOTS_LOADING = 0.01


class Mvdr(Method):
    """The peaks of 1 / (a^H (R + loading I)^-1 a), for the sample covariance R scaled to unit mean power.

    R is singular with fewer snapshots than sensors, and its inverse is erratic up to about twice as many. There the
    diagonal is loaded by 1% of the mean power, unless `loading` says otherwise.
    """

    card = Card("Minimum-variance distortionless response (Capon)", "Capon, Proc. IEEE 57(8), 1969")

    loading: float | None = Field(None, ge=0, le=1e6)
    """Diagonal loading over the mean power, 1e-10 at least. By default 0.01 below 2 snapshots a sensor, else 0."""

    def locate(self, data: Data, problem: Problem) -> Found:
        dictionary, loading = problem.dictionary, self.loading
        if loading is None:
            loading = _FEW_SNAPSHOTS_LOADING if problem.snapshots < 2 * dictionary.sensors else 0.0
        factor = np.linalg.cholesky(data.covariance + max(loading, NOISE_FLOOR) * np.eye(dictionary.sensors))
        rejection = beam_power(np.linalg.inv(factor).conj(), dictionary, 1.0)[:, 0, : dictionary.points]
        # No eigenvalue exceeds the trace, which bounds the exact value from below whatever the rounding.
        rejection = np.maximum(rejection, dictionary.sensors / (dictionary.sensors + loading))
        return Found.at_peaks(1 / rejection, problem)
