"""BSBL written as the paper has it, with Kronecker products: the oracle for the fast form.

`printed` switches single equations from their corrected form to the one in the paper.
"""

import numpy as np
from scipy.linalg import toeplitz

PRIOR = 1e-6


def temporal(beta, snapshots):
    return toeplitz(np.complex128(beta) ** np.arange(snapshots))


def start(x, a):
    """The data at unit power, the first variances, and the first noise."""
    x = x / np.sqrt(np.mean(np.abs(x) ** 2))
    return x, np.mean(np.abs(a.conj().T @ x) ** 2, axis=1) / a.size, 0.1


def posterior(x, a, b, g, noise, form="exact"):
    """The mean (M x L) and the covariance (ML x ML) of the amplitudes."""
    if form == "exact":
        phi, prior = np.kron(a, np.eye(len(b))), np.kron(np.diag(g), b)
        gain = prior @ phi.conj().T @ np.linalg.inv(noise * np.eye(x.size) + phi @ prior @ phi.conj().T)
        return (gain @ x.ravel()).reshape(len(g), -1), prior - gain @ phi @ prior
    gain = g[:, None] * a.conj().T @ np.linalg.inv(noise * np.eye(len(a)) + a * g @ a.conj().T)
    extra = b @ b if form == "printed (43)" else np.eye(len(b))
    return gain @ x @ extra.T, np.kron(np.diag(g), b) - np.kron(gain @ a * g, b @ extra)


def iterate(x, a, beta, steps, form="exact", printed=(), prior=PRIOR):
    """The variances and the noise after `steps` updates."""
    x, g, noise = start(x, a)
    snapshots = x.shape[1]
    b = temporal(beta, snapshots)
    b_inverse, phi = np.linalg.inv(b), np.kron(a, np.eye(snapshots))
    for _ in range(steps):
        mean, covariance = posterior(x, a, b, g, noise, form)
        blocks = np.einsum("mimj->mij", covariance.reshape(len(g), snapshots, len(g), snapshots))
        moment = (
            np.einsum("mi,ij,mj->m", mean.conj(), b_inverse, mean).real + np.einsum("ij,mji->m", b_inverse, blocks).real
        )
        if 32 in printed:
            weights = b_inverse + 1 - np.eye(snapshots)
            moment = (
                np.einsum("ij,mi,mj->m", np.abs(weights), np.abs(mean), np.abs(mean)) + g * np.trace(b_inverse * b).real
            )
        g = (prior + moment / 2) / (prior + 1 / 2) if 29 in printed else (prior + moment) / (prior + snapshots)
        misfit = np.sum(np.abs(x - a @ mean) ** 2) + np.sum((phi @ covariance) * phi.conj()).real
        noise = (prior + misfit) / (prior + x.size)
    return g, noise
