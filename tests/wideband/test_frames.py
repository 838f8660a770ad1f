"""The short-time transform."""

import numpy as np
import pytest

from sbl_experiments.model.frames import Framing


@pytest.mark.parametrize(("length", "hop", "window"), [(16, 8, "hann"), (15, 4, "hann"), (12, 12, "rectangular")])
def test_the_transform_is_the_stated_sum(length, hop, window):
    framing, bins, x = Framing(100, length, hop, window), range(2, 6), np.random.default_rng(0).normal(size=(3, 61))
    t = np.arange(length)
    taper = np.sin(np.pi * t / length) ** 2 if window == "hann" else np.ones(length)
    waves = np.exp(-2j * np.pi * np.outer(bins, t - length / 2) / length) * taper / np.linalg.norm(taper)
    expected = np.stack([waves @ x[:, start : start + length].T for start in range(0, 62 - length, hop)], axis=2)
    np.testing.assert_allclose(framing.transform(x, bins), expected, atol=1e-12)
    assert framing.frames_in(61) == expected.shape[2]
    assert framing.frames_in(framing.samples_for(5)) == 5 == framing.frames_in(framing.samples_for(5) - 1) + 1


@pytest.mark.parametrize("padding", [0, 24])
def test_blocks_of_any_length_give_the_frames_of_the_whole(padding):
    framing, bins = Framing(100, 32, 8), range(1, 9)
    x = np.random.default_rng(1).normal(size=(2, 300)).astype(np.float32)
    blocks = np.split(x, [3, 3, 20, 150, 151, 290], axis=1)
    streamed = np.concatenate(list(framing.stream(blocks, bins, padding)), axis=2)
    assert streamed.dtype == np.complex64
    np.testing.assert_allclose(streamed, framing.transform(np.pad(x, ((0, 0), (padding, 0))), bins), atol=1e-5)


def test_a_band_keeps_its_ends_but_never_the_real_bins():
    framing = Framing(8000, 160, 80)
    assert framing.frequencies_hz(framing.bins_within(800, 1200)).tolist() == list(range(800, 1201, 50))
    assert framing.bins_within(0, 4000) == range(1, 80)
    assert not framing.bins_within(810, 840)
