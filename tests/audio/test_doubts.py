"""Recordings that allow no confident answer must not get one."""

import numpy as np
import pytest

from tests.audio.scenes import LINE, RATE, RING, SQUARE, arriving, found_in, hum, says, talk

TALKER = arriving(talk(0), RING, 50, 20)


@pytest.mark.parametrize(
    ("x", "places"),
    [
        (TALKER[[0, 3, 2, 1, 5, 4]], RING),
        (TALKER * np.c_[[1, -1, 1, -1, -1, 1]], RING),
        (TALKER, RING / 10),
        (arriving(hum(300, 20), RING, 50, 20)[[0, 3, 2, 1, 5, 4]], RING),
    ],
    ids=["swapped", "reversed", "too small", "swapped hum"],
)
def test_the_wrong_array_is_named(x, places):
    for sources in (None, 2):
        found = found_in(x, places, sources)
        assert not found.significant.any()
        assert says(found, "another order")


def test_positions_in_centimetres_are_named():
    found = found_in(arriving(talk(0, 4), RING, 50, 20), 100 * RING)
    assert not found.significant.any()
    assert says(found, "not in metres")


def test_a_mixed_channel_among_four_is_named():
    x = arriving(talk(0), SQUARE, 88)
    found = found_in(np.vstack([x.mean(axis=0), x[:3]]), SQUARE)
    assert not found.significant.any()
    assert says(found, "Channel 0 does not fit")


def test_copies_of_one_channel_are_named():
    found = found_in(np.tile(talk(0), (4, 1)), LINE, noise=0)
    assert not found.significant.any()
    assert says(found, "very same signal")
    assert found_in(np.tile(talk(0), (4, 1)), LINE).significant.tolist() == [True]


def test_unrelated_channels_have_no_source():
    for x in (np.zeros((4, RATE)), np.array([talk(seed) for seed in range(4)]), np.outer([1, 0, 0, 0], hum(900))):
        found = found_in(x, LINE)
        assert not found.significant.any()
        assert says(found, "No direction stands out")


def test_a_diffuse_field_has_no_source():
    rng = np.random.default_rng(0)
    directions = zip(rng.uniform(0, 360, 150), np.degrees(np.arcsin(rng.uniform(-1, 1, 150))), strict=True)
    x = sum(arriving(rng.normal(size=RATE // 2), SQUARE, *direction) for direction in directions)
    assert not found_in(x / 100, SQUARE).significant.any()


def test_a_plane_with_only_a_line_left_gives_no_direction():
    found = found_in(arriving(talk(0), SQUARE, 70, 40) * np.c_[[1, 1, 0, 0]], SQUARE, noise=0)
    assert not found.significant.any()
    assert says(found, "lie in a line")


def test_mains_hum_is_no_source():
    assert says(alone := found_in(np.tile(hum(50, 30), (4, 1)), LINE), "electrical")
    assert not alone.significant.any()
    assert found_in(arriving(talk(0), LINE, 130) + 0.3 * hum(50, 30), LINE).angles_deg == [pytest.approx(40, abs=1)]


@pytest.mark.parametrize(("sound", "band"), [(hum(3430), None), (talk(0, 2), (3380, 3480))], ids=["tone", "talk"])
def test_aliases_are_named_and_a_sector_settles_them(sound, band):
    places = np.outer(0.1 * np.arange(4), [1, 0, 0])
    x = arriving(sound, places, 110)
    found = found_in(x, places, band_hz=band)
    np.testing.assert_allclose(sorted([*found.angles_deg, *found.aliases_deg[0]]), [-41.15, 20], atol=1)
    assert not found.significant.any()
    assert says(found, "aliases")
    settled = found_in(x, places, band_hz=band, sector=(0, 90))
    assert settled.angles_deg == [pytest.approx(20, abs=1)]
    assert settled.significant.all()
