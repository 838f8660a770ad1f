"""Exact BSBL, and the loop that its Kronecker approximation and EM-SBL share."""

import numpy as np

from sbl_experiments.doa.methods.block_model import (
    PAPER,
    BlockSolver,
    Columns,
    Posterior,
    Schedule,
    update_variances,
    variational_noise,
)
from sbl_experiments.doa.problem import Problem
from sbl_experiments.kernels.evidence import Workspace, accumulate, evaluate, invert, synthesise
from sbl_experiments.kernels.peaks import PeakFit, residual_noise
from sbl_experiments.support.jit import kernel
from sbl_experiments.support.solver import Card


class Bsbl(BlockSolver):
    """Algorithm 1 with eqs. (29), (32) and (41) corrected. For C_l = lam_l A G A^H + noise I, the posterior gives

        E[p_m^H B^-1 p_m] = L g_m + g_m^2 sum_l lam_l (|a_m^H C_l^-1 y_l|^2 - a_m^H C_l^-1 a_m)

    B is never inverted, so abs(beta) = 1 works.
    """

    card = Card("Block-sparse SBL with Gamma hyperpriors, exact", f"{PAPER}, Algorithm 1")

    def iterate(self, columns: Columns, problem: Problem, schedule: Schedule, state: Posterior) -> None:
        run_updates(columns, columns.lam, columns.lam, problem, schedule, self.uses_residual(problem), state)


def run_updates(
    columns: Columns,
    scales: np.ndarray,
    z_weights: np.ndarray,
    problem: Problem,
    schedule: Schedule,
    use_residual: bool,
    state: Posterior,
) -> None:
    """Iterate with C_l = scales[l] A G A^H + noise I, and with group l's z weighted by z_weights[l]."""
    line, rows = problem.line, columns.y.shape[1]
    fit = PeakFit.create(problem.sources, line.sensors, rows)
    work = line.workspace(rows)
    _iterate(columns.y, scales, z_weights, work, line.table, line.atoms, fit, schedule, use_residual, state)


@kernel
def _iterate(
    y: np.ndarray,
    scales: np.ndarray,
    z_weights: np.ndarray,
    work: Workspace,
    table: np.ndarray,
    atoms: np.ndarray,
    fit: PeakFit,
    schedule: Schedule,
    use_residual: bool,
    state: Posterior,
) -> None:
    points, sensors = atoms.shape
    groups = scales.shape[1]
    size = y.shape[1] // groups
    for trial in range(len(y)):
        g, rows, noise = state.g[trial], y[trial], state.noise[trial]
        fit.fitted_cells[0] = -1
        for _ in range(schedule.max_iter):
            state.steps[trial] += 1
            synthesise(work, table, g)
            misfit = sensors * noise
            for group in range(groups):
                scale = scales[trial, group]
                if group == 0 or scale != scales[trial, group - 1]:
                    invert(work, scale, noise)
                members = rows[group * size : (group + 1) * size]
                trace, energy = accumulate(work, members, scale / groups, z_weights[trial, group])
                misfit += noise * noise * (energy - trace / groups)
            evaluate(work, table)
            settled = update_variances(g, points, work.q, work.z, schedule)
            if use_residual:
                noise = residual_noise(fit, g[:points], atoms, rows)
            else:
                noise = variational_noise(misfit, sensors, schedule)
            if settled:
                break
        state.noise[trial] = noise
