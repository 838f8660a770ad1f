"""The relevance vector machine with first-order offsets learned inside its loop."""

import numpy as np

from sbl_experiments.doa.data import Data
from sbl_experiments.doa.found import Found
from sbl_experiments.doa.methods.off_grid import Fit, OffGridSolver
from sbl_experiments.doa.methods.sbl import fixed_point_update, prune
from sbl_experiments.doa.needs import LINE
from sbl_experiments.doa.problem import Problem
from sbl_experiments.kernels.evidence import Workspace, em_noise, skip_dead
from sbl_experiments.kernels.offsets import Offsets, offset_evidence, place, update_shifts
from sbl_experiments.kernels.peaks import PeakFit, find_peaks, residual_noise
from sbl_experiments.kernels.simd import padded_zeros
from sbl_experiments.support.jit import kernel
from sbl_experiments.support.solver import Card, StepLimit, Tolerance


class OnSblrvm(OffGridSolver):
    """X = (A + D diag(b)) S + noise, with no hyperprior: g <- g z / q, and EM for the offsets b at the K highest peaks.

    The noise is the residual outside those K columns, or the EM update with K >= N. The relevance vector machine's own
    estimate collapses on a dense grid, and the offsets, whose step is proportional to it, would then stand still.
    Without the offsets these are the updates of `sbl`.
    """

    card = Card(
        "Relevance vector machine with first-order off-grid offsets",
        "probably Das and Sejnowski, IEEE J. Oceanic Eng. 43(1), 2018",
        reconstruction=True,
        needs=(LINE,),
    )

    tolerance: Tolerance = 1e-3
    max_iter: StepLimit = 1000

    def locate(self, data: Data, problem: Problem) -> Found:
        return self.read_offsets(self.infer(data.y[:, 0], None, problem), problem)

    def infer(self, y: np.ndarray, noise: np.ndarray | None, problem: Problem) -> Fit:
        """Iterate on trials x rows x N data, with each trial's `noise` held fixed or, if None, learned."""
        dictionary, rows = problem.dictionary, y.shape[1]
        fit = Fit.start(y, dictionary)
        if noise is not None:
            fit.noise[:] = noise
        peaks, active = dictionary.peak_fit(problem.sources, rows), padded_zeros(dictionary.points)
        work, offsets = dictionary.workspace(rows), self.offsets(problem)
        _iterate(
            y, work, dictionary.tables[0], offsets, peaks, active, noise is None, self.tolerance, self.max_iter, fit
        )
        return fit


@kernel
def _iterate(
    y: np.ndarray,
    work: Workspace,
    table: np.ndarray,
    offsets: Offsets,
    peaks: PeakFit,
    active: np.ndarray,
    learn_noise: bool,
    tolerance: float,
    max_iter: int,
    fit: Fit,
) -> None:
    sensors = offsets.atoms.shape[1]
    for trial in range(len(y)):
        g, shifts, noise = fit.g[trial], fit.shifts[trial], fit.noise[trial]
        for _ in range(max_iter):
            fit.steps[trial] += 1
            prune(g, active)
            skip_dead(work, active)
            find_peaks(g, offsets.neighbours, offsets.cells)
            place(offsets, active, shifts)
            if learn_noise and len(offsets.cells) < sensors:
                noise = residual_noise(peaks, offsets.columns, y[trial])
            trace, energy = offset_evidence(offsets, work, table, active, noise, y[trial])
            update_shifts(offsets, offsets.columns, noise, shifts)
            if not fixed_point_update(g, active, work.q, work.z) >= tolerance:
                break
            if learn_noise:
                noise = em_noise(noise, trace, energy, sensors)
        fit.noise[trial] = noise
