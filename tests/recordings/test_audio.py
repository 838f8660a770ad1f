"""Audio: files, free fields with known answers, a simulated room, and measured recordings."""

from pathlib import Path

import numpy as np
import pytest
import soundfile

from tests.recordings.sounds import LINE, RATE, arriving, bursts

SQUARE = 0.025 * np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]])
ON_LINE = "--spacing-m 0.035"


def write(name, samples, noise=1e-3, **options):
    soundfile.write(name, samples + noise * np.random.default_rng(9).normal(size=samples.shape), RATE, **options)


def test_every_kind_of_audio_file_gives_the_same_angle(answer):
    samples = arriving(bursts(0), LINE, 150)
    write("a.wav", samples)
    write("a.flac", samples, subtype="PCM_24")
    write("tiny.wav", 1e-9 * samples, 1e-12, subtype="FLOAT")
    write("six.wav", np.column_stack([bursts(1), samples, 0 * bursts(1)]))
    for at in range(4):
        write(f"{3 - at}.flac", samples[:, at], noise=0)
    for files in ("a.wav", "a.flac", "tiny.wav", "six.wav --channels 1,2,3,4", "3.flac 2.flac 1.flac 0.flac"):
        assert answer(f"{files} {ON_LINE}")["angles_deg"] == [pytest.approx(60, abs=0.15)], files


@pytest.mark.parametrize("name", ["a.wav", "a.flac"])
def test_truncated_audio_is_refused(refusal, name):
    write(name, arriving(bursts(0), LINE, 150))
    Path(name).write_bytes(Path(name).read_bytes()[:30_000])
    assert "truncated" in refusal(f"{name} {ON_LINE}")


def test_bad_audio_names_its_cause(refusal):
    samples = arriving(bursts(0), LINE, 150)
    write("a.wav", samples)
    write("mono.wav", samples[:, 0])
    write("short.wav", samples[:50])
    write("silent.wav", 0 * samples, noise=0)
    soundfile.write("slow.wav", samples[:, 0], 8000)
    samples[123, 2] = np.nan
    write("nan.wav", samples, subtype="FLOAT")
    np.savetxt("three.csv", LINE[:3])
    for arguments, cause in {
        "a.wav": "metres",
        "a.wav --positions-m three.csv": "has 4 channels, but three.csv lists 3 sensors",
        f"a.wav {ON_LINE} --band-hz 100 9000": "ends at 8000",
        f"a.wav {ON_LINE} --frequency-hz 9000": "half the sample rate",
        f"a.wav {ON_LINE} --method music": "--frequency-hz",
        f"a.wav {ON_LINE} --window 0.001": "0.008 or more",
        f"a.wav three.csv {ON_LINE}": "different kinds",
        f"mono.wav {ON_LINE}": "has 1 channel,",
        f"mono.wav slow.wav {ON_LINE}": "sample rate",
        f"short.wav {ON_LINE}": "50 samples",
        f"silent.wav {ON_LINE}": "silent",
        f"nan.wav {ON_LINE}": "channel 2, sample 123",
    }.items():
        assert cause in refusal(arguments)


@pytest.mark.parametrize("options", ["", "--frequency-hz 1234", "--frequency-hz 1234 --method esprit"])
def test_a_tone_is_found_whole_or_at_its_frequency(answer, options):
    write("a.wav", arriving(0.2 * np.sin(2 * np.pi * 1234 * np.arange(RATE) / RATE), LINE, 50), noise=0.01)
    found = answer(f"a.wav {ON_LINE} --sources 1 {options}")
    assert found["angles_deg"] == [pytest.approx(-40, abs=0.3)]
    assert found["powers"] == [pytest.approx(0.02, rel=0.1)]


def test_windows_follow_a_talker(answer):
    write("a.wav", np.vstack([arriving(bursts(seed), LINE, 40 + 30 * seed) for seed in range(4)]))
    found = answer(f"a.wav {ON_LINE} --window 1 --sources 1 --plot track.svg")
    np.testing.assert_allclose([window["angles_deg"][0] for window in found["windows"]], [-50, -20, 10, 40], atol=0.3)
    assert found["written"] == ["track.svg", "track-bearings.csv"]
