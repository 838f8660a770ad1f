"""Multi-snapshot SBL with the fixed-point update."""

import numpy as np

from sbl_experiments.doa.methods.beamformer import beam_power
from sbl_experiments.doa.problem import Problem, Snapshots
from sbl_experiments.doa.solver import Directions, DoaSolver
from sbl_experiments.kernels.evidence import Workspace, em_noise, evidence, skip_dead
from sbl_experiments.kernels.peaks import PeakFit, residual_noise
from sbl_experiments.kernels.simd import WIDTH, largest, load, maximum, padded_zeros, splat
from sbl_experiments.support.jit import inline, kernel
from sbl_experiments.support.solver import Card, StepLimit, Tolerance

# Variances below this share of the largest sit out a step.
_PRUNE = 1e-4


class Sbl(DoaSolver):
    """Minimise ln det C + tr(C^-1 R) by g_m <- g_m z_m / q_m, from the beamformer's powers.

    The noise is the residual outside the K highest peaks; with K >= N there is none, and it takes the EM update.
    The stop is a relative l1 change of 1e-3, with no least number of steps; the authors' program has 1e-4 and 15.
    """

    card = Card(
        "Multi-snapshot sparse Bayesian learning, fixed-point form",
        "Gerstoft, Mecklenbraeuker, Xenaki and Nannuru, IEEE Signal Process. Lett. 23(10), 2016",
    )

    tolerance: Tolerance = 1e-3
    max_iter: StepLimit = 3000

    def locate(self, data: Snapshots, problem: Problem) -> Directions:
        line, columns = problem.line, data.y.shape[1]
        g = beam_power(data.y, line, line.sensors**-2)
        fit = PeakFit.create(problem.sources, line.sensors, columns)
        steps = np.empty(len(data), np.int64)
        active = padded_zeros(line.points)
        work = line.workspace(columns)
        _iterate(data.y, work, line.table, line.atoms, fit, active, self.tolerance, self.max_iter, g, steps)
        return Directions.at_peaks(g, line.grid_deg, problem.sources, steps)


@inline
def prune(g: np.ndarray, active: np.ndarray) -> None:
    """active = g, less the variances that are too small to matter. Both are padded."""
    highest = splat(0.0)
    for m in range(0, len(g), WIDTH):
        highest = maximum(highest, load(g, m))
    threshold = _PRUNE * largest(highest)
    for m in range(len(g)):
        active[m] = g[m] if g[m] > threshold else 0.0


@inline
def fixed_point_update(g: np.ndarray, active: np.ndarray, q: np.ndarray, z: np.ndarray) -> float:
    """g <- g z / q where active; return the relative l1 change."""
    change = size = 0.0
    for m in range(len(g)):
        updated = active[m] * abs(z[m] / q[m]) if active[m] > 0.0 else g[m]
        change += abs(updated - g[m])
        size += updated
        g[m] = updated
    return change / size


@kernel
def _iterate(
    y: np.ndarray,
    work: Workspace,
    table: np.ndarray,
    atoms: np.ndarray,
    fit: PeakFit,
    active: np.ndarray,
    tolerance: float,
    max_iter: int,
    variances: np.ndarray,
    steps: np.ndarray,
) -> None:
    points, sensors = atoms.shape
    for trial in range(len(y)):
        g, rows, noise = variances[trial], y[trial], 1.0
        spectrum = g[:points]
        fit.fitted_cells[0] = -1
        for step in range(max_iter):
            steps[trial] = step + 1
            prune(g, active)
            skip_dead(work, active)
            trace, energy = evidence(work, table, active, noise, rows)
            if not fixed_point_update(g, active, work.q, work.z) >= tolerance:
                break
            if len(fit.cells) < sensors:
                noise = residual_noise(fit, spectrum, atoms, rows)
            else:
                noise = em_noise(noise, trace, energy, sensors)
