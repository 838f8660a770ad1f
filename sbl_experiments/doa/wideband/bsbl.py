"""Wideband BSBL."""

import cmath
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from sbl_experiments.doa.methods.block_model import (
    MAX_CORRELATED_SNAPSHOTS,
    PAPER,
    START_NOISE,
    BlockOptions,
    Posterior,
    Schedule,
    temporal_modes,
    update_variances,
    variational_noise,
)
from sbl_experiments.doa.solver import Refine
from sbl_experiments.doa.wideband.beams import bin_powers, pool_bin
from sbl_experiments.doa.wideband.data import Bins
from sbl_experiments.doa.wideband.noise import BinFit, residual_noises
from sbl_experiments.doa.wideband.problem import Problem
from sbl_experiments.doa.wideband.shared_amplitudes import scan_stacked, stacked_bytes
from sbl_experiments.doa.wideband.solver import GridSolver, Scan
from sbl_experiments.kernels.evidence import Workspace, accumulate, evaluate, invert, synthesise
from sbl_experiments.kernels.refine import refine
from sbl_experiments.kernels.simd import padded_zeros
from sbl_experiments.support.jit import kernel
from sbl_experiments.support.solver import Card


class Bsbl(BlockOptions, GridSolver):
    """The narrowband `bsbl`, with one variance g_m for a direction in all bins, and one noise variance.

    By default each bin has its own amplitudes, CN(0, g_m B), so that with C_jl = lam_l A_j G A_j^H + noise I

        g_m <- (b + sum_j E[p_jm^H B^-1 p_jm]) / (a + J L)

    Algorithm 4 instead gives all bins the same amplitudes (eq. 57), which no chirp or noise has; that is
    `amplitudes: shared`, with eqs. (60), (61) and (66) corrected as (29), (32) and (41) are. The sources are the peaks
    of g. The spectrum is mu^H B^-1 mu / L for the posterior mean mu, which under eq. (57) is the same in every bin.
    """

    card = Card("Block-sparse SBL with one support for all bins", f"{PAPER}, section 4.4 and Algorithm 4")

    refine: Refine = "taylor"
    amplitudes: Literal["per-bin", "shared"] = "per-bin"
    """`per-bin`, or `shared` for the paper's eq. (57), where a source is alike in all bins at the first sensor."""
    correlation: Annotated[float, Field(ge=0, le=1)] | Literal["known"] = 0.0
    """abs(beta) between frames in the model, or `known` for the scenario's beta."""

    def given(self) -> tuple[str, ...]:
        return ("beta",) if self.correlation == "known" else ()

    def working_bytes(self, problem: Problem) -> int:
        return stacked_bytes(problem) if self.amplitudes == "shared" else super().working_bytes(problem)

    def obstacle(self, problem: Problem) -> str | None:
        if not problem.has_frames and (self.amplitudes == "shared" or self.correlation):
            return "needs the frames themselves for `amplitudes: shared` or a `correlation`; leave those out"
        if self._beta(problem) and problem.snapshots > MAX_CORRELATED_SNAPSHOTS:
            return f"models correlation over at most {MAX_CORRELATED_SNAPSHOTS} snapshots; use `correlation: 0`"
        return super().obstacle(problem)

    def scan(self, data: Bins, problem: Problem) -> Scan:
        band, beta, shared = problem.band, self._beta(problem), self.amplitudes == "shared"
        if beta:
            lam, modes = temporal_modes(beta, problem.snapshots)
            y = _as_rows(data.x @ modes.conj())
        else:
            # A bin's factor serves as well as its frames, unless the bins are stacked.
            lam, y = np.ones(1), _as_rows(data.x) if shared else data.y
        if shared:
            return scan_stacked(y, lam, problem, self.schedule(problem.snapshots), self.noise == "residual")
        by_bin = bin_powers(data.y, band, 1 / (band.sensors * band.points))
        state = Posterior(by_bin.mean(axis=1), np.full(len(y), START_NOISE), np.zeros(len(y), np.int64))
        fit, work = BinFit.create(problem, y.shape[2]), band.workspace(y.shape[2])
        use_residual = self.noise == "residual" and problem.sources < band.sensors
        schedule, sums = self.schedule(problem.snapshots * band.bins), padded_zeros(2, band.points)
        _iterate(y, lam, work, band.tables, fit, sums, np.empty(band.bins), schedule, use_residual, state, by_bin)
        return Scan(state.g, by_bin, state.steps)

    def refined(self, angles_deg: np.ndarray, data: Bins, problem: Problem) -> np.ndarray:
        if self.amplitudes == "per-bin":
            return super().refined(angles_deg, data, problem)
        # Eq. (66): the stacked bins are one long array.
        stacked, line = data.x.reshape(len(data), 1, -1, problem.snapshots).mT, problem.line
        return refine(stacked, line.bin_positions.reshape(1, -1), angles_deg, self.refine, line.grid_step_deg)

    def _beta(self, problem: Problem) -> complex:
        if self.correlation == "known":
            return problem.given["beta"]
        return cmath.rect(self.correlation, np.radians(self.correlation_phase_deg))


def _as_rows(frames: np.ndarray) -> np.ndarray:
    """Every frame as a row, divided by sqrt(L)."""
    return np.multiply(frames.mT, frames.shape[-1] ** -0.5, order="C")


@kernel
def _iterate(
    y: np.ndarray,
    lam: np.ndarray,
    work: Workspace,
    tables: np.ndarray,
    fit: BinFit,
    sums: np.ndarray,
    bin_noises: np.ndarray,
    schedule: Schedule,
    use_residual: bool,
    state: Posterior,
    by_bin: np.ndarray,
) -> None:
    trials, bins, rows, sensors = y.shape
    groups, points = len(lam), len(fit.summits)
    size = rows // groups
    q, z = sums[0], sums[1]
    for trial in range(trials):
        g, noise = state.g[trial], state.noise[trial]
        fit.fitted_cells[0] = -1
        for _ in range(schedule.max_iter):
            state.steps[trial] += 1
            for m in range(len(g)):
                q[m] = z[m] = 0.0
            misfit = sensors * noise
            for j in range(bins):
                synthesise(work, tables[j], g)
                for group in range(groups):
                    invert(work, lam[group], noise)
                    members = y[trial, j, group * size : (group + 1) * size]
                    trace, energy = accumulate(work, members, lam[group] / groups, lam[group])
                    misfit += noise * noise * (energy - trace / groups) / bins
                evaluate(work, tables[j])
                pool_bin(work, g, 1.0 / bins, q, z, by_bin[trial, j])
            settled = update_variances(g, points, q, z, schedule)
            if use_residual:
                residual_noises(fit, g, tables, y[trial], bin_noises)
                noise = 0.0
                for j in range(bins):
                    noise += bin_noises[j] / bins
            else:
                noise = variational_noise(misfit, sensors, schedule)
            if settled:
                break
