"""The short-time Fourier transform, which cuts simulated signals and recordings alike into frequency bins."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

Window = Literal["hann", "rectangular"]


@dataclass(frozen=True)
class Framing:
    """X[k, l] = sum_t w[t] x[l hop + t] exp(-j 2 pi k (t - length / 2) / length), for real samples x.

    The window w has unit energy, so white noise of variance s2 has variance s2 in every bin. A delay of tau seconds
    multiplies a bin by about exp(-j 2 pi f tau). Phases refer to the frame's centre, so that a sound there adds up
    over the bins, as a method with one amplitude for all bins needs. Single-precision samples stay in single precision.
    """

    sample_rate_hz: float
    length: int
    hop: int  # 1 to `length`
    window: Window = "hann"

    def bins_within(self, low_hz: float, high_hz: float) -> range:
        """The bins whose centres lie in the band, ends included, but for the real ones at 0 and half the rate."""
        per_hz = self.length / self.sample_rate_hz
        first, last = math.ceil(low_hz * per_hz - 1e-9), math.floor(high_hz * per_hz + 1e-9)
        return range(max(first, 1), min(last, (self.length - 1) // 2) + 1)

    def frequencies_hz(self, bins: range) -> np.ndarray:
        """The bins' centres."""
        return np.array(bins) * (self.sample_rate_hz / self.length)

    def frames_in(self, samples: int) -> int:
        """How many whole frames fit."""
        return max(0, (samples - self.length) // self.hop + 1)

    def samples_for(self, frames: int) -> int:
        """How many samples these frames cover."""
        return self.length + (frames - 1) * self.hop

    def transform(self, samples: np.ndarray, bins: range) -> np.ndarray:
        """From ... x sensors x samples, of at least one frame, to ... x bins x sensors x frames."""
        taper = np.hanning(self.length + 1)[:-1] if self.window == "hann" else np.ones(self.length)
        taper = (taper / np.linalg.norm(taper)).astype(np.result_type(samples, np.float32))
        frames = sliding_window_view(samples, self.length, axis=-1)[..., :: self.hop, :]
        spectra = np.fft.rfft(frames * taper)[..., bins.start : bins.stop : bins.step]
        signs = (1 - np.array(bins) % 2 * 2).astype(taper.dtype)
        return np.multiply(np.moveaxis(spectra, -1, -3), signs[:, None, None], order="C")

    def stream(self, blocks: Iterable[np.ndarray], bins: range, padding: int = 0) -> Iterator[np.ndarray]:
        """`transform` of a long recording that comes as sensors x samples blocks of any lengths, in runs of frames.

        `padding` zeros come before the first sample. With `length - hop` of them, a sound at the very start, such as
        the direct path of an impulse response, is not lost under the taper. Samples after the last frame are dropped.
        """
        waiting = None
        for block in blocks:
            if waiting is None:
                waiting = np.zeros((len(block), padding), block.dtype)
            waiting = np.concatenate([waiting, block], axis=1)
            if frames := self.frames_in(waiting.shape[1]):
                yield self.transform(waiting, bins)
                waiting = waiting[:, frames * self.hop :]
