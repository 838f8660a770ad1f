"""Audio to findings, by the onset method or any wideband one."""

import math
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, cast

import numpy as np

from sbl_experiments.doa.audio.cells import SEGMENT_FRAMES
from sbl_experiments.doa.audio.mixture import Mixture
from sbl_experiments.doa.audio.onset import Onset
from sbl_experiments.kernels.sky import Sky, Sources, angles_of, aperture, distances
from sbl_experiments.locating.answer import Answer, Finder
from sbl_experiments.model.frames import Framing
from sbl_experiments.model.manifolds import Manifold
from sbl_experiments.model.spaces import Space
from sbl_experiments.recordings.recording import Recording
from sbl_experiments.support.errors import InputError, unknown

if TYPE_CHECKING:
    from sbl_experiments.doa.data import Data

DEFAULT_METHOD = "onset"
_SPEECH_HZ = (500, 8000)
_WIDEST_WAVELENGTHS = 24
# Short frames keep the direct sound apart from its first echoes; the covariance methods do better with longer ones.
_ONSET_SECONDS, _COVARIANCE_SECONDS = 0.008, 0.032
_LEAST_BINS, _MOST_BINS = 16, 128


def default_band(places: np.ndarray, rate_hz: float, speed: float) -> tuple[float, float]:
    """That of speech, or up to where the closest pair aliases if that is higher, as far as the sample rate allows.

    Aliases differ from bin to bin, so they do little harm. A large array's band is lowered to keep its beams wide.
    """
    apart = distances(places)
    high = max(_SPEECH_HZ[1], speed / (2 * apart[apart > 0].min()))
    high = min(high, 0.475 * rate_hz, _WIDEST_WAVELENGTHS * speed / apart.max())
    return min(_SPEECH_HZ[0], high / 8), high


class Wideband:
    """A `Recording` of audio. The onset method's fit also counts and judges the sources of the other methods."""

    def __init__(
        self,
        audio: Recording,
        places: np.ndarray,
        band_hz: tuple[float, float],
        speed: float,
        method: str | None,
        notes: list[str],
    ) -> None:
        self.length, self.rate_hz = audio.length, cast(float, audio.rate_hz)
        self.description = f"{audio.description}, {band_hz[0]:.5g} to {band_hz[1]:.5g} Hz, {speed:g} m/s"
        self.method = (method or DEFAULT_METHOD).lower()
        self.space: Space = Manifold.of(places, [band_hz[1] / speed], measured=True).space
        if self.space.shell:
            raise InputError("sound needs microphones on a line or in a plane")
        positions = (places - self.space.centre) @ self.space.frame[: self.space.axes].T
        self._audio, self._positions, self._notes = audio, positions, notes
        self._band_hz, self._speed, self._in_wavelengths = band_hz, speed, positions * band_hz[1] / speed
        self._sky = Sky.resolving(self._in_wavelengths, 1 if self.space.axes == 1 else 4)
        self.shortest = self._framing(_ONSET_SECONDS if self.method == DEFAULT_METHOD else _COVARIANCE_SECONDS)[
            0
        ].length
        if self.method != DEFAULT_METHOD:
            _check_method(self.method)

    def finder(self, start: int, stop: int) -> Finder | None:
        """Read these samples; None if the band is silent."""
        framing, bins = self._framing(_ONSET_SECONDS)
        frequencies = framing.frequencies_hz(bins)
        runs = self._frames(framing, bins, start, stop)
        if (mixture := Onset().listen(runs, self._positions, frequencies / self._speed, self._sky)) is None:
            return None
        if stop - start == self.length and not mixture.live.all():
            silent = ", ".join(map(str, np.array(self._audio.channels)[~mixture.live]))
            self._notes.append(f"Channel {silent} is silent or nearly so; the onset method leaves it out.")
        emphasis = (2 * np.sin(np.pi * frequencies / framing.sample_rate_hz)) ** 2
        power = float(2 * bins.step / framing.length * np.sum(mixture.power / emphasis))
        if self.method != DEFAULT_METHOD:
            return self._other_finder(mixture, power, start, stop)
        spectrum = mixture.spectrum().sum(axis=0)
        return lambda sources: self._answer(mixture.find(sources), power, spectrum)

    def _other_finder(self, mixture: Mixture, power: float, start: int, stop: int) -> Finder:
        from sbl_experiments.doa.method import Method
        from sbl_experiments.doa.problem import Problem, dictionary_of
        from sbl_experiments.registry import solver_class

        solver = cast(Method, solver_class("wideband", self.method)())
        framing, bins = self._framing(_COVARIANCE_SECONDS)
        manifold = Manifold.of(self._positions, framing.frequencies_hz(bins) / self._speed)
        band = dictionary_of(manifold, self._sky.step_deg)
        on_line, sky = manifold.space.is_line, self._sky
        data = cache(lambda: self._covariances(framing, bins, start, stop, band.order))

        def find(sources: int | None) -> Answer:
            count = len(mixture.find(None).directions) if sources is None else sources
            problem = Problem(band, max(count, 1), (stop - start) // framing.hop, has_snapshots=False)
            if obstacle := solver.obstacle(problem):
                raise InputError(f"{self.method} {obstacle}")
            found = solver.solve(data(), problem)
            assert found.spectrum is not None
            directions = band.space.waves(found.points[0, :count])[:, : 2 - on_line]
            heights = found.spectrum[0, band.grid.nearest(np.pad(sky.directions, [(0, 0), (0, 2 + on_line)]))]
            return self._answer(_judged(directions, mixture), power, heights)

        return find

    def _answer(self, found: Sources, power: float, spectrum: np.ndarray) -> Answer:
        """Over a wide band, each bin's aliases lie elsewhere, and none is left."""
        low, high = self._band_hz
        positions = np.linspace(low / high, 1, 9)[:, None, None] * self._in_wavelengths
        narrow, none = low > high / 2, found.directions[:0]
        aliases = [self._sky.aliases(positions, own, 0.9) if narrow else none for own in found.directions]

        def points(directions: np.ndarray) -> np.ndarray:
            return self.space.points(np.pad(directions, [(0, 0), (0, 4 - self.space.axes)]))

        others = [points(directions) for directions in aliases]
        if self.space.has_mirror:
            others = [
                np.vstack([one, self.space.mirrored(np.vstack([own, one]))])
                for own, one in zip(points(found.directions), others, strict=True)
            ]
        columns = points(found.directions), found.std_deg, found.shares * power, found.significant, others
        grid = points(self._sky.directions)
        return Answer(self.space, *columns, grid, spectrum[: len(grid)]).only(np.arange(len(others)))

    def _covariances(self, framing: Framing, bins: range, start: int, stop: int, order: np.ndarray) -> "Data":
        from sbl_experiments.doa.data import Data

        sums, count = np.zeros((2, 1, len(bins), len(order), len(order)), complex), 0
        for frames in self._frames(framing, bins, start, stop):
            count += frames.shape[2]
            for total, x in zip(sums, (frames.astype(complex), np.sign(frames).astype(complex)), strict=True):
                total += x @ x.conj().mT
        return Data.of_covariance(sums[0] / count, order, sums[1] / count)

    def _framing(self, seconds: float) -> tuple[Framing, range]:
        """Frames also last long enough for a wave to cross the array many times, and for the band to hold some bins."""
        (low, high), rate = self._band_hz, self.rate_hz
        seconds = max(seconds, 8 * aperture(self._positions) / self._speed, _LEAST_BINS / (high - low))
        hop = 8 * math.ceil(seconds * rate / 16)
        framing = Framing(rate, 2 * hop, hop)
        bins = framing.bins_within(low, high)
        return framing, bins[:: math.ceil(len(bins) / _MOST_BINS)]

    def _frames(self, framing: Framing, bins: range, start: int, stop: int) -> Iterator[np.ndarray]:
        blocks = self._audio.blocks(start, stop, SEGMENT_FRAMES * framing.hop)
        return framing.stream(_differenced(blocks), bins, framing.length - framing.hop)


def _differenced(blocks: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
    """x[t] - x[t - 1]. It flattens speech, whose strong low frequencies would leak into every bin."""
    last = None
    for block in blocks:
        yield np.diff(block, prepend=block[:, :1] if last is None else last)
        last = block[:, -1:]


def _judged(directions: np.ndarray, mixture: Mixture) -> Sources:
    """Another method's directions. The distance to the onset fit that starts from them counts as error."""
    if not np.isfinite(directions).all():
        raise FloatingPointError("its spectrum is not finite")
    fit = mixture.near(directions)
    apart = (angles_of(directions) - angles_of(fit.directions) + 180) % 360 - 180
    return fit._replace(directions=directions, std_deg=np.hypot(fit.std_deg, apart))


def _check_method(method: str) -> None:
    from sbl_experiments.registry import METHODS

    if method in METHODS["doa"] and method not in METHODS["wideband"]:
        raise InputError(
            f"{method} is a narrowband method; give `frequency_hz`, or choose {', '.join(METHODS['wideband'])}"
        )
    if method not in METHODS["wideband"]:
        raise InputError(unknown("method", method, [DEFAULT_METHOD, *METHODS["wideband"]]))
