"""What either way of listening says of one source."""

from dataclasses import dataclass, replace

import numpy as np

from sbl_experiments.doa.audio.search import Search

# What no recording reveals of a real array: the error of the speed of sound (6 degrees Celsius in air), and of each
# microphone's phase, in turns.
SPEED_ERROR, PHASE_ERROR = 0.01, 1 / 360


@dataclass(frozen=True, eq=False)
class Source:
    """A talker, or a steady sound."""

    wave: np.ndarray  # 4
    deviations: np.ndarray  # of each reported coordinate
    power: float  # the direct sound's mean square at one sensor
    significant: bool
    aliases: np.ndarray  # other waves that fit as well, as rows
    fit: float  # from 0 to 1: how much of what its channels have in common a wave from there explains
    odd_sensor: int | None = None  # one that disagrees with the others, which are too few to be checked without it
    tones_hz: tuple[float, ...] = ()  # of a steady sound
    clarity: float = 1.0  # its cells' mean agreement with it, from 0 for the background to 1
    path_error: float = 0.0  # in metres: errors in the positions that would explain the fit
    is_masked: bool = False  # found only once louder sources were projected out

    def doubted(self) -> "Source":
        """The same, but not significant."""
        return replace(self, significant=False)

    def is_like(self, other: "Source", search: Search) -> bool:
        """Whether the two lie within each other's deviations, as when echoes or a wavering medium split one source."""
        offsets = search.offsets(self.wave[None], other.wave)[0]
        return bool(np.all(offsets <= 2.5 * np.hypot(self.deviations, other.deviations)))


def quantiles(values: np.ndarray, weights: np.ndarray, shares: np.ndarray | float) -> np.ndarray:
    """Weighted quantiles along the first axis."""
    return np.quantile(values, shares, axis=0, weights=weights + 1e-300, method="inverted_cdf")
