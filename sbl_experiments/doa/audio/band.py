"""Which frequencies to listen to."""

import numpy as np

from sbl_experiments.doa.audio.search import CELLS_A_BEAM
from sbl_experiments.doa.audio.source import quantiles
from sbl_experiments.doa.audio.survey import Survey
from sbl_experiments.model.arrays import distances
from sbl_experiments.model.grids import point_count, resolving_step_deg
from sbl_experiments.model.manifolds import Manifold

_SPEECH_HZ = (500, 8000)
# A wider array's beams are so narrow that the grid grows large, and small errors in the positions ruin them.
_WIDEST_WAVELENGTHS = 24
_MOST_POINTS = 40_000
# Frequencies further below the top add nothing to a direction, and hold most of the hum, wind and reverberation.
_SPAN = 16


def highest_hz(positions_m: np.ndarray, rate_hz: float, speed: float, near: bool) -> float:
    """The top of what is surveyed: 95% of half the sample rate, or less for a large array."""
    top = min(0.475 * rate_hz, _WIDEST_WAVELENGTHS * speed / distances(positions_m).max())
    while True:
        manifold = Manifold.of(positions_m, [top / speed], near=near, measured=True)
        if point_count(manifold.space, resolving_step_deg(manifold, CELLS_A_BEAM)) <= _MOST_POINTS:
            return top
        top *= 0.9


def coherent_band(survey: Survey, highest: float, positions_m: np.ndarray, speed: float) -> tuple[float, float]:
    """The highest four octaves in which the channels are coherent, or where speech lies if they are nowhere.

    It ends with speech, or where the closest pair aliases if that is higher, unless nearly all of the coherent power
    lies above. Aliases differ from bin to bin, so they do little harm.
    """
    apart, frequencies = distances(positions_m), survey.frequencies_hz
    top = min(highest, max(_SPEECH_HZ[1], speed / (2 * apart[apart > 0].min())))
    powers = survey.powers * survey.coherent * (_lowest(top) < frequencies) * (frequencies <= highest)
    if powers[frequencies > top].sum() > 0.9 * powers.sum():
        top = highest
    heard = frequencies[survey.usable & (frequencies <= top)]
    if len(heard) < 2:
        return _lowest(top), top
    high = top if heard[-1] + frequencies[1] - frequencies[0] > top else float(heard[-1])
    low, inside = _lowest(high), survey.usable & (frequencies <= high)
    # A faint sound at the top must not push the band off a rumble that holds nearly all the power.
    bulk = float(quantiles(frequencies[inside], survey.shared[inside], 0.9))
    return max(float(heard[0]), bulk / 4 if bulk < (low if low == _SPEECH_HZ[0] else 1.5 * low) else low), high


def _lowest(high: float) -> float:
    return _SPEECH_HZ[0] if high >= 4 * _SPEECH_HZ[0] else high / _SPAN
