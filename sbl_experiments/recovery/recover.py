"""`recover`: any recovery method on a user's own matrix and measurements."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from sbl_experiments.recovery.solver import Measurements, Problem, RecoverySolver
from sbl_experiments.recovery.system import Dictionary
from sbl_experiments.registry import solver_class
from sbl_experiments.support.errors import InputError

# Beyond these magnitudes, squares and their ratios do not fit a float.
_SMALLEST, _LARGEST = 1e-140, 1e140


@dataclass(frozen=True)
class Recovery:
    """What `recover` found. For a batch, both have the trial as their first axis."""

    x: np.ndarray  # N or N x L, as y is M or M x L
    iterations: Any


def recover(a: ArrayLike, y: ArrayLike, *, method: str | None = None, **options: Any) -> Recovery:
    """Find a sparse x with y = a x + noise.

    `a` is M x N. `y` is M, or M x L, or trials x M x L; for such a batch `a` may be trials x M x N. Either may be
    complex, except for the networks. Other keywords are the method's options, which `sblx methods NAME` lists; for
    noisy data give `noise`, its variance. Bad input raises `InputError`, a `ValueError`.

    The default is `m-sbl`, run until it converges. `sbl-fixed-point` is quicker, and less reliable.
    """
    if method is None:
        method, options = "m-sbl", {"tolerance": 1e-7, "max_iter": 2000} | options
    if isinstance(options.get("weights"), Path):
        options["weights"] = str(options["weights"])
    solver = cast(RecoverySolver, solver_class("recovery", method).parse(options))
    for truth in solver.given():
        remedy = f"give `{truth}` a number" if truth in type(solver).model_fields else "choose another method"
        raise InputError(f"{method} needs the true {truth}, which only a simulation knows; {remedy}")
    a, y = _checked("a", a, (2, 3), "M x N"), _checked("y", y, (1, 2, 3), "M, or M x L, or trials x M x L")
    batch = y if y.ndim == 3 else y.reshape(1, len(y), -1)
    if a.shape[-2] != batch.shape[1] or (a.ndim == 3 and (y.ndim, len(y)) != (3, len(a))):
        raise InputError(
            f"a has shape {a.shape} and y has {y.shape}; with a as M x N, give y as M, or M x L, or trials x M x L"
        )
    if not a.any(axis=(-2, -1)).all():
        raise InputError("a is all zeros, so y says nothing about x; check the matrix")
    kind = np.result_type(a, y)
    a, batch = np.asarray(a, kind, order="C"), np.asarray(batch.mT, kind, order="C")
    dictionary = Dictionary(a) if a.ndim == 2 else None
    problem = Problem(a.shape[-2], a.shape[-1], batch.shape[1], dictionary, is_complex=kind.kind == "c")
    if obstacle := solver.obstacle(problem):
        raise InputError(f"{method} {obstacle}")
    found = solver.solve(Measurements(batch, None if dictionary else a), problem)
    if not np.isfinite(found.x).all():
        raise InputError(f"{method} broke down, as a is too nearly singular for noiseless data; give a larger `noise`")
    if y.ndim == 3:
        return Recovery(found.x.mT, found.iterations)
    return Recovery(found.x[0].T.reshape(-1, *y.shape[1:]), int(found.iterations[0]))


def _checked(name: str, values: ArrayLike, dimensions: tuple[int, ...], form: str) -> np.ndarray:
    try:
        array = np.asarray(values, complex if np.iscomplexobj(values) else float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a dense, rectangular array of numbers, {form}") from None
    if not array.size:
        raise InputError(f"{name} is empty (its shape is {array.shape}); give {form}")
    if array.ndim not in dimensions:
        raise InputError(f"{name} has shape {array.shape}; give {form}")
    size = np.abs(array).max()
    if not np.isfinite(size):
        place = np.argwhere(~np.isfinite(np.abs(array)))[0].tolist()
        raise InputError(f"{name}{place} is a NaN or infinity; remove or repair it")
    if size and not _SMALLEST < size < _LARGEST:
        raise InputError(f"{name} has values near {size:.0e}, whose squares do not fit a float; rescale it")
    return array
