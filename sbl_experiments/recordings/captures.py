"""SigMF recordings, archives and collections, through the `sigmf` library."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np

from sbl_experiments.recordings.stream import Stream
from sbl_experiments.support.errors import InputError


def is_sigmf(path: Path) -> bool:
    """By its ending. A data file without its description is raw."""
    if path.suffix == ".sigmf-data":
        return path.with_suffix(".sigmf-meta").exists()
    return any(suffix.startswith(".sigmf") for suffix in path.suffixes[-2:])


def open_sigmf(path: Path) -> list[Stream]:
    """One stream, or one for each member of a collection. Integers are scaled so that full scale is 1."""
    import sigmf

    try:
        with warnings.catch_warnings():
            # The library only warns of a file that was cut short.
            warnings.filterwarnings("error", "Data source")
            opened = sigmf.fromfile(path, skip_checksum=True)
            if isinstance(opened, sigmf.SigMFCollection):
                return [_stream(name, opened.get_SigMFFile(name)) for name in opened.get_stream_names()]
            return [_stream(str(path), opened)]
    except (InputError, MemoryError):
        raise
    except Exception as error:  # the library checks little, so a fault surfaces as any kind
        raise InputError(f"{path}: the recording is truncated or damaged, or is not SigMF ({error})") from None


def _stream(name: str, file: Any) -> Stream:
    if file.data_file is None and file.data_buffer is None:
        raise InputError(f"{name}: its samples are missing; put the .sigmf-data file beside it")
    # Within an archive, which states the samples' size, the library would hash the whole archive.
    if file.get_global_field("core:sha512") and file.data_size_bytes is None:
        file.calculate_hash()
    captures = file.get_captures()
    if any(capture.get("core:header_bytes") for capture in captures[1:]):
        raise InputError(f"{name}: there are headers between its captures; save the samples alone")
    frequencies = {float(capture["core:frequency"]) for capture in captures if capture.get("core:frequency")}
    if len(frequencies) > 1:
        raise InputError(f"{name}: it was retuned between captures; save the capture at one frequency by itself")
    rate_hz, frequency_hz = float(file.get_global_field("core:sample_rate") or 0), max(frequencies, default=0)
    if not (0 <= rate_hz < np.inf and 0 <= frequency_hz < np.inf):
        raise InputError(f"{name}: core:sample_rate and core:frequency must be positive numbers")

    def read(start: int, stop: int) -> np.ndarray:
        return file.read_samples(start, stop - start).reshape(stop - start, -1).T

    size = file.num_channels, file.sample_count
    return Stream(name, *size, read, file.is_complex_data, rate_hz or None, frequency_hz or None, from_receiver=True)
