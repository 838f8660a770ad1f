"""The conventional beamformer, which is also where the iterative methods start."""

import numpy as np

from sbl_experiments.doa.problem import Line, Problem, Snapshots
from sbl_experiments.doa.solver import Directions, DoaSolver
from sbl_experiments.kernels.evidence import Workspace, accumulate, evaluate
from sbl_experiments.kernels.simd import padded_zeros
from sbl_experiments.support.jit import kernel
from sbl_experiments.support.solver import Card


class Beamformer(DoaSolver):
    """The peaks of a^H R a / N^2, for the sample covariance R."""

    card = Card("Delay and sum (Bartlett)", "Van Trees, Optimum Array Processing, 2002")

    def locate(self, data: Snapshots, problem: Problem) -> Directions:
        line = problem.line
        return Directions.at_peaks(beam_power(data.y, line, line.sensors**-2), line.grid_deg, problem.sources)


def beam_power(y: np.ndarray, line: Line, scale: float) -> np.ndarray:
    """scale sum_l |a_m^H y_l|^2 for trials x rows x N data, as trials x M with padded rows: z for C = I."""
    power = padded_zeros(len(y), line.points)
    _scan(np.ascontiguousarray(y), line.workspace(y.shape[1]), line.table, float(scale), power)
    return power


@kernel
def _scan(y: np.ndarray, work: Workspace, table: np.ndarray, scale: float, power: np.ndarray) -> None:
    for n in range(y.shape[2]):
        work.inverse[n, n] = 1.0
    for trial in range(len(y)):
        for lag in range(len(work.z_sums)):
            work.z_sums[lag] = 0.0
        accumulate(work, y[trial], 0.0, scale)
        evaluate(work, table)
        for m in range(power.shape[1]):
            power[trial, m] = max(work.z[m], 0.0)
