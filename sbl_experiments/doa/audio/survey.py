"""One pass over a recording in long frames: where its channels are coherent, and which tones it holds."""

import math
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sbl_experiments.doa.audio.sound import Stretch, mean_squares
from sbl_experiments.model.frames import Framing

# Of a larger array a sample is surveyed, since the covariances grow as the square.
_MOST_SENSORS = 32
_RUN_FRAMES, _FRAMES_WITHOUT_OVERLAP = 32, 256
_LEAST_BINS_A_GROUP = 4
_FALSE_ALARMS, _LEAST_COHERENCE = 1e-3, 0.01
# Overlapping frames and neighbouring bins are not independent: they raise the chance level, and count for less.
_CHANCE, _BINS_AS_ONE = 1.15, 2
# Sound that fills fewer frames, of a run or of the whole stretch, is too brief to be tested, and is kept.
_CLICK_FRAMES, _FEW_FRAMES = 2.5, 12
# A tone's power over the median of the bins around it. A room's resonances raise noise by less.
_PROMINENCE, _AROUND = 6.0, 16
# The geometric mean of a steady tone's power over time is at least this share of the arithmetic mean.
_STEADY = 0.6
# A sensor this far below the median power is taken to be dead.
_DEAD = 1e-4


class Tones(NamedTuple):
    """C narrow peaks of the spectrum."""

    frequencies_hz: np.ndarray
    x: np.ndarray  # C x surveyed sensors: each tone's amplitudes, up to a common factor
    noise: np.ndarray  # the variance of those, over their mean square
    powers: np.ndarray  # mean squares at one sensor
    steady: np.ndarray  # False for a beep or a vowel

    @property
    def loud_hz(self) -> np.ndarray:
        """The frequencies of the tones within 30 dB of the loudest."""
        return self.frequencies_hz[self.powers > 1e-3 * self.powers.max(initial=0)]

    def only(self, which: np.ndarray) -> "Tones":
        """Those that these flags or numbers select."""
        return Tones(*(column[which] for column in self))


class Survey:
    """The mean covariance in each of J bins, in a memory that does not grow with the recording.

    Bins are tested in groups a third of an octave wide. For channels with independent phases, |sum_t x_m x_n*|^2 has
    the mean sum_t |x_m|^2 |x_n|^2, whatever their levels do. A group is coherent if the ratio of the two, averaged over
    its bins and pairs, passes the Chernoff bound of a gamma variable, in the whole stretch or in any run of frames.
    So a short event or a moving source counts, and a gust on one microphone does not.
    """

    def __init__(self, stretch: Stretch, framing: Framing, band_hz: tuple[float, float]) -> None:
        if stretch.length > _FRAMES_WITHOUT_OVERLAP * framing.length:
            framing = replace(framing, hop=framing.length)
        spacing = framing.sample_rate_hz / framing.length
        # A tone at the band's edge needs the bins around it.
        bins = framing.bins_within(band_hz[0] - _AROUND * spacing, band_hz[1] + _AROUND * spacing)
        self.framing, self.frequencies_hz, self._band_hz = framing, framing.frequencies_hz(bins), band_hz
        channels = len(stretch.sound.channels)
        self.sensors = np.sort(np.random.default_rng(0).permutation(channels)[:_MOST_SENSORS])
        self._edges = _third_octaves(bins)
        self._tests = len(self._edges) * (1 + framing.frames_in(stretch.length) / _RUN_FRAMES)
        self._coherent, self._brief = np.zeros((2, len(self._edges) - 1), bool)
        self.covariances = np.zeros((len(bins), len(self.sensors), len(self.sensors)), complex)
        chance, logarithms = np.zeros(self.covariances.shape), np.zeros(len(bins))
        energies, self._frames = np.zeros(channels), 0
        blocks = stretch.frames(framing, bins, _RUN_FRAMES)
        for run in (
            run for block in blocks for run in np.array_split(block, math.ceil(block.shape[2] / _RUN_FRAMES), axis=2)
        ):
            energies += np.sum(np.square(np.abs(run), dtype=float), axis=(0, 2))
            x = run[:, self.sensors].astype(complex)
            power = np.square(x.real) + np.square(x.imag)
            products, squares = x @ x.conj().mT, power @ power.mT
            self._test(products, squares, min(_CLICK_FRAMES, x.shape[2] / 4))
            self.covariances += products
            chance += squares
            logarithms += np.log(_with_neighbours(power.mean(axis=1)) + 1e-300).sum(axis=1)
            self._frames += x.shape[2]
        overall = self._test(self.covariances, chance, min(_FEW_FRAMES, self._frames / 2))
        self.covariances /= self._frames
        self._typical = np.exp(logarithms / self._frames)
        self._power = np.einsum("jnn->j", self.covariances).real / len(self.sensors)
        around = sliding_window_view(np.pad(self._power, _AROUND, "reflect"), 2 * _AROUND + 1)
        self._continuum = np.median(around, axis=1)
        # J: what the channels share of the flattened spectrum, without its tones.
        self.shared = self._continuum * np.repeat(overall, np.diff(self._edges))
        self.live = energies > _DEAD * np.median(energies)

    @property
    def powers(self) -> np.ndarray:
        """J: each bin's part of the mean square at one sensor."""
        return mean_squares(self._power, self.frequencies_hz, self.framing)

    @property
    def coherent(self) -> np.ndarray:
        """J flags."""
        return np.repeat(self._coherent, np.diff(self._edges))

    @property
    def usable(self) -> np.ndarray:
        """J flags: the coherent bins, and those whose sound is too brief to tell."""
        return np.repeat(self._coherent | self._brief, np.diff(self._edges))

    @property
    def is_coherent_at_top(self) -> bool:
        """Whether the channels still share a sound at the highest frequencies surveyed."""
        return bool(self._coherent[-2:].any())

    @cached_property
    def has_copies(self) -> bool:
        """Whether all live channels hold the very same signal, noise included."""
        live = self.live[self.sensors]
        total = self.covariances.sum(axis=0).real[live][:, live]
        return bool(np.all(total**2 >= (1 - 1e-9) * np.outer(total.diagonal(), total.diagonal())))

    @cached_property
    def tones(self) -> Tones:
        """The peaks that stand clear of their surroundings, and that most channels share."""
        power, frequencies = self._power, self.frequencies_hz
        is_peak = (power >= sliding_window_view(np.pad(power, 2), 5).max(axis=1)) & (
            power > _PROMINENCE * self._continuum
        )
        inside = (self._band_hz[0] <= frequencies) & (frequencies <= self._band_hz[1])
        peaks = 2 + np.flatnonzero((is_peak & inside)[2:-2])
        lobes = np.add.outer(peaks, np.arange(-1, 2))
        levels, modes = np.linalg.eigh(self.covariances[lobes].sum(axis=1))
        x, rest = modes[..., -1], np.maximum(levels[:, :-1].mean(axis=1), 0)
        strength = np.maximum(levels[:, -1] - rest, 1e-300)
        centres = np.average(frequencies[lobes], axis=1, weights=power[lobes])
        sensors = len(self.sensors)
        tones = Tones(
            centres,
            x,
            sensors * rest * levels[:, -1] / strength / strength / self._frames,
            mean_squares(strength / sensors, centres, self.framing),
            self._typical[peaks] > _STEADY * _with_neighbours(power)[peaks],
        )
        is_shared = np.sum(np.abs(x) ** 2 > 0.02 / sensors, axis=1) > max(1, self.live[self.sensors].sum() / 2)
        return tones.only(is_shared & (levels[:, -1] > 3 * rest))

    def _test(self, products: np.ndarray, squares: np.ndarray, least_frames: float) -> np.ndarray:
        """Note which groups are coherent or brief in these sums over frames, and return each one's coherence."""
        first, second = np.triu_indices(len(self.sensors), 1)
        energies, chance = np.einsum("jnn->jn", products).real, squares[:, first, second]
        heard = chance > 0
        counts = self._by_group(heard) + 1e-300
        ratio = self._by_group(np.abs(products[:, first, second]) ** 2 / np.where(heard, chance, 1)) / counts
        # The most that the ratio could be: the number of frames, counting quiet ones for less.
        most = self._by_group(energies[:, first] * energies[:, second] / np.where(heard, chance, np.inf)) / counts
        excess = np.maximum(ratio / _CHANCE, 1)
        surprise = counts / _BINS_AS_ONE * (excess - 1 - np.log(excess))
        is_clear = (surprise > math.log(self._tests / _FALSE_ALARMS)) & (ratio - 1 > _LEAST_COHERENCE * most)
        self._coherent |= is_clear
        self._brief |= (most > 0) & (most < least_frames)
        return is_clear * (ratio - 1) / (most + 1e-300)

    def _by_group(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values.sum(axis=1), self._edges[:-1])


def _third_octaves(bins: range) -> np.ndarray:
    """The groups' edges, as places in `bins`."""
    edges = [bins.start]
    while (edge := max(edges[-1] + _LEAST_BINS_A_GROUP, round(edges[-1] * 2 ** (1 / 3)))) < bins.stop - 2:
        edges.append(edge)
    return np.array([*edges, bins.stop]) - bins.start


def _with_neighbours(power: np.ndarray) -> np.ndarray:
    """Each bin plus the two beside it, which a wavering tone moves between."""
    total = power.copy()
    total[1:] += power[:-1]
    total[:-1] += power[1:]
    return total
