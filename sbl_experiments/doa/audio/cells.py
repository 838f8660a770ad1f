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
_SIDELOBE = 0.03  # likewise, below the mean of the bins around it
# Cells this far below the loudest are left out, or the last bit's flicker in digital silence would be the best onset.
_RANGE = 1e-6
# The power of the ratio by which a cell counts for less if its bin was already loud, and so still rings.
_RINGING = 0.35
# Without any onset, as in a siren, the loud cells count.
_LOUDNESS = 3e-4


class Cells(NamedTuple):
    """S short segments of time, with C cells each."""

    x: np.ndarray  # S x C x N
    weights: np.ndarray  # S x C; 0 marks an unused place
    places: np.ndarray  # S x C: the frequency of each cell's sound, in bins from the first
    power: np.ndarray  # J x N: the mean over all frames, picked or not


class CellPicker:
    """`add` a recording's frames in order, then ask for the `cells`.

    A cell's weight is its bin's emphasis times ln(power / recent power)^2, where the power rose, and is less if the bin
    was loud before. Each segment keeps its weightiest cells. Too many segments are thinned by priority sampling (by
    weight over a random number), which keeps sums of weights unbiased, so that a quiet talker's share does not depend
    on the recording's length.
    """

    def __init__(self, emphasis: np.ndarray, floor: np.ndarray) -> None:
        """For each of J bins, a factor of its cells' weights, and the power at one sensor that a cell must exceed."""
        self._emphasis, self._floor = emphasis, floor
        self._recent: np.ndarray | None = None
        self._kept: list[np.ndarray] = []
        self._energy: np.ndarray | float = 0.0
        self._frames = self._segments = 0
        self._loudest = 0.0

    def add(self, frames: np.ndarray) -> None:
        """(J + 2) x N x T, with a bin more at either end."""
        wider, frames = frames, frames[1:-1]
        bins, _, count = frames.shape
        power = np.square(frames.real, dtype=float) + np.square(frames.imag, dtype=float)
        self._energy += power.sum(axis=2)
        self._frames += count
        weights = np.pad(self._weights(power.mean(axis=1).T), ((0, -count % SEGMENT_FRAMES), (0, 0)))
        weights = weights.reshape(-1, SEGMENT_FRAMES * bins)
        most = min(_CELLS_A_SEGMENT, weights.shape[1])
        best = np.argpartition(weights, -most, axis=1)[:, -most:]
        weights, segments = np.take_along_axis(weights, best, axis=1), np.arange(len(best))
        frame = np.minimum(best // bins + SEGMENT_FRAMES * segments[:, None], count - 1)
        # Multiples of the golden ratio stand in for random numbers.
        lots = 1 - (self._segments + segments) * (5**0.5 - 1) / 2 % 1
        self._segments += len(segments)
        below, x, above = (wider[best % bins + shift, :, frame].astype(complex) for shift in range(3))
        places = best % bins + _offsets(below, x, above)
        weights = weights * (np.abs(places - best % bins) < 2) * (places > -0.5) * (places < bins - 0.5)
        new = [weights.sum(axis=1) / lots, x, weights, places]
        kept = [np.concatenate(parts) for parts in zip(self._kept, new, strict=True)] if self._kept else new
        order = np.argsort(-kept[0], kind="stable")[: _MOST_SEGMENTS + 1]
        self._kept = [part[order] for part in kept]

    def cells(self) -> Cells:
        """Those of all the frames so far."""
        priorities, x, weights, places = self._kept
        if len(x) > _MOST_SEGMENTS and priorities[-1] > 0:
            x, weights, places = x[:-1], weights[:-1], places[:-1]
            weights = weights * np.maximum(1, priorities[-1] / weights.sum(axis=1, keepdims=True))
        # Early cells were picked before the loudest was known.
        weights = weights * (np.mean(np.abs(x) ** 2, axis=2) > _SIDELOBE * _RANGE * self._loudest)
        return Cells(x, weights, places, np.asarray(self._energy) / self._frames)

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
        self._recent, self._loudest = recent, max(self._loudest, smooth.max())
        audible = smooth > _RANGE * self._loudest
        before += _LEAKAGE * smooth.max(axis=1, keepdims=True) + 1e-300
        rise = np.log(np.maximum(smooth / before, 1))
        quiet = np.quantile(smooth[::2], 0.1, axis=0, method="lower") + 1e-6 * smooth.max(axis=0) + 1e-300
        weights = rise**2 * (1 + before / quiet) ** -_RINGING + _LOUDNESS * np.log1p(power / quiet) ** 2
        return weights * self._emphasis * audible * (power > np.maximum(self._floor, _SIDELOBE * smooth))


def _offsets(below: np.ndarray, x: np.ndarray, above: np.ndarray) -> np.ndarray:
    """How many bins from a cell's centre its sound lies, from ... x N values under a Hann taper. Exact for a tone.

    A whistle or a siren spills into the bins beside its own, where its phases would otherwise mean another direction.
    """
    smooth = below + 2 * x + above
    return 2 * np.vecdot(smooth, above - below).real / (np.vecdot(smooth, smooth).real + 1e-300)
