"""Where the sensors are. A line lies along x; lengths are in unit spacings until a scene scales them."""

import math
from collections.abc import Callable

import numpy as np

MAX_SENSORS = 1024
MAX_APERTURE = 1e5

# The gaps of the longest complete rulers that Wichmann's pattern does not give.
_RULERS = {
    2: [1],
    6: [1, 5, 3, 2, 2],
    7: [1, 3, 6, 2, 3, 2],
    8: [1, 3, 6, 6, 2, 3, 2],
    13: [1, 1, 1, 24, 5, 4, 4, 4, 4, 4, 3, 3],
}


def nested(sensors: int) -> np.ndarray:
    """A two-level nested array (Pal and Vaidyanathan, 2010): half dense, half sparse."""
    dense = sensors // 2
    return np.concatenate([np.arange(dense), (dense + 1) * np.arange(1, sensors - dense + 1) - 1])


def coprime(sensors: int) -> np.ndarray:
    """p sensors q apart and q sensors p apart, sharing the first: the closest coprime p <= q with p + q - 1 sensors."""
    p = next(p for p in range((sensors + 1) // 2, 0, -1) if math.gcd(p, sensors + 1 - p) == 1)
    q = sensors + 1 - p
    return np.union1d(q * np.arange(p), p * np.arange(q))


def minimum_redundancy(sensors: int) -> np.ndarray:
    """The longest line known that has every lag up to its length (Moffet, 1968; Wichmann, 1963)."""
    patterns = (
        [1] * r + [r + 1] + [2 * r + 1] * r + [4 * r + 3] * (sensors - 4 * r - 3) + [2 * r + 2] * (r + 1) + [1] * r
        for r in range((sensors + 1) // 4)
    )
    return np.cumsum([0, *(_RULERS.get(sensors) or max(patterns, key=sum))])


def circle(sensors: int) -> np.ndarray:
    """Around the origin, counter-clockwise from +x, with neighbours one spacing apart."""
    turns = 2 * np.pi * np.arange(sensors) / sensors
    return np.column_stack([np.cos(turns), np.sin(turns)]) / (2 * np.sin(np.pi / sensors))


def rectangle(along_x: int, along_y: int) -> np.ndarray:
    """Centred on the origin, with y running fastest."""
    places = np.indices((along_x, along_y)).reshape(2, -1).T
    return places - places.mean(axis=0)


# A scenario's `array`: from `sensors`, or the numbers in `shape`, to N, N x 2 or N x 3 positions.
LAYOUTS: dict[str, Callable[..., np.ndarray]] = {
    "uniform": np.arange,
    "nested": nested,
    "coprime": coprime,
    "minimum-redundancy": minimum_redundancy,
    "circle": circle,
    "rectangle": rectangle,
}


def in_space(positions: np.ndarray) -> np.ndarray:
    """N, N x 2 or N x 3 positions as N x 3."""
    columns = positions.reshape(len(positions), -1)
    return np.hstack([columns, np.zeros((len(positions), 3 - columns.shape[1]))])


def distances(positions: np.ndarray) -> np.ndarray:
    """N x N, between N x any positions."""
    return np.linalg.norm(positions[:, None] - positions, axis=-1)


def uniform_spacing(positions: np.ndarray) -> float | None:
    """The spacing of sorted positions, or None if it varies by more than single precision would explain."""
    gaps = np.diff(positions)
    return float(gaps.mean()) if np.ptp(gaps) <= min(3e-7 * np.abs(positions).max(), 1e-3 * gaps.mean()) else None
