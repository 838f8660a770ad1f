"""The block-sparse model of Li et al. (2024), which the three BSBL methods share.

Row m of the amplitudes is CN(0, g_m B), with Gamma(a, b) priors on the precisions 1/g_m and Gamma(c, d) on the noise
precision. With B = U diag(lam) U^H, the columns of Y = X conj(U) are independent, with covariance
lam_l A G A^H + noise I. So no method needs a Kronecker product.
"""

import cmath
from abc import abstractmethod
from functools import lru_cache
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field

from sbl_experiments.doa.data import Data
from sbl_experiments.doa.found import Found
from sbl_experiments.doa.method import Method, Refine, refine_points
from sbl_experiments.doa.methods.beamformer import beam_power
from sbl_experiments.doa.methods.correlation import learn_beta
from sbl_experiments.doa.problem import Dictionary, Problem
from sbl_experiments.kernels.evidence import NOISE_FLOOR
from sbl_experiments.model.signals import temporal_covariance
from sbl_experiments.support.jit import inline
from sbl_experiments.support.solver import StepLimit, Tolerance

PAPER = "Li, Zhang, Lv and Zong, Sensors 24(7):2336, 2024"
START_NOISE = 0.1
MAX_CORRELATED_SNAPSHOTS = 2048

Hyperparameter = Annotated[float, Field(ge=0, le=1e6)]


class Columns(NamedTuple):
    """The independent columns of a batch, as rows, divided by sqrt(L)."""

    y: np.ndarray  # trials x J x rows x N
    lam: np.ndarray  # trials x groups: one eigenvalue of B a row, or a single 1 for all rows when B = I


class Schedule(NamedTuple):
    """The hyperpriors' constants, each divided by J L, and when to stop."""

    a: float
    b: float
    c: float
    d: float
    tolerance: float
    max_iter: int


class Posterior(NamedTuple):
    """The state of a batch, which the iteration updates in place."""

    g: np.ndarray  # trials x M, padded
    noise: np.ndarray
    steps: np.ndarray

    @staticmethod
    def start(y: np.ndarray, dictionary: Dictionary) -> "Posterior":
        """The beamformer's shape, scaled so that the prior's total power is about the data's."""
        g = beam_power(y, dictionary, 1 / (dictionary.bins * dictionary.sensors * dictionary.points)).sum(axis=1)
        return Posterior(g, np.full(len(y), START_NOISE), np.zeros(len(y), np.int64))


class BlockSolver(Method):
    """The base of the BSBL methods. Subclasses write `iterate`."""

    refine: Refine = "taylor"
    correlation: Annotated[float, Field(ge=0, le=1)] | Literal["known", "learn"] = 0.0
    """abs(beta) in the model, `known` for the scenario's beta, or `learn`: a first run with B = I finds the sources,
    and the second takes the beta of highest evidence for them."""
    correlation_phase_deg: float = 0.0
    """The phase of beta, when `correlation` is a number."""
    noise: Literal["variational", "residual"] = "variational"
    """The paper's update, or the residual outside the K highest peaks (with K < N)."""
    a: Hyperparameter = 1e-6
    """The shape of the Gamma prior on each source precision, for data of unit mean power."""
    b: Hyperparameter = 1e-6
    """Its rate."""
    c: Hyperparameter = 1e-6
    """The shape of the Gamma prior on the noise precision."""
    d: Hyperparameter = 1e-6
    """Its rate."""
    tolerance: Tolerance = 1e-3
    max_iter: StepLimit = 1000

    def schedule(self, columns: int) -> Schedule:
        """For this many snapshots."""
        priors = (constant / columns for constant in (self.a, self.b, self.c, self.d))
        return Schedule._make([*priors, self.tolerance, self.max_iter])

    @abstractmethod
    def iterate(self, columns: Columns, problem: Problem, schedule: Schedule, state: Posterior) -> np.ndarray | None:
        """Run the variational updates from `state`. May return each bin's trials x J x M spectrum."""

    def given(self) -> tuple[str, ...]:
        return ("beta",) if self.correlation == "known" else ()

    def beta(self, problem: Problem) -> complex:
        """The temporal correlation that the model assumes, or begins with."""
        if self.correlation == "learn":
            return 0j
        if self.correlation == "known":
            return problem.given["beta"]
        return cmath.rect(self.correlation, np.radians(self.correlation_phase_deg))

    def uses_residual(self, problem: Problem) -> bool:
        """Whether the noise comes from the residual outside the peaks."""
        return self.noise == "residual" and problem.sources < problem.dictionary.sensors

    def obstacle(self, problem: Problem) -> str | None:
        correlated = self.correlation == "learn" or self.beta(problem)
        if correlated and not problem.has_snapshots:
            return "needs the snapshots themselves for a `correlation`; leave that out"
        if correlated and problem.snapshots > MAX_CORRELATED_SNAPSHOTS:
            return f"models correlation over at most {MAX_CORRELATED_SNAPSHOTS} snapshots; use `correlation: 0`"
        return super().obstacle(problem)

    def infer(self, data: Data, problem: Problem) -> tuple[Posterior, np.ndarray | None]:
        """The variances and the noise when the iteration stops, and what `iterate` returns."""
        dictionary = problem.dictionary
        schedule, state = self.schedule(problem.snapshots * dictionary.bins), Posterior.start(data.y, dictionary)
        by_bin = self.iterate(decorrelate(data, self.beta(problem)), problem, schedule, state)
        if self.correlation == "learn" and problem.snapshots > 1:
            points = refine_points(
                data.y, dictionary.geometry, problem, Found.at_peaks(state.g, problem).points, "taylor"
            )
            betas = learn_beta(data.x, dictionary.manifold.response(points))
            rotated = [_rotate(x[None], beta) for x, beta in zip(data.x, betas, strict=True)]
            state = Posterior.start(data.y, dictionary)._replace(steps=state.steps)
            by_bin = self.iterate(Columns(*map(np.concatenate, zip(*rotated, strict=True))), problem, schedule, state)
        return state, by_bin

    def locate(self, data: Data, problem: Problem) -> Found:
        state, by_bin = self.infer(data, problem)
        return Found.at_peaks(state.g, problem, state.steps, by_bin)


@lru_cache(maxsize=4)
def temporal_modes(beta: complex, snapshots: int) -> tuple[np.ndarray, np.ndarray]:
    """B's eigenvalues and eigenvectors."""
    lam, u = np.linalg.eigh(temporal_covariance(beta, snapshots))
    return np.maximum(lam, 0), u


def decorrelate(data: Data, beta: complex) -> Columns:
    """Rotate the snapshots into B's eigenvectors. With B = I any factor of X X^H serves, so L does not matter."""
    return _rotate(data.x, beta) if beta else Columns(data.y, np.ones((len(data), 1)))


def _rotate(x: np.ndarray, beta: complex) -> Columns:
    lam, u = temporal_modes(beta, x.shape[3])
    return Columns(np.ascontiguousarray((x @ u.conj()).mT) / np.sqrt(len(lam)), np.tile(lam, (len(x), 1)))


@inline
def update_variances(g: np.ndarray, points: int, q: np.ndarray, z: np.ndarray, schedule: Schedule) -> bool:
    """Eqs. (29)-(31), corrected: g <- (b + E[p^H B^-1 p]) / (a + L), where E[...] / L = g + g^2 (z - q).

    Returns whether the relative l2 change is within the tolerance.
    """
    change = size = 0.0
    scale = 1.0 / (1.0 + schedule.a)
    for m in range(len(g)):
        updated = abs(schedule.b + g[m] + g[m] * g[m] * (z[m] - q[m])) * scale if m < points else 0.0
        change += (updated - g[m]) ** 2
        size += g[m] ** 2
        g[m] = updated
    return not change > schedule.tolerance**2 * size


@inline
def variational_noise(misfit: float, sensors: int, schedule: Schedule) -> float:
    """Eqs. (34)-(36): (d + E||x - Phi p||^2) / (c + N L), where `misfit` is that expectation over L."""
    return max((schedule.d + misfit) / (schedule.c + sensors), NOISE_FLOOR)
