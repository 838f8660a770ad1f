"""Talkers, tones and noises in the open."""

import numpy as np
import pytest
from scipy.signal import chirp

from tests.audio.scenes import LINE, RATE, RING, SQUARE, TIMES, arriving, found_in, hiss, hum, says, talk

SOUNDS = {
    "tone": hum(1234),
    "hum": hum(97, 14),
    "held note with vibrato": hum(350, 10, 0.01),
    "engine": hum(55, 30) + 0.2 * hiss(0, 50, 3000),
    "fan": hiss(0, 200, 2500),
    "beeps": hum(2050) * (TIMES % 0.25 < 0.1),
    "sweep": 0.1 * chirp(TIMES, 600, 1, 1900),
    "tone below the noise": 0.004 * hum(3100),
}


@pytest.mark.parametrize("name", SOUNDS)
def test_a_steady_or_tonal_sound_is_one_source(name):
    found = found_in(arriving(SOUNDS[name], LINE, 135), LINE)
    assert found.significant.tolist() == [True]
    assert abs(found.angles_deg[0] - 45) < min(2, 2 * found.std_deg[0])


def test_two_tones_are_two_sources_with_their_powers():
    found = found_in(arriving(hum(1100), LINE, 120) + arriving(0.5 * hum(2400), LINE, 45), LINE)
    np.testing.assert_allclose(found.angles_deg, [-45, 30], atol=0.2)
    np.testing.assert_allclose(found.powers, [0.00125, 0.005], rtol=0.05)


def test_other_methods_get_a_tones_bin_alone():
    x = arriving(hum(1010), LINE, 120) + arriving(0.02 * hiss(0, 500, 4000), LINE, 40)
    assert found_in(x, LINE, method="srp-phat").angles_deg == [pytest.approx(30, abs=0.6)]


def test_asking_for_more_sources_than_tones_gives_no_more_significant_ones():
    found = found_in(arriving(hum(1100), LINE, 120), LINE, 3, noise=0)
    assert len(found.angles_deg) == 3
    assert found.angles_deg[found.significant] == [pytest.approx(30, abs=0.2)]


def test_talkers_around_and_above_a_plane_are_counted():
    talkers = [(20, 10), (130, 55), (280, 30)]
    x = sum(arriving(talk(seed, 3), SQUARE, *talker) for seed, talker in enumerate(talkers))
    found = found_in(x, SQUARE)
    np.testing.assert_allclose(found.angles_deg, [20, 130, 280], atol=1)
    np.testing.assert_allclose(found.elevations_deg[1:], [55, 30], atol=3)
    np.testing.assert_allclose(found_in(x, SQUARE, 2, sector=(270, 30)).angles_deg, [20, 280], atol=1)


def test_one_talker_has_its_power_and_no_company():
    found = found_in(arriving(talk(0), LINE, 70), LINE, 3)
    assert found.significant.sum() == 1
    assert found.powers.sum() == pytest.approx(np.mean(talk(0) ** 2) * 7100 / 8000, rel=0.1)


def test_a_burst_in_digital_silence_is_found():
    burst = np.pad(hiss(0, 200, 7900, RATE // 8), RATE // 4)
    x = np.floor(arriving(burst, LINE, 150) * 2**15) / 2**15
    assert found_in(x, LINE, noise=0).angles_deg == [pytest.approx(60, abs=0.5)]


def test_white_noise_does_not_pull_a_source():
    found = found_in(arriving(hiss(0, 100, 7900, 2 * RATE), LINE, 140), LINE, noise=0.1)
    assert abs(found.angles_deg[0] - 50) < 2 * found.std_deg[0] < 3


def test_a_noise_under_a_louder_one_is_found_when_asked_for():
    x = arriving(hiss(0, 100, 7900), LINE, 70) + arriving(0.3 * hiss(1, 100, 7900), LINE, 125)
    np.testing.assert_allclose(found_in(x, LINE, 2).angles_deg, [-20, 35], atol=1)


def test_two_noises_at_once_are_counted():
    x = arriving(hiss(0, 500, 2500), RING, 70, 10) + arriving(hiss(1, 3000, 6000), RING, 200, 10)
    found = found_in(x, RING)
    np.testing.assert_allclose(found.angles_deg[found.significant], [70, 200], atol=1)


def test_the_band_is_where_the_channels_are_coherent():
    places, length = np.array([[0, 0, 0], [70, 40, 0], [-50, 60, 0], [20, -75, 0]]), 40_000
    x = sum(
        arriving(hiss(azimuth, 1, 3, length, 100) * (abs(np.arange(length) - at) < 2000), places, azimuth, rate=100)
        for azimuth, at in ((65, 9000), (250, 30_000))
    )
    found = found_in(x, places, noise=0.1, rate=100)
    np.testing.assert_allclose(found.angles_deg, [65, 250], atol=1)
    low, high = map(float, found.description.split(", ")[2].removesuffix(" Hz").split(" to "))
    assert 0.3 < low < 1.2 and 2.8 < high < 4.5


@pytest.mark.parametrize("sound", [hiss(0, 12_000, 18_000, 24_000, 48_000), hum(5000)])
def test_sound_above_speech_is_found(sound):
    found = found_in(arriving(sound, LINE / 4, 60, rate=48_000), LINE / 4, rate=48_000)
    assert found.angles_deg == [pytest.approx(-30, abs=0.5)]


def test_a_dead_microphone_is_left_out():
    for sound in (talk(0), hum(1500)):
        found = found_in(arriving(sound, LINE, 120) * np.c_[[1, 0, 1, 1]], LINE, noise=1e-6)
        assert found.angles_deg == [pytest.approx(30, abs=0.2)]
        assert says(found, "Channel 1 is silent")
