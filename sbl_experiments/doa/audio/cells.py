"""Pick the time-frequency cells where the power has just risen, in a memory that does not grow with the recording."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

# These suit frames of about 8 ms that overlap by half.
_MEMORY = 0.6  # of the recent past, from one frame to the next
_SMOOTHING_BINS = 5
SEGMENT_FRAMES = 8
_CELLS_A_SEGMENT = 64
_MOST_SEGMENTS = 400
# A bin this far below its frame's strongest may hold only that one's leakage, whose phases are another frequency's.
_LEAKAGE = 1e-4
# Without any onset, all cells count alike.
_LEAST_WEIGHT = 1e-6
# A sensor this far below the median power is taken to be dead.
_DEAD = 1e-4


class Cells(NamedTuple):
    """S short segments of time, with C cells each."""

    x: np.ndarray  # S x C x N
    weights: np.ndarray  # S x C; 0 marks an unused place
    bins: np.ndarray  # S x C
    power: np.ndarray  # J x N: the mean over all frames, picked or not

    @property
    def live(self) -> np.ndarray:
        """N flags: False for a sensor that is silent or nearly so."""
        power = self.power.sum(axis=0)
        return power > _DEAD * np.median(power)


class CellPicker:
    """`add` a recording's frames in order, then ask for the `cells`.

    A cell's weight is its frequency times ln(power / recent power)^2, where the power rose. Each segment keeps its
    weightiest cells. Too many segments are thinned by priority sampling (by weight over a random number), which keeps
    sums of weights unbiased, so that a quiet talker's share does not depend on the recording's length.
    """

    def __init__(self, wavenumbers: np.ndarray) -> None:
        self._emphasis = wavenumbers / wavenumbers.max()
        self._recent: np.ndarray | None = None
        self._kept: list[np.ndarray] = []
        self._energy: np.ndarray | float = 0.0
        self._frames = self._segments = 0

    def add(self, frames: np.ndarray) -> None:
        """J x N x T."""
        bins, _, count = frames.shape
        power = np.square(frames.real, dtype=float) + np.square(frames.imag, dtype=float)
        self._energy += power.sum(axis=2)
        self._frames += count
        weights = np.pad(self._weights(power.sum(axis=1).T), ((0, -count % SEGMENT_FRAMES), (0, 0)))
        weights = weights.reshape(-1, SEGMENT_FRAMES * bins)
        places = min(_CELLS_A_SEGMENT, weights.shape[1])
        best = np.argpartition(weights, -places, axis=1)[:, -places:]
        weights, segments = np.take_along_axis(weights, best, axis=1), np.arange(len(best))
        frame = np.minimum(best // bins + SEGMENT_FRAMES * segments[:, None], count - 1)
        # Multiples of the golden ratio stand in for random numbers.
        lots = 1 - (self._segments + segments) * (5**0.5 - 1) / 2 % 1
        self._segments += len(segments)
        new = [weights.sum(axis=1) / lots, frames[best % bins, :, frame], weights, best % bins]
        kept = [np.concatenate(parts) for parts in zip(self._kept, new, strict=True)] if self._kept else new
        order = np.argsort(-kept[0], kind="stable")[: _MOST_SEGMENTS + 1]
        self._kept = [part[order] for part in kept]

    def cells(self) -> Cells:
        """Those of all the frames so far."""
        priorities, x, weights, bins = self._kept
        if len(x) > _MOST_SEGMENTS and priorities[-1] > 0:
            x, weights, bins = x[:-1], weights[:-1], bins[:-1]
            weights = weights * np.maximum(1, priorities[-1] / weights.sum(axis=1, keepdims=True))
        return Cells(x, weights, bins, np.asarray(self._energy) / self._frames)

    def _weights(self, power: np.ndarray) -> np.ndarray:
        """Both are T x J."""
        reach = _SMOOTHING_BINS // 2
        smooth = sliding_window_view(np.pad(power, ((0, 0), (reach, reach)), "edge"), power.shape[1], 1).mean(axis=1)
        # A clip may begin in mid-word or with a click. Against the mean level, only the click is an onset.
        recent = smooth.mean(axis=0) if self._recent is None else self._recent
        before = np.empty_like(smooth)
        for frame, fresh in enumerate((1 - _MEMORY) * smooth):
            before[frame] = recent
            recent = _MEMORY * recent + fresh
        self._recent = recent
        before += _LEAKAGE * smooth.max(axis=1, keepdims=True) + 1e-300
        rise = np.log(np.maximum(smooth / before, 1))
        return (rise**2 + _LEAST_WEIGHT) * self._emphasis * (power > 0)
