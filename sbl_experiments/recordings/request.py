"""What the user asked of `sblx estimate`, checked as far as it can be without opening a file."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

from sbl_experiments.model.arrays import MAX_SENSORS
from sbl_experiments.support.errors import InputError, unknown

SPEED_OF_SOUND = 343.0
MOST_SOURCES = 64
_AXES = {"rows": 0, "columns": 1, "0": 0, "1": 1}
_POSITIVE = ("sources", "spacing", "spacing_m", "frequency_hz", "speed", "snapshots", "rate_hz", "window")
_EXCLUSIVE = (("spacing", "spacing_m", "positions_m"), ("frequency_hz", "band_hz"), ("covariance", "window"))


@dataclass(frozen=True)
class Request:
    """The fields are the command's options, which `sblx estimate --help` explains."""

    files: tuple[Path, ...]
    sources: int | None = None
    method: str | None = None
    sector: tuple[float, float] | None = None
    channels: tuple[int, ...] | None = None
    spacing: float | None = None
    spacing_m: float | None = None
    positions_m: Path | None = None
    frequency_hz: float | None = None
    band_hz: tuple[float, float] | None = None
    speed: float | None = None
    variable: str | None = None
    sensor_axis: int | None = None
    covariance: bool = False
    snapshots: int | None = None
    iq_type: str | None = None
    rate_hz: float | None = None
    window: float | None = None

    def __post_init__(self) -> None:
        for name in _POSITIVE:
            if (value := getattr(self, name)) is not None and not 1e-30 < value < 1e30:
                raise InputError(f"{_option(name)}: got {value}; give a positive number")
        for names in _EXCLUSIVE:
            if len(given := self._given(names)) > 1:
                raise InputError(f"{given[0]} and {given[1]} exclude each other; give one of them")
        if self.sources and self.sources > MOST_SOURCES:
            raise InputError(f"--sources: got {self.sources}; give at most {MOST_SOURCES}")
        if self.band_hz and not 0 <= self.band_hz[0] < self.band_hz[1] < math.inf:
            raise InputError("--band-hz: got {:g} {:g}; give the low edge, then a higher one".format(*self.band_hz))
        if self.snapshots and not self.covariance:
            raise InputError("--snapshots says how many snapshots a covariance averages; give it with --covariance")
        for path in self.inputs:
            if not path.is_file():
                raise InputError(f"{path}: {'this is not a file' if path.exists() else 'no such file'}")
            if not path.stat().st_size:
                raise InputError(f"{path}: the file is empty")

    @property
    def inputs(self) -> tuple[Path, ...]:
        """Every file that is read."""
        return self.files + ((self.positions_m,) if self.positions_m else ())

    @property
    def name(self) -> str:
        """The data's name, for messages."""
        return str(self.files[0]) + (f" to {self.files[-1]}" if len(self.files) > 1 else "")

    def refuse(self, kind: str, *names: str) -> None:
        """Stop if an option was given that means nothing for this kind of input."""
        if given := self._given(names):
            raise InputError(f"{given[0]} does not apply to {kind}; leave it out")

    def check_outputs(self, outputs: list[Path]) -> None:
        """Stop if writing would destroy an input."""
        for output in outputs:
            if output.exists() and any(output.samefile(path) for path in self.inputs):
                raise InputError(f"{output} is an input, and would be overwritten; choose another --plot or --table")
        if len({output.resolve() for output in outputs}) < len(outputs):
            raise InputError("--plot and --table name the same file; give each its own")

    def _given(self, names: tuple[str, ...]) -> list[str]:
        return [_option(name) for name in names if getattr(self, name) is not None and getattr(self, name) is not False]


def parse_channels(text: str | None) -> tuple[int, ...] | None:
    """`0,1,2,3` or `12-19`, or a mixture."""
    if text is None:
        return None
    channels: list[int] = []
    for part in text.strip(", ").split(","):
        if not (match := re.fullmatch(r"\s*([0-9]{1,4})\s*(?:-\s*([0-9]{1,4})\s*)?", part)):
            raise InputError(f"--channels: got {text!r}; give numbers from 0, such as 0,1,2,3 or 12-19")
        first, last = int(match[1]), int(match[2] or match[1])
        channels += range(first, last + 1) if first <= last else range(first, last - 1, -1)
    if len(set(channels)) < len(channels) or not 2 <= len(channels) <= MAX_SENSORS:
        raise InputError(f"--channels: got {text!r}; name 2 to {MAX_SENSORS} channels, each once")
    return tuple(channels)


def parse_axis(text: str | None) -> int | None:
    """0 for rows, and 1 for columns."""
    if text is not None and text.lower() not in _AXES:
        raise InputError(unknown("--sensor-axis", text, _AXES))
    return None if text is None else _AXES[text.lower()]


def _option(name: str) -> str:
    return "--" + name.replace("_", "-")
