"""What is reported for narrowband data, on lines and planes."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from sbl_experiments import InputError, estimate, locate
from tests.recordings.sounds import towards
from tests.support import gaussian, half_wave, sblx, snapshots

RING = 0.6 * np.array([[np.cos(turn), np.sin(turn)] for turn in np.arange(7) * 2 * np.pi / 7])
PLACED = "x.npy --positions-m p.csv --frequency-hz 1000 --speed 1000"


def heard(places, azimuths, elevations, count=100, snr_db=20, seed=0):
    """A sensor that lies towards a source hears it early."""
    rng, azimuths = np.random.default_rng(seed), np.radians(azimuths)
    towards = np.array([np.cos(azimuths), np.sin(azimuths)]) * np.cos(np.radians(elevations))
    signal = np.exp(2j * np.pi * places @ towards) @ gaussian(rng, len(azimuths), count)
    return signal + 10 ** (-snr_db / 20) * gaussian(rng, len(places), count)


def place(places, *scene, scale=1, **options):
    np.savetxt("p.csv", places, delimiter=",")
    np.save("x.npy", scale * heard(places, *scene, **options))


@pytest.mark.parametrize("method", ["sbl-gridless", "sbl", "music", "beamformer"])
def test_a_plane_reports_azimuths_over_the_full_circle(answer, method):
    place(RING + 10, [100.3, 359.2], [0, 50])
    found = answer(f"{PLACED} --method {method}")
    errors = (np.subtract.outer(found["angles_deg"], [100.3, 359.2]) + 180) % 360 - 180
    assert np.abs(errors).min(axis=0).max() < {"sbl-gridless": 0.5, "beamformer": 6}.get(method, 1.5)
    assert found["significant"] == [True, True]
    assert all(0 <= angle < 360 for angle in found["angles_deg"])


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_a_source_above_the_plane_in_any_unit(answer, scale):
    place(RING, [224], [60], scale=scale, count=400)
    found = answer(f"{PLACED} --sources 3")
    strongest = np.argmax(found["powers"])
    assert found["significant"] == [at == strongest for at in range(3)]
    assert found["angles_deg"][strongest] == pytest.approx(224, abs=0.4)
    assert found["elevations_deg"][strongest] == pytest.approx(60, abs=0.4)
    assert found["powers"][strongest] == pytest.approx(scale**2, rel=0.15)


def test_planar_standard_deviations_match_the_scatter():
    scores = []
    for seed in range(40):
        x = heard(RING, [70], [40], count=20, snr_db=5, seed=seed)
        found = estimate(x, 1, positions=RING)
        scores.append((found.angles_deg[0] - 70) / found.std_deg[0])
    assert 0.7 < np.sqrt(np.mean(np.square(scores))) < 1.35


def test_noiseless_data_and_one_snapshot_on_a_plane(answer):
    place(RING, [30, 200], [10, 30], snr_db=300)
    np.testing.assert_allclose(answer(PLACED)["angles_deg"], [30, 200], atol=0.01)
    place(RING, [30], [10], snr_db=40, count=1)
    np.testing.assert_allclose(answer(f"{PLACED} --sources 1")["angles_deg"], [30], atol=1)


def test_a_dead_channel_is_named(answer):
    np.save("x.npy", snapshots(half_wave(6), [10], 50, 20) * (np.arange(6) != 4)[:, None])
    assert any("Channel 4 hears nothing" in note for note in answer("x.npy --sources 1")["notes"])


def test_a_line_only_method_says_so_on_a_plane(refusal):
    place(RING, [30], [0])
    assert "needs a uniform line" in refusal(f"{PLACED} --method esprit")


def test_noise_alone_has_no_source(answer, printed):
    for places in (RING, np.outer(half_wave(7), [1, 0])):
        place(places, [], [])
        assert answer(PLACED)["angles_deg"] == []
        assert "No source (counted)" in printed(f"{PLACED} --plot none.png")


def test_a_line_along_x_reports_from_broadside_and_any_other_in_azimuth(answer):
    place(np.outer(half_wave(5), [1, 0]) + [0, 3], [120], [0])
    np.testing.assert_allclose(answer(PLACED)["angles_deg"], [30], atol=0.3)
    place(np.outer(half_wave(5), [0.6, 0.8]), [10], [0])
    found = answer(PLACED)
    np.testing.assert_allclose([*found["angles_deg"], *found["aliases_deg"][0]], [96.26, 10], atol=0.3)
    np.testing.assert_allclose(answer(f"{PLACED} --sector 300 50")["angles_deg"], [10], atol=0.3)


def test_aliases_are_named_and_a_sector_chooses_among_them(answer, printed):
    np.save("x.npy", snapshots(np.arange(6), [20], 100, 20))
    assert "aliases" in printed("x.npy --spacing 1")
    for sector, angle, alias in (("0 90", 20, -41.15), ("-90 0", -41.15, 20)):
        found = answer(f"x.npy --spacing 1 --sources 1 --sector {sector}")
        np.testing.assert_allclose([*found["angles_deg"], *found["aliases_deg"][0]], [angle, alias], atol=0.2)
    place(np.array([[x, y] for x in (0, 1, 2) for y in (0, 0.5)]), [0], [np.degrees(np.arccos(0.6))])
    found = answer(f"{PLACED} --sources 1")
    np.testing.assert_allclose(
        np.sort(np.cos(np.radians([*found["angles_deg"], *found["aliases_deg"][0]]))), [-1, 1], atol=1e-3
    )


@pytest.mark.parametrize("method", ["sbl-gridless", "root-music"])
def test_a_strong_source_outside_the_sector_does_not_hide_a_weak_one(answer, method):
    np.save("x.npy", 10 * snapshots(half_wave(8), [-5], 200, 40) + snapshots(half_wave(8), [40], 200, 40, seed=1))
    found = answer(f"x.npy --sources 1 --sector 0 60 --method {method} --plot s.png")
    np.testing.assert_allclose(found["angles_deg"], [40], atol=0.2)
    assert any("left out: -5.0" in note for note in found["notes"])


def test_windows_follow_a_source_and_skip_silence(answer):
    parts = [snapshots(half_wave(6), [angle], 100, 20, seed) for seed, angle in enumerate([-30, 0, 30])]
    np.save("x.npy", np.hstack([*parts, np.zeros((6, 120))]))
    found = answer("x.npy --window 0.1 --rate-hz 1000")
    table = pd.read_csv("x-bearings.csv")
    np.testing.assert_allclose(table["angle_deg"], [-30, 0, 30, np.nan], atol=0.3)
    np.testing.assert_allclose(table["stop_s"], [0.1, 0.2, 0.3, 0.42])
    assert [len(window["angles_deg"]) for window in found["windows"]] == [1, 1, 1, 0]
    assert Path("x-bearings.png").read_bytes().startswith(b"\x89PNG")


def test_outputs_never_overwrite_inputs(refusal):
    place(RING, [30], [0])
    before = Path("p.csv").read_bytes()
    Path("link.png").symlink_to("x.npy")
    assert "overwritten" in refusal(f"{PLACED} --window 1 --rate-hz 10 --table ./p.csv")
    assert "overwritten" in refusal(f"{PLACED} --plot link.png")
    assert Path("p.csv").read_bytes() == before


def test_the_real_command_prints_json_or_exits_with_2(tmp_path):
    np.save("x.npy", np.array([1, -1j, -1, 1j]))
    good = sblx("estimate", "x.npy", "--sources", 1, "--json", cwd=tmp_path)
    assert json.loads(good.stdout)["angles_deg"] == [pytest.approx(30, abs=1e-3)]
    bad = sblx("estimate", "y.npy", "--json", cwd=tmp_path)
    assert (bad.returncode, bad.stdout, bad.stderr) == (2, "", "error: y.npy: no such file\n")


def test_a_solid_array_tells_above_from_below_and_a_tilted_plane_names_its_mirror_image(answer):
    def record(places):
        rng = np.random.default_rng(0)
        np.savetxt("p.csv", places, delimiter=",")
        wave = np.outer(np.exp(2j * np.pi * places @ towards(50, -20)), gaussian(rng, 200))
        np.save("x.npy", wave + 0.05 * gaussian(rng, len(places), 200))

    record(0.15 * np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]]))
    found = answer(f"{PLACED} --plot sky.png")
    np.testing.assert_allclose([*found["angles_deg"], *found["elevations_deg"]], [50, -20], atol=0.5)
    assert found["aliases_deg"] == [[]]
    record(np.insert(RING, 1, 0, axis=1))
    found = answer(f"{PLACED} --sector 180 360")
    np.testing.assert_allclose([*found["angles_deg"], *found["elevations_deg"]], [310, -20], atol=0.5)
    np.testing.assert_allclose(found["alias_points"], [[[50, -20]]], atol=0.5)


def test_a_near_source_has_its_range_in_metres(answer):
    rng, places, wavelength = np.random.default_rng(0), np.outer(0.05 * np.arange(12), [1, 0, 0]), 0.1
    paths = np.linalg.norm(0.9 * towards(110) - places, axis=1)
    np.save(
        "x.npy", np.outer(np.exp(-2j * np.pi * paths / wavelength), gaussian(rng, 200)) + 0.05 * gaussian(rng, 12, 200)
    )
    found = answer("x.npy --spacing-m 0.05 --frequency-hz 3430 --near-field --window 1 --rate-hz 100")
    assert (found["angles_deg"], found["ranges"]) == (pytest.approx([20], abs=0.2), pytest.approx([0.9], rel=0.02))
    np.testing.assert_allclose(pd.read_csv("x-bearings.csv")["range"], [0.9, 0.9], rtol=0.03)


@pytest.mark.parametrize("method", [None, "music"])
def test_the_command_locate_and_estimate_agree(answer, method):
    place(RING, [100, 230], [10, 50])
    x, chosen = np.load("x.npy"), {"method": method} if method else {}
    printed = answer(PLACED + (f" --method {method}" if method else ""))
    for found in (
        locate("x.npy", positions_m="p.csv", frequency_hz=1000, speed=1000, **chosen),
        locate(x.T, positions_m=RING, frequency_hz=1000, speed=1000, **chosen),
        estimate(x, positions=RING, **chosen),
    ):
        for key in ("angles_deg", "elevations_deg", "std_deg", "powers", "significant"):
            np.testing.assert_allclose(getattr(found, key), printed[key], rtol=1e-6)


@pytest.mark.parametrize(
    ("recording", "options", "cause"),
    [
        (np.ones((4, 4), complex), {}, "`sensor_axis`"),
        (np.ones((4, 99)), {}, "`rate_hz`"),
        (np.ones((4, 99)), {"rate_hz": 8000}, "`spacing_m`"),
        (np.ones((4, 99), complex), {"spasing": 1}, "did you mean 'spacing'"),
        (np.ones((4, 99), complex), {"positions_m": np.ones((4, 5))}, "N x 3"),
        (np.ma.masked_equal(np.eye(4, 99, dtype=complex), 1), {}, "masked"),
        ([[1j, 2], [3]], {}, "rectangular"),
    ],
)
def test_python_names_arguments_and_not_flags(recording, options, cause):
    with pytest.raises(InputError, match=cause) as caught:
        locate(recording, **options)
    assert "--" not in str(caught.value)
