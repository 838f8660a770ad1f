"""Raw IQ samples, little-endian: I then Q of each channel in turn, then the next sample."""

from pathlib import Path

import numpy as np

from sbl_experiments.recordings.stream import Stream
from sbl_experiments.support.errors import InputError, unknown

# The names are those of radio programs, which also use them as file endings. Each gives the type of I and of Q.
_TYPES = {"cf32": "<f4", "cf64": "<f8", "cs32": "<i4", "cs16": "<i2", "cs8": "i1", "cu8": "u1"}
_SYNONYMS = {
    "cf32": ("fc32", "cfile", "float32", "complex64"),
    "cf64": ("fc64", "float64", "complex128"),
    "cs32": ("sc32", "ci32", "int32"),
    "cs16": ("sc16", "ci16", "int16"),
    "cs8": ("sc8", "ci8", "int8"),
    "cu8": ("uint8",),
}
_NAMES = {other: name for name, others in _SYNONYMS.items() for other in (name, *others)}
SUFFIXES = tuple(f".{name}" for name in (*_NAMES, "iq", "bin", "raw", "dat"))


def open_iq(path: Path, iq_type: str | None, channels: int, notes: list[str]) -> Stream:
    """With no `iq_type`, the file's ending gives it, or else it is cf32 if the values look so."""
    if iq_type is not None and iq_type.lower() not in _NAMES:
        raise InputError(unknown("`iq_type`", iq_type, _TYPES))
    remedy = f"give the right `iq_type` ({', '.join(_TYPES)})"
    if (name := _NAMES.get((iq_type or path.suffix[1:]).lower())) is None:
        name, remedy = "cf32", f"{remedy}, or for sound `pcm_type`, `rate_hz` and `interleaved`"
        notes.append("The samples were read as cf32 (complex64); `iq_type` chooses another type.")
    part = np.dtype(_TYPES[name])
    sample_bytes = 2 * channels * part.itemsize
    length, extra = divmod(path.stat().st_size, sample_bytes)
    if extra:
        remedy += " and `interleaved`" if channels > 1 else ""
        raise InputError(f"{path}: it ends within a {name} sample, so it is truncated; if not, {remedy}")
    if part.kind == "f" and not _look_like_floats(np.fromfile(path, part, 2**16)):
        raise InputError(f"{path}: read as {name}, its values make no sense; {remedy}")

    def read(start: int, stop: int) -> np.ndarray:
        parts = np.fromfile(path, part, 2 * channels * (stop - start), offset=start * sample_bytes).astype(float)
        return (parts - 127.5 if part.kind == "u" else parts).view(complex).reshape(-1, channels).T

    return Stream(str(path), channels, length, read, is_complex=True, from_receiver=True)


def _look_like_floats(parts: np.ndarray) -> bool:
    """Other types' bytes, read as floats, have exponents all over the range, or leave every I zero, or are text."""
    with np.errstate(invalid="ignore"):
        used, has_i = np.abs(parts[parts != 0]), parts[::2].any()
    if not len(used):
        return True
    # A stray NaN is reported later, with its place.
    finite = used[np.isfinite(used)]
    if len(finite) <= max(0.9 * len(used) - 3, 0) or not has_i or parts.tobytes().isascii():
        return False
    low, high = np.percentile(np.log10(finite), [20, 95])
    return bool(high - low < 8 and low > -30 and high < 25)
