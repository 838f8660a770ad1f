"""The way in for audio: from a sound and its array to the sources in any stretch of it."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from sbl_experiments.doa.audio.band import coherent_band, highest_hz
from sbl_experiments.doa.audio.onset import Onset
from sbl_experiments.doa.audio.sound import Sound, Stretch, framing_of
from sbl_experiments.doa.audio.survey import Survey
from sbl_experiments.doa.audio.tuning import Tuning
from sbl_experiments.doa.audio.verdict import Heard, Judge
from sbl_experiments.model.arrays import distances, in_space
from sbl_experiments.registry import METHODS
from sbl_experiments.support.errors import InputError, unknown

DEFAULT_METHOD = "onset"
# The survey's frames part the harmonics of a mains hum, and outlast the delay of an early echo.
_LONG_SECONDS, _LONG_CROSSINGS, _LONG_SAMPLES = 0.128, 32, 1024
_MOST_BINS, _LEAST_FRAMES, _LEAST_SAMPLES = 4096, 4, 64


class Listener:
    """Surveys the whole sound once, to choose the band.

    `positions_m` is N, N x 2 or N x 3. `method` is `onset` or a wideband method, to which `onset` lends its count and
    its judgement. `is_wanted` flags the points where sources are looked for, which may settle an alias.
    """

    def __init__(
        self,
        sound: Sound,
        positions_m: np.ndarray,
        speed: float,
        band_hz: tuple[float, float] | None = None,
        method: str | None = None,
        near_field: bool = False,
        is_wanted: Callable[[np.ndarray], np.ndarray] | None = None,
        in_plane: bool = False,
    ) -> None:
        self.method = _known((method or DEFAULT_METHOD).lower())
        self._sound, self._is_wanted, positions = sound, is_wanted, in_space(positions_m)
        self._crossing = distances(positions).max() / speed
        self._surveyed_hz = band_hz or (0, highest_hz(positions, sound.rate_hz, speed, near_field))
        top = self._surveyed_hz[1]
        widest = Tuning(positions, speed, sound.rate_hz, self._surveyed_hz, top, near_field, in_plane)
        self._least = max(widest.short_frames[0].length, _LEAST_SAMPLES)
        if sound.length < self._least:
            raise InputError(
                f"the sound has {sound.length:,} samples, but this band on an array of {self._crossing * speed:g} m "
                f"needs {self._least:,}; give a longer recording or a wider `band_hz`, and positions in metres"
            )
        self._whole = self._survey(Stretch(sound, 0, sound.length))
        if self._whole.live.sum() == 1:
            only = sound.channels[int(self._whole.live.argmax())]
            raise InputError(f"all channels but {only} are silent, and a direction needs two; check `channels`")
        self.band_hz = band_hz or coherent_band(self._whole, top, positions, speed)
        top = max(self.band_hz[1], self._whole.tones.loud_hz.max(initial=0))
        self._tuning = replace(widest, band_hz=self.band_hz, top_hz=top)
        if self._tuning.short_frames[0].length > sound.length:  # too short for so narrow a band
            self._tuning, self.band_hz = widest, widest.band_hz
        self.space = self._tuning.manifold.space
        self.shortest = max(self._tuning.short_frames[0].length, _LEAST_SAMPLES)

    def finder(self, start: int, stop: int) -> Callable[[int | None], Heard] | None:
        """Read these samples; None if they are silent. What it returns takes the number of sources, or counts them."""
        stretch, tuning = Stretch(self._sound, start, stop), self._tuning
        survey = self._whole if stretch.length == self._sound.length else self._survey(stretch)
        if not (survey.live.any() and np.ptp(tuning.positions[survey.live], axis=0).any()):
            return None
        soundscape = Onset().listen(stretch, survey, tuning)
        judge = Judge(survey, tuning, self._sound.channels, self._is_wanted)

        @cache
        def find(sources: int | None) -> Heard:
            heard = judge.heard(*soundscape.find(sources or 1), sources)
            if sources and sources > 1 and not heard.significant.any():
                # Several sources can share out a misfit, which shows best in one.
                heard = replace(heard, fit=find(1).fit, notes=find(1).notes)
            return heard

        if self.method == DEFAULT_METHOD:
            return find
        from sbl_experiments.doa.audio.wideband import Wideband

        wideband = Wideband(self.method, stretch, tuning, np.flatnonzero(survey.live), find(None).tones_hz)
        return lambda sources: wideband.redo(find(sources))

    def _survey(self, stretch: Stretch) -> Survey:
        rate = self._sound.rate_hz
        seconds = max(_LONG_SECONDS, _LONG_CROSSINGS * self._crossing, _LONG_SAMPLES / rate)
        low, high = self._surveyed_hz
        seconds = min(seconds, _MOST_BINS / (high - low), stretch.length / rate / _LEAST_FRAMES)
        return Survey(stretch, framing_of(seconds, rate), self._surveyed_hz)


def _known(method: str) -> str:
    names = [DEFAULT_METHOD, *METHODS["wideband"]]
    if method in names:
        return method
    if method in METHODS["doa"]:
        raise InputError(f"{method} is a narrowband method; give `frequency_hz`, or choose {', '.join(names)}")
    raise InputError(unknown("method", method, names))
