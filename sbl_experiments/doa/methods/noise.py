"""A noise estimate from the data and the number of sources alone, for the methods that cannot learn one."""

import math

import numpy as np
from scipy.special import gammaincinv

from sbl_experiments.doa.problem import Line, Problem, Snapshots
from sbl_experiments.kernels.evidence import NOISE_FLOOR
from sbl_experiments.kernels.refine import fit_angles
from sbl_experiments.model.arrays import steering

# Complex degrees of freedom at which the eigenvalues alone give the noise to about 20%.
_ENOUGH_FREEDOM = 20
_MAX_SCAN_POINTS = 2048


def estimate_noise(data: Snapshots, problem: Problem) -> np.ndarray:
    """Each trial's noise variance per sensor and snapshot, for data of unit mean power. The grid plays no part.

    The eigenvalues beyond the K-th hold (N - K)(L - K) degrees of freedom of noise. Where those are few or none, the
    estimate is the residual of a least-squares fit of K plane waves, which holds L(N - K) - K/2. Such a fit can miss a
    source, so it may not exceed the eigenvalues' 99% upper limit. When K waves would leave less than one degree of
    freedom, fewer are fitted, and the estimate includes the weakest sources.
    """
    sensors, sources, snapshots = problem.line.sensors, problem.sources, problem.snapshots
    freedom = max(sensors - sources, 0) * max(snapshots - sources, 0)
    noise = np.ones(len(data))
    if freedom:
        tail = snapshots * np.linalg.eigvalsh(data.y @ data.y.conj().mT)[:, :-sources].sum(axis=1)
        noise = np.minimum(noise, tail / (freedom if freedom >= _ENOUGH_FREEDOM else gammaincinv(freedom, 0.01)))
    waves = min(sources, (2 * snapshots * sensors - 2) // (2 * snapshots + 1))
    if freedom < _ENOUGH_FREEDOM and waves:
        residual = snapshots * _plane_wave_residual(data.y, problem.line.positions, waves)
        noise = np.minimum(noise, residual / (snapshots * (sensors - waves) - waves / 2))
    return np.maximum(noise, NOISE_FLOOR)


def grid_misfit(line: Line) -> float:
    """The share of a source's power that the grid points on either side of it cannot explain.

    A method that must fit the data on the grid to within the noise has to count this as noise too. It is the worst
    case, a source midway between two points at broadside.
    """
    pair = steering(line.positions, line.grid_step_deg * np.array([-0.5, 0.5]))
    return max(1 - np.sum(np.abs(np.linalg.qr(pair)[0].sum(axis=0)) ** 2) / line.sensors, 0.0)


def _plane_wave_residual(y: np.ndarray, positions: np.ndarray, waves: int) -> np.ndarray:
    """Add the wave that lowers the residual most, refit all the angles, and repeat."""
    points = min(16 + math.ceil(12 * np.ptp(positions)), _MAX_SCAN_POINTS)
    scan_deg = np.degrees(np.arcsin((2 * np.arange(points) + 1) / points - 1))
    scan = steering(positions, scan_deg).conj()
    angles = np.empty((len(y), 0))
    for _ in range(waves):
        basis = np.linalg.qr(steering(positions, angles))[0]
        explained = np.sum(np.abs((y - y @ basis.conj() @ basis.mT) @ scan) ** 2, axis=1)
        novelty = 1.001 * len(positions) - np.sum(np.abs(basis.mT @ scan) ** 2, axis=1)
        angles = np.column_stack([angles, scan_deg[np.argmax(explained / novelty, axis=1)]])
        angles, residual = fit_angles(y[:, None], positions[None], angles, 180)
    return residual
