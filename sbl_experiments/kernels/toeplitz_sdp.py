"""The semidefinite programme of the gridless methods, by a barrier method on its 2N - 1 real unknowns.

    minimise  tr(B T) + tr(C^-1 R),  C = T + noise I,  over Hermitian Toeplitz T >= 0

The usual statement has a block matrix of twice the size, whose other blocks have been minimised out here. Every
Hermitian Toeplitz matrix is A diag(x) A^H for real x of either sign, where A holds 2N - 1 evenly spaced sinusoids, and
one unitary change of basis makes all of them real. With the barrier -mu ln det T, the gradient and the Hessian in x are

    diag(A^T B A - Z - mu S)        2 Q * Z + mu S * S        (* is entry by entry)

for Q = A^T C^-1 A, Z = A^T C^-1 R C^-1 A and S = A^T T^-1 A. So a Newton step costs O(N^3), with no eigenvalues, and
the barrier's minimum is within N mu of the programme's.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sbl_experiments.kernels.cholesky import cross, factorise, log_determinant, substitute, whiten
from sbl_experiments.kernels.simd import pad_rows, padded, padded_zeros
from sbl_experiments.support.jit import inline, kernel

# For R of unit mean power. The Hessian's condition grows as 1 / noise^2, so a lower noise is raised to this.
LEAST_NOISE = 1e-6
_SHRINK = 0.15  # of mu, each time that the iterate is centred
_CENTRED = 0.3  # the squared Newton decrement, over mu
_INEXACT = 0.2  # a round that is not the last stops when its gap is this share of its gain
_RIDGE = 1e-13
_ARMIJO = 0.1
_SHORTEST = 1e-9
_PATIENCE = 12  # Newton steps at one mu
_STAGES = 60  # values of mu in one round


class ToeplitzFit(NamedTuple):
    """The answer for a batch."""

    matrix: np.ndarray  # trials x N x N: T, just inside the cone
    steps: np.ndarray  # trials: Newton steps


def fit_toeplitz(covariance: np.ndarray, noise: np.ndarray, tolerance: float, rounds: int = 1) -> ToeplitzFit:
    """Solve with B = I, to this relative gap, for trials x N x N matrices R of about unit mean power.

    Each further round sets B = C^-1 and solves again, which is majorisation-minimisation of ln det C + tr(C^-1 R). The
    rounds end early once one gains less than `tolerance`.
    """
    size = covariance.shape[1]
    sinusoids, basis = _sinusoids(size)
    real = (basis.conj().T @ covariance @ basis).real
    loading = 1e-13 * np.trace(real, axis1=1, axis2=2)[:, None, None] + 1e-300
    roots = pad_rows(np.linalg.cholesky(real + loading * np.eye(size)))
    x, steps = np.empty((len(real), 2 * size - 1)), np.empty(len(real), np.int64)
    work = _Workspace.create((basis.conj().T @ sinusoids).real)
    _follow_path(roots, np.maximum(noise, LEAST_NOISE), work, max(float(tolerance), 1e-9), rounds, x, steps)
    return ToeplitzFit(sinusoids * x[:, None] @ sinusoids.conj().T, steps)


def denoise_atomic(gram: np.ndarray, tau: np.ndarray, tolerance: float) -> ToeplitzFit:
    """The T of min ||Y - Z||^2 / 2 + tau (tr T / N + tr V) / 2 with [[T, Z], [Z^H, V]] >= 0, for `gram` = Y Y^H.

    The penalty is tau times the atomic norm of Z, over sinusoids with entries of modulus 1. Z = T (T + tau I)^-1 Y.
    """
    root = np.sqrt(gram.shape[1])
    fit = fit_toeplitz(gram, tau / root, tolerance)
    return fit._replace(matrix=root * fit.matrix)


@lru_cache(maxsize=4)
def _sinusoids(size: int) -> tuple[np.ndarray, np.ndarray]:
    """A, with its phase reference at the centre, and the unitary matrix whose adjoint makes it real."""
    phases = 2 * np.pi * np.outer(np.arange(size) - (size - 1) / 2, np.arange(2 * size - 1)) / (2 * size - 1)
    return np.exp(1j * phases), ((1 - 1j) * np.eye(size) + (1 + 1j) * np.eye(size)[::-1]) / 2


class _Workspace(NamedTuple):
    """Real and padded. Of each pair, the first belongs to T and the second to C."""

    atoms: np.ndarray  # A
    transposed: np.ndarray
    scaled: np.ndarray  # diag(x) A^T
    factors: np.ndarray  # a pair
    whitened: np.ndarray  # a pair, of A, and then the correlations of A with C^-1 R^1/2
    whitened_root: np.ndarray
    grams: np.ndarray  # S, Q and Z
    hessian: np.ndarray
    terms: np.ndarray  # tr(C^-1 R) and -ln det T
    prices: np.ndarray  # diag(A^T B A)
    gradient: np.ndarray
    direction: np.ndarray
    candidate: np.ndarray

    @staticmethod
    def create(atoms: np.ndarray) -> "_Workspace":
        size, unknowns = atoms.shape
        return _Workspace(
            pad_rows(atoms),
            pad_rows(atoms.T),
            padded_zeros(unknowns, size),
            padded_zeros(2, padded(size), size),
            padded_zeros(3, padded(size), unknowns),
            padded_zeros(size, size),
            padded_zeros(3, padded(unknowns), unknowns),
            padded_zeros(unknowns, unknowns),
            np.zeros(2),
            *np.zeros((4, unknowns)),
        )


@inline
def _evaluate(work: _Workspace, root: np.ndarray, noise: float) -> tuple[float, float]:
    """tr(C^-1 R) and -ln det T at `work.candidate`; infinity outside the cone."""
    size = len(root)
    for m in range(len(work.candidate)):
        for n in range(work.scaled.shape[1]):
            work.scaled[m, n] = work.candidate[m] * work.transposed[m, n]
    cross(work.transposed, work.scaled, work.factors[0])
    for i in range(size):
        for j in range(work.factors.shape[2]):
            work.factors[1, i, j] = work.factors[0, i, j]
        work.factors[1, i, i] += noise
    for which in range(2):
        if not factorise(work.factors[which], size):
            return np.inf, np.inf
    whiten(work.factors[1], root, work.whitened_root)
    misfit = 0.0
    for i in range(size):
        for j in range(root.shape[1]):
            misfit += work.whitened_root[i, j] ** 2
    return misfit, -log_determinant(work.factors[0], size)


@inline
def _accept(work: _Workspace, x: np.ndarray, misfit: float, barrier: float) -> None:
    """Move x to the point that was evaluated last, and find S, Q and Z there."""
    size = len(work.atoms)
    work.terms[0], work.terms[1] = misfit, barrier
    for m in range(len(x)):
        x[m] = work.candidate[m]
    for which in range(2):
        whiten(work.factors[which], work.atoms, work.whitened[which])
    cross(work.whitened_root, work.whitened[1, :size], work.whitened[2])
    for which in range(3):
        cross(work.whitened[which], work.whitened[which, :size], work.grams[which])


@inline
def _newton(work: _Workspace, mu: float, last_mu: float) -> float:
    """Set `work.direction`, and return the squared decrement, or 0 if rounding leaves no direction.

    Just after mu has shrunk, the Hessian keeps the last value, which makes the step the tangent of the central path.
    """
    s, q, z, unknowns = work.grams[0], work.grams[1], work.grams[2], len(work.prices)
    for m in range(unknowns):
        for n in range(work.hessian.shape[1]):
            work.hessian[m, n] = 2.0 * q[m, n] * z[m, n] + last_mu * s[m, n] ** 2
        work.hessian[m, m] *= 1.0 + _RIDGE
        work.gradient[m] = work.prices[m] - z[m, m] - mu * s[m, m]
        work.direction[m] = -work.gradient[m]
    if not factorise(work.hessian, unknowns):
        return 0.0
    substitute(work.hessian, work.direction, unknowns)
    return -_dot(work.gradient, work.direction)


@inline
def _dot(a: np.ndarray, b: np.ndarray) -> float:
    value = 0.0
    for m in range(len(a)):
        value += a[m] * b[m]
    return value


@inline
def _centre(work: _Workspace, root: np.ndarray, noise: float, x: np.ndarray, mu: float, last_mu: float) -> int:
    """Take damped Newton steps until x is near the barrier's minimum; return their number, `_PATIENCE` at most."""
    misfit, barrier = work.terms[0], work.terms[1]
    for step in range(_PATIENCE):
        decrement = _newton(work, mu, mu if step else last_mu)
        if not decrement > _CENTRED * mu:
            return step
        value, length = _dot(work.prices, x) + misfit + mu * barrier, 1.0
        while True:
            for m in range(len(x)):
                work.candidate[m] = x[m] + length * work.direction[m]
            misfit, barrier = _evaluate(work, root, noise)
            if _dot(work.prices, work.candidate) + misfit + mu * barrier < value - _ARMIJO * length * decrement:
                break
            length *= 0.5
            if length < _SHORTEST:
                return step
        _accept(work, x, misfit, barrier)
    return _PATIENCE


@kernel
def _follow_path(
    roots: np.ndarray,
    noises: np.ndarray,
    work: _Workspace,
    tolerance: float,
    rounds: int,
    solutions: np.ndarray,
    steps: np.ndarray,
) -> None:
    """mu shrinks only as fast as the rounds' gains do, so each round starts near its own central path."""
    size, unknowns = roots.shape[1], solutions.shape[1]
    for trial in range(len(roots)):
        x, root, noise = solutions[trial], roots[trial], noises[trial]
        for m in range(unknowns):
            work.candidate[m], work.prices[m] = 1.0 / unknowns, size
        misfit, barrier = _evaluate(work, root, noise)
        _accept(work, x, misfit, barrier)
        steps[trial], mu = 0, 1.0
        for number in range(1, rounds + 1):
            start = objective = _dot(work.prices, x) + work.terms[0]
            last_mu, share = mu, _INEXACT if number < rounds else 0.0
            for _ in range(_STAGES):
                taken = _centre(work, root, noise, x, mu, last_mu)
                steps[trial] += taken
                objective, last_mu = _dot(work.prices, x) + work.terms[0], mu
                if taken == _PATIENCE:
                    # The iterate is creeping along the cone's boundary, and a stronger barrier lifts it off.
                    mu = last_mu = min(mu / _SHRINK, 1.0)
                elif size * mu > max(tolerance * objective, share * (start - objective)):
                    mu *= _SHRINK
                else:
                    break
            if number > 1 and start - objective < tolerance * objective:
                break
            for m in range(unknowns):
                work.prices[m] = work.grams[1, m, m]
