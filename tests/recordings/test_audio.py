"""Audio: files, free fields with known answers, a simulated room, and measured recordings."""

import re
from pathlib import Path

import numpy as np
import pytest
import soundfile

from sbl_experiments.doa.audio.cells import CellPicker
from sbl_experiments.doa.audio.field import Field
from tests.support import SHARED, gaussian, needs_shared

RATE = 16_000
LINE = np.outer(0.035 * np.arange(4), [1, 0])
SQUARE = 0.025 * np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]])
ON_LINE = "--spacing-m 0.035"


def bursts(seed, seconds=1.0):
    """Noise in syllables."""
    rng = np.random.default_rng(seed)
    gate = np.repeat(rng.random(int(seconds * 20)) < 0.4, RATE // 20)
    return 0.05 * gate * rng.normal(size=len(gate))


def arriving(signal, places, azimuth, elevation=0):
    """Samples x microphones, of a plane wave."""
    towards = np.cos(np.radians(elevation)) * np.array([np.cos(np.radians(azimuth)), np.sin(np.radians(azimuth))])
    early = np.outer(np.fft.rfftfreq(len(signal), 1 / RATE), places @ towards / 343)
    return np.fft.irfft(np.fft.rfft(signal)[:, None] * np.exp(2j * np.pi * early), axis=0)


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


def test_talkers_around_and_above_a_plane_are_counted(answer):
    np.savetxt("p.csv", SQUARE)
    talkers = [(20, 10), (130, 55), (280, 30)]
    write("a.wav", sum(arriving(bursts(seed, 4), SQUARE, *talker) for seed, talker in enumerate(talkers)))
    found = answer("a.wav --positions-m p.csv")
    np.testing.assert_allclose(found["angles_deg"], [20, 130, 280], atol=1)
    np.testing.assert_allclose(found["elevations_deg"][1:], [55, 30], atol=3)
    assert answer("a.wav --positions-m p.csv --sources 2 --sector 270 30")["angles_deg"] == pytest.approx(
        [20, 280], abs=1
    )


def test_one_talker_has_its_power_and_no_company(answer):
    write("a.wav", arriving(bursts(0), LINE, 70))
    found = answer(f"a.wav {ON_LINE} --sources 3")
    assert sum(found["significant"]) == 1
    assert sum(found["powers"]) == pytest.approx(np.mean(bursts(0) ** 2) * 7100 / 8000, rel=0.1)


def test_white_noise_neither_counts_nor_pulls(answer):
    write("noise.wav", np.zeros((RATE, 4)))
    assert answer(f"noise.wav {ON_LINE}")["angles_deg"] == []
    write("a.wav", arriving(0.05 * np.random.default_rng(0).normal(size=2 * RATE), LINE, 140), noise=0.05)
    found = answer(f"a.wav {ON_LINE}")
    assert abs(found["angles_deg"][0] - 50) < 3 * found["std_deg"][0] < 1.5


def test_a_steady_source_under_a_louder_one_is_found_when_asked_for(answer):
    loud, quiet = np.random.default_rng(0).normal(size=(2, RATE))
    write("a.wav", arriving(0.1 * loud, LINE, 70) + arriving(0.03 * quiet, LINE, 125))
    assert answer(f"a.wav {ON_LINE} --sources 2")["angles_deg"] == pytest.approx([-20, 35], abs=1)


def test_a_dead_microphone_is_left_out(answer):
    write("a.wav", arriving(bursts(0), LINE, 120) * [1, 0, 1, 1], noise=0)
    found = answer(f"a.wav {ON_LINE}")
    assert found["angles_deg"] == [pytest.approx(30, abs=0.2)]
    assert "Channel 1 is silent" in " ".join(found["notes"])


@pytest.mark.parametrize("options", ["", "--frequency-hz 1234", "--frequency-hz 1234 --method esprit"])
def test_a_tone_is_narrowband(answer, options):
    write("a.wav", arriving(0.2 * np.sin(2 * np.pi * 1234 * np.arange(RATE) / RATE), LINE, 50), noise=0.01)
    found = answer(f"a.wav {ON_LINE} --sources 1 {options}")
    assert found["angles_deg"] == [pytest.approx(-40, abs=0.3)]
    assert found["powers"] == [pytest.approx(0.02, rel=0.1)]


def test_a_narrow_band_on_a_wide_array_has_aliases(answer):
    write("a.wav", arriving(bursts(0, 2), np.outer(0.1 * np.arange(4), [1, 0]), 110))
    found = answer("a.wav --spacing-m 0.1 --band-hz 3380 3480 --sources 1 --sector 0 90")
    np.testing.assert_allclose([*found["angles_deg"], *found["aliases_deg"][0]], [20, -41.15], atol=1)


@pytest.mark.parametrize("method", ["srp-phat", "norm-music", "sbl"])
def test_other_wideband_methods_on_a_line_and_a_plane(answer, method):
    np.savetxt("p.csv", SQUARE)
    write("line.wav", arriving(bursts(0), LINE, 120))
    write("plane.wav", arriving(bursts(0), SQUARE, 250, 35))
    for arguments, truth in ((f"line.wav {ON_LINE}", 30), ("plane.wav --positions-m p.csv", 250)):
        assert answer(f"{arguments} --method {method} --band-hz 1000 3000")["angles_deg"] == [
            pytest.approx(truth, abs=2.6)
        ]


def test_windows_follow_a_talker(answer):
    write("a.wav", np.vstack([arriving(bursts(seed), LINE, 40 + 30 * seed) for seed in range(4)]))
    found = answer(f"a.wav {ON_LINE} --window 1 --sources 1 --plot track.svg")
    np.testing.assert_allclose([window["angles_deg"][0] for window in found["windows"]], [-50, -20, 10, 40], atol=0.3)
    assert found["written"] == ["track.svg", "track-bearings.csv"]


def test_a_diffuse_field_favours_no_direction():
    rng, positions, wavenumber = np.random.default_rng(0), LINE[:, :1], 3000 / 343
    # Waves from all over a sphere have uniform direction cosines.
    waves = np.exp(-2j * np.pi * wavenumber * np.outer(np.linspace(-1, 1, 100), positions))
    x = gaussian(rng, 20_000, 100) @ waves / 10 + 0.06**0.5 * gaussian(rng, 20_000, 4)
    field = Field(x, np.zeros(len(x), int), positions, np.array([wavenumber]))
    np.testing.assert_allclose(field.agreement(np.linspace(-1, 1, 7)[:, None]).mean(axis=0), 1 / 4, atol=0.01)


def test_a_long_recording_keeps_a_fixed_number_of_cells_and_each_part_its_share():
    rng, picker = np.random.default_rng(0), CellPicker(np.ones(4))
    for rise, marker in [(30, 1), (6, -1)] * 10:
        picker.add(np.tile([1.0] * 7 + [rise], (4, 2, 200)) * [[1], [marker]] * np.exp(6j * rng.random(1600)))
    cells = picker.cells()
    quiet = (cells.x[..., 1] / cells.x[..., 0]).real < 0
    weight = [np.log(rise**2 / (1 + (rise**2 - 1) * 0.4 * 0.6**7 / (1 - 0.6**8))) ** 2 for rise in (30, 6)]
    assert len(cells.x) == 400
    assert cells.weights[quiet].sum() / cells.weights.sum() == pytest.approx(weight[1] / sum(weight), abs=0.03)


def test_reverberation_does_not_pull_a_talker_from_endfire(answer):
    import pyroomacoustics as pra

    errors = []
    for seed, angle in enumerate([-70, 65, 72]):
        room = pra.ShoeBox([6.1, 4.7, 2.9], fs=RATE, materials=pra.Material(0.2), max_order=14)
        centre, turn = np.array([2.9, 1.6 + 0.3 * seed, 1.2]), np.radians(angle + 90)
        room.add_microphone_array((centre + np.pad(LINE - LINE.mean(axis=0), ((0, 0), (0, 1)))).T)
        room.add_source(centre + 2 * np.array([np.cos(turn), np.sin(turn), 0]), bursts(seed, 1.5))
        room.simulate()
        write("a.wav", room.mic_array.signals.T[RATE // 2 : 3 * RATE // 2])
        found = [answer(f"a.wav {ON_LINE} --sources 1 --method {name}") for name in ("onset", "srp-phat")]
        errors.append([abs(one["angles_deg"][0] - angle) for one in found])
    onset, plain = np.mean(errors, axis=0)
    assert onset < min(2, plain / 2)


@needs_shared
@pytest.mark.parametrize(("source", "truths"), [(7, [0.48, 22.20, 38.94]), (8, [-20.06, 1.62, 22.87])])
def test_measured_impulse_responses(answer, source, truths):
    Path("a.wav").symlink_to(SHARED / f"recordings/line32/rir_source_{source}.wav")
    for first, truth in zip((0, 12, 24), truths, strict=True):
        found = answer(f"a.wav --spacing-m 0.03 --channels {first}-{first + 7} --sources 1")
        assert found["angles_deg"] == [pytest.approx(truth, abs=2)]


@needs_shared
def test_measured_talkers(answer):
    Path("square4").symlink_to(SHARED / "recordings/square4")
    paths = sorted(Path("square4").glob("*.wav"))
    assert len(paths) == 6
    for path in paths:
        truths = [float(azimuth) for azimuth in re.findall(r"a(\d+)e\d\d_", path.name)]
        for count in ("", f"--sources {len(truths)}"):
            assert answer(f"{path} --positions-m square4/positions.csv {count}")["angles_deg"] == pytest.approx(
                truths, abs=3
            )
