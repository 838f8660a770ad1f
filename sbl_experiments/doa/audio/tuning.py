"""What stays the same for every stretch of a recording: the array, the band, the frames and the grid."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from sbl_experiments.doa.audio.search import Search, grid_for
from sbl_experiments.doa.audio.sound import framing_of
from sbl_experiments.model.arrays import distances
from sbl_experiments.model.frames import Framing
from sbl_experiments.model.grids import Grid
from sbl_experiments.model.manifolds import Manifold

# Short frames keep the direct sound apart from its first echoes.
_SHORT_SECONDS = 0.008
_LEAST_BINS, _LEAST_CROSSINGS = 15, 8


@dataclass(frozen=True, eq=False)
class Tuning:
    """Lengths are in metres."""

    positions: np.ndarray  # N x 3
    speed: float
    rate_hz: float
    band_hz: tuple[float, float]
    top_hz: float  # the highest frequency that the grid must resolve; a tone may lie above the band
    near: bool
    in_plane: bool = False
    _searches: dict[bytes, Search] = field(default_factory=dict, init=False)

    @cached_property
    def manifold(self) -> Manifold:
        """At the top frequency."""
        return Manifold.of(
            self.positions, [self.top_hz / self.speed], elevation=not self.in_plane, near=self.near, measured=True
        )

    @cached_property
    def grid(self) -> Grid:
        """The points that are scanned."""
        return grid_for(self.manifold)

    def search(self, sensors: np.ndarray) -> Search:
        """For the sensors of these numbers."""
        if sensors.tobytes() not in self._searches:
            self._searches[sensors.tobytes()] = Search(self.manifold, self.grid, sensors)
        return self._searches[sensors.tobytes()]

    @cached_property
    def short_frames(self) -> tuple[Framing, range]:
        """For onsets."""
        return self.frames(_SHORT_SECONDS)

    def frames(self, seconds: float) -> tuple[Framing, range]:
        """With the band's bins. Frames last at least this long, and long enough for a wave to cross the array many
        times and for the band to hold some bins."""
        low, high = self.band_hz
        crossing = distances(self.positions).max() / self.speed
        framing = framing_of(max(seconds, _LEAST_CROSSINGS * crossing, _LEAST_BINS / (high - low)), self.rate_hz)
        bins = framing.bins_within(low, high)
        return framing, range(max(bins.start, 2), bins.stop)
