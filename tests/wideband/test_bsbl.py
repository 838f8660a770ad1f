"""Wideband BSBL against the paper's equations written out densely."""

import numpy as np
import pytest

from sbl_experiments.model.signals import temporal_covariance
from tests.support import half_wave
from tests.wideband.cases import dictionaries, frames, method, pose

PAIR = [-31.3, 17.4]
HYPERPRIORS = {"a": 0.01, "b": 0.002, "c": 0.03, "d": 0.004}


def dense_variances(systems, b_matrix, g, steps, a, b, c, d):
    """Eqs. (58)-(65), corrected, for independent systems (A, X) that share their variances and their noise."""
    count, noise, b_inverse = len(b_matrix), 0.1, np.linalg.inv(b_matrix)
    for _ in range(steps):
        prior, energy, misfit, entries = np.kron(np.diag(g), b_matrix), np.zeros(len(g)), 0.0, 0
        for dictionary, x in systems:
            psi, y = np.kron(dictionary, np.eye(count)), x.ravel()
            gain = prior @ psi.conj().T @ np.linalg.inv(noise * np.eye(len(y)) + psi @ prior @ psi.conj().T)
            mu, sigma = gain @ y, prior - gain @ psi @ prior
            moments = (sigma + np.outer(mu, mu.conj())).reshape(len(g), count, len(g), count)
            energy += np.einsum("ij,mjmi->m", b_inverse, moments).real
            misfit += np.sum(np.abs(y - psi @ mu) ** 2) + np.trace(sigma @ psi.conj().T @ psi).real
            entries += len(y)
        g, noise = (b + energy) / (a + count * len(systems)), (d + misfit) / (c + entries)
    return g


@pytest.mark.parametrize("amplitudes", ["per-bin", "shared"])
@pytest.mark.parametrize("beta", [0, 0.7j])
def test_the_updates_are_the_dense_ones(amplitudes, beta):
    # 25 stacked rows of a rank under 20, so the part outside Psi's range is at work.
    positions, grid = half_wave(5), np.arange(-90, 90, 6.0)
    x, a = frames(positions, PAIR, 3, 10, shared=True), dictionaries(positions, grid)
    systems = [(np.vstack(a), np.vstack(x))] if amplitudes == "shared" else list(zip(a, x, strict=True))
    start = np.mean([np.mean(np.abs(psi.conj().T @ y) ** 2, axis=1) / psi.size for psi, y in systems], axis=0)
    expected = dense_variances(systems, temporal_covariance(beta, 3), start, 12, **HYPERPRIORS)
    options = {
        "correlation": abs(beta),
        "correlation_phase_deg": 90,
        "max_iter": 12,
        "tolerance": 0,
        "update": "paper",
    } | HYPERPRIORS
    found = method("bsbl", amplitudes=amplitudes, **options).locate(*pose(x, positions, 2, step=6))
    np.testing.assert_allclose(found.spectrum[0], expected, rtol=1e-6)


def test_shared_amplitudes_leave_the_grid_where_their_model_is_true():
    posed = pose(frames(half_wave(8), PAIR, 30, 40, shared=True), half_wave(8), 2)
    assert method("bsbl", amplitudes="shared").solve(*posed).angles_deg[0] == pytest.approx(PAIR, abs=0.02)
