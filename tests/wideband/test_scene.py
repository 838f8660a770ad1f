"""The simulated signals, the scenario's keys and the bounds."""

import numpy as np
import pytest

from sbl_experiments import InputError, crb
from sbl_experiments.experiments.tasks.wideband import WidebandTask
from sbl_experiments.model import waveforms
from sbl_experiments.model.scene import Scene
from sbl_experiments.model.wideband_scene import WidebandScene
from tests.support import half_wave, response

every_waveform = pytest.mark.parametrize("waveform", ["chirp", "noise", "gaussian"])


def draw(trials=20, **keys):
    return WidebandScene.parse(keys).draw(np.random.default_rng(0), trials)


def power(x, axis=None):
    return np.mean(np.abs(x) ** 2, axis=axis)


@every_waveform
def test_the_snr_holds_within_the_band(waveform):
    assert power(draw(waveform=waveform, angles_deg=10, snr_db=300)["x"]) == pytest.approx(1, rel=0.07)
    assert power(draw(waveform=waveform, angles_deg=10, powers_db=-200, snr_db=10)["x"]) == pytest.approx(0.1, rel=0.04)


@every_waveform
def test_each_bin_has_the_steering_vector_of_its_frequency(waveform):
    x = draw(waveform=waveform, angles_deg=40, snr_db=300)["x"]
    for j, frequency in enumerate(WidebandScene().frequencies_hz):
        a = response(half_wave(8) * frequency / 1200, [40])[:, 0]
        assert power(a.conj() @ x[:, j] / 8) > 0.99 * power(x[:, j])


def test_a_chirp_occupies_a_bin_only_part_of_the_time():
    heard = waveforms.chirps(np.random.default_rng(0), np.zeros((1, 1, 1)), np.ones(1), (0.1, 0.2), [4000], 8000)[0, 0]
    pitch = np.abs(np.fft.rfft(heard.reshape(-1, 200) * np.hanning(200), 4000)).argmax(axis=1) / 4000
    assert np.median(np.diff(pitch)) == pytest.approx(0.1 * 200 / 4000, rel=0.06)
    assert (pitch.min(), pitch.max()) == pytest.approx((0.1, 0.2), abs=0.007)
    assert np.abs(np.diff(heard)).max() <= 2 * np.sqrt(2) * np.sin(0.2 * np.pi), "the phase jumps"


@pytest.mark.parametrize("waveform", ["chirp", "noise"])
def test_a_delay_of_whole_samples_is_a_shift(waveform):
    common = np.random.default_rng(0), np.array([[[0.0], [7.0]]]), np.ones(1), (0.1, 0.15)
    heard = waveforms.chirps(*common, [90], 300) if waveform == "chirp" else waveforms.band_noise(*common, 0, 300)
    np.testing.assert_allclose(heard[0, 1, 7:], heard[0, 0, :-7], atol=1e-10)


@pytest.mark.parametrize(("waveform", "correlation"), [("chirp", 0), ("noise", 0), ("noise", 0.8), ("gaussian", 0.8)])
def test_the_sources_are_as_correlated_as_asked(waveform, correlation):
    angles, keys = [-40, 0, 35], {"waveform": waveform, "source_correlation": correlation, "snr_db": 300}
    x = draw(2, angles_deg=angles, snapshots=200, **keys)["x"][:, 12]
    signals = np.linalg.pinv(response(half_wave(8) * 1000 / 1200, angles)) @ x
    for trial in signals:
        assert np.abs(np.corrcoef(trial))[np.triu_indices(3, 1)] == pytest.approx([correlation] * 3, abs=0.2)


CHANGES = {
    "sensors": 6,
    "spacing": 0.4,
    "array": "nested",
    "positions": [0, 0.4, 1, 1.7, 2, 2.5, 3, 4],
    "snapshots": 5,
    "snr_db": 10,
    "angles_deg": [0, 20, 40],
    "sources": 3,
    "angle_range_deg": [-30, 30],
    "min_separation_deg": 20,
    "separation_deg": 9,
    "angle_jitter_deg": 1,
    "powers_db": -3,
    "source_correlation": 0.5,
    "correlation": 0.5,
    "correlation_phase_deg": 40,
    "gain_error_db": 1,
    "phase_error_deg": 5,
    "position_error": 0.02,
    "coupling": 0.2,
    "coupling_phase_deg": 30,
    "ranges": 20,
    "min_sources": 0,
    "signal": "qpsk",
    "coherent_groups": 2,
    "noise": "student-t",
    "noise_shape": 5,
    "impulses": "independent",
    "noise_powers_db": 3,
    "noise_spread_db": 2,
    "noise_correlation": 0.5,
    "dead_sensors": 1,
    "bits": 2,
}
ENABLERS = {
    "angle_range_deg": "sources",
    "min_separation_deg": "sources",
    "correlation_phase_deg": "correlation",
    "coupling_phase_deg": "coupling",
    "noise_shape": "noise",
    "impulses": "noise",
}


@every_waveform
def test_each_narrowband_key_changes_the_data_or_is_refused(waveform):
    tested_apart = {"shape", "elevations_deg", "elevation_range_deg", "function"}
    assert {*CHANGES, *tested_apart, "grid_step_deg"} == set(Scene.model_fields)
    in_time = {"correlation", "min_sources", "signal", "coherent_groups"}
    refused = {"chirp": {*in_time, "source_correlation"}, "noise": in_time, "gaussian": {"bits"}}[waveform]
    for key, value in CHANGES.items():
        base = {"waveform": waveform} | ({ENABLERS[key]: CHANGES[ENABLERS[key]]} if key in ENABLERS else {})
        if named := refused & {key, *base}:
            with pytest.raises(InputError, match=f"^{named.pop()}: .*waveform"):
                draw(1, **base, **{key: value})
        else:
            assert not np.array_equal(draw(3, **base)["x"], draw(3, **base, **{key: value})["x"]), key


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"band_hz": [1200, 800]}, "band_hz: .*low < high"),
        ({"band_hz": [800, 4000]}, "band_hz: .*sample_rate_hz must be over 8000"),
        ({"band_hz": [801, 805]}, "band_hz: .*raise frame_length"),
        ({"band_hz": [999, 1001], "waveform": "noise"}, "band_hz: .*one bin wide"),
        ({"spacing": 20}, "frame_length: .*cross this array"),
        ({"angles_deg": 120}, "angles_deg: .*broadside"),
    ],
)
def test_an_impossible_scenario_is_refused_by_key(keys, message):
    with pytest.raises(InputError, match=message):
        WidebandScene.parse(keys)


def test_the_bound_adds_the_information_of_the_bins():
    task, scenario = WidebandTask(), WidebandScene.parse({"waveform": "gaussian", "angles_deg": 25})
    data = task.simulate(scenario, 0, 0, 2)
    bounds, places = task.reference(scenario, data), [half_wave(8) * f / 1200 for f in scenario.frequencies_hz]
    assert bounds["crb_deg2"][0] == pytest.approx(1 / sum(crb(p, 25, 1, 0.01, 4)[0] ** -2 for p in places))
    drawn = zip(places, power(data["signals"][1], axis=(1, 2)), strict=True)
    information = sum(crb(p, 25, strength, 0.01, 4, "deterministic")[0] ** -2 for p, strength in drawn)
    assert bounds["conditional_crb_deg2"][1] == pytest.approx(1 / information)


def test_signals_in_time_get_no_bound():
    task, scenario = WidebandTask(), WidebandScene()
    bounds = task.reference(scenario, scenario.draw(np.random.default_rng(0), 2))
    assert np.isnan([bounds["crb_deg2"], bounds["conditional_crb_deg2"]]).all()


def test_a_shared_waveform_has_one_amplitude_for_all_bins_at_the_first_sensor():
    x = WidebandScene(waveform="shared", snr_db=200).draw(np.random.default_rng(0), 2)["x"]
    np.testing.assert_allclose(x[:, :, 0], np.broadcast_to(x[:, :1, 0], x[:, :, 0].shape), atol=1e-8)
    assert np.abs(x[:, 0, -1] - x[:, -1, -1]).min() > 1e-3
