"""A user's method for sparse recovery: x = recover(a, y)."""

from typing import Any, ClassVar

import numpy as np

from sbl_experiments.experiments.own.arguments import Each
from sbl_experiments.experiments.own.method import OwnMethod, WrongAnswer, described
from sbl_experiments.recovery.solver import Measurements, Problem, Signals


class OwnRecovery(OwnMethod):
    """It gets y as M, or M x L for several vectors, in the scenario's own units."""

    offers: ClassVar[tuple[str, ...]] = ("a",)  # for a set-up; None if each trial has its own matrix
    truths: ClassVar[tuple[str, ...]] = ("nonzeros", "noise")
    per_trial = told_if_named = truths

    def obstacle(self, problem: Problem) -> str | None:
        """A user's method declares no needs: where it cannot apply, it raises."""
        return None

    def solve(self, data: Measurements, problem: Problem) -> Signals:
        """As `RecoverySolver.solve`."""
        fixed = problem.dictionary.raw if problem.dictionary else None
        y = data.y.mT if problem.vectors > 1 else data.y[:, 0]
        truths = {name: Each(values) for name, values in data.truths.items()}
        answers = self.call((fixed if data.a is None else Each(data.a), Each(y)), {"a": lambda: fixed}, truths, y)
        return Signals(np.stack([_checked(answer, problem) for answer in answers]), np.zeros(len(y), int))


def _checked(answer: Any, problem: Problem) -> np.ndarray:
    """L x N."""
    x, shape = np.asarray(getattr(answer, "x", answer)), (problem.columns, problem.vectors)
    allowed = [shape] if problem.vectors > 1 else [shape[:1], shape, shape[::-1]]
    if x.dtype.kind not in ("iufc" if problem.is_complex else "iuf") or x.shape not in allowed:
        kind = "an" if problem.is_complex else "a real"
        raise WrongAnswer(f"the function must return {kind} x of shape {allowed[0]}, but returned {described(answer)}")
    return 1.0 * x.reshape(shape).T
