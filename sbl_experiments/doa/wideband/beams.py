"""The evidence step over many bins. With C = I it is the beamformer: the core of some methods, the start of others."""

import numpy as np

from sbl_experiments.doa.wideband.problem import Band
from sbl_experiments.kernels.evidence import Workspace, accumulate, evaluate
from sbl_experiments.kernels.simd import padded_zeros
from sbl_experiments.support.jit import inline, kernel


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


@inline
def pool_bin(work: Workspace, g: np.ndarray, weight: float, q: np.ndarray, z: np.ndarray, power: np.ndarray) -> None:
    """Add the weighted q and z of the bin just evaluated to the band's, and set its posterior mean's `power`, g^2 z."""
    for m in range(len(g)):
        q[m] += weight * work.q[m]
        z[m] += weight * work.z[m]
    for m in range(len(g)):
        power[m] = g[m] * g[m] * abs(work.z[m])
