"""Multi-snapshot SBL with the fixed-point update."""

import numpy as np

from sbl_experiments.doa.data import Data
from sbl_experiments.doa.found import Found
from sbl_experiments.doa.method import Method
from sbl_experiments.doa.methods.beamformer import beam_power
from sbl_experiments.doa.problem import Problem
from sbl_experiments.kernels.evidence import NOISE_FLOOR, Shortcut, Workspace, em_noise, evidence, pool_bin, skip_dead
from sbl_experiments.kernels.linalg import abs2
from sbl_experiments.kernels.peaks import PeakFit, peaks_moved, residual_noise
from sbl_experiments.kernels.simd import WIDTH, largest, load, maximum, padded_zeros, splat
from sbl_experiments.support.jit import inline, kernel
from sbl_experiments.support.solver import Card, StepLimit, Tolerance

# Variances below this share of the largest sit out a step.
_PRUNE = 1e-4


class Sbl(Method):
    """Minimise ln det C + tr(C^-1 R) by g_m <- g_m z_m / q_m, from the beamformer's powers.

    The noise is the residual outside the K highest peaks; with K >= N there is none, and it takes the EM update.
    In a band, each bin j has its own steering vectors and noise, z and q are summed over the bins (Nannuru et al.,
    Signal Processing 159, 2019), and a bin's spectrum is the power of its posterior mean, g^2 z_j.
    The stop is a relative l1 change of 1e-3, with no least number of steps; the authors' program has 1e-4 and 15.
    """

    card = Card(
        "Multi-snapshot sparse Bayesian learning, fixed-point form",
        "Gerstoft, Mecklenbraeuker, Xenaki and Nannuru, IEEE Signal Process. Lett. 23(10), 2016",
    )
    wideband = True

    tolerance: Tolerance = 1e-3
    max_iter: StepLimit = 3000

    def locate(self, data: Data, problem: Problem) -> Found:
        dictionary, y = problem.dictionary, data.y
        shortcut = dictionary.shortcut(y)
        by_bin = beam_power(y, dictionary, dictionary.sensors**-2, shortcut)
        g, steps = by_bin.sum(axis=1) / dictionary.bins, np.empty(len(y), np.int64)
        fit, work = dictionary.peak_fit(problem.sources, y.shape[2]), dictionary.workspace(y.shape[2])
        operators, scratch = (dictionary.tables, dictionary.atoms), padded_zeros(3, dictionary.points)
        noises = np.empty(dictionary.bins)
        _iterate(
            y,
            shortcut,
            work,
            *operators,
            fit,
            scratch,
            noises,
            self.tolerance,
            self.max_iter,
            g,
            by_bin,
            steps,
        )
        return Found.at_peaks(g, problem, steps, by_bin)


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
    shortcut: Shortcut | None,
    work: Workspace,
    tables: np.ndarray,
    atoms: np.ndarray,
    fit: PeakFit,
    scratch: np.ndarray,
    noises: np.ndarray,
    tolerance: float,
    max_iter: int,
    variances: np.ndarray,
    by_bin: np.ndarray,
    steps: np.ndarray,
) -> None:
    trials, bins, rows, sensors = y.shape
    active, use_residual = scratch[2], len(fit.cells) < sensors
    q, z = (work.q, work.z) if bins == 1 else (scratch[0], scratch[1])
    for trial in range(trials):
        g = variances[trial]
        fit.last_cells[0] = -1
        for j in range(bins):
            noises[j] = NOISE_FLOOR
            for row in range(rows):
                for n in range(sensors):
                    noises[j] += abs2(y[trial, j, row, n]) / sensors
        for step in range(max_iter):
            steps[trial] = step + 1
            prune(g, active)
            skip_dead(work, active)
            for j in range(bins):
                trace, energy = evidence(work, tables[j], active, noises[j], y[trial, j], shortcut, trial * bins + j)
                if bins > 1:
                    pool_bin(work, active, j == 0, scratch, by_bin[trial, j])
                if not use_residual:
                    noises[j] = em_noise(noises[j], trace, energy, sensors)
            if not fixed_point_update(g, active, q, z) >= tolerance:
                break
            if use_residual and peaks_moved(fit, g):
                for j in range(bins):
                    noises[j] = residual_noise(fit, atoms[j], y[trial, j])
