"""The sparse recovery scenario, Y = A X + noise, and how to draw trials of it."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from sbl_experiments.model import dictionaries, supports
from sbl_experiments.model.radar import Radar
from sbl_experiments.support.errors import SettingError
from sbl_experiments.support.settings import Settings

MAX_ROWS = 2048
MAX_COLUMNS = 8192
MAX_VECTORS = 1024

Pattern = Literal["plain", "block", "moving", "jumping", "radar"]
Snr = Annotated[float, Field(ge=-100, le=300)]


class RadarKeys(Settings):
    """The keys that size the radar, and through it the matrix."""

    transmitters: int = Field(2, ge=1, le=64)
    """The radar's transmitting antennas."""
    receivers: int = Field(10, ge=1, le=256)
    """The radar's receiving antennas."""
    angle_bins: int = Field(10, ge=2, le=256)
    """The radar's angles, from -45 to 45 degrees."""
    range_bins: int = Field(5, ge=1, le=256)
    """The radar's ranges, a sample apart."""

    @property
    def radar(self) -> Radar:
        """The radar that `pattern: radar` uses."""
        return Radar(self.transmitters, self.receivers, self.angle_bins, self.range_bins)


class SparseScenario(RadarKeys):
    """A is M x N, and X is N x L. The defaults are Peter and Murthy's (2019) first experiment."""

    rows: int = Field(30, ge=1, le=MAX_ROWS)
    """M, the number of measurements."""
    columns: int = Field(50, ge=2, le=MAX_COLUMNS)
    """N, the length of a signal."""
    vectors: int = Field(1, ge=1, le=MAX_VECTORS)
    """L, the number of signals in a trial. They share one support, unless the pattern is `moving` or `jumping`."""
    nonzeros: int = Field(10, ge=1)
    """K, in each vector."""
    min_nonzeros: int | None = Field(None, ge=1)
    """Draw K for each trial, uniformly from this to `nonzeros`."""
    pattern: Pattern = "plain"
    """Where the non-zeros lie. `plain`: anywhere. `block`: in runs. `moving`: some stand still, and the rest move up
    one index a vector. `jumping`: some stand still, and the rest land anywhere. `radar`: an extended target, seen by a
    MIMO radar that sets A; the defaults become 2 vectors, Gaussian amplitudes and 30 dB."""
    blocks: int = Field(3, ge=1, le=256)
    """The most runs in a `block` signal."""
    still: float = Field(0.5, ge=0, le=1)
    """The share of a `moving` or `jumping` support that stands still, rounded down."""
    amplitudes: Literal["uniform", "gaussian", "spread", "mixed"] = "uniform"
    """`uniform`: either sign, 0.75 to 1. `gaussian`: variance 1/2. `spread`: either sign, with levels spread evenly
    over 40 dB. `mixed`: by trial, 50% uniform, 40% Gaussian, and 10% Gaussian with levels spread over 30 dB."""
    field: Literal["real", "complex"] = "real"
    """`complex` gives the amplitudes random phases, and makes the noise and a Gaussian matrix complex."""
    dictionary: Literal["gaussian", "correlated", "fourier", "blur"] = "gaussian"
    """The kind of matrix. `gaussian`: independent entries of variance 1. `correlated`: the same, with neighbouring
    columns alike. `fourier`: M samples of N frequencies, so N/M times oversampled; it is complex unless `field: real`
    asks for cosines. `blur`: M samples of the signal after a Gaussian blur."""
    correlation: float = Field(0.9, gt=-1, lt=1)
    """Of neighbouring columns, for `correlated`."""
    blur_width: float = Field(2.0, ge=0.1, le=MAX_COLUMNS)
    """The standard deviation of `blur`, in entries of the signal."""
    matrix_file: str | None = None
    """Your own matrix, relative to the config, in a format that `sblx recover` reads. It sets `rows` and `columns`."""
    matrix: Literal["fixed", "fresh"] = "fixed"
    """One matrix for all trials, or a new one for each."""
    matrix_seed: int = Field(0, ge=0, lt=2**32)
    """Chooses the fixed matrix, which the config's `seed` leaves alone. The shipped weights were trained on 0."""
    snr_db: Snr | None = None
    """The mean square of a trial's A X over the noise variance. Without it there is no noise."""
    min_snr_db: Snr | None = None
    """Draw the SNR for each trial, uniformly from this to `snr_db`."""

    @model_validator(mode="before")
    @classmethod
    def _fill_what_follows(cls, values: Any) -> Any:
        if values.get("dictionary") == "fourier":
            values = {"field": "complex"} | values
        if values.get("pattern") in ("moving", "jumping"):
            return {"vectors": 3} | values
        if values.get("pattern") == "radar":
            rows, columns = RadarKeys.parse(
                {key: values[key] for key in RadarKeys.model_fields if key in values}
            ).radar.shape
            if rows > MAX_ROWS or columns > MAX_COLUMNS:
                limit = f"{MAX_ROWS} x {MAX_COLUMNS}"
                raise SettingError(("pattern",), f"this radar's matrix is {rows} x {columns}, over {limit}; shrink it")
            return {"rows": rows, "columns": columns, "vectors": 2, "amplitudes": "gaussian", "snr_db": 30} | values
        return values

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.min_snr_db is not None and (self.snr_db is None or self.min_snr_db > self.snr_db):
            raise SettingError(("min_snr_db",), "this is the low end of a range; give an `snr_db` at least as high")
        self._check_matrix()
        if self.pattern == "radar":
            unused = ("nonzeros", "min_nonzeros", "matrix", "matrix_seed", "field", "dictionary", "matrix_file")
            settled = {key: type(self).model_fields[key].default for key in unused}
            for key, value in (settled | dict(zip(("rows", "columns"), self.radar.shape, strict=True))).items():
                if getattr(self, key) != value:
                    raise SettingError((key,), "the radar and its target decide this; remove it")
            return self
        for key in RadarKeys.model_fields:
            if getattr(self, key) != type(self).model_fields[key].default:
                raise SettingError((key,), "this describes the radar; give `pattern: radar`, or remove it")
        if (self.min_nonzeros or 1) > self.nonzeros:
            raise SettingError(("min_nonzeros",), f"this is above `nonzeros`, which is {self.nonzeros}; lower it")
        if not self.joint and self.vectors < 2:
            raise SettingError(("vectors",), f"a {self.pattern} support needs at least 2 vectors")
        moving = self.nonzeros - int(self.nonzeros * self.still)
        swept = moving * (self.vectors - 1) if self.pattern == "moving" else 0
        if self.nonzeros + swept > self.columns:
            raise SettingError(
                ("nonzeros",), f"these need {self.nonzeros + swept} columns, and there are {self.columns}; give fewer"
            )
        return self

    def _check_matrix(self) -> None:
        for key, kind in (("correlation", "correlated"), ("blur_width", "blur")):
            if self.dictionary != kind and getattr(self, key) != type(self).model_fields[key].default:
                raise SettingError((key,), f"this describes `dictionary: {kind}`; give that, or remove it")
        if self.matrix_file and self.dictionary != "gaussian":
            raise SettingError(("dictionary",), "`matrix_file` gives the matrix; remove one of the two")
        if self.matrix == "fresh" and (self.matrix_file or self.dictionary in ("fourier", "blur")):
            raise SettingError(("matrix",), "this matrix is not random, so it cannot be fresh; remove the key")

    @property
    def is_complex(self) -> bool:
        """Whether X and Y are."""
        return self.field == "complex"

    @property
    def joint(self) -> bool:
        """Whether a trial's vectors share one support."""
        return self.pattern not in ("moving", "jumping")

    def fixed_matrix(self) -> np.ndarray:
        """M x N."""
        if self.pattern == "radar":
            return self.radar.matrix()
        if self.dictionary == "fourier":
            return dictionaries.fourier(self.rows, self.columns, self.is_complex)
        if self.dictionary == "blur":
            return dictionaries.blur(self.rows, self.columns, self.blur_width)
        # Trained weights depend on this matrix, and NumPy promises never to change the stream of RandomState.
        return self._random_matrices(np.random.RandomState(self.matrix_seed))

    def draw(self, rng: np.random.Generator, trials: int, matrix: np.ndarray | None) -> dict[str, np.ndarray]:
        """`x` (trials x L x N), `y` (trials x L x M) and the `noise` variances; with no `matrix`, a fresh `a` too."""
        x = self._draw_supports(rng, trials) * self._draw_amplitudes(rng, trials)
        a = self._random_matrices(rng, trials) if matrix is None else matrix
        y, noise = x @ a.mT, np.zeros(trials)
        if self.snr_db is not None:
            snr_db = rng.uniform(self.snr_db if self.min_snr_db is None else self.min_snr_db, self.snr_db, trials)
            noise = np.mean(np.abs(y) ** 2, axis=(1, 2)) * 10 ** (-snr_db / 10)
            y += np.sqrt(noise)[:, None, None] * self._normal(rng, y.shape)
        return {"x": x, "y": y, "noise": noise} | ({"a": a} if matrix is None else {})

    def _normal(self, rng: np.random.Generator | np.random.RandomState, shape: tuple[int, ...]) -> np.ndarray:
        """Of variance 1."""
        real = rng.standard_normal(shape)
        return (real + 1j * rng.standard_normal(shape)) / np.sqrt(2) if self.is_complex else real

    def _random_matrices(self, rng: np.random.Generator | np.random.RandomState, *trials: int) -> np.ndarray:
        white = self._normal(rng, (*trials, self.rows, self.columns))
        return dictionaries.correlated(white, self.correlation) if self.dictionary == "correlated" else white

    def _draw_supports(self, rng: np.random.Generator, trials: int) -> np.ndarray:
        if self.pattern == "radar":
            return self.radar.draw_targets(rng, trials)
        counts = rng.integers(self.min_nonzeros or self.nonzeros, self.nonzeros + 1, trials)
        if self.pattern == "plain":
            return supports.scattered(rng, counts, self.columns)
        if self.pattern == "block":
            return supports.in_blocks(rng, counts, self.columns, self.blocks)
        draw = supports.moving if self.pattern == "moving" else supports.jumping
        return draw(rng, counts, (counts * self.still).astype(int), self.columns, self.vectors)

    def _draw_amplitudes(self, rng: np.random.Generator, trials: int) -> np.ndarray:
        gaussian = np.sqrt(0.5) * self._normal(rng, (trials, self.vectors, self.columns))
        if self.amplitudes == "gaussian":
            return gaussian
        if self.amplitudes == "spread":
            return np.sign(gaussian) * 10 ** rng.uniform(-2, 0, (trials, 1, self.columns))
        uniform = np.sign(gaussian) * rng.uniform(0.75, 1, gaussian.shape)
        if self.amplitudes == "uniform":
            return uniform
        law = rng.random((trials, 1, 1))
        spread = 10 ** (rng.uniform(-22, 8, (trials, 1, self.columns)) / 20)
        return np.where(law < 0.5, uniform, gaussian * np.where(law < 0.9, 1.0, spread))
