"""The four convex problems as CVXPY models, for one trial each, in the form in which their papers state them.

The tests check our solvers against these, and the benchmark times them. Matrices are sensors x columns.
"""

import cvxpy as cp
import numpy as np


def l1_svd(a, y, bound):
    """The least sum of row norms with ||y - a s||^2 <= bound, and those norms."""
    s = cp.Variable((a.shape[1], y.shape[1]), complex=True)
    return _least_row_norms(s, y - a @ s, bound)


def l1_sracv(a, covariance, noise, whitener, bound):
    """The same with ||W (z - a b) W||^2 <= bound, where z is the positive part of covariance - noise I."""
    values, vectors = np.linalg.eigh(covariance)
    z = vectors * np.maximum(values - noise, 0) @ vectors.conj().T
    b = cp.Variable((a.shape[1], len(z)), complex=True)
    # Whitening a @ b itself would couple every entry of b to every other, and take four times as long.
    misfit = cp.Variable(z.shape, complex=True)
    return _least_row_norms(b, whitener @ misfit @ whitener, bound, misfit == z - a @ b)


def atomic_denoising(y, tau, **settings):
    """The least ||y - z||^2 / 2 + tau ||z||_A, and its Toeplitz matrix."""
    size = len(y)
    block, constraints = _toeplitz_block(size, y.shape[1])
    t, z, v = block[:size, :size], block[:size, size:], block[size:, size:]
    objective = cp.sum_squares(y - z) / 2 + tau / 2 * cp.real(cp.trace(t) / size + cp.trace(v))
    value = cp.Problem(cp.Minimize(objective), [block >> 0, *constraints]).solve(**settings)
    return value, t.value


def smoothed(x, size):
    """The snapshots of every run of `size` sensors, over the root of their count, rotated into `size` columns."""
    y = np.hstack([x[i : i + size] for i in range(len(x) - size + 1)])
    u, singular, _ = np.linalg.svd(y, full_matrices=False)
    return u * singular / np.sqrt(y.shape[1])


def likelihood_rounds(y, noise, start, rounds, **settings):
    """Minimise tr(B T) + tr(y^H C^-1 y), with C = T + noise I and B the last round's C^-1; the first B is start^-1.

    Returns the last round's value and T. B is a parameter, so the model is compiled once.
    """
    size = len(y)
    block, constraints = _toeplitz_block(size, y.shape[1])
    t, price = block[:size, :size] - noise * np.eye(size), cp.Parameter((size, size), complex=True)
    objective = cp.real(cp.trace(price @ t) + cp.trace(block[size:, size:]))
    problem = cp.Problem(cp.Minimize(objective), [block >> 0, t >> 0, block[:size, size:] == y, *constraints])
    covariance = start
    for _ in range(rounds):
        price.value = np.linalg.inv(covariance)
        problem.solve(**settings)
        covariance = t.value + noise * np.eye(size)
    return problem.value, t.value


def _least_row_norms(rows, residual, bound, *constraints):
    norms = cp.norm(rows, 2, axis=1)
    problem = cp.Problem(cp.Minimize(cp.sum(norms)), [cp.norm(residual, "fro") <= np.sqrt(bound), *constraints])
    return problem.solve(cp.CLARABEL), norms.value


def _toeplitz_block(size, columns):
    block = cp.Variable((size + columns, size + columns), hermitian=True)
    return block, [block[: size - 1, : size - 1] == block[1:size, 1:size]]
