"""ESPRIT."""

import numpy as np

from sbl_experiments.doa.data import Data
from sbl_experiments.doa.found import Found
from sbl_experiments.doa.method import Method
from sbl_experiments.doa.methods.root_music import sines_of
from sbl_experiments.doa.needs import ENOUGH_SNAPSHOTS, FEWER_SOURCES, UNIFORM_LINE
from sbl_experiments.doa.problem import Problem
from sbl_experiments.kernels.linalg import abs2
from sbl_experiments.kernels.subspace import signal_subspace
from sbl_experiments.support.jit import kernel
from sbl_experiments.support.solver import Card


class Esprit(Method):
    """The phases of the eigenvalues of the least-squares solution of U[:-1] Psi = U[1:].

    U holds the K strongest eigenvectors of the sample covariance. Roy and Kailath prefer total least squares, which has
    the same asymptotic variance.
    """

    card = Card(
        "Estimation by rotational invariance, least-squares form",
        "Roy and Kailath, IEEE Trans. Acoust. Speech Signal Process. 37(7), 1989",
        needs=(UNIFORM_LINE, FEWER_SOURCES, ENOUGH_SNAPSHOTS),
    )

    def locate(self, data: Data, problem: Problem) -> Found:
        steps, live = np.empty((len(data), problem.sources), complex), np.empty(len(data), bool)
        _phase_steps(signal_subspace(data.y, problem.sources), steps, live)
        found = Found.at_sines(sines_of(steps, problem.dictionary), problem.dictionary)
        np.logical_and(found.resolved, live, out=found.resolved)
        return found


@kernel
def _phase_steps(eigenvectors: np.ndarray, steps: np.ndarray, live: np.ndarray) -> None:
    sensors, sources = eigenvectors.shape[3], steps.shape[1]
    rotation = np.empty((sources, sources), np.complex128)
    for trial in range(len(steps)):
        u = eigenvectors[trial, 0].T
        # U is orthonormal, so the normal matrix is I - r^H r for its last row r, and Sherman-Morrison inverts it.
        slack, live[trial] = 1.0, True
        for i in range(sources):
            slack -= abs2(u[-1, i])
        for j in range(sources):
            along = 0j
            for i in range(sources):
                rotation[i, j] = 0.0
                for n in range(sensors - 1):
                    rotation[i, j] += u[n, i].conjugate() * u[n + 1, j]
                along += u[-1, i] * rotation[i, j]
            for i in range(sources):
                rotation[i, j] += u[-1, i].conjugate() * along * (1.0 / max(slack, 1e-15))
        for k, step in enumerate(np.linalg.eigvals(rotation)):
            steps[trial, k] = step
            live[trial] &= abs2(step) > 1e-18  # a step of 0, as when a single sensor is live, has no phase
