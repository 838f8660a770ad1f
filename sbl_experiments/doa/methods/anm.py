"""Atomic norm minimisation after focusing."""

import math
from dataclasses import replace

import numpy as np
from pydantic import Field

from sbl_experiments.doa.data import Data
from sbl_experiments.doa.found import Found
from sbl_experiments.doa.method import Method
from sbl_experiments.doa.methods.beamformer import beam_power
from sbl_experiments.doa.methods.noise import estimate_noise
from sbl_experiments.doa.methods.ss_anm import Gap, read_toeplitz
from sbl_experiments.doa.needs import FEWER_SOURCES, UNIFORM_LINE
from sbl_experiments.doa.problem import Dictionary, Problem
from sbl_experiments.doa.transforms import focused
from sbl_experiments.kernels.toeplitz_sdp import denoise_atomic
from sbl_experiments.support.solver import Card

_LEAST_TAU = 3e-3


class Anm(Method):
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
    wideband = True

    rounds: int = Field(2, ge=1, le=100)
    """Of focusing and solving."""
    spread_deg: float = Field(3.0, ge=0, le=90)
    """Focus also this far to either side of each angle."""
    tolerance: Gap = 1e-5

    def working_bytes(self, problem: Problem) -> int:
        return problem.dictionary.table_bytes + 100 * problem.dictionary.bins * problem.dictionary.sensors**2

    def locate(self, data: Data, problem: Problem) -> Found:
        dictionary = problem.dictionary
        spread = math.sqrt(2 * math.log(dictionary.sensors) / (dictionary.bins * problem.snapshots))
        tau = np.maximum(np.sqrt(estimate_noise(data, problem) * dictionary.sensors) * (1 + spread), _LEAST_TAU)
        found = Found.summing(beam_power(data.y, dictionary, 1.0), problem)
        for _ in range(self.rounds):
            gram, at_focus = focused(data, problem, found.points, self.spread_deg)
            latest = read_toeplitz(denoise_atomic(gram, tau, self.tolerance), tau, at_focus)
            found = replace(latest, iterations=latest.iterations + found.iterations)
        by_bin = _stems(data, dictionary, found.points)
        return replace(found, spectrum=by_bin.sum(axis=1), by_bin=by_bin)


def _stems(data: Data, dictionary: Dictionary, points: np.ndarray) -> np.ndarray:
    a = dictionary.manifold.response(points)
    amplitudes = np.linalg.solve(a.conj().mT @ a + 1e-9 * np.eye(a.shape[3]), a.conj().mT @ data.y.mT)
    cells = dictionary.grid.nearest(dictionary.space.waves(points))
    spectrum = np.zeros((len(data), dictionary.points, dictionary.bins))
    np.add.at(spectrum, (np.arange(len(data))[:, None], cells), np.sum(np.abs(amplitudes) ** 2, axis=3).mT)
    return spectrum.mT
