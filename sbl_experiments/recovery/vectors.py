"""Loops over real or complex vectors, for kernels."""

import numpy as np

from sbl_experiments.support.jit import inline


@inline
def dot(first: np.ndarray, second: np.ndarray) -> complex:
    """first^H second, which is real if they are."""
    total = 0 * first[0]
    for m in range(len(first)):
        total += first[m].conjugate() * second[m]
    return total


@inline
def subtract(target: np.ndarray, factor: complex, values: np.ndarray) -> None:
    """target -= factor values."""
    for n in range(len(target)):
        target[n] -= factor * values[n]


@inline
def copy(target: np.ndarray, values: np.ndarray) -> None:
    """Numba's slice assignment takes far longer to compile."""
    for n in range(len(target)):
        target[n] = values[n]
