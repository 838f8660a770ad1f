"""Numbers that a caller passes from Python."""

import math
import reprlib
from typing import Any

import numpy as np

from sbl_experiments.support.errors import InputError


def real_numbers(name: str, value: Any, shape: tuple[int, ...] | None, wanted: str) -> np.ndarray:
    """`value` as finite floats of this shape, or with None as a flat list of any length."""
    try:
        array = np.asarray(value)
    except ValueError:  # ragged
        array = np.array(None)
    fits = array.ndim <= 1 and array.size > 0 if shape is None else array.shape == shape
    if not (fits and array.dtype.kind in "iuf" and all(map(math.isfinite, array.ravel().tolist()))):
        raise InputError(f"{name}: got {reprlib.repr(value)}; give {wanted}, real and finite")
    return array.astype(float).reshape(-1 if shape is None else shape)


def sensor_positions(value: Any) -> np.ndarray:
    """`value` as N, N x 2 or N x 3 finite floats, not all in one place."""
    wanted = "N numbers for a line, or N rows of [x, y] or [x, y, z]"
    try:
        shape = np.shape(value)
    except ValueError:  # ragged
        shape = ()
    positions = real_numbers("positions", value, shape if shape[1:] in ((1,), (2,), (3,)) else None, wanted)
    if not np.count_nonzero(positions != positions[:1]):
        raise InputError("positions: the sensors must span more than 0 wavelengths; give at least two different places")
    return positions
