"""Raw interleaved samples, I then Q, little-endian, with one file a channel."""

from pathlib import Path

import numpy as np

from sbl_experiments.support.errors import InputError, unknown

# The names are those of radio programs, which also use them as file endings. Each gives the type of I and of Q.
TYPES = {"cf32": "<f4", "cf64": "<f8", "cs32": "<i4", "cs16": "<i2", "cs8": "i1", "cu8": "u1"}
_SYNONYMS = {
    "cf32": ("fc32", "cfile", "float32", "complex64"),
    "cf64": ("fc64", "float64", "complex128"),
    "cs32": ("sc32", "ci32", "int32"),
    "cs16": ("sc16", "ci16", "int16"),
    "cs8": ("sc8", "ci8", "int8"),
    "cu8": ("uint8",),
}
_NAMES = {other: name for name, others in _SYNONYMS.items() for other in (name, *others)}
_UNTYPED = ("iq", "bin", "raw", "dat")
SUFFIXES = tuple(f".{name}" for name in (*_NAMES, *_UNTYPED))


class IqChannel:
    """A file that is sliced like a vector of complex numbers, and read only then."""

    def __init__(self, path: Path, iq_type: str | None, notes: list[str]) -> None:
        """With no `iq_type`, the file's ending gives it, or else it is cf32 if the values look so."""
        if iq_type is not None and iq_type.lower() not in _NAMES:
            raise InputError(unknown("--iq-type", iq_type, TYPES))
        name = _NAMES.get((iq_type or path.suffix[1:]).lower())
        if name is None:
            name = "cf32"
            notes.append("The samples were read as cf32 (complex64); --iq-type chooses another type.")
        self._path, self._type = path, np.dtype(TYPES[name])
        self._length, extra = divmod(path.stat().st_size, 2 * self._type.itemsize)
        remedy = f"give the right --iq-type: {', '.join(TYPES)}"
        if extra:
            raise InputError(f"{path}: it ends within a {name} sample, so it is truncated; if not, {remedy}")
        if self._type.kind == "f" and not _look_like_floats(self._parts(0, min(self._length, 2**15))):
            raise InputError(f"{path}: read as {name}, its values make no sense; {remedy}")

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, span: slice) -> np.ndarray:
        parts = self._parts(span.start, span.stop).astype(float)
        return (parts - 127.5 if self._type.kind == "u" else parts).view(complex)

    def _parts(self, start: int, stop: int) -> np.ndarray:
        return np.fromfile(self._path, self._type, 2 * (stop - start), offset=2 * start * self._type.itemsize)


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
