"""A few steps of BSBL and BSBL-APPR with the matrices that the paper prints, to time beside its Table 2.

The built-in `bsbl` and `bsbl-appr` never form these matrices, and are far quicker.
"""

import numpy as np
from scipy.linalg import toeplitz


def exact(x, sources, steering, grid_deg, correlation=0.5, steps=5):
    """Eqs. (26) and (27), whose posterior covariance is ML x ML."""
    x, g, b, noise = _start(x, steering, correlation)
    phi = np.kron(steering, np.eye(len(b)))
    for _ in range(steps):
        prior = np.kron(np.diag(g), b)
        seen = phi @ prior
        gain = np.linalg.solve(seen @ phi.conj().T + noise * np.eye(x.size), seen).conj().T
        blocks = np.einsum("mimj->mij", (prior - gain @ seen).reshape(len(g), len(b), len(g), len(b)))
        g = _variances((gain @ x.ravel()).reshape(len(g), -1), np.einsum("ij,mji->m", np.linalg.inv(b), blocks), b)
    return grid_deg[np.argsort(g)[-sources:]]


def approximate(x, sources, steering, grid_deg, correlation=0.5, steps=5):
    """Eqs. (43)-(45), whose posterior covariance is M x M, times B."""
    x, g, b, noise = _start(x, steering, correlation)
    for _ in range(steps):
        seen = steering * g
        gain = np.linalg.solve(seen @ steering.conj().T + noise * np.eye(len(x)), seen).conj().T
        g = _variances(gain @ x, len(b) * np.diag(np.diag(g) - gain @ seen), b)
    return grid_deg[np.argsort(g)[-sources:]]


def _start(x, steering, correlation):
    """The noise stays as it starts: its update would only add to the printed forms' time."""
    x = x / np.sqrt(np.mean(np.abs(x) ** 2))
    g = np.mean(np.abs(steering.conj().T @ x) ** 2, axis=1) / steering.size
    return x, g, toeplitz(correlation ** np.arange(x.shape[1])), 0.1


def _variances(mean, spread, b):
    return (np.einsum("mi,ij,mj->m", mean.conj(), np.linalg.inv(b), mean) + spread).real / len(b)
