"""A user's direction finder: angles = estimate(x, sources)."""

from typing import Any, ClassVar

import numpy as np

from sbl_experiments.doa.solver import Directions
from sbl_experiments.experiments.own.arguments import Each
from sbl_experiments.experiments.own.method import OwnMethod, described
from sbl_experiments.model.arrays import steering


class OwnNarrowband(OwnMethod):
    """It gets sensors x snapshots, as simulated."""

    offers: ClassVar[tuple[str, ...]] = ("positions", "grid_deg", "steering")
    truths: ClassVar[tuple[str, ...]] = ("noise", "beta")

    def obstacle(self, problem: Any) -> str | None:
        """A user's method declares no needs: where it cannot apply, it raises."""
        return None

    def solve(self, data: Any, problem: Any) -> Directions:
        """As a built-in method's."""
        return self._solve(data.raw, problem, problem.line.positions[np.argsort(problem.line.order)], {})

    def _solve(self, x: np.ndarray, problem: Any, positions: np.ndarray, more: dict[str, Any]) -> Directions:
        grid = problem.line.grid_deg
        offered = {"positions": positions.copy, "grid_deg": grid.copy, "steering": lambda: steering(positions, grid)}
        answers = self.call((Each(x), problem.sources), offered | more, problem.given, x)
        angles = np.stack([_checked(answer, problem.sources) for answer in answers])
        return Directions(angles, np.ones(len(x), bool), np.zeros(len(x), int))


class OwnWideband(OwnNarrowband):
    """It gets bins x sensors x frames."""

    offers = (*OwnNarrowband.offers, "frequencies_hz")
    truths = ("beta",)

    def working_bytes(self, problem: Any) -> int:
        """Not known."""
        return 1

    def solve(self, data: Any, problem: Any) -> Directions:
        band = problem.band
        positions = np.outer(band.wavenumbers, band.positions[np.argsort(band.order)])
        return self._solve(data._raw, problem, positions, {"frequencies_hz": band.wavenumbers.copy})


def _checked(answer: Any, sources: int) -> np.ndarray:
    if isinstance(answer, tuple) and len(answer) == 2 and np.size(answer[1]) > 1:
        answer = answer[0]
    angles = np.asarray(getattr(answer, "angles_deg", answer))
    if angles.dtype.kind not in "iuf" or angles.size != sources:
        raise ValueError(f"the function must return {sources} real angles in degrees, but returned {described(answer)}")
    return angles.astype(float).ravel()
