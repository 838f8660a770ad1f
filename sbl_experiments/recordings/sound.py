"""Sound files, through libsndfile: every format that it knows, and raw PCM. Full scale is 1."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from sbl_experiments.recordings.stream import Stream
from sbl_experiments.support.errors import InputError, unknown

_PCM_TYPES = {
    "s16": "PCM_16",
    "s24": "PCM_24",
    "s32": "PCM_32",
    "f32": "FLOAT",
    "f64": "DOUBLE",
    "s8": "PCM_S8",
    "u8": "PCM_U8",
}
_LOSSY = ("VORBIS", "OPUS", "MPEG")
# libsndfile reads a file that was cut short without complaint, and only its log tells.
_SIZES = re.compile(r"^ *(?:data|SSND|Data Size|riff|Riff size) *: (\d+) \(should be (\d+)\)", re.MULTILINE)
_ENDLESS = 2**62


def open_sound(path: Path, notes: list[str], stack: ExitStack) -> Stream:
    """The format is found from the content. The file stays open for as long as `stack` does."""
    file = _open(path, stack)
    if not 0 < file.frames < _ENDLESS:
        raise InputError(
            f"{path}: its header gives no length, as when a recorder writes to a pipe or is cut off; "
            "write it again, for example with ffmpeg -i FILE whole.wav"
        )
    sizes = [(int(declared), int(actual)) for declared, actual in _SIZES.findall(file.extra_info)]
    is_cut = any(actual < declared and not _stands_for_unknown(declared) for declared, actual in sizes)
    if is_cut or "lacks an end-of-stream" in file.extra_info:
        raise InputError(
            f"{path}: the file is truncated: it ends after {file.frames:,} samples; "
            "copy it again, or save what is left with an audio editor"
        )
    if file.subtype.startswith(_LOSSY):
        notes.append("Lossy compression alters the phases between channels; use the uncompressed sound if you have it.")
    return _stream(path, file, file.samplerate)


def open_pcm(path: Path, pcm_type: str, channels: int, stack: ExitStack) -> Stream:
    """Little-endian samples with no header, the channels in turn."""
    if (subtype := _PCM_TYPES.get(pcm_type.lower().removesuffix("le"))) is None:
        raise InputError(unknown("`pcm_type`", pcm_type, _PCM_TYPES))
    if path.stat().st_size % (channels * int(re.sub(r"\D", "", pcm_type)) // 8):
        raise InputError(
            f"{path}: it ends within a sample, so it is truncated; if not, check `pcm_type` and `interleaved`"
        )
    file = _open(path, stack, format="RAW", subtype=subtype, endian="LITTLE", channels=channels, samplerate=1)
    return _stream(path, file, None)


def _open(path: Path, stack: ExitStack, **raw: Any) -> soundfile.SoundFile:
    # A name is bytes on POSIX, where it need not be valid text, and text on Windows.
    name = os.fsencode(path) if os.name == "posix" else str(path)
    with _explained(path):
        return stack.enter_context(soundfile.SoundFile(name, **raw))


def _stream(path: Path, file: soundfile.SoundFile, rate_hz: float | None) -> Stream:
    def read(start: int, stop: int) -> np.ndarray:
        with _explained(path):
            if file.tell() != start:
                file.seek(start)
            samples = file.read(stop - start, dtype="float32", always_2d=True)
        if len(samples) < stop - start:
            raise InputError(f"{path}: the file is truncated: it ends after {start + len(samples):,} samples")
        return samples.T

    return Stream(str(path), file.channels, file.frames, read, is_complex=False, rate_hz=rate_hz)


def _stands_for_unknown(size: int) -> bool:
    """A program that writes to a pipe declares about the largest number, signed or not, that the header holds."""
    return size >> 24 in (0x7F, 0x80, 0xFF) or size >= _ENDLESS


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except soundfile.LibsndfileError as error:
        cause = error.error_string.removeprefix("Error : ").rstrip(".")
        if "not recognised" in cause:
            raise InputError(
                f"{path}: it is in no known format. Use a sound file, SigMF, .npy, .npz, .mat or .csv; "
                "for raw samples, give `iq_type` or `pcm_type`"
            ) from None
        raise InputError(f"{path}: the file is truncated or damaged ({cause})") from None
