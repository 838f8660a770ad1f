"""ESPRIT and MVDR, against their dense formulas."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from sbl_experiments import InputError, estimate
from sbl_experiments.doa.methods.esprit import Esprit
from sbl_experiments.doa.methods.mvdr import Mvdr
from sbl_experiments.kernels.subspace import signal_subspace
from sbl_experiments.model.placement import BASELINE_ANGLES_DEG
from tests.support import half_wave, posed, response, snapshots

LINE = half_wave(8)


@pytest.mark.parametrize(("method", "count"), [("esprit", 4), ("mvdr", 4), ("mvdr", 50)])
def test_the_baseline(method, count):
    x = snapshots(LINE, BASELINE_ANGLES_DEG, count, 20, trials=300)
    errors = np.abs(estimate(x, 3, method=method).angles_deg - BASELINE_ANGLES_DEG)
    assert np.median(errors) < 0.5
    assert np.mean(errors.max(axis=1) < 5) >= 0.95


@pytest.mark.parametrize(("sensors", "count", "spacing"), [(8, 4, 0.5), (4, 50, 0.5), (32, 3, 0.3)])
def test_esprit_solves_the_invariance_equation(sensors, count, spacing):
    x = snapshots(spacing * np.arange(sensors), BASELINE_ANGLES_DEG, count, 15)
    u = np.linalg.svd(x)[0][:, :3]
    phases = np.angle(np.linalg.eigvals(np.linalg.lstsq(u[:-1], u[1:])[0]))
    expected = np.sort(np.degrees(np.arcsin(-phases / (2 * np.pi * spacing))))
    assert estimate(x, 3, method="esprit", spacing=spacing).angles_deg == pytest.approx(expected, abs=1e-8)


def test_esprit_is_unresolved_when_no_phase_passes_between_sensors():
    x = np.zeros((1, 8, 4), complex)
    x[0, -1] = 1
    assert not Esprit().solve(*posed(x, LINE, 1)).resolved[0]


def test_esprit_needs_a_snapshot_for_each_source():
    with pytest.raises(InputError, match="2 cannot span a subspace of 3"):
        estimate(snapshots(LINE, BASELINE_ANGLES_DEG, 2, 20), 3, method="esprit")


@pytest.mark.parametrize(
    ("count", "option", "loading"), [(1, None, 0.01), (15, None, 0.01), (16, None, 0), (4, 0.3, 0.3), (10, 0, 0)]
)
def test_mvdr_is_capons_spectrum_with_the_stated_loading(count, option, loading):
    x = snapshots(LINE, BASELINE_ANGLES_DEG, count, 10)
    covariance = x @ x.conj().T / (count * np.mean(np.abs(x) ** 2)) + loading * np.eye(8)
    a = response(LINE, np.arange(-90, 90))
    found = Mvdr(loading=option).solve(*posed(x, LINE, 3))
    np.testing.assert_allclose(found.spectrum[0], 1 / np.sum(a.conj() * np.linalg.solve(covariance, a), 0).real, 1e-6)


def test_mvdr_resolves_what_the_beamformer_cannot():
    x = snapshots(LINE, [-3, 3], 200, 25)
    assert estimate(x, 2, method="mvdr").angles_deg == pytest.approx([-3, 3])
    assert np.abs(estimate(x, 2, method="beamformer").angles_deg - [-3, 3]).max() > 2


@pytest.mark.parametrize(("sensors", "rows"), [(2, 1), (3, 3), (10, 4), (24, 24), (41, 9)])
def test_the_signal_subspace_holds_the_strongest_eigenvectors(sensors, rows):
    y = np.random.default_rng(0).normal(size=(1, 6, rows, 2 * sensors)).view(complex)
    # Silence, equal eigenvalues, dead sensors, one wave alone, and powers far apart.
    y[0, 0], y[0, 1], y[0, 2, :, ::2], y[0, 3] = 0, np.eye(rows, sensors), 0, 1
    y[0, 4] *= np.logspace(0, -9, rows)[:, None]
    sources, covariance = min(sensors - 1, 5), y.mT @ y.conj()
    u, values = signal_subspace(y, sources).mT, np.linalg.eigvalsh(covariance)[..., None, : -sources - 1 : -1]
    np.testing.assert_allclose(u.conj().mT @ u - np.eye(sources), 0, atol=1e-13)
    np.testing.assert_allclose(covariance @ u, u * values, atol=1e-14 * values.max())


@pytest.mark.parametrize("method", ["beamformer", "nomp"])
def test_threads_do_not_share_scratch_space(method):
    batches = np.random.default_rng(0).normal(size=(4, 300, 6, 10)).view(complex)

    def angles(x):
        return estimate(x, 2, method=method).angles_deg

    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(list(pool.map(angles, batches)), list(map(angles, batches)))
