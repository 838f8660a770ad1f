"""`estimate`: any narrowband method on a user's own snapshots."""

import math
from dataclasses import replace
from numbers import Integral
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from sbl_experiments.doa.assessment import Estimate
from sbl_experiments.doa.methods.sbl_gridless import SblGridless
from sbl_experiments.doa.problem import Line, Problem, Snapshots, prepared_line
from sbl_experiments.doa.solver import Directions, DoaSolver
from sbl_experiments.model import arrays
from sbl_experiments.registry import solver_class
from sbl_experiments.support.errors import InputError
from sbl_experiments.support.numbers import real_numbers

# In wavelengths. A longer array's beam can fall between the points of the default grid.
_WIDEST_FOR_ONE_DEGREE = 40


def estimate(
    x: ArrayLike,
    sources: int | None = None,
    *,
    method: str = "sbl-gridless",
    spacing: float = 0.5,
    positions: ArrayLike | None = None,
    grid_step_deg: float = 1,
    **options: Any,
) -> Estimate:
    """Find the directions of `sources` narrowband sources seen by a linear array.

    `x` is sensors x snapshots, or trials x sensors x snapshots. `spacing` and `positions` are in wavelengths, and a
    source at theta degrees from broadside has the response exp(-j 2 pi position sin(theta)). Other keywords are the
    method's options, which `sblx methods NAME` lists. Without `sources`, the evidence of `sbl-gridless` counts
    them, whatever the method, and may find none. On an array longer than 40 wavelengths, the 1 degree grid is
    subdivided to a quarter of a beam. Bad input raises `InputError`, a `ValueError`.
    """
    solver = cast(DoaSolver, solver_class("doa", method).parse(options))
    if solver.given():
        raise InputError(f"only a simulation knows the true {solver.given()[0]}; give {method} a number instead")
    raw, batch = _as_batch(x)
    line = _line(raw.shape[1], spacing, positions, grid_step_deg)
    data = _checked(raw, line, batch)
    if sources is None:
        if batch:
            raise InputError("a batch needs `sources`; to have them counted, give one trial at a time")
        sources = _count(data, Problem(line, 1, raw.shape[2]))
    elif not isinstance(sources, Integral) or isinstance(sources, bool) or sources < 1:
        raise InputError(f"sources: got {sources!r}; give a whole number from 1 up")
    problem = Problem(line, int(sources), raw.shape[2])
    if obstacle := solver.obstacle(problem):
        raise InputError(f"{method} {obstacle}")
    found = solver.solve(data, problem if sources else replace(problem, sources=1))
    if not sources:
        found = Directions(np.empty((1, 0)), np.ones(1, bool), found.iterations, found.spectrum)
    return Estimate(found, data.y, data.power, problem, batch)


def _count(data: Snapshots, problem: Problem) -> int:
    counter = SblGridless()
    if obstacle := counter.obstacle(problem):
        raise InputError(f"give `sources`: counting them {obstacle}")
    return counter.count(data, problem.line, problem.snapshots)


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


def _line(sensors: int, spacing: float, positions: ArrayLike | None, grid_step_deg: float) -> Line:
    if not 2 <= sensors <= arrays.MAX_SENSORS:
        raise InputError(f"x has {sensors} rows, but takes 2 to {arrays.MAX_SENSORS} sensors as rows; transpose it?")
    grid_step_deg = float(real_numbers("grid_step_deg", grid_step_deg, (), "a number"))
    if not 180 / arrays.MAX_GRID_POINTS <= grid_step_deg <= 90:
        raise InputError(f"grid_step_deg: got {grid_step_deg}; give {180 / arrays.MAX_GRID_POINTS} to 90 degrees")
    if positions is not None:
        places = real_numbers("positions", positions, (sensors,), f"{sensors} numbers, one for each row of x").tolist()
    elif (spacing := float(real_numbers("spacing", spacing, (), "a number"))) > 0:
        places = [spacing * n for n in range(sensors)]
    else:
        raise InputError(f"spacing: got {spacing}; give a positive number of wavelengths")
    if not 0 < (aperture := max(places) - min(places)) <= arrays.MAX_APERTURE:
        raise InputError(f"the sensors must span more than 0 and at most {arrays.MAX_APERTURE:g} wavelengths")
    if grid_step_deg == 1 and aperture > _WIDEST_FOR_ONE_DEGREE:
        grid_step_deg /= min(math.ceil(4 * math.radians(aperture)), arrays.MAX_GRID_POINTS // 180)
    return prepared_line(tuple(places), grid_step_deg)


def _checked(raw: np.ndarray, line: Line, batch: bool) -> Snapshots:
    """The power, which every method needs anyway, shows any fault, so sound data is read only once."""
    with np.errstate(all="ignore"):
        data = Snapshots(raw, line.order)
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
