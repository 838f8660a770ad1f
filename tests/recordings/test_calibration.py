"""Receivers with unknown gains and phases give the true angle once a table or a reference recording undoes them."""

from pathlib import Path

import numpy as np
import pytest
import soundfile

from sbl_experiments import InputError, estimate, locate
from tests.recordings.sounds import LINE, RATE, arriving, bursts, towards
from tests.support import gaussian, half_wave, snapshots

GAINS = np.array([1, 0.3, 2, 1.4, 0.8]) * np.exp(1j * np.radians([0, 140, -75, 20, -170]))
X = GAINS[:, None] * snapshots(half_wave(5), [-30, 25], 400, 25)


def reference(angle=0, seed=1):
    return GAINS[:, None] * snapshots(half_wave(5), [angle], 2000, 20, seed)


def table(heading, *columns):
    return "\n".join([heading, *(",".join(f"{value:.5f}" for value in row) for row in zip(*columns, strict=True))])


@pytest.mark.parametrize(
    "content",
    [
        table("gain,phase_deg", abs(GAINS), np.angle(GAINS, deg=True)),
        table("channel,Phase (rad),Gain (dB)", range(5), np.angle(GAINS), 20 * np.log10(abs(GAINS))),
        table("", abs(GAINS), np.angle(GAINS, deg=True)),
        table("# measured on Monday", GAINS),
    ],
)
def test_a_table_of_gains(answer, content):
    np.save("x.npy", X)
    Path("g.csv").write_text(content)
    clean = estimate(X / GAINS[:, None])
    found = answer("x.npy --calibration g.csv")
    assert found["angles_deg"] == pytest.approx(clean.angles_deg, abs=0.01)
    assert found["powers"] == pytest.approx(clean.powers, rel=0.01)
    assert answer("x.npy --calibration g.csv --channels 1-4")["angles_deg"] == pytest.approx([-30, 25], abs=0.3)


def test_a_reference_recording_in_the_command_and_in_python(answer):
    np.save("x.npy", X)
    np.save("splitter.npy", reference().T)
    np.save("source.npy", reference(40))
    for options in ("--calibration splitter.npy", "--calibration source.npy --calibration-angle 40"):
        found = answer(f"x.npy {options}")
        assert found["angles_deg"] == pytest.approx([-30, 25], abs=0.3) and all(found["significant"])
    for calibration in ("source.npy", reference(40)):
        for call in (estimate, locate):
            assert call(X, calibration=calibration, calibration_angle=40).angles_deg == pytest.approx(
                found["angles_deg"]
            )
    assert estimate(np.stack([X, X]), 2, calibration=GAINS).angles_deg[1] == pytest.approx([-30, 25], abs=0.3)


def test_a_file_a_channel_and_a_covariance(answer):
    for name, x in (("x", X), ("r", reference())):
        np.save(f"{name}.npy", x @ x.conj().T / x.shape[1])
        for at, row in enumerate(x):
            (row + 3).astype("c8").tofile(f"{name}{at}.cf32")
    files = " ".join(f"x{at}.cf32 --calibration r{at}.cf32" for at in range(5))
    for arguments in (files, "x.npy --covariance --snapshots 400 --calibration r.npy"):
        assert answer(arguments)["angles_deg"] == pytest.approx([-30, 25], abs=0.3)


def test_a_reference_source_above_a_ring():
    rng, ring = np.random.default_rng(0), 0.4 * np.array([towards(72 * at) for at in range(5)])

    def heard(*direction):
        wave = np.outer(np.exp(2j * np.pi * ring @ towards(*direction)), gaussian(rng, 1000))
        return GAINS[:, None] * (wave + 0.03 * gaussian(rng, 5, 1000))

    found = locate(
        heard(200, 50), positions_m=ring, frequency_hz=343, calibration=heard(70, 30), calibration_angle=(70, 30)
    )
    assert [*found.angles_deg, *found.elevations_deg] == pytest.approx([200, 50], abs=0.3)


@pytest.mark.parametrize(
    ("calibration", "cause"),
    [
        (GAINS[:4], "covers 4 channels"),
        (GAINS * [1, 1, 0, 1, 1], "channel 2"),
        (gaussian(np.random.default_rng(0), 5, 500), "noise or several"),
        (X, "noise or several"),
        (reference() * np.array([[1], [1], [1], [0], [1]]), "channel 3 lacks"),
        (np.column_stack([abs(GAINS), np.angle(GAINS)]), "degrees or radians"),
        (np.column_stack([np.log10(abs(GAINS)), np.angle(GAINS, deg=True)]), "gain_db"),
    ],
)
def test_what_cannot_calibrate_is_refused(calibration, cause):
    with pytest.raises(InputError, match=cause):
        estimate(X, calibration=calibration)


def test_a_column_that_is_not_understood_is_not_passed_over():
    Path("g.csv").write_text(table("gain,shift", abs(GAINS), np.angle(GAINS)))
    with pytest.raises(InputError, match="'shift'"):
        estimate(X, calibration="g.csv")


def test_microphones_with_their_own_delays_and_polarity(answer):
    def record(name, samples):
        late = np.outer(np.fft.rfftfreq(len(samples)), [0, 2.3, -1.5, 4])
        flawed = np.fft.irfft(np.fft.rfft(samples, axis=0) * [1, -0.5, 1.5, 1] * np.exp(-2j * np.pi * late), axis=0)
        soundfile.write(name, flawed + 3e-4 * np.random.default_rng(5).normal(size=flawed.shape), RATE)

    record("talk.wav", arriving(bursts(0), LINE, 130))
    record("reference.wav", arriving(bursts(1), LINE, 70))
    found = answer("talk.wav --spacing-m 0.035 --calibration reference.wav --calibration-angle -20")
    assert found["angles_deg"] == pytest.approx([40], abs=0.3)
    soundfile.write("inverted.wav", arriving(bursts(0), LINE, 130) * [1, -1, 1, 0.5], RATE)
    assert locate("inverted.wav", spacing_m=0.035, calibration=[1, -1, 1, 0.5]).angles_deg == pytest.approx(
        [40], abs=0.3
    )
