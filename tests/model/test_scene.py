import numpy as np
import pytest
from scipy.linalg import toeplitz

from sbl_experiments.model.scene import Scene
from tests.support import half_wave, response


def draw(trials, **keys):
    return Scene(**keys).draw(np.random.default_rng(0), trials)


def test_the_data_have_the_exact_space_time_covariance():
    keys = {"powers_db": [0, 3], "source_correlation": 0.6, "correlation": 0.8, "correlation_phase_deg": 50}
    x = draw(60_000, sensors=3, snapshots=3, snr_db=5, angles_deg=[-10, 35], **keys)["x"].reshape(-1, 9)
    a = response(half_wave(3), [-10, 35]) * [1, 10**0.15]
    spatial, temporal = (
        a @ [[1, 0.6], [0.6, 1]] @ a.conj().T,
        toeplitz((0.8 * np.exp(1j * np.radians(50))) ** np.arange(3)),
    )
    np.testing.assert_allclose(x.T @ x.conj() / len(x), np.kron(spatial, temporal) + 10**-0.5 * np.eye(9), atol=0.08)


def test_drawn_angles_keep_their_range_and_distance():
    angles = draw(2000, sources=4, angle_range_deg=[-60, 30], min_separation_deg=15)["true_deg"]
    assert (angles.min(), angles.max(), np.diff(angles).min()) == pytest.approx((-60, 30, 15), abs=0.2)


def test_jitter_keeps_a_set_separation():
    angles = draw(500, angles_deg=[10, 50], separation_deg=4, angle_jitter_deg=2)["true_deg"]
    np.testing.assert_allclose(np.diff(angles), 4)
    assert (angles[:, 0].min(), angles[:, 0].max()) == pytest.approx((8, 12), abs=0.1)


@pytest.mark.parametrize(("array", "units"), [("nested", [0, 1, 2, 3, 7, 11]), ("coprime", [0, 3, 4, 6, 8, 9])])
def test_sparse_layouts(array, units):
    assert (2 * Scene(array=array, sensors=6).sensor_positions).tolist() == units


def response_seen(**keys):
    data = draw(3000, angles_deg=[30], snapshots=1, snr_db=200, **keys)
    return data["x"][..., 0] / data["signals"][:, 0]


def test_each_flaw_has_its_stated_size():
    ideal = response(half_wave(8), [30])[:, 0]
    assert np.std(20 * np.log10(np.abs(response_seen(gain_error_db=2)))) == pytest.approx(2, rel=0.03)
    assert np.std(np.angle(response_seen(phase_error_deg=10) / ideal, deg=True)) == pytest.approx(10, rel=0.03)
    assert np.std(np.angle(response_seen(position_error=0.02) / ideal)) == pytest.approx(np.pi * 0.02, rel=0.03)
    taps = 0.3j ** np.arange(8)
    np.testing.assert_allclose(
        response_seen(coupling=0.3, coupling_phase_deg=90)[0], toeplitz(taps, taps) @ ideal, atol=1e-6
    )


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({}, False),
        ({"sources": 1}, True),
        ({"sources": 2, "angle_range_deg": [-60, 60]}, True),
        ({"sources": 2, "angle_range_deg": [-60, 60], "min_separation_deg": 1}, False),
        ({"angles_deg": [0, 4], "angle_jitter_deg": 2}, True),
        ({"angles_deg": [0, 4], "angle_jitter_deg": 2, "separation_deg": 1}, False),
    ],
)
def test_draws_whose_bound_has_no_mean_are_recognised(keys, expected):
    assert Scene(**keys).angles_can_degenerate is expected
