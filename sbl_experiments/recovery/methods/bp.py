"""Basis pursuit, by a primal-dual Newton method.

With a barrier of weight mu, the optimum has A x = y and a dual z in the row space of A with z = x / rho, where
rho = mu + sqrt(mu^2 + |x|^2). Linearising rho z = x in both x and z gives a step that is one MAP stage, with a prior
mean and covariance. For complex data the covariance has 2 x 2 blocks, which are bands once the parts are interleaved.
"""

import numpy as np

from sbl_experiments.recovery.iteration import State, iterate
from sbl_experiments.recovery.solver import Problem, ScaledSolver, Signals, Truths
from sbl_experiments.recovery.system import Dictionary, System
from sbl_experiments.support.jit import kernel
from sbl_experiments.support.solver import Card, StepLimit

_CENTRING = 0.3
_LEAST_BARRIER = 1e-9
_MAX_SPREAD = 1e4
# Priors this much wider against the noise floor leave A x = y exact to about 1e-9.
_WIDENING = 1e3
_TOLERANCE = 1e-7


class Bp(ScaledSolver):
    """Minimise ||x||_1 subject to A x = y, for each vector alone, with the columns of A as they are given."""

    card = Card("Basis pursuit", "Chen, Donoho and Saunders, SIAM J. Sci. Comput. 20(1), 1998")

    max_iter: StepLimit = 200

    def infer(self, system: System, problem: Problem, truths: Truths) -> Signals:
        parts, dictionary = 1 + problem.is_complex, system.dictionary
        y = system.y.reshape(-1, 1, problem.rows)
        if problem.is_complex or not dictionary.shared:
            a = dictionary.raw if dictionary.shared else np.repeat(dictionary.raw, system.vectors, axis=0)
            if problem.is_complex:
                a, y = np.kron(a.real, np.eye(2)) + np.kron(a.imag, [[0, -1], [1, 0]]), y.view(float)
            dictionary = Dictionary(a)
        real = System(dictionary, y)
        norms = dictionary.norms / np.exp(np.log(dictionary.norms).mean(axis=2, keepdims=True))
        norms = np.broadcast_to(norms[:, 0], (len(y), real.columns)).copy()

        def step(trials: np.ndarray, state: State) -> tuple[np.ndarray, State]:
            x, z, barrier, norms = state
            prior, mean = np.zeros((len(x), 1, parts, real.columns)), np.empty(x.shape)
            _linearise(x, z, barrier, norms, prior, mean)
            u = real.posterior(prior, mean[:, None], trials).u
            x = np.empty(x.shape)
            _advance(prior, mean, u, norms, x, z, barrier)
            return x * norms, (x, z, barrier, norms)

        start = np.zeros(norms.shape), np.zeros(norms.shape), np.full(len(y), 0.5), norms
        found = iterate(step, start, self.max_iter, _TOLERANCE)
        x = (found.x * (real.gain * dictionary.norms)[:, 0]).view(system.y.dtype)
        iterations = found.iterations.reshape(system.trials, -1).max(axis=1)
        return Signals(x.reshape(system.trials, system.vectors, -1), iterations, iterations < self.max_iter)


@kernel
def _linearise(
    x: np.ndarray, z: np.ndarray, barrier: np.ndarray, norms: np.ndarray, prior: np.ndarray, mean: np.ndarray
) -> None:
    """The covariance D = rho (I - sym(z x^T) / root)^-1 and the mean x - D x / rho, for unit columns."""
    parts = prior.shape[2]
    for trial in range(len(x)):
        for n in range(0, x.shape[1], parts):
            x0, z0, norm = x[trial, n], z[trial, n], norms[trial, n]
            x1, z1 = (x[trial, n + 1], z[trial, n + 1]) if parts == 2 else (0.0, 0.0)
            root = np.sqrt(barrier[trial] ** 2 + x0 * x0 + x1 * x1)
            rho = barrier[trial] + root
            k00, k11 = 1 - z0 * x0 / root + rho / _MAX_SPREAD, 1 - z1 * x1 / root + rho / _MAX_SPREAD
            k01 = -(z0 * x1 + z1 * x0) / (2 * root)
            scale = 1 / (k00 * k11 - k01 * k01)
            mean[trial, n] = norm * (x0 - scale * (k11 * x0 - k01 * x1))
            width = _WIDENING * norm * norm * rho * scale
            prior[trial, 0, 0, n] = width * k11
            if parts == 2:
                mean[trial, n + 1] = norm * (x1 - scale * (k00 * x1 - k01 * x0))
                prior[trial, 0, 0, n + 1], prior[trial, 0, 1, n] = width * k00, -width * k01


@kernel
def _advance(
    prior: np.ndarray,
    mean: np.ndarray,
    u: np.ndarray,
    norms: np.ndarray,
    x: np.ndarray,
    z: np.ndarray,
    barrier: np.ndarray,
) -> None:
    """x takes its whole step, z as much as keeps it inside the unit disc, and the barrier follows the duality gap."""
    parts, columns = prior.shape[2], x.shape[1]
    for trial in range(len(x)):
        length = 1.0
        for n in range(0, columns, parts):
            inside, outward, stride = 1.0, 0.0, 1e-300
            for i in range(n, n + parts):
                shift = prior[trial, 0, 0, i] * u[trial, 0, i]
                if parts == 2:
                    shift += prior[trial, 0, 1, n] * u[trial, 0, 2 * n + 1 - i]
                x[trial, i] = (mean[trial, i] + shift) / norms[trial, i]
                change = _WIDENING * norms[trial, i] * u[trial, 0, i] - z[trial, i]
                inside, outward, stride = inside - z[trial, i] ** 2, outward + z[trial, i] * change, stride + change**2
            length = min(length, 0.95 * (np.sqrt(outward**2 + stride * max(inside, 0.0)) - outward) / stride)
        gap = 0.0
        for n in range(0, columns, parts):
            size = 0.0
            for i in range(n, n + parts):
                z[trial, i] += length * (_WIDENING * norms[trial, i] * u[trial, 0, i] - z[trial, i])
                size, gap = size + x[trial, i] ** 2, gap - z[trial, i] * x[trial, i]
            gap += np.sqrt(size)
        barrier[trial] = max(_LEAST_BARRIER, min(barrier[trial], _CENTRING * gap * parts / columns))
