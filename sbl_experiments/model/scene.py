"""The narrowband scene: an array, its flaws and the sources, and how to draw trials of it."""

import cmath
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, PlainSerializer, WithJsonSchema, model_validator

from sbl_experiments.model import arrays
from sbl_experiments.model.manifolds import Manifold
from sbl_experiments.model.noise import LAWS, draw_textures
from sbl_experiments.model.placement import Placement, truths_of
from sbl_experiments.model.quantiser import quantise
from sbl_experiments.model.signals import SYMBOLS, complex_gaussian, draw_sources, group_leaders, random_phases
from sbl_experiments.support.errors import SettingError
from sbl_experiments.support.settings import Several

MAX_SNAPSHOTS = 1_000_000

Decibels = Annotated[float, Field(ge=-200, le=300)]
# The plan puts the user's code in place of its name.
Function = Annotated[
    Any, PlainSerializer(lambda code: code and str(code)), WithJsonSchema({"type": ["string", "object", "null"]})
]


class Streams:
    """A random stream for each optional part of a scene, so that switching one on leaves the others' draws alone."""

    _PARTS = ("symbols", "paths", "presence", "levels", "textures", "dead")

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng

    @cached_property
    def _children(self) -> list[np.random.Generator]:
        return self._rng.spawn(len(self._PARTS))

    def __getitem__(self, part: str) -> np.random.Generator:
        return self._children[self._PARTS.index(part)]


class Scene(Placement):
    """X = A S + noise. The defaults are the baseline of Li et al. (2024)."""

    min_sources: int | None = Field(None, ge=0)
    """Make the number of sources random: from this many to all of them, each as likely. The others are silent."""
    snapshots: int = Field(4, ge=1, le=MAX_SNAPSHOTS)
    """The number of snapshots."""
    snr_db: Decibels = 20.0
    """Per unit-power source and sensor: the noise variance is 10^(-snr_db/10)."""
    powers_db: Several[Decibels] = (0.0,)
    """The sources' powers: one for all, or one each."""
    signal: Literal["gaussian", *SYMBOLS] = "gaussian"  # type: ignore[valid-type]
    """The amplitudes: `gaussian`, or symbols of `bpsk`, `qpsk`, `8psk` or `constant-modulus`, with a carrier phase for
    each source and trial."""
    coherent_groups: Several[Annotated[int, Field(ge=1)]] = ()
    """The sizes of groups that share one signal, each path with a random phase: [2, 3] joins the first two sources,
    and the next three."""
    source_correlation: float = Field(0.0, ge=0, le=1)
    """The correlation between every two sources; 1 is coherent."""
    correlation: float = Field(0.0, ge=0, le=1)
    """abs(beta), the correlation between a source's successive snapshots."""
    correlation_phase_deg: float = 0.0
    """The phase of beta."""
    noise: Literal["gaussian", *LAWS] = "gaussian"  # type: ignore[valid-type]
    """`gaussian`, or impulsive: `student-t`, `stable` or `spikes`."""
    noise_shape: float | None = None
    """The parameter of impulsive noise: the degrees of freedom (3), alpha (1.5), or the share of spikes (0.05)."""
    impulses: Literal["joint", "independent"] = "joint"
    """Whether an impulse hits all the sensors at once, or each has its own."""
    noise_powers_db: Several[Annotated[float, Field(ge=-100, le=100)]] = (0.0,)
    """Added to the noise's level: one for all sensors, or one each."""
    noise_spread_db: float = Field(0.0, ge=0, le=30)
    """The standard deviation of the sensors' noise levels, drawn for each trial."""
    noise_correlation: float = Field(0.0, ge=0, lt=1)
    """r: the noise of sensors k of the smallest gaps apart has the correlation r^k."""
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
    dead_sensors: int = Field(0, ge=0)
    """This many sensors, drawn for each trial, give their noise alone."""
    bits: int | None = Field(None, ge=1, le=24)
    """Quantise real and imaginary parts, with a step that suits the trial's power; 1 keeps their signs."""
    function: Function = None
    """Your own function that alters or replaces each trial, as `mine.py:alter` or `{name: ..., option: value}`."""

    @model_validator(mode="after")
    def _check_powers(self) -> Self:
        if len(self.powers_db) not in (1, self.source_count):
            raise SettingError(("powers_db",), f"give one power, or one for each of the {self.source_count} sources")
        return self

    @model_validator(mode="after")
    def _check_sources(self) -> Self:
        count = 0 if self.sources == 0 else self.source_count
        if (self.min_sources or 0) > count:
            raise SettingError(("min_sources",), f"this is more than the {count} sources; raise `sources`")
        if sum(self.coherent_groups) > count:
            raise SettingError(("coherent_groups",), f"these sizes add up to more than the {count} sources")
        if self.source_correlation and (self.coherent_groups or self.signal != "gaussian"):
            cause = "this mixes Gaussian signals of all the sources; for symbols or groups use `coherent_groups` alone"
            raise SettingError(("source_correlation",), cause)
        if self.correlation and self.signal != "gaussian":
            raise SettingError(("correlation",), "symbols are independent; remove this, or use `signal: gaussian`")
        return self

    @model_validator(mode="after")
    def _check_receiver(self) -> Self:
        if len(self.noise_powers_db) not in (1, self.sensors):
            raise SettingError(("noise_powers_db",), f"give one level, or one for each of the {self.sensors} sensors")
        if self.dead_sensors >= self.sensors:
            raise SettingError(("dead_sensors",), f"give how many are dead, fewer than the {self.sensors} sensors")
        if self.noise_shape is not None:
            if self.noise not in LAWS:
                raise SettingError(("noise_shape",), f"this is for impulsive noise; set `noise` to {' or '.join(LAWS)}")
            law = LAWS[self.noise]
            if not law.limits[0] <= self.noise_shape <= law.limits[1]:
                wanted = "give {:g} to {:g}".format(*law.limits)
                raise SettingError(("noise_shape",), f"for {self.noise} noise this is {law.parameter}; {wanted}")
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
    def noise_parameter(self) -> float:
        """Of impulsive noise."""
        return LAWS[self.noise].default if self.noise_shape is None else self.noise_shape

    @property
    def count_varies(self) -> bool:
        """Whether some of the K places may be empty in a trial."""
        return self.sources == 0 or self.min_sources not in (None, self.source_count)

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
        gaps = self._gaps()
        return self.coupling**gaps * np.exp(1j * np.radians(self.coupling_phase_deg) * gaps)

    def noise_root(self, data: dict[str, np.ndarray]) -> np.ndarray | None:
        """F, trials x N x N or 1 x N x N, where the noise's covariance is `noise_variance` F F^H; None if F = I."""
        if not (self.noise_spread_db or self.noise_correlation or any(self.noise_powers_db)):
            return None
        levels = np.atleast_2d(data.get("noise_levels_db", self.noise_powers_db))
        # The loading keeps two sensors in one place from making it singular.
        correlation = self.noise_correlation ** self._gaps() + 1e-12 * np.eye(self.sensors)
        return 10 ** (levels[..., None] / 20) * np.linalg.cholesky(correlation)

    def draw(self, rng: np.random.Generator, trials: int) -> dict[str, np.ndarray]:
        """`x` (trials x N x L), the `signals` in it (trials x K x L), and their `placement.TRUTHS` (trials x K).

        With `noise_spread_db` there are also the `noise_levels_db` (trials x N).
        """
        points, manifold, streams = self.draw_points(rng, trials), self.manifold, Streams(rng)
        gaussian = draw_sources(rng, trials, self.powers, self.source_correlation, self.beta, self.snapshots)
        white = complex_gaussian(rng, trials, self.sensors, self.snapshots)
        if self.position_error or self.gain_error_db or self.phase_error_deg or self.coupling:
            positions, gains = self.draw_flaws(rng, trials)
            response = gains[..., None] * (self.coupling_matrix() @ manifold.response_at(positions, points)[:, 0])
        else:
            response = manifold.response(points[:1] if self.angles_are_fixed else points)[:, 0]
        if self.dead_sensors:
            response = self._alive(streams, trials)[..., None] * response
        data = self._sources(streams, points, gaussian)
        noise, levels = self._noise(streams, white)
        return {"x": self._converted(response @ data["signals"] + np.sqrt(self.noise_variance) * noise)} | data | levels

    def _sources(self, streams: Streams, points: np.ndarray, signals: np.ndarray) -> dict[str, np.ndarray]:
        """The truths and the `signals`, from trials x ... x K x L Gaussian ones. A silent source's place is NaN."""
        trials, count = points.shape[:2]
        amplitudes = np.sqrt(self.powers)[:, None]
        one_each = (trials, *[1] * (signals.ndim - 3), count, 1)
        if self.signal in SYMBOLS:
            carriers = random_phases(streams["symbols"], one_each)
            signals = amplitudes * carriers * SYMBOLS[self.signal](streams["symbols"], signals.shape)
        if self.coherent_groups:
            shared = (signals / amplitudes)[..., group_leaders(self.coherent_groups, count), :]
            signals = amplitudes * random_phases(streams["paths"], one_each) * shared
        if self.count_varies:
            rng = streams["presence"]
            counts = rng.integers(self.min_sources or 0, (self.sources != 0) * count + 1, (trials, 1))
            present = rng.random((trials, count)).argsort(axis=1) < counts
            signals, points = signals * present.reshape(one_each), np.where(present[..., None], points, np.nan)
        return {"signals": signals} | truths_of(self.space, points)

    def _alive(self, streams: Streams, trials: int) -> np.ndarray:
        """trials x N."""
        return streams["dead"].random((trials, self.sensors)).argsort(axis=1) >= self.dead_sensors

    def _noise(self, streams: Streams, white: np.ndarray) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """The noise at 0 dB, from trials x ... x N x samples of white noise, and any levels that were drawn for it."""
        data: dict[str, np.ndarray] = {}
        trials, between = len(white), [1] * (white.ndim - 3)
        if self.noise in LAWS:
            shape = (*white.shape[:-2], 1 if self.impulses == "joint" else self.sensors, white.shape[-1])
            white = white * np.sqrt(draw_textures(streams["textures"], shape, self.noise, self.noise_parameter))
        if self.noise_spread_db:
            data["noise_levels_db"] = streams["levels"].normal(
                self.noise_powers_db, self.noise_spread_db, (trials, self.sensors)
            )
        if (root := self.noise_root(data)) is not None:
            white = root.reshape(-1, *between, self.sensors, self.sensors) @ white
        return white, data

    def _converted(self, x: np.ndarray) -> np.ndarray:
        return quantise(x, self.bits) if self.bits else x

    def _gaps(self) -> np.ndarray:
        """N x N distances, in the smallest one."""
        distances = arrays.distances(self.manifold.positions)
        return distances / distances[distances > 0].min()
