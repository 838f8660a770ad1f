"""What a calibration is read from: a table of the channels' gains, or a reference recording."""

import re
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from sbl_experiments.recordings import formats, matrices
from sbl_experiments.recordings.recording import Recording
from sbl_experiments.recordings.request import Request
from sbl_experiments.recordings.text import read_table
from sbl_experiments.support.errors import InputError

_GAIN = re.compile(r"(?<![a-z])(gain|amp|mag|level|db)", re.IGNORECASE)
_PHASE = re.compile(r"(?<![a-z])(phase|angle|deg|rad(ians?)?(?![a-z]))", re.IGNORECASE)


def open_reference(
    request: Request, channels: int, chosen: list[int], notes: list[str], stack: ExitStack
) -> np.ndarray | Recording:
    """The complex gains of the chosen channels, or their recording. Either may cover all `channels` or the chosen."""
    given = formats.as_input(request.calibration, "calibration")
    name = "`calibration`" if isinstance(given, np.ndarray) else formats.name_of(given)

    def mismatch(count: int) -> str | None:
        return None if count in (channels, len(chosen)) else f"the data to calibrate have {channels}"

    def rows(count: int) -> list[int]:
        if cause := mismatch(count):
            raise InputError(f"{name} covers {count} channels, but {cause}")
        return chosen if count == channels else list(range(count))

    is_square = False
    if isinstance(given, np.ndarray) or (len(given) == 1 and given[0].suffix.lower() in matrices.SUFFIXES):
        given, headings = (given, []) if isinstance(given, np.ndarray) else _numbers(given[0], request, notes)
        if (gains := _gains(name, given, headings, max(channels, 2), notes)) is not None:
            return _usable(name, gains[rows(len(gains))], chosen)
        is_square = given.shape == (len(given), len(given))
    # The options that describe the data describe the reference too, unless its shape speaks for itself.
    changes = {
        "covariance": request.covariance and is_square,
        "sensor_axis": request.sensor_axis if is_square else None,
    }
    streams = formats.open_streams(given, request.model_copy(update=changes), mismatch, [], stack, name)
    rate_hz = None if streams[0].rate_hz else request.rate_hz
    return Recording(name, streams, rows(sum(stream.channels for stream in streams)), rate_hz)


def _numbers(path: Path, request: Request, notes: list[str]) -> tuple[np.ndarray, list[str]]:
    """With the headings of a text file's columns, if they name gains or phases."""
    if path.suffix.lower() in matrices.TEXT_SUFFIXES:
        table = read_table(path)
        if not table.values.imag.any() and any(_GAIN.search(text) or _PHASE.search(text) for text in table.headings):
            return table.values.real, table.headings
    try:
        return matrices.read_matrix(path, None, notes), []
    except InputError:
        if request.variable is None:
            raise
        return matrices.read_matrix(path, request.variable, notes), []


def _gains(name: str, array: np.ndarray, headings: list[str], channels: int, notes: list[str]) -> np.ndarray | None:
    """None if the numbers are a recording."""
    if headings:
        return _from_headed(name, array, headings, notes)
    if array.ndim < 2:
        return np.atleast_1d(array).astype(complex)
    if array.dtype.kind == "c" or array.ndim > 2 or len(array) > channels or array.shape[1] > 3:
        return None
    if array.shape[1] == 3 or array[:, 0].min() <= 0:
        raise InputError(
            f"{name}: head its columns gain (or gain_db) and phase_deg (or phase_rad), or give complex gains"
        )
    return _from_headed(name, array, ["gain", "phase"], notes)


def _from_headed(name: str, table: np.ndarray, headings: list[str], notes: list[str]) -> np.ndarray:
    columns = {heading.lower(): column for heading, column in zip(headings, table.T, strict=True)}
    phases = [heading for heading in columns if _PHASE.search(heading)]
    sizes = [heading for heading in columns if _GAIN.search(heading) and heading not in phases]
    if len(phases) > 1 or len(sizes) > 1:
        raise InputError(f"{name}: give one column of gains and one of phases, not {', '.join(headings)}")
    for heading, column in columns.items():
        if heading not in phases + sizes and (np.diff(column) != 1).any():
            raise InputError(
                f"{name}: its column {heading!r} is no gain or phase, and does not count the channels in order"
            )
    if not (phases and sizes):
        notes.append(f"{name} has no {'gains' if phases else 'phases'}, so those were left as they are.")
    gains = np.ones(len(table), complex)
    for heading in sizes:
        if "db" not in heading and columns[heading].min() < 0:
            raise InputError(f"{name}: a gain is negative; head the column gain_db if it is in decibels")
        gains *= 10 ** (columns[heading].clip(-1e3, 1e3) / 20) if "db" in heading else columns[heading]
    for heading in phases:
        if not re.search("deg|rad|°", heading):
            if 0 < np.abs(columns[heading]).max() <= 2 * np.pi:
                raise InputError(f"{name}: its phases may be degrees or radians; head them phase_deg or phase_rad")
            notes.append(f"The phases in {name} were read as degrees.")
        gains *= np.exp(1j * (columns[heading] if "rad" in heading else np.radians(columns[heading])))
    return gains


def _usable(name: str, gains: np.ndarray, chosen: list[int]) -> np.ndarray:
    if len(bad := np.flatnonzero(~np.isfinite(gains) | (gains == 0))):
        raise InputError(
            f"{name}: the gain of channel {chosen[bad[0]]} is zero or not a number; correct it or leave it out"
        )
    return gains
