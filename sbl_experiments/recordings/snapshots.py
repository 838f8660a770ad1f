"""A recording as narrowband data: its own snapshots, a band within them, one frequency of sound, or a covariance."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from sbl_experiments.model.frames import Framing
from sbl_experiments.recordings.recording import Recording
from sbl_experiments.recordings.request import Request
from sbl_experiments.support.errors import InputError

# More numbers than this are reduced to their covariance piece by piece.
_MOST_VALUES = 2**24
# The mean of fewer snapshots is mostly signal.
_LEAST_FOR_A_MEAN = 32
_LEAST_BINS = 8
_TONE_FRAME_SECONDS, _LEAST_CYCLES = 0.032, 16


class Stretch(NamedTuple):
    """Part of a recording: N x L snapshots, or their N x N covariance X X^H / L."""

    values: np.ndarray
    snapshots: int | None  # L, if it is known
    is_covariance: bool = False
    offset: np.ndarray | None = None  # a constant in each channel that chance does not explain, and that was left in

    @property
    def covariance(self) -> np.ndarray:
        """N x N."""
        return self.values if self.is_covariance else self.values @ self.values.conj().T / self.values.shape[1]


@dataclass(frozen=True)
class Snapshots:
    """`read(start, stop)` counts in the recording's own samples, of which it needs `shortest`."""

    read: Callable[[int, int], Stretch]
    description: str
    frequency_hz: float | None  # of the waves
    shortest: int = 1


def narrowband(recording: Recording, request: Request, notes: list[str]) -> Snapshots:
    """Whichever kind the options ask for."""
    frequency_hz = request.frequency_hz or recording.frequency_hz
    if request.covariance:
        request.refuse("a covariance", "dc")
        stretch = Stretch(_checked_covariance(recording), request.snapshots, is_covariance=True)
        return Snapshots(
            lambda start, stop: stretch, f"the covariance of {len(recording.channels)} sensors", frequency_hz
        )
    if not recording.is_complex:
        assert request.frequency_hz
        return _tone(recording, request.frequency_hz)
    centred = request.dc == "remove" or (
        request.dc is None and recording.from_receiver and recording.length >= _LEAST_FOR_A_MEAN
    )
    if centred:
        notes.append("Each channel's mean, a receiver's DC offset, was removed; set `dc` to keep for a signal at 0 Hz.")
    shortest = min(_LEAST_FOR_A_MEAN, recording.length) if centred else 1
    if not request.band_hz:
        return Snapshots(partial(_whole, recording, centred), recording.description, frequency_hz, shortest)
    low, high = _offsets_hz(request.band_hz, recording.rate_hz, frequency_hz)
    assert recording.rate_hz
    shortest = max(shortest, math.ceil(_LEAST_BINS * recording.rate_hz / (high - low)))
    if shortest > (most := min(recording.length, _MOST_VALUES // len(recording.channels))):
        raise InputError(
            f"`band_hz`: in this recording, a band must be {_LEAST_BINS * recording.rate_hz / most:.3g} Hz wide or more"
        )
    read = partial(_in_band, recording, centred, (low / recording.rate_hz, high / recording.rate_hz), shortest)
    description = f"{recording.description}, {low:+.6g} to {high:+.6g} Hz from the centre"
    return Snapshots(read, description, frequency_hz and frequency_hz + (low + high) / 2, shortest)


def _pieces(recording: Recording, centred: bool, start: int, stop: int, multiple: int = 1) -> Iterator[np.ndarray]:
    """Each piece loses its own mean, since an offset drifts as a receiver warms up."""
    for piece in recording.blocks(start, stop, multiple):
        yield piece - piece.mean(axis=1, keepdims=True) if centred else piece


def _whole(recording: Recording, centred: bool, start: int, stop: int) -> Stretch:
    count = stop - start
    with np.errstate(all="ignore"):  # values too large to square are reported where the data is solved
        if count * len(recording.channels) <= _MOST_VALUES:
            x = np.ascontiguousarray(recording.read(start, stop))
            mean = x.mean(axis=1)
            if centred:
                return Stretch(x - mean[:, None], count)
            return Stretch(x, count, offset=_notable(mean, np.vdot(x, x).real / count, count))
        products, mean = np.zeros((len(recording.channels),) * 2, complex), np.zeros(len(recording.channels), complex)
        for piece in _pieces(recording, centred, start, stop):
            products += piece @ piece.conj().T / count
            mean += piece.sum(axis=1) / count
        return Stretch(products, count, True, _notable(mean, np.trace(products).real, count))


def _notable(mean: np.ndarray, power: float, count: int) -> np.ndarray | None:
    """By chance, the mean of L snapshots holds 1 / L of their power."""
    steady = np.vdot(mean, mean).real
    return mean if count >= _LEAST_FOR_A_MEAN and steady * count > 25 * (power - steady) and steady > 0 else None


def _offsets_hz(band_hz: tuple[float, float], rate_hz: float | None, centre_hz: float | None) -> tuple[float, float]:
    """A band may be given from the centre frequency, or in full."""
    if rate_hz is None:
        raise InputError("a band within snapshots needs `rate_hz`, the number of snapshots a second")
    for origin in (0, centre_hz or 0):
        if -rate_hz / 2 <= band_hz[0] - origin and band_hz[1] - origin <= rate_hz / 2:
            return band_hz[0] - origin, band_hz[1] - origin
    raise InputError(
        f"`band_hz`: got {band_hz[0]:g} {band_hz[1]:g}, but the recording reaches {rate_hz / 2:g} Hz to either side of "
        + (f"{centre_hz:.10g} Hz" if centre_hz else "its centre; give offsets from that, or `frequency_hz`")
    )


def _in_band(
    recording: Recording, centred: bool, band: tuple[float, float], shortest: int, start: int, stop: int
) -> Stretch:
    """Each bin of each piece's transform that lies in the band, in cycles a sample, is a snapshot.

    The pieces' ends are tapered, or a strong signal nearby would leak in. The bins are then not quite independent,
    and are counted as mean(w^2)^2 / mean(w^4) of a snapshot each.
    """
    products, count = np.zeros((len(recording.channels),) * 2, complex), 0.0
    for piece in _pieces(recording, centred, start, stop, 2 ** math.ceil(math.log2(shortest))):
        if (length := piece.shape[1]) < shortest:
            continue
        along = (np.arange(length) + 0.5) / length
        taper = np.sin(np.pi / 2 * np.minimum(8 * np.minimum(along, 1 - along), 1)) ** 2
        frequencies = np.fft.fftfreq(length)
        bins = np.fft.fft(np.multiply(piece, taper, order="C"))[:, (band[0] <= frequencies) & (frequencies <= band[1])]
        products += bins @ bins.conj().T / np.sum(taper**2)
        count += bins.shape[1] * np.mean(taper**2) ** 2 / np.mean(taper**4)
    return Stretch(products / (stop - start), round(count), is_covariance=True)


def _tone(sound: Recording, frequency_hz: float) -> Snapshots:
    """One bin of the short-time transform, with frames cut so that it lies at this frequency."""
    assert sound.rate_hz
    if not frequency_hz < 0.49 * sound.rate_hz:
        raise InputError(
            f"`frequency_hz`: got {frequency_hz:g}; stay below half the sample rate of {sound.rate_hz:g} Hz, "
            "or give `iq_pairs` if the channels are I and Q of a radio"
        )
    cycles = max(round(_TONE_FRAME_SECONDS * frequency_hz), _LEAST_CYCLES)
    length = round(cycles * sound.rate_hz / frequency_hz)
    framing = Framing(sound.rate_hz, length, length // 2)
    if sound.length < length:
        raise InputError(f"{sound.name} has {sound.length} samples, and {frequency_hz:g} Hz needs at least {length}")

    def read(start: int, stop: int) -> Stretch:
        runs = framing.stream(sound.blocks(start, stop), range(cycles, cycles + 1), length - framing.hop)
        # Scaled so that a tone's power is its mean square.
        x = np.hstack([run[0] for run in runs]).astype(complex) * np.sqrt(3 / length)
        return Stretch(x, x.shape[1])

    return Snapshots(read, sound.description, frequency_hz, framing.hop)


def _checked_covariance(recording: Recording) -> np.ndarray:
    covariance = recording.read(0, recording.length)[:, recording.channels]
    # Text keeps about five digits.
    slack = 1e-3 * np.abs(covariance).max()
    if np.abs(covariance - covariance.conj().T).max() > slack:
        raise InputError(f"{recording.name} is not Hermitian, so it is no covariance; form it as X X^H / L")
    if np.linalg.eigvalsh(covariance)[0] < -slack * len(covariance) ** 0.5:
        raise InputError(f"{recording.name} has a negative eigenvalue, so it is no covariance; form it as X X^H / L")
    return (covariance + covariance.conj().T) / 2
