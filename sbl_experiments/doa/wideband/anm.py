"""Atomic norm minimisation after focusing."""

import math
from dataclasses import replace

import numpy as np
from pydantic import Field

from sbl_experiments.doa import problem as narrowband
from sbl_experiments.doa.methods.ss_anm import Gap, read_toeplitz
from sbl_experiments.doa.solver import FEWER_SOURCES, UNIFORM_LINE, Directions
from sbl_experiments.doa.wideband.beams import bin_powers
from sbl_experiments.doa.wideband.data import Bins
from sbl_experiments.doa.wideband.noise_level import noise_level
from sbl_experiments.doa.wideband.problem import BandLine, Problem
from sbl_experiments.doa.wideband.solver import WidebandSolver
from sbl_experiments.kernels.toeplitz_sdp import denoise_atomic
from sbl_experiments.model.arrays import steering
from sbl_experiments.support.solver import Card

_LEAST_TAU = 3e-3
# Among the rotations that focus equally well, this picks the one nearest to none.
_ANCHOR = 1e-6


class Anm(WidebandSolver):
    """Rotate every bin to one frequency, minimise ||Y - Z||^2 / 2 + tau ||Z||_A, and run root-MUSIC on its Toeplitz T.

    Bin j's rotation is the unitary matrix that best takes its steering vectors to the focus's, around the beamformer's
    peaks at first and then around the last estimate. So sources that the beamformer cannot separate are focused badly.
    The focus is the band's centre, or lower if that would alias, and tau^2 = noise N (sqrt(J L) + sqrt(2 ln N))^2.
    Li et al. (2024) do not say which wideband form they ran, so the recipe is ours.

    The method has no grid. Its spectrum, for display, is each bin's least-squares power at the estimates.
    """

    card = Card(
        "Rotational focusing, then gridless atomic norm denoising",
        "Not identified; reference 28 of Li et al. (2024)",
        reconstruction=True,
        needs=(UNIFORM_LINE, FEWER_SOURCES),
    )

    rounds: int = Field(2, ge=1, le=100)
    """Of focusing and solving."""
    spread_deg: float = Field(3.0, ge=0, le=90)
    """Focus also this far to either side of each angle."""
    tolerance: Gap = 1e-5

    def working_bytes(self, problem: Problem) -> int:
        return problem.band.table_bytes + 100 * problem.band.bins * problem.band.sensors**2

    def locate(self, data: Bins, problem: Problem) -> Directions:
        line, sources = problem.line, problem.sources
        centred = line.positions - line.positions.mean()
        focus = centred * min(line.wavenumbers.mean(), 0.5 / (centred[1] - centred[0]))
        focused = narrowband.Problem(narrowband.Line(tuple(focus), line.grid_step_deg), sources, problem.snapshots)
        spread = math.sqrt(2 * math.log(line.sensors) / (line.bins * problem.snapshots))
        tau = np.maximum(np.sqrt(noise_level(data, problem) * line.sensors) * (1 + spread), _LEAST_TAU)
        found = Directions.at_peaks(bin_powers(data.y, line, 1.0).sum(axis=1), line.grid_deg, sources)
        for _ in range(self.rounds):
            around = (found.angles_deg[..., None] + self.spread_deg * np.array([-1, 0, 1])).reshape(len(data), -1)
            turns = focusing_matrices(np.outer(line.wavenumbers, centred), focus, around)
            gram = (turns @ data.covariance @ turns.conj().mT).mean(axis=1)
            latest = read_toeplitz(denoise_atomic(gram, tau, self.tolerance), tau, focused)
            found = replace(latest, iterations=latest.iterations + found.iterations)
        return replace(found, spectrum=_stems(data, line, found.angles_deg))


def focusing_matrices(bin_positions: np.ndarray, focus: np.ndarray, angles_deg: np.ndarray) -> np.ndarray:
    """trials x J x N x N: the unitary U of least ||A_focus - U A_j||_F at the given angles (Hung and Kaveh, 1988)."""
    overlap = steering(focus, angles_deg)[:, None] @ steering(bin_positions, angles_deg[:, None]).conj().mT
    left, _, right = np.linalg.svd(overlap + _ANCHOR * np.eye(len(focus)))
    return left @ right


def _stems(data: Bins, line: BandLine, angles_deg: np.ndarray) -> np.ndarray:
    a = steering(line.bin_positions, angles_deg[:, None])
    amplitudes = np.linalg.solve(a.conj().mT @ a + 1e-9 * np.eye(a.shape[3]), a.conj().mT @ data.y.mT)
    cells = np.minimum(np.rint((angles_deg + 90) / line.grid_step_deg).astype(int), line.points - 1)
    spectrum = np.zeros((len(data), line.points, line.bins))
    np.add.at(spectrum, (np.arange(len(data))[:, None], cells), np.sum(np.abs(amplitudes) ** 2, axis=3).mT)
    return spectrum
