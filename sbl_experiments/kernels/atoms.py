"""The evidence step off the grid, in one bin.

Add an atom of power p and any wave to a covariance C. With that wave's q and z as in the evidence step, the cost
ln det C + tr(C^-1 R) is least at p = (z/q - 1)/q, where it has fallen by z/q - 1 - ln(z/q). So the best place for the
atom is where z/q is largest. Both are sums over the lags, whose coefficients `accumulate` leaves in the workspace, so
once C is inverted a Newton step costs a few passes over the lags.
"""

from typing import NamedTuple

import numpy as np

from sbl_experiments.kernels.evidence import Lags, Workspace
from sbl_experiments.kernels.waves import Geometry, copy_wave, is_blocked, move, shorten, trace
from sbl_experiments.support.jit import inline

_CLIMB_STEPS = 30


class Phasors(NamedTuple):
    """The responses at the sensors and at the lags for one wave at a time, and room for a climb."""

    geometry: Geometry
    pairs: np.ndarray
    at_sensors: np.ndarray
    at_lags: np.ndarray
    lag_slopes: np.ndarray  # D x P: of the lags' phases along the tangents
    newton: np.ndarray  # (D + 2) x D: minus the Hessian of z/q, its gradient, and the step
    room: np.ndarray  # 3 x 4 waves
    anywhere: np.ndarray  # a box that does not bind

    @staticmethod
    def create(geometry: Geometry, lags: Lags) -> "Phasors":
        """On a line the slopes never change, and these are theirs."""
        dimensions, along = len(geometry.tangents), geometry.turns[0] * geometry.places[0]
        return Phasors(
            geometry.fresh(),
            lags.pairs,
            np.zeros(len(along), complex),
            np.ones(len(lags.pairs), complex),
            np.repeat((along[lags.pairs[:, 0]] - along[lags.pairs[:, 1]])[None], dimensions, axis=0),
            np.zeros((dimensions + 2, dimensions)),
            np.zeros((3, 4)),
            np.array([[-2.0] * 4, [2.0] * 4]),
        )


@inline
def point_sensors(phasors: Phasors, wave: np.ndarray) -> None:
    """Set `phasors.at_sensors` to the wave's response."""
    trace(phasors.geometry, wave)
    for n in range(len(phasors.at_sensors)):
        phase = phasors.geometry.turns[0] * phasors.geometry.paths[0, n]
        phasors.at_sensors[n] = complex(np.cos(phase), np.sin(phase))


@inline
def _point_lags(work: Workspace, phasors: Phasors, wave: np.ndarray) -> None:
    geometry, at_lags = phasors.geometry, phasors.at_lags
    if work.toeplitz and geometry.axes == 1:
        phase = phasors.lag_slopes[0, 1] * wave[0]
        at_lags[1] = complex(np.cos(phase), np.sin(phase))
        for lag in range(2, len(at_lags)):
            at_lags[lag] = at_lags[lag // 2] * at_lags[lag - lag // 2]
        return
    point_sensors(phasors, wave)
    for lag in range(1, len(at_lags)):
        i, j = phasors.pairs[lag, 0], phasors.pairs[lag, 1]
        at_lags[lag] = phasors.at_sensors[i] * phasors.at_sensors[j].conjugate()
        for d in range(len(phasors.lag_slopes)):
            phasors.lag_slopes[d, lag] = geometry.turns[0] * (geometry.paths[1 + d, i] - geometry.paths[1 + d, j])


@inline
def synthesise_atoms(work: Workspace, phasors: Phasors, waves: np.ndarray, powers: np.ndarray, skip: int) -> None:
    """Begin a step as `synthesise` does, but from atoms with any waves, leaving out number `skip` (-1 for none)."""
    for lag in range(len(work.lag_values)):
        work.lag_values[lag] = work.q_sums[lag] = work.z_sums[lag] = 0.0
    for k in range(len(waves)):
        if k != skip and powers[k] > 0.0:
            _point_lags(work, phasors, waves[k])
            for lag in range(len(work.lag_values)):
                work.lag_values[lag] += powers[k] * phasors.at_lags[lag]


@inline
def _measure(work: Workspace, phasors: Phasors) -> tuple[float, float]:
    """z/q and q at the wave last pointed at. Its derivatives go to `phasors.newton`; they take the paths as linear."""
    newton, dimensions = phasors.newton, len(phasors.lag_slopes)
    ratio = q = own_dq = 1.0
    for a in range(dimensions):
        for b in range(a, -1, -1):
            q = dq = ddq = z = dz = ddz = 0.0
            for lag in range(len(work.q_sums)):
                slope, turn = phasors.lag_slopes[b, lag], phasors.at_lags[lag].conjugate()
                both = slope * phasors.lag_slopes[a, lag]
                q_term, z_term = work.q_sums[lag] * turn, work.z_sums[lag] * turn
                q, dq, ddq = q + q_term.real, dq + slope * q_term.imag, ddq - both * q_term.real
                z, dz, ddz = z + z_term.real, dz + slope * z_term.imag, ddz - both * z_term.real
            ratio = z / q
            if a == b:
                newton[-2, a], own_dq = (dz - ratio * dq) / q, dq
            newton[b, a] = (ratio * ddq - ddz + newton[-2, a] * dq + newton[-2, b] * own_dq) / q
    return ratio, q


@inline
def _newton_step(phasors: Phasors, wave: np.ndarray) -> None:
    """Solve by elimination. A pivot is raised until its step is at most a stride, so the step always leads uphill."""
    newton, dimensions = phasors.newton, len(phasors.lag_slopes)
    for a in range(dimensions):
        rise = newton[-2, a]
        pivot = max(newton[a, a], abs(rise) / phasors.geometry.stride + 1e-300)
        newton[a, a] = 0.0 if is_blocked(phasors.geometry, wave, a, rise) else 1 / pivot
        for b in range(a + 1, dimensions):
            newton[-2, b] -= newton[a, b] * newton[a, a] * rise
            for c in range(b, dimensions):
                newton[b, c] -= newton[a, b] * newton[a, a] * newton[a, c]
    for a in range(dimensions - 1, -1, -1):
        rise = newton[-2, a]
        for b in range(a + 1, dimensions):
            rise -= newton[a, b] * newton[-1, b]
        newton[-1, a] = rise * newton[a, a]


@inline
def climb(work: Workspace, phasors: Phasors, wave: np.ndarray, box: np.ndarray) -> tuple[float, float]:
    """After `accumulate`, move the wave uphill on z/q, within the 2 x 4 box. Returns the top's z/q and its q."""
    geometry, top, step = phasors.geometry, phasors.room[0], phasors.newton[-1]
    top_ratio, top_q = -np.inf, 1.0
    copy_wave(wave, top)
    for _ in range(_CLIMB_STEPS):
        _point_lags(work, phasors, wave)
        ratio, q = _measure(work, phasors)
        if ratio >= top_ratio:
            top_ratio, top_q = ratio, q
            copy_wave(wave, top)
            _newton_step(phasors, wave)
        else:
            shorten(top, wave, step, 0.4)
        # Newton's error is the square of so short a step, which is taken unchecked.
        if not move(geometry, top, step, box, wave) > 1e-5 * geometry.stride:
            return top_ratio, top_q
    copy_wave(top, wave)
    return top_ratio, top_q


@inline
def climb_around(work: Workspace, phasors: Phasors, wave: np.ndarray) -> tuple[float, float]:
    """`climb` over the whole space. A lobe that endfire cuts off may go on at the other end, so that is tried too."""
    best, other = (-np.inf, 1.0), phasors.room[1]
    copy_wave(wave, other)
    for _ in range(2):
        found = climb(work, phasors, other, phasors.anywhere)
        if found[0] > best[0] * (1 + 1e-9):
            best = found
            copy_wave(other, wave)
        if phasors.geometry.axes > 1 or abs(other[0]) < 1.0:
            break
        other[0] = -other[0]
    return best


@inline
def best_power(ratio: float, q: float) -> float:
    """The power of an atom with this z/q and q; 0 if it would not lower the cost."""
    return max((ratio - 1.0) / q, 0.0)
