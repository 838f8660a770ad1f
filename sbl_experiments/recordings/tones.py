"""Audio at one frequency: finding a steady tone, and turning it into snapshots."""

import numpy as np

from sbl_experiments.model.frames import Framing
from sbl_experiments.recordings.audio import Audio
from sbl_experiments.recordings.snapshots import Snapshots
from sbl_experiments.support.errors import InputError

_FRAME_SECONDS, _LEAST_CYCLES = 0.032, 16
_SEARCH_SECONDS, _SEARCH_FRAME_SECONDS = 4, 0.064
_ABOVE_HUM_HZ = 200


def tone_snapshots(audio: Audio, frequency_hz: float) -> tuple[Snapshots, float]:
    """One bin of the short-time transform, with frames cut so that it lies at this frequency; and the frames' rate."""
    if not frequency_hz < 0.49 * audio.rate_hz:
        raise InputError(f"--frequency-hz: got {frequency_hz:g}; stay below half the sample rate of {audio.rate_hz} Hz")
    cycles = max(round(_FRAME_SECONDS * frequency_hz), _LEAST_CYCLES)
    length = round(cycles * audio.rate_hz / frequency_hz)
    framing = Framing(audio.rate_hz, length, length // 2)
    if audio.length < length:
        raise InputError(f"the audio has {audio.length} samples, and {frequency_hz:g} Hz needs at least {length}")
    runs = framing.stream(audio.blocks(0, audio.length), range(cycles, cycles + 1), length - framing.hop)
    # Scaled so that a tone's power is its mean square.
    x = np.hstack([run[0] for run in runs]).astype(complex) * np.sqrt(3 / length)
    description = f"{audio.description}, at {frequency_hz:.6g} Hz"
    snapshots = Snapshots(lambda start, stop: x[:, start:stop], x.shape[1], audio.places, description)
    return snapshots, audio.rate_hz / framing.hop


def steady_tone(audio: Audio) -> float | None:
    """The frequency of a tone that holds nearly all the power above the noise, in the middle of the recording."""
    length = max(256, round(_SEARCH_FRAME_SECONDS * audio.rate_hz))
    framing = Framing(audio.rate_hz, length, length // 2)
    start = max(0, (audio.length - _SEARCH_SECONDS * audio.rate_hz) // 2)
    bins = framing.bins_within(min(_ABOVE_HUM_HZ, audio.rate_hz / 40), 0.48 * audio.rate_hz)
    if framing.frames_in(audio.length - 2 * start) < 2:
        return None
    runs = framing.stream((block[:2] for block in audio.blocks(start, audio.length - start)), bins)
    power = np.hstack([np.square(np.abs(run), dtype=float).sum(axis=1) for run in runs])
    mean = power.mean(axis=1)
    peak, floor = int(mean.argmax()), np.median(mean)
    near = slice(max(peak - 2, 0), peak + 3)
    clear = mean[peak] > 30 * floor and mean[near].sum() > 0.9 * np.sum(mean[mean > 3 * floor])
    held = power[near].sum(axis=0)
    if not (clear and 0 < peak < len(mean) - 1 and np.percentile(held, 10) > 0.5 * held.mean()):
        return None
    # Under a Hann taper, the three amplitudes at a tone give its offset exactly.
    below, at, above = np.sqrt(mean[peak - 1 : peak + 2])
    return float((bins[peak] + 2 * (above - below) / (below + 2 * at + above)) * audio.rate_hz / length)
