"""A user's direction finder: angles = estimate(x, sources)."""

from typing import Any, ClassVar

import numpy as np

from sbl_experiments.doa.data import Data
from sbl_experiments.doa.found import Found
from sbl_experiments.doa.problem import Problem
from sbl_experiments.experiments.own.arguments import Each
from sbl_experiments.experiments.own.method import OwnMethod, described


class OwnNarrowband(OwnMethod):
    """It gets sensors x snapshots, as simulated."""

    offers: ClassVar[tuple[str, ...]] = ("positions", "grid_deg", "steering")
    truths: ClassVar[tuple[str, ...]] = ("noise", "beta")

    def obstacle(self, problem: Any) -> str | None:
        """A user's method declares no needs: where it cannot apply, it raises."""
        return None

    def trial_bytes(self, problem: Problem) -> int:
        """Not known."""
        return 1

    def solve(self, data: Data, problem: Problem) -> Found:
        """As a built-in method's."""
        assert data.snapshots is not None
        x, dictionary = data.snapshots[:, 0] if problem.frequencies_hz is None else data.snapshots, problem.dictionary
        grid, shape = dictionary.grid.points, (len(x), problem.sources, len(dictionary.space.coordinates))
        offered = {name: values.copy for name, values in problem.setup().items()} | {
            "grid_deg": lambda: (grid[:, 0] if grid.shape[1] == 1 else grid).copy(),
            "steering": lambda: dictionary.given.response(grid).reshape(*x.shape[1:-1], -1),
        }
        answers = self.call((Each(x), problem.sources), offered, problem.given, x)
        points = np.stack([_checked(answer, shape[1] * shape[2]) for answer in answers]).reshape(shape)
        return Found(points, np.ones(len(x), bool), np.zeros(len(x), int), space=dictionary.space)


class OwnWideband(OwnNarrowband):
    """It gets bins x sensors x frames."""

    offers = (*OwnNarrowband.offers, "frequencies_hz")
    truths = ("beta",)


def _checked(answer: Any, sources: int) -> np.ndarray:
    if isinstance(answer, tuple) and len(answer) == 2 and np.size(answer[1]) > 1:
        answer = answer[0]
    angles = np.asarray(getattr(answer, "angles_deg", answer))
    if angles.dtype.kind not in "iuf" or angles.size != sources:
        raise ValueError(f"the function must return {sources} real angles in degrees, but returned {described(answer)}")
    return angles.astype(float).ravel()
