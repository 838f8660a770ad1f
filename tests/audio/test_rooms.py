"""Echoes, simulated and measured."""

import re

import numpy as np
import pytest

from sbl_experiments import locate
from tests.audio.scenes import LINE, RATE, RING, arriving, found_in, hum, talk
from tests.support import SHARED, needs_shared

MEASURED = SHARED / "recordings"


def in_room(sound, seed, angle):
    import pyroomacoustics as pra

    room = pra.ShoeBox([6.1, 4.7, 2.9], fs=RATE, materials=pra.Material(0.2), max_order=14)
    centre, turn = np.array([2.9, 1.6 + 0.3 * seed, 1.2]), np.radians(angle + 90)
    room.add_microphone_array((centre + LINE - LINE.mean(axis=0)).T)
    room.add_source(centre + 2 * np.array([np.cos(turn), np.sin(turn), 0]), sound)
    room.simulate()
    return room.mic_array.signals[:, RATE // 4 : len(sound)]


def test_reverberation_does_not_pull_a_talker_from_endfire():
    errors = []
    for seed, angle in enumerate([-70, 65, 72]):
        x = in_room(talk(seed, 1.5), seed, angle)
        errors.append([abs(found_in(x, LINE, 1, method=name).angles_deg[0] - angle) for name in ("onset", "srp-phat")])
    onset, plain = np.mean(errors, axis=0)
    assert onset < min(2, plain / 2)


def test_standing_waves_widen_a_tones_deviation():
    for seed, pitch in enumerate([620, 910, 1330, 1870]):
        found = found_in(in_room(hum(pitch), seed, 40), LINE)
        assert abs(found.angles_deg[0] - 40) < 3 * found.std_deg[0]
        assert found.std_deg[0] > 2 * found_in(arriving(hum(pitch), LINE, 130), LINE).std_deg[0]


@pytest.mark.parametrize("strength", [0.9, 1.6])
def test_an_echo_is_no_talker_even_if_it_is_the_louder(strength):
    said = talk(0, 2)
    x = arriving(said, RING, 30, 20) + arriving(strength * np.roll(said, RATE // 200), RING, 160, 20)
    for sources in (None, 1):
        assert found_in(x, RING, sources).angles_deg == [pytest.approx(30, abs=1)]
    other = arriving(said, RING, 30, 20) + arriving(strength * talk(1, 2), RING, 160, 20)
    np.testing.assert_allclose(found_in(other, RING).angles_deg, [30, 160], atol=1)


@needs_shared
@pytest.mark.parametrize(("source", "truths"), [(7, [0.48, 22.20, 38.94]), (8, [-20.06, 1.62, 22.87])])
def test_measured_impulse_responses(source, truths):
    for first, truth in zip((0, 12, 24), truths, strict=True):
        found = locate(MEASURED / f"line32/rir_source_{source}.wav", spacing_m=0.03, channels=range(first, first + 8))
        assert found.significant.tolist() == [True]
        assert abs(found.angles_deg[0] - truth) < min(2, 2 * found.std_deg[0])


@needs_shared
def test_measured_talkers():
    paths = sorted(MEASURED.glob("square4/*.wav"))
    assert len(paths) == 6
    for path in paths:
        truths = [float(azimuth) for azimuth in re.findall(r"a(\d+)e\d\d_", path.name)]
        found = locate(path, positions_m=path.with_name("positions.csv"))
        np.testing.assert_allclose(found.angles_deg, truths, atol=2)


@needs_shared
@pytest.mark.parametrize(
    ("name", "truths"), [("tone4/outdoor.wav", [97.5]), ("tone4/hall.wav", []), ("infrasound4/events.wav", [130, 199])]
)
def test_measured_tones_and_infrasound(name, truths):
    found = locate(MEASURED / name, positions_m=(MEASURED / name).with_name("positions.csv"))
    np.testing.assert_allclose(found.angles_deg[found.significant], truths, atol=3)
    assert len(found.angles_deg) == max(len(truths), 1)
