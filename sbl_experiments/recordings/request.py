"""The options of `sblx estimate` and `locate`, checked as far as they can be without opening a file."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator

from sbl_experiments.model.arrays import MAX_SENSORS
from sbl_experiments.support.errors import InputError, SettingError
from sbl_experiments.support.settings import Settings, Several, as_list

MOST_SOURCES = 64
_EXCLUSIVE = (
    ("spacing", "spacing_m", "positions_m"),
    ("covariance", "window"),
    ("covariance", "band_hz"),
    ("iq_type", "pcm_type"),
)
Positive = Annotated[float, Field(gt=0)]


class Request(Settings):
    """`sblx estimate --help` explains each field."""

    sources: int | None = Field(None, ge=1, le=MOST_SOURCES)
    method: str | None = None
    sector: tuple[float, float] | None = None
    window: Positive | None = None

    channels: tuple[Annotated[int, Field(ge=0)], ...] | None = None
    spacing: Positive | None = None
    spacing_m: Positive | None = None
    positions_m: Any = None  # a path or an array
    near_field: bool = False
    in_plane: bool = False
    frequency_hz: Positive | None = None
    band_hz: tuple[float, float] | None = None
    speed: Positive | None = None
    calibration: Any = None  # paths or an array
    calibration_angle: Several[float] | None = None

    variable: str | None = None
    sensor_axis: int | None = Field(None, ge=0, le=2)
    covariance: bool = False
    snapshots: int | None = Field(None, ge=1, le=10**15)
    iq_type: str | None = None
    pcm_type: str | None = None
    interleaved: int | None = Field(None, ge=1, le=MAX_SENSORS)
    iq_pairs: bool = False
    dc: Literal["remove", "keep"] | None = None
    rate_hz: Positive | None = None

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        """Validate the options, each alone and then together."""
        try:
            request = cls.parse(options)
        except SettingError as error:
            raise InputError(f"`{error.path[0]}`: {error.cause}") from None
        for names in _EXCLUSIVE:
            if len(given := request._given(names)) > 1:
                raise InputError(f"`{given[0]}` and `{given[1]}` exclude each other; give one of them")
        if request.calibration_angle and request.calibration is None:
            raise InputError(
                "`calibration_angle` says where the source of a reference recording was; give `calibration`"
            )
        return request

    def refuse(self, kind: str, *names: str) -> None:
        """Stop if an option was given that means nothing for this kind of input."""
        if given := self._given(names):
            raise InputError(f"`{given[0]}` does not apply to {kind}; leave it out")

    def _given(self, names: tuple[str, ...]) -> list[str]:
        return [name for name in names if getattr(self, name) is not None and getattr(self, name) is not False]

    @field_validator("spacing", "spacing_m", "frequency_hz", "speed", "rate_hz", "window")
    @classmethod
    def _within_reason(cls, value: float | None) -> float | None:
        if value is not None and not 1e-30 < value < 1e30:
            raise ValueError(f"got {value}; give a number between 1e-30 and 1e30")
        return value

    @field_validator("band_hz")
    @classmethod
    def _rises(cls, band: tuple[float, float] | None) -> tuple[float, float] | None:
        if band and band[0] >= band[1]:
            raise ValueError("got {:g} {:g}; give the low edge, then a higher one".format(*band))
        return band

    @field_validator("sensor_axis", mode="before")
    @classmethod
    def _axis_by_name(cls, axis: Any) -> Any:
        if isinstance(axis, str) and not axis.isdigit():
            if axis.lower() not in ("rows", "columns"):
                raise ValueError(f"got {axis!r}; give rows, columns, or the number of an axis from 0")
            return int(axis.lower() == "columns")
        return axis

    @field_validator("calibration_angle", mode="before")
    @classmethod
    def _angles_from_text(cls, angles: Any) -> Any:
        return angles.split(",") if isinstance(angles, str) else angles

    @field_validator("channels", mode="before")
    @classmethod
    def _channels_from_text(cls, given: Any) -> Any:
        """`0,1,2,3` or `12-19`, or a mixture."""
        if not isinstance(given, str):
            return list(given) if isinstance(given, range) else as_list(given)
        channels: list[int] = []
        for part in given.strip(", ").split(","):
            if not (match := re.fullmatch(r"\s*([0-9]{1,4})\s*(?:-\s*([0-9]{1,4})\s*)?", part)):
                raise ValueError(f"got {given!r}; give numbers from 0, such as 0,1,2,3 or 12-19")
            first, last = int(match[1]), int(match[2] or match[1])
            channels += range(first, last + 1) if first <= last else range(first, last - 1, -1)
        return channels

    @field_validator("channels")
    @classmethod
    def _each_once(cls, channels: tuple[int, ...] | None) -> tuple[int, ...] | None:
        if channels is not None and not 2 <= len(set(channels)) == len(channels) <= MAX_SENSORS:
            raise ValueError(f"name 2 to {MAX_SENSORS} channels, each once")
        return channels
