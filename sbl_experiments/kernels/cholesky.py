"""Real Cholesky factors and what goes with them, for the Newton steps of the convex solvers.

Every matrix has padded rows (`simd.padded_zeros`). A factor U, with U^T U = the matrix, fills the upper triangle and
holds the reciprocals of its diagonal.
"""

import numpy as np

from sbl_experiments.kernels.simd import WIDTH, fma, load, splat, store
from sbl_experiments.support.jit import inline


@inline
def factorise(matrix: np.ndarray, size: int) -> bool:
    """Replace the leading block of a symmetric matrix by its factor; False if it is not positive definite."""
    for i in range(size):
        scale = 1.0
        for column in range(i - i % WIDTH, size, WIDTH):
            row = load(matrix, (i, column))
            for k in range(i):
                row = fma(splat(-matrix[k, i]), load(matrix, (k, column)), row)
            if column <= i:
                store(matrix, (i, column), row)
                if not matrix[i, i] > 0.0:
                    return False
                scale = 1.0 / np.sqrt(matrix[i, i])
            store(matrix, (i, column), fma(splat(scale), row, splat(0.0)))
        matrix[i, i] = scale
    return True


@inline
def log_determinant(factor: np.ndarray, size: int) -> float:
    """Of the matrix that has this factor."""
    logarithm = 0.0
    for i in range(size):
        logarithm -= 2.0 * np.log(factor[i, i])
    return logarithm


@inline
def whiten(factor: np.ndarray, right: np.ndarray, out: np.ndarray) -> None:
    """out = U^-T right, so that out^T out = right^T matrix^-1 right."""
    for i in range(len(right)):
        for column in range(0, right.shape[1], WIDTH):
            row = load(right, (i, column))
            for k in range(i):
                row = fma(splat(-factor[k, i]), load(out, (k, column)), row)
            store(out, (i, column), fma(splat(factor[i, i]), row, splat(0.0)))


@inline
def substitute(factor: np.ndarray, vector: np.ndarray, size: int) -> None:
    """Replace the first `size` entries of `vector` by matrix^-1 times them."""
    for i in range(size):
        value = vector[i]
        for k in range(i):
            value -= factor[k, i] * vector[k]
        vector[i] = value * factor[i, i]
    for i in range(size - 1, -1, -1):
        value = vector[i]
        for k in range(i + 1, size):
            value -= factor[i, k] * vector[k]
        vector[i] = value * factor[i, i]


@inline
def cross(a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
    """out = a^T b, over the rows of `b`. `out` has a row for each column of `a`, padding included."""
    for i in range(0, len(out), 4):
        for column in range(0, b.shape[1], WIDTH):
            first = second = third = fourth = splat(0.0)
            for k in range(len(b)):
                row = load(b, (k, column))
                first, second = fma(splat(a[k, i]), row, first), fma(splat(a[k, i + 1]), row, second)
                third, fourth = fma(splat(a[k, i + 2]), row, third), fma(splat(a[k, i + 3]), row, fourth)
            store(out, (i, column), first)
            store(out, (i + 1, column), second)
            store(out, (i + 2, column), third)
            store(out, (i + 3, column), fourth)
