"""Which reader opens a file, and which axis of an array counts the sensors."""

import os
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from sbl_experiments.recordings import captures, matrices, raw
from sbl_experiments.recordings.request import Request
from sbl_experiments.recordings.stream import Stream
from sbl_experiments.support.errors import InputError
from sbl_experiments.support.files import check_readable

Input = tuple[Path, ...] | np.ndarray
Mismatch = Callable[[int], str | None]  # why data with so many channels would not fit the array, or None

# The options that say how to read each kind of input.
_OPTIONS = {
    "an array": ("variable", "sensor_axis", "covariance"),
    "raw IQ": ("iq_type", "interleaved"),
    "raw PCM": ("pcm_type", "interleaved"),
    "SigMF": (),
    "a sound file": (),
}


def as_input(given: Any, argument: str) -> Input:
    """A path, several paths, or numbers."""
    several = given if isinstance(given, list | tuple) else [given]
    if several and all(isinstance(item, str | os.PathLike) for item in several):
        for path in (paths := tuple(map(Path, several))):
            check_readable(path)
        return paths
    if np.ma.is_masked(given):
        raise InputError(f"`{argument}` has masked values; leave out their channels or samples")
    try:
        array = np.asarray(given)
    except ValueError:
        array = np.asarray(None)
    if array.dtype.kind not in "iufc":
        raise InputError(f"`{argument}` must be a file's name, a list of them, or a rectangular array of numbers")
    return array.squeeze()


def name_of(given: Input) -> str:
    """For messages."""
    if isinstance(given, np.ndarray):
        return "the recording"
    return str(given[0]) + (f" to {given[-1]}" if len(given) > 1 else "")


def kind_of(given: Input, request: Request) -> str:
    """A key of `_OPTIONS`. What no ending or option explains is left to libsndfile."""

    def kind(path: Path) -> str:
        if path.suffix.lower() in matrices.SUFFIXES:
            return "an array"
        if captures.is_sigmf(path):
            return "SigMF"
        if path.suffix.lower() in (".wav", ".flac", ".w64", ".rf64", ".aif", ".aiff"):
            return "a sound file"
        if request.pcm_type:
            return "raw PCM"
        return "raw IQ" if request.iq_type or path.suffix.lower() in raw.SUFFIXES else "a sound file"

    if isinstance(given, np.ndarray):
        return "an array"
    if odd := next((path for path in given if kind(path) != kind(given[0])), None):
        raise InputError(f"{odd} and {given[0]} are of different kinds; give the files of one recording")
    return kind(given[0])


def refuse_idle_options(given: Input, request: Request, notes: list[str]) -> None:
    """Stop at an option that is meant for another kind of input."""
    kind = kind_of(given, request)
    idle = [name for names in _OPTIONS.values() for name in names if name not in _OPTIONS[kind]]
    if kind == "SigMF" and request.iq_type:
        notes.append("The .sigmf-meta file states the samples' type, so `iq_type` was not used.")
        idle.remove("iq_type")
    request.refuse(kind, *idle)
    if isinstance(given, np.ndarray) or given[0].suffix.lower() not in matrices.NAMED_SUFFIXES:
        request.refuse("input other than .mat and .npz files", "variable")
    if request.covariance:
        request.refuse("a covariance", "sensor_axis", "iq_pairs", "rate_hz")
    elif request.snapshots:
        raise InputError("`snapshots` says how many snapshots a covariance averages; give it with `covariance`")
    if not isinstance(given, np.ndarray) and len(given) > 1:
        request.refuse("one file a channel", "sensor_axis", "covariance")


def open_streams(
    given: Input, request: Request, mismatch: Mismatch, notes: list[str], stack: ExitStack, name: str
) -> list[Stream]:
    """A stream for each file. They can be read for as long as `stack` is open."""
    if isinstance(given, np.ndarray):
        streams = [_array_stream(name, given, request, mismatch, notes)]
    elif (kind := kind_of(given, request)) == "an array":
        streams = [_array_file(path, len(given) == 1, request, mismatch, notes) for path in given]
    elif kind == "raw IQ":
        streams = [raw.open_iq(path, request.iq_type, request.interleaved or 1, notes) for path in given]
    elif kind == "SigMF":
        # A wildcard names both files of each pair.
        once = {path.with_suffix(".sigmf-meta") if path.suffix == ".sigmf-data" else path: None for path in given}
        streams = [stream for path in once for stream in captures.open_sigmf(path)]
    else:
        from sbl_experiments.recordings import sound

        if kind == "raw PCM":
            streams = [sound.open_pcm(path, str(request.pcm_type), request.interleaved or 1, stack) for path in given]
        else:
            streams = [sound.open_sound(path, notes, stack) for path in given]
    if request.iq_pairs or _must_be_iq(streams, request):
        notes.append("Each two channels were read as I and Q of one sensor.")
        return [stream.paired() for stream in streams]
    return streams


def _must_be_iq(streams: list[Stream], request: Request) -> bool:
    """Stereo files whose sample rate is far too low to hold the frequency itself."""
    frequency_hz = request.frequency_hz or 0
    return len(streams) > 1 and all(
        stream.channels == 2 and not stream.is_complex and 10 * (stream.rate_hz or np.inf) < frequency_hz
        for stream in streams
    )


def _array_file(path: Path, is_alone: bool, request: Request, mismatch: Mismatch, notes: list[str]) -> Stream:
    array = matrices.read_matrix(path, request.variable, notes)
    if is_alone:
        return _array_stream(str(path), array, request, mismatch, notes)
    if request.iq_pairs and array.ndim == 2 and array.shape[1] == 2:
        return Stream.of_matrix(str(path), array.T)
    if array.ndim != 1:
        raise InputError(f"{path} is {_shape(array)}; give one matrix, or one vector a file for each channel")
    return Stream.of_matrix(str(path), array[None])


def _array_stream(name: str, array: np.ndarray, request: Request, mismatch: Mismatch, notes: list[str]) -> Stream:
    """One axis counts the sensors, and all others the snapshots. A vector is one snapshot."""
    if array.size < 2:
        raise InputError(f"{name} is {'one number' if array.size else 'empty'}; give sensors x snapshots")
    if request.covariance:
        if array.shape != (len(array), len(array)):
            raise InputError(f"{name} is {_shape(array)}, but a covariance is square")
        return Stream.of_matrix(name, array.astype(complex))
    if array.dtype.kind != "c" and array.ndim > 2 and array.shape[-1] == 2:
        notes.append(f"The last axis of {name} was read as I and Q.")
        array = array[..., 0] + 1j * array[..., 1]
    if array.ndim > 3:
        raise InputError(f"{name} is {_shape(array)}; give an array with at most three axes")
    if (axis := request.sensor_axis) is None or array.ndim == 1:
        per_sensor = 2 if request.iq_pairs else 1
        axis = _sensor_axis(name, array, lambda size: mismatch(size // per_sensor), notes)
    elif axis >= array.ndim:
        raise InputError(f"`sensor_axis`: got {axis}, but {name} is {_shape(array)}, and axes count from 0")
    return Stream.of_matrix(name, np.moveaxis(array, axis, 0).reshape(array.shape[axis], -1))


def _sensor_axis(name: str, array: np.ndarray, mismatch: Mismatch, notes: list[str]) -> int:
    """The only axis that fits the array or, of several, one at most a quarter as long as the others."""
    if array.ndim == 1:
        return 0
    shape, heading = array.shape, f"{name} is {_shape(array)}"
    fitting = sorted((axis for axis, size in enumerate(shape) if not mismatch(size)), key=lambda axis: shape[axis])
    if not fitting:
        raise InputError(f"{heading}, and none of these fits as the number of channels: {mismatch(min(shape))}")
    axis, *others = fitting
    if not others:
        # A slip in `channels`, such as counting from 1, must not turn the snapshots into sensors.
        if shape[axis] >= max(4 * min(shape), 33) and not mismatch(shape[axis] - 1):
            raise InputError(
                f"{heading}, and {min(shape)} channels do not fit: {mismatch(min(shape))}. "
                f"If there are {shape[axis]}, give `sensor_axis`"
            )
        return axis
    words = ("rows", "columns") if array.ndim == 2 else ("0", "1", "2")
    if shape[others[0]] >= 4 * shape[axis] and not (others == [0] and _may_be_few_snapshots(shape)):
        taken = f"its {shape[axis]} {words[axis]} were" if array.ndim == 2 else f"axis {axis} was"
        notes.append(
            f"The shape is {_shape(array)}, and {taken} taken as the channels; if that is wrong, give `sensor_axis`."
        )
        return axis
    is_square = shape == (len(array), len(array))
    raise InputError(
        f"{heading}{', which is square' if is_square else ''}, so it is ambiguous which axis counts the sensors; "
        f"give `sensor_axis` {' or '.join(words)}{', or `covariance` if it is one' if is_square else ''}"
    )


def _may_be_few_snapshots(shape: tuple[int, ...]) -> bool:
    """Whether a tall matrix could well be sensors x snapshots.

    Read the wrong way, a matrix of many columns fits no source, which is reported. Up to four columns often fit one.
    """
    return len(shape) == 2 and shape[0] < (100 if shape[1] <= 4 else 33)


def _shape(array: np.ndarray) -> str:
    return " x ".join(map(str, array.shape)) or "one number"
