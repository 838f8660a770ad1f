"""MUSIC."""

import numpy as np

from sbl_experiments.doa.methods.beamformer import beam_power
from sbl_experiments.doa.problem import Problem, Snapshots
from sbl_experiments.doa.solver import FEWER_SOURCES, Directions, DoaSolver
from sbl_experiments.support.solver import Card

ENOUGH_SNAPSHOTS = "at least as many snapshots as sources"


class SubspaceSolver(DoaSolver):
    """A method that splits the sample covariance into a signal and a noise subspace."""

    def obstacle(self, problem: Problem) -> str | None:
        if problem.snapshots < problem.sources:
            return f"needs {ENOUGH_SNAPSHOTS}: {problem.snapshots} cannot span a subspace of {problem.sources}"
        return super().obstacle(problem)


class Music(SubspaceSolver):
    """The peaks of 1 / ||E^H a||^2, where E holds the N - K weakest eigenvectors of the sample covariance."""

    card = Card(
        "Multiple signal classification",
        "Schmidt, IEEE Trans. Antennas Propag. 34(3), 1986",
        needs=(FEWER_SOURCES, ENOUGH_SNAPSHOTS),
    )

    def locate(self, data: Snapshots, problem: Problem) -> Directions:
        line = problem.line
        leakage = beam_power(noise_subspace(data.covariance, problem.sources).mT, line, 1 / line.sensors)
        return Directions.at_peaks(1 / (leakage + 1e-15), line.grid_deg, problem.sources)


def noise_subspace(covariance: np.ndarray, sources: int) -> np.ndarray:
    """trials x N x (N - K)."""
    return np.linalg.eigh(covariance)[1][..., :-sources]
