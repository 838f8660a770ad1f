"""Complex snapshots or their covariance, from files of any format, with the sensors as rows."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sbl_experiments.recordings import iq, matrices
from sbl_experiments.recordings.geometry import Layout
from sbl_experiments.recordings.request import Request
from sbl_experiments.support.errors import InputError

# More numbers than this are reduced to their covariance piece by piece.
_MOST_VALUES = 2**24
_PIECE = 2**20
# A covariance with no count still needs one to be solved. Nothing that depends on it is reported.
_NOMINAL_SNAPSHOTS = 1000
# A wave along a longer row than this is taken to be a tone in time.
_MOST_LIKELY_SENSORS = 64


@dataclass(frozen=True)
class Snapshots:
    """`read(start, stop)` gives N x at most (stop - start) finite values, with those snapshots' covariance."""

    read: Callable[[int, int], np.ndarray]
    length: int
    places: np.ndarray  # N x 2, in the layout's unit
    description: str
    count_known: bool = True


def open_snapshots(request: Request, layout: Layout, notes: list[str]) -> Snapshots:
    """One file with a matrix, or one file for each channel."""
    suffix = request.files[0].suffix.lower()
    if request.iq_type or suffix in iq.SUFFIXES:
        request.refuse("raw IQ files", "variable", "sensor_axis", "covariance")
        return _from_channels(
            [iq.IqChannel(path, request.iq_type, notes) for path in request.files], request, layout, notes
        )
    if suffix not in matrices.NAMED_SUFFIXES:
        request.refuse(f"a {suffix} file", "variable")
    arrays = [matrices.read_matrix(path, request.variable, notes) for path in request.files]
    for path, array in zip(request.files, arrays, strict=True):
        shape = " x ".join(map(str, array.shape)) or "one number"
        if array.size < 2:
            raise InputError(
                f"{path}: the array is {'one number' if array.size else 'empty'}; give sensors x snapshots"
            )
        if array.ndim > (2 if len(arrays) == 1 else 1):
            raise InputError(f"{path}: the array is {shape}; give one matrix, or one vector a file for each channel")
        if array.dtype.kind != "c" and not request.covariance:
            raise InputError(
                f"{path}: it holds real numbers only ({shape}), and snapshots are complex. Join I and Q as 1+2i; "
                "for audio, save a WAV file"
            )
    if len(arrays) > 1:
        request.refuse("one file a channel", "sensor_axis", "covariance")
        return _from_channels(arrays, request, layout, notes)
    if request.covariance:
        request.refuse("a covariance", "sensor_axis")
        return _from_covariance(arrays[0], request, layout, notes)
    matrix = arrays[0].reshape(len(arrays[0]), -1)
    if arrays[0].ndim == 2 and _sensor_axis(matrix, request, layout, notes):
        matrix = matrix.T
    chosen, places = layout.place(len(matrix), notes)
    rows = chosen if request.channels else slice(None)
    return _from_pieces(lambda start, stop: matrix[rows, start:stop], matrix.shape[1], chosen, places, request, notes)


def _sensor_axis(matrix: np.ndarray, request: Request, layout: Layout, notes: list[str]) -> int:
    if request.sensor_axis is not None:
        return request.sensor_axis
    rows, columns = matrix.shape
    mismatches, heading = [layout.mismatch(size) for size in matrix.shape], f"{request.name} is {rows} x {columns}"
    if all(mismatches):
        raise InputError(f"{heading}, and neither number of channels fits: {mismatches[rows > columns]}")
    if any(mismatches):
        return mismatches.index(None)
    # With only a spacing, either side could be the sensors. A far shorter one is, unless the other shows waves.
    wide = columns >= 4 * rows and (columns > _MOST_LIKELY_SENSORS or not _has_waves_down_columns(matrix.T))
    if wide or (rows >= max(4 * columns, 33) and not _has_waves_down_columns(matrix)):
        sensors = min(rows, columns)
        notes.append(
            f"{heading}, and its {sensors} {'rows' if sensors == rows else 'columns'} were taken as the channels; "
            "if that is wrong, give --sensor-axis."
        )
        return int(rows > columns)
    covariance = ", or --covariance if it is one" if rows == columns else ""
    raise InputError(
        f"{heading}{', which is square' * (rows == columns)}, so it is ambiguous which side counts the sensors; "
        f"give --sensor-axis rows or --sensor-axis columns{covariance}"
    )


def _has_waves_down_columns(matrix: np.ndarray) -> bool:
    with np.errstate(all="ignore"):
        beams = np.square(np.abs(np.fft.fft(matrix.astype(complex), 2 * len(matrix), axis=0))).sum(axis=1)
        return bool(beams.max() > (math.log(len(matrix)) + 6) * beams.mean())


def _from_channels(channels: list, request: Request, layout: Layout, notes: list[str]) -> Snapshots:
    chosen, places = layout.place(len(channels), notes)
    check_equal_lengths([(str(request.files[at]), len(channels[at])) for at in chosen])
    length = len(channels[chosen[0]])
    return _from_pieces(
        lambda a, b: np.array([channels[at][a:b] for at in chosen]), length, chosen, places, request, notes
    )


def check_equal_lengths(lengths: list[tuple[str, int]]) -> None:
    """Files of one recording, each with its number of samples."""
    shortest, longest = min(lengths, key=lambda pair: pair[1]), max(lengths, key=lambda pair: pair[1])
    if shortest[1] != longest[1]:
        raise InputError(
            f"{shortest[0]} has {shortest[1]:,} samples and {longest[0]} has {longest[1]:,}, so one is truncated or "
            "they were not recorded together; cut all to the same stretch"
        )


def check_finite(values: np.ndarray, request: Request, channels: list[int], start: int, unit: str) -> None:
    """`values` has a row for each of `channels`, and begins at the snapshot or sample `start`."""
    if not np.isfinite(values).all():
        row, column = np.argwhere(~np.isfinite(values))[0]
        raise InputError(
            f"{request.name} has a NaN or infinity in channel {channels[row]}, {unit} {start + column} (counting "
            "from 0); remove or repair it"
        )


def _from_pieces(
    piece: Callable[[int, int], np.ndarray],
    length: int,
    chosen: list[int],
    places: np.ndarray,
    request: Request,
    notes: list[str],
) -> Snapshots:
    def checked(start: int, stop: int) -> np.ndarray:
        values = piece(start, stop)
        check_finite(values, request, chosen, start, "snapshot")
        if not values[:, :100].any(axis=1).all() and (live := values.any(axis=1)).any() and not live.all():
            notes.append(f"Channel {chosen[live.argmin()]} is all zeros, which can fake sources; see --channels.")
        return np.asarray(values, complex, order="C")

    def read(start: int, stop: int) -> np.ndarray:
        if (stop - start) * len(chosen) <= _MOST_VALUES:
            return checked(start, stop)
        step = _PIECE // len(chosen)
        pieces = (checked(at, min(at + step, stop)) for at in range(start, stop, step))
        return _with_covariance(np.asarray(sum(x @ x.conj().T for x in pieces)) / (stop - start), stop - start)

    return Snapshots(read, length, places, f"{len(chosen)} sensors, {length:,} snapshot{'s' * (length > 1)}")


def _from_covariance(matrix: np.ndarray, request: Request, layout: Layout, notes: list[str]) -> Snapshots:
    if matrix.ndim != 2 or len(matrix) != matrix.shape[1]:
        raise InputError(f"{request.name} is {' x '.join(map(str, matrix.shape))}, but a covariance is square")
    chosen, places = layout.place(len(matrix), notes)
    covariance = np.asarray(matrix[np.ix_(chosen, chosen)], complex)
    check_finite(covariance, request, chosen, 0, "column")
    # Text keeps about five digits.
    slack = 1e-3 * np.abs(covariance).max()
    if np.abs(covariance - covariance.conj().T).max() > slack:
        raise InputError(f"{request.name} is not Hermitian, so it is no covariance; form it as X X^H / L")
    if np.linalg.eigvalsh(covariance)[0] < -slack * len(chosen) ** 0.5:
        raise InputError(f"{request.name} has a negative eigenvalue, so it is no covariance; form it as X X^H / L")
    if not request.snapshots:
        if not request.sources:
            raise InputError("counting the sources in a covariance needs --snapshots; give that or --sources")
        notes.append("Standard deviations and significance need --snapshots, the number that the covariance averages.")
    length = request.snapshots or _NOMINAL_SNAPSHOTS
    x = _with_covariance(covariance, length)
    description = f"the covariance of {len(chosen)} sensors"
    return Snapshots(lambda start, stop: x, length, places, description, bool(request.snapshots))


def _with_covariance(covariance: np.ndarray, snapshots: int) -> np.ndarray:
    """Snapshots with this sample covariance: a factor of it, then zeros, so that their number is right too."""
    columns = min(snapshots, _MOST_VALUES // len(covariance))
    values, vectors = np.linalg.eigh(covariance)
    factor = (vectors * np.sqrt(np.maximum(values, 0) * columns))[:, ::-1][:, :columns]
    x = np.zeros((len(covariance), columns), complex)
    x[:, : factor.shape[1]] = factor
    return x
