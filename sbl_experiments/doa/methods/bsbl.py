"""Exact BSBL, and the loop that its Kronecker approximation and EM-SBL share."""

from typing import Literal

import numpy as np

from sbl_experiments.doa.data import Data
from sbl_experiments.doa.found import Found
from sbl_experiments.doa.methods.block_model import (
    PAPER,
    Ascent,
    BlockSolver,
    Columns,
    Posterior,
    Schedule,
    advance,
    start_ascent,
)
from sbl_experiments.doa.methods.shared_amplitudes import locate_stacked, refine_stacked, stacked_bytes
from sbl_experiments.doa.problem import Problem
from sbl_experiments.kernels.evidence import (
    Shortcut,
    Workspace,
    accumulate,
    evaluate,
    invert,
    lag_sums,
    pool_bin,
    synthesise,
)
from sbl_experiments.kernels.peaks import PeakFit, peaks_moved, residual_noise
from sbl_experiments.kernels.simd import padded_zeros
from sbl_experiments.support.jit import kernel
from sbl_experiments.support.solver import Card


class Bsbl(BlockSolver):
    """Algorithm 1 with eqs. (29), (32) and (41) corrected. For C_l = lam_l A G A^H + noise I, the posterior gives

        E[p_m^H B^-1 p_m] = L g_m + g_m^2 sum_l lam_l (|a_m^H C_l^-1 y_l|^2 - a_m^H C_l^-1 a_m)

    B is never inverted, so abs(beta) = 1 works.

    In a band, a direction has one variance g_m in all bins, there is one noise variance, and by default each bin has
    its own amplitudes, so g_m <- (b + sum_j E[p_jm^H B^-1 p_jm]) / (a + J L). Algorithm 4 instead gives all bins the
    same amplitudes (eq. 57), which no chirp or noise has; that is `amplitudes: shared`, with eqs. (60), (61) and (66)
    corrected likewise. A bin's spectrum is mu^H B^-1 mu / L for the posterior mean mu.
    """

    card = Card("Block-sparse SBL with Gamma hyperpriors, exact", f"{PAPER}, Algorithms 1 and 4")
    wideband = True

    amplitudes: Literal["per-bin", "shared"] = "per-bin"
    """In a band: `per-bin`, or `shared` for eq. (57), where a source is alike in all bins at the first sensor."""

    def working_bytes(self, problem: Problem) -> int:
        return stacked_bytes(problem) if self._stacks(problem) else super().working_bytes(problem)

    def obstacle(self, problem: Problem) -> str | None:
        if self._stacks(problem) and not problem.has_snapshots:
            return "needs the frames themselves for `amplitudes: shared`; leave that out"
        if self._stacks(problem) and (problem.dictionary.space.near or self.correlation == "learn"):
            return "needs far sources, and a correlation that is not learned, for `amplitudes: shared`"
        return super().obstacle(problem)

    def iterate(self, columns: Columns, problem: Problem, schedule: Schedule, state: Posterior) -> np.ndarray:
        return run_updates(columns, columns.lam, columns.lam, problem, schedule, self.uses_residual(problem), state)

    def locate(self, data: Data, problem: Problem) -> Found:
        if not self._stacks(problem):
            return super().locate(data, problem)
        schedule = self.schedule(problem.snapshots)
        return locate_stacked(data.x, self.beta(problem), problem, schedule, self.noise == "residual")

    def refined(self, points: np.ndarray, data: Data, problem: Problem) -> np.ndarray:
        if not self._stacks(problem):
            return super().refined(points, data, problem)
        return refine_stacked(data.x, problem, points, self.refine)

    def _stacks(self, problem: Problem) -> bool:
        return self.amplitudes == "shared" and problem.dictionary.bins > 1


def run_updates(
    columns: Columns,
    scales: np.ndarray,
    z_weights: np.ndarray,
    problem: Problem,
    schedule: Schedule,
    use_residual: bool,
    state: Posterior,
) -> np.ndarray:
    """Iterate with C_l = scales[l] A G A^H + noise I, and with group l's z weighted by z_weights[l].

    Returns the bins' trials x J x M spectra, where there are several bins.
    """
    dictionary, rows = problem.dictionary, columns.y.shape[2]
    fit, work = dictionary.peak_fit(problem.sources, rows), dictionary.workspace(rows)
    sums, by_bin = padded_zeros(2, dictionary.points), padded_zeros(len(scales), dictionary.bins, dictionary.points)
    uncorrelated = dictionary.bins == 1 and scales.shape[1] == 1
    operators = dictionary.shortcut(columns.y) if uncorrelated else None, dictionary.tables, dictionary.atoms
    ascent = Ascent.create(dictionary.points, not use_residual)
    _iterate(columns.y, scales, z_weights, work, *operators, fit, sums, schedule, ascent, state, by_bin)
    return by_bin * dictionary.bins


@kernel
def _iterate(
    y: np.ndarray,
    scales: np.ndarray,
    z_weights: np.ndarray,
    work: Workspace,
    shortcut: Shortcut | None,
    tables: np.ndarray,
    atoms: np.ndarray,
    fit: PeakFit,
    sums: np.ndarray,
    schedule: Schedule,
    ascent: Ascent,
    state: Posterior,
    by_bin: np.ndarray,
) -> None:
    bins, _, sensors = atoms.shape
    groups = scales.shape[1]
    size = y.shape[2] // groups
    q, z = (work.q, work.z) if bins == 1 else (sums[0], sums[1])
    for trial in range(len(y)):
        g, noise = state.g[trial], state.noise[trial]
        fit.last_cells[0] = -1
        start_ascent(ascent, g, noise)
        least_eigenvalue = noise
        for _ in range(schedule.max_iter):
            state.steps[trial] += 1
            mean_trace = mean_energy = 0.0
            for j in range(bins):
                synthesise(work, tables[j], g)
                if shortcut is not None:
                    # The shortcut judges C's condition by its noise, but here the small variances stand in for most of
                    # that. Counting some of them as noise leaves C as it is.
                    white = max(noise, least_eigenvalue)
                    work.lag_values[0] -= white - noise
                    mean_trace, mean_energy = lag_sums(work, white, y[trial, j], shortcut, trial)
                    least_eigenvalue = 1 / mean_trace
                for group in range(groups if shortcut is None else 0):
                    scale = scales[trial, group]
                    if group == 0 or scale != scales[trial, group - 1]:
                        invert(work, scale, noise)
                    members = y[trial, j, group * size : (group + 1) * size]
                    trace, energy = accumulate(work, members, scale / (groups * bins), z_weights[trial, group] / bins)
                    mean_trace += trace / (groups * bins)
                    mean_energy += energy / bins
                evaluate(work, tables[j])
                if bins > 1:
                    pool_bin(work, g, j == 0, sums, by_bin[trial, j])
            noise, settled = advance(ascent, schedule, g, q, z, noise, mean_trace, mean_energy, sensors)
            if not ascent.learns_noise and peaks_moved(fit, g):
                noise = 0.0
                for j in range(bins):
                    noise += residual_noise(fit, atoms[j], y[trial, j]) / bins
            if settled:
                break
        state.noise[trial] = noise
