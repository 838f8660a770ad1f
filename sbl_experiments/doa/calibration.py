"""Each channel's gain and phase, from a table or a reference recording, and their removal from the data.

A channel with the complex gain g records g times what a perfect one would. A reference holds one signal, so between
different channels its covariance is R[m, n] = v[m] conj(v[n]), where v is g times the array's response to that signal.
"""

import math
from contextlib import ExitStack
from typing import Any

import numpy as np

from sbl_experiments.model.frames import Framing
from sbl_experiments.model.manifolds import Manifold
from sbl_experiments.recordings.recording import Recording
from sbl_experiments.recordings.reference import open_reference
from sbl_experiments.recordings.request import Request
from sbl_experiments.recordings.snapshots import narrowband
from sbl_experiments.support.errors import InputError

_STEPS = 40
_FILTER_SECONDS, _LEAST_TAPS = 0.064, 256
_MOST_PRODUCTS = 2**22


def narrowband_gains(
    request: Request, channels: int, chosen: list[int], places: np.ndarray, notes: list[str]
) -> np.ndarray:
    """N complex gains, by which to divide the `chosen` of a recording's `channels`. `places` are in wavelengths."""
    manifold = Manifold.of(places, measured=True)
    with ExitStack() as stack:
        reference = open_reference(request, channels, chosen, notes, stack)
        if isinstance(reference, np.ndarray):
            notes.append(_note("a table of gains", request))
            return reference / _response(request, manifold)[0]
        if not (reference.is_complex or request.frequency_hz):
            raise InputError(
                f"{reference.name} is sound, but the data to calibrate are snapshots; give a like recording"
            )
        is_covariance = request.covariance and reference.length in (channels, len(chosen))
        stretch = narrowband(reference, request.model_copy(update={"covariance": is_covariance}), []).read(
            0, reference.length
        )
    shape, clear = _one_signal(stretch.covariance[None], stretch.snapshots or 1000)
    _check_clear(reference, clear, chosen)
    notes.append(_note(reference.name, request, is_recording=True))
    return _relative(shape / _response(request, manifold))[0]


def calibrated(x: np.ndarray, places: np.ndarray, calibration: Any, angle: Any) -> np.ndarray:
    """... x N x L snapshots as perfect channels would have recorded them. `places` are in wavelengths."""
    request, sensors = Request.of({"calibration": calibration, "calibration_angle": angle}), len(places)
    return x / narrowband_gains(request, sensors, list(range(sensors)), places, [])[:, None]


def equalise(sound: Recording, request: Request, places: np.ndarray, speed: float, notes: list[str]) -> None:
    """From now on, `sound` is read through filters that undo the channels' gains at every frequency."""
    assert sound.rate_hz
    crossing = np.linalg.norm(np.ptp(places, axis=0)) / speed if request.calibration_angle else 0
    taps = 2 ** math.ceil(math.log2(max(_LEAST_TAPS, sound.rate_hz * max(_FILTER_SECONDS, 16 * crossing))))
    with ExitStack() as stack:
        reference = open_reference(request, sound.all_channels, sound.channels, notes, stack)
        if isinstance(reference, np.ndarray):
            request.refuse("a table of gains for sound", "calibration_angle")
            gains = np.tile(reference, (taps // 2 + 1, 1))
            notes.append(_note("a table of gains", request))
        else:
            if reference.is_complex or reference.rate_hz != sound.rate_hz or reference.length < 2 * taps:
                raise InputError(
                    f"{reference.name} must be sound at {sound.rate_hz:g} Hz, of {2 * taps:,} samples or more"
                )
            gains = _gains_by_frequency(reference, taps, request, places / speed, sound.channels, notes)
    filters = np.roll(np.fft.irfft(1 / gains.T), taps // 2, axis=1) * np.hanning(taps + 1)[:-1]
    unfiltered, length = sound.read, sound.length

    def read(start: int, stop: int) -> np.ndarray:
        from scipy.signal import oaconvolve

        first, last = start - taps // 2 + 1, stop + taps // 2
        block = np.pad(unfiltered(max(first, 0), min(last, length)), ((0, 0), (max(-first, 0), max(last - length, 0))))
        return oaconvolve(block, filters.astype(np.float32), "valid", axes=1)

    sound.read = read


def _gains_by_frequency(
    reference: Recording, taps: int, request: Request, delays: np.ndarray, chosen: list[int], notes: list[str]
) -> np.ndarray:
    """(taps / 2 + 1) x N. They are interpolated where the reference is unclear. `delays` are places / speed."""
    assert reference.rate_hz
    framing = Framing(reference.rate_hz, taps, taps // 2)
    bins = range(1, taps // 2, math.ceil(taps // 2 * len(chosen) ** 2 / _MOST_PRODUCTS))
    runs = framing.stream(reference.blocks(0, reference.length), bins, taps // 2)
    shapes, clear = _one_signal(
        np.asarray(sum((x := run.astype(complex)) @ x.conj().mT for run in runs)), framing.frames_in(reference.length)
    )
    _check_clear(reference, clear, chosen)
    used = clear.all(axis=1)
    frequencies = framing.frequencies_hz(bins)[used]
    manifold = Manifold.of(delays, frequencies, measured=True)
    gains = _relative(shapes[used] / _response(request, manifold))
    logarithms = np.log(np.abs(gains)) + 1j * np.unwrap(np.angle(gains), axis=0)
    band = f"{reference.name}, between {frequencies[0]:.4g} and {frequencies[-1]:.4g} Hz"
    notes.append(_note(band, request, is_recording=True))
    everywhere = framing.frequencies_hz(range(taps // 2 + 1))
    return np.exp([np.interp(everywhere, frequencies, channel) for channel in logarithms.T]).T


def _one_signal(covariances: np.ndarray, snapshots: int) -> tuple[np.ndarray, np.ndarray]:
    """J x N vectors v that fit J covariances off their diagonals, which hold the noise; and where each entry is clear.

    The fit is by alternating least squares on the correlation coefficients, so that a weak channel counts as much.
    """
    levels = np.sqrt(np.einsum("jnn->jn", covariances).real).clip(1e-150)
    between = 1 - np.eye(levels.shape[1])
    correlations = covariances / (levels[:, :, None] * levels[:, None, :])
    best = np.linalg.norm(correlations, axis=1).argmax(axis=1)
    v = correlations[np.arange(len(best)), :, best]
    v = v / np.abs(v).clip(1e-150)
    correlations = correlations * between
    for _ in range(_STEPS):
        v = (v + np.einsum("jmn,jn->jm", correlations, v) / (np.abs(v) ** 2 @ between).clip(1e-150)) / 2
    left = np.linalg.norm(correlations - v[:, :, None] * v[:, None, :].conj() * between, axis=(1, 2))
    alone = left < 0.2 * np.linalg.norm(correlations, axis=(1, 2))
    # A channel's best correlation must lie far above chance, which is 1 / sqrt(L).
    above_chance = np.abs(correlations).max(axis=2) > min(0.95, 8 / math.sqrt(snapshots))
    return v * levels, above_chance & alone[:, None]


def _check_clear(reference: Recording, clear: np.ndarray, chosen: list[int]) -> None:
    if not clear.all(axis=1).any():
        best = clear[clear.sum(axis=1).argmax()]
        cause = (
            f"channel {chosen[best.argmin()]} lacks the signal" if best.any() else "it holds noise or several signals"
        )
        raise InputError(f"{reference.name} cannot calibrate: {cause}; record one strong signal on every channel")


def _response(request: Request, manifold: Manifold) -> np.ndarray:
    """J x N, to the reference's signal: ones if it was fed to all channels alike."""
    if not (angles := request.calibration_angle):
        return np.ones((len(manifold.wavenumbers), len(manifold.positions)))
    space = manifold.space
    point = [*angles, 0.0] if space.elevation and len(angles) == 1 else list(angles)
    if len(point) != len(space.coordinates) or (space.broadside and abs(point[0]) > 90):
        wanted = "an angle from broadside, -90 to 90" if space.broadside else "an azimuth"
        raise InputError(
            f"`calibration_angle`: on this array give {wanted}{', or azimuth,elevation' if space.elevation else ''}"
        )
    return manifold.response(np.array([point]))[..., 0]


def _relative(gains: np.ndarray) -> np.ndarray:
    """J x N gains with a geometric mean of 1, and phases from the first channel's."""
    return gains * np.exp(-np.log(np.abs(gains)).mean(axis=1, keepdims=True) - 1j * np.angle(gains[:, :1]))


def _note(source: str, request: Request, is_recording: bool = False) -> str:
    if angles := ", ".join(f"{angle:g}" for angle in request.calibration_angle or ()):
        return f"Calibrated by {source}, as one source at {angles}."
    return f"Calibrated by {source}{', as one signal fed to all channels alike' if is_recording else ''}."
