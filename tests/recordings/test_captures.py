"""Radio captures and sound files as recorders write them: each gives its known angle, or a message with the cause."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
import sigmf
import soundfile

from sbl_experiments import InputError, locate
from tests.recordings.sounds import LINE, RATE, arriving, bursts
from tests.support import gaussian, half_wave, snapshots

X = 0.2 * snapshots(half_wave(4), [25], 500, 25)
HALF_WAVE_AT_433_MHZ = f"--spacing-m {299_792_458 / 433e6 / 2}"


def is_at(found, *angles, within=0.3):
    return found["angles_deg"] == pytest.approx(angles, abs=within) and all(found["significant"])


def says(found, words):
    return any(words in note for note in found["notes"])


def tone(angle, cycles_a_sample, count=4096):
    response = np.exp(-2j * np.pi * half_wave(4) * np.sin(np.radians(angle)))
    return np.outer(response, np.exp(2j * np.pi * cycles_a_sample * np.arange(count)))


def write_sigmf(name, x, datatype="cf32_le", captures=({"core:frequency": 433e6},), **fields):
    parts = np.ascontiguousarray(x.T).view(float)
    (parts.astype("<f4") if datatype == "cf32_le" else (parts * 2**14).astype(">i2")).tofile(f"{name}.sigmf-data")
    described = {"datatype": datatype, "num_channels": len(x), "sample_rate": 1e6, "version": "1.2.0", **fields}
    content = {
        "global": {f"core:{key}": value for key, value in described.items()},
        "captures": [{"core:sample_start": 10 * at, **capture} for at, capture in enumerate(captures)],
        "annotations": [],
    }
    Path(f"{name}.sigmf-meta").write_text(json.dumps(content))


def test_sigmf_gives_its_rate_and_frequency_in_every_packaging(answer):
    write_sigmf("a", X)
    write_sigmf("b", X, "ci16_be")
    sigmf.fromfile("a.sigmf-meta").archive("packed.sigmf")
    for at in range(4):
        write_sigmf(f"ch{at}", X[at : at + 1])
    members = [f"ch{at}.sigmf-meta" for at in range(4)]
    sigmf.SigMFCollection(members).tofile("all.sigmf-collection")
    both = " ".join(sorted(map(str, Path().glob("ch*"))))
    for files in ("a.sigmf-meta", "a.sigmf-data", "b.sigmf-meta", "packed.sigmf", "all.sigmf-collection", both):
        found = answer(f"{files} {HALF_WAVE_AT_433_MHZ}")
        assert is_at(found, 25) and says(found, "299792458"), files
    assert [window.stop_s for window in locate("a.sigmf-meta", window=250e-6).windows] == [250e-6, 500e-6]


def test_faulty_sigmf_names_its_cause(refusal):
    write_sigmf("hopping", X, captures=[{"core:frequency": 433e6}, {"core:frequency": 434e6}])
    write_sigmf("altered", X, sha512="0" * 128)
    for name in ("cut", "alone", "broken"):
        write_sigmf(name, X)
    os.truncate("cut.sigmf-data", 1000)
    Path("alone.sigmf-data").unlink()
    Path("broken.sigmf-meta").write_text('{"global": ')
    causes = {"hopping": "retuned", "altered": "hash", "cut": "truncated", "alone": "missing", "broken": "damaged"}
    for name, cause in causes.items():
        assert cause in refusal(f"{name}.sigmf-meta")


def test_channels_that_take_turns_in_one_raw_file(answer, refusal):
    X.T.astype("c8").tofile("x.cf32")
    assert "--interleaved" in refusal("x.cf32")
    assert "truncated" in refusal("x.cf32 --interleaved 3")
    assert is_at(answer("x.cf32 --interleaved 4"), 25)
    assert is_at(answer("x.cf32 --interleaved 4 --channels 3-1"), -25)


def test_i_and_q_as_pairs_of_real_channels(answer, refusal):
    parts = np.ascontiguousarray(X.T).view(float)
    soundfile.write("all.wav", parts, 48_000)
    np.savetxt("all.csv", parts, delimiter=",")
    np.save("last.npy", np.stack([X.real, X.imag], axis=-1))
    for at in range(4):
        soundfile.write(f"{at}.wav", parts[:, 2 * at : 2 * at + 2], 48_000)
    assert "--iq-pairs" in refusal("0.wav 1.wav --spacing 0.5")
    for arguments in (
        "all.wav --iq-pairs",
        "all.csv --iq-pairs",
        "last.npy",
        f"0.wav 1.wav 2.wav 3.wav {HALF_WAVE_AT_433_MHZ} --frequency-hz 433e6",
    ):
        found = answer(arguments)
        assert is_at(found, 25) and says(found, "I and Q"), arguments


def test_a_third_axis_holds_more_snapshots(answer, refusal):
    cube = X.reshape(4, 50, 10).transpose(1, 0, 2)
    np.save("cube.npy", cube)
    assert "--sensor-axis 0 or 1 or 2" in refusal("cube.npy")
    flat = locate(X).angles_deg
    assert answer("cube.npy --sensor-axis 1")["angles_deg"] == pytest.approx(flat)
    assert locate(cube, positions_m=half_wave(4), frequency_hz=343).angles_deg == pytest.approx(flat)
    assert locate(X.reshape(4, 25, 20).T).angles_deg == pytest.approx(flat)


def test_a_dc_offset_is_removed_from_a_stream_and_doubted_in_a_matrix(answer):
    x = X + 0.4 * (1 + 1j)
    x.T.astype("c8").tofile("x.cf32")
    np.save("x.npy", x)
    assert is_at(answer("x.cf32 --interleaved 4"), 25)
    assert is_at(answer("x.npy --dc remove"), 25)
    for arguments in ("x.npy", "x.cf32 --interleaved 4 --dc keep"):
        found = answer(f"{arguments} --sources 2")
        assert found["angles_deg"] == pytest.approx([0, 25], abs=0.3)
        assert found["significant"] == [False, True] and says(found, "DC offset")
    np.save("x.npy", X)
    assert not says(answer("x.npy"), "DC offset")


@pytest.mark.parametrize("band", ["-150e3 -50e3", "432.85e6 432.95e6"])
def test_a_band_picks_a_weak_signal_from_beside_a_strong_one(answer, band):
    noise = 0.01 * gaussian(np.random.default_rng(0), 4, 4096)
    write_sigmf("x", 0.1 * tone(25, -0.1003) + 10 * tone(-40, -0.0301) + noise)
    found = answer(f"x.sigmf-meta --spacing 0.5 --band-hz {band}")
    assert is_at(found, 25)
    assert found["powers"] == pytest.approx([0.01], rel=0.05)


def test_a_band_sets_the_wavelength():
    x = tone(50, 0.3) + 0.01 * gaussian(np.random.default_rng(0), 4, 4096)
    found = locate(x, rate_hz=1000, frequency_hz=1200, band_hz=(290, 310), spacing_m=0.5, speed=1500)
    assert found.angles_deg == pytest.approx([50], abs=0.1)
    with pytest.raises(InputError, match="500 Hz to either side"):
        locate(x, rate_hz=1000, band_hz=(400, 600))


def test_sound_in_any_container_or_in_none(answer):
    samples = arriving(bursts(0), LINE, 150)
    for name in ("a.au", "a.caf", "größe_测试.wav"):
        soundfile.write(name, samples, RATE)
    soundfile.write("a.pcm", samples, RATE, "PCM_24", "LITTLE", "RAW")
    np.save("a.npy", samples)
    raw = "a.pcm --pcm-type s24 --interleaved 4"
    for files in ("a.au", "a.caf", "größe_测试.wav", f"{raw} --rate-hz {RATE}", f"a.npy --rate-hz {RATE}"):
        found = answer(f"{files} --spacing-m 0.035")
        assert is_at(found, 60) and says(found, "343"), files


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.rf64", "a.w64", "a.aiff", "a.au", "a.ogg"])
def test_sound_that_was_cut_short_is_refused(refusal, name):
    soundfile.write(name, np.random.default_rng(0).normal(size=(RATE, 4)) / 10, RATE)
    os.truncate(name, Path(name).stat().st_size * 2 // 3)
    assert "truncated" in refusal(f"{name} --spacing-m 0.035")


def test_sound_that_was_written_to_a_pipe(answer, refusal):
    for name in ("a.wav", "a.flac"):
        soundfile.write(name, arriving(bursts(0), LINE, 150), RATE)
    for name, place, unknown in (("a.wav", 4, b"\xff" * 4), ("a.wav", 40, b"\xff" * 4), ("a.flac", 22, bytes(4))):
        with Path(name).open("r+b") as file:
            file.seek(place)
            file.write(unknown)
    assert is_at(answer("a.wav --spacing-m 0.035"), 60)
    assert "pipe" in refusal("a.flac --spacing-m 0.035")


def test_other_programs_habits(answer, refusal):
    Path("x.mat").write_text("# Created by Octave 9.2.0\n# name: x\n# type: complex matrix\n")
    assert "save -v7" in refusal("x.mat")
    Path("x.docx").write_bytes(b"PK" * 100)
    assert "no known format" in refusal("x.docx")
