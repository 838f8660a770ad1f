"""The narrowband scene: an array, its flaws and the sources, and how to draw trials of it."""

import cmath
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from sbl_experiments.model import arrays
from sbl_experiments.model.manifolds import Manifold
from sbl_experiments.model.placement import Placement, truths_of
from sbl_experiments.model.signals import complex_gaussian, draw_sources
from sbl_experiments.support.errors import SettingError
from sbl_experiments.support.settings import Several

MAX_SNAPSHOTS = 1_000_000

Decibels = Annotated[float, Field(ge=-200, le=300)]


class Scene(Placement):
    """X = A S + noise. The defaults are the baseline of Li et al. (2024)."""

    snapshots: int = Field(4, ge=1, le=MAX_SNAPSHOTS)
    """The number of snapshots."""
    snr_db: Decibels = 20.0
    """Per unit-power source and sensor: the noise variance is 10^(-snr_db/10)."""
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
    """The standard deviation of the sensors' positions in wavelengths, along each axis that they are given on."""
    coupling: float = Field(0.0, ge=0, lt=1)
    """abs(c): sensors k of the smallest gaps apart leak into each other by c^k."""
    coupling_phase_deg: float = 0.0
    """The phase of c."""

    @model_validator(mode="after")
    def _check_powers(self) -> Self:
        if len(self.powers_db) not in (1, self.source_count):
            raise SettingError(("powers_db",), f"give one power, or one for each of the {self.source_count} sources")
        return self

    @property
    def manifold(self) -> Manifold:
        """Of the flawless array."""
        return self.manifold_at([1.0])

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

    def draw_flaws(self, rng: np.random.Generator, trials: int) -> tuple[np.ndarray, np.ndarray]:
        """The true positions, trials x N x 3, and the complex gains, trials x N."""
        shift, gain, phase = rng.standard_normal((3, trials, self.sensors))
        gains = 10 ** (self.gain_error_db * gain / 20) * np.exp(1j * np.radians(self.phase_error_deg) * phase)
        shifts, axes = np.zeros((trials, self.sensors, 3)), self.sensor_positions.size // self.sensors
        shifts[..., 0], shifts[..., 1:axes] = shift, rng.standard_normal((trials, self.sensors, axes - 1))
        return self.manifold.positions + self.position_error * shifts, gains

    def coupling_matrix(self) -> np.ndarray:
        """N x N and symmetric; Toeplitz on a uniform line."""
        distances = arrays.distances(self.manifold.positions)
        gaps = distances / distances[distances > 0].min()
        return self.coupling**gaps * np.exp(1j * np.radians(self.coupling_phase_deg) * gaps)

    def draw(self, rng: np.random.Generator, trials: int) -> dict[str, np.ndarray]:
        """`x` (trials x N x L), the `signals` in it (trials x K x L), and their `placement.TRUTHS` (trials x K)."""
        points, manifold = self.draw_points(rng, trials), self.manifold
        signals = draw_sources(rng, trials, self.powers, self.source_correlation, self.beta, self.snapshots)
        noise = np.sqrt(self.noise_variance) * complex_gaussian(rng, trials, self.sensors, self.snapshots)
        if self.position_error or self.gain_error_db or self.phase_error_deg or self.coupling:
            positions, gains = self.draw_flaws(rng, trials)
            response = gains[..., None] * (self.coupling_matrix() @ manifold.response_at(positions, points)[:, 0])
        else:
            response = manifold.response(points[:1] if self.angles_are_fixed else points)[:, 0]
        return {"x": response @ signals + noise, "signals": signals} | truths_of(manifold.space, points)
