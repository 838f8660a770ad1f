"""The narrowband scene: an array, its flaws and the sources, and how to draw trials of it."""

import cmath
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from sbl_experiments.model import arrays
from sbl_experiments.model.signals import complex_gaussian, draw_sources
from sbl_experiments.support.errors import SettingError
from sbl_experiments.support.settings import Settings, Several, as_list

MAX_SNAPSHOTS = 1_000_000
MAX_SOURCES = 256
BASELINE_ANGLES_DEG = (-20.53, 10.10, 43.01)

Decibels = Annotated[float, Field(ge=-200, le=300)]
Position = Annotated[float, Field(ge=-arrays.MAX_APERTURE, le=arrays.MAX_APERTURE)]


class Scene(Settings):
    """X = A S + noise. The defaults are the baseline of Li et al. (2024)."""

    sensors: int = Field(8, ge=2, le=arrays.MAX_SENSORS)
    """The number of sensors."""
    spacing: float = Field(0.5, ge=1e-4, le=100)
    """The unit spacing, in wavelengths."""
    array: Literal["uniform", "nested", "coprime"] = "uniform"
    """How the sensors are laid out, in multiples of `spacing`."""
    positions: Several[Position] | None = None
    """Sensor positions in wavelengths, in place of `sensors`, `spacing` and `array`."""
    snapshots: int = Field(4, ge=1, le=MAX_SNAPSHOTS)
    """The number of snapshots."""
    snr_db: Decibels = 20.0
    """Per unit-power source and sensor: the noise variance is 10^(-snr_db/10)."""
    angles_deg: Several[float] | None = None
    """Fixed source angles. Without these or `sources`: -20.53, 10.10 and 43.01."""
    sources: int | None = Field(None, ge=1, le=MAX_SOURCES)
    """Draw this many angles for each trial, in place of `angles_deg`."""
    angle_range_deg: tuple[float, float] = (-90.0, 90.0)
    """Where drawn angles lie."""
    min_separation_deg: float = Field(0.0, ge=0, le=180)
    """The least gap between drawn angles."""
    separation_deg: float | None = Field(None, gt=0, le=180)
    """Respace the sources this far apart, from the first angle."""
    angle_jitter_deg: float = Field(0.0, ge=0, le=90)
    """Add a uniform offset within plus or minus this to each angle; with `separation_deg`, one offset to all."""
    powers_db: Several[Decibels] = (0.0,)
    """The sources' powers: one for all, or one each."""
    source_correlation: float = Field(0.0, ge=0, le=1)
    """The correlation between every two sources; 1 is coherent."""
    correlation: float = Field(0.0, ge=0, le=1)
    """abs(beta), the correlation between a source's successive snapshots."""
    correlation_phase_deg: float = 0.0
    """The phase of beta."""
    gain_error_db: float = Field(0.0, ge=0, le=40)
    """The standard deviation of the sensors' gains. Errors are drawn for each trial, and no method is told them."""
    phase_error_deg: float = Field(0.0, ge=0, le=360)
    """The standard deviation of the sensors' phases."""
    position_error: float = Field(0.0, ge=0, le=100)
    """The standard deviation of the sensors' positions along the line, in wavelengths."""
    coupling: float = Field(0.0, ge=0, lt=1)
    """abs(c): sensors k of the smallest gaps apart leak into each other by c^k."""
    coupling_phase_deg: float = 0.0
    """The phase of c."""
    grid_step_deg: float = Field(1.0, ge=180 / arrays.MAX_GRID_POINTS, le=90)
    """The step of the methods' grid, [-90, 90). It does not change the data."""

    @model_validator(mode="before")
    @classmethod
    def _fill_what_follows(cls, values: Any) -> Any:
        if values.get("positions") is not None:
            values = {"sensors": max(2, len(as_list(values["positions"])))} | values
        if values.get("angles_deg") is None and values.get("sources") is None:
            values = values | {"angles_deg": BASELINE_ANGLES_DEG}
        return values

    @field_validator("angles_deg", "angle_range_deg")
    @classmethod
    def _check_angles(cls, angles: tuple[float, ...] | None) -> tuple[float, ...] | None:
        if angles is not None and not 1 <= len(angles) <= MAX_SOURCES:
            raise ValueError(f"give 1 to {MAX_SOURCES} angles")
        if angles and max(map(abs, angles)) > 90:
            raise ValueError(f"got {max(angles, key=abs):g}, but {arrays.ANGLE_CONVENTION}")
        return angles

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.positions is not None:
            if len(set(self.positions)) < 2:
                raise SettingError(("positions",), "give at least two different positions")
            if (self.sensors, self.spacing, self.array) != (len(self.positions), 0.5, "uniform"):
                raise SettingError(("positions",), "this replaces `sensors`, `spacing` and `array`; remove those")
        if len(self.powers_db) not in (1, self.source_count):
            raise SettingError(("powers_db",), f"give one power, or one for each of the {self.source_count} sources")
        low, high = self.angle_range_deg
        if self.angles_deg is None:
            gaps = (self.source_count - 1) * (self.separation_deg or self.min_separation_deg)
            if high - low < gaps:
                raise SettingError(
                    ("angle_range_deg",), f"the sources need {gaps:g} degrees; give [low, high] that wide"
                )
            farthest = max(-low, high)
        elif self.sources not in (None, len(self.angles_deg)):
            raise SettingError(("sources",), "this draws random angles, but `angles_deg` fixes them; keep one")
        elif (low, high, self.min_separation_deg) != (-90, 90, 0):
            raise SettingError((), "`angle_range_deg` and `min_separation_deg` shape drawn angles; give `sources`")
        else:
            farthest = np.abs(self._fixed_angles(self.angles_deg)).max()
        if farthest + self.angle_jitter_deg > 90:
            key = "angle_jitter_deg" if self.angle_jitter_deg else "separation_deg"
            raise SettingError((key,), f"this moves a source past endfire, but {arrays.ANGLE_CONVENTION}")
        return self

    @property
    def source_count(self) -> int:
        """K."""
        return len(self.angles_deg) if self.angles_deg else int(self.sources or 0)

    @property
    def sensor_positions(self) -> np.ndarray:
        """The nominal positions, in wavelengths."""
        if self.positions is not None:
            return np.array(self.positions)
        layouts = {"nested": arrays.nested_layout, "coprime": arrays.coprime_layout}
        return self.spacing * (layouts[self.array](self.sensors) if self.array in layouts else np.arange(self.sensors))

    @property
    def noise_variance(self) -> float:
        """Per sensor and snapshot."""
        return 10 ** (-self.snr_db / 10)

    @property
    def powers(self) -> np.ndarray:
        """The K source powers."""
        return np.broadcast_to(10 ** (np.array(self.powers_db) / 10), self.source_count)

    @property
    def beta(self) -> complex:
        """The complex temporal correlation."""
        return cmath.rect(self.correlation, np.radians(self.correlation_phase_deg))

    def draw_angles(self, rng: np.random.Generator, trials: int) -> np.ndarray:
        """trials x K true angles."""
        count = self.source_count
        place, jitter = rng.random((2, trials, count))
        if self.separation_deg:
            place, jitter = place[:, :1], jitter[:, :1]
        if self.angles_deg is None:
            # Sorted uniform draws in a shortened range, pushed apart, are uniform over all the allowed sets.
            low, high = self.angle_range_deg
            offsets = (self.separation_deg or self.min_separation_deg) * np.arange(count)
            angles = low + np.sort(place) * (high - low - offsets[-1]) + offsets
        else:
            angles = self._fixed_angles(self.angles_deg)
        return angles + self.angle_jitter_deg * (2 * jitter - 1)

    def draw_flaws(self, rng: np.random.Generator, trials: int) -> tuple[np.ndarray, np.ndarray]:
        """The true positions and the complex gains, each trials x N."""
        shift, gain, phase = rng.standard_normal((3, trials, self.sensors))
        gains = 10 ** (self.gain_error_db * gain / 20) * np.exp(1j * np.radians(self.phase_error_deg) * phase)
        return self.sensor_positions + self.position_error * shift, gains

    def coupling_matrix(self) -> np.ndarray:
        """N x N and symmetric; Toeplitz on a uniform line."""
        distances = np.abs(np.subtract.outer(self.sensor_positions, self.sensor_positions))
        gaps = distances / distances[distances > 0].min()
        return self.coupling**gaps * np.exp(1j * np.radians(self.coupling_phase_deg) * gaps)

    def draw(self, rng: np.random.Generator, trials: int) -> dict[str, np.ndarray]:
        """`x` (trials x N x L), the `signals` in it (trials x K x L), and their angles `true_deg` (trials x K)."""
        angles = self.draw_angles(rng, trials)
        signals = draw_sources(rng, trials, self.powers, self.source_correlation, self.beta, self.snapshots)
        noise = np.sqrt(self.noise_variance) * complex_gaussian(rng, trials, self.sensors, self.snapshots)
        if self.position_error or self.gain_error_db or self.phase_error_deg or self.coupling:
            positions, gains = self.draw_flaws(rng, trials)
            response = gains[..., None] * (self.coupling_matrix() @ arrays.steering(positions, angles))
        else:
            response = arrays.steering(self.sensor_positions, angles[:1] if self.angles_are_fixed else angles)
        return {"x": response @ signals + noise, "signals": signals, "true_deg": angles}

    @property
    def angles_are_fixed(self) -> bool:
        """Whether every trial has the same angles."""
        return self.angles_deg is not None and not self.angle_jitter_deg

    @property
    def angles_can_degenerate(self) -> bool:
        """Whether draws come arbitrarily near endfire or each other, where a bound has no finite mean over trials."""
        if self.angles_deg is None:
            ends, gap = np.array(self.angle_range_deg), self.min_separation_deg
        else:
            ends = self._fixed_angles(self.angles_deg)
            gap = np.diff(np.sort(ends)).min(initial=180)
        can_meet = self.source_count > 1 and not self.separation_deg and gap <= 2 * self.angle_jitter_deg
        return bool(can_meet or np.abs(ends).max() + self.angle_jitter_deg >= 90)

    def _fixed_angles(self, angles: tuple[float, ...]) -> np.ndarray:
        return angles[0] + self.separation_deg * np.arange(len(angles)) if self.separation_deg else np.array(angles)
