"""The evidence step off the grid, for a line.

Add an atom of power p at u = sin(theta) to a covariance C. With q(u) and z(u) as in the evidence step, the cost
ln det C + tr(C^-1 R) is least at p = (z/q - 1)/q, where it has fallen by z/q - 1 - ln(z/q). So the best place for the
atom is where z/q is largest. Both are trigonometric polynomials whose coefficients `accumulate` leaves in the
workspace, so once C is inverted a Newton step costs one pass over the lags.
"""

from typing import NamedTuple

import numpy as np

from sbl_experiments.kernels.evidence import Lags, Workspace
from sbl_experiments.support.jit import inline

_CLIMB_STEPS = 30


class Phasors(NamedTuple):
    """exp(j slope u) at the sensors and at the lags, for one u at a time."""

    sensor_slopes: np.ndarray
    lag_slopes: np.ndarray
    at_sensors: np.ndarray
    at_lags: np.ndarray
    stride: float  # the longest step in u that cannot jump over a lobe

    @staticmethod
    def create(positions: np.ndarray, lags: Lags) -> "Phasors":
        """For sorted positions in wavelengths."""
        sensor_slopes, lag_slopes = -2 * np.pi * (positions - positions[0]), -2 * np.pi * lags.offsets[:, 0]
        stride = 0.2 / float(positions[-1] - positions[0])
        return Phasors(sensor_slopes, lag_slopes, sensor_slopes + 0j, lag_slopes + 0j, stride)


@inline
def _point(work: Workspace, phasors: Phasors, u: float) -> None:
    at_sensors, at_lags = phasors.at_sensors, phasors.at_lags
    at_lags[0] = 1.0
    for i in range(2 if work.toeplitz else len(at_sensors)):
        phase = phasors.sensor_slopes[i] * u
        at_sensors[i] = complex(np.cos(phase), np.sin(phase)) if i else 1 + 0j
        for j in range(i):
            at_lags[work.lag_index[i, j]] = at_sensors[i] * at_sensors[j].conjugate()
    for lag in range(2, len(at_lags) if work.toeplitz else 0):
        at_lags[lag] = at_lags[lag // 2] * at_lags[lag - lag // 2]


@inline
def synthesise_atoms(work: Workspace, phasors: Phasors, sines: np.ndarray, powers: np.ndarray, skip: int) -> None:
    """Begin a step as `synthesise` does, but from atoms at any sines, leaving out number `skip` (-1 for none)."""
    for lag in range(len(work.lag_values)):
        work.lag_values[lag] = work.q_sums[lag] = work.z_sums[lag] = 0.0
    for k in range(len(sines)):
        if k != skip and powers[k] > 0.0:
            _point(work, phasors, sines[k])
            for lag in range(len(work.lag_values)):
                work.lag_values[lag] += powers[k] * phasors.at_lags[lag]


@inline
def climb(work: Workspace, phasors: Phasors, u: float, low: float, high: float) -> tuple[float, float, float]:
    """After `accumulate`, go uphill on z/q from u, within [low, high]. Returns the top's u, its z/q, and its q."""
    top, top_ratio, top_q, step = u, -np.inf, 1.0, 0.0
    for _ in range(_CLIMB_STEPS):
        _point(work, phasors, u)
        q = dq = ddq = z = dz = ddz = 0.0
        for lag in range(len(work.q_sums)):
            slope, turn = phasors.lag_slopes[lag], phasors.at_lags[lag].conjugate()
            q_term, z_term = work.q_sums[lag] * turn, work.z_sums[lag] * turn
            q, dq, ddq = q + q_term.real, dq + slope * q_term.imag, ddq - slope * slope * q_term.real
            z, dz, ddz = z + z_term.real, dz + slope * z_term.imag, ddz - slope * slope * z_term.real
        ratio = z / q
        if ratio >= top_ratio:
            top, top_ratio, top_q = u, ratio, q
            rise = (dz - ratio * dq) / q
            bend = (ddz - ratio * ddq - 2 * rise * dq) / q
            step = rise / max(-bend, abs(rise) / phasors.stride + 1e-300)
        else:
            step *= 0.4
        u = min(max(top + step, low), high)
        # Newton's error is the square of so short a step, which is taken unchecked.
        if not abs(u - top) > 1e-5 * phasors.stride:
            return u, top_ratio, top_q
    return top, top_ratio, top_q


@inline
def climb_around(work: Workspace, phasors: Phasors, u: float) -> tuple[float, float, float]:
    """`climb` over all angles. A lobe that endfire cuts off may go on at the other end, so that is tried too."""
    best = (u, -np.inf, 1.0)
    for _ in range(2):
        found = climb(work, phasors, u, -1.0, 1.0)
        if found[1] > best[1] * (1 + 1e-9):
            best = found
        if abs(found[0]) < 1.0:
            break
        u = -found[0]
    return best


@inline
def best_power(ratio: float, q: float) -> float:
    """The power of an atom with this z/q and q; 0 if it would not lower the cost."""
    return max((ratio - 1.0) / q, 0.0)
