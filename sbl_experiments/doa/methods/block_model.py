"""The block-sparse model of Li et al. (2024), which the three BSBL methods share.

Row m of the amplitudes is CN(0, g_m B), with Gamma(a, b) priors on the precisions 1/g_m and Gamma(c, d) on the noise
precision. With B = U diag(lam) U^H, the columns of Y = X conj(U) are independent, with covariance
lam_l A G A^H + noise I. So no method needs a Kronecker product.

The paper's updates creep: with 7 sources they take thousands of steps to settle. The default solves the same
fixed-point equations by longer steps, with momentum.
"""

import cmath
from abc import abstractmethod
from functools import lru_cache
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field

from sbl_experiments.doa.data import Data
from sbl_experiments.doa.found import Found
from sbl_experiments.doa.method import Method, Refine, SparePeaks
from sbl_experiments.doa.methods.beamformer import beam_power
from sbl_experiments.doa.methods.correlation import learn_beta
from sbl_experiments.doa.problem import Dictionary, Problem
from sbl_experiments.doa.read_out import refine_points
from sbl_experiments.kernels.evidence import NOISE_FLOOR
from sbl_experiments.kernels.momentum import Momentum, begin, carried, push
from sbl_experiments.model.signals import temporal_covariance
from sbl_experiments.support.jit import inline
from sbl_experiments.support.solver import StepLimit, Tolerance

PAPER = "Li, Zhang, Lv and Zong, Sensors 24(7):2336, 2024"
START_NOISE = 0.1
MAX_CORRELATED_SNAPSHOTS = 2048
# With b = 0, this keeps variances and their squares clear of subnormal numbers, which are slow.
_LEAST_VARIANCE = 1e-60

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
    accelerated: bool = False


class Ascent(NamedTuple):
    """What `advance` keeps from one step to the next."""

    momentum: Momentum
    last_noise: np.ndarray  # one number
    learns_noise: bool  # or else the caller sets it

    @staticmethod
    def create(points: int, learns_noise: bool) -> "Ascent":
        """For a grid of this size."""
        return Ascent(Momentum.create(points), np.zeros(1), learns_noise)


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
    spare_peaks: SparePeaks = 2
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
    update: Literal["accelerated", "paper"] = "accelerated"
    """`paper` takes the variational steps one by one. `accelerated` has the same fixed points, and needs about a
    tenth of the steps."""
    tolerance: Tolerance = 1e-3
    max_iter: StepLimit = 1000

    def schedule(self, columns: int) -> Schedule:
        """For this many snapshots."""
        priors = (constant / columns for constant in (self.a, self.b, self.c, self.d))
        return Schedule._make([*priors, self.tolerance, self.max_iter, self.update == "accelerated"])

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
def start_ascent(ascent: Ascent, g: np.ndarray, noise: float) -> None:
    """Begin a trial."""
    begin(ascent.momentum, g)
    ascent.last_noise[0] = noise


@inline
def advance(
    ascent: Ascent,
    schedule: Schedule,
    g: np.ndarray,
    q: np.ndarray,
    z: np.ndarray,
    noise: float,
    trace: float,
    energy: float,
    sensors: int,
) -> tuple[float, bool]:
    """Update `g` in place, from the evidence step at `g` and `noise`. Returns the next noise, and whether to stop.

    `trace` and `energy` are the noise's q and z: the means over the columns of tr C^-1 and of ||C^-1 y||^2.
    """
    momentum, a, b = ascent.momentum, schedule.a, schedule.b
    if not schedule.accelerated:
        settled = update_variances(g, len(momentum.fresh), q, z, schedule)
        misfit = sensors * noise + noise * noise * (energy - trace)
        return variational_noise(misfit, sensors, schedule) if ascent.learns_noise else noise, settled
    for m in range(len(momentum.fresh)):
        momentum.fresh[m] = _long_step(g[m], q[m], z[m], a, b)
        momentum.slope[m] = _slope(g[m], q[m], z[m], a, b)
    if not ascent.learns_noise:
        return noise, push(momentum, g, schedule.tolerance, 0.0)[1]
    fresh, last = max(_long_step(noise, trace, energy, schedule.c, schedule.d), NOISE_FLOOR), ascent.last_noise[0]
    gain = _slope(noise, trace, energy, schedule.c, schedule.d) * (fresh - last)
    weight, settled = push(momentum, g, schedule.tolerance, gain)
    ascent.last_noise[0] = fresh
    return max(carried(fresh, last, weight), NOISE_FLOOR), settled


@inline
def update_variances(g: np.ndarray, points: int, q: np.ndarray, z: np.ndarray, schedule: Schedule) -> bool:
    """One step with no momentum. Returns whether the relative l2 change is within the tolerance.

    The paper's is eqs. (29)-(31), corrected: g <- (b + E[p^H B^-1 p]) / (a + L), where E[...] / L = g + g^2 (z - q).
    """
    change = size = 0.0
    a, b = schedule.a, schedule.b
    for m in range(points):
        if schedule.accelerated:
            updated = _long_step(g[m], q[m], z[m], a, b)
        else:
            updated = abs(b + g[m] + g[m] * g[m] * (z[m] - q[m])) / (1.0 + a)
        change += (updated - g[m]) ** 2
        size += g[m] ** 2
        g[m] = updated
    return not change > schedule.tolerance**2 * size


@inline
def variational_noise(misfit: float, sensors: int, schedule: Schedule) -> float:
    """Eqs. (34)-(36): (d + E||x - Phi p||^2) / (c + N L), where `misfit` is that expectation over L."""
    return max((schedule.d + misfit) / (schedule.c + sensors), NOISE_FLOOR)


@inline
def _long_step(variance: float, q: float, z: float, shape: float, rate: float) -> float:
    """The paper's update stands still where g^2 (q - z) + a g = b. This solves that for g, with g z held as it is.

    Without a hyperprior it is MacKay's g z / q.
    """
    pull, q = variance * abs(z) - shape, abs(q)
    return (pull + np.sqrt(pull * pull + 4 * q * rate)) / (2 * q) + _LEAST_VARIANCE


@inline
def _slope(variance: float, q: float, z: float, shape: float, rate: float) -> float:
    """The derivative of the log evidence and the log hyperprior, for one column."""
    precision = 1.0 / (variance + _LEAST_VARIANCE)
    return z - q + (rate * precision - shape) * precision
