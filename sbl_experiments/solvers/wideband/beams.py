"""The beamformer in every bin, which is the core of some methods and the start of the others."""

import numpy as np

from sbl_experiments.solvers.steps.evidence import Workspace, accumulate, evaluate
from sbl_experiments.solvers.steps.simd import padded_zeros
from sbl_experiments.solvers.wideband.problem import Band
from sbl_experiments.support.jit import kernel


def bin_powers(y: np.ndarray, band: Band, scale: float) -> np.ndarray:
    """scale sum_l |a_jm^H y_jl|^2 for trials x J x rows x N data, as trials x J x M with padded rows."""
    power, work = padded_zeros(len(y), band.bins, band.points), band.workspace(y.shape[2])
    work.inverse[:] = np.eye(*work.inverse.shape)
    _scan(np.ascontiguousarray(y), work, band.tables, float(scale), power)
    return power


@kernel
def _scan(y: np.ndarray, work: Workspace, tables: np.ndarray, scale: float, power: np.ndarray) -> None:
    for trial in range(len(y)):
        for j in range(len(tables)):
            for lag in range(len(work.z_sums)):
                work.z_sums[lag] = 0.0
            accumulate(work, y[trial, j], 0.0, scale)
            evaluate(work, tables[j])
            for m in range(power.shape[2]):
                power[trial, j, m] = max(work.z[m], 0.0)
