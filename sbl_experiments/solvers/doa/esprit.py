"""ESPRIT."""

import numpy as np

from sbl_experiments.solvers.base import Card
from sbl_experiments.solvers.doa.music import ENOUGH_SNAPSHOTS, SubspaceSolver
from sbl_experiments.solvers.doa.problem import Problem, Snapshots
from sbl_experiments.solvers.doa.root_music import directions_at, sines_of
from sbl_experiments.solvers.doa.solver import FEWER_SOURCES, UNIFORM_LINE, Directions


class Esprit(SubspaceSolver):
    """The phases of the eigenvalues of the least-squares solution of U[:-1] Psi = U[1:].

    U holds the K strongest eigenvectors of the sample covariance. Roy and Kailath prefer total least squares, which has
    the same asymptotic variance.
    """

    card = Card(
        "Estimation by rotational invariance, least-squares form",
        "Roy and Kailath, IEEE Trans. Acoust. Speech Signal Process. 37(7), 1989",
        needs=(UNIFORM_LINE, FEWER_SOURCES, ENOUGH_SNAPSHOTS),
    )

    def locate(self, data: Snapshots, problem: Problem) -> Directions:
        signal = np.linalg.eigh(data.covariance)[1][..., -problem.sources :]
        adjoint, last = signal.conj().mT, signal[:, -1:]
        cross = adjoint[..., :-1] @ signal[:, 1:]
        # U is orthonormal, so the normal matrix is I - u^H u for its last row u, and Sherman-Morrison inverts it.
        slack = np.maximum(1 - (last @ adjoint[..., -1:]).real, 1e-15)
        rotation = cross + adjoint[..., -1:] @ (last @ cross / slack)
        steps = np.linalg.eigvals(rotation)
        found = directions_at(sines_of(steps, problem.line))
        # A step of 0, as when a single sensor is live, has no phase.
        found.resolved[(np.abs(steps) < 1e-9).any(axis=1)] = False
        return found
