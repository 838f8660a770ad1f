"""Accuracy against the bound, and against each other."""

import numpy as np
import pytest
from scipy.optimize import minimize

from benchmarks import yardstick
from sbl_experiments import InputError, estimate
from sbl_experiments.experiments.tasks.table import task_named
from sbl_experiments.model.scene import Scene
from sbl_experiments.registry import METHODS
from tests.support import half_wave, response, snapshots


def errors_and_bound(method, trials, **keys):
    scene, task = Scene(**keys), task_named("doa")
    data = task.simulate(scene, 11, 0, trials)
    found = estimate(
        data["x"],
        scene.source_count,
        method=method,
        positions=scene.sensor_positions,
        grid_step_deg=scene.grid_step_deg,
    )
    return found.angles_deg - np.sort(data["true_deg"]), np.sqrt(
        task.reference(scene, data)["conditional_crb_deg2"].mean()
    )


@pytest.mark.parametrize("method", METHODS["doa"])
def test_every_method_works_at_the_baseline(method):
    errors = np.abs(errors_and_bound(method, 100, snapshots=50 if method in ("mvdr", "coarray-music") else 4)[0])
    assert np.median(errors) < (2 if method == "beamformer" else 0.5)
    assert np.mean(errors.max(axis=1) < 5) >= 0.95


@pytest.mark.parametrize("method", ["bsbl", "bsbl-appr", "bsbl-gamp"])
@pytest.mark.parametrize("snr_db", [20, 30])
def test_bsbl_reaches_the_bound(method, snr_db):
    errors, bound = errors_and_bound(method, 400, snr_db=snr_db)
    assert 0.9 < np.sqrt(np.mean(errors**2)) / bound < 1.1


@pytest.mark.parametrize("keys", [{}, {"grid_step_deg": 6}, {"array": "nested", "angle_jitter_deg": 5}])
@pytest.mark.parametrize("snr_db", [20, 30, 40])
def test_gridless_sbl_reaches_the_bound(keys, snr_db):
    errors, bound = errors_and_bound("sbl-gridless", 1000, snr_db=snr_db, **keys)
    assert 0.9 < np.sqrt(np.mean(errors**2)) / bound < 1.1


@pytest.mark.parametrize(("keys", "share"), [({"angles_deg": [10.1, 14.1], "snr_db": 15}, 0.5), ({"snr_db": 0}, 0.9)])
def test_gridless_sbl_makes_fewer_gross_errors_than_sbl(keys, share):
    ours, theirs = (
        np.abs(errors_and_bound(method, 1000, **keys)[0]).max(axis=1) > 5 for method in ("sbl-gridless", "sbl")
    )
    assert ours.sum() <= share * theirs.sum()


def test_gridless_sbl_is_not_trapped_by_a_coprime_arrays_sidelobes():
    assert np.abs(errors_and_bound("sbl-gridless", 1000, array="coprime", angle_jitter_deg=5, snr_db=40)[0]).max() < 0.2


def test_gridless_sbl_maximises_the_dense_evidence():
    line = np.array([0, 0.4, 1.1, 1.55, 2.4, 2.9])
    x = snapshots(line, [-12.3, 4.4], 6, 10)

    def cost(v):
        a = response(line, v[:2])
        c = a * np.exp(v[2:4]) @ a.conj().T + np.exp(v[4]) * np.eye(6)
        return np.linalg.slogdet(c)[1] + np.trace(np.linalg.solve(c, x @ x.conj().T)).real / 6

    best = minimize(cost, [-12.3, 4.4, 0, 0, -2], tol=1e-10).x[:2]
    assert estimate(x, 2, positions=line, method="sbl-gridless").angles_deg == pytest.approx(best, abs=2e-3)


def test_gridless_sbl_finds_more_sources_than_sensors_on_a_nested_array():
    line, truth = 0.5 * np.array([0, 1, 2, 3, 7, 11]), [-55, -35, -18, 0, 16, 34, 52]
    found = estimate(snapshots(line, truth, 500, 10), 7, positions=line)
    assert (np.abs(found.angles_deg - truth) < 4 * found.std_deg).all()
    assert found.std_deg.max() < 1


@pytest.mark.parametrize("sources", range(5))
def test_sources_are_counted_and_their_deviations_are_honest(sources):
    truth = np.array([-48.3, -15.2, 12.7, 41.9][:sources])
    x = snapshots(half_wave(8), truth, 20, 10, trials=600)
    assert np.mean([len(estimate(trial).angles_deg) == sources for trial in x[:40]]) >= 0.95
    if sources:
        found = estimate(x, sources)
        assert 0.92 < np.mean(np.abs(found.angles_deg - truth) < 2 * found.std_deg) < 0.98


def test_a_batch_needs_the_number_of_sources():
    with pytest.raises(InputError, match="a batch needs `sources`"):
        estimate(snapshots(half_wave(8), [0], 4, 10, trials=2))


def test_ml_refinement_minimises_the_dense_residual():
    x = snapshots(half_wave(8), [-12.3, 24.4], 4, 15)

    def residual(angles):
        a = response(half_wave(8), angles)
        return np.sum(np.abs(x - a @ np.linalg.lstsq(a, x)[0]) ** 2)

    best = minimize(residual, [-12.3, 24.4], tol=1e-10).x
    assert estimate(x, 2, method="music", refine="ml").angles_deg == pytest.approx(best, abs=1e-4)


def test_sbl_equals_the_plain_numpy_program():
    x = yardstick.draw(30, 10, **yardstick.SMALL)
    np.testing.assert_array_equal(estimate(x, 3, method="sbl").angles_deg, yardstick.measure(x, 3)[0])
