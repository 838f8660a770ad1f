"""The places where a source can be, as far as an array can tell them apart.

Users see *points*, ... x coordinates: an angle (from broadside for a line along x, and otherwise an azimuth), then an
elevation and a range where those are unknown. Angles are in degrees, and a range is from the origin.

Solvers move *waves*, ... x 4: the unit vector of travel in the array's own frame, and the wavefront's curvature at the
array's centre. A line senses one component, sin(theta), and a plane two; those fill a ball, and the rest is left 0.
Otherwise the vector lies on a shell. So no derivative vanishes at endfire, at the horizon or overhead.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

ANGLE_CONVENTION = "angles on a line run from -90 to 90 degrees, measured from broadside (an azimuth minus 90)"
# A wave's curvature is the array's radius over 4 times the distance, so that a step in it turns the phases about as
# much as the same step in direction. These limits are 0.75 and 25,000 radii from the centre.
CURVATURE_UNIT = 4.0
CURVATURE_LIMITS = (1e-5, 1 / 3)


def unit_vectors(azimuths_deg: np.ndarray, elevations_deg: np.ndarray | float) -> np.ndarray:
    """... x 3, towards the source."""
    azimuth, elevation = np.broadcast_arrays(np.radians(azimuths_deg), np.radians(elevations_deg))
    return np.stack([np.cos(elevation) * np.cos(azimuth), np.cos(elevation) * np.sin(azimuth), np.sin(elevation)], -1)


def angle_between(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The great-circle angle in degrees between ... x 3 unit vectors."""
    return np.degrees(2 * np.arctan2(*(np.linalg.norm(first + sign * second, axis=-1) for sign in (-1, 1))))


@dataclass(frozen=True, eq=False)
class Space:
    """Make one with `Space.of`."""

    frame: np.ndarray  # 3 x 3: the array's own axes, as rows. In a ball, sources are reported on the side of the next
    centre: np.ndarray
    axes: int  # how many components of the direction the array senses
    shell: bool
    broadside: bool  # a line along x
    elevation: bool  # whether points have one
    radius: float  # of the array, where sources are near; 0 where they are far

    @staticmethod
    def of(positions: np.ndarray, elevation: bool, near: bool, straight: float, flat: float) -> "Space":
        """For N x 3 positions, with sources known to lie in z = 0 unless `elevation`.

        Sensors that spread across a line by at most `straight`, or out of a plane by `flat`, count as lying in it.
        """
        sensed = positions if elevation else positions * [1, 1, 0]
        centre = sensed.mean(axis=0)
        offsets, frame = sensed - centre, np.eye(3)
        principal = np.linalg.eigh(offsets.T @ offsets)[1].T[::-1]
        radius = float(np.linalg.norm(positions - centre, axis=1).max()) * near
        if np.ptp(offsets[:, 1:], axis=0).max() <= straight:
            return Space(frame, centre, 1, False, True, False, radius)
        if np.ptp(offsets @ principal[1:].T, axis=0).max() <= straight:
            level = np.ptp(offsets[:, 2]) <= straight
            along = _upward(principal[0] * [1, 1, not level])
            across = _normalised(np.cross([0, 0, 1], along) + np.array([1e-30, 0, 0]))
            return Space(np.array([along, across, np.cross(along, across)]), centre, 1, False, False, not level, radius)
        if not elevation or np.ptp(offsets @ principal[2]) > flat:
            return Space(frame, centre, 2 + elevation, True, False, elevation, radius)
        if np.ptp(offsets[:, 2]) > flat:
            normal = _upward(principal[2])
            level = _normalised(np.cross([0, 0, 1], normal))
            frame = np.array([level, np.cross(normal, level), normal])
        return Space(frame, centre, 2, False, False, True, radius)

    @property
    def near(self) -> bool:
        """Whether points have a range."""
        return self.radius > 0

    @property
    def angles(self) -> int:
        """How many angles the array can measure: 1 or 2."""
        return self.axes - self.shell

    @property
    def dimensions(self) -> int:
        """D, the unknowns of a source's place. Points have as many coordinates, but on a line that is not level."""
        return self.angles + self.near

    @cached_property
    def coordinates(self) -> tuple[str, ...]:
        """The names of a point's entries."""
        return ("angle_deg", *["elevation_deg"] * self.elevation, *["range"] * self.near)

    @property
    def is_line(self) -> bool:
        """Whether one sine says all: the sensors are on a line and the sources far."""
        return self.axes == 1 and not self.near

    def directions(self, points: np.ndarray) -> np.ndarray:
        """... x 3 unit vectors from the origin towards the points."""
        if self.broadside:
            angle = np.radians(points[..., 0])
            return np.stack([-np.sin(angle), np.cos(angle), np.zeros_like(angle)], -1)
        return unit_vectors(points[..., 0], points[..., 1] if self.elevation else 0.0)

    def ranges(self, points: np.ndarray) -> np.ndarray | None:
        """None where sources are far."""
        return points[..., -1] if self.near else None

    def tangents(self, points: np.ndarray) -> np.ndarray:
        """... x `angles` x 3 orthonormal vectors along which a direction turns: with the angle, then the elevation."""
        towards = self.directions(points)
        if self.axes == 1 and self.elevation:
            return _normalised(self.frame[0] - (towards @ self.frame[0])[..., None] * towards)[..., None, :]
        east = unit_vectors(points[..., 0] + 90 * (1 + self.broadside), 0.0)
        if self.angles == 1:
            return east[..., None, :]
        return np.stack([east, np.cross(towards, east)], -2)

    def is_at_rim(self, points: np.ndarray) -> np.ndarray:
        """Whether points lie along the array's line or in its plane, where their last angle changes nothing."""
        return (not self.shell) & (np.sum(self.waves(points)[..., :3] ** 2, axis=-1) > 1 - 1e-15)

    def distance(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The great-circle angle between points, in degrees."""
        return angle_between(self.directions(first), self.directions(second))

    def waves(self, points: np.ndarray) -> np.ndarray:
        """... x 4, from points."""
        waves = np.zeros((*points.shape[:-1], 4))
        if self.broadside and not self.near:
            waves[..., 0] = np.sin(np.radians(points[..., 0]))
            return waves
        towards, nearness = self._from_centre(points)
        waves[..., : self.axes] = -towards @ self.frame[: self.axes].T
        waves[..., 3] = nearness * self.radius / CURVATURE_UNIT
        return waves

    def points(self, waves: np.ndarray) -> np.ndarray:
        """From ... x 4 waves."""
        if self.broadside and not self.near:
            return np.degrees(np.arcsin(waves[..., :1]))
        towards = -waves[..., :3] @ self.frame
        if not self.shell:
            hidden = np.sqrt(np.maximum(1 - np.sum(towards**2, axis=-1, keepdims=True), 0))
            towards = towards + hidden * self.frame[self.axes]
        return self._from_origin(towards, waves[..., 3] * CURVATURE_UNIT / (self.radius or 1))

    @property
    def has_mirror(self) -> bool:
        """Whether `mirrored` gives points worth naming. A broadside angle is the same on both sides of its line, and
        an azimuth on both sides of a level plane."""
        return not (self.shell or self.broadside or (self.axes == 2 and self.frame[2, 2] == 1))

    def mirrored(self, points: np.ndarray) -> np.ndarray:
        """The images in the array's line or plane, which give the same data."""
        towards, nearness = self._from_centre(points)
        normal = self.frame[self.axes]
        return self._from_origin(towards - 2 * (towards @ normal)[..., None] * normal, nearness)

    def _from_centre(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return _seen_from(
            self.centre, self.directions(points), 1 / points[..., -1] if self.near else 0 * points[..., 0]
        )

    def _from_origin(self, towards: np.ndarray, nearness: np.ndarray) -> np.ndarray:
        towards, nearness = _seen_from(-self.centre, towards, nearness)
        x, y, z = np.moveaxis(towards, -1, 0)
        # Rounding keeps a grid's angles whole, and azimuth 0 from becoming 360.
        angle = np.round(np.degrees(np.arctan2(-x, np.abs(y)) if self.broadside else np.arctan2(y, x)), 11)
        columns = [angle if self.broadside else angle % 360]
        if self.elevation:
            columns.append(np.round(np.degrees(np.arctan2(z, np.hypot(x, y))), 11))
        return np.stack([*columns, 1 / nearness] if self.near else columns, -1)


def _seen_from(place: np.ndarray, towards: np.ndarray, nearness: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A source's direction and inverse distance from `place`, given those from the origin."""
    shifted = towards - nearness[..., None] * place
    stretch = np.linalg.norm(shifted, axis=-1)
    return shifted / stretch[..., None], nearness / stretch


def _normalised(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-100)


def _upward(axis: np.ndarray) -> np.ndarray:
    """The unit vector along this axis that points up, or else to +y, or else to +x."""
    return _normalised(axis) * np.sign(axis[np.abs(axis) > 1e-9][-1])
