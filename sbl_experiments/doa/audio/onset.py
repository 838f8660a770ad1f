"""The default method for audio."""

from functools import partial

import numpy as np

from sbl_experiments.doa.audio.cells import SEGMENT_FRAMES, CellPicker
from sbl_experiments.doa.audio.echoes import origins_of
from sbl_experiments.doa.audio.field import lasting_excess
from sbl_experiments.doa.audio.mixture import MOST_SOURCES, Mixture
from sbl_experiments.doa.audio.sound import Stretch, mean_squares
from sbl_experiments.doa.audio.source import Source
from sbl_experiments.doa.audio.steady import SteadySounds
from sbl_experiments.doa.audio.survey import Survey, Tones
from sbl_experiments.doa.audio.tuning import Tuning
from sbl_experiments.model.frames import Framing
from sbl_experiments.support.solver import Card, Solver

# A cell must have this many times the power that steady tones put in its bin, which their beats do not reach.
_OVER_TONES = 5.0
# What is this far below the loudest tone is its background, and a tone this far below the loudest sound is a spur.
_BACKGROUND, _SPUR = 1e-2, 1e-3
# A bin that is not coherent counts for this much, in case no other is.
_INCOHERENT = 1e-3
# The clarity that chance can give a diffuse field, with paths that differ by this many wavelengths at most; and the
# excess agreement that such a source must show over all frames.
_BY_CHANCE, _BROADSIDE, _LEAST_LASTING = 0.3, 0.2, 0.06


class Onset(Solver):
    """Find talkers from the time-frequency cells where the power has just risen, and hums from their steady tones.

    At an onset the direct sound has arrived and the echoes have not. A cell is compared with a wave after whitening by
    the coherence of a diffuse field, so that what remains of the reverberation favours no direction. The cells are
    shared out among the sources, and each source's direction, off the grid, is where its cells agree most. A source
    whose sound is a delayed copy of another's is an echo. Steady tones are kept out of those cells, and are fitted
    apart, against the same field. It takes any array, and counts the sources.

    It assumes that one source dominates a cell or a tone. Steady noises that overlap in time suit the wideband methods
    better. It runs on recordings, and not in sweeps.
    """

    card = Card(
        "Onsets and steady tones against a diffuse field; the default of `sblx estimate` for audio",
        "This project",
        needs=("audio",),
    )

    def listen(self, stretch: Stretch, survey: Survey, tuning: Tuning) -> "Soundscape":
        """Read a stretch in which the sensors that hear anything span some distance."""
        return Soundscape(_onsets(stretch, survey, tuning), survey, tuning)


class Soundscape:
    """The onsets and the tones of one stretch."""

    def __init__(self, mixture: Mixture | None, survey: Survey, tuning: Tuning) -> None:
        self._mixture, self._speed, live = mixture, tuning.speed, survey.live[survey.sensors]
        self._survey, self._band_hz = survey, tuning.band_hz
        self._search = tuning.search(survey.sensors[live])
        self._tones = survey.tones._replace(x=survey.tones.x[:, live])
        self._loudest = self._tones.powers[self._tones.frequencies_hz >= tuning.band_hz[0]].max(initial=0)
        self._origins = partial(
            origins_of, survey, tuning.search(survey.sensors), band_hz=tuning.band_hz, speed=tuning.speed
        )

    def find(self, least: int) -> tuple[list[Source], np.ndarray]:
        """All significant sources, then others up to `least` if there are any; and a spectrum over the grid."""
        found = self._mixture.find(least, self._origins) if self._mixture else []
        talkers = [source for source in found if source.significant and source.power > _BACKGROUND * self._loudest]
        if len(talkers) == 1 and self._is_reverberation(talkers[0]):
            talkers = []
        spares = [source.doubted() for source in found if source not in talkers]
        spectrum = self._mixture.spectrum() if self._mixture else np.zeros(len(self._search.grid.waves))
        # Beside a talker, a peak that comes and goes is a vowel.
        tones = self._tones.only(self._tones.steady) if talkers else self._tones
        loudest = max([*(source.power for source in talkers), *tones.powers[self._is_telling(tones)]], default=0)
        tones = tones.only(tones.powers > _SPUR * loudest)
        if not len(tones.powers):
            return talkers + spares, spectrum
        steady = SteadySounds(tones, self._search, self._speed)
        known = np.reshape([source.wave for source in talkers], (-1, 4))
        hums = steady.find(known, least - len(found), max(MOST_SOURCES, least))
        hums = [hum for hum in hums if not (hum.significant and any(hum.is_like(one, self._search) for one in talkers))]
        doubtful = spares + [hum for hum in hums if not hum.significant]
        # Against the vague tones of vowels, onsets that outweigh the band's loudest tone are the better guess.
        most = np.inf if tones.steady.any() else self._loudest
        doubtful.sort(key=lambda source: -(min(source.power, most) if source.tones_hz else source.power))
        return talkers + [hum for hum in hums if hum.significant] + doubtful, spectrum + steady.spectrum()

    def _is_reverberation(self, source: Source) -> bool:
        """A diffuse field swells by chance mostly in what all microphones of a compact array share, so its onsets
        seem to come from broadside. The mean over all frames has no such bias."""
        survey, (low, high) = self._survey, self._band_hz
        bins = (low <= survey.frequencies_hz) & (survey.frequencies_hz <= high) & survey.coherent
        spread = np.ptp(self._search.paths(source.wave[None])) * high / self._speed
        if source.clarity > _BY_CHANCE or spread > _BROADSIDE or not bins.any():
            return False
        live = survey.live[survey.sensors]
        covariances, wavenumbers = (
            survey.covariances[bins][:, live][:, :, live],
            survey.frequencies_hz[bins] / self._speed,
        )
        return lasting_excess(covariances, self._search, wavenumbers, source.wave) < _LEAST_LASTING

    def _is_telling(self, tones: Tones) -> np.ndarray:
        """Flags: False for a tone so low that it says nothing of its direction, and so must not drown one that does."""
        return tones.frequencies_hz * self._search.aperture > 0.05 * self._speed


def _onsets(stretch: Stretch, survey: Survey, tuning: Tuning) -> Mixture | None:
    """None if steady tones fill the band."""
    framing, bins = tuning.short_frames
    frequencies, live = framing.frequencies_hz(bins), np.flatnonzero(survey.live)
    floor = _OVER_TONES * _spill(survey.tones.only(survey.tones.steady), frequencies, framing)
    usable = np.interp(frequencies, survey.frequencies_hz, survey.usable)
    picker = CellPicker(frequencies / frequencies[-1] * (usable + _INCOHERENT), floor)
    for run in stretch.frames(framing, range(bins.start - 1, bins.stop + 1), SEGMENT_FRAMES):
        picker.add(run if survey.live.all() else run[:, live])
    cells = picker.cells()
    if not cells.weights.any():
        return None
    power = np.maximum(cells.power.mean(axis=1) - floor, 0)
    total = float(mean_squares(power, frequencies, framing).sum())
    return Mixture(cells, tuning.search(live), frequencies / tuning.speed, total)


def _spill(tones: Tones, frequencies_hz: np.ndarray, framing: Framing) -> np.ndarray:
    """The most power that these tones put in bins at these frequencies, by the envelope of a Hann taper's lobes."""
    apart = np.abs(frequencies_hz[:, None] - tones.frequencies_hz) * framing.length / framing.sample_rate_hz
    peaks = (2 / 3) * tones.powers / mean_squares(np.ones(1), tones.frequencies_hz, framing)
    return np.maximum(1, np.pi * apart * (apart**2 - 1)) ** -2 @ peaks
