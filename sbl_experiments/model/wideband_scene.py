"""The wideband scene: sources that are generated in time, delayed at each sensor and cut into frequency bins."""

from functools import partial
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from sbl_experiments.model import waveforms
from sbl_experiments.model.frames import Framing, Window
from sbl_experiments.model.manifolds import Manifold, paths
from sbl_experiments.model.placement import truths_of
from sbl_experiments.model.scene import Scene, Streams
from sbl_experiments.model.signals import complex_gaussian, draw_sources
from sbl_experiments.support.errors import SettingError

MAX_FRAME_LENGTH = 2**16


class WidebandScene(Scene):
    """X_j = A_j S_j + noise in each bin j: exactly for Gaussian bins, and nearly for signals generated in time.

    Lengths are in wavelengths at the top of the band, so the default spacing aliases in no bin. A snapshot is a frame.
    The SNR is a unit-power source's power over that of the white noise within the band. Frames are scaled so that such
    a source has a power of about 1 in a bin, on average, and the noise has 10^(-snr_db/10) in each.
    """

    waveform: Literal["chirp", "noise", "gaussian", "shared"] = "chirp"
    """`chirp` (repeating linear sweeps of the band), `noise` (flat within the band), `gaussian` (independent
    amplitudes in each bin and frame, with no signal in time: the model that the bounds assume), or `shared` (the
    same, but a source has one amplitude for all bins at the origin, as in eq. 57 of the BSBL paper)."""
    band_hz: tuple[float, float] = (800.0, 1200.0)
    """What the sources fill. Methods get the bins whose centres lie in it."""
    sample_rate_hz: float = Field(8000.0, gt=0, le=1e15)
    """More than twice the top of the band."""
    frame_length: int = Field(512, ge=4, le=MAX_FRAME_LENGTH)
    """In samples. Bins are `sample_rate_hz` / `frame_length` apart."""
    frame_overlap: float = Field(0.5, ge=0, lt=1)
    """The share of a frame that the next one repeats."""
    window: Window = "hann"
    """The frames' taper: `hann` or `rectangular`."""

    @model_validator(mode="after")
    def _check_band(self) -> Self:
        low, high = self.band_hz
        if not 0 <= low < high:
            raise SettingError(("band_hz",), f"got [{low:g}, {high:g}]; give [low, high] with 0 <= low < high")
        if 2 * high >= self.sample_rate_hz:
            raise SettingError(("band_hz",), f"this reaches {high:g} Hz, so sample_rate_hz must be over {2 * high:g}")
        if not self.bins:
            step = self.sample_rate_hz / self.frame_length
            raise SettingError(("band_hz",), f"bins are {step:g} Hz apart and none lies here; raise frame_length")
        if self.waveform in ("gaussian", "shared"):
            if self.bits:
                raise SettingError(("bits",), "samples in time are what is quantised; use waveform: chirp or noise")
            return self
        of_bins = {
            "signal": self.signal != "gaussian",
            "coherent_groups": self.coherent_groups,
            "sources": self.sources == 0,
            "min_sources": self.count_varies,
        }
        for key, given in of_bins.items():
            if given:
                raise SettingError((key,), "this shapes the amplitudes in each bin; use waveform: gaussian")
        if self.bits and (self.phase_error_deg or self.coupling):
            raise SettingError(("bits",), "phase errors and coupling act on the bins, after this; remove one or other")
        if self.correlation:
            raise SettingError(("correlation",), "a signal in time fixes how its frames relate; use waveform: gaussian")
        if self.source_correlation and self.waveform == "chirp":
            raise SettingError(("source_correlation",), "the chirps are uncorrelated; use waveform: noise or gaussian")
        if (crossing := self.manifold_at([1.0]).aperture * self.sample_rate_hz / high) > self.frame_length:
            raise SettingError(
                ("frame_length",), f"a wave takes {crossing:.0f} samples to cross this array; give a longer frame"
            )
        if self.waveform == "noise" and (high - low) * self.frame_length < self.sample_rate_hz:
            raise SettingError(("band_hz",), "noise needs a band at least one bin wide; widen it or raise frame_length")
        return self

    @property
    def framing(self) -> Framing:
        """The short-time transform."""
        hop = max(1, round(self.frame_length * (1 - self.frame_overlap)))
        return Framing(self.sample_rate_hz, self.frame_length, hop, self.window)

    @property
    def bins(self) -> range:
        """Their numbers in the transform."""
        return self.framing.bins_within(*self.band_hz)

    @property
    def frequencies_hz(self) -> np.ndarray:
        """The J bins' centres."""
        return self.framing.frequencies_hz(self.bins)

    @property
    def manifold(self) -> Manifold:
        return self.manifold_at(self.frequencies_hz / self.band_hz[1])

    def draw(self, rng: np.random.Generator, trials: int) -> dict[str, np.ndarray]:
        """`x` (trials x J x N x L) and the truths (trials x K); for Gaussian bins also `signals` (trials x J x K x L).

        Errors of gain and phase, and the coupling, are the same in every bin, and leave the noise alone.
        """
        points, manifold = self.draw_points(rng, trials), self.manifold
        positions, gains = self.draw_flaws(rng, trials)
        streams = Streams(rng)
        gains = gains * self._alive(streams, trials)
        if self.waveform in ("chirp", "noise"):
            return self._heard_in_time(rng, streams, positions, gains, points) | truths_of(manifold.space, points)
        count, shape = trials * len(self.bins), (trials, len(self.bins), -1, self.snapshots)
        gaussian = draw_sources(rng, count, self.powers, self.source_correlation, self.beta, self.snapshots)
        data = self._sources(streams, points, gaussian.reshape(shape))
        if self.waveform == "shared":
            data["signals"] = np.repeat(data["signals"][:, :1], len(self.bins), axis=1)
        heard = self._flawed(manifold.response_at(positions, points) @ data["signals"], gains)
        noise, levels = self._noise(streams, complex_gaussian(rng, *heard.shape))
        return {"x": heard + np.sqrt(self.noise_variance) * noise} | data | levels

    def _heard_in_time(
        self, rng: np.random.Generator, streams: Streams, positions: np.ndarray, gains: np.ndarray, points: np.ndarray
    ) -> dict[str, np.ndarray]:
        samples = self._draw_in_time(rng, positions, points)
        noise, levels = self._noise(streams, rng.standard_normal(samples.shape))
        deviation, transform = np.sqrt(self.noise_variance), partial(self.framing.transform, bins=self.bins)
        if self.bits:
            return {"x": transform(self._converted(gains.real[..., None] * samples + deviation * noise))} | levels
        # A complex gain has no meaning for real samples, so it acts on the bins.
        return {"x": self._flawed(transform(samples), gains) + deviation * transform(noise)} | levels

    def _flawed(self, heard: np.ndarray, gains: np.ndarray) -> np.ndarray:
        return gains[:, None, :, None] * (self.coupling_matrix() @ heard if self.coupling else heard)

    def _draw_in_time(self, rng: np.random.Generator, positions: np.ndarray, points: np.ndarray) -> np.ndarray:
        low, high = (edge / self.sample_rate_hz for edge in self.band_hz)
        delays = paths(positions, self.space.directions(points), self.space.ranges(points)) / high
        # White noise of unit variance has this much of it within the band.
        powers = self.powers * 2 * (high - low)
        samples = self.framing.samples_for(self.snapshots)
        if self.waveform == "noise":
            return waveforms.band_noise(rng, delays, powers, (low, high), self.source_correlation, samples)
        periods = self.frame_length * waveforms.sweep_periods(self.source_count)
        return waveforms.chirps(rng, delays, powers, (low, high), periods, samples)
