"""The directions that a linear or a planar array can tell apart.

A direction is the part of the wave's unit vector of travel that lies along the array: sin(theta) for a line, and
-cos(elevation) (cos(azimuth), sin(azimuth)) for a plane. Directions are rows, so K of them are K x 1 or K x 2.
"""

import math
from collections.abc import Callable
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from sbl_experiments.model.grids import angle_grid


class Sources(NamedTuple):
    """K sources, in no order."""

    directions: np.ndarray
    std_deg: np.ndarray
    shares: np.ndarray  # of the mean power at a sensor
    significant: np.ndarray

    def joined(self, others: "Sources") -> "Sources":
        """These, then those."""
        return Sources(*map(np.concatenate, zip(self, others, strict=True)))


class Sky:
    """A grid of directions. A line's is [-90, 90); a plane's is rings of azimuths, from the horizon inwards."""

    def __init__(self, step_deg: float, rings: int = 0) -> None:
        """A line has no rings."""
        self.step_deg = step_deg
        if not rings:
            self.grid_deg = angle_grid(step_deg)
            self.directions = np.sin(np.radians(self.grid_deg))[:, None]
            cells = np.arange(len(self.grid_deg))
            self.neighbours: np.ndarray = np.clip(cells[:, None] + [-1, 1], 0, len(cells) - 1)
            return
        spokes = math.ceil(360 / step_deg)
        self.grid_deg = np.arange(spokes) * (360 / spokes)
        horizon = -np.column_stack([np.cos(np.radians(self.grid_deg)), np.sin(np.radians(self.grid_deg))])
        self.directions = np.concatenate([horizon * (1 - ring / rings) for ring in range(rings)])
        ring, spoke = np.divmod(np.arange(rings * spokes)[:, None], spokes)
        inward, around = _stencil(2, 1).T
        self.neighbours = np.clip(ring + inward, 0, rings - 1) * spokes + (spoke + around) % spokes

    @staticmethod
    def resolving(positions: np.ndarray, coarsest_deg: float) -> "Sky":
        """With six points across a beam's main lobe, for N x 1 or N x 2 positions in the shortest wavelength."""
        per_radian = 3 * aperture(positions)
        rings = 0 if positions.shape[1] == 1 else max(10, math.ceil(per_radian))
        return Sky(min(coarsest_deg, math.degrees(1 / per_radian)), rings)

    def is_peak(self, heights: np.ndarray) -> np.ndarray:
        """M flags: True where no neighbour is higher."""
        return heights >= heights[self.neighbours].max(axis=1)

    def peaks(self, heights: np.ndarray, count: int) -> np.ndarray:
        """The directions of the `count` highest local maxima; the next highest cells fill in for missing ones."""
        return self.directions[np.lexsort((-heights, ~self.is_peak(heights)))[:count]]

    def aliases(self, positions: np.ndarray, direction: np.ndarray, least: float) -> np.ndarray:
        """The other directions whose beams pass at least `least` of this one's amplitude, on average over the bins.

        `positions` is J x N x D, in each bin's wavelengths.
        """
        own = responses(positions, direction[None]).conj().mT / positions.shape[1]

        def likeness(directions: np.ndarray) -> np.ndarray:
            return np.abs(responses(positions, directions) @ own).mean(axis=(0, 2))

        heights, found = likeness(self.directions), [direction]
        for start in self.directions[self.is_peak(heights) & (heights > 0.7)]:
            summit = climb(likeness, start, math.radians(self.step_deg), 1e-4)
            is_new = np.linalg.norm(found - summit, axis=1).min() * aperture(positions[-1]) > 0.5
            if is_new and likeness(summit[None])[0] >= least:
                found.append(summit)
        return np.array(found)[1:]

    def profile(self, heights: np.ndarray) -> np.ndarray:
        """The greatest height at each angle of `grid_deg`, over all elevations."""
        return heights.reshape(-1, len(self.grid_deg)).max(axis=0)


def aperture(positions: np.ndarray) -> float:
    """The greatest distance between two of N x D positions."""
    return float(distances(positions).max())


def distances(positions: np.ndarray) -> np.ndarray:
    """N x N."""
    return np.linalg.norm(positions[:, None] - positions, axis=-1)


def responses(positions: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """... x M x N steering vectors in rows, for ... x N x D positions in wavelengths and M x D directions."""
    phase = -2 * np.pi * (directions @ positions.mT)
    return np.cos(phase) + 1j * np.sin(phase)


def angles_of(directions: np.ndarray) -> np.ndarray:
    """Degrees from broadside for a line, and azimuths in [0, 360) for a plane."""
    if directions.shape[1] == 1:
        return np.degrees(np.arcsin(np.clip(directions[:, 0], -1, 1)))
    return (np.degrees(np.arctan2(directions[:, 1], directions[:, 0])) + 180) % 360


def elevations_of(directions: np.ndarray) -> np.ndarray:
    """Degrees above or below a planar array's plane, which it cannot tell apart."""
    return np.degrees(np.arccos(np.minimum(np.linalg.norm(directions, axis=1), 1)))


def angle_spread(direction: np.ndarray, covariance: np.ndarray) -> float:
    """The standard deviation in degrees of the angle of a direction with this D x D covariance.

    It is half the span of the angles within one standard deviation, which stays finite at endfire and overhead.
    """
    if len(direction) == 1:
        return float(np.ptp(angles_of(direction + np.array([[-1], [1]]) * np.sqrt(abs(covariance)))) / 2)
    across = np.array([-direction[1], direction[0]])
    return math.degrees(math.atan2(math.sqrt(abs(across @ covariance @ across)), direction @ direction))


def climb(height: Callable[[np.ndarray], np.ndarray], start: np.ndarray, step: float, precision: float) -> np.ndarray:
    """The summit near `start` of a function of M x D directions, by a pattern search whose `step` shrinks.

    The search moves in the angle from the array's normal, so it folds back at the horizon and needs no bounds.
    """
    size = float(np.linalg.norm(start))
    place = start * (math.asin(min(size, 1)) / size if size else 1)
    pattern = _stencil(len(start), 2)
    for _ in range(100):
        places = place + step * pattern
        directions = places * np.sinc(np.linalg.norm(places, axis=1, keepdims=True) / np.pi)
        best = np.argmax(height(directions))
        place = places[best]
        if np.abs(pattern[best]).max() < 2:
            if step < precision:
                break
            step /= 3
    return directions[best]


@cache
def _stencil(dimensions: int, reach: int) -> np.ndarray:
    """Whole-number offsets, the nearest first, so that a tie stays put."""
    return np.array(sorted(product(range(-reach, reach + 1), repeat=dimensions), key=np.linalg.norm))
