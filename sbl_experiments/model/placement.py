"""The part of a scene that says where the sensors and the sources are."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from sbl_experiments.model import arrays, grids
from sbl_experiments.model.manifolds import Manifold
from sbl_experiments.model.spaces import ANGLE_CONVENTION, CURVATURE_LIMITS, CURVATURE_UNIT, Space
from sbl_experiments.support.errors import SettingError
from sbl_experiments.support.settings import Settings, Several, as_list

MAX_SOURCES = 256
BASELINE_ANGLES_DEG = (-20.53, 10.10, 43.01)

Length = Annotated[float, Field(ge=-arrays.MAX_APERTURE, le=arrays.MAX_APERTURE)]
Elevation = Annotated[float, Field(ge=-90, le=90)]


class Placement(Settings):
    """Lengths are in wavelengths. The defaults are the baseline of Li et al. (2024)."""

    sensors: int = Field(8, ge=2, le=arrays.MAX_SENSORS)
    """The number of sensors."""
    spacing: float = Field(0.5, ge=1e-4, le=100)
    """The unit spacing, in wavelengths; on a circle, the distance between neighbours."""
    array: Literal[*arrays.LAYOUTS] = "uniform"  # type: ignore[valid-type]
    """The layout: a `uniform`, `nested`, `coprime` or `minimum-redundancy` line from the origin along x, or a `circle`
    or `rectangle` around the origin."""
    shape: tuple[Annotated[int, Field(ge=1)], Annotated[int, Field(ge=1)]] | None = None
    """A rectangle's sensors along x and along y, such as [4, 4]."""
    positions: Several[Length | Annotated[tuple[Length, ...], Field(min_length=1, max_length=3)]] | None = None
    """Each sensor's x, [x, y] or [x, y, z] in wavelengths, in place of `sensors`, `spacing` and `array`."""
    angles_deg: Several[float] | None = None
    """Fixed source angles: from broadside on a line along x, and otherwise azimuths, counter-clockwise from +x.
    Without these or `sources`: -20.53, 10.10 and 43.01."""
    elevations_deg: Several[Elevation] | None = None
    """Above the plane z = 0: one for all, or one each. Methods must then find them. Without these or
    `elevation_range_deg`, the sources are known to lie in that plane."""
    ranges: Several[Annotated[float, Field(gt=0, le=1e12)]] | None = None
    """Distances from the origin in wavelengths: one for all, or one each. Methods must then find them. Without these,
    the sources are known to be far."""
    sources: int | None = Field(None, ge=0, le=MAX_SOURCES)
    """Draw this many angles for each trial, in place of `angles_deg`; 0 leaves noise alone."""
    angle_range_deg: tuple[float, float] | None = None
    """Where drawn angles lie. By default anywhere: [-90, 90] on a line along x, and otherwise [0, 360]."""
    elevation_range_deg: tuple[Elevation, Elevation] | None = None
    """Draw the elevations for each trial, evenly over this belt of the sphere."""
    min_separation_deg: float = Field(0.0, ge=0, le=180)
    """The least gap between drawn angles."""
    separation_deg: float | None = Field(None, gt=0, le=180)
    """Respace the sources this far apart, from the first angle."""
    angle_jitter_deg: float = Field(0.0, ge=0, le=90)
    """Add a uniform offset within plus or minus this to each angle; with `separation_deg`, one offset to all."""
    grid_step_deg: float | None = Field(None, ge=180 / grids.MAX_LINE_POINTS, le=90)
    """The step of the methods' grid. By default 1, or with elevation or range a quarter of a beam, and 5 at most.
    It does not change the data."""

    @model_validator(mode="before")
    @classmethod
    def _fill_what_follows(cls, values: Any) -> Any:
        if values.get("positions") is not None:
            values = {"sensors": max(2, len(as_list(values["positions"])))} | values
        elif isinstance(shape := values.get("shape"), list | tuple) and all(isinstance(side, int) for side in shape):
            values = {"array": "rectangle", "sensors": max(2, int(np.prod(shape, dtype=float)))} | values
        if values.get("angles_deg") is None and values.get("sources") is None:
            values = values | {"angles_deg": BASELINE_ANGLES_DEG}
        return values

    @field_validator("angles_deg")
    @classmethod
    def _check_count(cls, angles: tuple[float, ...] | None) -> tuple[float, ...] | None:
        if angles is not None and not 1 <= len(angles) <= MAX_SOURCES:
            raise ValueError(f"give 1 to {MAX_SOURCES} angles")
        return angles

    @model_validator(mode="after")
    def _check_placement(self) -> Self:
        self._check_sensors()
        self._check_angles()
        self._check_other_coordinates()
        if self.grid_step_deg:
            grids.check_step(self.space, self.grid_step_deg)
        return self

    def _check_sensors(self) -> None:
        if self.positions is not None:
            if len(set(map(np.shape, self.positions))) > 1:
                raise SettingError(("positions",), "give every sensor the same number of coordinates")
            seen = self.sensor_positions.reshape(len(self.positions), -1) if self.positions else np.empty((0, 1))
            if len(np.unique(seen, axis=0)) < 2:
                raise SettingError(("positions",), "give at least two different positions")
            if not (self.has_elevations or np.ptp(seen[:, :2], axis=0).any()):
                raise SettingError(("positions",), "an upright line cannot see azimuth; lay a line along x")
            if (self.sensors, self.spacing, self.array, self.shape) != (len(self.positions), 0.5, "uniform", None):
                raise SettingError(("positions",), "this replaces `sensors`, `spacing` and `array`; remove those")
        elif (self.array == "rectangle") != (self.shape is not None):
            raise SettingError(("shape",), "`array: rectangle` and `shape`, such as [4, 4], go together")
        elif self.shape and self.sensors != np.prod(self.shape):
            raise SettingError(("shape",), "this sets the number of sensors, from 2 up; remove `sensors`")

    def _check_angles(self) -> None:
        on_line = self.space.broadside
        for key in ("angles_deg", "angle_range_deg"):
            if abs(farthest := max(getattr(self, key) or [0], key=abs)) > (90 if on_line else 360):
                rule = ANGLE_CONVENTION if on_line else "azimuths run from 0 to 360 degrees, or down to -360"
                raise SettingError((key,), f"got {farthest:g}, but {rule}")
        low, high = self._angle_limits
        if self.angles_deg is None:
            gaps = (self.source_count - 1 + self._goes_round) * (self.separation_deg or self.min_separation_deg)
            if not gaps <= high - low <= 360:
                raise SettingError(
                    ("angle_range_deg",), f"the sources need {gaps:g} degrees; give [low, high] that wide"
                )
            farthest = max(-low, high)
        elif self.sources not in (None, len(self.angles_deg)):
            raise SettingError(("sources",), "this draws random angles, but `angles_deg` fixes them; keep one")
        elif self.angle_range_deg not in (None, (-90, 90)) or self.min_separation_deg:
            raise SettingError((), "`angle_range_deg` and `min_separation_deg` shape drawn angles; give `sources`")
        else:
            farthest = np.abs(self._fixed_angles(self.angles_deg)).max()
        if on_line and farthest + self.angle_jitter_deg > 90:
            key = "angle_jitter_deg" if self.angle_jitter_deg else "separation_deg"
            raise SettingError((key,), f"this moves a source past endfire, but {ANGLE_CONVENTION}")

    def _check_other_coordinates(self) -> None:
        space = self.space
        for key in ("elevations_deg", "ranges"):
            if getattr(self, key) is not None and len(getattr(self, key)) not in (1, self.source_count):
                raise SettingError((key,), f"give one value, or one for each of the {self.source_count} sources")
        if self.elevations_deg and self.elevation_range_deg:
            raise SettingError(("elevation_range_deg",), "this draws elevations, but `elevations_deg` fixes them")
        if self.has_elevations and space.angles < 2:
            key = "elevations_deg" if self.elevations_deg else "elevation_range_deg"
            raise SettingError((key,), "a line measures one angle; remove this, or take an array such as `circle`")
        if self.ranges:
            curvature = space.waves(self.draw_points(np.random.default_rng(0), 100))[..., 3].max()
            if not curvature <= CURVATURE_LIMITS[1]:
                nearest = space.radius / (CURVATURE_UNIT * CURVATURE_LIMITS[1])
                raise SettingError(("ranges",), f"keep the sources {nearest:.3g} wavelengths from the array's centre")

    @property
    def source_count(self) -> int:
        """K, the most in a trial. A scene with none keeps one place, which stays empty."""
        return len(self.angles_deg) if self.angles_deg else self.sources or 1

    @property
    def sensor_positions(self) -> np.ndarray:
        """The nominal N, N x 2 or N x 3 positions, in wavelengths."""
        if self.positions is not None:
            return np.array(self.positions)
        return self.spacing * arrays.LAYOUTS[self.array](*self.shape or [self.sensors])

    @property
    def has_elevations(self) -> bool:
        """Whether they are unknown."""
        return self.elevations_deg is not None or self.elevation_range_deg is not None

    def manifold_at(self, wavenumbers: Any) -> Manifold:
        """Of the flawless array, in bins at these multiples of the frequency that the lengths refer to."""
        return Manifold.of(self.sensor_positions, wavenumbers, elevation=self.has_elevations, near=bool(self.ranges))

    @property
    def space(self) -> Space:
        """Where methods look for the sources."""
        return self.manifold_at([1.0]).space

    @property
    def step_deg(self) -> float | None:
        """The grid's step, or None for one that suits the array."""
        return self.grid_step_deg or (1.0 if self.space.dimensions == 1 else None)

    def draw_points(self, rng: np.random.Generator, trials: int) -> np.ndarray:
        """trials x K x coordinates: the sources' true places."""
        columns = [self._draw_angles(rng, trials)]
        if self.elevation_range_deg:
            low, high = np.sin(np.radians(sorted(self.elevation_range_deg)))
            columns.append(np.degrees(np.arcsin(rng.uniform(low, high, columns[0].shape))))
        columns += [np.array(values) for values in (self.elevations_deg, self.ranges) if values]
        return np.stack(np.broadcast_arrays(*columns), axis=-1)

    @property
    def angles_are_fixed(self) -> bool:
        """Whether every trial has the same points."""
        return self.angles_deg is not None and not self.angle_jitter_deg and not self.elevation_range_deg

    @property
    def angles_can_degenerate(self) -> bool:
        """Whether draws come arbitrarily near each other, or near the line or plane of the array, where a bound has no
        finite mean over trials."""
        space, reach = self.space, self.angle_jitter_deg
        if self.angles_are_fixed:
            return False
        if self.angles_deg is None:
            ends, gap = np.array(self._angle_limits), self.min_separation_deg
        else:
            ends = self._fixed_angles(self.angles_deg)
            gap = np.diff(np.sort(ends)).min(initial=180)
        distinct = len(set(self.elevations_deg or ())) == self.source_count
        can_meet = self.source_count > 1 and not (self.separation_deg or distinct) and gap <= 2 * reach
        if space.broadside:
            return bool(can_meet or np.abs(ends).max() + reach >= 90)
        if space.shell or can_meet:
            return bool(can_meet)
        heights = space.directions(self.draw_points(np.random.default_rng(0), 2000)) @ space.frame[space.axes]
        return bool(np.abs(heights).min() < 0.01)

    @property
    def _angle_limits(self) -> tuple[float, float]:
        return self.angle_range_deg or ((-90.0, 90.0) if self.space.broadside else (0.0, 360.0))

    @property
    def _goes_round(self) -> bool:
        return bool(np.ptp(self._angle_limits) >= 360)

    def _draw_angles(self, rng: np.random.Generator, trials: int) -> np.ndarray:
        count = self.source_count
        place, jitter = rng.random((2, trials, count))
        if self.separation_deg:
            place, jitter = place[:, :1], jitter[:, :1]
        if self.angles_deg is None:
            # Sorted uniform draws in a shortened range, pushed apart, are uniform over all the allowed sets.
            (low, high), gap = self._angle_limits, self.separation_deg or self.min_separation_deg
            offsets = gap * np.arange(count)
            angles = low + np.sort(place) * (high - low - offsets[-1] - gap * self._goes_round) + offsets
            if self._goes_round:
                angles = angles + 360 * rng.random((trials, 1))
        else:
            angles = self._fixed_angles(self.angles_deg)
        angles = angles + self.angle_jitter_deg * (2 * jitter - 1)
        return angles if self.space.broadside else angles % 360

    def _fixed_angles(self, angles: tuple[float, ...]) -> np.ndarray:
        return angles[0] + self.separation_deg * np.arange(len(angles)) if self.separation_deg else np.array(angles)


# A trial's truths by the names of their coordinates, in a scene's draw and in the stored trials.
TRUTHS = {"angle_deg": "true_deg", "elevation_deg": "true_elevation_deg", "range": "true_range"}


def truths_of(space: Space, points: np.ndarray) -> dict[str, np.ndarray]:
    """A trials x K array for each coordinate of the points."""
    return {TRUTHS[name]: points[..., index] for index, name in enumerate(space.coordinates)}


def true_points(data: dict[str, np.ndarray]) -> np.ndarray:
    """The reverse of `truths_of`."""
    return np.stack([data[name] for name in TRUTHS.values() if name in data], axis=-1)
