"""Move a source about on any array, inside a kernel.

A wave is 4 numbers, as `model.spaces` defines them, and has D tangents. `trace` gives its path to each sensor with the
paths' slopes along the tangents, so a bin's response is exp(j turn path), and `move` takes a step along the tangents.
"""

from typing import NamedTuple

import numpy as np

from sbl_experiments.model.manifolds import Manifold
from sbl_experiments.model.spaces import CURVATURE_LIMITS, CURVATURE_UNIT, Space
from sbl_experiments.support.jit import inline


class Geometry(NamedTuple):
    """A manifold in its own frame, with room for one wave's tangents and paths. Each call of a kernel needs its own."""

    places: np.ndarray  # 4 x N: the sensors' coordinates from the centre, and their squared distances
    turns: np.ndarray  # J: -2 pi wavenumber
    axes: int
    shell: bool
    bend: float  # one over the distance, for a curvature of 1; 0 for far sources
    stride: float  # the longest step that cannot jump over a lobe
    tangents: np.ndarray  # D x 4
    paths: np.ndarray  # (1 + D) x N: the paths, then their slopes

    @staticmethod
    def of(in_frame: np.ndarray, manifold: Manifold) -> "Geometry":
        """For N x 3 positions from the centre of the manifold's space, along its axes."""
        space, offsets = manifold.space, np.ascontiguousarray(in_frame.T)
        return Geometry(
            np.vstack([offsets, np.sum(offsets**2, axis=0)]),
            -2 * np.pi * manifold.wavenumbers,
            space.axes,
            space.shell,
            CURVATURE_UNIT / space.radius if space.near else 0.0,
            0.2 / manifold.aperture,
            np.zeros((space.dimensions, 4)),
            np.zeros((1 + space.dimensions, offsets.shape[1])),
        )

    def fresh(self) -> "Geometry":
        """The same, with room of its own."""
        return Geometry(*self[:6], self.tangents.copy(), self.paths.copy())


def boxes(space: Space, waves: np.ndarray, reach_deg: float) -> np.ndarray:
    """... x 2 x 4: the least and the greatest entries of the waves within `reach_deg` of each of ... x 4 waves.

    With several coordinates a peak's cell may lie some way along a ridge, so there the reach is doubled.
    """
    shifts = np.radians(reach_deg) * np.array([[-1.0], [1.0]])
    if space.is_line:
        return np.sin((np.arcsin(waves)[..., None, :] + shifts).clip(-np.pi / 2, np.pi / 2))
    return waves[..., None, :] + min(space.dimensions, 2) * shifts


@inline
def trace(geometry: Geometry, wave: np.ndarray) -> None:
    """Fill `geometry.tangents` and `geometry.paths`."""
    places, tangents, paths = geometry.places, geometry.tangents, geometry.paths
    _set_tangents(geometry, wave)
    nearness = geometry.bend * wave[3]
    for n in range(places.shape[1]):
        path = places[0, n] * wave[0] + places[1, n] * wave[1] + places[2, n] * wave[2]
        shrink = outward = 1.0
        if geometry.bend:
            excess = 2 * path + nearness * places[3, n]
            stretch = np.sqrt(max(1 + nearness * excess, 1e-12))
            path, shrink = excess / (1 + stretch), 1 / stretch
            outward = 0.5 * geometry.bend * (places[3, n] - path * path)
        paths[0, n] = path
        for d in range(len(tangents)):
            turning = places[0, n] * tangents[d, 0] + places[1, n] * tangents[d, 1] + places[2, n] * tangents[d, 2]
            paths[1 + d, n] = shrink * (turning + outward * tangents[d, 3])


@inline
def _set_tangents(geometry: Geometry, wave: np.ndarray) -> None:
    """In a ball the first points outward, so that the rim blocks it alone. The last is the curvature's, if any."""
    tangents = geometry.tangents
    if geometry.bend:
        tangents[-1, 3] = 1.0
    if geometry.axes == 1:
        tangents[0, 0] = 1.0
        return
    level = np.sqrt(wave[0] * wave[0] + wave[1] * wave[1])
    x, y = (wave[0] / level, wave[1] / level) if level > 1e-9 else (1.0, 0.0)
    around = geometry.axes - 1 - geometry.shell
    if around:
        rise = -wave[2] if geometry.shell else 1.0
        tangents[0, 0], tangents[0, 1], tangents[0, 2] = rise * x, rise * y, level * geometry.shell
    tangents[around, 0], tangents[around, 1] = -y, x


@inline
def is_blocked(geometry: Geometry, wave: np.ndarray, dimension: int, sign: float) -> bool:
    """Whether a step of this sign along this tangent would leave the space."""
    if geometry.bend and dimension == len(geometry.tangents) - 1:
        return wave[3] >= CURVATURE_LIMITS[1] if sign > 0 else wave[3] <= CURVATURE_LIMITS[0]
    outward = sign * wave[0] if geometry.axes == 1 else sign
    return dimension == 0 and not geometry.shell and outward > 0 and wave[0] ** 2 + wave[1] ** 2 > 1 - 1e-14


@inline
def move(geometry: Geometry, start: np.ndarray, step: np.ndarray, box: np.ndarray, wave: np.ndarray) -> float:
    """wave = start + step along the tangents at `start`, kept within the 2 x 4 box and the space. Returns `gap`."""
    _set_tangents(geometry, start)
    for i in range(4):
        entry = start[i]
        for d in range(len(geometry.tangents)):
            entry += step[d] * geometry.tangents[d, i]
        wave[i] = min(max(entry, box[0, i]), box[1, i])
    square = wave[0] * wave[0] + wave[1] * wave[1] + wave[2] * wave[2]
    if geometry.shell or square > 1:
        for i in range(3):
            wave[i] /= np.sqrt(square)
        if geometry.axes == 1:
            wave[0] = np.sign(wave[0])  # exactly, for the arcsine
    if geometry.bend:
        wave[3] = min(max(wave[3], CURVATURE_LIMITS[0]), CURVATURE_LIMITS[1])
    return gap(start, wave)


@inline
def shorten(start: np.ndarray, wave: np.ndarray, step: np.ndarray, share: float) -> None:
    """Cut a step that failed to this share of the move that it made, which its box may have cut already."""
    longest = 1e-300
    for d in range(len(step)):
        longest = max(longest, abs(step[d]))
    for d in range(len(step)):
        step[d] *= share * min(gap(start, wave) / longest, 1.0)


@inline
def gap(first: np.ndarray, second: np.ndarray) -> float:
    """The greatest difference between two waves' entries."""
    return max(
        max(abs(first[0] - second[0]), abs(first[1] - second[1])),
        max(abs(first[2] - second[2]), abs(first[3] - second[3])),
    )


@inline
def copy_wave(source: np.ndarray, wave: np.ndarray) -> None:
    """wave[:] = source, which Numba compiles slowly."""
    for i in range(4):
        wave[i] = source[i]
