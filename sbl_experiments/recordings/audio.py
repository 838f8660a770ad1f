"""Real multichannel audio, in one file or one for each microphone, read a block at a time."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import soundfile

from sbl_experiments.recordings.geometry import Layout
from sbl_experiments.recordings.request import Request
from sbl_experiments.recordings.snapshots import check_equal_lengths, check_finite
from sbl_experiments.support.errors import InputError

_BLOCK_VALUES = 2**18
# A program that writes to a pipe cannot know the length, and declares about the largest possible.
_UNKNOWN_BYTES = 0x7F00_0000


class Audio:
    """The chosen channels, with full scale at 1. The channels of several files are numbered in the files' order."""

    def __init__(self, request: Request, layout: Layout, notes: list[str], stack: ExitStack) -> None:
        """The files stay open for as long as `stack` does."""
        self._request = request
        self._files = {at: stack.enter_context(_open(path)) for at, path in enumerate(request.files)}
        first = self._files[0]
        for at, file in self._files.items():
            if file.samplerate != first.samplerate:
                raise InputError(
                    f"{request.files[at]} has a sample rate of {file.samplerate} Hz and {request.files[0]} of "
                    f"{first.samplerate} Hz; give files that were recorded together"
                )
        check_equal_lengths([(str(request.files[at]), file.frames) for at, file in self._files.items()])
        self.rate_hz, self.length = first.samplerate, first.frames
        self.channels, self.places = layout.place(sum(file.channels for file in self._files.values()), notes)
        self.description = f"{len(self.channels)} microphones, {self.length / self.rate_hz:.4g} s at {self.rate_hz} Hz"

    def blocks(self, start: int, stop: int, multiple: int = 1) -> Iterator[np.ndarray]:
        """Channels x samples. All but the last have a length that is a multiple of `multiple`."""
        step = multiple * max(1, max(_BLOCK_VALUES // len(self.channels), self.rate_hz // 4) // multiple)
        for at in range(start, stop, step):
            parts = [self._read(number, at, min(step, stop - at)) for number in self._files]
            block = (parts[0] if len(parts) == 1 else np.vstack(parts))[self.channels]
            check_finite(block, self._request, self.channels, at, "sample")
            yield block

    def _read(self, number: int, start: int, count: int) -> np.ndarray:
        file, path = self._files[number], self._request.files[number]
        with _explained(path):
            if file.tell() != start:
                file.seek(start)
            samples = file.read(count, dtype="float32", always_2d=True)
        if len(samples) < count:
            raise InputError(f"{path}: the file is truncated: it ends after {start + len(samples):,} samples")
        return samples.T


def _open(path: Path) -> soundfile.SoundFile:
    with _explained(path):
        file = soundfile.SoundFile(bytes(path))
    # libsndfile reads a WAV file that was cut short without complaint, and only its log tells.
    sizes = re.search(r"^ *(?:data|SSND) : (\d+) \(should be (\d+)\)", file.extra_info, re.MULTILINE)
    if sizes and int(sizes[2]) < int(sizes[1]) < _UNKNOWN_BYTES:
        file.close()
        raise InputError(
            f"{path}: the file is truncated: it has {int(sizes[2]):,} of {int(sizes[1]):,} bytes of sound; "
            "copy it again, or save what is left with an audio editor"
        )
    return file


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except soundfile.LibsndfileError as error:
        cause = error.error_string.removeprefix("Error : ").rstrip(".")
        raise InputError(f"{path}: the file is truncated or damaged, or is not audio ({cause})") from None
