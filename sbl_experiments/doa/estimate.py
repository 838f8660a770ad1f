"""`estimate`: any narrowband method on a user's own snapshots."""

import math
from collections.abc import Sequence
from numbers import Integral
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from sbl_experiments.doa.assessment import Estimate
from sbl_experiments.doa.data import Data
from sbl_experiments.doa.method import Method
from sbl_experiments.doa.problem import Dictionary, Problem, dictionary_of
from sbl_experiments.doa.robust.account import accounts
from sbl_experiments.model import arrays, grids
from sbl_experiments.model.manifolds import Manifold
from sbl_experiments.registry import solver_class
from sbl_experiments.support.errors import InputError
from sbl_experiments.support.numbers import real_numbers, sensor_positions


def estimate(
    x: ArrayLike,
    sources: int | None = None,
    *,
    method: str = "sbl-robust",
    spacing: float = 0.5,
    positions: ArrayLike | None = None,
    near_field: bool = False,
    in_plane: bool = False,
    calibration: Any = None,
    calibration_angle: ArrayLike | None = None,
    grid_step_deg: float | None = None,
    **options: Any,
) -> Estimate:
    """Find the directions of `sources` narrowband sources.

    `x` is sensors x snapshots, or trials x sensors x snapshots. `spacing` and `positions` (N, N x 2 or N x 3) are in
    wavelengths. On a line along x, a source at theta degrees from broadside has the response exp(-j 2 pi x sin(theta)).
    On any other array it has exp(j 2 pi p.u), for the unit vector u of its azimuth and elevation; `in_plane` says that
    the elevations are known to be 0. `near_field` finds ranges too. Other keywords are the method's options, which
    `sblx methods NAME` lists. Without `sources`, `sbl-robust` counts them, whatever the method, and may find none.
    What is masked in a masked array is left out. By default the grid suits the array. Bad input raises `InputError`, a
    `ValueError`.

    `calibration` is a file or an array: the channels' complex gains, or a recording of one signal that was fed to all
    of them alike, or that came from `calibration_angle`.
    """
    solver = cast(Method, solver_class("doa", method).parse(options))
    if solver.given():
        raise InputError(f"only a simulation knows the true {solver.given()[0]}; give {method} a number instead")
    raw, batch = _as_batch(x)
    places = _positions(raw.shape[1], spacing, positions)
    if calibration is not None or calibration_angle is not None:
        from sbl_experiments.doa.calibration import calibrated

        raw = calibrated(raw, places, calibration, calibration_angle)
    channels: Sequence[int] = range(len(places))
    if isinstance(x, np.ma.MaskedArray) and x.mask.any():
        raw, channels = _unmasked(raw, np.ma.getmaskarray(x), batch)
        places = places[channels]
    manifold = Manifold.of(places, elevation=not in_plane, near=bool(near_field), measured=places.ndim > 1)
    dictionary = _dictionary(manifold, grid_step_deg)
    data = _checked(raw, dictionary, batch)
    _refuse_real(raw)
    if sources is None and batch:
        raise InputError("a batch needs `sources`; to have them counted, give one trial at a time")
    problem = Problem(dictionary, sources if type(sources) is int else 1, raw.shape[2])
    return estimate_from(data, problem, sources, solver, method, batch, channels)


def estimate_from(
    data: Data,
    problem: Problem,
    sources: int | None,
    solver: Method,
    name: str,
    batch: bool = False,
    channels: Sequence[int] | None = None,
) -> Estimate:
    """Run a method, called `name` in messages, on checked data. `sources` replaces the problem's, and `channels` are
    the user's numbers for the sensors."""
    if sources is not None:
        if solver.count != "given":
            raise InputError(f"`count` is {solver.count}, but `sources` gives the number; leave one out")
        if not isinstance(sources, Integral) or isinstance(sources, bool) or sources < 1:
            raise InputError(f"sources: got {sources!r}; give a whole number from 1 up")
        problem = problem.with_sources(int(sources))
    if np.count_nonzero(first_rows := data.y[:, 0, 0]) < first_rows.size:
        _refuse_lone_channel(data)
    if obstacle := solver.refusal(problem):
        raise InputError(f"{name} {obstacle}")
    if sources is not None or solver.count != "given":
        found = solver.solve(data, problem)
    else:
        count = accounts(data, problem)[0].count
        while count > 1 and solver.refusal(problem.with_sources(count)):
            count -= 1
        found = solver.solve_each(data, problem, np.array([count]))
    if not math.isfinite(found.points.sum()):
        raise InputError(f"{name} found no direction in these data; check them and the positions, or take sbl-robust")
    problem = problem.with_sources(found.points.shape[1])
    return Estimate(found, data, problem, batch, channels or range(problem.dictionary.sensors))


def _refuse_lone_channel(data: Data) -> None:
    suspect = (np.count_nonzero(data.y[:, 0, 0], axis=1) < 2).any()
    if suspect and (np.count_nonzero(np.abs(data.y[:, 0]).max(axis=1) > 1e-5, axis=1) < 2).any():
        raise InputError("only one channel carries a signal, and a direction needs two; check the recording")


def _as_batch(x: ArrayLike) -> tuple[np.ndarray, bool]:
    try:
        raw = np.asarray(x, complex, order="C")
    except (TypeError, ValueError):
        raise InputError("x must be a rectangular array of numbers, sensors x snapshots") from None
    if not raw.size:
        raise InputError(f"x is empty (its shape is {raw.shape}); give sensors x snapshots")
    if raw.ndim not in (1, 2, 3):
        raise InputError(f"x has shape {raw.shape}; give sensors x snapshots, or trials x sensors x snapshots")
    return (raw, True) if raw.ndim == 3 else (raw.reshape(1, len(raw), -1), False)


def _unmasked(raw: np.ndarray, mask: np.ndarray, batch: bool) -> tuple[np.ndarray, list[int]]:
    """Without the sensors that are masked throughout, and the snapshots in which any other is. Also their rows."""
    if batch:
        raise InputError("x is a batch with a mask, which would leave its trials unequal; give one trial at a time")
    mask = mask.reshape(raw.shape[1:])
    rows = np.flatnonzero(~mask.all(axis=1))
    raw = np.ascontiguousarray(raw[:, rows][:, :, ~mask[rows].any(axis=0)])
    if len(rows) < 2 or not raw.size:
        raise InputError("the mask of x leaves no whole snapshot on 2 sensors or more; mask less, or fill the gaps")
    return raw, rows.tolist()


def _refuse_real(raw: np.ndarray) -> None:
    """Real numbers fit a direction and its opposite equally, unless all sensors have the same."""
    if not (raw.item(-1).imag or raw.imag.any()) and np.ptp(raw.real, axis=1).any():
        raise InputError(
            "x holds real numbers only, and snapshots are complex. Join I and Q as i + 1j * q; for sound, use `locate`"
        )


def _positions(sensors: int, spacing: float, positions: ArrayLike | None) -> np.ndarray:
    if not 2 <= sensors <= arrays.MAX_SENSORS:
        raise InputError(f"x has {sensors} rows, but takes 2 to {arrays.MAX_SENSORS} sensors as rows; transpose it?")
    if positions is None:
        if type(spacing) is not float or not math.isfinite(spacing):
            spacing = float(real_numbers("spacing", spacing, (), "a number"))
        if not spacing > 0:
            raise InputError(f"spacing: got {spacing}; give a positive number of wavelengths")
        return spacing * np.arange(sensors)
    if len(places := sensor_positions(positions)) != sensors:
        raise InputError(f"positions: got {len(places)}; give {sensors} numbers or rows, one for each row of x")
    return places


def _dictionary(manifold: Manifold, step_deg: float | None) -> Dictionary:
    if not manifold.aperture <= arrays.MAX_APERTURE:
        raise InputError(f"the sensors must span more than 0 and at most {arrays.MAX_APERTURE:g} wavelengths")
    if step_deg is not None:
        step_deg = float(real_numbers("grid_step_deg", step_deg, (), "a number"))
        if not 180 / grids.MAX_LINE_POINTS <= step_deg <= 90:
            raise InputError(f"grid_step_deg: got {step_deg}; give {180 / grids.MAX_LINE_POINTS} to 90 degrees")
        grids.check_step(manifold.space, step_deg)
    return dictionary_of(manifold, step_deg)


def _checked(raw: np.ndarray, dictionary: Dictionary, batch: bool) -> Data:
    """The power, which every method needs anyway, shows any fault, so sound data is read only once."""
    with np.errstate(all="ignore"):
        data = Data.of_snapshots(raw[:, None], dictionary.order)
    faulty = next((trial for trial, power in enumerate(data.power.tolist()) if not 1e-250 < power < 1e250), None)
    if faulty is None:
        return data
    trial = raw[faulty]
    place = f"trial {faulty} of x" if batch else "x"
    if len(bad := np.argwhere(~np.isfinite(trial))):
        raise InputError(
            f"{place} has a NaN or infinity at sensor {bad[0, 0]}, snapshot {bad[0, 1]}; remove or repair it"
        )
    if not trial.any():
        raise InputError(f"{place} is all zeros, so there is no direction to find; check the recording")
    raise InputError(f"{place} has values near {np.abs(trial).max():.0e}, whose squares do not fit a float; rescale it")
