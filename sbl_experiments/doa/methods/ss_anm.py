"""Atomic norm minimisation after spatial smoothing, and the read-out that it shares with StrucCovMLE."""

import math
from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import Field

from sbl_experiments.doa.data import Data
from sbl_experiments.doa.found import Found
from sbl_experiments.doa.method import Method
from sbl_experiments.doa.methods.noise import estimate_noise
from sbl_experiments.doa.methods.root_music import root_music
from sbl_experiments.doa.needs import FEWER_SOURCES, UNIFORM_LINE
from sbl_experiments.doa.problem import Problem
from sbl_experiments.doa.transforms import smoothed
from sbl_experiments.kernels.toeplitz_sdp import LEAST_NOISE, ToeplitzFit, denoise_atomic
from sbl_experiments.support.solver import Card

Gap = Annotated[float, Field(ge=1e-9, lt=1, description="Stop at this relative distance from the least objective.")]
# An eigenvalue of T below this share of the noise is the barrier's doing.
_VANISHING = 0.01


class SsAnm(Method):
    """Minimise ||Y - Z||^2 / 2 + tau ||Z||_A, and apply root-MUSIC to the Toeplitz matrix of the atomic norm.

    Y holds the snapshots of every run of P neighbouring sensors, c columns in all, and tau is about the noise's largest
    correlation with a steering vector: tau^2 = noise P (c + ln P + sqrt(2 c ln P)). Li et al. (2024) do not say what
    "SS" stands for; we read it as spatial smoothing. The noise is estimated from the data.
    """

    card = Card(
        "Gridless atomic norm denoising of spatially smoothed snapshots",
        "After Li and Chi, IEEE Trans. Signal Process. 64(5), 2016",
        reconstruction=True,
        needs=(UNIFORM_LINE, FEWER_SOURCES),
    )

    subarray: int | None = Field(None, ge=2)
    """P, which must exceed K. By default three quarters of the sensors, or K + 1; all of them means no smoothing."""
    tolerance: Gap = 1e-5

    def locate(self, data: Data, problem: Problem) -> Found:
        gram, tau = self.pose(data, problem)
        return read_toeplitz(denoise_atomic(gram, tau, self.tolerance), tau, problem)

    def pose(self, data: Data, problem: Problem) -> tuple[np.ndarray, np.ndarray]:
        """Y Y^H and tau, for Y divided by sqrt(c)."""
        sensors = problem.dictionary.sensors
        size = self.subarray or max(problem.sources + 1, math.ceil(0.75 * sensors))
        runs = sensors - size + 1
        gram = smoothed(data.covariance[:, 0], size)
        spread = math.log(size) / (runs * problem.snapshots)
        return gram, np.sqrt(estimate_noise(data, problem) * size * (1 + spread + math.sqrt(2 * spread)))

    def obstacle(self, problem: Problem) -> str | None:
        if self.subarray and not problem.sources < self.subarray <= problem.dictionary.sensors:
            return (
                f"needs a subarray longer than the {problem.sources} sources and within the "
                f"{problem.dictionary.sensors} sensors, not {self.subarray}"
            )
        return super().obstacle(problem)


def read_toeplitz(fit: ToeplitzFit, noise: np.ndarray, problem: Problem) -> Found:
    """Root-MUSIC on T.

    A T of rank below K makes the trial unresolved. What the barrier leaves in its null space is largest along the waves
    that would enter next, and they fill the rest.
    """
    found = root_music(fit.matrix, problem.dictionary, problem.sources)
    full_rank = np.linalg.eigvalsh(fit.matrix)[:, -problem.sources] > _VANISHING * np.maximum(noise, LEAST_NOISE)
    return replace(found, resolved=found.resolved & full_rank, iterations=fit.steps)
