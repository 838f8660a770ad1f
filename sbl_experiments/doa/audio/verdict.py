"""Which sources to report and believe, and what to say when the sound and the array do not fit each other."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from sbl_experiments.doa.audio.source import Source
from sbl_experiments.doa.audio.survey import Survey
from sbl_experiments.doa.audio.tuning import Tuning

# The fit of what may be only noise is rough, so it must be far lower to blame the array.
_LEAST_FIT, _LEAST_FIT_OF_NOISE = 0.7, 0.4
# A better fit still fails if it takes errors in the positions of this share of the aperture, as swapped channels do.
_CLOSE_FIT, _MISPLACED = 0.92, 0.06
# A sound whose delays are under this share of the array's crossing time reaches all microphones at once.
_AT_ONCE = 0.02
# On an array wider than this, such a sound more likely means that the positions are not in metres.
_WIDEST_M = 3.0
_MAINS_HZ = (50, 60, 100, 120, 150, 180)
# In radians: the error of a direction that is only a guess.
_GUESS = 0.5

_NOTHING = (
    "No direction stands out. The channels may hold only noise, wind or reverberation, or may not have been recorded "
    "together; or the positions may be of other microphones, or not in metres."
)
_MISFIT = (
    "The channels share a sound, but no direction explains their delays (fit {:.2f}). Likely causes: channels in "
    "another order than the positions, positions not in metres, a wrong speed of sound, a microphone of reversed "
    "polarity, or a source so near that it needs `near_field`."
)
_ODD = (
    "Channel {} does not fit the wave that the others hear, and they are too few to be checked without it. It may be "
    "a processed channel and no microphone, or `channels` may not match the positions."
)
_COPIES = "All channels hold the very same signal, as when one microphone is saved several times."
_FLATTENED = "The channels that are left lie in a line or a plane, and cannot give all of a source's coordinates."
_TOO_WIDE = (
    "The sound reaches all microphones at once, although they span {:.3g} m. Unless the source is exactly broadside, "
    "the positions are not in metres."
)
_MAINS = "The hum at {:.0f} Hz is in phase on all channels, so it is probably electrical."
_ALIASED = (
    "The microphones are too far apart for so narrow a band, so a source fits its aliases as well. If you know its "
    "side, give `sector`."
)
_VAGUE = "Steady sound ({}) fits no direction well. In a room, standing waves do that; so do unequal microphones."


@dataclass(frozen=True)
class Heard:
    """K sources, in the order of their angles."""

    points: np.ndarray  # K x coordinates, with ranges in metres
    point_std: np.ndarray  # K x coordinates
    powers: np.ndarray  # the direct sound's mean square at one sensor
    significant: np.ndarray
    alias_points: list[np.ndarray]  # for each source, the other points that fit as well
    grid_points: np.ndarray
    spectrum: np.ndarray
    fit: float  # of the clearest source, from 0 to 1; NaN without one
    notes: tuple[str, ...]
    tones_hz: tuple[float, ...]  # the sources' tones, if they consist of nothing else

    @property
    def angles_deg(self) -> np.ndarray:
        """From broadside on a line along x, and otherwise azimuths."""
        return self.points[:, 0]

    @property
    def std_deg(self) -> np.ndarray:
        """Of those angles."""
        return self.point_std[:, 0]


class Judge:
    """For one stretch of a recording."""

    def __init__(
        self,
        survey: Survey,
        tuning: Tuning,
        channels: Sequence[int],
        is_wanted: Callable[[np.ndarray], np.ndarray] | None,
    ) -> None:
        self._survey, self._channels, self._is_wanted = survey, np.array(channels), is_wanted
        self._search = tuning.search(np.flatnonzero(survey.live))
        self._is_flattened = (
            replace(tuning, positions=tuning.positions[survey.live]).manifold.space.axes < self._search.space.axes
        )

    def heard(self, candidates: list[Source], spectrum: np.ndarray, count: int | None) -> Heard:
        """From candidates in order of merit. Without a `count`, those that are more than noise are reported."""
        notes = []
        if not (live := self._survey.live).all():
            notes.append(
                f"Channel {', '.join(map(str, self._channels[~live]))} is silent or nearly so, and is left out."
            )
        electrical = [source for source in candidates if self._is_electrical(source)]
        notes += [_MAINS.format(source.tones_hz[0]) for source in electrical]
        sure = [source for source in candidates if source.significant and source not in electrical]
        candidates = sure + [source for source in candidates if source not in sure]
        best = candidates[0] if candidates else None
        if flaw := best and self._flaw(best):
            notes.append(flaw)
            sure, reported = [], candidates[:1]
        else:
            sure = [source for source in sure if self._fits(source)]
            reported = sure or [source for source in candidates[:1] if source.tones_hz]
            if not (sure or electrical):
                notes.append(_VAGUE.format(_in_words(reported[0].tones_hz)) if reported else _NOTHING)
        if count:
            reported = (sure + [source for source in candidates if source not in sure])[:count]
        if aliased := [source for source in reported if not flaw and self._is_aliased(source)]:
            notes = [note for note in notes if note != _NOTHING] + [_ALIASED]
        flags = [source in sure and source not in aliased for source in reported]
        for source in compress(reported, flags):
            if source.tones_hz:
                angle = self._search.space.points(source.wave)[0]
                notes.append(f"The source at {angle:.1f} is steady sound ({_in_words(source.tones_hz)}).")
        fit = best.fit if best and (sure or flaw or best.tones_hz) else math.nan
        return self._tabled(reported, flags, count or 0, spectrum, fit, notes)

    def _flaw(self, source: Source) -> str | None:
        """What makes every direction doubtful, judging by the clearest source."""
        if self._survey.has_copies:
            return _COPIES
        if self._is_flattened:
            return _FLATTENED
        if not self._fits(source) and (source.significant or source.tones_hz or source.fit < _LEAST_FIT_OF_NOISE):
            return _MISFIT.format(source.fit)
        if source.odd_sensor is not None:
            return _ODD.format(self._channels[self._survey.live][source.odd_sensor])
        if self._search.aperture > _WIDEST_M and self._is_at_once(source) and self._survey.is_coherent_at_top:
            return _TOO_WIDE.format(self._search.aperture)
        return None

    def _fits(self, source: Source) -> bool:
        is_misplaced = source.fit < _CLOSE_FIT and source.path_error > _MISPLACED * self._search.aperture
        return source.fit >= _LEAST_FIT and not is_misplaced

    def _is_at_once(self, source: Source) -> bool:
        return bool(np.ptp(self._search.paths(source.wave[None])) < _AT_ONCE * self._search.aperture)

    def _is_electrical(self, source: Source) -> bool:
        is_mains = any(abs(tone - mains) < 0.02 * mains for tone in source.tones_hz[:1] for mains in _MAINS_HZ)
        return is_mains and self._is_at_once(source)

    def _is_aliased(self, source: Source) -> bool:
        """Whether more than one of its waves could be meant."""
        if not (len(source.aliases) and self._is_wanted):
            return bool(len(source.aliases))
        space = self._search.space
        points = space.points(np.vstack([source.wave, source.aliases]))
        images = space.mirrored(points) if space.has_mirror else points
        return bool(np.count_nonzero(self._is_wanted(points) | self._is_wanted(images)) > 1)

    def _tabled(
        self, sources: list[Source], flags: list[bool], least: int, spectrum: np.ndarray, fit: float, notes: list[str]
    ) -> Heard:
        search, space = self._search, self._search.space
        # With nothing left to fit, as beside a lone tone, the spectrum's highest cells stand in.
        for wave in search.grid.waves[np.argsort(-spectrum)[: max(least - len(sources), 0)]]:
            sources = [*sources, Source(wave, np.zeros(len(space.coordinates)), 0.0, False, np.empty((0, 4)), 1.0)]
            flags = [*flags, False]
        points = space.points(np.reshape([source.wave for source in sources], (-1, 4)))
        order = np.argsort(points[:, 0])
        return Heard(
            points[order],
            np.reshape([self._deviations(source) for source in sources], points.shape)[order],
            np.array([source.power for source in sources])[order],
            np.array(flags, bool)[order],
            [search.alias_points(sources[k].wave, sources[k].aliases) for k in order],
            search.grid.points,
            spectrum,
            fit,
            tuple(notes),
            tuple(tone for source in sources for tone in source.tones_hz)
            if all(source.tones_hz for source in sources)
            else (),
        )

    def _deviations(self, source: Source) -> np.ndarray:
        """A fit to noise or to the wrong array can look sharp, but is only a guess."""
        if (
            self._fits(source)
            and not self._is_flattened
            and (source.significant or source.tones_hz or source.is_masked)
        ):
            return source.deviations
        guess = self._search.deviations(source.wave, _GUESS**2 * np.eye(self._search.space.dimensions))
        return np.hypot(source.deviations, guess)


def _in_words(tones_hz: tuple[float, ...]) -> str:
    if len(tones_hz) == 1:
        return f"a tone at {tones_hz[0]:.5g} Hz"
    return f"{len(tones_hz)} tones from {tones_hz[0]:.5g} to {tones_hz[-1]:.5g} Hz"
