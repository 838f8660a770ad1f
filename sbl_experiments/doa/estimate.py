"""`estimate`: any narrowband method on a user's own snapshots."""

from dataclasses import replace
from numbers import Integral
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from sbl_experiments.doa.assessment import Estimate
from sbl_experiments.doa.data import Data
from sbl_experiments.doa.method import Method
from sbl_experiments.doa.methods.sbl_gridless import SblGridless
from sbl_experiments.doa.problem import Dictionary, Problem, dictionary_of
from sbl_experiments.model import arrays, grids
from sbl_experiments.model.manifolds import Manifold
from sbl_experiments.registry import solver_class
from sbl_experiments.support.errors import InputError
from sbl_experiments.support.numbers import real_numbers, sensor_positions


def estimate(
    x: ArrayLike,
    sources: int | None = None,
    *,
    method: str = "sbl-gridless",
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
    `sblx methods NAME` lists. Without `sources`, the evidence of `sbl-gridless` counts them, whatever the method, and
    may find none. By default the grid suits the array. Bad input raises `InputError`, a `ValueError`.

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
    manifold = Manifold.of(places, elevation=not in_plane, near=bool(near_field), measured=places.ndim > 1)
    dictionary = _dictionary(manifold, grid_step_deg)
    data = _checked(raw, dictionary, batch)
    if sources is None and batch:
        raise InputError("a batch needs `sources`; to have them counted, give one trial at a time")
    return estimate_from(data, Problem(dictionary, 1, raw.shape[2]), sources, solver, method, batch)


def estimate_from(
    data: Data, problem: Problem, sources: int | None, solver: Method, name: str, batch: bool = False
) -> Estimate:
    """Run a method, called `name` in messages, on checked data. `sources` replaces the problem's."""
    if solver.count != "given":
        if sources is not None:
            raise InputError(f"`count` is {solver.count}, but `sources` gives the number; leave one out")
        if obstacle := solver.refusal(problem):
            raise InputError(f"{name} {obstacle}")
        found = solver.solve(data, problem)
        return Estimate(found, data, replace(problem, sources=found.points.shape[1]), batch)
    if sources is None:
        sources = _count(data, problem)
    elif not isinstance(sources, Integral) or isinstance(sources, bool) or sources < 1:
        raise InputError(f"sources: got {sources!r}; give a whole number from 1 up")
    problem = replace(problem, sources=int(sources))
    if obstacle := solver.refusal(problem):
        raise InputError(f"{name} {obstacle}")
    found = solver.solve(data, problem) if sources else solver.solve_each(data, problem, np.zeros(1, int))
    return Estimate(found, data, problem, batch)


def _count(data: Data, problem: Problem) -> int:
    counter = SblGridless()
    if obstacle := counter.obstacle(problem):
        raise InputError(f"give `sources`: counting them {obstacle}")
    return int(counter.count_sources(data, problem, problem)[0])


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


def _positions(sensors: int, spacing: float, positions: ArrayLike | None) -> np.ndarray:
    if not 2 <= sensors <= arrays.MAX_SENSORS:
        raise InputError(f"x has {sensors} rows, but takes 2 to {arrays.MAX_SENSORS} sensors as rows; transpose it?")
    if positions is None:
        if not (spacing := float(real_numbers("spacing", spacing, (), "a number"))) > 0:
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
