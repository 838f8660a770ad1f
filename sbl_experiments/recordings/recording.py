"""The chosen channels of one or several files, as one run of samples."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from sbl_experiments.recordings.stream import Stream
from sbl_experiments.support.errors import InputError

_BLOCK_VALUES = 2**18
Read = Callable[[int, int], np.ndarray]


class Recording:
    """Sound if its samples are real, and otherwise snapshots. Channels count on from file to file."""

    def __init__(self, name: str, streams: Sequence[Stream], channels: Sequence[int], rate_hz: float | None) -> None:
        """`rate_hz` is for files that do not state their own."""
        owners = [at for at, stream in enumerate(streams) for _ in range(stream.channels)]
        used = sorted({owners[channel] for channel in channels})
        held = [channel for channel, owner in enumerate(owners) if owner in used]
        self._streams = [streams[at] for at in used]
        self._rows = slice(None) if held == list(channels) else [held.index(channel) for channel in channels]
        first = self._streams[0]
        for stream in self._streams:
            _check_together(stream, first)
        if not first.length:
            raise InputError(f"{name} holds no samples")
        if rate_hz and first.rate_hz and rate_hz != first.rate_hz:
            raise InputError(f"`rate_hz`: got {rate_hz:g}, but {first.name} states {first.rate_hz:g}; leave it out")
        if not (first.is_complex or first.rate_hz or rate_hz):
            raise InputError(
                f"{name} holds real numbers only, and snapshots are complex. For sound, give `rate_hz`; "
                "if the channels are I, Q, I, Q, give `iq_pairs`"
            )
        self.all_channels = len(owners)
        self.name, self.channels, self.length = name, list(channels), first.length
        self.rate_hz, self.frequency_hz = first.rate_hz or rate_hz, first.frequency_hz
        self.is_complex, self.from_receiver = first.is_complex, first.from_receiver
        self.read: Read = self._read  # (start, stop) -> channels x samples, finite; a correction wraps it

    @property
    def description(self) -> str:
        """Its size, in words."""
        if not self.is_complex:
            assert self.rate_hz
            return f"{len(self.channels)} microphones, {self.length / self.rate_hz:.4g} s at {self.rate_hz:.10g} Hz"
        size = f"{len(self.channels)} sensors, {self.length:,} snapshot{'s' if self.length > 1 else ''}"
        return size + (f" at {self.rate_hz:.10g} a second" if self.rate_hz else "")

    def blocks(self, start: int, stop: int, multiple: int = 1) -> Iterator[np.ndarray]:
        """Channels x samples. All but the last have a length that is a multiple of `multiple`."""
        step = multiple * max(1, max(_BLOCK_VALUES // len(self.channels), 4096) // multiple)
        return (self.read(at, min(at + step, stop)) for at in range(start, stop, step))

    def _read(self, start: int, stop: int) -> np.ndarray:
        parts = [stream.read(start, stop) for stream in self._streams]
        block = (parts[0] if len(parts) == 1 else np.vstack(parts))[self._rows]
        with np.errstate(over="ignore"):
            block = np.asarray(block, complex if self.is_complex else np.float32)
        if not np.isfinite(block).all():
            row, column = np.argwhere(~np.isfinite(block))[0]
            raise InputError(
                f"{self.name} has a NaN or infinity in channel {self.channels[row]}, "
                f"{'snapshot' if self.is_complex else 'sample'} {start + column} (counting from 0); remove or repair it"
            )
        return block


def _check_together(stream: Stream, first: Stream) -> None:
    for what, own, other in (
        ("a sample rate", stream.rate_hz, first.rate_hz),
        ("a centre frequency", stream.frequency_hz, first.frequency_hz),
    ):
        if own != other:
            raise InputError(
                f"{stream.name} has {what} of {own or 0:.10g} Hz and {first.name} of {other or 0:.10g} Hz; "
                "give files that were recorded together"
            )
    if stream.is_complex != first.is_complex:
        raise InputError(f"of {stream.name} and {first.name}, only one is complex; give the files of one recording")
    if stream.length != first.length:
        short, long = sorted((stream, first), key=lambda one: one.length)
        raise InputError(
            f"{short.name} has {short.length:,} samples and {long.name} has {long.length:,}, so one is truncated or "
            "they were not recorded together; cut all to the same stretch"
        )
