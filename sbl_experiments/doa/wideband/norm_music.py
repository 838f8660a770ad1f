"""MUSIC in every bin, with each bin given an equal say."""

import numpy as np

from sbl_experiments.doa.methods.music import ENOUGH_SNAPSHOTS, noise_subspace
from sbl_experiments.doa.solver import FEWER_SOURCES
from sbl_experiments.doa.wideband.beams import bin_powers
from sbl_experiments.doa.wideband.data import Bins
from sbl_experiments.doa.wideband.problem import Problem
from sbl_experiments.doa.wideband.solver import GridSolver, Scan
from sbl_experiments.support.solver import Card


class NormMusic(GridSolver):
    """The peaks of sum_j P_j / max P_j, where P_j = 1 / ||E_j^H a_j||^2 and E_j is bin j's noise subspace."""

    card = Card(
        "Incoherent MUSIC, each bin scaled to its own peak",
        "Salvati, Drioli and Foresti, IEEE Signal Process. Lett. 21(5), 2014",
        needs=(FEWER_SOURCES, ENOUGH_SNAPSHOTS),
    )

    def obstacle(self, problem: Problem) -> str | None:
        if problem.snapshots < problem.sources:
            return f"needs {ENOUGH_SNAPSHOTS}: {problem.snapshots} cannot span a subspace of {problem.sources}"
        return super().obstacle(problem)

    def scan(self, data: Bins, problem: Problem) -> Scan:
        band = problem.band
        leakage = bin_powers(noise_subspace(data.covariance, problem.sources).mT, band, 1 / band.sensors)
        leakage = leakage[..., : band.points] + 1e-15
        return Scan.summing(np.min(leakage, axis=2, keepdims=True) / leakage)
