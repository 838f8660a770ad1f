"""Linear arrays. Positions are in wavelengths along x, and angles in degrees from broadside."""

import math

import numpy as np

MAX_SENSORS = 1024
MAX_GRID_POINTS = 36_000
MAX_APERTURE = 1e5
ANGLE_CONVENTION = "angles on a line run from -90 to 90 degrees, measured from broadside (an azimuth minus 90)"


def steering(positions: np.ndarray, angles_deg: np.ndarray) -> np.ndarray:
    """a_n = exp(-j 2 pi x_n sin(theta)), as ... x N x K, for ... x N positions and ... x K angles."""
    return np.exp(-2j * np.pi * positions[..., :, None] * np.sin(np.radians(angles_deg))[..., None, :])


def steering_derivative(positions: np.ndarray, angles_deg: np.ndarray) -> np.ndarray:
    """da/dtheta per radian, shaped as `steering`."""
    slope = -2j * np.pi * positions[..., :, None] * np.cos(np.radians(angles_deg))[..., None, :]
    return slope * steering(positions, angles_deg)


def angle_grid(step_deg: float) -> np.ndarray:
    """The grid [-90, 90)."""
    return -90.0 + step_deg * np.arange(math.ceil(180 / step_deg - 1e-9))


def nested_layout(sensors: int) -> np.ndarray:
    """A two-level nested array in unit spacings (Pal and Vaidyanathan, 2010): half dense, half sparse."""
    dense = sensors // 2
    return np.concatenate([np.arange(dense), (dense + 1) * np.arange(1, sensors - dense + 1) - 1])


def coprime_layout(sensors: int) -> np.ndarray:
    """p sensors q apart and q sensors p apart, sharing the first: the closest coprime p <= q with p + q - 1 sensors."""
    p = next(p for p in range((sensors + 1) // 2, 0, -1) if math.gcd(p, sensors + 1 - p) == 1)
    q = sensors + 1 - p
    return np.union1d(q * np.arange(p), p * np.arange(q))


def uniform_spacing(positions: np.ndarray) -> float | None:
    """The spacing of sorted positions, or None if it varies by more than single precision would explain."""
    gaps = np.diff(positions)
    return float(gaps.mean()) if np.ptp(gaps) <= min(3e-7 * np.abs(positions).max(), 1e-3 * gaps.mean()) else None


def aliases(positions: np.ndarray, angle_deg: float, std_deg: float = 0.0) -> np.ndarray:
    """The other angles whose steering vectors equal this one's up to a phase, so that no data can tell them apart.

    An alias that falls beyond endfire, by no more than the angle's error may explain, is reported at endfire.
    """
    error = np.nan_to_num(np.radians(std_deg) * np.cos(np.radians(angle_deg)))
    farthest = 1.01 + min(3 * error, 0.5 / np.ptp(positions))
    offsets = np.unique(np.round(positions - positions.min(), 9))
    reach = math.floor((1 + farthest) * np.diff(offsets).min())
    shifts = np.setdiff1d(np.arange(-reach, reach + 1), 0) / np.diff(offsets).min()
    cycles = np.outer(shifts, offsets)
    sines = np.sin(np.radians(angle_deg)) + shifts[np.abs(cycles - np.round(cycles)).max(axis=1) < 1e-3]
    return np.degrees(np.arcsin(np.clip(sines[np.abs(sines) <= farthest], -1, 1)))
