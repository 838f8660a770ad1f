"""A recording as the audio methods read it: in blocks, flattened, and cut into frames."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Protocol

import numpy as np

from sbl_experiments.model.frames import Framing

_LOUD_START = 3.0


class Sound(Protocol):
    """Real samples that can be read again and again, with full scale at 1."""

    @property
    def rate_hz(self) -> float:
        """Samples a second."""

    @property
    def length(self) -> int:
        """In samples."""

    @property
    def channels(self) -> Sequence[int]:
        """The numbers by which the user knows the channels."""

    def blocks(self, start: int, stop: int, multiple: int = 1) -> Iterator[np.ndarray]:
        """Channels x samples. All but the last have a length that is a multiple of `multiple`."""


@dataclass(frozen=True)
class Stretch:
    """The samples from `start` up to `stop`."""

    sound: Sound
    start: int
    stop: int

    @property
    def length(self) -> int:
        """In samples."""
        return self.stop - self.start

    def frames(self, framing: Framing, bins: range, multiple: int) -> Iterator[np.ndarray]:
        """Runs of bins x channels x frames of x[t] - x[t - 1], about a multiple of `multiple` frames long.

        The difference flattens speech and wind, whose strong low frequencies would leak into every bin. A loud start,
        as of an impulse response, gets a frame that is centred on it. Any other start would be a false click there.
        """
        blocks = self._differences(multiple * framing.hop)
        first = next(blocks)
        power = np.square(first, dtype=float)
        is_loud = power[:, : framing.length // 2].mean() > _LOUD_START * power.mean()
        return framing.stream(chain([first], blocks), bins, framing.length // 2 if is_loud else 0)

    def _differences(self, multiple: int) -> Iterator[np.ndarray]:
        last = None
        for block in self.sound.blocks(self.start, self.stop, multiple):
            yield np.diff(block, prepend=block[:, :1] if last is None else last)
            last = block[:, -1:]


def framing_of(seconds: float, rate_hz: float) -> Framing:
    """Frames that last at least this long and overlap by half, of a length that transforms quickly."""
    half = max(seconds * rate_hz / 2, 8)
    unit = 2 ** max(3, int(math.log2(half)) - 3)
    hop = unit * math.ceil(half / unit - 1e-9)
    return Framing(rate_hz, 2 * hop, hop)


def mean_squares(power: np.ndarray, frequencies_hz: np.ndarray, framing: Framing) -> np.ndarray:
    """What bins of `Stretch.frames` with this power add to the mean square of the samples."""
    return power * (2 / framing.length) / (2 * np.sin(np.pi * frequencies_hz / framing.sample_rate_hz)) ** 2
