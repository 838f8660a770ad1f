"""Multi-frequency SBL with the fixed-point update."""

import numpy as np

from sbl_experiments.doa.methods.sbl import fixed_point_update, prune
from sbl_experiments.doa.wideband.beams import bin_powers, pool_bin
from sbl_experiments.doa.wideband.data import Bins
from sbl_experiments.doa.wideband.noise import BinFit, residual_noises
from sbl_experiments.doa.wideband.problem import Problem
from sbl_experiments.doa.wideband.solver import GridSolver, Scan
from sbl_experiments.kernels.evidence import NOISE_FLOOR, Workspace, em_noise, evidence, skip_dead
from sbl_experiments.kernels.simd import padded_zeros
from sbl_experiments.support.jit import kernel
from sbl_experiments.support.solver import Card, StepLimit, Tolerance


class Sbl(GridSolver):
    """Minimise sum_j ln det C_j + tr(C_j^-1 R_j), with C_j = A_j G A_j^H + noise_j I, by g <- g sum_j z_j / sum_j q_j.

    The sources are the peaks of g, and a bin's spectrum is the power of its posterior mean, g^2 z_j. The noise, the
    start and the stop are those of the narrowband `sbl`, bin by bin.
    """

    card = Card(
        "Sparse Bayesian learning with one dictionary a bin, fixed-point form",
        "Nannuru, Gemba, Gerstoft, Hodgkiss and Mecklenbraeuker, Signal Processing 159, 2019",
    )

    tolerance: Tolerance = 1e-3
    max_iter: StepLimit = 1200

    def scan(self, data: Bins, problem: Problem) -> Scan:
        return self.infer(data, problem)[0]

    def infer(self, data: Bins, problem: Problem) -> tuple[Scan, np.ndarray]:
        """Also the trials x J noise variances."""
        band, y = problem.band, data.y
        by_bin = bin_powers(y, band, band.sensors**-2)
        g, steps = by_bin.mean(axis=1), np.empty(len(y), np.int64)
        noises = np.maximum(np.square(y.view(float)).sum(axis=(2, 3)) / band.sensors, NOISE_FLOOR)
        fit, work = BinFit.create(problem, y.shape[2]), band.workspace(y.shape[2])
        scratch = padded_zeros(3, band.points)
        _iterate(y, work, band.tables, fit, scratch, noises, self.tolerance, self.max_iter, g, by_bin, steps)
        return Scan(g, by_bin, steps), noises


@kernel
def _iterate(
    y: np.ndarray,
    work: Workspace,
    tables: np.ndarray,
    fit: BinFit,
    scratch: np.ndarray,
    noises: np.ndarray,
    tolerance: float,
    max_iter: int,
    variances: np.ndarray,
    by_bin: np.ndarray,
    steps: np.ndarray,
) -> None:
    active, q, z = scratch[0], scratch[1], scratch[2]
    sensors = y.shape[3]
    use_residual = len(fit.cells) < sensors
    for trial in range(len(y)):
        g, noise, power = variances[trial], noises[trial], by_bin[trial]
        fit.fitted_cells[0] = -1
        for step in range(max_iter):
            steps[trial] = step + 1
            prune(g, active)
            skip_dead(work, active)
            for m in range(len(g)):
                q[m] = z[m] = 0.0
            for j in range(len(tables)):
                trace, energy = evidence(work, tables[j], active, noise[j], y[trial, j])
                pool_bin(work, active, 1.0, q, z, power[j])
                if not use_residual:
                    noise[j] = em_noise(noise[j], trace, energy, sensors)
            if not fixed_point_update(g, active, q, z) >= tolerance:
                break
            if use_residual:
                residual_noises(fit, g, tables, y[trial], noise)
