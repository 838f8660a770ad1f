"""The evidence step against its dense formula."""

import numpy as np
import pytest
from numba import njit

from sbl_experiments.kernels.evidence import evidence
from sbl_experiments.kernels.simd import pad_rows
from tests.support import half_wave, posed, snapshots

STEP = njit(lambda *arguments: evidence(*arguments, 0))


@pytest.mark.parametrize(("sensors", "snr_db"), [(12, 0), (19, 20), (32, 39), (32, 70)])
def test_the_predictor_gives_the_dense_sums(sensors, snr_db):
    data, problem = posed(snapshots(half_wave(sensors), [-20, 31], 25, snr_db), half_wave(sensors), 2)
    dictionary, noise = problem.dictionary, 10 ** (-snr_db / 10)
    g = noise * np.random.default_rng(0).random(180) / 180 + 0.5 * np.isin(np.arange(-90, 90), [-20, 31])
    work, shortcut = dictionary.workspace(data.y.shape[2]), dictionary.shortcut(data.y)
    traces = STEP(work, dictionary.tables[0], pad_rows(g), noise, data.y[0, 0], shortcut)
    a = dictionary.steering[0]
    inverse = np.linalg.inv(a * g @ a.conj().T + noise * np.eye(sensors))
    solved = inverse @ data.y[0, 0].T
    assert shortcut is not None
    np.testing.assert_allclose(work.q[:180], np.sum(a.conj() * (inverse @ a), axis=0).real, rtol=1e-5)
    np.testing.assert_allclose(work.z[:180], np.sum(np.abs(a.conj().T @ solved) ** 2, axis=1), rtol=1e-4)
    np.testing.assert_allclose(traces, [np.trace(inverse).real, np.sum(np.abs(solved) ** 2)], rtol=1e-5)
