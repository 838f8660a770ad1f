"""`recover`: any recovery method on a user's own matrix and measurements."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from sbl_experiments.recovery.inputs import checked_array, checked_matrix, densified
from sbl_experiments.recovery.solver import Measurements, Problem, RecoverySolver
from sbl_experiments.recovery.system import Dictionary
from sbl_experiments.registry import solver_class
from sbl_experiments.support.errors import InputError

DEFAULT_METHOD = "sbl-blind"


@dataclass(frozen=True)
class Recovery:
    """What `recover` found. For a batch, each has the trial as its first axis. What a method cannot tell is None."""

    x: np.ndarray  # N or N x L, as y is M or M x L
    iterations: Any
    converged: Any  # False if the step limit ended the method first
    noise_variance: Any  # of an entry of y: estimated, or as it was given
    probability: np.ndarray | None  # shaped like x: that the entry is non-zero
    std: np.ndarray | None  # shaped like x: the posterior standard deviation

    @property
    def support(self) -> np.ndarray:
        """Shaped like x: the entries with a probability of one half or more; without probabilities, the non-zeros."""
        return self.x != 0 if self.probability is None else self.probability >= 0.5


def recover(a: Any, y: ArrayLike, *, method: str | None = None, **options: Any) -> Recovery:
    """Find a sparse x with y = a x + noise.

    `a` is M x N: an array, a SciPy sparse matrix or a `LinearOperator`. `y` is M, or M x L, or trials x M x L; for
    such a batch `a` may be trials x M x N. Either may be complex, except for the networks.

    The default method, `sbl-blind`, learns the noise and the number of non-zeros, and is exact where there is no
    noise. Other keywords are the method's options, which `sblx methods NAME` lists. Bad input raises `InputError`, a
    `ValueError`.
    """
    method = method or DEFAULT_METHOD
    solver = _solver(method, options) if options else _plain_solver(str(method))
    a, y = checked_matrix(a), checked_array("y", y, (1, 2, 3), "M, or M x L, or trials x M x L")
    batch = y if y.ndim == 3 else y.reshape(1, len(y), -1)
    if a.shape[-2] != batch.shape[1] or (a.ndim == 3 and (y.ndim, len(y)) != (3, len(a))):
        raise InputError(
            f"a has shape {a.shape} and y has {y.shape}; with a as M x N, give y as M, or M x L, or trials x M x L"
        )
    kind = complex if "c" in (a.dtype.kind, y.dtype.kind) else float
    if not solver.takes_operators:
        a = np.asarray(densified(a, method), kind, order="C")
    dictionary = Dictionary(a) if a.ndim == 2 else None
    problem = Problem(a.shape[-2], a.shape[-1], batch.shape[2], dictionary, None, kind is complex)
    if obstacle := solver.obstacle(problem):
        raise InputError(f"{method} {obstacle}")
    found = solver.solve(Measurements(np.asarray(batch.mT, kind, order="C"), None if dictionary else a), problem)
    if not np.isfinite(found.x).all():
        raise InputError(f"{method} broke down, as a is too nearly singular for this `noise`; give a larger one")

    def entries(values: np.ndarray | None) -> Any:
        return values if values is None else values.mT if y.ndim == 3 else values[0].T if y.ndim == 2 else values[0, 0]

    def each(values: np.ndarray | None) -> Any:
        return values if values is None or y.ndim == 3 else values.item()

    converged = each(np.full(len(batch), True) if found.converged is None else found.converged)
    posterior = entries(found.probability), entries(found.std)
    return Recovery(entries(found.x), each(found.iterations), converged, each(found.noise), *posterior)


def _solver(method: str, options: dict[str, Any]) -> RecoverySolver:
    if isinstance(options.get("weights"), Path):
        options["weights"] = str(options["weights"])
    solver = cast(RecoverySolver, solver_class("recovery", method).parse(options))
    for truth in solver.given():
        remedy = f"give `{truth}` a number" if truth in type(solver).model_fields else "choose another method"
        raise InputError(f"{method} needs the true {truth}, which only a simulation knows; {remedy}")
    return solver


@lru_cache(maxsize=32)
def _plain_solver(method: str) -> RecoverySolver:
    return _solver(method, {})
